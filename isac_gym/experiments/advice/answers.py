"""Which waveform to use in given scenarios, according to the simulator or to a trained model."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.config.serial import config_from_dict, config_to_dict, differences
from isac_gym.experiments.datasets import simulate_scenarios
from isac_gym.experiments.selectors import Selector, load_selector
from isac_gym.files import StrPath

#: These say how a cell evolves, so they do not change the answer for one scenario.
_EPISODE_SETTINGS = ("episode_steps", "interval_s")


@dataclass(frozen=True, eq=False)
class Advice:
    """For n scenarios and K waveforms."""

    waveforms: tuple[str, ...]
    #: The recommended action, (n,).
    choice: NDArray[np.intp]
    #: (n, K).
    pareto: NDArray[np.bool_]
    #: J, (n, K, 3). None from a classifier, which predicts only the set.
    objectives: NDArray[np.float64] | None
    #: Which scenarios lie outside a model's trained range, (n,). None unless that was allowed.
    extrapolated: NDArray[np.bool_] | None = None


def simulator_advice(
    scenarios: NDArray[np.float64], seed: int, config: Config, **execution: Any
) -> Advice:
    """Each row is `simulate(z, seed, config)`, so its answer does not depend on its position."""
    recording = simulate_scenarios(scenarios, [seed] * len(scenarios), config, **execution)
    objectives = recording.objectives[:, 0]
    choice = objectives.sum(axis=-1).argmax(axis=-1)
    return Advice(config.waveform_names, choice, recording.pareto[:, 0], objectives)


def model_advice(scenarios: NDArray[np.float64], selector: Selector, extrapolate: bool) -> Advice:
    """A scenario outside the trained range raises `InvalidScenario`, or is flagged if allowed."""
    answer = selector.select(scenarios, extrapolate=extrapolate)
    if outside := int(answer.extrapolated.sum()):
        warnings.warn(
            f"{outside:,} of {len(scenarios):,} scenarios lie outside the model's trained range, "
            "so their answers may be wrong",
            stacklevel=2,
        )
    flags = answer.extrapolated if extrapolate else None
    names = selector.config.waveform_names
    return Advice(names, answer.choice, answer.pareto, answer.objectives, flags)


def open_model(path: StrPath, config: Config | None) -> Selector:
    """Refuse a model trained under another `config`. Without one, say what the model assumes."""
    selector = load_selector(path)
    asked = config_from_dict(config_to_dict(config or Config()))
    trained = differences(selector.config, asked)
    if listed := ", ".join(f"{k}={v}" for k, v in trained.items() if k not in _EPISODE_SETTINGS):
        if config is not None:
            raise ValueError(
                f"{path} was trained with other settings than those given: {listed}; "
                "train a model on these settings, or leave out --model to simulate"
            )
        warnings.warn(f"{path} answers for its own settings: {listed}", stacklevel=2)
    return selector
