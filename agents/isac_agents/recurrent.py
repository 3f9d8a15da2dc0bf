"""PPO with an LSTM, from the optional sb3-contrib."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isac_agents.networks import seeded_from
from isac_agents.sb3 import PPO, ToBudget, WaitingBuffer


@cache
def _algorithm() -> Any:
    if find_spec("sb3_contrib") is None:
        raise ValueError('recurrent-ppo needs sb3-contrib: pip install "isac-gym[sb3-contrib]"')
    import sb3_contrib
    from sb3_contrib.common.recurrent.buffers import RecurrentRolloutBuffer

    class Buffer(WaitingBuffer, RecurrentRolloutBuffer):
        pass

    class Algorithm(ToBudget, sb3_contrib.RecurrentPPO):  # type: ignore[misc]
        def _setup_model(self) -> None:
            super()._setup_model()
            # It ignores `rollout_buffer_class`.
            self.rollout_buffer.__class__ = Buffer

    return Algorithm


class RecurrentPPO(PPO):
    """One LSTM of `width` units feeds both the policy and the value."""

    name = "recurrent-ppo"
    predicts_batches = True

    @classmethod
    def check_options(cls, options: Mapping[str, Any]) -> None:
        _algorithm()
        super().check_options(options)

    def _build(self) -> None:
        memory = {"lstm_hidden_size": self.options["width"], "shared_lstm": True}
        network = memory | {"enable_critic_lstm": False}
        self._make(_algorithm(), "MlpLstmPolicy", self._passed, policy_kwargs=network)

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """Pass back the `state` that it returns, and mark each episode's first step."""
        rows = self._rows(observation)
        starts = None if episode_start is None else np.atleast_1d(episode_start)
        with nullcontext() if deterministic else seeded_from(self._rng):
            actions, state = self._ask(
                rows, state=state, episode_start=starts, deterministic=deterministic
            )
        return self._as_members(lambda _: actions, observation), state
