"""The agents' options: tuned defaults from defaults.toml, and the range of each."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from isac_agents.features import FEATURE_MAPS
from isac_gym.checks import check_choice, check_count, check_flag, check_number
from isac_gym.envs.control.description import ControlDescription
from isac_gym.envs.description import Description

DEFAULTS = tomllib.loads((files("isac_agents") / "defaults.toml").read_text(encoding="utf-8"))

_TABLES = ("switching", "control", "control-one-step")
_RULES: dict[str, tuple[Any, ...]] = {
    "alpha": (check_number, 0, 1e3),
    "batch_size": (check_count, 2, 2**16),
    "clip_range": (check_number, 1e-3, 10),
    "ent_coef": (check_number, 0, 10),
    "epsilon": (check_number, 0, 1),
    "features": (check_choice, FEATURE_MAPS),
    "forgetting": (check_number, 0.5, 1),
    "fourier_features": (check_count, 1, 1024),
    "gae_lambda": (check_number, 0, 1),
    "gamma": (check_number, 0, 0.9999),
    "gradient_steps": (check_count, 1, 10**6),
    "greed": (check_number, 0, 1e6),
    "halving_steps": (check_count, 1, 10**12),
    "learning_rate": (check_number, 1e-8, 1),
    "length_scale": (check_number, 1e-2, 1e3),
    "memory": (check_count, 1, 10**7),
    "n_epochs": (check_count, 1, 1000),
    "n_steps": (check_count, 2, 10**6),
    "ridge": (check_number, 1e-6, 1e6),
    "scenario_scale": (check_number, 0, 10),
    "sharing": (check_number, 0, 1e4),
    "structured": (check_flag,),
    "tau": (check_number, 1e-6, 1),
    "temperature": (check_number, 0, 1e3),
    "train_freq": (check_count, 1, 10**6),
    "weight_decay": (check_number, 0, 10),
    "width": (check_count, 2, 1024),
}


def resolve_options(
    agent: str, given: Mapping[str, Any], env: Description | None = None
) -> dict[str, Any]:
    """The agent's defaults for this kind of environment, changed by `given` and checked."""
    options = dict(DEFAULTS[agent])
    switching, control, one_step = (options.pop(table, {}) for table in _TABLES)
    changes = {}
    for key, value in given.items():
        name = check_choice(f"an option of {agent}", key, options)
        check, *limits = _RULES[name]
        changes[name] = check(name, value, *limits)
    if isinstance(env, ControlDescription):
        options |= control | (one_step if changes.get("gamma") == 0 else {})
    elif env is not None and env.sequential:
        options |= switching
    return options | changes
