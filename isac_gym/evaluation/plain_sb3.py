"""Entering the classes of SB3 and sb3-contrib, such as `stable_baselines3:PPO`, as agents."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

_WEIGHTS = "weights.npz"


def is_inherited_from_sb3(agent: Any, method: str) -> bool:
    module = getattr(getattr(agent, method, None), "__module__", "")
    return module.startswith(("stable_baselines3.", "sb3_contrib."))


def is_continuous(agent_class: Any) -> bool:
    """Whether it is of the kind of SAC and TD3, which take only a `Box` of actions."""
    policies = getattr(agent_class, "policy_aliases", {}).values()
    return any(hasattr(policy, "make_actor") for policy in policies)


def build(agent_class: Any, env: Any, **options: Any) -> Any:
    """`agent_class(env, seed=...)`, except that SB3's constructors take the policy first."""
    policies = [name for name in getattr(agent_class, "policy_aliases", ()) if "Mlp" in name]
    if policies and "policy" in inspect.signature(agent_class).parameters:
        return agent_class(env=env, **{"policy": policies[0], "device": "cpu"} | options)
    return agent_class(env, **options)


def save_weights(model: Any, directory: Path) -> None:
    """SB3's own archives hold pickles, which run code when they are loaded."""
    weights = {name: value.cpu().numpy() for name, value in model.policy.state_dict().items()}
    np.savez(directory / _WEIGHTS, **weights)


def load_weights(model: Any, directory: Path) -> None:
    import torch

    with np.load(directory / _WEIGHTS) as weights:
        model.policy.load_state_dict({name: torch.from_numpy(weights[name]) for name in weights})
