"""A config's waveforms, ready to be played in any scene."""

import hashlib
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.metrics import METRICS
from isac_gym.objectives import Scorer
from isac_gym.phy.link import FRAME, serve
from isac_gym.phy.radar.sensing import DWELL, SIGHTING, sense
from isac_gym.phy.transceiver import build_transceiver, identity
from isac_gym.scenario import BANDWIDTH
from isac_gym.scene import Records, Scene
from isac_gym.simulation.outcome import SCORING_FIELDS, Outcome
from isac_gym.simulation.summary import LINK, SUMMARY, summarise, target_records

#: Raised whenever a change to the code changes what a config and a seed give.
SIMULATOR_VERSION = 1


class Interval(NamedTuple):
    """What one waveform did in one cell for one interval."""

    #: (M,), in the order of `config.metric_names`.
    metrics: NDArray[np.float64]
    #: A LINK for each user, and a SIGHTING for each frame and user.
    links: Records
    sightings: Records


class Simulator:
    """Holds no state between calls, so threads may share one."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.transceivers = [build_transceiver(waveform, config) for waveform in config.waveforms]
        self.scorer = Scorer(config)
        self._width = len(config.metric_names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulator, (self.config,)

    def run(self, scene: Scene, cell: int, action: int) -> Interval:
        """Serve the cell's links and make its dwells, and sum them up."""
        transmitter, receiver, radar, coverage, costs = transceiver = self.transceivers[action]
        scenario, snr, (count, users) = (
            scene.scenarios[cell],
            scene.snr[cell],
            scene.paths.shape[1:3],
        )
        frames, sightings = np.zeros((count, users), FRAME), np.zeros((count, users), SIGHTING)
        dwells, links, metrics = (
            np.empty(count, DWELL),
            np.empty(users, LINK),
            np.zeros(self._width),
        )
        bandwidth_hz, detections = scenario[BANDWIDTH], []
        for frame in range(count):
            key, reflectors = scene.keys[cell, frame], scene.reflectors[cell, frame]
            serve(
                transmitter,
                receiver,
                scene.paths[cell, frame],
                snr,
                bandwidth_hz,
                0,
                key,
                frames[frame],
            )
            seen = sense(
                transmitter,
                radar,
                coverage,
                scenario,
                snr,
                reflectors,
                key,
                dwells[frame:],
                sightings[frame],
            )
            if self.config.detection:
                from isac_gym.simulation.detection import detect  # It loads SciPy.

                rate = self.config.false_alarm_rate
                detections.append(detect(transceiver, seen, bandwidth_hz, rate, sightings[frame]))
        summarise(costs, bandwidth_hz, frames, dwells, links, metrics[: len(METRICS)].view(SUMMARY))
        if detections:
            metrics[len(METRICS) :] = np.mean(detections, axis=0)
        return Interval(metrics, links, sightings)

    def play_into(
        self, out: NDArray[np.float64], scene: Scene, action: int, first: int, end: int
    ) -> None:
        """Fill the rows of `out` from `first` up to `end` with those cells' metrics."""
        for cell in range(first, end):
            out[cell] = self.run(scene, cell, action).metrics

    def play(self, scene: Scene, action: int) -> NDArray[np.float64]:
        """One waveform's metrics in the first cell, (M,)."""
        return self.run(scene, 0, action).metrics

    def play_all(self, scene: Scene, count: int = 1) -> NDArray[np.float64]:
        """Every waveform's metrics in the first `count` cells, (count, K, M)."""
        metrics = np.empty((len(self.transceivers), count, self._width))
        for action, out in enumerate(metrics):
            self.play_into(out, scene, action, 0, count)
        return metrics.swapaxes(0, 1)

    def outcome(self, scene: Scene, cell: int = 0) -> Outcome:
        """Every waveform in one cell, with the records of its users and targets."""
        intervals = [self.run(scene, cell, action) for action in range(len(self.transceivers))]
        metrics, links, sightings = map(np.array, zip(*intervals, strict=True))
        scores = self.scorer.scores(metrics)
        return replace(
            Outcome.from_scores(self.config, scene.scenarios[cell], metrics, scores),
            links={name: links[name].copy() for name in LINK.names or ()},
            targets=target_records(sightings, self.config.detection),
        )


_cached_simulator = lru_cache(maxsize=8)(Simulator)


def simulator_for(config: Config) -> Simulator:
    """Reuses a simulator unless the config holds a user's object, which may have changed."""
    return Simulator(config) if config.holds_code else _cached_simulator(config)


def physics_fingerprint(config: Config) -> str:
    """Equal for two configs exactly when they give the same metrics, whatever their scoring."""
    physics = {
        f.name: getattr(config, f.name) for f in fields(config) if f.name not in SCORING_FIELDS
    }
    physics["waveforms"] = [identity(waveform, config) for waveform in config.waveforms]
    return hashlib.sha256(repr((SIMULATOR_VERSION, physics)).encode()).hexdigest()[:16]
