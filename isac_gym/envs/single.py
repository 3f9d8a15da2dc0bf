"""One live cell as a Gymnasium environment."""

from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.cell import Cells
from isac_gym.checks import check_choice
from isac_gym.config import Config
from isac_gym.config.serial import resolve_config
from isac_gym.envs.base import Floats, WaveformEnv
from isac_gym.scenario import as_scenario, to_observation
from isac_gym.simulation import episode_seeds, next_episode_seed
from isac_gym.simulation.runs import build_cell
from isac_gym.simulation.simulator import simulator_for
from isac_gym.tables.trace import load_trace
from isac_gym.viz.render import RENDER_FPS, RENDER_MODES, Renderer


def checked_start(options: dict[str, Any]) -> dict[str, Any]:
    """The reset options of a live cell: nothing, or a valid `scenario`."""
    return {
        check_choice("a reset option", k, ("scenario",)): as_scenario(v) for k, v in options.items()
    }


class ISACWaveformEnv(WaveformEnv):
    """A base station chooses one waveform for its cell, once an interval.

    Observation: z of eq. 24 (three demand shares, SNR, delay spread, Doppler spread, bandwidth and
    speed) as 8 float32 values of order 1. `info["scenario"]` has it in SI units.

    Action: an index into `config.waveforms`; by default OFDM, OCDM, OTFS, FMCW, single-carrier.

    Reward: each step simulates that waveform's links and radar, and scores them as J of eq. 28. The
    reward is the sum of J, from 0 to 1, or J itself if `reward="vector"`. `info` has J as
    `vector_reward`, and every metric. The cell moves on afterwards, whatever the action was.

    Start: a scenario drawn from `config.ranges`, or `options={"scenario": z}`.

    End: truncated after `config.episode_steps` steps, and never terminated.

    Arguments: `config` (a `Config` or a TOML path), `preset`, and any field of `Config`. With a
    `trace` (a table of scenarios, or a sequence of `Cell`s), an episode is its rows in order.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        config: Config | None = None,
        *,
        reward: str = "scalar",
        render_mode: str | None = None,
        preset: str | None = None,
        trace: Any = None,
        **fields: Any,
    ) -> None:
        super().__init__(resolve_config(config, preset, **fields), reward)
        self.render_mode = render_mode
        self._renderer = None if render_mode is None else Renderer(render_mode)
        #: The rows that an episode plays, (n, 8) or `Cell`s. None if episodes are sampled.
        self.trace = None if trace is None else load_trace(trace)
        if isinstance(self.trace, tuple):
            for cell in self.trace:
                cell.check_fits(self.config)
        self.description = replace(self.description, trace=self.trace)
        self._simulator = simulator_for(self.config)
        self._cells = Cells(self.config)
        self._steps = 0
        self._played: tuple[int, Floats, Floats] | None = None

    def _checked_options(self, options: dict[str, Any]) -> dict[str, Any]:
        return checked_start(options) if self.trace is None else super()._checked_options(options)

    def _start(self, seed: int | None, options: dict[str, Any]) -> None:
        episode = next_episode_seed(self.np_random)
        self._steps, self._played = 0, None
        if self.trace is not None:
            self._row_seeds = episode_seeds(episode, len(self.trace))
            self._cells = build_cell(self.trace[0], self._row_seeds[0], self.config)
        else:
            wanted = np.array([options["scenario"]]) if options else None
            self._cells.start(np.array([episode], np.uint64), wanted)
        self._observe()

    def _play(self, action: int) -> tuple[Floats, Floats]:
        if self.trace is not None and self._steps == len(self.trace):
            raise gym.error.ResetNeeded("the trace has ended; call reset() to play it again")
        metrics = self._simulator.play(self._cells.scene, action)
        scores = self._simulator.scorer.scores(metrics)
        self._played = action, scores, self._scenario
        return metrics, scores

    def _play_all(self) -> tuple[Floats, Floats]:
        metrics = self._simulator.play_all(self._cells.scene)[0]
        return metrics, self._simulator.scorer.scores(metrics)

    def _advance(self) -> bool:
        step = self._steps + 1
        if self.trace is None:
            self._cells.advance()
        elif step < len(self.trace):
            self._cells = build_cell(self.trace[step], self._row_seeds[step], self.config)
        self._steps = step
        self._observe()
        return step >= (self.config.episode_steps if self.trace is None else len(self.trace))

    def _observe(self) -> None:
        self._scenario = self._cells.scene.scenarios[0].copy()
        self._observation = to_observation(self._scenario)
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        if self._renderer is None:
            gym.logger.warn(
                f"render() needs gym.make(..., render_mode=) set to one of {RENDER_MODES}"
            )
            return None
        self._require_reset("render")
        view = replace(self._cells.view(), step=self._steps)
        if self._played is not None:
            action, scores, scenario = self._played
            view = replace(
                view, waveform=self.config.waveform_names[action], objectives=scores * scenario[:3]
            )
        return self._renderer.render(view)

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
