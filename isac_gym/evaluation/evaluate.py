"""`isac_gym.evaluate`: one policy on held-out episodes."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any
from unittest.mock import patch

import gymnasium as gym
import pandas as pd

from isac_gym.config.mismatch import require_same_waveforms
from isac_gym.config.serial import ConfigLike, resolve_config
from isac_gym.envs.switching import check_switch_cost
from isac_gym.evaluation.episode_set import EpisodeSet, live_env, reserved_seed
from isac_gym.evaluation.playing import play
from isac_gym.evaluation.statistics import with_intervals
from isac_gym.jobs.recordings import episode_dataset
from isac_gym.simulation.outcome import Recording

_VIEWS = (gym.ObservationWrapper, gym.ActionWrapper)


def held_out_episodes(
    episodes: int = 50, seed: int = 0, config: ConfigLike = None, **where: Any
) -> Recording:
    """What `evaluate` and `compare` test on. `where` is passed to `episode_dataset`."""
    return episode_dataset(episodes, reserved_seed(seed, "held-out"), config, **where)


def evaluate(
    policy: Any,
    episodes: int | Recording = 50,
    seed: int = 0,
    *,
    env: gym.Env[Any, Any] | None = None,
    config: ConfigLike = None,
    preset: str | None = None,
    switch_cost: float | None = None,
    per_episode: bool = False,
) -> "pd.Series | pd.DataFrame":
    """Score an SB3 model, an agent or a function obs -> action on held-out episodes.

    Returns the mean per step of `utility`, `regret` (eq. 34), `top1_inclusion`, each objective and
    the other measures of docs/comparing.md, with 95% intervals as `regret_low`, `regret_high` and
    so on. With `per_episode`, it returns a table with a row an episode instead.

    The episodes are those of `compare --seed`, and never those of `env.reset(seed=seed)`. To score
    many policies, simulate them once with `held_out_episodes` and pass that as `episodes`.

    `env` is the env that the policy was built on; by default, the one it holds. It supplies the
    config and switch cost unless they are given. It is not stepped, but meanwhile its `outcome()`
    describes the held-out interval, so that an oracle works. A policy with memory is told of each
    new episode through `episode_start`, or, if it is a callable, through its `reset()`.

    If that env plays a trace, `episodes` must be a `Recording`: a number would sample them instead.
    """
    own = _own_env(policy) if env is None else env
    if isinstance(episodes, Recording):
        if config is not None or preset is not None:
            raise ValueError("recorded episodes have their own config; pass no config or preset")
        config = episodes.config
    elif own is not None and getattr(own.unwrapped, "trace", None) is not None:
        raise ValueError(
            "the env plays a trace, but evaluate would score sampled episodes. To score on a "
            "trace, run `isac-gym compare --trace FILE`, or pass rows that training never saw as "
            "episodes=isac_gym.simulation.record_trace(rows, seed, config). For sampled episodes, "
            "pass episodes=isac_gym.held_out_episodes(50, config=config)"
        )
    elif config is None and preset is None and own is not None:
        config = own.get_wrapper_attr("config")
    config = resolve_config(config, preset)
    if switch_cost is not None:
        switch_cost = check_switch_cost(switch_cost)
    elif own is not None:
        switch_cost = getattr(own.unwrapped, "switch_cost", None)
    if own is not None:
        _check_same_view(own, live_env(config, switch_cost), hasattr(policy, "predict"))
    agent = _as_agent(policy)

    def showing(played: Any) -> AbstractContextManager[Any]:
        if own is None:
            return nullcontext()
        return patch.object(own.unwrapped, "outcome", played.outcome)

    if not isinstance(episodes, Recording):
        episodes = held_out_episodes(episodes, seed, config, workers=1)
    held_out = EpisodeSet(episodes, switch_cost)
    scores = held_out.score(play(agent, held_out, showing))
    return pd.DataFrame(scores) if per_episode else pd.Series(with_intervals(scores))


class _FunctionAgent:
    def __init__(self, function: Any) -> None:
        self._function = function

    def predict(self, observation: Any, episode_start: Any, **_: Any) -> tuple[Any, None]:
        if episode_start[0] and hasattr(self._function, "reset"):
            self._function.reset()
        return self._function(observation), None


class _NormalisingAgent:
    """An SB3 model together with the `VecNormalize` that it was trained behind."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def predict(self, observation: Any, **arguments: Any) -> tuple[Any, Any]:
        seen = self._model.get_vec_normalize_env().normalize_obs(observation)
        return self._model.predict(seen, **arguments)


def _as_agent(policy: Any) -> Any:
    if isinstance(policy, type) or not (hasattr(policy, "predict") or callable(policy)):
        raise ValueError(
            f"policy must be a model or agent with `predict`, or a function; got {policy!r}"
        )
    if hasattr(policy, "get_vec_normalize_env") and policy.get_vec_normalize_env():
        return _NormalisingAgent(policy)
    return policy if hasattr(policy, "predict") else _FunctionAgent(policy)


def _own_env(policy: Any) -> Any:
    """The isac-gym env among a policy's attributes, if there is one."""
    for value in getattr(policy, "__dict__", {}).values():
        if isinstance(value, gym.Env) and value.has_wrapper_attr("outcome"):
            return value
        if hasattr(value, "get_attr") and hasattr(value, "num_envs"):
            return _member_of(value)
    return None


def _member_of(vec_env: Any) -> Any:
    if hasattr(vec_env, "envs"):
        return vec_env.envs[0]
    # Its members are in other processes, or batched: one like them will do.
    switch_cost, trace = (
        vec_env.get_attr(name)[0] if vec_env.has_attr(name) else None
        for name in ("switch_cost", "trace")
    )
    return live_env(vec_env.get_attr("config")[0], switch_cost, trace)


def _check_same_view(own: Any, played: Any, is_agent: bool) -> None:
    """Refuse to score a policy on observations or actions that mean something else to it."""
    require_same_waveforms(
        "the policy", own.get_wrapper_attr("config").waveform_names, played.config
    )
    layer = own
    while isinstance(layer, gym.Wrapper) and not isinstance(layer, _VIEWS):
        layer = layer.env
    other_shape = own.observation_space.shape != played.observation_space.shape
    if is_agent and (other_shape or isinstance(layer, _VIEWS)):
        raise ValueError(
            f"the policy was built on {own}, whose observations or actions are not those of "
            "the env evaluated; pass a function that converts them and calls the policy"
        )
