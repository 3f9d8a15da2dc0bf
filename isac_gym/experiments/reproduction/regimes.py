"""The operating regimes of Figs. 5 to 10, and who ranks in the top two across each one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isac_gym.evaluation.statistics import Floats
from isac_gym.experiments.reproduction.references import ranking
from isac_gym.experiments.reproduction.study import Study
from isac_gym.experiments.selectors import Selector
from isac_gym.scenario import BANDWIDTH, DELAY_SPREAD, DOPPLER_SPREAD, FIELDS, SNR, SPEED
from isac_gym.simulation.outcome import Recording
from isac_gym.viz.demand import area_share, demand_grid

#: The fields of z that each pair of regimes moves. Doppler spread comes from speed, so both move.
VARIED = {
    "doppler": [DOPPLER_SPREAD, SPEED],
    "delay_spread": [DELAY_SPREAD],
    "bandwidth": [BANDWIDTH],
    "snr": [SNR],
}
QUANTILES = {"low": 0.05, "high": 0.95}
#: The paper's maps are a trained model's. This is its best.
PAPERS_MODEL = "gradient_boosting"
#: A model is cheap to ask, so its maps are this much finer than the simulator's.
_FINER = 4


def regime_scenarios(scenarios: Floats) -> dict[str, Floats]:
    """z of each regime: the median of `scenarios`, with one parameter moved to a quantile."""
    regimes = {}
    for parameter, fields in VARIED.items():
        for level, quantile in QUANTILES.items():
            scenario = np.median(scenarios, axis=0)
            scenario[:SNR] = 1 / 3
            scenario[fields] = np.quantile(scenarios[:, fields], quantile, axis=0)
            regimes[f"{level}_{parameter}"] = scenario
    return regimes


def across_demand(scenario: Floats, divisions: int) -> Floats:
    """`scenario` at every point of the demand grid, (n, 8)."""
    demand = demand_grid(divisions)
    return np.column_stack([demand, np.tile(scenario[SNR:], (len(demand), 1))])


def learned_top_two(selector: Selector, scenarios: Floats) -> NDArray[np.bool_]:
    answer = selector.select(scenarios, extrapolate=True)
    utility = answer.probability if answer.objectives is None else answer.objectives.sum(axis=-1)
    return _top_two(answer.probability, utility)


def learned_map(study: Study, model: str, scenario: Floats) -> NDArray[np.bool_]:
    """Where each waveform is in the model's top two, over a fine demand grid, (n, K)."""
    points = across_demand(scenario, _FINER * study.sizes.map_divisions)
    return learned_top_two(study.selectors[model], points)


@dataclass(frozen=True, eq=False)
class Regime:
    """One regime, simulated `repeats` times in a row at each point of the demand grid."""

    scenario: Floats
    recording: Recording
    repeats: int
    #: The `learned_map` of the paper's model.
    learned: NDArray[np.bool_]

    @property
    def points(self) -> Floats:
        return self.recording.scenarios[:: self.repeats, 0]

    @property
    def inclusion(self) -> Floats:
        """How often each waveform is in the Pareto set at each point, (n, K)."""
        return self._at_points(self.recording.pareto)

    @property
    def top_two(self) -> NDArray[np.bool_]:
        return _top_two(self.inclusion, self._utility)

    def summary(self) -> pd.DataFrame:
        """A row for each waveform: its shares of the triangle, and its mean metrics."""
        config = self.recording.config
        best = self._utility.argmax(axis=1)[:, None] == np.arange(len(config.waveforms))
        metrics = area_share(self._at_points(self.recording.metrics))
        columns = {
            **dict(zip(FIELDS[SNR:], self.scenario[SNR:], strict=True)),
            "learned_top_two_share": area_share(self.learned),
            "top_two_share": area_share(self.top_two),
            "inclusion": area_share(self.inclusion),
            "best_share": area_share(best),
            **dict(zip(config.metric_names, metrics.T, strict=True)),
        }
        return pd.DataFrame(columns, index=pd.Index(config.waveform_names, name="waveform"))

    @property
    def _utility(self) -> Floats:
        return self._at_points(self.recording.objectives.sum(axis=-1))

    def _at_points(self, values: NDArray[np.generic]) -> Floats:
        return values.reshape(-1, self.repeats, *values.shape[2:]).mean(axis=1)


def _top_two(probability: Floats, utility: Floats) -> NDArray[np.bool_]:
    # Often three waveforms are all but certain, and exact shares would rank them by chance.
    return ranking(probability.round(1), utility).argsort(axis=1) < 2
