"""`isac_gym.evaluate`: one policy on held-out episodes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import gymnasium as gym
import pandas as pd

from isac_gym.config import Config
from isac_gym.config.mismatch import require_same_waveforms
from isac_gym.config.serial import ConfigLike, any_env_config, control_config
from isac_gym.envs.control.description import ControlDescription
from isac_gym.envs.description import Description
from isac_gym.evaluation.control_episodes import episode_set, like
from isac_gym.evaluation.episode_set import description_of
from isac_gym.evaluation.forms import in_form
from isac_gym.evaluation.generators import global_generators_kept
from isac_gym.evaluation.layers import is_env, is_ours, layers_of, link_of, require_like_members
from isac_gym.evaluation.playing import play
from isac_gym.evaluation.reserved import held_out_episodes
from isac_gym.evaluation.rewrapping import is_vec_normalize
from isac_gym.evaluation.statistics import with_intervals
from isac_gym.evaluation.wrapped_scores import wrapped_scores
from isac_gym.simulation.control import ControlRecording
from isac_gym.simulation.outcome import Recording

Recorded = Recording | ControlRecording


def evaluate(
    policy: Any,
    episodes: int | Recorded = 50,
    seed: int = 0,
    *,
    env: Any = None,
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

    The policy plays `env`, by default the one that it holds: a Gymnasium env, single or vector, or
    an SB3 `VecEnv`. Copies of its wrappers are played, with their statistics frozen, so the env
    itself is left as it was. It supplies the config and switch cost unless they are given, and
    meanwhile its `outcome()` describes the held-out interval, so that an oracle works. A policy
    with memory is told of each new episode through `episode_start`, or a callable's `reset()`.

    Under `Constrain` there are also `violation_rate` and `feasible_utility`, in which a step that
    breaks a limit earns nothing. Regret then compares the latter with the constrained oracle's.

    On the control env, `utility` is the share of users served and `regret` is against a plan made
    in hindsight. A policy with no env acts in its `action_form`, or else in the flat one.

    If that env plays a trace, `episodes` must be a `Recording`: a number would sample them instead.
    """
    agent, held = _as_agent(policy), _held_layers(policy, remote=env is None)
    layers = held if env is None else _given_layers(env)
    if not any(map(is_vec_normalize, layers)):
        for normaliser in filter(is_vec_normalize, held):
            agent = _NormalisingAgent(agent, normaliser)
    test = _description(layers, episodes, config, preset, switch_cost)
    test = test if layers else in_form(test, policy)
    bottoms = list(filter(is_ours, held[-1:] + layers[-1:]))
    for bottom in bottoms:
        require_same_waveforms("the policy", bottom.config.waveform_names, test.config)
    if layers and (any(map(link_of, layers)) or hasattr(policy, "predict")):
        _require_same_parts(layers[-1].description, test)

    @contextmanager
    def showing(played: Any) -> Iterator[None]:
        with ExitStack() as patches:
            for bottom in bottoms:
                if hasattr(bottom, "outcome"):
                    patches.enter_context(patch.object(bottom, "outcome", played.outcome))
            yield

    if not isinstance(episodes, Recorded):
        episodes = held_out_episodes(episodes, seed, test.config, workers=1)
    held_out = like(episode_set(episodes, test.switch_cost), test)
    if layers and (limit := layers[-1].description.max_episode_steps):
        held_out = held_out.part(slice(None), limit)
    steps = held_out.observations.shape[1]
    with global_generators_kept():
        if any(link_of(layer) and not _never_cuts(layer, steps) for layer in layers):
            scores = wrapped_scores(agent, held_out, layers, showing)
        else:
            scores = held_out.score(play(agent, held_out, showing))
    return pd.DataFrame(scores) if per_episode else pd.Series(with_intervals(scores))


def _description(
    layers: list[Any],
    episodes: int | Recorded,
    config: ConfigLike,
    preset: str | None,
    switch_cost: float | None,
) -> Description:
    """The env to test on: what was asked for, and otherwise what the bottom layer declares."""
    own = layers[-1].description if layers else Description(config=Config())
    is_control = isinstance(own, ControlDescription)
    if isinstance(episodes, Recorded):
        if layers and is_control != isinstance(episodes, ControlRecording):
            raise ValueError(
                "the episodes were recorded for another kind of env than the policy's; record "
                "them with isac_gym.held_out_episodes(50, config=env.unwrapped.config)"
            )
        if config is not None or preset is not None:
            raise ValueError("recorded episodes have their own config; pass no config or preset")
        config = episodes.config.replace(control=own.config.control) if layers else episodes.config
    elif own.trace is not None:
        raise ValueError(
            "the env plays a trace, but evaluate would score sampled episodes. To score on a "
            "trace, run `isac-gym compare --trace FILE`, or pass rows that training never saw as "
            "episodes=isac_gym.simulation.record_trace(rows, seed, config). For sampled episodes, "
            "pass episodes=isac_gym.held_out_episodes(50, config=config)"
        )
    elif config is None and preset is None:
        require_like_members(layers)
        config = own.config
    cost = own.switch_cost if switch_cost is None else switch_cost
    if is_control:
        live: dict[str, Any] = {"recording": None, "max_episode_steps": None}
        return replace(own, config=control_config(config, preset), switch_cost=cost, **live)
    return description_of(any_env_config(config, preset), cost)


class _FunctionAgent:
    def __init__(self, function: Any) -> None:
        self._function = function

    def predict(self, observation: Any, episode_start: Any, **_: Any) -> tuple[Any, None]:
        if episode_start[0] and hasattr(self._function, "reset"):
            self._function.reset()
        return self._function(observation), None


class _NormalisingAgent:
    """An SB3 model with the `VecNormalize` that it was trained behind, for an env without one."""

    def __init__(self, model: Any, normaliser: Any) -> None:
        self._model, self._normaliser = model, normaliser

    def predict(self, observation: Any, **arguments: Any) -> tuple[Any, Any]:
        return self._model.predict(self._normaliser.normalize_obs(observation), **arguments)


def _as_agent(policy: Any) -> Any:
    if isinstance(policy, type) or not (hasattr(policy, "predict") or callable(policy)):
        raise ValueError(
            f"policy must be a model or agent with `predict`, or a function; got {policy!r}"
        )
    return policy if hasattr(policy, "predict") else _FunctionAgent(policy)


def _held_layers(policy: Any, remote: bool) -> list[Any]:
    """Those of the isac-gym env among a policy's attributes, if there is one. `env` comes first."""
    attributes = getattr(policy, "__dict__", {})
    for value in filter(is_env, (attributes.get("env"), *attributes.values())):
        layers = layers_of(value, remote)
        if is_ours(layers[-1]) or not (remote or isinstance(layers[-1], gym.Env)):
            return layers
    return []


def _given_layers(env: Any) -> list[Any]:
    if not is_env(env) or not is_ours((layers := layers_of(env))[-1]):
        raise ValueError(f"env must be an isac-gym environment, wrapped or not; got {env!r}")
    return layers


def _never_cuts(layer: Any, steps: int) -> bool:
    return type(layer) is gym.wrappers.TimeLimit and layer._max_episode_steps >= steps


def _require_same_parts(own: Description, test: Description) -> None:
    if own.parts != test.parts:
        raise ValueError(
            f"the policy's env observes {list(own.parts)}, and the env evaluated "
            f"{list(test.parts)}; pass a function that converts them and calls the policy"
        )
