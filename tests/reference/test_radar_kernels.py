"""The radar's kernels against the reference, on the same transmitted samples."""

import numpy as np
import pytest
from scipy.ndimage import maximum_filter

from isac_gym import Grid
from isac_gym.bench.radar import RadarBench, crossings, form_beams
from isac_gym.numerics.random import split
from isac_gym.numerics.tiles import unpack
from isac_gym.phy.layout import lay_out
from isac_gym.phy.radar.cfar import MOST_REFERENCES, PEAK, find_peaks
from isac_gym.phy.radar.scan import corner
from isac_gym.phy.transmitter import transmit
from isac_gym.phy.waveforms import resolve
from isac_gym.scene import CLUTTER, POINT, TARGET
from isac_gym.simulation.probe import radar_maps

from . import radar, transmitter

GRID = Grid(samples=32, occupied=28, blocks=18, cp=4)
RANGES, STRIDE, KEY = 45, 3, np.uint64(5)
PULSE_SAMPLES = STRIDE * (GRID.samples + GRID.cp)
#: Gain, delay in samples, Doppler in turns a pulse, kind and bearing. One is later than a block.
SCENE = [
    (1, 3.25, 0.21, TARGET, 0.4),
    (0.5j, 4.0625, 0.19, TARGET, -2),
    (-0.7, 40.5, -0.4, TARGET, 3),
    (2, 11, 0, CLUTTER, 1),
    (1, 20, 0.25, POINT, 0),
]


def bench(waveform, **settings):
    return RadarBench(
        waveform, "qpsk", RANGES, stride=STRIDE, grid=GRID, radar_pulses=36, **settings
    )


def expected_map(waveform, made, planted, **settings):
    layout, signals = lay_out(resolve(waveform), GRID), []
    for frame in range(2):
        levels = transmit(made.transceiver.transmitter, 2, split(KEY, 2 * frame), 0, 0).levels
        symbols = (unpack(levels, GRID.blocks)[:, layout.data_blocks] - 0.5 - 0.5j) * 2**0.5
        signals.append(transmitter.signal(layout, symbols))
    reflectors = [(g, d, f / PULSE_SAMPLES, bearing) for g, d, f, _, bearing in planted]
    return radar.radar_map(GRID, signals, reflectors, RANGES, STRIDE, **settings)


@pytest.mark.parametrize(
    ("waveform", "receiver", "cancel", "elements"),
    [
        ("ofdm(pilots=2)", "matched", False, 1),
        ("fmcw(pilots=2)", "matched", True, 5),
        ("sc(pilots=2)", "periodic", True, 1),
        ("ocdm(pilots=2)", "reciprocal", False, 5),
    ],
)
def test_maps_and_the_levels_measured_on_them(waveform, receiver, cancel, elements):
    made = bench(waveform, radar_receiver=receiver, cancel_clutter=cancel, array_elements=elements)
    loud = [(1e6 * gain, *rest) for gain, *rest in SCENE]
    seen, chain = made.listen(loud, KEY), {"receiver": receiver, "cancel": cancel}
    maps = np.array(
        [
            expected_map(waveform, made, loud[:-1], element=e, elements=elements, **chain)
            for e in range(elements)
        ]
    )
    tolerance = 1e-4 * abs(maps).max()
    np.testing.assert_allclose(radar_maps(seen), maps, atol=tolerance)

    levels_db = []
    for index, target in enumerate(loud[:3]):
        row, column = corner(seen, seen.reflectors[index])
        near = np.ix_(row + np.arange(3), column + np.arange(3))
        own = expected_map(waveform, made, [target], **chain)[near]
        np.testing.assert_allclose(seen.own[index], own, atol=tolerance)
        rest = radar.beam(maps, target[-1])[near] / np.sqrt(elements) - own
        levels_db.append(20 * np.log10(np.linalg.norm(rest) / np.linalg.norm(own)))
    point = abs(expected_map(waveform, made, loud[-1:], receiver=receiver)) ** 2
    outside = np.ones(point.shape, bool)
    outside[18:23, 10:15] = False
    measured = made.measure(seen)
    assert measured["clutter_db"] == pytest.approx(np.mean(levels_db), abs=0.01)
    assert measured["sidelobe_db"] == pytest.approx(
        10 * np.log10(point[outside].mean() / point[20, 12]), abs=0.01
    )


@pytest.mark.parametrize("elements", [1, 4])
def test_beams_thresholds_and_peaks(elements):
    made = bench("ofdm", array_elements=elements, detection=True, false_alarm_rate=0.02)
    seen, array, cfar = (
        made.listen([(0.3 * g, *rest) for g, *rest in SCENE], KEY),
        made.radar.array,
        made.detector.cfar,
    )
    bearings = 2 * np.pi * np.arange(array.beams) / array.beams
    power = np.array([abs(radar.beam(radar_maps(seen), bearing)) ** 2 for bearing in bearings])
    padded = form_beams(array, seen.maps)
    np.testing.assert_allclose(padded[:, 1:-1, 1:-1], power, atol=1e-5 * power.max())

    crossed = np.array([radar.cfar(each, 3, 3, cfar.factors) for each in power])
    np.testing.assert_array_equal(crossings(array, cfar, seen.maps), crossed)
    highest = np.maximum(
        maximum_filter(power, (1, 3, 3), mode=("wrap", "constant", "wrap")),
        maximum_filter(power, (3, 1, 1), mode="wrap"),
    )
    peaks = np.zeros(power.size, PEAK)
    count = find_peaks(cfar, padded, np.zeros(MOST_REFERENCES, np.float32), peaks)
    assert peaks[["row", "column"]][:count].tolist() == [
        (row, column) for _, row, column in np.argwhere(crossed & (power == highest))
    ]
    # Compiled, the same peaks become detections, none of which is made from nothing.
    found = made.detect(seen)
    assert 4 <= len(found) <= count
