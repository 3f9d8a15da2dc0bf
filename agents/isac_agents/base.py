"""What every shipped agent shares: the training loop, `predict`, saving and loading."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_agents.features import Floats
from isac_agents.forms import members_of
from isac_agents.options import DEFAULTS, resolve_options
from isac_agents.storage import FILE_NAME, Arrays, read_agent, restore_arrays, write_agent
from isac_gym.checks import check_count, check_seed
from isac_gym.config.mismatch import require_same_waveforms, warn_of_other_settings
from isac_gym.config.serial import config_to_dict
from isac_gym.envs.description import Description
from isac_gym.evaluation.views import env_weights, require_scenario, shows_scenario
from isac_gym.evaluation.watching import Callback, Watch
from isac_gym.files import StrPath
from isac_gym.jobs.provenance import warn_of_other_simulator
from isac_gym.numerics.jit import kernel
from isac_gym.simulation import SIMULATOR_VERSION

Actions = NDArray[np.int64]


class Transition(NamedTuple):
    """One step, or a batch of them."""

    observation: Any
    action: Any
    reward: Any
    objectives: Any
    next_observation: Any
    terminated: Any
    ended: Any


class Learner(ABC):
    """An agent that can be saved, and learns to an exact budget. `options` change its defaults."""

    #: The agent's entry point, and its table in defaults.toml.
    name: ClassVar[str]
    #: An agent that could plan on this env, but has a discount of 0, is "one-step".
    family: str
    #: The form of the control env's actions that it learns in. It takes an env of any form.
    action_form: ClassVar[str] = "flat"
    #: Whether it takes the demand shares from their usual place in the observation.
    reads_demand: ClassVar[bool] = True

    def __init__(
        self,
        env: gym.Env[Any, Any],
        seed: int = 0,
        *,
        tensorboard_log: StrPath | None = None,
        callback: Callback | None = None,
        **options: Any,
    ) -> None:
        description = (
            getattr(env.unwrapped, "description", None) if isinstance(env, gym.Env) else None
        )
        if not isinstance(description, Description):
            raise ValueError(f"{self.name} needs a single isac-gym environment; got {env!r}")
        self.env, self.description, self.seed = env, description, check_seed(seed)
        self.config = description.config
        self._members = members_of(env, description)
        self.arms = len(self._members)
        self.observation_size = int(gym.spaces.flatdim(env.observation_space))
        self._shape = env.observation_space.shape or ()
        if "structured" in DEFAULTS[self.name] and not shows_scenario(env):
            options = {"structured": False, **options}
        self.options = resolve_options(self.name, options, description)
        if description.sequential and self.options.get("gamma") == 0:
            self.family = "one-step"
        self._preference = env_weights(env)
        #: Steps learnt from so far.
        self.num_timesteps = 0
        # A child stream: the environment is seeded with `seed` itself.
        self._rng = np.random.default_rng(self.seed).spawn(1)[0]
        self._build()
        self._watch = Watch(self.name, tensorboard_log, callback)

    @classmethod
    def check_options(cls, options: Mapping[str, Any]) -> None:
        """Refuse an unknown or out-of-range option."""
        resolve_options(cls.name, options)

    @abstractmethod
    def _build(self) -> None:
        """Make the untrained model."""

    @abstractmethod
    def _exploit(self, observations: Floats) -> Actions:
        """The best flat actions by the current model: (n, d) -> (n,)."""

    @abstractmethod
    def _explore(self, observations: Floats) -> Actions:
        """The actions to take while learning: (n, d) -> (n,)."""

    @abstractmethod
    def _take_steps(self, count: int) -> None:
        """Learn from this many steps, and count them in `num_timesteps`."""

    @abstractmethod
    def _arrays(self) -> Arrays:
        """Views of all that is saved. `load` writes into them."""

    def learn(self, total_timesteps: int, callback: Callback | None = None) -> Self:
        """Take exactly this many more steps. Splitting them over several calls changes nothing."""
        if count := check_count("total_timesteps", total_timesteps, 0, 10**12):
            if self.options.get("structured", self.reads_demand):
                require_scenario(self.name, self.env)
            self._watch.begin(callback)
            self._take_steps(count)
            self._watch.end()
        return self

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """The action for one observation or a batch. It explores unless `deterministic`."""
        choose = self._exploit if deterministic else self._explore
        return self._as_members(choose, observation), None

    def save(self, directory: StrPath, overwrite: bool = False) -> None:
        """Write `agent.npz` in this directory."""
        header = {
            "agent": self.name,
            "seed": self.seed,
            "steps": self.num_timesteps,
            "observation_size": self.observation_size,
            "waveforms": self.config.waveform_names,
            "options": self.options,
            "config": config_to_dict(self.config),
            "simulator_version": SIMULATOR_VERSION,
            "generator": self._rng.bit_generator.state,
        }
        write_agent(Path(directory, FILE_NAME), header, self._arrays(), overwrite)

    @classmethod
    def load(cls, directory: StrPath, env: gym.Env[Any, Any]) -> Self:
        """Read a saved agent. Other waveforms are refused, and any other setting is warned of."""
        path = Path(directory, FILE_NAME)
        header, arrays = read_agent(path)
        if header["agent"] != cls.name:
            raise ValueError(f"{path} holds the agent {header['agent']!r}, not {cls.name!r}")
        cls.check_options(header["options"])  # A file must not choose where a log is written.
        agent = cls(env, header["seed"], **header["options"])
        require_same_waveforms(path, header["waveforms"], agent.config)
        if header["observation_size"] != agent.observation_size:
            raise ValueError(
                f"{path} was trained with observation_size {header['observation_size']}; "
                f"this environment has {agent.observation_size}"
            )
        warn_of_other_settings(path, header["config"], agent.config)
        warn_of_other_simulator(path, header.get("simulator_version", 1))
        restore_arrays(path, arrays, agent._arrays())
        agent.num_timesteps = header["steps"]
        agent._rng.bit_generator.state = header["generator"]
        return agent

    def _rows(self, observation: ArrayLike) -> Floats:
        """A checked copy of one observation or a batch, (n, d)."""
        rows = np.array(observation, dtype=np.float64, order="C", ndmin=2)
        if len(self._shape) > 1 and rows.shape[-len(self._shape) :] == self._shape:
            rows = rows.reshape(-1, self.observation_size)
        if rows.shape[1:] != (self.observation_size,):
            raise ValueError(
                f"an observation must hold {self.observation_size} values; "
                f"got shape {np.shape(observation)}"
            )
        if not within(rows, 1e3):
            raise ValueError(
                "an observation must be finite and of order 1 (for z in SI units, use "
                f"Scenario.observation()); got {observation!r}"
            )
        return rows

    def _apply(self, function: Any, observation: ArrayLike) -> Any:
        """Call a function of rows on one observation or a batch."""
        observation = np.asarray(observation)
        result = function(self._rows(observation))
        return result[0] if observation.ndim == len(self._shape) else result

    def _as_members(self, choose: Any, observation: ArrayLike) -> Any:
        """The flat actions that `choose` gives for rows, as members of the env's action space."""
        return np.array(self._members)[self._apply(choose, observation)]

    def _sometimes_random(self, actions: Actions, probability: float) -> Actions:
        random = self._rng.random((2, len(actions)))
        return np.where(random[0] < probability, (random[1] * self.arms).astype(np.int64), actions)


