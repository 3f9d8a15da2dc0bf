import dataclasses
import json
import pickle
from pathlib import Path

import pytest

from isac_gym import Config
from isac_gym.config.presets import PRESETS
from isac_gym.config.serial import (
    config_from_dict,
    config_to_dict,
    control_config,
    differences,
    load_config,
    resolve_config,
)
from isac_gym.config.toml_file import MAX_CONFIG_BYTES, read_settings
from isac_gym.jobs.provenance import run_record
from isac_gym.scenario import LIMITS, SPEED_OF_LIGHT_MPS

STORED = Path(__file__).parents[1] / "stored" / "run.toml"
CLEAN = 'preset = "high-speed-rail"\nnum_users = 12\nchannel = "TDL-A"\n[ranges]\nsnr_db = [3, 9]\n'


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "mine.toml"
        path.write_bytes(text.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.upper(),
        CLEAN.lower(),
        "# Title\n\n" + CLEAN.replace(" ", "\t").replace("\n", "  \n\n"),
        CLEAN.replace("high-speed-rail", "High speed_rail"),
    ],
)
def test_each_form_gives_the_clean_config(saved, text):
    config = load_config(saved(text))
    assert (config.num_users, config.channel, config.carrier_hz) == (12, "TDL-A", 30e9)
    assert (config.ranges.snr_db, config.ranges.speed_mps) == ((3, 9), (55, 139))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("num_user = 3", "Did you mean 'num_users'"),
        ("[range]\nsnr_db = [0, 1]", "Did you mean 'ranges'"),
        ("[grid]\nsample = 64", "Did you mean 'samples'"),
        ("[grid]\nnum_users = 3", "a key of grid"),
        ('preset = "hiway"', "Did you mean 'highway'"),
        ("num_users = 3\nNUM_USERS = 4", "twice"),
        ("epsilon = 0,02", "line 1"),
        ("[ranges]\nsnr_db = [0,5, 20]", "must hold 2 values"),
        ("carrier_hz = 28", "carrier_hz must be .* Hz"),
        ("num_users = 1_000_000", "num_users must be .* 10000"),
        ('objective = "os.system"', "objective must be a function"),
        ("run = 3", "no format version"),
        ("[run]\nformat_version = 2", "upgrade"),
        pytest.param("#" * (MAX_CONFIG_BYTES + 1), "larger than", id="huge"),
    ],
)
def test_a_fault_is_named(saved, text, message):
    with pytest.raises(ValueError, match=f"mine.toml.*{message}"):
        load_config(saved(text))


@pytest.mark.parametrize("preset", [None, *PRESETS])
def test_a_config_survives_json_and_a_saved_run(saved, preset):
    config = resolve_config(None, preset, waveforms=("sc", "ofdm(cp=32)"), grid={"cp": 8})
    assert config_from_dict(json.loads(json.dumps(config_to_dict(config)))) == config
    assert load_config(saved(run_record("select", config, 0))) == config


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_samples_only_valid_doppler_spreads(preset):
    config = resolve_config(preset=preset)
    shift_hz = config.ranges.speed_mps[1] * config.carrier_hz / SPEED_OF_LIGHT_MPS
    assert shift_hz * config.ranges.doppler_ratio[1] < LIMITS["doppler_spread_hz"][1]


def test_precedence(saved):
    mine = Config(cell_radius_m=99, num_users=4, ranges={"snr_db": (1, 2)})
    for source in (mine, differences(mine, Config())):
        config = resolve_config(source, "highway", num_users=5)
        assert (config.carrier_hz, config.cell_radius_m, config.num_users) == (5.9e9, 99, 5)
        assert (config.ranges.snr_db, config.ranges.speed_mps) == ((1, 2), (17, 50))
    assert resolve_config(saved(CLEAN), "urban").carrier_hz == 3.5e9
    with pytest.raises(ValueError, match="would have no effect"):
        resolve_config(STORED, "urban")


def test_custom_code_is_named_and_never_replaced_by_the_default():
    class Mine:
        name = "mine"
        frame = None

    def outage_only(metrics): ...

    data = config_to_dict(Config(waveforms=("sc", Mine()), objective=outage_only))
    assert (data["waveforms"], data["objective"]) == (["sc", "custom:mine"], "custom:outage_only")
    loaded = config_from_dict(data)
    assert config_to_dict(loaded) == data
    with pytest.raises(ValueError, match="'outage_only', whose code is not stored"):
        loaded.objective({})


def test_the_stored_run_opens():
    config, run = load_config(STORED), read_settings(STORED)["run"]
    assert (config.num_users, config.carrier_hz, config.grid.cp) == (4, 5.9e9, 32)
    assert (run["command"], run["seed"], run["options"]["file"]) == ("select", 7, "cells.csv")


def test_a_saved_run_cut_at_any_line_is_refused(saved):
    lines = STORED.read_text().splitlines(keepends=True)
    for count in range(len(lines)):
        with pytest.raises(ValueError, match="truncated" if count else "is empty"):
            load_config(saved("".join(lines[:count])))


def test_an_edited_input_is_another_run(saved):
    one, again, two = (
        run_record("compare", Config(), 0, trace=saved(text)) for text in ("one", "one", "two")
    )
    assert one == again != two


def test_a_default_that_was_typed_overrides_a_preset():
    usual = Config()
    typed = {"carrier_hz": usual.carrier_hz, "ranges": {"snr_db": usual.ranges.snr_db}}
    expected = resolve_config(typed, "highway")
    assert (expected.carrier_hz, expected.cell_radius_m) == (usual.carrier_hz, 500)
    for config in (
        Config(**typed),
        usual.replace(**typed),
        pickle.loads(pickle.dumps(Config(**typed))),
    ):
        assert config == usual
        assert resolve_config(config.replace(epsilon=usual.epsilon), "highway") == expected
    assert resolve_config(dataclasses.replace(usual), "highway") == resolve_config(None, "highway")


def test_a_default_that_was_typed_overrides_the_control_environments():
    typed = {"call_s": Config().call_s}
    assert control_config(Config(**typed)) == control_config(typed) != control_config()
    assert control_config(control_config(), "highway") == control_config(None, "highway")
