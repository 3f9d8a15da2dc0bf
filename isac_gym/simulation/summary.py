"""From the records of an interval's frames and dwells to its metrics."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.metrics import ALL_METRICS
from isac_gym.numerics.jit import kernel, stage
from isac_gym.phy.costs import Costs, consumed_w, latency_s
from isac_gym.phy.radar.sensing import DWELL, ERRORS
from isac_gym.scene import Record, Records

#: A row of metrics, by name.
SUMMARY = np.dtype([(name, "f8") for name in ALL_METRICS])
#: How one user's link did over an interval. Every field is NaN, or False, for a user with none.
LINK = np.dtype(
    [
        ("bits_per_symbol", "f8"),
        ("ber", "f8"),
        ("spectral_efficiency", "f8"),
        ("latency_s", "f8"),
        # With a code: the first frame's MCS, and the share of transport blocks that were lost.
        ("mcs", "f8"),
        ("bler", "f8"),
        # The pilots' share of the frame, and whether they are a comb or whole blocks.
        ("pilot_overhead", "f8"),
        ("pilot_comb", "?"),
        ("served", "?"),
    ],
    align=True,
)
_DWELL_COLUMNS = tuple(map(ALL_METRICS.index, DWELL.names or ()))


def target_records(sightings: Records, metric_names: tuple[str, ...]) -> dict[str, NDArray[Any]]:
    """`Outcome.targets`, from SIGHTINGs (..., dwells, users)."""
    targets = {"clutter_db": sightings["clutter_db"].mean(axis=-2)}
    if "detection_probability" in metric_names:
        hits = sightings["detected"].sum(axis=-2)
        targets["detected"] = 2 * hits >= sightings.shape[-2]
        for name in filter(metric_names.__contains__, ERRORS):
            targets[name] = sightings[name].sum(axis=-2) / np.where(
                targets["detected"], hits, np.nan
            )
    return targets


@kernel
def summarise(
    costs: Costs,
    bandwidth_hz: float,
    power_db: float,
    frames: Records,
    dwells: Records,
    links: Records,
    out: Records,
) -> float:
    """Fill each user's LINK, and the SUMMARY `out[0]`, from FRAMEs (frames, users) and DWELLs.

    Returns the power that is consumed, in watts.
    """
    metrics, count = out[0], len(dwells)
    row, measured = out.view(np.float64), dwells.view(np.float64)
    for index in range(len(measured)):
        row[_DWELL_COLUMNS[index % len(_DWELL_COLUMNS)]] += measured[index] / count
    users = served = 0
    for user in range(len(links)):
        users += frames[0, user]["bits"] > 0
    log_latency = equalising = 0.0
    for frame in frames.flat:
        equalising += frame["multiplies"] / (count * users)
    for user in range(len(links)):
        link = links[user]
        _average(costs, bandwidth_hz, users, frames[:, user], link)
        if link["bits_per_symbol"] > 0:
            metrics["ber"] += link["ber"] / users
            metrics["bler"] += link["bler"]
            metrics["spectral_efficiency"] += link["spectral_efficiency"] / users
            log_latency += math.log(link["latency_s"])
        if link["served"]:
            served += 1
            metrics["served_ber"] += link["ber"]
    metrics["served_ber"] = metrics["served_ber"] / served if served else 0.5
    metrics["bler"] /= users
    metrics["outage"] = 1 - served / users
    metrics["throughput_bps"] = metrics["spectral_efficiency"] * bandwidth_hz
    metrics["latency_s"] = math.exp(log_latency / users)
    power_w = consumed_w(costs, equalising, bandwidth_hz, power_db + metrics["back_off_db"])
    metrics["energy_efficiency_bpj"] = metrics["throughput_bps"] / power_w
    return power_w


@stage
def _average(costs: Costs, bandwidth_hz: float, users: int, frames: Records, link: Record) -> None:
    """One user's frames. The `users` share the airtime equally."""
    ber = information = lost = equalising = 0.0 if frames[0]["bits"] else math.nan
    for frame in frames:
        ber, information = ber + frame["ber"], information + frame["information"]
        lost, equalising = lost + frame["lost"], equalising + frame["multiplies"] / len(frames)
    link["mcs"], link["bler"] = frames[0]["mcs"], lost / len(frames)
    efficiency = information / len(frames) * costs.symbols_per_sample
    link["ber"], link["spectral_efficiency"] = ber / len(frames), efficiency
    link["served"] = efficiency >= costs.min_rate_bps_per_hz
    link["bits_per_symbol"] = link["latency_s"] = link["pilot_overhead"] = math.nan
    link["pilot_comb"] = False
    if frames[0]["bits"]:
        link["pilot_overhead"], link["pilot_comb"] = costs.pilot_overhead, costs.pilot_comb
        link["bits_per_symbol"] = frames[0]["bits"]
        link["latency_s"] = latency_s(
            costs, equalising, bandwidth_hz, efficiency * bandwidth_hz / users
        )
