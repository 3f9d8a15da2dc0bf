"""Many live cells, stepped together on all cores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from isac_gym.action import Action
from isac_gym.cell import Cells
from isac_gym.checks import check_count
from isac_gym.config.serial import ConfigLike
from isac_gym.envs.description import Description
from isac_gym.envs.radio import Floats, Mask, Options, Radios
from isac_gym.envs.rules import WaveformRules
from isac_gym.envs.single import checked_start, describe_live
from isac_gym.envs.threads import MAX_THREADS, default_threads, on_threads
from isac_gym.envs.vector_base import RadioVectorEnv, check_num_envs
from isac_gym.scenario import to_observation
from isac_gym.simulation import Outcome, next_episode_seed
from isac_gym.simulation.simulator import simulator_for

#: How to step single envs together. Gymnasium's own classes cannot hold a vector reward.
_SINGLES_TOGETHER = {
    "scalar": 'gym.make_vec(..., vectorization_mode="sync")',
    "vector": "mo_gymnasium.wrappers.vector.MOSyncVectorEnv([lambda: gym.make(...)] * num_envs)",
}


class LiveRadios(Radios):
    """Results do not depend on the number of `threads`."""

    def __init__(
        self, description: Description, count: int, threads: int | None, render_mode: str | None
    ) -> None:
        super().__init__(description)
        for name, value in (("trace", description.trace), ("render_mode", render_mode)):
            if value is not None:
                raise ValueError(f"{name} needs {_SINGLES_TOGETHER[description.reward]}")
        self._config, count = description.config, check_num_envs(count)
        if threads is not None:
            threads = check_count("threads", threads, 1, MAX_THREADS)
        self.threads = min(threads or default_threads(), count)
        self._cells = Cells(self._config, count)
        self._simulator = simulator_for(self._config)
        self.steps = np.zeros(count, np.int64)

    def checked_options(self, options: Options) -> Options:
        return checked_start(options)

    def start(
        self,
        chosen: Mask,
        generator_of: Callable[[int], np.random.Generator],
        seeded: list[int],
        options: Options,
    ) -> None:
        cells = np.flatnonzero(chosen)
        seeds = np.array([next_episode_seed(generator_of(i)) for i in cells.tolist()], np.uint64)
        wanted = np.tile(options["scenario"], (len(cells), 1)) if options else None
        self._cells.start(seeds, wanted, cells)
        self.steps[chosen] = 0
        self._look()

    def play(self, action: Action) -> tuple[Floats, Floats]:
        playing = self.steps < self.episode_steps
        cells, waveforms = self._costliest_first(playing), np.asarray(action.waveform).tolist()
        metrics = np.zeros((len(playing), len(self._config.metric_names)))
        scores = np.zeros((len(playing), 3))
        # Waking a thread is slow, so it moves the cell that it has played. But a user's objective
        # may raise, and then nothing must have moved.
        move_at_once = self._config.objective is None

        def move(cell: int) -> None:
            self._cells.advance(cell, cell + 1)

        def play(cell: int) -> None:
            metrics[cell] = self._simulator.run(self._cells.scene, cell, waveforms[cell]).metrics
            if move_at_once:
                move(cell)

        if cells:
            on_threads(play, cells, self.threads)
            scores[playing] = self._simulator.scorer.scores(metrics[playing])
            if not move_at_once:
                on_threads(move, cells, self.threads)
        self.steps += playing
        self._look()
        return metrics.T.copy(), scores

    def _costliest_first(self, chosen: Mask) -> list[int]:
        """So the threads end together. Links cost most, and only sensing users have none."""
        return sorted(chosen.nonzero()[0].tolist(), key=self.scenario[:, 0].tolist().__getitem__)

    def _look(self) -> None:
        self.scenario = self._cells.scene.scenarios.copy()
        self.observation = to_observation(self.scenario)

    def outcome(self, cell: int) -> Outcome:
        return self._simulator.outcome(self._cells.scene, cell)


class ISACWaveformVectorEnv(RadioVectorEnv):
    """`num_envs` copies of `ISACWaveformEnv`, on as many `threads`."""

    def __init__(
        self,
        num_envs: int = 1,
        config: ConfigLike = None,
        *,
        threads: int | None = None,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        live = describe_live(config, **arguments)
        radios = LiveRadios(live, num_envs, threads, render_mode)
        super().__init__(live, WaveformRules(live), radios)
