"""The channel code in a cell, and what the decoder must withstand."""

import doctest

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import isac_gym
from isac_gym import Config
from isac_gym.bench.fading import Channel
from isac_gym.bench.link import Link
from isac_gym.bench.validation.theory import capacity
from isac_gym.envs.storage import write_recordings
from isac_gym.numerics import bytes as byte_lanes
from isac_gym.phy.coding import adaptation, blocks
from isac_gym.phy.coding.plan import plan_block, plan_transport
from isac_gym.phy.coding.tables import MCS_TABLES
from isac_gym.simulation.runs import record_episodes

CODED = Config(coding="ldpc")
Z = (0.2, 0.5, 0.3, 18, 60e-9, 400, 20e6, 10)


@pytest.mark.parametrize("module", [byte_lanes, blocks])
def test_the_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.integers(200, 60_000), st.sampled_from(MCS_TABLES[1] + MCS_TABLES[2]))
def test_a_frame_holds_its_rates_share_of_bits_with_the_crcs(symbols, scheme):
    code, room = plan_transport(symbols, scheme), int(symbols * scheme.bits * scheme.rate)
    count, total = code["blocks"], code["blocks"] * code["k"]
    assert room - 24 - count < total <= room
    assert total - code["payload"] == (16 if code["payload"] <= 3824 else 24) + 24 * count * (
        count > 1
    )


def test_wrong_bits_that_look_certain_leave_no_error_floor():
    code, generator = plan_block(1782, 1344, 2), np.random.default_rng(0)
    messages = generator.integers(0, 2, (200, 1782))
    llrs = 30.0 - 60.0 * blocks.encode_blocks(code, messages)
    llrs[generator.random(llrs.shape) < 0.005] *= -1
    np.testing.assert_array_equal(blocks.decode_blocks(code, llrs), messages)
    with pytest.raises(ValueError, match="each block must have shape"):
        blocks.decode_blocks(code, llrs[..., 1:])


def test_the_information_curves_lie_just_below_each_constellations_capacity():
    steps = np.arange(60, 180, 20)
    snrs = 10 ** ((adaptation._LOWEST_DB + adaptation._STEP_DB * steps) / 10)
    for bits, curve in zip((2, 4, 6, 8), adaptation._information(), strict=True):
        loss = [capacity(bits, snr) for snr in snrs] - curve[steps]
        assert (loss > -0.01).all() and (loss < (0.01 if bits == 2 else 0.35)).all()


def test_a_users_rate_is_the_payload_that_decoded():
    coded, plain = (isac_gym.simulate(Z, 1, config) for config in (CODED, None))
    links, has_link = coded.links, np.isfinite(plain.links["ber"][0])
    assert np.isnan(plain.links["bler"]).all() and "bler" not in plain.metrics
    np.testing.assert_allclose(coded.metrics["bler"], links["bler"][:, has_link].mean(axis=1))
    assert np.isnan(links["mcs"][:, ~has_link]).all()
    assert ((links["spectral_efficiency"] == 0) == (links["bler"] == 1))[:, has_link].all()
    for user in np.flatnonzero(links["bler"][0] == 0):
        bits, rate = MCS_TABLES[1][int(links["mcs"][0, user])]
        coded_bits = bits * round(1568 * (1 - links["pilot_overhead"][0, user]))
        carried = links["spectral_efficiency"][0, user] * 14 * 144
        assert int(coded_bits * rate) - round(carried) in range(16, 80)
        assert links["ber"][0, user] == 0 and links["bits_per_symbol"][0, user] == bits
    carriers = [0, 1, 2, 4]
    share = (
        coded.metrics["spectral_efficiency"][carriers]
        / plain.metrics["spectral_efficiency"][carriers]
    )
    assert (share > 0.55).all() and (share < 1).all()
    assert len(np.unique(links["mcs"][0, has_link])) > 4
    assert (coded.metrics["bler"][3], coded.metrics["throughput_bps"][3]) == (1, 0)


def test_table_2_reaches_256_qam_and_a_users_signal_is_the_coded_one():
    z, config = (*Z[:3], 40, 10e-9, 10, 20e6, 1), CODED.replace(mcs_table=2, waveforms="ofdm")
    bits = isac_gym.simulate(z, 0, config).links["bits_per_symbol"][0]
    seen = isac_gym.signals(z, "ofdm", 0, config, user=int(np.nanargmax(bits)))
    assert len(np.unique(seen.symbols.real.round(4))) == 16
    assert np.mean(abs(seen.equalised - seen.symbols) ** 2) < 0.01


def test_adaptation_cannot_see_the_frame_that_it_chooses_for():
    """Two paths that add in the frame before cancel in this one."""
    doppler_hz, link = 3.84e6 / (14 * 144) / 8, Link("ofdm", coding="ldpc")
    rising, falling = (
        np.array(
            [[(0.7, 0, sign * doppler_hz, 0.5), (0.7j, 0, -sign * doppler_hz, 0.5)]],
            isac_gym.scene.PATH,
        )
        for sign in (1, -1)
    )
    up, down = (link.send(np.repeat(paths, 8, 0), 15, 3.84e6, 0) for paths in (rising, falling))
    assert down.lost.all() and not up.lost.any()


def test_a_block_of_zeros_that_passes_its_crc_is_not_delivered():
    link, silent = (
        Link("ofdm", mcs=9, coding="ldpc"),
        Channel("AWGN").draw(np.random.default_rng(0), 4),
    )
    silent["gain"] = 0
    measured = link.send(silent, 10, 3.84e6, 0)
    assert measured.lost.all() and not measured.goodput_bps_per_hz.any()


def test_a_coded_recording_is_stored_and_replays_its_bler(tmp_path):
    config = CODED.replace(episode_steps=3, num_users=6, waveforms=("ofdm", "otfs"))
    recording = record_episodes([5], config)
    write_recordings([recording], tmp_path / "coded.parquet", False)
    loaded = isac_gym.load_recording(tmp_path / "coded.parquet")
    assert loaded.config == config
    np.testing.assert_array_equal(loaded.metrics, recording.metrics)
    env = gym.make("ISACWaveformReplay-v0", recording=loaded)
    env.reset(seed=0)
    assert env.step(1)[4]["bler"] == recording.metrics[0, 0, 1, -1]
