"""Waveform selection for integrated sensing and communication, as Gymnasium environments."""

from importlib import import_module
from typing import Any

import gymnasium

from isac_gym.action import SLEEP, Action
from isac_gym.cell import Cell
from isac_gym.config import Calibration, Config, Control, Grid, Ranges, Term
from isac_gym.config.serial import control_config, resolve_config
from isac_gym.objectives import pareto_mask
from isac_gym.phy.waveforms import AFDM, FMCW, OCDM, OFDM, OTFS, SC, Frame, dft_factors
from isac_gym.scenario import Scenario
from isac_gym.simulation import Outcome, Recording, signals, simulate

#: Public names that need heavier libraries, and the modules that they are loaded from on first use.
_LAZY = {
    "Plan": "isac_gym.experiments.comparison.plan",
    "Reference": "isac_gym.experiments.suite.task",
    "Task": "isac_gym.experiments.suite.task",
    "check_agent": "isac_gym.evaluation.contract",
    "compare": "isac_gym.experiments.comparison.main",
    "evaluate": "isac_gym.evaluation.evaluate",
    "held_out_episodes": "isac_gym.evaluation.reserved",
    "load_agent": "isac_gym.evaluation.saved_agents",
    "load_recording": "isac_gym.envs.storage",
    "load_selector": "isac_gym.experiments.selectors",
    "measure_ber": "isac_gym.bench.error_rates",
    "measure_link": "isac_gym.bench.error_rates",
    "read_scenarios": "isac_gym.tables.scenarios",
    "suite": "isac_gym.experiments.suite.main",
}

__all__ = [
    "AFDM",
    "FMCW",
    "OCDM",
    "OFDM",
    "OTFS",
    "SC",
    "SLEEP",
    "Action",
    "Calibration",
    "Cell",
    "Config",
    "Control",
    "Frame",
    "Grid",
    "Outcome",
    "Plan",
    "Ranges",
    "Recording",
    "Reference",
    "Scenario",
    "Task",
    "Term",
    "check_agent",
    "compare",
    "control_config",
    "dft_factors",
    "evaluate",
    "held_out_episodes",
    "load_agent",
    "load_recording",
    "load_selector",
    "measure_ber",
    "measure_link",
    "pareto_mask",
    "plots",
    "read_scenarios",
    "resolve_config",
    "signals",
    "simulate",
    "suite",
]

_ENVIRONMENTS = {
    "ISACWaveform-v0": ("single:ISACWaveformEnv", "vector:ISACWaveformVectorEnv"),
    "ISACWaveformReplay-v0": ("replay:ReplayEnv", "replay_vector:ReplayVectorEnv"),
    "ISACWaveformSwitching-v0": ("switching:SwitchingEnv", "switching_vector:SwitchingVectorEnv"),
    "ISACControl-v0": ("control.env:ControlEnv", "control.env:ControlVectorEnv"),
}
for _id, (_single, _vector) in _ENVIRONMENTS.items():
    for _prefix, _reward in (("", "scalar"), ("mo-", "vector")):
        gymnasium.register(
            _prefix + _id,
            f"isac_gym.envs.{_single}",
            vector_entry_point=f"isac_gym.envs.{_vector}",
            kwargs={"reward": _reward},
            # The passive checker warns on vector rewards, and breaks after one refused reset.
            disable_env_checker=True,
        )


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module("isac_gym.plots")
    if name == "__version__":
        return import_module("importlib.metadata").version("isac-gym")
    if name not in _LAZY:
        raise AttributeError(f"module 'isac_gym' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})
