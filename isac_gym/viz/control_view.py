"""A controlled base station as plain data, and in text. Needs no plotting library."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell import CellView
from isac_gym.services.kalman import BEARING, RANGE
from isac_gym.services.state import State
from isac_gym.services.terms import Terms
from isac_gym.viz.text import cell_text


@dataclass(frozen=True, eq=False)
class ControlView:
    """The cell, tracks and queues before the coming interval, and how the last one went."""

    cell: CellView
    #: Each track's position (n, 2), its covariance in x and y (n, 2, 2), and its status (n,).
    tracks_m: NDArray[np.float64]
    covariances_m2: NDArray[np.float64]
    confirmed: NDArray[np.bool_]
    #: (intervals until due, users).
    backlog_bits: NDArray[np.float64]
    #: What the users are offered within one delay budget, on average.
    offered_bits: float
    served: NDArray[np.bool_]
    store_j: float
    info: dict[str, Any]

    @property
    def radius_m(self) -> float:
        return self.cell.radius_m


def control_view(
    cell: CellView, terms: Terms, state: State, action: str | None, info: dict[str, Any]
) -> ControlView:
    station = state.stations[0]
    tracks = state.tracks[0, : station["tracks"]]
    ranges_m, bearings = tracks["mean"][:, RANGE], tracks["mean"][:, BEARING]
    outward = np.column_stack([np.cos(bearings), np.sin(bearings)])
    slopes = np.stack([outward, ranges_m[:, None] * outward[:, ::-1] * (-1, 1)], axis=-1)
    if action is not None:
        cell = replace(cell, waveform=action, objectives=info["vector_reward"])
    return ControlView(
        cell,
        ranges_m[:, None] * outward,
        slopes @ tracks["covariance"][:, :2, :2] @ slopes.mT,
        tracks["hits"] >= terms.confirm_hits,
        state.backlog[0].copy(),
        station["offered_bps"] * terms.interval_s * terms.deadline_intervals,
        state.verdicts[0]["served"].copy(),
        terms.store_j,
        info,
    )


def service_lines(view: ControlView) -> list[str]:
    info = view.info
    sent, dropped = info["delivered_bits"] / 1e6, info["dropped_bits"] / 1e6
    tracks = f"{info['confirmed_tracks']} tracks, {info['false_tracks']} false"
    stored = f"stored {info['stored_j']:.1f} of {view.store_j:g} J"
    return [
        f"delivered {sent:.2f} Mbit, dropped {dropped:.2f} Mbit",
        f"{tracks}, error {info['track_error_m']:.1f} m",
        stored + ", too little to send" * info["unpaid"],
    ]


def control_text(view: ControlView) -> str:
    return cell_text(view.cell) + "\n".join([*service_lines(view), ""])
