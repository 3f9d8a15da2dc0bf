"""Waveform selection for integrated sensing and communication, as Gymnasium environments."""

from isac_gym.config import Calibration, Config, Grid, Ranges, Term
from isac_gym.objectives import pareto_mask
from isac_gym.scenario import Scenario

__all__ = ["Calibration", "Config", "Grid", "Ranges", "Scenario", "Term", "pareto_mask"]
