"""Linear contextual bandits: one model of the scores, and five rules for exploring with it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from isac_agents.base import Actions, StepLearner, Transition, within
from isac_agents.features import FEATURE_MAPS, FeatureMap, Floats, Fourier, demand
from isac_agents.ridge import SharedRidge
from isac_agents.storage import Arrays
from isac_gym.checks import check_count
from isac_gym.envs.wrappers import check_weights
from isac_gym.metrics import OBJECTIVES
from isac_gym.numerics.jit import kernel
from isac_gym.objectives import pareto_mask

#: Forgetting needs a new solution, so it is applied each time this share of weight is due to go.
_FORGOTTEN_AT_ONCE = 0.05
_ROUNDING = 1e-6
#: Where each posterior is cut, in standard deviations, to integrate the chance that it is highest.
_CUTS = np.linspace(-6, 6, 241)


class LinearBandit(StepLearner):
    """Models each entry of J as its known demand share times a score linear in the features.

    With `structured=False` it models the scalar reward instead. A subclass is an exploration rule.
    """

    family = "bandit"

    def _build(self) -> None:
        options = self.options
        self._structured = options.get("structured", True)
        self._outputs = len(OBJECTIVES) if self._structured else 1
        self._features = self._feature_map()
        size = self._features(np.zeros((1, self.observation_size))).shape[1]
        self.model = SharedRidge(
            self._outputs, self.arms, size, options["ridge"], options["sharing"]
        )

    def _feature_map(self) -> FeatureMap:
        build = FEATURE_MAPS[self.options["features"]]
        return build(self.observation_size, self.options, self._rng)

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        preference: ArrayLike | None = None,
    ) -> tuple[Any, None]:
        """With a `preference` among the three objectives, it takes the best estimate for that."""
        if preference is None:
            return super().predict(observation, deterministic=deterministic)
        if not (self._structured and self._preference.all()):
            raise NotImplementedError("a preference needs a bandit that has learnt all of J")
        weights = check_weights(preference, "preference") / self._preference
        worth: Any = self._apply(lambda rows: self._objectives(rows)[0] @ weights, observation)
        return np.array(self._members)[worth.argmax(axis=-1)], None

    def utilities(self, observation: ArrayLike) -> Floats:
        """Each waveform's estimated utility: (K,), or (n, K) for a batch."""
        return self._apply(lambda rows: self._utilities(rows)[0], observation)

    def action_probabilities(self, observation: ArrayLike) -> Floats:
        """The chance that `predict` takes each waveform while exploring: (K,), or (n, K)."""
        return self._apply(self._probabilities, observation)

    def _probabilities(self, observations: Floats) -> Floats:
        raise NotImplementedError(f"{type(self).__name__} does not give its probabilities")

    def update(self, observation: ArrayLike, action: int, reward: ArrayLike) -> None:
        """Learn from one step of your own loop. `reward` is J, from `info["vector_reward"]`.

        With `structured=False` the scalar reward will do.
        """
        rows, values = self._rows(observation), np.array(reward, dtype=np.float64, ndmin=1)
        if type(action) is not int or not 0 <= action < self.arms:
            action = check_count("action", action, 0, self.arms - 1)
        if len(rows) != 1:
            raise ValueError(f"update takes one observation; got {len(rows)}")
        if values.shape not in ((len(OBJECTIVES),), (self._outputs,)) or not within(values, 1e6):
            raise ValueError(
                "reward must be J, the three finite values of info['vector_reward'] "
                f"(or one, with structured=False); got {reward!r}"
            )
        self.num_timesteps += 1
        if len(values) == len(OBJECTIVES):
            values *= self._preference
        self._fit(rows, action, values if self._structured else values.sum(keepdims=True))

    def _observe(self, step: Transition) -> None:
        targets = step.objectives * self._preference
        if not self._structured:
            targets = np.array([step.reward], np.float64)
        elif abs(extra := step.reward - sum(targets.tolist())) > _ROUNDING:
            # A wrapper pays more or less than J. The shares sum to 1, so all scores move alike.
            targets += extra * demand(step.observation)[0]
        self._fit(step.observation, step.action, targets)

    def _fit(self, rows: Floats, action: int, targets: Floats) -> None:
        self.model.update(self._features(rows)[0], self._weights(rows)[0], action, targets)
        if (forgetting := self.options["forgetting"]) < 1:
            period = max(1, int(_FORGOTTEN_AT_ONCE / (1 - forgetting)))
            if self.num_timesteps % period == 0:
                self.model.discount(forgetting**period)

    def _weights(self, rows: Floats) -> Floats:
        return demand(rows) if self._structured else np.ones((len(rows), 1))

    def _objectives(self, rows: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of each modelled output, (n, K, O)."""
        return self.model.predict(self._features(rows), self._weights(rows))

    def _utilities(self, rows: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each waveform's utility, (n, K)."""
        return _totals(*self._objectives(rows))

    def _exploit(self, observations: Floats) -> Actions:
        return self._utilities(observations)[0].argmax(axis=1)

    def _explore(self, observations: Floats) -> Actions:
        """One draw from each row of probabilities, unless a rule has a quicker way."""
        chances = self._probabilities(observations)
        return (chances / self._rng.exponential(size=chances.shape)).argmax(axis=1)

    def _arrays(self) -> Arrays:
        arrays = {"means": self.model.means, "covariances": self.model.covariances}
        return arrays | (vars(self._features) if isinstance(self._features, Fourier) else {})


@kernel
def _totals(means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    utilities, deviations = np.empty(means.shape[:2]), np.empty(means.shape[:2])
    for index in np.ndindex(utilities.shape):
        utilities[index], deviations[index] = means[index].sum(), np.sqrt(variances[index].sum())
    return utilities, deviations


@kernel
def _highest_bounds(means: Floats, variances: Floats, alpha: float) -> Actions:
    utilities, deviations = _totals(means, variances)
    actions = np.empty(len(utilities), np.int64)
    for row in range(len(actions)):
        actions[row] = (utilities[row] + alpha * deviations[row]).argmax()
    return actions


class EpsilonGreedy(LinearBandit):
    """Plays the best estimate, or with probability `epsilon` any waveform."""

    name = "epsilon-greedy"
    predicts_batches = True

    def _explore(self, observations: Floats) -> Actions:
        return self._sometimes_random(self._exploit(observations), self.options["epsilon"])

    def _probabilities(self, observations: Floats) -> Floats:
        epsilon = self.options["epsilon"]
        return epsilon / self.arms + (1 - epsilon) * np.eye(self.arms)[self._exploit(observations)]


class LinUCB(LinearBandit):
    """Plays the highest estimate plus `alpha` standard deviations."""

    name = "linucb"
    predicts_batches = True

    def _explore(self, observations: Floats) -> Actions:
        return _highest_bounds(*self._objectives(observations), self.options["alpha"])

    def _probabilities(self, observations: Floats) -> Floats:
        return np.eye(self.arms)[self._explore(observations)]


class LinearThompson(LinearBandit):
    """Plays the best of one draw from each waveform's posterior, for a noise of `alpha`."""

    name = "linear-ts"
    predicts_batches = True

    def _explore(self, observations: Floats) -> Actions:
        means, deviations = self._utilities(observations)
        noise = self._rng.standard_normal(means.shape)
        return (means + self.options["alpha"] * deviations * noise).argmax(axis=1)

    def _probabilities(self, observations: Floats) -> Floats:
        means, deviations = self._utilities(observations)
        if not self.options["alpha"]:
            return np.eye(self.arms)[means.argmax(axis=1)]
        return np.array(list(map(_chance_of_highest, means, self.options["alpha"] * deviations)))


def _chance_of_highest(means: Floats, deviations: Floats) -> Floats:
    """For independent normal draws: the integral of each density times the others' CDFs."""
    cuts = np.sort((means + deviations * _CUTS[:, None]).ravel())
    below = ndtr((cuts[:, None] - means) / deviations)
    middle = (below[1:] + below[:-1]) / 2 + np.finfo(float).tiny
    chances = (np.diff(below, axis=0) * middle.prod(axis=1, keepdims=True) / middle).sum(axis=0)
    return chances / chances.sum()


class SquareCB(LinearBandit):
    """Plays a waveform `gap` below the best with probability 1 / (K + greed sqrt(t) gap)."""

    name = "squarecb"
    predicts_batches = True

    def _probabilities(self, observations: Floats) -> Floats:
        means, _ = self._utilities(observations)
        gaps = means.max(axis=1, keepdims=True) - means
        probabilities = 1 / (self.arms + self.options["greed"] * self.num_timesteps**0.5 * gaps)
        probabilities[np.arange(len(means)), means.argmax(axis=1)] += 1 - probabilities.sum(axis=1)
        return probabilities


class ParetoUCB(LinearBandit):
    """Plays uniformly from the Pareto front of J's upper confidence bounds (arXiv 1905.12879).

    The link is the identity, so ridge regression replaces the paper's online Newton step. The
    deterministic action is the member of the estimated front with the highest utility.
    """

    name = "pareto-ucb"
    predicts_batches = True

    def pareto_set(self, observation: ArrayLike) -> NDArray[np.bool_]:
        """The estimated epsilon-Pareto set, as a mask: (K,), or (n, K) for a batch."""
        means: Any = self._apply(lambda rows: self._objectives(rows)[0], observation)
        return pareto_mask(means, self.config.epsilon)

    def _probabilities(self, observations: Floats) -> Floats:
        means, variances = self._objectives(observations)
        front = pareto_mask(means + self.options["alpha"] * np.sqrt(variances), 0.0)
        return front / front.sum(axis=1, keepdims=True)
