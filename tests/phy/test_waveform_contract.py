"""What every waveform must do: those that we ship, variants of them, and a user's."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

import isac_gym
from isac_gym import OFDM, OTFS, SC, Config, Frame, Grid, dft_factors
from isac_gym.bench.link import BITS_PER_SYMBOL, NOISELESS_DB, Link
from isac_gym.bench.signal import transmitted
from isac_gym.bench.validation.ber import awgn_curve
from isac_gym.bench.validation.theory import levels
from isac_gym.bench.validation.trial import Trial
from isac_gym.config.config import BUILT_IN_WAVEFORMS
from isac_gym.scene import PATH

OTSM = runpy.run_path(str(Path(__file__).parents[2] / "examples/custom_waveform.py"))["OTSM"]
VARIANTS = (OFDM(cp=12, pilots=1), "ofdm(comb=true)", SC(rolloff=0.5), OTFS(cp=16))
GRID = Grid(blocks=16)
SMALLEST = Grid(samples=16, occupied=8, blocks=2, cp=0, pilots=1)
Z = (0.3, 0.4, 0.3, 18, 80e-9, 900, 20e6, 15)
#: Gain, and delay in samples at 1 MHz.
MULTIPATH = np.array(
    [[(g, delay / 1e6, 0, abs(g) ** 2) for g, delay in ((0.9, 0), (0.3j, 2.4375), (-0.3, 9.5))]],
    PATH,
)


def name_of(waveform):
    return getattr(waveform, "name", waveform)


@pytest.fixture(params=(*BUILT_IN_WAVEFORMS, *VARIANTS, OTSM()), ids=name_of)
def waveform(request):
    return request.param


@pytest.mark.parametrize("equalizer", ["one-tap", "lmmse", "ep"])
@pytest.mark.parametrize("csi", ["perfect", "pilots"])
def test_every_bit_survives_multipath_without_noise(waveform, csi, equalizer):
    for modulation in ["qpsk"] if waveform == "fmcw" else BITS_PER_SYMBOL:
        link = Link(waveform, modulation, csi, equalizer=equalizer, grid=GRID)
        result = link.send(MULTIPATH, NOISELESS_DB, 1e6, key=1)
        assert result.ber == 0
        assert result.information == pytest.approx(link.bits, abs=0.01)


def test_symbols_come_back_on_the_constellation(waveform):
    link = Link(waveform, grid=GRID)
    symbols = link.capture(MULTIPATH[0], NOISELESS_DB, 1e6, key=2).equalised
    # FMCW's spectral tails fold back into the band when it is sampled.
    tolerance = 0.02 if waveform == "fmcw" else 1e-4
    np.testing.assert_allclose(symbols, link.sent(key=2).symbols, atol=tolerance)
    np.testing.assert_allclose(abs(symbols.real), levels(2)[1], atol=tolerance)
    assert len(np.unique(np.sign(symbols.real) + 1j * np.sign(symbols.imag))) == 4


def test_ber_in_awgn_matches_theory(waveform):
    trial = Trial(np.random.default_rng(0), quick=True)
    assert not awgn_curve(trial, "", waveform, "qpsk", GRID).missed.any()


def test_all_send_the_same_mean_power(waveform):
    stream = transmitted(waveform, "qpsk", 40, np.random.default_rng(0), grid=GRID)
    # The occupied band's power is fixed, and FMCW has 2% more outside it.
    tolerance = 0.03 if waveform == "fmcw" else 0.01
    expected = GRID.occupied / GRID.samples
    assert np.mean(abs(stream) ** 2) == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("equalizer", ["one-tap", "lmmse", "ep"])
def test_the_smallest_grid_works(waveform, equalizer):
    config = Config(waveforms=(waveform,), grid=SMALLEST, equalizer=equalizer, detection=True)
    outcome = isac_gym.simulate(Z, config=config)
    assert outcome.objectives.shape == (1, 3)
    assert all(value.shape == (1,) and np.isfinite(value) for value in outcome.metrics.values())
    options = {"grid": SMALLEST, "equalizer": equalizer, "csi": "pilots", "frames": 50}
    assert isac_gym.measure_ber(waveform, "qpsk", 40, "AWGN", **options) == 0


def test_adding_or_removing_a_waveform_changes_no_bit_of_the_others(waveform):
    def simulated(*waveforms):
        config = Config(waveforms=waveforms, grid=GRID, num_users=6, detection=True)
        outcome = isac_gym.simulate(Z, seed=3, config=config)
        rows = np.column_stack([outcome.objectives, *outcome.metrics.values()])
        return dict(zip(outcome.waveforms, map(bytes, rows), strict=True))

    others = [name for name in BUILT_IN_WAVEFORMS if name != waveform]
    assert simulated(waveform, *others) == simulated(waveform) | simulated(*reversed(others))


def test_the_environment_follows_the_list(waveform):
    config = Config(waveforms=("sc(rolloff=0.1)", waveform), grid=GRID, num_users=4)
    env = gym.make("ISACWaveform-v0", config=config)
    env.reset(seed=0)
    outcome = env.unwrapped.outcome()
    assert env.action_space.n == 2
    assert outcome.waveforms[1] == name_of(waveform)
    assert env.step(1)[1] == pytest.approx(outcome.utilities[1])


def custom(make_frame):
    return SimpleNamespace(name="mine", frame=make_frame)


def test_a_users_copy_of_a_built_in_waveform_scores_the_same():
    config = Config(waveforms=("otfs", custom(OTFS().frame)), num_users=6)
    ours, theirs = isac_gym.simulate(Z, config=config).objectives
    np.testing.assert_array_equal(ours, theirs)


def test_a_louder_frame_gains_nothing():
    louder = custom(lambda grid: Frame(shaping=10 * np.eye(grid.occupied)))
    ours, theirs = isac_gym.simulate(Z, config=Config(waveforms=("ofdm", louder))).objectives
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)


@pytest.mark.parametrize("size", [1, 7, 12, 91, 112])
def test_dft_factors_multiply_to_the_dft(size):
    for inverse, transform in ((False, np.fft.fft), (True, np.fft.ifft)):
        product = np.eye(size)
        for factor in dft_factors(size, inverse):
            product = factor @ product
        np.testing.assert_allclose(product, transform(np.eye(size), norm="ortho"), atol=1e-9)


N = Grid.occupied


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (np.eye(N), "must return a Frame"),
        (Frame(spreading=[2 * np.eye(N)]), "must be unitary"),
        (Frame(spreading=[np.full((N, N), np.nan)]), "must be unitary"),
        (Frame(spreading=[np.eye(5)]), r"must have shape \(112, 112\)"),
        (Frame(shaping=np.ones((N, 2))), "at most one nonzero a row"),
        (Frame(shaping=np.ones(N)), "shaping must be"),
        (Frame(shaping=np.full((N, 1), np.inf)), "must be finite"),
        (Frame(shaping=np.zeros((N, 3))), "must reach one of the occupied bins"),
        (Frame(shaping=np.ones((4 * N, 1))), "80% of the power"),
        (
            Frame(block_spreading=np.eye(Grid.blocks), pilot=np.ones(N)),
            "needs a pilot on bins that carry no data",
        ),
        (Frame(block_spreading=np.eye(3)), r"must have shape \(14, 14\)"),
        (Frame(max_bits_per_symbol=3), "2, 4, 6 or 8"),
    ],
)
def test_a_bad_frame_is_refused_with_its_name_and_the_cause(frame, cause):
    with pytest.raises(ValueError, match=f"'mine'.*{cause}"):
        isac_gym.simulate(Z, config=Config(waveforms=(custom(lambda grid: frame),)))


def test_a_variant_that_does_not_fit_the_grid_is_refused():
    with pytest.raises(ValueError, match=r"ofdm\(cp=32\).*cp must be"):
        isac_gym.measure_ber(OFDM(cp=32), grid=SMALLEST)


def test_a_frame_without_pilots_needs_perfect_csi():
    with pytest.raises(ValueError, match='csi="perfect"'):
        isac_gym.measure_ber("ofdm(pilots=0)", csi="pilots")
