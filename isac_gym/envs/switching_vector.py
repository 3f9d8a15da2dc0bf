"""The switching env as a native vector env, live or replayed."""

from typing import Any

from isac_gym.envs.radio import Radios
from isac_gym.envs.replay_vector import RecordedRadios
from isac_gym.envs.switching import SwitchingRules, describe_switching
from isac_gym.envs.vector import LiveRadios
from isac_gym.envs.vector_base import RadioVectorEnv


class SwitchingVectorEnv(RadioVectorEnv):
    """`num_envs` copies of `SwitchingEnv`. Live ones take `threads`."""

    def __init__(
        self, num_envs: int = 1, *, render_mode: str | None = None, **arguments: Any
    ) -> None:
        threads = None if "recording" in arguments else arguments.pop("threads", None)
        switching = describe_switching(**arguments)
        if switching.recording is None:
            radios: Radios = LiveRadios(switching, num_envs, threads, render_mode)
        else:
            radios = RecordedRadios(switching, num_envs)
        super().__init__(switching, SwitchingRules(switching), radios)
