import gymnasium as gym
import numpy as np
import pytest

from isac_gym import Cell, Config, simulate
from isac_gym.simulation import episode_seeds, record_trace

PATHS = [[(1, 0, 100), (1j, 100e-9, -100)], [(0.5, 2e-7, 40)]]
LINK = {"bandwidth_hz": 2e7, "snr_db": [20, 10]}


def test_z_comes_from_the_given_paths():
    z = Cell.from_paths(PATHS, classes=["Communication", "joint"], speed_mps=3, **LINK).scenario
    np.testing.assert_allclose(z, [0, 0.5, 0.5, 10 * np.log10(55), 25e-9, 50, 2e7, 3])


def test_those_very_paths_are_simulated():
    """Two equal paths one sample apart in opposite phase give |H|^2 = 2 sin^2(pi k / 128)."""
    from scipy.stats import norm

    cell = Cell.from_paths([[(1, 0, 0), (-1, 50e-9, 0)]], bandwidth_hz=2e7, snr_db=10)
    config = Config(waveforms="ofdm", csi="perfect", frames_per_step=200)
    gains = 2 * np.sin(np.pi * np.arange(-56, 56) / 128) ** 2
    expected = norm.sf(np.sqrt(10 * gains)).mean()
    assert simulate(cell, config=config).metrics["ber"][0] == pytest.approx(expected, rel=0.02)


def test_the_scale_of_the_gains_changes_nothing():
    weak = [[(1e-6 * gain, *rest) for gain, *rest in own] for own in PATHS]
    outcomes = [simulate(Cell.from_paths(paths, **LINK)) for paths in (PATHS, weak)]
    np.testing.assert_allclose(outcomes[0].objectives, outcomes[1].objectives, rtol=1e-5)


def test_a_trace_of_cells_plays_as_it_records():
    trace = [Cell.from_paths(PATHS, speed_mps=speed, **LINK) for speed in (1, 20, 40)]
    env = gym.make("mo-ISACWaveform-v0", trace=trace)
    env.reset(seed=3)
    played = [env.step(2) for _ in trace]
    recording = record_trace(trace, episode_seeds(3, 1)[0])
    np.testing.assert_array_equal([step[1] for step in played], recording.objectives[0, :, 2])
    assert [step[3] for step in played] == [False, False, True]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"paths": [[(1, 80, 0)]] * 2}, r"delay in paths\[0\]"),
        ({"paths": [[(1, 0, 0)], [(0, 0, 0)]]}, r"paths\[1\]"),
        ({"paths": [[(1, 0)], [(1, 0)]]}, r"paths\[0\]"),
        ({"paths": [[(np.nan, 0, 0)]] * 2}, r"paths\[0\]"),
        ({"snr_db": [1, 2, 3]}, "snr_db"),
        ({"classes": "radar"}, "classes"),
        ({"positions_m": [[500, 0], [0, 0]]}, "cell_radius_m"),
    ],
)
def test_bad_input_is_named(changes, named):
    with pytest.raises(ValueError, match=named):
        simulate(Cell.from_paths(**{"paths": PATHS, **LINK, **changes}))
