"""The switching env's baselines: the best base-env agent, blind to the cost or with hysteresis."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from isac_gym.envs.switching import NO_WAVEFORM
from isac_gym.evaluation.episode_set import Actions, EpisodeSet
from isac_gym.evaluation.layers import layers_of
from isac_gym.evaluation.measures import aim
from isac_gym.evaluation.playing import decision_latency_s
from isac_gym.evaluation.statistics import Floats
from isac_gym.evaluation.training import Trained, train
from isac_gym.evaluation.training_log import TrainingLog
from isac_gym.evaluation.wrapped_scores import actions_of, observations_of, reaching
from isac_gym.experiments.comparison.job import Finished, Job, log_file, log_scores
from isac_gym.experiments.comparison.plan import COST_BLIND, HYSTERESIS
from isac_gym.experiments.comparison.runs import Run

MARGINS = (0.0, *np.geomspace(0.002, 1, 28))


def with_hysteresis(utilities: Floats, margin: float) -> Actions:
    """Switch only for an estimated gain above `margin` of the best utility: (E, T, K) -> (E, T)."""
    steps = [np.full(len(utilities), NO_WAVEFORM)]
    for estimates in utilities.swapaxes(0, 1):
        in_use = steps[-1][:, None] == np.arange(estimates.shape[1])
        bonus = margin * np.abs(estimates.max(axis=1, keepdims=True))
        steps.append((estimates + bonus * in_use).argmax(axis=1))
    return np.column_stack(steps[1:])


def tuned_margin(trained: Trained, validation: EpisodeSet) -> float:
    act = _hysteresis(trained, validation)
    return max(MARGINS, key=lambda margin: _utility(validation, act(margin)))


class BaselinesJob(Job):
    """Trains every source on the base env, and makes both baselines from the best in validation."""

    @property
    def log_files(self) -> list[str]:
        return [self.folder + log_file(name, self.seed) for name in (COST_BLIND, HYSTERESIS)]

    def _work(self, logs: list[TrainingLog]) -> Finished:
        assert self.validation is not None
        validation, classes = self.validation, [source.load() for source in self.sources]
        for source, agent_class in zip(self.sources, classes, strict=True):
            if not hasattr(agent_class, "utilities"):
                raise ValueError(f"the base agent {source.name} has no utilities(observations)")

        def trained_for(index: int, budget: int) -> Trained:
            env, options = _cost_free(self.training).wrapped_env(), self.sources[index].options
            return train(classes[index], env, self.seed, budget, **options)

        rivals = [trained_for(index, self.budgets[-1]) for index in range(len(classes))]
        scores = [_utility(_cost_free(validation), _blind(each, validation)) for each in rivals]
        for source, rival in zip(self.sources, rivals, strict=True):
            if rival.env.decision_calls:
                raise ValueError(f"the base agent {source.name} calls outcome() in predict")
        winner = int(np.argmax(scores))
        best, source = rivals[winner], self.sources[winner]
        curve = [*(trained_for(winner, budget) for budget in self.budgets[:-1]), best]
        margins = [tuned_margin(each, validation) for each in curve]

        def sticky(point: int, episodes: EpisodeSet) -> Actions:
            return _hysteresis(curve[point], episodes)(margins[point])

        blind = Run(
            agent=COST_BLIND,
            family="rule",  # The winner's own family may differ between seeds.
            seed=self.seed,
            simulator_calls=[each.env.calls for each in curve],
            actions=[_blind(each, self.held_out).tolist() for each in curve],
            shifted_actions=self._on_shift(lambda shifted: _blind(best, shifted)),
            training_time_s=best.seconds,
            decision_latency_s=decision_latency_s(
                best.agent, _cost_free(self.held_out), best.env.showing, layers_of(best.wrapped)
            ),
            note=source.name,
        )
        hysteresis = replace(
            blind,
            agent=HYSTERESIS,
            actions=[sticky(point, self.held_out).tolist() for point in range(len(curve))],
            shifted_actions=self._on_shift(lambda shifted: sticky(-1, shifted)),
            note=f"{source.name}, margin {margins[-1]:.3g}",
        )
        for log, run in zip(logs, (blind, hysteresis), strict=True):
            log_scores(log, run, self.budgets, self.held_out)
        return Finished([blind, hysteresis], self._model(best, source, None))


def _cost_free(episodes: EpisodeSet) -> EpisodeSet:
    return replace(episodes, switch_cost=None)


def _blind(trained: Trained, episodes: EpisodeSet) -> Actions:
    return actions_of(trained, _cost_free(episodes))


def _hysteresis(trained: Trained, episodes: EpisodeSet) -> Callable[[float], Actions]:
    """The agent's actions, as a function of the margin."""
    free, layers = _cost_free(episodes), layers_of(trained.wrapped)
    observations = observations_of(free, layers) if free.wrappers else free.observations
    estimates = trained.agent.utilities(np.concatenate(observations))

    def act(margin: float) -> Actions:
        actions = with_hysteresis(estimates.reshape(*observations.shape[:2], -1), margin)
        return reaching(actions, free, layers) if free.wrappers else actions

    return act


def _utility(episodes: EpisodeSet, actions: Actions) -> float:
    return float(aim(episodes.score(actions)).mean())
