"""What an environment declares about itself."""

from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym

from isac_gym.action import Action
from isac_gym.checks import check_choice, check_count, check_flag, check_number, settle
from isac_gym.config import Config
from isac_gym.scenario import FIELDS
from isac_gym.simulation.outcome import Recording
from isac_gym.tables.trace import Trace


def check_switch_cost(switch_cost: Any) -> float:
    return check_number("switch_cost", switch_cost, 0, 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Description:
    """What an env observes, does and plays, without its wrappers: `env.unwrapped.description`."""

    config: Config
    #: "scalar" or "vector".
    reward: str = "scalar"
    #: None where a change of waveform is free, and the waveform in use is not observed.
    switch_cost: float | None = None
    #: The rows that an episode plays, (n, 8) or `Cell`s. None if episodes are sampled.
    trace: Trace | None = None
    #: If given, it is played in place of `config` and `trace`.
    recording: Recording | None = None
    shuffle: bool = False
    #: Cuts the episodes of a trace or recording short. Sampled ones follow `config`.
    max_episode_steps: int | None = None

    def __post_init__(self) -> None:
        settle(self, reward=check_choice("reward", self.reward, ("scalar", "vector")))
        check_flag("shuffle", self.shuffle)
        if self.switch_cost is not None:
            settle(self, switch_cost=check_switch_cost(self.switch_cost))
        if self.recording is not None:
            settle(self, config=self.recording.config, trace=None)
        if self.max_episode_steps is not None:
            self._limit(check_count("max_episode_steps", self.max_episode_steps, 1, 10**7))

    def _limit(self, steps: int) -> None:
        if self.recording is None and self.trace is None:
            settle(self, config=self.config.replace(episode_steps=steps), max_episode_steps=None)
        elif steps > self._full_steps:
            kind = "recording's episodes have" if self.trace is None else "trace has"
            raise ValueError(
                f"max_episode_steps is {steps}, but the {kind} only {self._full_steps} steps"
            )

    @property
    def _full_steps(self) -> int:
        if self.recording is not None:
            return self.recording.scenarios.shape[1] - 1
        return self.config.episode_steps if self.trace is None else len(self.trace)

    @property
    def episode_steps(self) -> int:
        """The step at which an episode is truncated."""
        return self.max_episode_steps or self._full_steps

    @property
    def actions(self) -> tuple[Action, ...]:
        """What each index of the action space does."""
        return tuple(Action(name) for name in self.config.waveform_names)

    @property
    def parts(self) -> dict[str, slice]:
        """Where each named part of the observation lies."""
        parts = {"scenario": slice(0, len(FIELDS))}
        if self.switch_cost is not None:
            parts["waveform_in_use"] = slice(len(FIELDS), len(FIELDS) + len(self.config.waveforms))
        return parts

    @property
    def sequential(self) -> bool:
        """Whether an action changes the state that later steps start from."""
        return self.switch_cost is not None

    def make(self, **changes: Any) -> gym.Env[Any, Any]:
        """A new single env like this one, with these fields changed and no wrappers."""
        from isac_gym.envs.replay import ReplayEnv
        from isac_gym.envs.single import ISACWaveformEnv
        from isac_gym.envs.switching import SwitchingEnv

        new = replace(self, **changes)
        kind: Any = ISACWaveformEnv
        arguments: dict[str, Any] = {"config": new.config, "trace": new.trace}
        if new.recording is not None:
            kind, arguments = ReplayEnv, {"recording": new.recording, "shuffle": new.shuffle}
        if new.switch_cost is not None:
            kind, arguments["switch_cost"] = SwitchingEnv, new.switch_cost
        return kind(reward=new.reward, max_episode_steps=new.max_episode_steps, **arguments)
