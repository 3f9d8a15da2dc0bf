"""Packets with a deadline. `backlog[due, user]` is the bits with `due` more intervals to wait."""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.random import Key, uniform
from isac_gym.scene import Record, Records
from isac_gym.services.terms import Terms

#: `in_time`: the last of this user's bursts to leave the queue was delivered whole.
CALL = np.dtype([("wants_data", "?"), ("in_time", "?")])
Backlog = NDArray[np.float64]


@inline
def poisson(mean: float, draw: float) -> int:
    """The count at which the distribution function passes `draw`."""
    count, chance = 0, math.exp(-mean)
    while draw > chance > 0:
        draw -= chance
        count += 1
        chance *= mean / count
    return count


@stage
def admit(
    terms: Terms, backlog: Backlog, calls: Records, user: int, burst_bits: float, key: Key
) -> float:
    """Queue a data user's new bursts, and return their bits. A call opens with at least one."""
    bursts = max(poisson(terms.bursts, uniform(key, user)), int(not calls[user]["wants_data"]))
    calls[user]["wants_data"] = True
    backlog[-1, user] = bursts * burst_bits
    return backlog[-1, user]


@stage
def send(
    terms: Terms,
    backlog: Backlog,
    calls: Records,
    rates_bps: NDArray[np.float32],
    start_s: float,
    report: Record,
) -> None:
    """From `start_s` into the interval to its end: earliest deadline first, then quickest first.

    It adds to the report's `delay_s` the sum of every bit's delay.
    """
    now_s = start_s
    for due in range(len(backlog)):
        bits, waited_s = backlog[due], (len(backlog) - 1 - due) * terms.interval_s
        while now_s < terms.interval_s:
            user, needed_s = _quickest(bits, rates_bps)
            if user < 0:
                break
            taken_s = min(needed_s, terms.interval_s - now_s)
            sent = bits[user] * (taken_s / needed_s)
            bits[user] -= sent
            calls[user]["in_time"] |= bits[user] == 0
            report["delivered_bits"] += sent
            report["delay_s"] += sent * (waited_s + now_s + taken_s / 2)
            now_s = now_s + taken_s if taken_s == needed_s else terms.interval_s
    report["airtime_s"] = now_s - start_s


@inline
def _quickest(bits: NDArray[np.float64], rates_bps: NDArray[np.float32]) -> tuple[int, float]:
    best, least_s = -1, math.inf
    for user in range(len(bits)):
        if bits[user] > 0 and rates_bps[user] > 0 and bits[user] / rates_bps[user] < least_s:
            best, least_s = user, bits[user] / rates_bps[user]
    return best, least_s


@stage
def expire(terms: Terms, backlog: Backlog, calls: Records, report: Record) -> None:
    """End the interval: drop what is late, age the rest, and make `delay_s` a mean."""
    for user in range(len(calls)):
        if backlog[0, user] > 0:
            calls[user]["in_time"] = False
            report["dropped_bits"] += backlog[0, user]
        for due in range(1, len(backlog)):
            backlog[due - 1, user] = backlog[due, user]
            report["queued_bits"] += backlog[due, user]
        backlog[-1, user] = 0.0
    # A dropped bit counts at its whole budget, so that dropping never shortens the delay.
    report["delay_s"] += report["dropped_bits"] * len(backlog) * terms.interval_s
    if report["delay_s"] > 0:
        report["delay_s"] /= report["delivered_bits"] + report["dropped_bits"]