class StepLearner(Learner):
    """A learner that is shown one step at a time."""

    _observation: Floats | None = None

    @abstractmethod
    def _observe(self, step: Transition) -> None:
        """Learn from a step, which `num_timesteps` already counts."""

    def _take_steps(self, count: int) -> None:
        for _ in range(count):
            if self._observation is None:
                # A reloaded agent goes on to new episodes.
                self._observation = self._rows(
                    self.env.reset(seed=self.seed + self.num_timesteps)[0]
                )
            elif self._ended:
                self._observation = self._rows(self.env.reset()[0])
            before, action = self._observation, int(self._explore(self._observation)[0])
            observation, reward, terminated, truncated, info = self.env.step(self._members[action])
            self._observation = after = self._rows(observation)
            self._ended: bool = terminated or truncated
            self.num_timesteps += 1
            utility = reward if isinstance(reward, float) else np.asarray(reward).sum()
            objectives = info["vector_reward"]
            self._observe(
                Transition(before, action, utility, objectives, after, terminated, self._ended)
            )
            self._watch.step(self, self.num_timesteps, reward, info)
            if self._watch.stopped:
                return


@kernel
def within(values: Floats, limit: float) -> bool:
    """Whether all values are finite, and no larger than `limit`."""
    inside = True
    for value in values.flat:
        inside &= bool(abs(value) <= limit)
    return inside
