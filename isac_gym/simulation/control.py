"""What the radio does under each of the control environment's actions, and recordings of that."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.action import SLEEP, Action
from isac_gym.cell import Cells
from isac_gym.config import Config
from isac_gym.config.control import LEVELS
from isac_gym.config.serial import control_config
from isac_gym.scenario import BANDWIDTH, FIELDS, to_observation
from isac_gym.scene import Records, Scene
from isac_gym.services.kalman import ECHO
from isac_gym.services.scoring import TRUTH
from isac_gym.services.state import NO_WAVEFORM
from isac_gym.services.station import Episode, Sent
from isac_gym.simulation.simulator import Shared, Simulator, sharing, simulator_for


def flat_actions(config: Config) -> tuple[Action, ...]:
    """Sleep, and then each waveform (as an index) at each power and each share."""
    assert config.control is not None
    levels = (getattr(config.control, name) for name in LEVELS)
    return SLEEP, *(Action(*each) for each in product(range(len(config.waveforms)), *levels))


def silence(users: int) -> Sent:
    return Sent(NO_WAVEFORM, 0.0, np.zeros(users, np.float32), np.zeros(0, ECHO))


def true_users(cells: Cells, cell: int) -> Records:
    return _narrowed(cells.users[cell], TRUTH)


def _narrowed(records: Records, kind: np.dtype[Any]) -> Records:
    return records[list(kind.names or ())].astype(kind)


def send(
    simulator: Simulator, scene: Scene, cell: int, action: Action, shared: Shared | None = None
) -> Sent:
    """Simulate one action. Its results are rounded as a recording stores them."""
    if action.waveform == SLEEP.waveform:
        return silence(scene.snr.shape[1])
    waveform, bandwidth_hz = int(action.waveform), scene.scenarios[cell, BANDWIDTH]
    done = simulator.run(scene, cell, waveform, action.power_db, action.sensing_share, shared)
    rates_bps = np.where(done.links["served"], done.links["spectral_efficiency"] * bandwidth_hz, 0)
    echoes = _narrowed(done.detections, ECHO)
    return Sent(waveform, float(np.float32(done.consumed_w)), rates_bps.astype(np.float32), echoes)


def send_all(simulator: Simulator, scene: Scene, cell: int) -> list[Sent]:
    """Every flat action but sleep."""
    shared, actions = sharing(), flat_actions(simulator.config)[1:]
    return [send(simulator, scene, cell, action, shared) for action in actions]


@dataclass(frozen=True, eq=False)
class ControlRecording:
    """E episodes of T steps, simulated for each of the A flat actions that follow sleep."""

    config: Config
    #: Each episode's seed, (E,).
    seeds: NDArray[np.uint64]
    #: Before each step and after the last: z (E, T + 1, 8), and TRUTH (E, T + 1, users).
    scenarios: NDArray[np.float64]
    users: Records
    #: (E, T, A), and (E, T, A, users).
    transmit_w: NDArray[np.float32]
    rates_bps: NDArray[np.float32]
    #: How many of the `echoes` each action has, (E, T, A). They lie end to end in that order.
    echo_counts: NDArray[np.int32]
    echoes: Records

    @cached_property
    def observations(self) -> NDArray[np.float32]:
        """z as it is observed, (E, T + 1, 8)."""
        return to_observation(self.scenarios)

    def episode(self, index: int) -> Episode:
        """One episode, as the services' kernels take it."""
        counts, first = self.echo_counts[index], self._first_echoes[index]
        ends = counts.cumsum(dtype=np.int64).reshape(counts.shape)
        return Episode(
            self.scenarios[index],
            self.users[index],
            np.arange(len(self.config.waveforms)).repeat(
                counts.shape[1] // len(self.config.waveforms)
            ),
            self.transmit_w[index],
            self.rates_bps[index],
            np.stack([ends - counts, ends], axis=-1),
            self.echoes[first : first + ends[-1, -1]],
        )

    @cached_property
    def _first_echoes(self) -> NDArray[np.int64]:
        totals = self.echo_counts.sum(axis=(1, 2), dtype=np.int64)
        return totals.cumsum() - totals

    def select(self, episodes: slice | ArrayLike) -> "ControlRecording":
        """A recording of these episodes alone."""
        chosen = np.arange(len(self.seeds))[episodes]  # type: ignore[index]
        arrays = {
            each.name: getattr(self, each.name)[chosen] for each in fields(ControlRecording)[1:-1]
        }
        echoes = [self.episode(index).echoes for index in chosen]
        return replace(self, **arrays, echoes=np.concatenate(echoes))

    def rescored(self, **changes: Any) -> "ControlRecording":
        """The same simulation under other service settings, as `control_config` takes them."""
        config = control_config(self.config, **changes)
        check_replayable(config, self.config)
        return replace(self, config=config)


def check_replayable(wanted: Config, recorded: Config) -> None:
    """Refuse a config that differs from a recording's in more than the services."""
    pairs = [(wanted, recorded, each.name) for each in fields(Config) if each.name != "control"]
    pairs += [(wanted.control, recorded.control, name) for name in LEVELS]  # type: ignore[misc]
    if other := [name for a, b, name in pairs if getattr(a, name) != getattr(b, name)]:
        raise ValueError(
            f"{', '.join(other)} differs from the recording's, and needs a new simulation"
        )


def record_control(seeds: ArrayLike, config: Config) -> ControlRecording:
    """The radio of the episodes that the live control env plays from these episode seeds."""
    seeds, config = np.array(seeds, np.uint64), control_config(config)
    simulator, cells = simulator_for(config), Cells(config)
    steps, actions = config.episode_steps, len(flat_actions(config)) - 1
    scenarios = np.empty((len(seeds), steps + 1, len(FIELDS)))
    users = np.empty((len(seeds), steps + 1, config.num_users), TRUTH)
    transmit_w = np.empty((len(seeds), steps, actions), np.float32)
    rates_bps = np.empty((*transmit_w.shape, config.num_users), np.float32)
    counts, echoes = np.empty(transmit_w.shape, np.int32), []
    for episode, step in product(range(len(seeds)), range(steps + 1)):
        if step:
            cells.advance()
        else:
            cells.start(seeds[episode : episode + 1])
        at = episode, step
        scenarios[at], users[at] = cells.scene.scenarios[0], true_users(cells, 0)
        if step < steps:
            _, transmit_w[at], rates_bps[at], found = zip(
                *send_all(simulator, cells.scene, 0), strict=True
            )
            counts[at] = [len(each) for each in found]
            echoes.append(np.concatenate(found))
    arrays = scenarios, users, transmit_w, rates_bps, counts, np.concatenate(echoes)
    return ControlRecording(config, seeds, *arrays)
