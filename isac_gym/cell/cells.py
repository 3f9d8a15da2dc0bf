"""A batch of running cells."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell.evolution import START, evolve
from isac_gym.cell.sampling import draw_scenarios
from isac_gym.cell.state import CELL, ECHOES, USER, build_site
from isac_gym.cell.tables import MAX_TAPS
from isac_gym.config import Config
from isac_gym.scenario import BANDWIDTH, FIELDS
from isac_gym.scene import PATH, REFLECTOR, Scene

#: Cells times users times frames. Each takes about 2 kB.
MAX_LINKS = 2_000_000
#: Cells times clutter scatterers times frames. Each takes 48 bytes.
MAX_SCATTERERS = 50_000_000
_NO_STARTS = np.zeros(0, START)


@dataclass(frozen=True, eq=False)
class CellView:
    """One cell as plain data, for drawing."""

    radius_m: float
    positions_m: NDArray[np.float64]
    velocities_mps: NDArray[np.float64]
    #: 0 sensing, 1 communication, 2 joint.
    classes: NDArray[np.int64]
    scenario: NDArray[np.float64]
    step: int
    #: The waveform last played, and its J.
    waveform: str | None = None
    objectives: NDArray[np.float64] | None = None


class Cells:
    """`scene` always describes the interval about to be played, and is overwritten as they move."""

    def __init__(self, config: Config, count: int = 1) -> None:
        users, frames = config.num_users, config.frames_per_step
        if count * users * frames > MAX_LINKS:
            raise ValueError(
                f"envs x num_users x frames_per_step must be at most {MAX_LINKS:,}; "
                f"got {count} x {users} x {frames}"
            )
        scatterers = round(config.clutter_per_km2 * np.pi * (config.cell_radius_m / 1e3) ** 2)
        if count * scatterers * frames > MAX_SCATTERERS:
            raise ValueError(
                f"envs x clutter scatterers x frames_per_step must be at most {MAX_SCATTERERS:,}; "
                f"got {count} x {scatterers} x {frames}: lower clutter_per_km2 or cell_radius_m"
            )
        self._config, self.site = config, build_site(config)
        self.states = np.zeros(count, CELL)
        self.users = np.zeros((count, users), USER)
        self.scene = Scene(
            np.zeros((count, len(FIELDS))),
            np.zeros((count, frames), np.uint64),
            np.zeros((count, users)),
            np.zeros((count, frames, users, MAX_TAPS + ECHOES), PATH),
            np.zeros((count, frames, users + scatterers), REFLECTOR),
        )

    def sample(self, seeds: NDArray[np.uint64]) -> NDArray[np.float64]:
        """A random scenario for each seed."""
        scenarios = np.empty((len(seeds), len(FIELDS)))
        draw_scenarios(self.site, seeds, scenarios)
        return scenarios

    def start(
        self,
        seeds: NDArray[np.uint64],
        scenarios: NDArray[np.float64] | None = None,
        chosen: NDArray[np.int64] | None = None,
    ) -> None:
        """Start the chosen cells (by default the first) from valid scenarios, or random ones."""
        wanted = self.sample(seeds) if scenarios is None else scenarios
        self._config.check_bandwidths(wanted[:, BANDWIDTH])
        starts = np.empty(len(seeds), START)
        starts["seed"], starts["scenario"], starts["whole_users"] = seeds, wanted, scenarios is None
        chosen = np.arange(len(seeds)) if chosen is None else chosen
        evolve(self.site, self.states, self.users, self.scene, chosen, starts)

    def advance(self, first: int = 0, end: int = 1) -> None:
        """Move the cells from `first` up to `end` on by one interval."""
        evolve(self.site, self.states, self.users, self.scene, np.arange(first, end), _NO_STARTS)

    def view(self, index: int = 0) -> CellView:
        users = self.users[index]
        directions = np.column_stack([np.cos(users["heading"]), np.sin(users["heading"])])
        return CellView(
            self.site.radius_m,
            np.column_stack([users["x_m"], users["y_m"]]),
            directions * users["speed_mps"][:, None],
            users["service"].copy(),
            self.scene.scenarios[index].copy(),
            int(self.states["step"][index]),
        )
