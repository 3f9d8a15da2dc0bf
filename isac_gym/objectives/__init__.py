"""From metrics to the objective vector J, and from J to Pareto sets."""

from isac_gym.objectives.pareto import pareto_mask
from isac_gym.objectives.scores import Scorer

__all__ = ["Scorer", "pareto_mask"]
