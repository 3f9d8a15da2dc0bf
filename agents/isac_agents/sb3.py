"""Stable-Baselines3's PPO, A2C and DQN with tuned defaults, trained by SB3's own `learn`."""

from copy import deepcopy
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.vec_env import DummyVecEnv
from stable_baselines3.dqn.policies import DQNPolicy

from isac_agents.base import Actions, Learner
from isac_agents.features import Floats
from isac_agents.networks import (
    MID_SCORE,
    REWARD_SCALE,
    annealed_rate,
    as_tensor,
    drawing_from,
    seeded_from,
    torch_generator,
    weights_of,
)
from isac_agents.storage import Arrays


class _Sb3Agent(Learner):
    family = "rl"
    reads_demand = False
    #: SB3's own object.
    model: Any
    _generator: torch.Generator | None = None

    def _make(self, algorithm: Any, policy: Any, passed: tuple[str, ...], **settings: Any) -> None:
        network = {
            "net_arch": [self.options["width"]] * 2,
            "activation_fn": torch.nn.SiLU,
            "optimizer_class": torch.optim.Adam,
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        }
        env = self.env
        if self.description.reward == "vector":
            env = gym.wrappers.TransformReward(env, lambda reward: np.asarray(reward).sum())
        with seeded_from(self._rng):
            self.model = algorithm(
                policy,
                DummyVecEnv([lambda: env]),
                learning_rate=lambda _: annealed_rate(self),
                policy_kwargs=network,
                device="cpu",
                **{name: self.options[name] for name in passed},
                **settings,
            )
        self.model.set_logger(Logger(None, []))

    def _take_steps(self, count: int) -> None:
        if self._generator is None:
            self._generator = torch_generator(self._rng)
            # A reloaded agent goes on to new episodes.
            self.model.env.seed(self.seed + self.num_timesteps)
            # DQN explores by sampling this space, which the env shares.
            self.model.action_space = deepcopy(self.model.action_space)
            self.model.action_space.seed(int(self._rng.integers(2**63)))
        theirs: list[Any] = []
        if isinstance(given := self._watch.callback, BaseCallback | list):
            theirs, self._watch.callback = given if isinstance(given, list) else [given], None
        with drawing_from(self._rng, self._generator):
            callbacks = [*theirs, ConvertCallback(self._after_step)]
            end = self.num_timesteps + count
            self.model.learn(count, callbacks, log_interval=None, reset_num_timesteps=False)
        if self._watch.stopped or self.num_timesteps < end:
            # SB3 has not seen the step at which it was stopped, so it must start a new episode.
            self.model._last_obs = None

    def _after_step(self, step: dict[str, Any], _: Any) -> bool:
        reward = float(step["rewards"][0])
        self._on_step(step["rewards"])
        self._watch.step(self, self.num_timesteps, reward, step["infos"][0])
        return not self._watch.stopped

    def _on_step(self, rewards: Floats) -> None:
        """SB3 calls this before it stores a step."""
        self.num_timesteps += 1
        rewards[:] = REWARD_SCALE * (rewards - MID_SCORE)

    def _arrays(self) -> Arrays:
        return weights_of(self.model.policy)


class _WaitingBuffer(RolloutBuffer):
    """Keeps an unfinished rollout for the next `learn`."""

    def reset(self) -> None:
        if self.full or not self.pos:
            super().reset()


class _ToBudget(OnPolicyAlgorithm):
    """Pauses a rollout at the budget. Stopping it from a callback would discard its steps."""

    def collect_rollouts(
        self, env: Any, callback: Any, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        wanted = n_rollout_steps - rollout_buffer.pos % n_rollout_steps
        steps = min(wanted, self._total_timesteps - self.num_timesteps)
        return super().collect_rollouts(env, callback, rollout_buffer, steps) and steps == wanted


class _PPO(_ToBudget, sb3.PPO):  # type: ignore[misc]
    pass


class _A2C(_ToBudget, sb3.A2C):  # type: ignore[misc]
    pass


class _OnPolicy(_Sb3Agent):
    _algorithm: ClassVar[Any]
    _passed: ClassVar[tuple[str, ...]] = ("gamma", "gae_lambda", "n_steps", "ent_coef")

    def _build(self) -> None:
        self._make(self._algorithm, "MlpPolicy", self._passed, rollout_buffer_class=_WaitingBuffer)

    @torch.no_grad()
    def _logits(self, observations: Floats) -> Floats:
        policy = self.model.policy
        logits = policy.action_net(policy.mlp_extractor.forward_actor(as_tensor(observations)))
        return logits.numpy()

    def _exploit(self, observations: Floats) -> Actions:
        return self._logits(observations).argmax(axis=1)

    def _explore(self, observations: Floats) -> Actions:
        logits = self._logits(observations)
        return (logits + self._rng.gumbel(size=logits.shape)).argmax(axis=1)


class PPO(_OnPolicy):
    """Proximal policy optimisation."""

    name = "ppo"
    predicts_batches = True
    _algorithm = _PPO
    _passed = (*_OnPolicy._passed, "batch_size", "n_epochs", "clip_range")


class A2C(_OnPolicy):
    """Advantage actor-critic."""

    name = "a2c"
    predicts_batches = True
    _algorithm = _A2C


class _TargetActs(DQNPolicy):
    """The target network is an average of recent weights, so it is the less noisy of the two."""

    def _predict(self, obs: Any, deterministic: bool = True) -> torch.Tensor:
        return self.q_net_target(obs).argmax(dim=1)


class DQN(_Sb3Agent):
    """Deep Q-learning, with a target network that follows by `tau` at each gradient step."""

    name = "dqn"
    predicts_batches = True

    def _build(self) -> None:
        epsilon = self.options["epsilon"]
        self._make(
            sb3.DQN,
            _TargetActs,
            ("gamma", "batch_size", "tau"),
            buffer_size=self.options["memory"],
            learning_starts=0,
            # SB3 stops only between rollouts, so each is one step, and `_on_step` spaces training.
            train_freq=1,
            target_update_interval=self.options["train_freq"],
            exploration_initial_eps=epsilon,
            exploration_final_eps=epsilon,
        )
        self.model.exploration_rate = epsilon

    def _on_step(self, rewards: Floats) -> None:
        self.model.gradient_steps = int((self.num_timesteps + 1) % self.options["train_freq"] == 0)
        super()._on_step(rewards)

    @torch.no_grad()
    def _exploit(self, observations: Floats) -> Actions:
        return self.model.q_net_target.q_net(as_tensor(observations)).numpy().argmax(axis=1)

    def _explore(self, observations: Floats) -> Actions:
        return self._sometimes_random(self._exploit(observations), self.options["epsilon"])
