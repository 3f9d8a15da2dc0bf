"""What tells whether stored metrics are those that this simulator would give."""

import hashlib
from dataclasses import fields

from isac_gym.config import Config
from isac_gym.config.control import LEVELS
from isac_gym.phy.transceiver import identity
from isac_gym.simulation.outcome import SCORING_FIELDS

#: Raised whenever a change to the code changes what a config and a seed give.
SIMULATOR_VERSION = 2


def physics_fingerprint(config: Config) -> str:
    """Equal for two configs exactly when they give the same metrics, whatever their scoring."""
    physics = {
        f.name: getattr(config, f.name) for f in fields(config) if f.name not in SCORING_FIELDS
    }
    physics["control"] = config.control and [getattr(config.control, name) for name in LEVELS]
    physics["waveforms"] = [identity(waveform, config) for waveform in config.waveforms]
    return hashlib.sha256(repr((SIMULATOR_VERSION, physics)).encode()).hexdigest()[:16]
