"""Letting a policy choose its actions on recorded episodes."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from time import perf_counter
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.envs.switching import NO_WAVEFORM, with_waveform
from isac_gym.evaluation.episode_set import Actions, EpisodeSet

#: Makes the policy's own env describe the env being played, for a policy that consults it.
Showing = Callable[[gym.Env[Any, Any]], AbstractContextManager[Any]]
_TIMED_DECISIONS = 25


def play(policy: Any, episodes: EpisodeSet, showing: Showing) -> Actions:
    """The policy's deterministic actions, (E, T)."""
    if getattr(policy, "predicts_batches", False):
        # A batch has no current interval, and the training env is closed to it as well.
        with showing(episodes.env()):
            return _play_in_batches(policy, episodes)
    return play_in_order(policy, episodes, showing)


def play_in_order(policy: Any, episodes: EpisodeSet, showing: Showing) -> Actions:
    """One observation at a time, which suits a policy with memory too."""
    env = episodes.env()
    with showing(env):
        actions = [action for action, _ in _decisions(policy, env, len(episodes.observations))]
    return np.reshape(actions, episodes.observations.shape[:2])


def decision_latency_s(policy: Any, episodes: EpisodeSet, showing: Showing) -> float:
    """The median time to decide on one observation."""
    env = episodes.env()
    with showing(env):
        timed = islice(_decisions(policy, env, len(episodes.observations)), _TIMED_DECISIONS)
        return float(np.median([seconds for _, seconds in timed]))


def _decisions(policy: Any, env: gym.Env[Any, Any], episodes: int) -> Iterator[tuple[int, float]]:
    for _ in range(episodes):
        observation, _ = env.reset()
        state, first, ended = None, True, False
        while not ended:
            start = perf_counter()
            action, state = _predict(
                policy, observation, state=state, episode_start=np.array([first])
            )
            seconds = perf_counter() - start
            observation, _, _, ended, _ = env.step(action)
            first = False
            yield int(action), seconds


def _play_in_batches(policy: Any, episodes: EpisodeSet) -> Actions:
    count = len(episodes.recording.config.waveforms)

    def decide(observations: Any) -> Actions:
        actions = np.asarray(_predict(policy, observations.copy())[0])
        valid = actions.dtype.kind in "iu" and np.isin(actions, range(count)).all()
        if not valid or actions.shape != (len(observations),):
            raise ValueError(
                f"a batch of {len(observations)} observations needs as many actions, each an "
                f"integer from 0 to {count - 1}; got {actions!r}"
            )
        return actions.astype(np.intp)

    observations = episodes.observations
    if episodes.switch_cost is None:
        return decide(np.concatenate(observations)).reshape(observations.shape[:2])
    steps = [np.full(len(observations), NO_WAVEFORM)]
    for batch in observations.swapaxes(0, 1):
        steps.append(decide(with_waveform(batch, steps[-1], count)))
    return np.column_stack(steps[1:])


def _predict(policy: Any, observation: Any, **memory: Any) -> tuple[Any, Any]:
    answer = policy.predict(observation, deterministic=True, **memory)
    if not isinstance(answer, tuple) or len(answer) != 2:
        raise ValueError(f"predict must return (action, state); got {answer!r}")
    return answer
