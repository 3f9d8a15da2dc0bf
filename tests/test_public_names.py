"""What a new user reaches for first: the package's names, and a config in any of its forms."""

import os
from importlib.metadata import version

import numpy as np
import pytest
from typer.testing import CliRunner

import isac_gym
from isac_gym.cli import app

Z = (0.2, 0.5, 0.3, 18, 80e-9, 900, 40e6, 15)


def test_lazy_names_are_listed_and_load():
    assert {*isac_gym.__all__, "load_recording", "load_selector"} <= set(dir(isac_gym))
    assert all(hasattr(isac_gym, name) for name in dir(isac_gym))
    assert isac_gym.__version__ == version("isac-gym")


def test_a_path_or_a_mapping_serves_as_a_config(tmp_path):
    path = tmp_path / "my.toml"
    path.write_text('preset = "urban"\nnum_users = 3\nepisode_steps = 2')
    config = isac_gym.resolve_config(preset="urban", num_users=3, episode_steps=2)
    expected = isac_gym.simulate(Z, config=config).objectives
    for form in (str(path), path, {"preset": "urban", "num_users": 3, "episode_steps": 2}):
        assert np.array_equal(isac_gym.simulate(Z, config=form).objectives, expected)
    assert isac_gym.held_out_episodes(1, config=path, workers=1).config == config
    with pytest.raises(ValueError, match="config must be"):
        isac_gym.simulate(Z, config=0)


def test_a_piped_config_is_refused(tmp_path):
    reader, writer = os.pipe()
    os.write(writer, b"num_users = 9")
    os.close(writer)
    words = ["dataset", "--scenarios", "1", "--config", f"/dev/fd/{reader}", "--out", str(tmp_path)]
    result = CliRunner().invoke(app, words)
    os.close(reader)
    assert (result.exit_code, "must be a regular file" in result.stderr) == (1, True)


def test_a_waveform_named_by_its_file_is_sent_to_the_manual():
    with pytest.raises(ValueError, match=r"'my.py:OTSM'.*docs/extending.md"):
        isac_gym.Config(waveforms=("ofdm", "my.py:OTSM"))


def test_a_directory_without_a_selector_says_what_is_needed(tmp_path):
    with pytest.raises(ValueError, match=r"holds no selector.skops.*supervised agent"):
        isac_gym.load_selector(tmp_path)
    (tmp_path / "seed-0").mkdir()
    (tmp_path / "seed-0" / "selector.skops").touch()
    with pytest.raises(ValueError, match=r"name one, as in .*seed-0"):
        isac_gym.load_selector(tmp_path)
