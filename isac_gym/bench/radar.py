"""One radar, on its own with planted reflectors or in a cell."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.bench.link import prepare
from isac_gym.checks import check_number
from isac_gym.config import Config
from isac_gym.numerics.jit import kernel
from isac_gym.numerics.noise import NOTHING_KEPT
from isac_gym.numerics.tiles import Stack
from isac_gym.phy.radar.array import Array
from isac_gym.phy.radar.cfar import MOST_REFERENCES, PEAK, Cfar, beam_powers, crosses
from isac_gym.phy.radar.detection import Detector, detect
from isac_gym.phy.radar.matching import match_detections
from isac_gym.phy.radar.scan import Scan, scan
from isac_gym.phy.radar.sensing import DWELL, SIGHTING, measure_dwell
from isac_gym.phy.transceiver import Transceiver
from isac_gym.scenario import LIMITS
from isac_gym.scene import REFLECTOR, Record, Records
from isac_gym.simulation.probe import probe_radar, radar_maps
from isac_gym.simulation.runs import build_cell
from isac_gym.simulation.simulator import beam_gains, simulator_for

#: Echoes this many times stronger leave the noise below the rounding of the samples.
_LOUD = 1e8
_scan, _measure_dwell, form_beams = kernel(scan), kernel(measure_dwell), kernel(beam_powers)


class RadarBench:
    """A radar that listens to one block in `stride`. `settings` are fields of `Config`."""

    def __init__(
        self,
        waveform: Any,
        modulation: str = "qpsk",
        range_bins: int = 32,
        bandwidth_hz: float = 20e6,
        stride: int = 1,
        **settings: Any,
    ) -> None:
        self.transceiver, bits = prepare(waveform, modulation, csi="perfect", **settings)
        self.bandwidth_hz = check_number("bandwidth_hz", bandwidth_hz, *LIMITS["bandwidth_hz"])
        transmitter, self.radar = self.transceiver.transmitter, self.transceiver.radar
        self.range_bins, self.pulses = range_bins, len(self.radar.doppler_window)
        self.pulse_interval_s = stride * (transmitter.samples + transmitter.cp) / self.bandwidth_hz
        self._stride, self._bits = stride, np.full(self.radar.frames, bits)

    def listen(self, reflectors: Sequence[tuple[Any, ...]], key: int) -> Scan:
        """One dwell. A reflector is (gain, delay in samples, Doppler in turns a pulse, kind), and
        may add its bearing in radians.
        """
        planted = np.array([(*each, 0.0)[:5] for each in reflectors], REFLECTOR)
        planted["delay_s"] /= self.bandwidth_hz
        planted["doppler_hz"] /= self.pulse_interval_s
        timing = self.bandwidth_hz, self._stride, self.range_bins
        return _scan(
            self.transceiver.transmitter,
            self.radar,
            planted,
            *timing,
            self._bits,
            np.uint64(key),
            NOTHING_KEPT,
        )

    def echoes(self, reflectors: Sequence[tuple[Any, ...]], key: int) -> NDArray[np.complex64]:
        """The maps of `listen` without their noise, (elements, range bins, Doppler bins)."""
        loud = [(gain * _LOUD, *rest) for gain, *rest in reflectors]
        return radar_maps(self.listen(loud, key)) / _LOUD

    def measure(self, seen: Scan) -> Record:
        """The DWELL record of a dwell, whose last reflector stands for the test echo."""
        measured, sightings = np.zeros(1, DWELL), np.zeros(len(seen.reflectors), SIGHTING)
        _measure_dwell(self.radar, seen, measured, sightings)
        if self.transceiver.detector is not None:
            match_detections(self.radar, seen, self.detect(seen), measured, sightings)
        return measured[0]

    def detect(self, seen: Scan) -> Records:
        """The DETECTIONs of a bench made with `detection=True`."""
        return detect(self.radar, self.detector, seen)

    @property
    def detector(self) -> Detector:
        if self.transceiver.detector is None:
            raise ValueError("this bench was made without detection=True")
        return self.transceiver.detector


@kernel
def crossings(array: Array, cfar: Cfar, maps: Stack) -> NDArray[np.bool_]:
    """The CFAR test in every cell, and not only at the peaks: (beams, ranges, Doppler bins)."""
    powers, columns = beam_powers(array, maps), len(cfar.reference_columns)
    if powers.shape[2] != columns + 2:
        raise ValueError("the maps must be this detector's own")
    crossed = np.empty((array.beams, maps.shape[1], columns), np.bool_)
    references, peak = np.empty(MOST_REFERENCES, np.float32), np.empty(1, PEAK)[0]
    for beam, row, column in np.ndindex(crossed.shape):
        peak["row"], peak["column"] = row, column
        crossed[beam, row, column] = crosses(cfar, powers[beam], references, peak)
    return crossed


def cell_dwell(scenario: Any, seed: int, config: Config) -> tuple[Transceiver, Scan]:
    """What the radar of the config's first waveform sees in `simulate(scenario, seed, config)`."""
    scene, gains = build_cell(scenario, seed, config).scene, beam_gains(config)
    transceiver = simulator_for(config).transceiver(scene, 0, 0, gains.link)
    return transceiver, probe_radar(transceiver, scene, config)


def block_powers(
    waveform: Any, modulation: str, blocks: int, generator: np.random.Generator, **settings: Any
) -> Records:
    """Each block's BLOCK_POWER, at four times the sample rate."""
    radar = RadarBench(waveform, modulation, range_bins=3, radar_pulses=256, **settings)
    keys = generator.bit_generator.random_raw(-(-blocks // radar.pulses))
    return np.concatenate([radar.listen([], key).powers for key in keys])[:blocks]
