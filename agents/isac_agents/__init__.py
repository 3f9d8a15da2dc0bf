"""Contextual bandits and reinforcement-learning agents for isac-gym."""

from importlib import import_module
from typing import Any

from isac_agents.bandits import EpsilonGreedy, LinearThompson, LinUCB, ParetoUCB, SquareCB
from isac_agents.lagrangian import Lagrangian

# These load torch, which takes seconds, so they are imported on first use.
_TORCH_AGENTS = {
    "A2C": "sb3",
    "DQN": "sb3",
    "PPO": "sb3",
    "SAC": "sb3",
    "FactoredQ": "factored",
    "NeuralLinear": "neural_linear",
    "PreferenceDQN": "preference",
    "RecurrentPPO": "recurrent",
}
__all__ = ["EpsilonGreedy", "Lagrangian", "LinUCB", "LinearThompson", "ParetoUCB", "SquareCB"]
__all__ += _TORCH_AGENTS


def __getattr__(name: str) -> Any:
    if name not in _TORCH_AGENTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_TORCH_AGENTS[name]}"), name)
