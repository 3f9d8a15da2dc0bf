"""Taking an env apart into its layers: wrappers, vector envs, and ours at the bottom."""

import gc
from typing import Any

import cloudpickle
import gymnasium as gym

#: They record, check, or scale the reward for a learner's sake. Evaluation leaves them out.
_PASSIVE = {
    "gymnasium": {
        "HumanRendering",
        "NormalizeReward",
        "OrderEnforcing",
        "PassiveEnvChecker",
        "RecordEpisodeStatistics",
        "RecordVideo",
        "RenderCollection",
    },
    "minari": {"DataCollector"},
    "mo_gymnasium": {"MONormalizeReward", "MORecordEpisodeStatistics"},
    "stable_baselines3": {"Monitor", "VecCheckNan", "VecMonitor", "VecVideoRecorder"},
}
_COURIER = "isac_gym_courier"


def is_sb3(env: Any) -> bool:
    """Whether it is an SB3 `VecEnv`, without loading SB3 to ask."""
    return hasattr(type(env), "env_method")


def is_env(value: Any) -> bool:
    return isinstance(value, gym.Env | gym.vector.VectorEnv) or is_sb3(value)


def link_of(layer: Any) -> str | None:
    """The attribute in which a wrapper keeps the next layer. None for any other layer."""
    return next((name for name in ("venv", "env") if is_env(vars(layer).get(name))), None)


def layers_of(env: Any) -> list[Any]:
    """The layers that shape play, outermost first. A vector env leads on to its first member."""
    if link := link_of(env):
        below = layers_of(getattr(env, link))
        return below if _is_passive(env, below[-1]) else [env, *below]
    if isinstance(env, gym.Env) or not is_env(env) or _is_native(env):
        return [env]
    return [env, *(layers_of(env.envs[0]) if "envs" in vars(env) else _remote_layers(env))]


def _is_native(vector: Any) -> bool:
    return not is_sb3(vector) and hasattr(vector, "description")


def _is_passive(layer: Any, bottom: Any) -> bool:
    kind = type(layer)
    if kind is gym.wrappers.TimeLimit and hasattr(bottom, "description"):
        return layer._max_episode_steps >= bottom.description.episode_steps
    return kind.__name__ in _PASSIVE.get(kind.__module__.partition(".")[0], ())


def _remote_layers(vector: Any) -> list[Any]:
    """A copy of the first member of a `SubprocVecEnv` or an `AsyncVectorEnv`."""
    vector.set_attr(_COURIER, _Courier())
    packed = (vector.env_method if is_sb3(vector) else vector.call)(_COURIER)[0]
    if isinstance(packed, str):
        raise ValueError(
            f"the envs of {type(vector).__name__} cannot be copied from their processes "
            f"({packed}); pass one env with the same wrappers as `env`"
        )
    return layers_of(cloudpickle.loads(packed))


class _Courier:
    """Called in a worker, it packs the env that holds it.

    Workers answer with plain pickle, and die on a wrapper that holds a lambda or a file.
    """

    def __call__(self) -> bytes | str:
        envs = (each for each in gc.get_objects() if issubclass(type(each), gym.Env))
        holder = next(env for env in envs if vars(env).get(_COURIER) is self)
        delattr(holder, _COURIER)
        *wrappers, env = layers_of(holder)
        for wrapper in reversed(wrappers):
            env = relinked(wrapper, env)
        try:
            return cloudpickle.dumps(env)
        except Exception as error:
            return str(error)


def relinked(wrapper: Any, inner: Any) -> Any:
    """A shallow copy of the wrapper, around `inner`. `copy.copy` would lose a `VecNormalize`'s."""
    new = object.__new__(type(wrapper))
    vars(new).update(vars(wrapper), **{str(link_of(wrapper)): inner})
    return new
