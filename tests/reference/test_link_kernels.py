"""Each stage of a link is given what the kernels gave the stage before, and must agree."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from isac_gym import Config, Grid
from isac_gym.numerics.tiles import unpack
from isac_gym.phy.amplifier import figures, with_rapp
from isac_gym.phy.channel import RAY
from isac_gym.phy.layout import lay_out, lay_out_patterns
from isac_gym.phy.link import FRAME, data_key, send_frame, serve
from isac_gym.phy.pilots import predicted_rate, tabulate
from isac_gym.phy.receiver.estimator import choose_window
from isac_gym.phy.receiver.priors import LEAST_SPREAD, SPREAD_RATIO
from isac_gym.phy.receiver.timing import STATISTICS, acquire
from isac_gym.phy.transceiver import build_transceivers
from isac_gym.phy.transmitter import PHASES
from isac_gym.phy.waveforms import resolve
from isac_gym.scene import PATH
from isac_gym.simulation.probe import probe_link

from . import amplifier, channel, demapper, equalisers, estimator, pilots, timing, transmitter

#: More blocks than lanes, and a count of bins that is no multiple of four.
GRID = Grid(samples=64, occupied=54, blocks=19, cp=8, pilots=4)
BANDWIDTH_HZ = 1e6
#: Gain, delay in samples and Doppler in turns a sample.
RAYS = [(0.7, 0, 2e-4), (0.5j, 1.3125, -6e-4), (-0.4, 3.5, 4e-4), (0.3, 5, 0), (0.1j, 7.25, 7e-4)]
#: Some rays beyond the prefix and the block, and two that the best timing leaves early.
LATE_RAYS = [*RAYS, (0.1, 30.5, 1e-4), (0.05, 150, 0), (0.2, -5.5, 1e-4), (0.05, -90.25, 0)]
CASES = [
    ("ofdm", 2),
    ("ofdm(comb=true)", 6),
    ("ocdm", 4),
    ("otfs", 4),
    ("fmcw", 2),
    ("sc", 6),
    ("afdm", 2),
]
every_waveform = pytest.mark.parametrize(("waveform", "bits"), CASES)


@cache
def sent(waveform, bits, snr_db=14, late=False, **settings):
    """One frame through the kernels."""
    made = build_transceivers(waveform, Config(grid=GRID, **settings)).first
    listed = LATE_RAYS if late else RAYS
    paths = np.array(
        [[(g, d / BANDWIDTH_HZ, f * BANDWIDTH_HZ, abs(g) ** 2) for g, d, f in listed]], PATH
    )
    snr, frames = np.array([10 ** (snr_db / 10)]), np.zeros(1, FRAME)
    arguments = made.transmitter, made.receiver, paths, snr, BANDWIDTH_HZ, bits, np.uint64(7)
    buffers, rays, known = (
        serve(*arguments, frames),
        np.zeros(len(listed), RAY),
        np.zeros(1, STATISTICS),
    )
    acquire(made.transmitter, paths[0], snr[0], BANDWIDTH_HZ, rays, known[0])
    layout = lay_out(resolve(waveform), GRID)
    return SimpleNamespace(
        **vars(probe_link(*arguments)),
        layout=layout,
        estimator=made.receiver.estimator,
        locked=rays,
        rays=list(zip(rays["gain"], rays["delay"] / PHASES, rays["doppler"], strict=True)),
        known=known[0],
        noise=unpack(buffers.noise, GRID.blocks)[0].real,
        sinr=unpack(buffers.precision[:, : layout.symbols], GRID.blocks)[
            :, layout.data_blocks
        ].real,
        frame=frames[0],
    )


@every_waveform
def test_transmitter(waveform, bits):
    seen = sent(waveform, bits)
    times = transmitter.sample_times(GRID, range(-GRID.cp, GRID.samples))
    np.testing.assert_allclose(
        seen.sent, transmitter.signal(seen.layout, seen.symbols)(times), atol=2e-5
    )
    assert (
        abs(seen.symbols.real[..., None] - transmitter.axis_points(bits)).min(axis=-1).max() < 1e-6
    )


@pytest.mark.parametrize("late", [False, True])
def test_timing(late):
    expected = timing.lock(GRID, LATE_RAYS if late else RAYS)
    np.testing.assert_allclose(sent("ofdm", 2, 30, late).rays, expected, atol=1e-12)


@every_waveform
def test_channel_with_paths_beyond_the_prefix_and_the_block(waveform, bits):
    seen = sent(waveform, bits, snr_db=200, late=True)
    signal, times = (
        transmitter.signal(seen.layout, seen.symbols),
        transmitter.sample_times(GRID, range(64)),
    )
    np.testing.assert_allclose(
        seen.received, channel.propagate(signal, seen.rays, times), atol=1e-4
    )
    np.testing.assert_allclose(seen.bins, channel.to_bins(GRID, seen.received), atol=1e-5)


def test_a_perfect_receiver_has_the_mean_response_of_each_block():
    seen, times = sent("ofdm", 2, csi="perfect"), transmitter.sample_times(GRID, range(64))
    expected = channel.response(GRID, seen.rays, times).mean(axis=1)
    np.testing.assert_allclose(seen.response, expected, atol=1e-4)


@every_waveform
@pytest.mark.parametrize("late", [False, True])
def test_estimator(waveform, bits, late):
    seen = sent(waveform, bits, late=late)
    noise, priors = seen.known["noise"] + seen.known["ici"], seen.estimator
    window, missed = choose_window(priors.windows, seen.locked, noise / priors.pilot_energy)
    spread = seen.known["doppler_spread"] * (GRID.samples + GRID.cp)
    tabulated = LEAST_SPREAD * SPREAD_RATIO ** round(
        np.emath.logn(SPREAD_RATIO, spread / LEAST_SPREAD)
    )
    response, error = estimator.wiener(
        seen.layout,
        seen.bins,
        priors.windows[window.length],
        tabulated,
        noise + missed,
        window.early,
    )
    assert bool(window.early) == late
    # The kernel skips modes that are 20 dB below the noise.
    assert np.mean(abs(seen.response - response) ** 2) < 0.01 * error.mean()
    np.testing.assert_allclose(seen.noise, noise + missed + error, rtol=0.01)


@every_waveform
def test_one_tap_equaliser(waveform, bits):
    seen = sent(waveform, bits)
    symbols, sinr = equalisers.one_tap(seen.layout, seen.bins, seen.response, seen.noise)
    np.testing.assert_allclose(seen.equalised, symbols, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(seen.sinr, sinr, rtol=1e-3)


@every_waveform
@pytest.mark.parametrize("equalizer", ["lmmse", "ep"])
def test_equalisers_that_follow_the_channel_within_a_block(waveform, bits, equalizer):
    seen = sent(waveform, bits, snr_db=3 + 4 * bits, csi="perfect", equalizer=equalizer)
    times = transmitter.sample_times(GRID, range(64))
    # The comb is not part of the data's matrix, so it is taken out first.
    comb = transmitter.signal(seen.layout, 0 * seen.symbols)
    data = seen.received - channel.propagate(comb, seen.rays, times)
    given = seen.layout, data, channel.response(GRID, seen.rays, times), seen.noise
    symbols, sinr = equalisers.ep(*given, bits) if equalizer == "ep" else equalisers.lmmse(*given)
    # The kernel stops early and approximates each bias, so it differs by a part of the error.
    assert np.mean(abs(seen.equalised - symbols) ** 2 * sinr) < 0.03
    assert np.median(seen.sinr / sinr) == pytest.approx(1, abs=0.05)


@every_waveform
def test_amplifier(waveform, bits):
    seen, made = sent(waveform, bits), with_rapp(lay_out(resolve(waveform), GRID), 3.0)
    signal = send_frame(made, bits, np.uint64(data_key(np.uint64(7), bits)), 0, 0)
    x = transmitter.signal(seen.layout, seen.symbols)(
        transmitter.sample_times(GRID, np.arange(4 * 64) / 4)
    )
    samples, *expected = amplifier.amplify(GRID, x, 10**0.3 * GRID.occupied / GRID.samples, 3)
    ours = unpack(signal.samples[: len(signal.levels), GRID.cp :], GRID.blocks)
    np.testing.assert_allclose(ours, samples, atol=5e-5)
    # A chirp is not distorted at all, and its ACLR is that of the rounding.
    first = 2 if waveform == "fmcw" else 0
    np.testing.assert_allclose(figures(signal.emission)[first:], expected[first:], rtol=1e-3)


@every_waveform
def test_demapper(waveform, bits):
    seen = sent(waveform, bits, snr_db=-15 if waveform == "fmcw" else 8)
    assert seen.frame["ber"] == pytest.approx(
        demapper.bit_error_rate(seen.equalised, seen.symbols, bits)
    )
    expected = demapper.information(seen.equalised, seen.sinr, seen.symbols, bits)
    assert seen.frame["ber"] > 0 and seen.frame["information"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("waveform", ["ofdm", "otfs", "fmcw"])
@pytest.mark.parametrize(("snr", "bits", "step"), [(2, 2, 8), (30, 4, 16), (300, 6, 18)])
def test_the_rate_that_each_pilot_pattern_promises(waveform, snr, bits, step):
    grid, spread = Grid(samples=32, occupied=28, cp=8), LEAST_SPREAD * SPREAD_RATIO**step
    layouts = lay_out_patterns(resolve(waveform), grid)
    for layout, pattern, modes in zip(layouts, *tabulate(layouts), strict=True):
        expected = pilots.predicted_rate(
            layout, snr, min(bits, layout.max_bits_per_symbol), 0, spread
        )
        promised = predicted_rate(pattern, modes, snr, 0.0, spread / (grid.samples + grid.cp))
        assert promised == pytest.approx(expected, rel=1e-3)
