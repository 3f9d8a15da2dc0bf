import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from isac_gym import evaluate, simulation
from isac_gym.envs.storage import load_recording, recording_table, save_recording, write_recordings
from isac_gym.scenario import FIELDS

KEY = b"isac_gym.recording"


@pytest.fixture
def path(recording, tmp_path):
    save_recording(recording, tmp_path / "recording.parquet")
    return tmp_path / "recording.parquet"


def edit_header(path, **changes):
    table = pq.read_table(path)
    header = json.loads(table.schema.metadata[KEY]) | changes
    pq.write_table(table.replace_schema_metadata({KEY: json.dumps(header)}), path)


def test_episodes_load_back_exactly(recording, path, assert_same):
    loaded = load_recording(path)
    assert_same(loaded, recording)
    assert loaded.simulator_version == simulation.SIMULATOR_VERSION
    assert loaded.physics_fingerprint == simulation.physics_fingerprint(recording.config)


def test_scenarios_load_back_beside_an_extra_column(recording, tmp_path, assert_same):
    config = recording.config.replace(detection=True, waveforms=("ofdm(cp=32)", "sc"))
    single = simulation.record_scenarios(recording.scenarios[:, 0], recording.seeds, config)
    save_recording(single, tmp_path / "a.parquet", extra_columns={"split": ["train", "test"] * 3})
    assert_same(load_recording(tmp_path / "a.parquet"), single)
    frame = pd.read_parquet(tmp_path / "a.parquet")
    assert frame["split"].tolist() == ["train", "test"] * 3
    assert "next_snr_db" not in frame


def test_each_column_holds_what_its_name_says(recording):
    row = recording_table(recording).iloc[2 * 4 + 3]
    assert (row["episode"], row["step"], row["seed"]) == (2, 3, recording.seeds[2])
    assert row[list(FIELDS)].tolist() == recording.scenarios[2, 3].tolist()
    assert row["next_snr_db"] == recording.scenarios[2, 4, 3]
    assert row["j_communication_otfs"] == recording.objectives[2, 3, 2, 1]
    assert row["papr_db_fmcw"] == recording.metrics[2, 3, 3, 7]
    pareto = [row[f"pareto_{name}"] for name in recording.config.waveform_names]
    assert pareto == recording.pareto[2, 3].tolist()


def test_csv_has_the_same_values_and_numbers_episodes_across_parts(recording, tmp_path):
    write_recordings([recording, recording], tmp_path / "a.csv")
    frame = pd.read_csv(tmp_path / "a.csv", engine="pyarrow")
    assert frame["episode"].tolist() == np.arange(12).repeat(4).tolist()
    pd.testing.assert_frame_equal(
        frame[:24], recording_table(recording), check_exact=True, check_dtype=False
    )


def test_a_file_is_not_overwritten_unasked(recording, path):
    with pytest.raises(FileExistsError):
        save_recording(recording, path)


def test_a_truncated_file_is_refused(path):
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="truncated"):
        load_recording(path)


def test_a_flipped_bit_is_refused(path):
    metadata = pq.read_metadata(path)
    column = metadata.row_group(0).column(metadata.schema.names.index("ber_ofdm"))
    content = bytearray(path.read_bytes())
    content[column.data_page_offset + column.total_compressed_size - 5] ^= 1
    path.write_bytes(content)
    with pytest.raises(ValueError, match="damaged"):
        load_recording(path)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda table: table.replace_schema_metadata(), "not a Parquet recording"),
        (lambda table: table.drop_columns("ber_sc"), "ber_sc is missing"),
        (lambda table: table.drop_columns("next_snr_db"), "next_snr_db is missing"),
        (lambda table: table.slice(1), "whole episodes"),
        (lambda table: table.sort_by("snr_db"), "whole episodes"),
        (lambda table: table.set_column(6, "snr_db", [[np.nan] * 24]), "snr_db"),
        (lambda table: table.set_column(6, "snr_db", [[None] + [1.0] * 23]), "snr_db"),
    ],
)
def test_an_edited_table_is_refused(path, edit, cause):
    pq.write_table(edit(pq.read_table(path)), path)
    with pytest.raises(ValueError, match=cause):
        load_recording(path)


