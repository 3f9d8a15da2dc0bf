"""`ISACWaveform-v0`: one live cell."""

from dataclasses import fields, replace
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.action import Action
from isac_gym.cell import Cells, CellView
from isac_gym.checks import check_choice
from isac_gym.config import Config
from isac_gym.config.serial import ConfigLike, resolve_config
from isac_gym.envs.arguments import check_keywords, check_one_horizon
from isac_gym.envs.base import RadioEnv
from isac_gym.envs.description import Description
from isac_gym.envs.radio import Floats, Options, Radio
from isac_gym.envs.rules import WaveformRules
from isac_gym.scenario import BANDWIDTH, as_scenario, to_observation
from isac_gym.simulation import Outcome, episode_seeds, next_episode_seed
from isac_gym.simulation.runs import build_cell
from isac_gym.simulation.simulator import simulator_for
from isac_gym.tables.trace import load_trace


def describe_live(
    config: ConfigLike = None,
    *,
    preset: str | None = None,
    trace: Any = None,
    reward: str = "scalar",
    max_episode_steps: int | None = None,
    **settings: Any,
) -> Description:
    check_keywords(settings, ("config", "preset", "trace"), (each.name for each in fields(Config)))
    check_one_horizon(settings, max_episode_steps)
    return Description(
        config=resolve_config(config, preset, **settings),
        reward=reward,
        trace=None if trace is None else load_trace(trace),
        max_episode_steps=max_episode_steps,
    )


def checked_start(options: Options) -> Options:
    """The reset options of a live cell: nothing, or a valid `scenario`."""
    return {
        check_choice("a reset option", k, ("scenario",)): as_scenario(v) for k, v in options.items()
    }


class LiveRadio(Radio):
    """Simulates a cell that moves, or one that is built anew from each row of a trace."""

    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self._config, self._trace = description.config, description.trace
        if isinstance(self._trace, tuple):
            for cell in self._trace:
                cell.check_fits(self._config)
        elif self._trace is not None:
            self._config.check_bandwidths(self._trace[:, BANDWIDTH])
        self._simulator = simulator_for(self._config)
        self._cells = Cells(self._config)

    def checked_options(self, options: Options) -> Options:
        return checked_start(options) if self._trace is None else super().checked_options(options)

    def start(self, generator: np.random.Generator, seeded: bool, options: Options) -> None:
        episode = next_episode_seed(generator)
        if self._trace is None:
            wanted = np.array([options["scenario"]]) if options else None
            self._cells.start(np.array([episode], np.uint64), wanted)
        else:
            self._row_seeds = episode_seeds(episode, len(self._trace))
        self._arrive(0)

    def play(self, action: Action) -> tuple[list[float], Floats]:
        if self._trace is not None and self.steps == len(self._trace):
            raise gym.error.ResetNeeded("the trace has ended; call reset() to play it again")
        metrics = self._simulator.run(self._cells.scene, 0, int(action.waveform)).metrics
        scores = self._simulator.scorer.scores(metrics)
        self.move_on()
        return metrics.tolist(), scores

    def move_on(self) -> None:
        if self._trace is None:
            self._cells.advance()
        self._arrive(self.steps + 1)

    def _arrive(self, step: int) -> None:
        if self._trace is not None and step < len(self._trace):
            self._cells = build_cell(self._trace[step], self._row_seeds[step], self._config)
        self.steps = step
        self.scenario = self._cells.scene.scenarios[0].copy()
        self.observation = to_observation(self.scenario)

    def outcome(self) -> Outcome:
        return self._simulator.outcome(self._cells.scene)

    def view(self) -> CellView:
        return replace(self._cells.view(), step=self.steps)


class ISACWaveformEnv(RadioEnv):
    """A base station chooses one waveform for its cell, once an interval.

    Observation: z of eq. 24 (three demand shares, SNR, delay spread, Doppler spread, bandwidth and
    speed) as 8 float32 values of order 1. `info["scenario"]` has it in SI units.

    Action: an index into `config.waveforms`; by default OFDM, OCDM, OTFS, FMCW, single-carrier.
    An `Action` that names a waveform and nothing else does the same.

    Reward: each step simulates that waveform's links and radar, and scores them as J of eq. 28. The
    reward is the sum of J, from 0 to 1, or J itself if `reward="vector"`. `info` has J as
    `vector_reward`, and every metric. The cell moves on afterwards, whatever the action was.

    Start: a scenario drawn from `config.ranges`, or `options={"scenario": z}`.

    End: truncated after `episode_steps` (or Gymnasium's `max_episode_steps`), and never terminated.

    Arguments: `config` (a `Config` or a TOML path), `preset`, and any field of `Config`. With a
    `trace` (a table of scenarios, or a sequence of `Cell`s), an episode is its rows in order.
    """

    def __init__(
        self, config: ConfigLike = None, *, render_mode: str | None = None, **arguments: Any
    ) -> None:
        live = describe_live(config, **arguments)
        super().__init__(live, WaveformRules(live), LiveRadio(live), render_mode)
