"""A cell whose paths were measured or ray-traced."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.cell import evolution
from isac_gym.cell.cells import Cells
from isac_gym.cell.descriptors import describe
from isac_gym.cell.state import USER
from isac_gym.checks import check_choice, check_count, check_length, check_number
from isac_gym.config import Config
from isac_gym.config.config import MAX_USERS
from isac_gym.metrics import OBJECTIVES
from isac_gym.numerics.jit import kernel
from isac_gym.scenario import FIELDS, LIMITS, Scenario
from isac_gym.scene import PATH, Records

MAX_PATHS = 5_000_000
_LONGEST_DELAY_S, _LARGEST_DOPPLER_HZ = 1e-3, 2e5
_describe, _publish = kernel(describe), kernel(evolution.publish)


@dataclass(frozen=True, eq=False)
class Cell:
    """One interval of a cell, with every user's own paths. Build it with `from_paths`."""

    #: z, computed from the paths by eqs. 7 to 11.
    scenario: Scenario
    users: Records
    paths: Records
    has_positions: bool
    has_headings: bool

    @classmethod
    def from_paths(
        cls,
        paths: Sequence[ArrayLike],
        *,
        bandwidth_hz: float,
        snr_db: ArrayLike,
        classes: str | Sequence[str] = "joint",
        speed_mps: ArrayLike | None = None,
        positions_m: ArrayLike | None = None,
        velocities_mps: ArrayLike | None = None,
    ) -> "Cell":
        """`paths[u]` lists user u's paths, each as (complex gain, delay in s, Doppler in Hz).

        These very paths are simulated, with no further fading. Each user's gains are scaled to
        unit total power, since `snr_db` sets the level. `snr_db`, `classes` ("sensing",
        "communication" or "joint") and `speed_mps` are one value for all, or one for each user.
        The radar needs geometry too: give `positions_m` and `velocities_mps` as (users, 2) about
        the base station, or positions and headings are drawn from the simulation's seed.
        """
        count = check_count("the number of users in paths", len(paths), 1, MAX_USERS)
        users = np.zeros(count, USER)
        names = _each("classes", classes, count)
        users["service"] = [OBJECTIVES.index(check_choice("classes", n, OBJECTIVES)) for n in names]
        users["snr"] = 10 ** (_numbers("snr_db", snr_db, count) / 10)
        if velocities_mps is not None:
            if speed_mps is not None:
                raise ValueError("give speed_mps or velocities_mps, not both")
            east, north = _points("velocities_mps", velocities_mps, count)
            speed_mps, users["heading"] = np.hypot(east, north), np.arctan2(north, east)
        users["speed_mps"] = _numbers("speed_mps", 0.0 if speed_mps is None else speed_mps, count)
        if positions_m is not None:
            users["x_m"], users["y_m"] = _points("positions_m", positions_m, count)
        table, z = _path_table(paths), np.empty(len(FIELDS))
        _describe(
            users,
            table,
            table.shape[1],
            check_number("bandwidth_hz", bandwidth_hz, *LIMITS["bandwidth_hz"]),
            z,
        )
        # Averaging can round a valid SNR or speed just past its limit.
        for name in ("snr_db", "speed_mps"):
            z[FIELDS.index(name)] = np.clip(z[FIELDS.index(name)], *LIMITS[name][:2])
        return cls(
            Scenario(*z.tolist()), users, table, positions_m is not None, velocities_mps is not None
        )

    def check_fits(self, config: Config) -> None:
        farthest_m = np.hypot(self.users["x_m"], self.users["y_m"]).max()
        if farthest_m > config.cell_radius_m:
            raise ValueError(
                f"positions_m has a user {farthest_m:g} m out, beyond cell_radius_m="
                f"{config.cell_radius_m:g}; set a larger radius in the config"
            )
        config.check_bandwidths([self.scenario.bandwidth_hz])

    def realise(self, config: Config, seed: int) -> Cells:
        """This cell, with clutter and whatever geometry was not given drawn from the seed."""
        self.check_fits(config)
        cells = Cells(config.replace(num_users=len(self.users)))
        cells.start(np.array([seed], np.uint64), np.array([self.scenario]))
        given = ["service", "snr", "speed_mps"]
        for name in given + ["x_m", "y_m"] * self.has_positions + ["heading"] * self.has_headings:
            cells.users[0][name] = self.users[name]
        _publish(cells.site, cells.states[0], cells.users[0], cells.scene, 0)
        cells.scene = cells.scene._replace(
            paths=np.tile(self.paths, (1, config.frames_per_step, 1, 1))
        )
        return cells


def _each(name: str, value: Any, count: int) -> tuple[Any, ...]:
    if np.ndim(value) == 0:
        return (np.asarray(value).item(),) * count
    return check_length(f"{name}, unless it is one value for all users,", value, count)


def _numbers(name: str, value: Any, count: int) -> NDArray[np.float64]:
    return np.array([check_number(name, each, *LIMITS[name]) for each in _each(name, value, count)])


def _points(name: str, value: ArrayLike, count: int) -> NDArray[np.float64]:
    points = np.asarray(value, dtype=np.float64)
    if points.shape != (count, 2) or not np.isfinite(points).all():
        raise ValueError(f"{name} must be finite, with shape ({count}, 2); got {points.shape}")
    return points.T


def _path_table(paths: Sequence[ArrayLike]) -> Records:
    listed = [np.asarray(own, dtype=np.complex128) for own in paths]
    for user, own in enumerate(listed):
        if (
            own.ndim != 2
            or own.shape[1] != 3
            or not np.isfinite(own).all()
            or own[:, 1:].imag.any()
        ):
            raise ValueError(
                f"paths[{user}] must be rows of finite (complex gain, delay in s, Doppler in Hz); "
                f"got shape {own.shape}"
            )
    longest = max(map(len, listed))
    check_count("users x paths", len(listed) * longest, 1, MAX_PATHS)
    table = np.zeros((len(listed), longest), PATH)
    for user, own in enumerate(listed):
        gains, delays, dopplers = own[:, 0], own[:, 1].real, own[:, 2].real
        if not gains.any():
            raise ValueError(f"paths[{user}] must have a path of nonzero gain")
        for delay in (delays.min(), delays.max()):
            check_number(f"a delay in paths[{user}]", float(delay), 0, _LONGEST_DELAY_S, "s")
        largest = float(dopplers[np.abs(dopplers).argmax()])
        check_number(
            f"a Doppler in paths[{user}]", largest, -_LARGEST_DOPPLER_HZ, _LARGEST_DOPPLER_HZ, "Hz"
        )
        row = table[user, : len(own)]
        row["gain"] = gains / np.linalg.norm(gains)
        row["delay_s"], row["doppler_hz"], row["power"] = delays, dopplers, np.abs(row["gain"]) ** 2
    return table
