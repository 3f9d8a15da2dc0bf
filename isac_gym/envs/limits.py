"""Limits on what a step reports, and how many of them it breaks."""

import operator
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from isac_gym.checks import check_choice, check_length, check_number
from isac_gym.metrics import OBJECTIVES

#: What breaks each relation. NaN, which stands for no measurement, breaks none.
_BREAKS = {"<=": operator.gt, "<": operator.ge, ">=": operator.lt, ">": operator.le}
_LIMIT = re.compile(r"\s*(\w+)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")
#: A relation and a bound, by the name of a metric.
Limits = dict[str, tuple[str, float]]


def check_limits(limits: Mapping[str, Any]) -> Limits:
    if not limits:
        raise ValueError('name at least one limit, as in Constrain(env, outage=("<=", 0.05))')
    checked = {}
    for name, limit in limits.items():
        relation, bound = check_length(f'the limit on {name}, such as ("<=", 0.05),', limit, 2)
        checked[name] = (
            check_choice(f"the relation of {name}", relation, _BREAKS),
            check_number(f"the bound of {name}", bound, -1e300, 1e300),
        )
    return checked


def parse_limit(text: str) -> Limits:
    """`"outage<=0.05"` -> `{"outage": ("<=", 0.05)}`."""
    if not isinstance(text, str) or not (parts := _LIMIT.fullmatch(text)):
        raise ValueError(f'write a constraint as in "outage<=0.05", in quotes; got {text!r}')
    return check_limits({parts[1]: (parts[2], float(parts[3]))})


def count_broken(limits: Limits, info: Mapping[str, Any]) -> Any:
    """For one step's `info`, or for arrays of values. A vector env's masks are respected."""
    return sum(
        1.0 * (_BREAKS[relation](value, bound) & reported)
        for name, (relation, bound) in limits.items()
        for value, reported in [_metric(info, name)]
    )


def _metric(info: Mapping[str, Any], name: str) -> tuple[Any, Any]:
    if name in info:
        return info[name], info.get(f"_{name}", True)
    objectives = OBJECTIVES if "vector_reward" in info else ()
    if name in objectives:
        values, reported = _metric(info, "vector_reward")
        return np.asarray(values)[..., objectives.index(name)], reported
    known = [key for key in info if key[0] != "_" and key not in ("scenario", "vector_reward")]
    return _metric(info, check_choice("a constrained metric", name, [*known, *objectives]))
