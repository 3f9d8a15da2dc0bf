"""What an agent looks like. No base class is needed: any object of this shape will do."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

ENTRY_POINT_GROUP = "isac_gym.agents"
FAMILIES = ("fixed", "rule", "oracle", "supervised", "bandit", "one-step", "rl", "custom")


class Agent(Protocol):
    """The shape of a Stable-Baselines3 model, built as `Agent(env, seed=...)`.

    An agent may also have a class attribute `family` (one of `FAMILIES`; "custom" otherwise),
    a method `save(directory)` and a class method `load(directory, env)`. On the control env, the
    class attribute `action_form` picks its action space, which is "flat" otherwise.
    """

    def learn(self, total_timesteps: int) -> Any:
        """Spend this many more simulator calls: one a step, or one a waveform for `outcome()`."""

    def predict(
        self,
        observation: NDArray[np.float32],
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """Return the action and the agent's recurrent state, or None if it has none."""
