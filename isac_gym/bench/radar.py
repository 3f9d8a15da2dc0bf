"""One radar, on its own with planted reflectors or in a cell."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from isac_gym.bench.link import prepare
from isac_gym.checks import check_number
from isac_gym.config import Config
from isac_gym.phy.radar.scan import scan
from isac_gym.phy.radar.sensing import DWELL, SIGHTING, Dwell, measure_dwell
from isac_gym.phy.transceiver import Transceiver, build_transceiver
from isac_gym.scenario import LIMITS
from isac_gym.scene import REFLECTOR, Record, Records
from isac_gym.simulation.detection import detect
from isac_gym.simulation.probe import probe_radar
from isac_gym.simulation.runs import build_cell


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
        self.plan, bits = prepare(waveform, modulation, csi="perfect", **settings)
        self.bandwidth_hz = check_number("bandwidth_hz", bandwidth_hz, *LIMITS["bandwidth_hz"])
        transmitter, radar = self.plan.transmitter, self.plan.radar
        self.range_bins, self.pulses = range_bins, len(radar.doppler_window)
        self.pulse_interval_s = stride * (transmitter.samples + transmitter.cp) / self.bandwidth_hz
        self._stride, self._bits = stride, np.full(radar.frames, bits)

    def listen(self, reflectors: Sequence[tuple[complex, float, float, int]], key: int) -> Dwell:
        """One dwell. A reflector is (gain, delay in samples, Doppler in turns a pulse, kind)."""
        planted = np.array(list(reflectors), REFLECTOR)
        planted["delay_s"] /= self.bandwidth_hz
        planted["doppler_hz"] /= self.pulse_interval_s
        scanned = scan(
            self.plan.transmitter,
            self.plan.radar,
            planted,
            self.bandwidth_hz,
            self._stride,
            self.range_bins,
            self._bits,
            np.uint64(key),
        )
        return Dwell(scanned, planted, self.pulse_interval_s)

    def measure(self, seen: Dwell) -> Record:
        """The DWELL record of a dwell whose last reflector is the test echo."""
        measured, sightings = np.zeros(1, DWELL), np.zeros(len(seen.reflectors), SIGHTING)
        measure_dwell(
            self.plan.radar, self.plan.coverage, seen, self.bandwidth_hz, measured, sightings
        )
        return measured[0]

    def detect(self, seen: Dwell, false_alarm_rate: float) -> tuple[float, float, float, float]:
        sightings = np.zeros(len(seen.reflectors), SIGHTING)
        return detect(self.plan, seen, self.bandwidth_hz, false_alarm_rate, sightings)


def cell_dwell(scenario: Any, seed: int, config: Config) -> tuple[Transceiver, Dwell]:
    """What the radar of the config's first waveform sees in `simulate(scenario, seed, config)`."""
    plan = build_transceiver(config.waveforms[0], config)
    return plan, probe_radar(plan, build_cell(scenario, seed, config).scene)


def block_powers(
    waveform: Any, modulation: str, blocks: int, generator: np.random.Generator, **settings: Any
) -> Records:
    """Each block's BLOCK_POWER, at four times the sample rate."""
    radar = RadarBench(waveform, modulation, range_bins=1, radar_pulses=256, **settings)
    keys = generator.bit_generator.random_raw(-(-blocks // radar.pulses))
    return np.concatenate([radar.listen([], key).scan.powers for key in keys])[:blocks]
