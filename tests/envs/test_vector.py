import multiprocessing

import gymnasium as gym
import numpy as np
import pytest
from mo_gymnasium.wrappers.vector import MOSyncVectorEnv

import isac_gym  # noqa: F401

ID, SETTINGS = "ISACWaveform-v0", {"episode_steps": 4, "num_users": 6}


def play(envs, masked=True):
    """Autoresets, out of step with each other after a masked reset."""
    actions = np.random.default_rng(0).integers(5, size=(14, 5))
    history = [envs.reset(seed=3), *map(envs.step, actions[:2])]
    if masked:
        history.append(envs.reset(options={"reset_mask": np.arange(5) % 3 == 0}))
    return history + [envs.step(row) for row in actions[2:]]


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_it_equals_the_synchronous_env_bit_for_bit(threads):
    native = gym.make_vec(ID, 5, threads=threads, **SETTINGS)
    history = play(native)
    np.testing.assert_equal(history, play(gym.make_vec(ID, 5, "sync", **SETTINGS)))
    assert native.metadata["autoreset_mode"] == gym.vector.AutoresetMode.NEXT_STEP
    ends = [step[3][1] for step in history if len(step) == 5]
    assert np.flatnonzero(ends).tolist() == [3, 8, 13]


def test_the_multi_objective_env_equals_mo_gymnasiums():
    # Its masked reset returns stale observations for the other envs, so none is made here.
    synchronous = MOSyncVectorEnv([lambda: gym.make(f"mo-{ID}", **SETTINGS)] * 5)
    history = play(gym.make_vec(f"mo-{ID}", 5, **SETTINGS), masked=False)
    np.testing.assert_equal(history, play(synchronous, masked=False))
    assert history[1][1].shape == (5, 3)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_keeps_working_after_a_fork():
    envs = gym.make_vec(ID, 5, threads=2, **SETTINGS)
    expected = play(envs)
    fork = multiprocessing.get_context("fork")
    results = fork.Queue()
    child = fork.Process(
        target=lambda: results.put((play(envs), gym.make_vec(ID, 5).threads)), daemon=True
    )
    child.start()
    history, threads_in_a_worker = results.get(timeout=120)
    np.testing.assert_equal(history, expected)
    assert threads_in_a_worker == 1


@pytest.mark.parametrize("actions", [[0, 5], [-1, 0], [0.5, 1], [0], 0])
def test_bad_actions_are_refused_and_change_nothing(actions):
    envs, twin = (gym.make_vec(ID, 2, **SETTINGS) for _ in range(2))
    envs.reset(seed=0)
    twin.reset(seed=0)
    with pytest.raises(ValueError, match="actions must be 2 integers from 0 to 4"):
        envs.step(actions)
    np.testing.assert_equal(envs.step([1, 2]), twin.step([1, 2]))


def test_an_objective_that_raises_leaves_the_cells_where_they_were():
    failures = [RuntimeError("once")]

    def objective(metrics):
        if failures:
            raise failures.pop()
        return np.vectorize(float)(metrics["ber"]), 0.5, 0.5  # This refuses an empty array.

    envs, twin = (gym.make_vec(ID, 2, objective=objective, episode_steps=1) for _ in range(2))
    envs.reset(seed=0)
    twin.reset(seed=0)
    with pytest.raises(RuntimeError, match="once"):
        envs.step([0, 1])
    for _ in range(3):
        np.testing.assert_equal(envs.step([0, 1]), twin.step([0, 1]))


def test_too_many_envs_are_refused():
    with pytest.raises(ValueError, match="num_envs"):
        gym.make_vec(ID, 10**7)
    with pytest.raises(ValueError, match="envs x num_users"):
        gym.make_vec(ID, 10_000, num_users=10_000)
