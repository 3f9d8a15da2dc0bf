"""Taking an env apart into its layers: wrappers, vector envs, and ours at the bottom."""

import gc
from collections.abc import Iterator
from typing import Any

import cloudpickle
import gymnasium as gym

from isac_gym.config.serial import config_to_dict
from isac_gym.envs.description import Description
from isac_gym.evaluation.subclasses import SubclassLayer, own_layers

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
    "isac_gym": {"Deployment"},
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


def is_ours(env: Any) -> bool:
    """Whether it declares a description itself. SB3's wrappers would pass on another's."""
    return not is_sb3(env) and isinstance(getattr(env, "description", None), Description)


def link_of(layer: Any) -> str | None:
    """The attribute in which a wrapper keeps the next layer. None for any other layer."""
    held = vars(layer)
    # A user's env may hold ours under any name.
    names = ("venv", "env", *(() if is_ours(layer) else held))
    return next((name for name in names if is_env(held.get(name))), None)


def layers_of(env: Any, remote: bool = True) -> list[Any]:
    """The layers that shape play, outermost first.

    A vector env leads on to its first member; to one in another process only if `remote`.
    """
    if link := link_of(env):
        below = layers_of(getattr(env, link), remote)
        library = type(env).__module__.partition(".")[0]
        return below if type(env).__name__ in _PASSIVE.get(library, ()) else [env, *below]
    if is_ours(env):
        return own_layers(env)
    if isinstance(env, gym.Env) or not (remote or "envs" in vars(env)):
        return [env]
    return [env, *next(_members(env))]


def require_like_members(layers: list[Any]) -> None:
    """The first member stands for a vector env, so the others must be like it."""
    for vector in layers[:-1]:
        if not link_of(vector):
            bottoms = (member[-1].description for member in _members(vector))
            first, *others = ((config_to_dict(each.config), each.switch_cost) for each in bottoms)
            if any(other != first for other in others):
                raise ValueError(
                    f"the envs of this {type(vector).__name__} have different settings; pass one "
                    "as `env`, or say which to test on with `config`"
                )


def _members(vector: Any) -> Iterator[list[Any]]:
    """Each member's layers. Those of a `SubprocVecEnv` or an `AsyncVectorEnv` are copies."""
    if "envs" in vars(vector):
        yield from map(layers_of, vector.envs)
        return
    if vector.closed:
        raise ValueError(f"the {type(vector).__name__} is closed; pass an open env as `env`")
    vector.set_attr(_COURIER, _Courier())
    for packed in (vector.env_method if is_sb3(vector) else vector.call)(_COURIER):
        if isinstance(packed, str):
            raise ValueError(
                f"the envs of {type(vector).__name__} cannot be copied from their processes "
                f"({packed}); pass one env with the same wrappers as `env`"
            )
        yield layers_of(cloudpickle.loads(packed))


class _Courier:
    """Called in a worker, it packs the env that holds it.

    Workers answer with plain pickle, and die on a wrapper that holds a lambda or a file.
    """

    def __call__(self) -> bytes | str:
        envs = (each for each in gc.get_objects() if issubclass(type(each), gym.Env))
        holder = next(env for env in envs if vars(env).get(_COURIER) is self)
        delattr(holder, _COURIER)
        try:
            *wrappers, env = layers_of(holder)
            for wrapper in reversed(wrappers):
                env = env if isinstance(wrapper, SubclassLayer) else relinked(wrapper, env)
            return cloudpickle.dumps(env)
        except Exception as error:
            return str(error)


def relinked(wrapper: Any, inner: Any) -> Any:
    """A shallow copy of the wrapper, around `inner`. `copy.copy` would lose a `VecNormalize`'s."""
    new = object.__new__(type(wrapper))
    vars(new).update(vars(wrapper), **{str(link_of(wrapper)): inner})
    return new
