import pytest

import isac_gym


@pytest.fixture(scope="session")
def config():
    return isac_gym.Config(num_users=3, episode_steps=5)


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
