"""One rule gives every waveform its pilots."""

from types import SimpleNamespace

import numpy as np
import pytest

import isac_gym
from isac_gym import Config, Frame, Grid, dft_factors, measure_ber, simulate
from isac_gym.config.config import BUILT_IN_WAVEFORMS
from isac_gym.metrics import METRICS
from isac_gym.phy.layout import lay_out_patterns
from isac_gym.phy.waveforms import resolve
from isac_gym.scenario import BANDWIDTH, DOPPLER_SPREAD
from isac_gym.simulation import episode_seeds, record_scenarios, sample_scenarios

SLOW = (0.2, 0.5, 0.3, 20, 50e-9, 50, 10e6, 3)
FAST = (0.2, 0.5, 0.3, 20, 50e-9, 3500, 10e6, 60)
#: Its paths arrive later than the sparsest comb can tell apart.
FAST_AND_LONG = (0.2, 0.5, 0.3, 20, 1.2e-6, 2000, 10e6, 60)


def mine(frame, **attributes):
    return SimpleNamespace(name="mine", frame=frame, **attributes)


def pattern(waveform, z, **settings):
    """Its overhead in blocks, and whether it is a comb."""
    links = simulate(z, config=Config(waveforms=(waveform,), **settings)).links
    return round(14 * np.nanmax(links["pilot_overhead"]), 6), links["pilot_comb"].any()


@pytest.mark.parametrize("waveform", ["ofdm", "ocdm", "sc", "afdm", mine(lambda grid: Frame())])
def test_the_pattern_follows_doppler_and_delay(waveform):
    assert pattern(waveform, SLOW) == (2, False)
    assert pattern(waveform, FAST) == (2, True)
    assert pattern(waveform, FAST_AND_LONG)[0] > 2


@pytest.mark.parametrize(
    "waveform", ["fmcw", mine(lambda grid: Frame(spreading=dft_factors(Grid.occupied)))]
)
def test_a_waveform_that_cannot_carry_a_comb_gets_more_blocks(waveform):
    blocks, comb = pattern(waveform, FAST)
    assert blocks > 2 and not comb


@pytest.mark.parametrize(
    ("waveform", "expected"),
    [
        ("ofdm(pilots=2)", (2, False)),
        ("sc(comb=false)", (2, False)),
        ("afdm(comb=true)", (2, True)),
        ("ocdm(pilots=4,comb=true)", (4, True)),
        ("otfs(pilots=1)", (1, True)),
        (mine(lambda grid: Frame(), pilots=3), (3, False)),
        (mine(lambda grid: Frame(pilot=np.ones(grid.occupied))), (2, False)),
    ],
)
def test_naming_a_pattern_fixes_it(waveform, expected):
    assert {pattern(waveform, z) for z in (SLOW, FAST, FAST_AND_LONG)} == {expected}


def test_the_grid_sets_the_least_overhead_and_leaves_the_rule_on():
    assert pattern("ofdm", FAST, grid={"pilots": 2}) == (2, True)
    assert pattern("ofdm", SLOW, grid={"pilots": 4}) == (4, False)
    assert pattern("ofdm", FAST, csi="perfect") == (2, False)
    assert pattern("ofdm", FAST, csi="perfect", grid={"pilots": 0}) == (0, False)


@pytest.mark.parametrize(
    ("waveform", "cause"),
    [("fmcw(comb=true)", "a comb needs"), ("otfs(comb=false)", "needs a pilot on bins")],
)
def test_a_pattern_that_cannot_be_carried_is_refused(waveform, cause):
    with pytest.raises(ValueError, match=cause):
        pattern(waveform, SLOW)


def test_every_metric_is_that_of_the_frame_sent():
    config = Config(waveforms=("sc", "sc(comb=true)", "sc(pilots=2)"), detection=True)
    metrics = simulate(FAST, config=config).metrics
    assert all(chosen == comb for chosen, comb, _ in metrics.values())
    assert metrics["papr_db"][0] > metrics["papr_db"][2] + 1


def test_the_bench_and_the_probe_follow_the_rule():
    def ber(waveform):
        return measure_ber(waveform, max_doppler_hz=2000, csi="pilots", frames=16)

    assert ber("ofdm") == ber("ofdm(comb=true)") < ber("ofdm(pilots=2)") / 3
    assert isac_gym.signals(FAST, "ofdm").symbols.shape == (96, 14)
    assert isac_gym.signals(SLOW, "ofdm").symbols.shape == (112, 12)


def test_a_comb_may_leave_an_odd_number_of_bins():
    layouts = lay_out_patterns(resolve("ocdm"), Grid(samples=16, occupied=10, blocks=8, pilots=2))
    assert [layout.symbols for layout in layouts] == [10, 7, 10, 6, 10, 5]


@pytest.fixture(scope="module")
def fast_rates():
    """Each waveform's mean rate in sampled cells whose Doppler spread is over 3% of the spacing."""
    seeds = episode_seeds(12, 600)
    z = sample_scenarios(seeds)
    fast = z[:, DOPPLER_SPREAD] * Grid.samples / z[:, BANDWIDTH] > 0.03
    rates = {}
    for csi in ("pilots", "perfect"):
        config = Config(waveforms=BUILT_IN_WAVEFORMS, csi=csi)
        metrics = record_scenarios(z[fast], seeds[fast], config).metrics[:, 0].mean(axis=0)
        own = metrics[:, METRICS.index("spectral_efficiency")]
        rates[csi] = dict(zip(BUILT_IN_WAVEFORMS, own, strict=True))
    return rates


def test_ofdm_keeps_up_with_otfs_in_fast_cells(fast_rates):
    assert fast_rates["pilots"]["ofdm"] >= 0.95 * fast_rates["pilots"]["otfs"]


@pytest.mark.parametrize("waveform", BUILT_IN_WAVEFORMS)
def test_estimation_costs_little_in_fast_cells(fast_rates, waveform):
    # A chirp has no room for a comb. Four pilot blocks leave it 10 data blocks of 12.
    least = 0.75 if waveform == "fmcw" else 0.85
    assert least <= fast_rates["pilots"][waveform] / fast_rates["perfect"][waveform] < 1
