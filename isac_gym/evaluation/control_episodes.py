"""Recorded episodes of the control env as a test. Its actions are flat indices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from isac_gym.envs.control.description import ControlDescription
from isac_gym.envs.control.planning import Rehearsal
from isac_gym.envs.description import Description
from isac_gym.envs.limits import Limits, count_broken
from isac_gym.envs.threads import default_threads, on_threads
from isac_gym.evaluation.beam_search import best_plan
from isac_gym.evaluation.episode_set import Actions, EpisodeSet, description_of
from isac_gym.evaluation.layers import layers_of
from isac_gym.evaluation.measures import aim, feasible, share_lost
from isac_gym.evaluation.playing import paid_in, play_behind
from isac_gym.evaluation.statistics import Floats
from isac_gym.evaluation.views import aims_of
from isac_gym.evaluation.wrapping import Wrapper, wrap
from isac_gym.metrics import OBJECTIVES
from isac_gym.scene import Records
from isac_gym.simulation.control import ControlRecording
from isac_gym.simulation.outcome import Recording

#: A search takes about a second an episode, so its result lasts as long as the recording.
_PLANS: WeakKeyDictionary[ControlRecording, dict[str, Actions]] = WeakKeyDictionary()


def episode_set(recording: Any, switch_cost: float | None) -> EpisodeSet:
    """A recording of any env. On the control env, no `switch_cost` means its default."""
    if not isinstance(recording, ControlRecording):
        return EpisodeSet(recording, switch_cost)
    return ControlEpisodes(recording, description_of(recording.config, switch_cost).switch_cost)


@dataclass(frozen=True, eq=False)
class ControlEpisodes(EpisodeSet):
    """A reward here depends on all earlier actions, so actions are scored by playing them again."""

    recording: Any
    action_form: str = "flat"
    #: Where the episodes are cut short, if they are.
    steps: int | None = None
    #: For training: each reset draws an episode, and new traffic for it.
    fresh: bool = False
    #: For training an agent that chooses only waveforms: scenarios of the same cell.
    labels: Recording | None = None
    #: The wrappers that say what actions earn, whether or not they were chosen behind them.
    judges: tuple[Wrapper, ...] = ()
    #: The hindsight plan and its mean reward in each episode, once `behind` has found them.
    plan: tuple[Actions, Floats] | None = None

    @cached_property
    def description(self) -> ControlDescription:
        assert self.switch_cost is not None
        return ControlDescription(
            config=self.recording.config,
            recording=self.recording,
            switch_cost=self.switch_cost,
            action_form=self.action_form,
            max_episode_steps=self.steps,
            shuffle=self.fresh,
            fresh_traffic=self.fresh,
        )

    @property
    def observations(self) -> NDArray[np.float32]:
        return super().observations[:, : self.steps]

    @property
    def arrays(self) -> list[Any]:
        own = self.recording
        radio = [own.seeds, own.scenarios, own.transmit_w, own.rates_bps, own.echoes]
        return [*radio, own.users, own.echo_counts, self.labels and self.labels.scores]

    def in_form(self, form: str) -> "ControlEpisodes":
        return self if form == self.action_form else replace(self, action_form=form)

    def part(self, episodes: Any, steps: int) -> "ControlEpisodes":
        recording, steps = self.recording, min(steps, self.observations.shape[1])
        if not np.array_equal(recording.seeds[episodes], recording.seeds):
            recording = recording.select(episodes)
        return replace(self, recording=recording, steps=steps, plan=None)

    def play_in_batches(self, decide: Callable[[Any], Any]) -> Actions:
        form, (count, steps, _) = self.description.form, self.observations.shape
        states = [rehearsal.start() for rehearsal in self._rehearsals]
        actions = np.empty((count, steps), np.intp)
        for step in range(steps):
            known = np.concatenate([state.known for state in states])
            chosen = decide(np.hstack([self.observations[:, step], known]))
            if np.shape(chosen)[:1] != (count,):
                raise ValueError(
                    f"a batch of {count} observations needs as many actions; got {chosen!r}"
                )
            given = chosen.tolist() if isinstance(chosen, np.ndarray) else chosen
            actions[:, step] = [form.index(each) for each in given]
            for rehearsal, state, action in zip(
                self._rehearsals, states, actions[:, step], strict=True
            ):
                rehearsal.play(state, action)
        return actions

    @property
    def judging(self) -> list[Any]:
        """The layers of the `judges`, or none."""
        return layers_of(wrap(self.env(), self.judges)) if self.judges else []

    @cached_property
    def optimum(self) -> tuple[Actions, Floats]:
        """The hindsight plan (E, T), which is not a bound, and its mean rewards (E, 1)."""
        actions, earned = self.plan or self.planned(self.judging)
        return actions, earned[:, None]

    def planned(self, layers: Sequence[Any]) -> tuple[Actions, Floats]:
        """The search heeds `PreferenceReward` and `Constrain`. Its plan is paid by all `layers`."""
        weights, limits = aims_of(layers)
        known = _PLANS.setdefault(self.recording, {})
        if (key := repr((self.switch_cost, self.steps, weights.tolist(), limits))) not in known:
            actions = np.empty(self.observations.shape[:2], np.intp)
            replay, worth = self.description, partial(_worth, weights, limits)

            def search(episode: int) -> None:
                actions[episode] = best_plan(replay, episode, worth)

            on_threads(search, list(range(len(actions))), default_threads())
            known[key] = actions
        return known[key], aim(self.measures(known[key], layers))

    def score(self, actions: Actions) -> dict[str, Floats]:
        return with_regret(self.measures(actions, self.judging), self.optimum[1][:, 0])

    def measures(self, actions: Actions, layers: Sequence[Any] = ()) -> dict[str, Floats]:
        """All of a score but regret, which needs the plan. `layers` pay the reward."""
        pairs = zip(self._rehearsals, actions, strict=True)
        reports = np.stack([each.play(each.start(), own) for each, own in pairs])
        earned, interval_s = reports["vector_reward"], self.recording.config.interval_s

        def mean(name: str) -> Floats:
            return reports[name].mean(axis=1)

        left = reports["delivered_bits"] + reports["dropped_bits"]
        bits = left.mean(axis=1).clip(1e-9)
        paid = {"utility": earned.mean(axis=1).sum(1)}
        if layers:
            paid = paid_in(play_behind(None, self, layers, forced=actions))
        return {
            **paid,
            **dict(zip(OBJECTIVES, earned.mean(axis=1).T, strict=True)),
            "delivered_bps": mean("delivered_bits") / interval_s,
            "dropped_share": mean("dropped_bits") / bits,
            "delay_s": (reports["delay_s"] * left).mean(axis=1) / bits,
            "track_error_m": mean("track_error_m"),
            "lost_tracks_per_s": mean("lost_tracks") / interval_s,
            "false_tracks": mean("false_tracks"),
            "power_w": mean("spent_j") / interval_s,
            "awake_rate": mean("awake"),
            "unpaid_rate": mean("unpaid"),
            "switch_rate": mean("switched"),
        }

    @cached_property
    def _rehearsals(self) -> list[Rehearsal]:
        return [Rehearsal(self.description, index) for index in range(len(self.observations))]


def like(episodes: EpisodeSet, description: Description) -> EpisodeSet:
    """Recorded episodes supply the radio, and a control env its own services."""
    if not isinstance(episodes, ControlEpisodes):
        return episodes
    assert isinstance(description, ControlDescription)
    if description.config.control != episodes.recording.config.control:
        rescored = episodes.recording.rescored(control=description.config.control)
        episodes = replace(episodes, recording=rescored)
    return episodes.in_form(description.action_form)


def with_regret(measures: dict[str, Floats], planned: Floats) -> dict[str, Floats]:
    """A plan gives up reward in some steps, so only whole episodes compare."""
    earned = aim(measures)
    regrets = {"regret": share_lost(planned, earned), "absolute_regret": planned - earned}
    return {"utility": measures["utility"], **regrets, **measures}


def _worth(weights: Floats, limits: list[Limits], reports: Records) -> Floats:
    info = {name: reports[name] for name in reports.dtype.names or ()}
    costs = sum(count_broken(each, info) for each in limits)
    return feasible(info["vector_reward"] @ (weights / weights.max()), costs)
