import gymnasium as gym
import numpy as np
import pytest

import isac_gym
from isac_gym import Config
from isac_gym.simulation import episode_seeds, record_episodes


@pytest.fixture(scope="session")
def config():
    return Config(num_users=3, episode_steps=4)


@pytest.fixture(scope="session")
def recording(config):
    """The six episodes that the live env plays from seed 5."""
    return record_episodes(episode_seeds(5, 6), config)


@pytest.fixture(scope="session")
def assert_same():
    def check(ours, theirs):
        assert ours.config == theirs.config
        for name in ("seeds", "scenarios", "metrics", "objectives", "pareto"):
            a, b = getattr(ours, name), getattr(theirs, name)
            assert (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes()), name

    return check


@pytest.fixture(scope="session")
def assert_identical():
    """Nested data agrees in type, shape and value. NaN equals NaN."""

    def check(ours, theirs):
        assert type(ours) is type(theirs)
        if isinstance(ours, dict):
            assert ours.keys() == theirs.keys()
            ours, theirs = list(ours.values()), [theirs[key] for key in ours]
        if isinstance(ours, list | tuple) or getattr(ours, "dtype", None) == np.object_:
            for pair in zip(ours, theirs, strict=True):
                check(*pair)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)

    return check


@pytest.fixture(scope="session")
def assert_same_play(assert_identical):
    """Two envs, single or vector, return the same bits for the same actions, across resets."""

    def check(ours, theirs, steps, seed=5):
        def same(call):
            result, expected = call(ours), call(theirs)
            assert_identical(result, expected)
            return result

        same(lambda env: env.reset(seed=seed))
        ours.action_space.seed(0)
        for step in range(steps):
            action = ours.action_space.sample()
            truncated = same(lambda env, action=action: env.step(action))[3]
            if truncated is True:
                same(lambda env: env.reset())
            if isinstance(ours, gym.vector.VectorEnv) and step == 1:
                # From here on the envs end at different steps.
                mask = np.arange(ours.num_envs) == 1
                first, second = (env.reset(options={"reset_mask": mask}) for env in (ours, theirs))
                # MO-Gymnasium returns stale observations for the envs that it did not reset.
                rows = mask if hasattr(theirs, "reward_space") else slice(None)
                assert np.array_equal(first[0][rows], second[0][rows])

    return check


@pytest.fixture(scope="session")
def held_out(config):
    return isac_gym.held_out_episodes(6, 0, config, workers=1)


@pytest.fixture(scope="session")
def config_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "small.toml"
    path.write_text("num_users = 3\nepisode_steps = 5\n")
    return path


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a small comparison's time."""
    from isac_gym.experiments.comparison import report
    from isac_gym.viz.style import new_figure

    monkeypatch.setattr(report, "headline", lambda results: new_figure(1, 1))
    monkeypatch.setattr(report, "sections", lambda *arguments: [])
