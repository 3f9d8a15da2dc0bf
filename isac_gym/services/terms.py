"""A config's part in the services, in the form that kernels take."""

from typing import NamedTuple

from isac_gym.config.control import Control

MAX_DEADLINE_INTERVALS = 1000


class Terms(NamedTuple):
    interval_s: float
    switch_cost: float
    lowest_load: float
    highest_load: float
    #: The mean for one user in one interval.
    bursts: float
    deadline_intervals: int
    required_error_m: float
    confirm_hits: int
    confirm_intervals: int
    coast_intervals: int
    acceleration_mps2: float
    #: Of a new track's speed across the line of sight, which one detection does not measure.
    crossing_sd_mps: float
    awake_w: float
    supply_w: float
    store_j: float


def build_terms(
    control: Control, interval_s: float, top_speed_mps: float, switch_cost: float
) -> Terms:
    def intervals(duration_s: float) -> int:
        return int(duration_s / interval_s + 1e-9)

    if not 1 <= intervals(control.delay_budget_s) <= MAX_DEADLINE_INTERVALS:
        raise ValueError(
            f"delay_budget_s must be 1 to {MAX_DEADLINE_INTERVALS} intervals of {interval_s:g} s; "
            f"got {control.delay_budget_s:g}"
        )
    return Terms(
        interval_s,
        switch_cost,
        *control.load,
        control.bursts_per_s * interval_s,
        intervals(control.delay_budget_s),
        control.required_error_m,
        control.confirm_hits,
        control.confirm_intervals,
        intervals(control.coast_s),
        control.acceleration_mps2,
        top_speed_mps / 2,
        control.awake_w,
        control.supply_w,
        control.store_j,
    )
