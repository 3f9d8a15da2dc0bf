"""Many live cells, stepped together on all cores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell import Cells
from isac_gym.checks import check_count
from isac_gym.config import Config
from isac_gym.config.serial import resolve_config
from isac_gym.envs.base import Floats
from isac_gym.envs.single import checked_start
from isac_gym.envs.threads import MAX_THREADS, default_threads, on_threads
from isac_gym.envs.vector_base import Mask, WaveformVectorEnv
from isac_gym.scenario import to_observation
from isac_gym.simulation import next_episode_seed
from isac_gym.simulation.simulator import simulator_for


class ISACWaveformVectorEnv(WaveformVectorEnv):
    """`num_envs` copies of `ISACWaveformEnv`. Results do not depend on the number of `threads`."""

    def __init__(
        self,
        num_envs: int = 1,
        config: Config | None = None,
        *,
        reward: str = "scalar",
        preset: str | None = None,
        threads: int | None = None,
        **fields: Any,
    ) -> None:
        if single_only := [
            name for name in ("trace", "render_mode") if fields.pop(name, None) is not None
        ]:
            raise ValueError(f'{single_only[0]} needs gym.make_vec(..., vectorization_mode="sync")')
        super().__init__(num_envs, resolve_config(config, preset, **fields), reward)
        wanted = (
            default_threads()
            if threads is None
            else check_count("threads", threads, 1, MAX_THREADS)
        )
        self.threads = min(wanted, self.num_envs)
        self._cells = Cells(self.config, self.num_envs)
        self._simulator = simulator_for(self.config)
        self._generators = np.random.default_rng().spawn(self.num_envs)

    def _checked_options(self, options: dict[str, Any]) -> dict[str, Any]:
        return checked_start(options)

    def _seed(self, index: int, seed: int) -> None:
        self._generators[index] = np.random.default_rng(seed)

    def _start(self, chosen: Mask, options: dict[str, Any]) -> None:
        indices = np.flatnonzero(chosen)
        seeds = np.array([next_episode_seed(self._generators[i]) for i in indices], np.uint64)
        wanted = np.tile(options["scenario"], (len(indices), 1)) if options else None
        self._cells.start(seeds, wanted, indices)

    def _play(self, actions: NDArray[np.int64], playing: Mask) -> tuple[Floats, Floats, Mask]:
        metrics = np.zeros((self.num_envs, len(self.config.metric_names)))
        # Threads take cells from one queue, since cells differ in cost.
        indices, wanted = np.flatnonzero(playing).tolist(), actions.tolist()
        to_play, to_move = iter(indices), iter(indices)

        def play() -> None:
            for i in to_play:
                self._simulator.play_into(metrics, self._cells.scene, wanted[i], i, i + 1)

        def move() -> None:
            for i in to_move:
                self._cells.advance(i, i + 1)

        scores = np.zeros((self.num_envs, 3))
        if indices:
            on_threads(play, self.threads)
            # A user's objective may raise, so nothing moves until it has returned.
            scores[playing] = self._simulator.scorer.scores(metrics[playing])
            on_threads(move, self.threads)
        return metrics, scores, self._cells.states["step"] >= self.config.episode_steps

    def _observe(self) -> tuple[Floats, NDArray[np.float32]]:
        scenarios = self._cells.scene.scenarios.copy()
        return scenarios, to_observation(scenarios)
