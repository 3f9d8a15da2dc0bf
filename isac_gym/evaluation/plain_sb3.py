"""Entering Stable-Baselines3's own classes, such as `stable_baselines3:PPO`, as agents."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

_WEIGHTS = "weights.npz"


def is_inherited_from_sb3(agent: Any, method: str) -> bool:
    return getattr(getattr(agent, method, None), "__module__", "").startswith("stable_baselines3.")


def build(agent_class: Any, env: Any, **options: Any) -> Any:
    """`agent_class(env, seed=...)`, except that SB3's constructors take the policy first."""
    if is_inherited_from_sb3(agent_class, "predict") and (
        "policy" in inspect.signature(agent_class).parameters
    ):
        return agent_class("MlpPolicy", env, device="cpu", **options)
    return agent_class(env, **options)


def save_weights(model: Any, directory: Path) -> None:
    """SB3's own archives hold pickles, which run code when they are loaded."""
    weights = {name: value.cpu().numpy() for name, value in model.policy.state_dict().items()}
    np.savez(directory / _WEIGHTS, **weights)


def load_weights(model: Any, directory: Path) -> None:
    import torch

    with np.load(directory / _WEIGHTS) as weights:
        model.policy.load_state_dict({name: torch.from_numpy(weights[name]) for name in weights})
