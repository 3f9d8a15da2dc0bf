"""A config's waveforms, ready to be played in any scene."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.metrics import ALL_METRICS
from isac_gym.numerics.noise import NOTHING_KEPT, Kept, keeping
from isac_gym.objectives import Scorer
from isac_gym.phy.coding.adaptation import build_coder
from isac_gym.phy.link import FRAME, serve
from isac_gym.phy.radar.detection import DETECTION, detect
from isac_gym.phy.radar.matching import match_detections
from isac_gym.phy.radar.sensing import DWELL, SIGHTING, sense
from isac_gym.phy.transceiver import Transceiver, build_transceivers
from isac_gym.scenario import BANDWIDTH
from isac_gym.scene import Records, Scene
from isac_gym.simulation.outcome import Outcome
from isac_gym.simulation.summary import LINK, SUMMARY, summarise, target_records

#: A link this far down is in outage at any SNR, and still counts as a link.
_LEAST_GAIN = 1e-12
_NO_DETECTIONS = np.zeros(0, DETECTION)


class Interval(NamedTuple):
    """What one action did in one cell for one interval."""

    #: (M,), in the order of `config.metric_names`.
    metrics: NDArray[np.float64]
    #: A LINK for each user, and a SIGHTING for each frame and user.
    links: Records
    sightings: Records
    #: The DETECTIONs of the last dwell. There are none unless the config asks for detection.
    detections: Records
    #: What the amplifier and the processing draw.
    consumed_w: float


class Gains(NamedTuple):
    """The shares of full power that reach the data user, and that light the reflectors."""

    link: float
    echo: float


def beam_gains(config: Config, power_db: float = 0.0, sensing_share: float | None = None) -> Gains:
    """An array splits the power between two beams. One element has one beam, which does both."""
    power = 10 ** (power_db / 10)
    if config.array_elements == 1:
        return Gains(power, power)
    share = config.sensing_share if sensing_share is None else sensing_share
    return Gains(max(power * (1 - share), _LEAST_GAIN), power * share)


class Shared(NamedTuple):
    """What several actions in one interval of one cell have in common. It changes no result."""

    noise: Kept
    #: The FRAMEs of each waveform and link gain.
    frames: dict[tuple[int, float], Records]


def sharing() -> Shared:
    return Shared(keeping(), {})


class Simulator:
    """Holds no state between calls, so threads may share one."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.transceivers = [build_transceivers(waveform, config) for waveform in config.waveforms]
        self.scorer = Scorer(config)
        self._columns = np.array([ALL_METRICS.index(name) for name in config.metric_names])

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulator, (self.config,)

    def transceiver(self, scene: Scene, cell: int, waveform: int, link_gain: float) -> Transceiver:
        """The waveform with the pilots that the rule gives it in this cell."""
        snr, bandwidth_hz = scene.snr[cell] * link_gain, scene.scenarios[cell, BANDWIDTH]
        return self.transceivers[waveform].choose(scene.paths[cell, 0], snr, bandwidth_hz)

    def run(
        self,
        scene: Scene,
        cell: int,
        waveform: int,
        power_db: float = 0.0,
        sensing_share: float | None = None,
        shared: Shared | None = None,
    ) -> Interval:
        """Serve the cell's links and make its dwells, and sum them up."""
        gains = beam_gains(self.config, power_db, sensing_share)
        kept, served = shared or (NOTHING_KEPT, {})
        transceiver = self.transceiver(scene, cell, waveform, gains.link)
        radar, detector, costs = transceiver.radar, transceiver.detector, transceiver.costs
        if (frames := served.get((waveform, gains.link))) is None:
            frames = served[waveform, gains.link] = self.serve(
                transceiver, scene, cell, gains.link, kept
            )
        z, bits = scene.scenarios[cell], frames["bits"].copy()
        dwells, sightings = np.zeros(len(frames), DWELL), np.zeros(frames.shape, SIGHTING)
        detections = _NO_DETECTIONS
        lit = transceiver.illuminator, radar, transceiver.radar_scenario(z)
        for frame in range(len(frames)):
            reflectors, records = scene.reflectors[cell, frame], (dwells[frame:], sightings[frame])
            seen = sense(
                *lit, bits[frame], reflectors, gains.echo, scene.keys[cell, frame], kept, *records
            )
            if detector is not None:
                detections = detect(radar, detector, seen)
                match_detections(radar, seen, detections, *records)
        links, summary = np.empty(frames.shape[1], LINK), np.zeros(1, SUMMARY)
        power_w = summarise(costs, z[BANDWIDTH], power_db, frames, dwells, links, summary)
        metrics = summary.view(np.float64)[self._columns]
        return Interval(metrics, links, sightings, detections, power_w)

    def serve(
        self,
        transceiver: Transceiver,
        scene: Scene,
        cell: int,
        link_gain: float,
        kept: Kept = NOTHING_KEPT,
    ) -> Records:
        """The cell's links alone: a FRAME for each frame and user."""
        ends, snr = (transceiver.transmitter, transceiver.receiver), scene.snr[cell] * link_gain
        rate_hz = transceiver.link_rate_hz(scene.scenarios[cell, BANDWIDTH])
        frames = np.zeros(scene.paths.shape[1:3], FRAME)
        coder = build_coder(transceiver.transmitter, self.config)
        for frame in range(len(frames)):
            paths, key = scene.paths[cell, frame], scene.keys[cell, frame]
            serve(*ends, paths, snr, rate_hz, 0, key, frames[frame], coder, kept)
        return frames

    def _run_all(self, scene: Scene, cell: int) -> list[Interval]:
        shared = sharing()
        return [
            self.run(scene, cell, each, shared=shared) for each in range(len(self.transceivers))
        ]

    def play_all(self, scene: Scene, count: int = 1) -> NDArray[np.float64]:
        """Every waveform's metrics in the first `count` cells, (count, K, M)."""
        return np.array(
            [[each.metrics for each in self._run_all(scene, cell)] for cell in range(count)]
        )

    def outcome(self, scene: Scene, cell: int = 0) -> Outcome:
        """Every waveform in one cell, with the records of its users and targets."""
        intervals = self._run_all(scene, cell)
        metrics, links, sightings = map(
            np.array, zip(*(each[:3] for each in intervals), strict=True)
        )
        scores = self.scorer.scores(metrics)
        return replace(
            Outcome.from_scores(self.config, scene.scenarios[cell], metrics, scores),
            links={name: links[name].copy() for name in LINK.names or ()},
            targets=target_records(sightings, self.config.metric_names),
        )


_cached_simulator = lru_cache(maxsize=8)(Simulator)


def simulator_for(config: Config) -> Simulator:
    """Reuses a simulator unless the config holds a user's object, which may have changed."""
    return Simulator(config) if config.holds_code else _cached_simulator(config)
