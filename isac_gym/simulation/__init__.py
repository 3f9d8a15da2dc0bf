"""The one core that everything calls: cell + waveform + seed -> metrics."""

from isac_gym.cell import CellView
from isac_gym.simulation.outcome import Outcome, Recording
from isac_gym.simulation.probe import Signals, signals
from isac_gym.simulation.runs import (
    record_episodes,
    record_scenarios,
    record_trace,
    sample_scenarios,
    simulate,
    view_scenario,
)
from isac_gym.simulation.seeds import episode_seeds, next_episode_seed
from isac_gym.simulation.version import SIMULATOR_VERSION, physics_fingerprint

__all__ = [
    "SIMULATOR_VERSION",
    "CellView",
    "Outcome",
    "Recording",
    "Signals",
    "episode_seeds",
    "next_episode_seed",
    "physics_fingerprint",
    "record_episodes",
    "record_scenarios",
    "record_trace",
    "sample_scenarios",
    "signals",
    "simulate",
    "view_scenario",
]
