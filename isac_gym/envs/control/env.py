"""`ISACControl-v0`, single and as a native vector env."""

from typing import Any

from isac_gym.envs.base import RadioEnv
from isac_gym.envs.control.description import describe_control
from isac_gym.envs.control.radios import (
    LiveControl,
    LiveControls,
    RecordedControl,
    RecordedControls,
)
from isac_gym.envs.control.rules import ControlRules
from isac_gym.envs.radio import Radios
from isac_gym.envs.vector_base import RadioVectorEnv


class ControlEnv(RadioEnv):
    """A base station on a limited supply keeps its users' packets flowing and their tracks alive.

    Action: a waveform, a power and a sensing share; or sleep. With `actions="multi"` it is
    (waveform, power level, share level), where power level 0 is sleep. "flat" numbers those, with
    one sleep, at 0. "box" is a preference for each waveform, then power and share, all in [-1, 1].
    Every form also takes an `Action` and `SLEEP`.

    Observation: z, and then what the base station knows of its queues, tracks, energy and waveform
    in use. `description.parts` says where each lies.

    Reward: the share of all users that are served, or with `reward="vector"` that share by class.
    A sensing user needs a confirmed track within `required_error_m`, a communication user needs its
    packets to arrive within `delay_budget_s`, and a joint user needs both. `info` has the interval
    in bits, seconds, metres and joules.

    Start: as in `ISACWaveform-v0`, with a random load, no tracks and a half-full store.

    End: truncated after `episode_steps`, and never terminated.

    Arguments: `config`, `preset`, `switch_cost`, and any field of `Config` or `Control`. With a
    `recording` it replays, as `ISACWaveformReplay-v0` does, and `fresh_traffic=True` then draws new
    packets and a new load at each reset. docs/control.md is the full specification.
    """

    def __init__(self, *, render_mode: str | None = None, **arguments: Any) -> None:
        control = describe_control(**arguments)
        radio = LiveControl if control.recording is None else RecordedControl
        super().__init__(control, ControlRules(control), radio(control), render_mode)


class ControlVectorEnv(RadioVectorEnv):
    """`num_envs` copies of `ControlEnv`. Live ones take `threads`."""

    def __init__(
        self, num_envs: int = 1, *, render_mode: str | None = None, **arguments: Any
    ) -> None:
        live = arguments.get("recording") is None
        threads = arguments.pop("threads", None) if live else None
        control = describe_control(**arguments)
        if live:
            radios: Radios = LiveControls(control, num_envs, threads, render_mode)
        else:
            radios = RecordedControls(control, num_envs)
        super().__init__(control, ControlRules(control), radios)
