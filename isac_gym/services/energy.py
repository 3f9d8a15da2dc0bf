"""A store of energy that refills at a fixed rate."""

from isac_gym.numerics.jit import stage
from isac_gym.scene import Record
from isac_gym.services.terms import Terms


@stage
def pay(terms: Terms, stored_j: float, awake: bool, transmit_w: float, report: Record) -> float:
    """One interval's supply and demand. Returns the energy left.

    An interval that cannot be paid for in full is slept through, and reported as `unpaid`.
    """
    stored_j += terms.supply_w * terms.interval_s
    cost_j = (terms.awake_w + transmit_w) * terms.interval_s
    report["awake"], report["unpaid"] = awake and cost_j <= stored_j, awake and cost_j > stored_j
    report["spent_j"] = cost_j if report["awake"] else 0.0
    stored_j -= report["spent_j"]
    report["stored_j"] = min(stored_j, terms.store_j)
    report["spilled_j"] = stored_j - report["stored_j"]
    return report["stored_j"]
