import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isac_gym import Cell, Config, simulate
from isac_gym.bench.fading import Channel
from isac_gym.bench.link import Link
from isac_gym.bench.validation.theory import capacity, from_db
from isac_gym.bench.validation.trial import mean
from isac_gym.config.config import BUILT_IN_WAVEFORMS

CONFIG = Config(waveforms=BUILT_IN_WAVEFORMS, num_users=1)


def rates(paths, snr_db, bandwidth_hz=100e6, config=CONFIG):
    cell = Cell.from_paths([paths], bandwidth_hz=bandwidth_hz, snr_db=snr_db)
    return simulate(cell, config=config).metrics["spectral_efficiency"]


def test_the_receiver_does_not_lock_to_a_faint_first_path():
    assert rates([(1e-6, 0, 0), (1, 1e-6, 0)], 25)[0] == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize("equalizer", ["one-tap", "lmmse", "ep"])
def test_a_path_that_comes_early_costs_what_it_does_when_late(equalizer):
    config = CONFIG.replace(waveforms=("ofdm", "sc"), equalizer=equalizer)
    early = rates([(0.3, 0, 0), (1, 300e-9, 0)], 25, config=config)
    late = rates([(1, 0, 0), (0.3, 300e-9, 0)], 25, config=config)
    np.testing.assert_allclose(early, late, rtol=0.05)


ECHO = st.tuples(st.floats(0.05, 1), st.floats(2e-6, 2.4e-6), st.floats(-3e3, 3e3))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    echoes=st.lists(ECHO, max_size=3),
    snr_db=st.floats(-5, 35),
    bandwidth_hz=st.sampled_from([5e6, 20e6, 100e6]),
    delay_s=st.floats(0, 5e-6) | st.floats(1.7e-6, 2.7e-6),
    doppler_hz=st.floats(-1e4, 1e4),
)
def test_a_path_40_db_below_the_noise_changes_no_rate(
    echoes, snr_db, bandwidth_hz, delay_s, doppler_hz
):
    paths = [(1j, 2e-6, 0), *echoes]
    noise = sum(abs(gain) ** 2 for gain, _, _ in paths) / from_db(snr_db)
    faint = (np.sqrt(1e-4 * noise), delay_s, doppler_hz)
    moved = rates([*paths, faint], snr_db, bandwidth_hz) - rates(paths, snr_db, bandwidth_hz)
    assert abs(moved).max() < 0.05


@pytest.mark.parametrize("blocks", [3, 14])
@pytest.mark.parametrize("snr_db", [-45, -35, -30, -25, -20, -15])
def test_a_frame_of_few_symbols_stays_below_capacity_on_average(snr_db, blocks):
    link, channel = Link("fmcw", grid={"blocks": blocks, "pilots": 1}), Channel("AWGN")
    paths = channel.draw(np.random.default_rng(0), 4000)
    rate = mean(link.send(paths, snr_db, channel.bandwidth_hz, key=0).information)
    assert rate.value <= capacity(2, 112 * from_db(snr_db)) + 2 * rate.standard_error
