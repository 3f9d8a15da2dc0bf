import gymnasium as gym
import numpy as np
import pytest

from isac_gym import Config, signals, simulate
from isac_gym.config.config import BUILT_IN_WAVEFORMS
from isac_gym.envs.storage import load_recording, save_recording
from isac_gym.simulation import record_episodes

RAPP = Config(amplifier="rapp", waveforms=BUILT_IN_WAVEFORMS, num_users=4, csi="perfect")
IDEAL = RAPP.replace(amplifier="ideal")
Z = (0.2, 0.5, 0.3, 50, 10e-9, 0, 20e6, 10)


def by_waveform(config, name):
    return dict(zip(BUILT_IN_WAVEFORMS, simulate(Z, config=config).metrics[name], strict=True))


def test_each_waveform_backs_off_just_as_far_as_the_tighter_limit_needs():
    for config, name, limit, slack in (
        (RAPP, "evm", 0.08, 0.004),
        (RAPP.replace(carrier_hz=3.5e9), "aclr_db", 45, 1),
    ):
        found = by_waveform(config.replace(radar_pulses=256), name)
        assert found.pop("fmcw") != pytest.approx(limit, abs=slack)
        assert list(found.values()) == pytest.approx([limit] * 5, abs=slack)
    back_off = by_waveform(RAPP, "back_off_db")
    assert back_off["fmcw"] < 0.01 and 2 < back_off["sc"] < back_off["ofdm"] - 1


def test_energy_follows_the_back_off_and_the_papr_is_the_waveforms_own():
    real, ideal = (simulate(Z, config=config).metrics for config in (RAPP, IDEAL))
    watts = real["throughput_bps"] / real["energy_efficiency_bpj"]
    np.testing.assert_allclose(watts, 2 * 10 ** (real["back_off_db"] / 10), atol=0.02)
    np.testing.assert_allclose(real["papr_db"], ideal["papr_db"])


def test_the_distortion_reaches_the_users_and_the_radar():
    seen = signals(Z, "ofdm", config=RAPP)
    clean = signals(Z, "ofdm", config=IDEAL)
    assert np.std(seen.equalised - clean.equalised) == pytest.approx(0.08, abs=0.01)
    # Division leaves an echo inside the prefix few sidelobes, so the amplifier's show.
    near = {"radar_receiver": "reciprocal", "cell_radius_m": 50}
    real, ideal = (by_waveform(c.replace(**near), "sidelobe_db")["ofdm"] for c in (RAPP, IDEAL))
    assert real > ideal + 2


def test_the_control_envs_store_pays_for_the_back_off():
    def spent(amplifier):
        env = gym.make("ISACControl-v0", amplifier=amplifier, num_users=3, waveforms="ofdm")
        env.reset(seed=0)
        return env.step(np.array([0, 2, 1]))[-1]["spent_j"]

    assert 1 < spent("rapp") < spent("ideal") - 0.5


def test_a_recording_keeps_every_option_and_its_metrics(tmp_path):
    config = RAPP.replace(waveforms=("ofdm", "dft-s-ofdm"), subcarrier_spacing_hz=120e3)
    recording = record_episodes([5], config.replace(episode_steps=2))
    save_recording(recording, tmp_path / "nr.parquet")
    again = load_recording(tmp_path / "nr.parquet")
    assert again.config == recording.config and "aclr_db" in again.config.metric_names
    np.testing.assert_allclose(again.metrics, recording.metrics, rtol=1e-6)
