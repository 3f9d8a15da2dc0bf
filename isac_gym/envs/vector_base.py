"""What every native vector environment shares, wherever its outcomes come from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from isac_gym.checks import check_count, check_length
from isac_gym.config import Config
from isac_gym.envs.base import Floats, check_reset_seed, declare_spaces, refuse_options

MAX_ENVS = 16_384
Mask = NDArray[np.bool_]


class WaveformVectorEnv(VectorEnv[Any, Any, Any], ABC):
    """Behaves as `SyncVectorEnv` does over the single environment, with next-step autoreset.

    A vector reward is float32, as in MO-Gymnasium's; `info["vector_reward"]` keeps full precision.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012
    config: Config
    vector_reward: bool

    def __init__(self, num_envs: int, config: Config, reward: str) -> None:
        self.num_envs = check_count("num_envs", num_envs, 1, MAX_ENVS)
        self.single_observation_space, self.single_action_space = declare_spaces(
            self, config, reward
        )
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._started = False
        self._ended = np.zeros(self.num_envs, np.bool_)
        self._scenarios: Floats = np.zeros((self.num_envs, 8))

    @abstractmethod
    def _seed(self, index: int, seed: int) -> None:
        """Do to one environment what `reset(seed=seed)` does before it starts an episode."""

    @abstractmethod
    def _start(self, chosen: Mask, options: dict[str, Any]) -> None:
        """Begin the next episode of the chosen environments."""

    @abstractmethod
    def _play(self, actions: NDArray[np.int64], playing: Mask) -> tuple[Floats, Floats, Mask]:
        """Play and advance those environments.

        Returns new arrays of metrics (n, M), scores (n, 3) and ends (n,). Other rows are ignored.
        """

    @abstractmethod
    def _observe(self) -> tuple[Floats, NDArray[np.float32]]:
        """New arrays of every environment's z and observation."""

    def _checked_options(self, options: dict[str, Any]) -> dict[str, Any]:
        return refuse_options(options)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        options = dict(options or {})
        chosen = np.array(options.pop("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans; got {chosen!r}")
        if not (self._started or chosen.all()):
            raise gym.error.ResetNeeded("reset every environment once before using reset_mask")
        options = self._checked_options(options)
        for index, own in enumerate(self._seeds(seed)):
            if own is not None and chosen[index]:
                self._seed(index, own)
        self._start(chosen, options)
        self._started, self._ended = True, self._ended & ~chosen
        self._scenarios, observations = self._observe()
        return observations, {
            "scenario": self._scenarios * chosen[:, None] + 0.0,
            "_scenario": chosen,
        }

    def _seeds(self, seed: Any) -> list[int | None]:
        if np.ndim(seed):
            return [check_reset_seed(own) for own in check_length("seed", seed, self.num_envs)]
        first = check_reset_seed(seed)
        return [] if first is None else [first + index for index in range(self.num_envs)]

    def step(self, actions: Any) -> tuple[Any, Any, Mask, Mask, dict[str, Any]]:
        if not self._started:
            raise gym.error.ResetNeeded("call reset() before step()")
        actions, last = np.asarray(actions), len(self.config.waveforms) - 1
        shaped = actions.shape == (self.num_envs,) and actions.dtype.kind in "iu"
        if not shaped or actions.min() < 0 or actions.max() > last:
            raise ValueError(
                f"actions must be {self.num_envs} integers from 0 to {last}; got {actions!r}"
            )
        restarting, playing = self._ended, ~self._ended
        metrics, scores, ended = self._play(actions.astype(np.int64, copy=False), playing)
        objectives = scores * self._scenarios[:, :3]
        if restarting.any():
            self._start(restarting, {})
            metrics[restarting] = objectives[restarting] = ended[restarting] = 0
        self._ended = ended.copy()
        self._scenarios, observations = self._observe()

        info: dict[str, Any] = {}
        if playing.any():
            names = (*self.config.metric_names, "vector_reward")
            info.update(zip(names, (*metrics.T.copy(), objectives), strict=True))
            masks = np.repeat(playing[None], len(names), axis=0)
            info.update(zip((f"_{name}" for name in names), masks, strict=True))
        info["scenario"], info["_scenario"] = (
            self._scenarios.copy(),
            np.ones(self.num_envs, np.bool_),
        )
        if self.vector_reward:
            rewards: Any = objectives.astype(np.float32)
        else:
            rewards = objectives[:, 0] + objectives[:, 1] + objectives[:, 2]
        return observations, rewards, np.zeros(self.num_envs, np.bool_), ended, info
