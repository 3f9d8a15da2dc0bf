"""A config's waveforms, ready to be played in any scene."""

import hashlib
from dataclasses import fields
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.metrics import METRICS
from isac_gym.objectives import Scorer
from isac_gym.phy.measure import measure
from isac_gym.phy.transceiver import build_transceiver, identity
from isac_gym.scene import Scene
from isac_gym.simulation.outcome import SCORING_FIELDS

#: Raised whenever a change to the code changes what a config and a seed give.
SIMULATOR_VERSION = 1


class Simulator:
    """Holds no state between calls, so threads may share one."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.plans = [build_transceiver(waveform, config) for waveform in config.waveforms]
        self.scorer = Scorer(config)
        self._width = len(config.metric_names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulator, (self.config,)

    def play_into(
        self, out: NDArray[np.float64], scene: Scene, action: int, first: int, end: int
    ) -> None:
        """Fill the rows of `out` from `first` up to `end` with those cells' metrics."""
        measure(self.plans[action], scene, first, end, out)
        if self.config.detection:
            from isac_gym.simulation.detection import detection_metrics  # It loads SciPy.

            for cell in range(first, end):
                out[cell, len(METRICS) :] = detection_metrics(
                    self.plans[action], scene, cell, self.config
                )

    def play(self, scene: Scene, action: int) -> NDArray[np.float64]:
        """One waveform's metrics in the first cell, (M,)."""
        metrics = np.empty((1, self._width))
        self.play_into(metrics, scene, action, 0, 1)
        return metrics[0]

    def play_all(self, scene: Scene, count: int = 1) -> NDArray[np.float64]:
        """Every waveform's metrics in the first `count` cells, (count, K, M)."""
        metrics = np.empty((len(self.plans), count, self._width))
        for action, out in enumerate(metrics):
            self.play_into(out, scene, action, 0, count)
        return metrics.swapaxes(0, 1)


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
