"""Stable-Baselines3's PPO, A2C and DQN with tuned defaults.

The networks, buffers and `train` are SB3's. The steps are taken by `Learner.learn`, because SB3's
own loop rounds a budget up to whole rollouts, restarts its schedules at each call, and seeds the
whole process.
"""

from typing import Any, ClassVar

import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import polyak_update

from isac_agents.base import Actions, Learner, Transition
from isac_agents.features import Floats
from isac_agents.memory import Memory
from isac_agents.networks import (
    MID_SCORE,
    REWARD_SCALE,
    annealed_rate,
    as_tensor,
    seeded_from,
    weights_of,
)
from isac_agents.storage import Arrays


class _Sb3Agent(Learner):
    family = "rl"
    #: SB3's own object. Its `learn` is not used.
    model: Any

    def _make(self, algorithm: Any, passed: tuple[str, ...], **settings: Any) -> None:
        policy = {
            "net_arch": [self.options["width"]] * 2,
            "activation_fn": torch.nn.SiLU,
            "optimizer_class": torch.optim.Adam,
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        }
        with seeded_from(self._rng):
            self.model = algorithm(
                "MlpPolicy",
                self.env,
                learning_rate=lambda _: annealed_rate(self),
                policy_kwargs=policy,
                device="cpu",
                **{name: self.options[name] for name in passed},
                **settings,
            )
        self.model.set_logger(Logger(None, []))

    def _arrays(self) -> Arrays:
        return weights_of(self.model.policy)


def _standardised(reward: Any) -> Any:
    return REWARD_SCALE * (reward - MID_SCORE)


class _OnPolicy(_Sb3Agent):
    _algorithm: ClassVar[Any]
    _passed: ClassVar[tuple[str, ...]] = ("gamma", "gae_lambda", "n_steps", "ent_coef")

    def _build(self) -> None:
        self._make(self._algorithm, self._passed)
        self._rollout = Memory(self.options["n_steps"], self.observation_size)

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

    def _observe(self, step: Transition) -> None:
        self._rollout.add(step)
        if self._rollout.added % self._rollout.capacity == 0:
            self._fill_buffer(self._rollout.tensors(np.arange(self._rollout.capacity)))
            with seeded_from(self._rng):
                self.model.train()

    @torch.no_grad()
    def _fill_buffer(self, steps: Transition) -> None:
        policy, buffer = self.model.policy, self.model.rollout_buffer
        values, log_probs, _ = policy.evaluate_actions(steps.observation, steps.action)
        next_values = policy.predict_values(steps.next_observation)[:, 0]
        # The horizon is no part of the problem, so a truncated episode keeps its future value.
        beyond_horizon = self.model.gamma * next_values * (steps.ended & ~steps.terminated)
        buffer.reset()
        buffer.observations[:, 0] = steps.observation.numpy()
        buffer.actions[:, 0, 0] = steps.action.numpy()
        buffer.rewards[:, 0] = (_standardised(steps.reward) + beyond_horizon).numpy()
        buffer.episode_starts[1:, 0] = steps.ended[:-1].numpy()
        buffer.values[:], buffer.log_probs[:, 0] = values.numpy(), log_probs.numpy()
        buffer.full = True
        buffer.compute_returns_and_advantage(next_values[-1:], steps.ended[-1:].numpy())


class PPO(_OnPolicy):
    """Proximal policy optimisation."""

    name = "ppo"
    _algorithm = sb3.PPO
    _passed = (*_OnPolicy._passed, "batch_size", "n_epochs", "clip_range")


class A2C(_OnPolicy):
    """Advantage actor-critic."""

    name = "a2c"
    _algorithm = sb3.A2C


class DQN(_Sb3Agent):
    """Deep Q-learning, with a target network that follows by `tau` at each gradient step."""

    name = "dqn"

    def _build(self) -> None:
        self._make(sb3.DQN, ("gamma",), buffer_size=self.options["memory"])

    @torch.no_grad()
    def _exploit(self, observations: Floats) -> Actions:
        # The target network is an average of recent weights, so it is the less noisy of the two.
        return self.model.q_net_target.q_net(as_tensor(observations)).numpy().argmax(axis=1)

    def _explore(self, observations: Floats) -> Actions:
        return self._sometimes_random(self._exploit(observations), self.options["epsilon"])

    def _observe(self, step: Transition) -> None:
        model, reward = self.model, _standardised(step.reward)
        action = np.array(step.action)
        model.replay_buffer.add(
            step.observation, step.next_observation, action, reward, step.terminated, [{}]
        )
        if self.num_timesteps % self.options["train_freq"] == 0:
            with seeded_from(self._rng):
                model.train(gradient_steps=1, batch_size=self.options["batch_size"])
            polyak_update(
                model.q_net.parameters(), model.q_net_target.parameters(), self.options["tau"]
            )
