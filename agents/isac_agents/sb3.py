"""Stable-Baselines3's PPO, A2C, DQN and SAC with tuned defaults, trained by SB3's own `learn`."""

from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv
from stable_baselines3.dqn.policies import DQNPolicy

from isac_agents.base import Actions, Learner
from isac_agents.features import Floats
from isac_agents.forms import own_form
from isac_agents.networks import (
    MID_SCORE,
    REWARD_SCALE,
    annealed_rate,
    drawing_from,
    seeded_from,
    torch_generator,
    weights_of,
)
from isac_agents.storage import Arrays


class _OneEnv(DummyVecEnv):
    """Shows SB3 an env in the action form that its algorithm needs, with a scalar reward."""

    def __init__(self, env: gym.Env[Any, Any], form: Any, members: list[Any]) -> None:
        super().__init__([lambda: env])
        self.action_space, self._form, self._members = form.space, form, members

    def step_wait(self) -> Any:
        # SB3's own version deep-copies `info`, which takes longer than a replayed step.
        env, action = self.envs[0], self._members[self._form.index(self.actions[0])]
        observation, reward, terminated, truncated, info = env.step(action)
        info = {**info, "TimeLimit.truncated": truncated and not terminated}
        if ended := terminated or truncated:
            info["terminal_observation"] = observation
            observation, self.reset_infos[0] = env.reset()
        rewards = np.array(reward, ndmin=1).sum(keepdims=True).astype(np.float32)
        return np.array([observation]), rewards, np.array([ended]), [info]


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
            **settings.pop("policy_kwargs", {}),
        }
        self._form = own_form(self.description, self.arms, self.action_form)
        with seeded_from(self._rng):
            self.model = algorithm(
                policy,
                _OneEnv(self.env, self._form, self._members),
                learning_rate=lambda _: annealed_rate(self),
                policy_kwargs=network,
                device="cpu",
                **{name: self.options[name] for name in passed},
                **settings,
            )
        self.model.set_logger(Logger(None, []))
        # SB3 sets the mode of every layer at every step, and none of these layers has a mode.
        self.model.policy.set_training_mode = lambda mode: None

    def _take_steps(self, count: int) -> None:
        if self._generator is None:
            self._generator = torch_generator(self._rng)
            # A reloaded agent goes on to new episodes.
            self.model.env.seed(self.seed + self.num_timesteps)
            # DQN explores by sampling this space.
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

    def _exploit(self, observations: Floats) -> Actions:
        return self._ask(observations, deterministic=True)[0]

    def _explore(self, observations: Floats) -> Actions:
        with seeded_from(self._rng):
            return self._ask(observations, deterministic=False)[0]

    def _ask(self, observations: Floats, **arguments: Any) -> tuple[Actions, Any]:
        """The flat actions and the recurrent state that SB3's policy gives."""
        shaped = observations.reshape(-1, *self._shape).astype(np.float32)
        actions, state = self.model.policy.predict(shaped, **arguments)
        return np.array([self._form.index(action) for action in actions]), state

    def _arrays(self) -> Arrays:
        return weights_of(self.model.policy)


class WaitingBuffer(RolloutBuffer):
    """Keeps an unfinished rollout for the next `learn`."""

    def reset(self) -> None:
        if self.full or not self.pos:
            super().reset()


class ToBudget(OnPolicyAlgorithm):
    """Pauses a rollout at the budget. Stopping it from a callback would discard its steps."""

    def collect_rollouts(
        self, env: Any, callback: Any, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        wanted = n_rollout_steps - rollout_buffer.pos % n_rollout_steps
        steps = min(wanted, self._total_timesteps - self.num_timesteps)
        return super().collect_rollouts(env, callback, rollout_buffer, steps) and steps == wanted


class _PPO(ToBudget, sb3.PPO):  # type: ignore[misc]
    pass


class _A2C(ToBudget, sb3.A2C):  # type: ignore[misc]
    pass


class _QuickDraws(ActorCriticPolicy):
    """Draws a rollout's actions without building torch's distributions, in half the time."""

    def forward(self, obs: Any, deterministic: bool = False) -> Any:
        if deterministic:
            return super().forward(obs, deterministic)
        actor, critic = self.mlp_extractor(obs.flatten(1).float())
        logits = self.action_net(actor)
        sizes = getattr(self.action_dist, "action_dims", logits.shape[1])
        noisy = logits - torch.empty_like(logits).exponential_().log()
        drawn = [part.argmax(1, keepdim=True) for part in noisy.split(sizes, 1)]
        parts = zip(logits.split(sizes, 1), drawn, strict=True)
        log_chance = sum(part.log_softmax(1).gather(1, index)[:, 0] for part, index in parts)
        return torch.cat(drawn, 1).squeeze(1), self.value_net(critic), log_chance


class _OnPolicy(_Sb3Agent):
    action_form = "multi"
    _algorithm: ClassVar[Any]
    _passed: ClassVar[tuple[str, ...]] = ("gamma", "gae_lambda", "n_steps", "ent_coef")

    def _build(self) -> None:
        self._make(self._algorithm, _QuickDraws, self._passed, rollout_buffer_class=WaitingBuffer)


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

    #: SB3 would search the weights for it at every step.
    device = torch.device("cpu")

    def _predict(self, obs: Any, deterministic: bool = True) -> torch.Tensor:
        return self.q_net_target(obs).argmax(dim=1)


class _OffPolicy(_Sb3Agent):
    def _make_off_policy(self, algorithm: Any, policy: Any, *passed: str, **settings: Any) -> None:
        self._make(
            algorithm,
            policy,
            ("gamma", "batch_size", "tau", *passed),
            buffer_size=self.options["memory"],
            learning_starts=0,
            # SB3 stops only between rollouts, so each is one step, and `_on_step` spaces training.
            train_freq=1,
            **settings,
        )

    def _on_step(self, rewards: Floats) -> None:
        self.model.gradient_steps = int((self.num_timesteps + 1) % self.options["train_freq"] == 0)
        super()._on_step(rewards)


class DQN(_OffPolicy):
    """Deep Q-learning, with a target network that follows by `tau` at each gradient step."""

    name = "dqn"
    predicts_batches = True

    def _build(self) -> None:
        epsilon = self.options["epsilon"]
        self._make_off_policy(
            sb3.DQN,
            _TargetActs,
            target_update_interval=self.options["train_freq"],
            exploration_initial_eps=epsilon,
            exploration_final_eps=epsilon,
        )
        self.model.exploration_rate = epsilon

    def _explore(self, observations: Floats) -> Actions:
        return self._sometimes_random(self._exploit(observations), self.options["epsilon"])


class SAC(_OffPolicy):
    """Soft actor-critic, on the box form of the actions, with a fixed entropy weight."""

    name = "sac"
    predicts_batches = True
    action_form = "box"

    def _build(self) -> None:
        self._make_off_policy(sb3.SAC, "MlpPolicy", "ent_coef")
