"""`evaluate` against a plain loop over the same wrappers, on a replay of the held-out episodes."""

import threading
from functools import partial
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
from gymnasium import wrappers
from gymnasium.utils.env_checker import data_equivalence
from numpy.random import mtrand
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor

import isac_gym
from isac_baselines.rules import Oracle
from isac_gym.envs.sb3 import SB3VecEnv
from isac_gym.envs.single import ISACWaveformEnv
from isac_gym.envs.wrappers import PreferenceReward, VectorPreferenceReward

ID, REPLAY = "isac_gym:ISACWaveform-v0", "ISACWaveformReplay-v0"
WEIGHTS = np.array([4.0, 1.0, 0.0])
pytestmark = pytest.mark.filterwarnings("error:regret is NaN")


def touchy(observation):
    """Any change in what it sees changes its action."""
    return int(np.abs(observation).sum() * 37) % 5


def by_hand(policy, env, episodes=6):
    """Each episode's mean reward."""
    means = []
    for _ in range(episodes):
        observation, rewards, ends = env.reset()[0], [], [False]
        while not any(ends):
            observation, reward, *ends, _ = env.step(policy(observation))
            rewards.append(reward)
        means.append(np.mean(rewards))
    return np.array(means)


def rescale(env):
    return wrappers.RescaleObservation(env, np.float32(0), np.float32(5))


def stack(env):
    return wrappers.FrameStackObservation(env, 3, padding_type="zero")


class EndsOnZero(gym.Wrapper):
    def step(self, action):
        observation, reward, _, truncated, info = self.env.step(action)
        return observation, reward, action == 0, truncated, info