def test_a_newer_format_is_refused(path):
    edit_header(path, format_version=2)
    with pytest.raises(ValueError, match="upgrade"):
        load_recording(path)


def test_another_simulators_recording_is_named_even_after_rescoring(path):
    edit_header(path, simulator_version=0)
    with pytest.warns(UserWarning, match="simulator version 0"):
        save_recording(load_recording(path).rescored(epsilon=0.5), path, overwrite=True)
    with pytest.warns(UserWarning, match="simulator version 0"):
        assert load_recording(path).config.epsilon == 0.5


def test_another_simulators_recording_can_be_scored_in_part(path):
    edit_header(path, simulator_version=0)
    with pytest.warns(UserWarning, match="simulator version 0"):
        old = load_recording(path)
    env = gym.make("ISACWaveformReplay-v0", recording=old, max_episode_steps=2)
    scores = evaluate(lambda _: 0, old, env=env)
    assert scores["utility"] == pytest.approx(old.objectives[:, :2, 0].sum(axis=-1).mean())


def test_a_replay_refuses_a_shuffle_that_is_no_flag(recording):
    with pytest.raises(ValueError, match="shuffle must be true or false"):
        gym.make("ISACWaveformReplay-v0", recording=recording, shuffle="false")


def test_a_custom_objective_must_be_given_again(recording, tmp_path):
    def served(metrics):
        return 0.5, 1 - metrics["outage"], 0.5

    custom = replace(recording, config=recording.config.replace(objective=served))
    save_recording(custom, tmp_path / "a.parquet")
    loaded = load_recording(tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="served"):
        _ = loaded.objectives
    assert np.array_equal(loaded.rescored(objective=served).objectives, custom.objectives)


def test_replaying_a_file_loads_no_heavy_library(path):
    code = f"""
import sys, gymnasium as gym
env = gym.make("isac_gym:ISACWaveformSwitching-v0", recording={str(path)!r})
env.reset(), env.step(0)
assert not {{"pandas", "torch", "sklearn", "matplotlib"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.filterwarnings("ignore:.*simulator version")
def test_the_stored_file_of_format_1_opens():
    stored = load_recording(Path(__file__).parents[1] / "stored" / "recording.parquet")
    assert stored.config.waveform_names == ("ofdm", "sc")
    assert stored.seeds.tolist() == [7, 2**64 - 1]
    assert stored.scenarios[..., 3].tolist() == [[0, 1, 2, 3], [4, 5, 6, 7]]
    assert np.array_equal(stored.metrics, np.arange(144).reshape(2, 3, 2, 12) / 256)
    assert (stored.config.epsilon, stored.config.calibration.papr_db) == (0.125, (0.5, 10, 1))


@pytest.fixture
def version_1():
    """Episodes of OFDM and FMCW from simulator version 1, and the J in their file."""
    path = Path(__file__).parents[1] / "stored" / "simulator-1-episodes.parquet"
    with pytest.warns(UserWarning, match="simulator version 1"):
        recording = load_recording(path)
    return recording, pd.read_parquet(path).filter(regex="^j_").to_numpy().reshape(2, 3, 2, 3)


def test_a_version_1_recording_replays_with_its_stored_j(version_1):
    recording, stored = version_1
    env = gym.make("mo-ISACWaveformReplay-v0", recording=recording)
    for episode in stored:
        env.reset()
        for expected in episode:
            assert np.array_equal(env.unwrapped.outcome().objectives, expected)
            np.testing.assert_allclose(env.step(1)[1], expected[1], rtol=1e-6)
    assert np.array_equal(recording.objectives, stored) and stored[..., 1, 2].any()


@pytest.mark.filterwarnings("ignore:.*recorded by simulator version")
def test_a_version_1_recording_keeps_its_j_until_it_is_rescored(version_1, tmp_path):
    recording, stored = version_1
    with pytest.warns(UserWarning, match="today's scoring"):
        rescored = recording.rescored(epsilon=0.02)
    assert not rescored.objectives[..., 1, 2].any()  # FMCW links no joint user.
    for saved, expected in ((recording, stored), (rescored, rescored.objectives)):
        save_recording(saved, tmp_path / "again.parquet", overwrite=True)
        assert np.array_equal(load_recording(tmp_path / "again.parquet").objectives, expected)
