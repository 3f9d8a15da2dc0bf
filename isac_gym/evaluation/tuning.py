"""Policies for the control env that have a few settings, and the search that tunes them."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.envs.control.actions import level_label
from isac_gym.envs.control.description import ControlDescription
from isac_gym.evaluation.views import require_scenario
from isac_gym.files import StrPath, parse_versioned_json, write_text

#: Every agent may be scored on the validation episodes this many times.
MAX_TRIALS = 100
SETTINGS_FILE = "settings.json"
FORMAT_VERSION = 1
#: A policy's mean utility on the validation episodes.
Score = Callable[[Any], float]
Rows = NDArray[np.float32]


class TunedPolicy:
    """Acts on the observation alone. `tune` tries each setting's `choices` in turn."""

    def __init__(self, env: gym.Env[Any, Any], seed: int = 0) -> None:
        self.env, self.seed = env, seed
        self.description = env.get_wrapper_attr("description")
        if not isinstance(self.description, ControlDescription):
            raise ValueError(f"{type(self).__name__} plays ISACControl-v0 only")
        require_scenario(type(self).__name__, env)
        self._parts, self._form = self.description.parts, self.description.form
        #: Each power and share, in the order of the flat actions.
        self._levels = [level_label(each) for each in self._form.actions if each.waveform == 0]
        self.choices = self._choices()
        #: Untuned, each has its first choice.
        self.settings = {name: values[0] for name, values in self.choices.items()}

    def _choices(self) -> Mapping[str, Sequence[Any]]:
        return {}

    def choose(self, rows: Rows) -> NDArray[np.intp]:
        """Observations (n, d) -> flat actions (n,)."""
        raise NotImplementedError

    def learn(self, total_timesteps: int) -> Self:
        return self

    def tune(self, score: Score) -> str:
        """Coordinate ascent, until nothing gains or the trials run out. Returns the settings."""
        tried: dict[tuple[Any, ...], float] = {}
        best, before = tuple(self.settings.values()), None
        while best != before:
            before = best
            for place, values in enumerate(self.choices.values()):
                for value in (best[place], *values):
                    trial = (*best[:place], value, *best[place + 1 :])
                    if trial not in tried and len(tried) < MAX_TRIALS:
                        self.settings = dict(zip(self.choices, trial, strict=True))
                        tried[trial] = score(self)
                best = max(tried, key=tried.__getitem__)
        self.settings = dict(zip(self.choices, best, strict=True))
        return "; ".join(f"{name} {value}" for name, value in self.settings.items())

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, None]:
        actions = self.choose(np.atleast_2d(np.asarray(observation, np.float32)))
        if self.description.action_form != "flat":
            actions = np.array([self._form.member(each) for each in actions])
        return actions[0] if np.ndim(observation) == 1 else actions, None

    def save(self, directory: StrPath) -> None:
        stored = {"format_version": FORMAT_VERSION, "seed": self.seed, "settings": self.settings}
        write_text(Path(directory, SETTINGS_FILE), json.dumps(stored, indent=1), overwrite=False)

    @classmethod
    def load(cls, directory: StrPath, env: gym.Env[Any, Any], **arguments: Any) -> Self:
        path, types = Path(directory, SETTINGS_FILE), {"seed": int, "settings": dict}
        stored = parse_versioned_json(path, path.read_bytes(), FORMAT_VERSION, types)
        policy = cls(env, stored["seed"], **arguments)
        for name, values in policy.choices.items():
            if (value := stored["settings"].get(name)) not in values:
                raise ValueError(f"{path} sets {name} to {value!r}, which this env does not offer")
            policy.settings[name] = value
        return policy

    def _flat(self, waveform: Any, level: str) -> Any:
        return 1 + waveform * len(self._levels) + self._levels.index(level)

    def _part(self, rows: Rows, name: str) -> Rows:
        """One row for each value of that part of the observation."""
        return rows[:, self._parts[name]].T
