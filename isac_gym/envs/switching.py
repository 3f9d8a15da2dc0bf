"""`ISACWaveformSwitching-v0`: changing waveform takes time, so planning matters."""

from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.action import Action
from isac_gym.envs.base import RadioEnv
from isac_gym.envs.description import Description, check_switch_cost
from isac_gym.envs.radio import Floats, Observation, Radio, Radios
from isac_gym.envs.replay import RecordedRadio, describe_replay
from isac_gym.envs.rules import Info, WaveformRules
from isac_gym.envs.single import LiveRadio, describe_live
from isac_gym.objectives import pareto_mask
from isac_gym.services.state import NO_WAVEFORM
from isac_gym.simulation.outcome import Outcome

DEFAULT_SWITCH_COST = 0.2


def is_switch(in_use: Any, action: Any) -> Any:
    return (in_use != action) & (in_use != NO_WAVEFORM)


def paid_share(in_use: Any, action: Any, switch_cost: float) -> Any:
    """The share of the interval left to transmit in. It takes integers, or arrays of them."""
    return 1 - switch_cost * is_switch(in_use, action)


def with_waveform(observation: ArrayLike, in_use: ArrayLike, count: int) -> NDArray[np.float32]:
    """Append a one-hot of the waveform in use, among `count`, to each observation."""
    one_hot = np.asarray(in_use)[..., None] == np.arange(count)
    return np.concatenate([observation, one_hot], axis=-1, dtype=np.float32)


def describe_switching(*, switch_cost: float = DEFAULT_SWITCH_COST, **base: Any) -> Description:
    switch_cost = check_switch_cost(switch_cost)
    free = describe_replay(**base) if "recording" in base else describe_live(**base)
    return replace(free, switch_cost=switch_cost)


class SwitchingRules(WaveformRules):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self._cost = check_switch_cost(description.switch_cost)
        self._epsilon = description.config.epsilon
        self._count = count = len(self.waveform_names)
        low, high = self.observation_space.low, self.observation_space.high
        self.observation_space = gym.spaces.Box(
            np.pad(low, (0, count)), np.pad(high, (0, count), constant_values=1)
        )

    def transition(
        self, state: Any, action: Action, radio: Radio | Radios
    ) -> tuple[Floats, Info, Any]:
        objectives, info, in_use = super().transition(state, action, radio)
        info["switched"] = is_switch(state, in_use)
        by_objective = objectives.T  # A view, so `info` has the cost too.
        by_objective *= paid_share(state, in_use, self._cost)
        return objectives, info, in_use

    def first_info(self) -> Info:
        return super().first_info() | {"switched": False}

    def observe(self, state: Any, radio: Radio | Radios) -> Observation:
        return with_waveform(radio.observation, state, self._count)

    def outcome(self, state: Any, radio: Any, cell: int | None = None) -> Outcome:
        simulated = super().outcome(state, radio, cell)
        in_use = state if cell is None else state[cell]
        share = paid_share(in_use, np.arange(self._count), self._cost)[:, None]
        objectives, scores = simulated.objectives * share, simulated.scores * share
        pareto = pareto_mask(objectives, self._epsilon)
        return replace(simulated, objectives=objectives, pareto=pareto, scores=scores)


class SwitchingEnv(RadioEnv):
    """The base env, where a change of waveform blanks `switch_cost` of the interval.

    That step's J, and so its reward, is scaled by 1 - `switch_cost`. Its metrics describe the part
    that was transmitted, and `info["switched"]` says whether the cost was paid. The observation is
    z followed by a one-hot of the waveform in use: all zeros at the first step, which is free.

    With `recording=` the other arguments are those of the replay env, and otherwise the live one's.
    It is an env rather than a wrapper so that `env.unwrapped.outcome()` includes the cost.
    """

    def __init__(self, *, render_mode: str | None = None, **arguments: Any) -> None:
        switching = describe_switching(**arguments)
        radio = LiveRadio if switching.recording is None else RecordedRadio
        super().__init__(switching, SwitchingRules(switching), radio(switching), render_mode)