class Tax(gym.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward - 0.1 * (action == 4), *rest


WRAPPERS = {
    "rescale": rescale,
    "stack": stack,
    "delay": lambda env: wrappers.DelayObservation(env, 2),
    "time limit": lambda env: wrappers.TimeLimit(env, 3),
    "early end": EndsOnZero,
    "actions": lambda env: wrappers.TransformAction(env, lambda a: 4 - a, None),
    "reward": lambda env: wrappers.TransformReward(env, lambda r: 2 * r - 3),
    "several": lambda env: Tax(wrappers.TimeLimit(stack(PreferenceReward(env, WEIGHTS)), 4)),
}


def utilities(policy, episodes, env=None):
    return isac_gym.evaluate(policy, episodes, env=env, per_episode=True).utility


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_a_single_env_is_played_as_wrapped(config, held_out, wrap):
    expected = by_hand(touchy, wrap(gym.make(REPLAY, recording=held_out)))
    assert not np.allclose(expected, utilities(touchy, held_out))
    found = utilities(touchy, held_out, wrap(gym.make(ID, config=config)))
    np.testing.assert_allclose(found, expected)


class Extended(ISACWaveformEnv):
    def reset(self, **arguments):
        observation, info = super().reset(**arguments)
        return 2 * observation, info

    def step(self, action):
        observation, reward, *rest = super().step(action)
        return 2 * observation, reward - 0.1 * (action == 4), *rest


class Holder(gym.Env):
    def __init__(self, config):
        self.cell = Extended(config)
        self.observation_space = self.cell.observation_space
        self.action_space = self.cell.action_space

    def reset(self, **arguments):
        return self.cell.reset(**arguments)

    def step(self, action):
        return self.cell.step(action)


@pytest.mark.parametrize("kind", [Extended, Holder])
def test_an_env_of_the_users_own_is_played_as_written(config, held_out, kind):
    expected = by_hand(lambda seen: touchy(2 * seen), Tax(gym.make(REPLAY, recording=held_out)))
    np.testing.assert_allclose(utilities(touchy, 6, kind(config)), expected)
    remote = vec_env.SubprocVecEnv([partial(kind, config)], "fork")
    try:
        np.testing.assert_allclose(utilities(touchy, 6, remote), expected, rtol=1e-6)
    finally:
        remote.close()


def test_a_policy_may_name_its_action(config, held_out):
    for env in (None, SB3VecEnv(gym.make_vec(ID, 2, config=config))):
        named = utilities(lambda _: isac_gym.Action("otfs"), held_out, env)
        assert named.equals(utilities(lambda _: 2, held_out))


def test_what_cannot_be_played_as_wrapped_is_refused(config):
    class FixedStart(gym.Wrapper):
        def reset(self, seed=None, options=None):
            return self.env.reset(seed=seed, options={"scenario": None})

    mixed = [partial(gym.make, ID, config=config, num_users=users) for users in (3, 4)]
    for env, message in [
        (FixedStart(gym.make(ID, config=config)), "held-out episodes have their own start"),
        (vec_env.DummyVecEnv(mixed), "different settings"),
    ]:
        with pytest.raises(ValueError, match=message):
            isac_gym.evaluate(touchy, 1, env=env)


def member(config):
    return rescale(Monitor(gym.make(ID, config=config)))


def native(config):
    vector = gym.make_vec(ID, 3, config=config)
    return wrappers.vector.RescaleObservation(vector, np.float32(0), np.float32(5))


VECTORS = {
    "native": native,
    "SB3VecEnv": lambda config: vec_env.VecMonitor(SB3VecEnv(native(config))),
    "sync": lambda config: gym.vector.SyncVectorEnv([partial(member, config)] * 2),
    "async": lambda config: gym.vector.AsyncVectorEnv([partial(member, config)], context="fork"),
    "dummy": lambda config: vec_env.DummyVecEnv([partial(member, config)] * 2),
    "subproc": lambda config: vec_env.SubprocVecEnv([partial(member, config)] * 2, "fork"),
}


@pytest.mark.parametrize("build", VECTORS.values(), ids=VECTORS)
def test_a_vector_env_is_played_as_wrapped_and_goes_on_working(config, held_out, build):
    expected = by_hand(touchy, rescale(gym.make(REPLAY, recording=held_out)))
    envs = build(config)
    try:
        holder = SimpleNamespace(env=envs, predict=lambda seen, **_: (touchy(seen), None))
        np.testing.assert_allclose(utilities(holder, 6), expected)
        np.testing.assert_allclose(utilities(touchy, held_out, envs), expected)
        envs.reset()
    finally:
        envs.close()


def test_sb3s_frame_stack_and_normalisation_are_played_frozen(config, held_out, tmp_path):
    log = tmp_path / "train.monitor.csv"
    envs = vec_env.VecMonitor(SB3VecEnv(gym.make_vec(ID, 2, config=config)), str(log))
    envs = vec_env.VecNormalize(vec_env.VecFrameStack(envs, 3))
    model = sb3.A2C("MlpPolicy", envs, seed=0).learn(20)
    before = envs.obs_rms.mean.copy(), envs.venv.stacked_obs.stacked_obs.copy(), log.read_text()

    def converted(frames):
        return model.predict(envs.normalize_obs(frames.ravel()), deterministic=True)[0]

    expected = by_hand(converted, stack(gym.make(REPLAY, recording=held_out)))
    np.testing.assert_allclose(utilities(model, held_out), expected)
    model.save(tmp_path / "model")
    loaded = sb3.A2C.load(tmp_path / "model")
    np.testing.assert_allclose(utilities(loaded, held_out, envs), expected)
    after = envs.obs_rms.mean, envs.venv.stacked_obs.stacked_obs, log.read_text()
    assert data_equivalence(before, after, exact=True)
    assert envs.training and envs.norm_reward


def test_observations_may_be_dictionaries(config, held_out):
    timed = partial(wrappers.TimeAwareObservation, flatten=False)
    envs = vec_env.DummyVecEnv([lambda: timed(gym.make(ID, config=config, max_episode_steps=5))])
    found = utilities(lambda seen: seen["time"].item(), held_out, envs)
    np.testing.assert_allclose(found, held_out.objectives[:, range(5), range(5)].sum(-1).mean(1))


def test_a_model_whose_workers_have_closed_plays_another_env(config, held_out):
    envs = vec_env.VecNormalize(vec_env.SubprocVecEnv([partial(member, config)], "fork"))
    model = sb3.A2C("MlpPolicy", envs, seed=0).learn(10)
    expected = utilities(model, held_out)
    envs.close()
    np.testing.assert_allclose(utilities(model, held_out, member(config)), expected)
    with pytest.raises(ValueError, match="is closed"):
        isac_gym.evaluate(model, held_out)


def test_a_recurrent_policy_keeps_its_state(config, held_out):
    contrib = pytest.importorskip("sb3_contrib")
    model = contrib.RecurrentPPO("MlpLstmPolicy", rescale(gym.make(ID, config=config)), seed=0)
    env, rewards = rescale(gym.make(REPLAY, recording=held_out)), []
    for _ in range(6):
        observation, state = env.reset()[0], None
        for _ in range(5):
            action, state = model.predict(observation, state, deterministic=True)
            observation, reward, *_ = env.step(action)
            rewards.append(reward)
    assert isac_gym.evaluate(model, held_out).utility == pytest.approx(np.mean(rewards))


def test_a_maskable_policy_is_given_its_mask(config, held_out):
    contrib = pytest.importorskip("sb3_contrib")
    from sb3_contrib.common.wrappers import ActionMasker

    env = ActionMasker(gym.make(ID, config=config), lambda env: np.arange(5) == 3)
    model = contrib.MaskablePPO("MlpPolicy", env, seed=0)
    assert utilities(model, held_out).equals(utilities(lambda _: 3, held_out))


def test_a_training_env_goes_on_as_if_it_had_not_been_evaluated(config, held_out):
    def course(interrupt):
        mtrand.seed(0)
        rng, env = np.random.default_rng(0), gym.make(ID, config=config)
        env = wrappers.TransformObservation(env, lambda z: z + rng.normal() + mtrand.randn(), None)
        env = wrappers.NormalizeReward(stack(wrappers.NormalizeObservation(env)))
        env.lock = env.env.lock = threading.Lock()  # No copy can be made of this.
        env.reset(seed=3)
        env.step(0)
        if interrupt:
            first = utilities(touchy, held_out, env)
            assert first.equals(utilities(touchy, held_out, env))
            assert not first.equals(utilities(touchy, held_out))
        return [env.step(1) for _ in range(4)], env.reset()[0]

    assert data_equivalence(course(True), course(False), exact=True)


def test_regret_is_against_the_envs_own_reward(config, held_out):
    rewards = held_out.objectives @ WEIGHTS
    expected = (1 - rewards[..., 1] / rewards.max(axis=-1)).mean()
    boxed = gym.spaces.Box(0, 4, ())
    for env in (
        PreferenceReward(gym.make(ID, config=config), WEIGHTS),
        PreferenceReward(gym.make("mo-ISACWaveform-v0", config=config), WEIGHTS),
        wrappers.TransformAction(
            PreferenceReward(gym.make(ID, config=config), WEIGHTS), int, boxed
        ),
        SB3VecEnv(VectorPreferenceReward(gym.make_vec(ID, 2, config=config), WEIGHTS)),
    ):
        score = isac_gym.evaluate(lambda _: 1, held_out, env=env)
        assert (score.utility, score.regret) == pytest.approx((rewards[..., 1].mean(), expected))
    oracle = Oracle(PreferenceReward(gym.make(ID, config=config), WEIGHTS))
    assert isac_gym.evaluate(oracle, held_out).regret == 0


def test_regret_on_the_switching_env_is_against_the_best_weighted_plan(config, held_out):
    plans = np.indices((5,) * 5).reshape(5, -1).T
    share = 1 - 0.3 * (np.diff(plans, prepend=plans[:, :1]) != 0)
    best = ((held_out.objectives @ WEIGHTS)[:, range(5), plans] * share).mean(axis=-1).max(axis=1)
    env = gym.make("ISACWaveformSwitching-v0", config=config, switch_cost=0.3)
    table = isac_gym.evaluate(touchy, 6, env=PreferenceReward(env, WEIGHTS), per_episode=True)
    np.testing.assert_allclose(table.utility + table.absolute_regret, best)


def test_regret_is_unknown_where_the_reward_has_a_memory(config, held_out):
    class Bored(gym.Wrapper):
        def reset(self, **arguments):
            self.last = None
            return self.env.reset(**arguments)

        def step(self, action):
            observation, reward, *rest = self.env.step(action)
            same, self.last = action == self.last, action
            return observation, reward - same, *rest

    with pytest.warns(UserWarning, match="regret is NaN"):
        score = isac_gym.evaluate(lambda _: 2, held_out, env=Bored(gym.make(ID, config=config)))
    assert score.utility == pytest.approx(utilities(lambda _: 2, held_out).mean() - 0.8)
    assert np.isnan(score.regret)


@pytest.mark.parametrize("steps", [3, 7])
def test_the_horizon_is_the_envs(config, steps):
    expected = isac_gym.evaluate(touchy, 2, config=config.replace(episode_steps=steps))
    env = gym.make(ID, config=config, max_episode_steps=steps)
    assert isac_gym.evaluate(touchy, 2, env=env).equals(expected)
    longer = isac_gym.held_out_episodes(2, config=config.replace(episode_steps=8), workers=1)
    assert isac_gym.evaluate(touchy, longer, env=env).equals(expected)
