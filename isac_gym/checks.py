"""Checks of users' input. Each error names the field and what is allowed."""

from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_number(name: str, value: Any, low: float, high: float, unit: str = "") -> float:
    """Return `value` as a float within [low, high]."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        allowed = f"{low:g} to {high:g} {unit}".rstrip()
        raise ValueError(f"{name} must be a number from {allowed}; got {value!r}")
    return float(value)


def check_count(name: str, value: Any, low: int, high: int) -> int:
    """Return `value` as an int within [low, high]. A 0-d integer array counts."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be an integer from {low} to {high}; got {value!r}")
    return int(value)


def check_seed(seed: Any) -> int:
    return check_count("seed", seed, 0, 2**64 - 1)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false; got {value!r}")
    return value


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return the choice that `value` spells, in any letter case."""
    by_spelling = {choice.lower(): choice for choice in choices}
    spelling = str(value).strip().lower()
    if spelling in by_spelling:
        return by_spelling[spelling]
    nearest = get_close_matches(spelling, by_spelling, n=1)
    hint = f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""
    raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}.{hint}")


def check_length(name: str, values: Any, length: int) -> tuple[Any, ...]:
    if isinstance(values, str) or not hasattr(values, "__len__") or len(values) != length:
        raise ValueError(f"{name} must hold {length} values; got {values!r}")
    return tuple(values)


def settle(instance: object, **checked: Any) -> None:
    """Store checked values in a frozen dataclass, from its `__post_init__`."""
    for name, value in checked.items():
        object.__setattr__(instance, name, value)
