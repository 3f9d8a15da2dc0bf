"""A user's subclass of one of our envs, seen as a wrapper of the env that it extends."""

from typing import Any

import gymnasium as gym

from isac_gym.envs.base import RadioEnv
from isac_gym.simulation.outcome import Outcome


class SubclassLayer(RadioEnv):
    """Comes after the subclass in the order of bases, and hands its `super()` calls to `env`."""

    env: gym.Env[Any, Any]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        gym.Env.reset(self, seed=seed)
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        return self.env.step(action)

    def outcome(self) -> Outcome:
        return self.env.get_wrapper_attr("outcome")()


def own_layers(env: Any) -> list[Any]:
    """One of our envs, under a layer for what a subclass adds to `reset` and `step`, if it does."""
    kind = type(env)
    if all(method.__module__.startswith("isac_gym.") for method in (kind.reset, kind.step)):
        return [env]
    if not isinstance(env, RadioEnv):
        raise ValueError(
            f"{kind.__name__} has its own reset or step, which cannot be played on held-out "
            "episodes; write it as a wrapper of an isac-gym environment"
        )
    layer: Any = object.__new__(type(kind.__name__, (kind, SubclassLayer), {}))
    vars(layer).update(vars(env), env=env)
    return [layer, env]
