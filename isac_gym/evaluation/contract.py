"""`isac_gym.check_agent`: whether an agent can be compared fairly."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from isac_gym.checks import check_count
from isac_gym.config.serial import any_env_config
from isac_gym.evaluation.agent_sources import find_agent
from isac_gym.evaluation.control_episodes import episode_set
from isac_gym.evaluation.entering import Schooling
from isac_gym.evaluation.episode_set import Actions
from isac_gym.evaluation.forms import action_form_of
from isac_gym.evaluation.generators import global_generators_kept
from isac_gym.evaluation.metering import MeteredEnv
from isac_gym.evaluation.pacing import PacedSelector
from isac_gym.evaluation.plain_sb3 import is_inherited_from_sb3
from isac_gym.evaluation.playing import play, play_in_order
from isac_gym.evaluation.reserved import held_out_episodes
from isac_gym.evaluation.saved_agents import agent_files, can_save, load_agent, write_files
from isac_gym.evaluation.training import MAX_STEPS, learn_within_budget
from isac_gym.evaluation.wrapping import constraining
from isac_gym.jobs.recordings import episode_dataset

_EPISODE_STEPS = 20


@global_generators_kept()
def check_agent(
    agent: Any,
    *,
    steps: int = 200,
    config: Any = None,
    switch_cost: float | None = None,
    constraints: Sequence[str] = (),
) -> None:
    """Train an agent's class (or its name, as `--agents` takes it) briefly and test its conduct.

    It must keep to its budget, go on learning when asked again, return valid actions, decide
    without the simulator, repeat itself given the same seed, and, if it claims to, take batches
    and act the same after `save` and `load`. A breach raises `AssertionError`, and a bad action
    `ValueError`; the agent's own errors pass through. `constraints` are as in `Plan`, and
    `config=isac_gym.control_config()` checks it on the control env.
    """
    source = find_agent(agent)
    agent_class = source.load()
    source.check_options(agent_class)
    config = any_env_config(config).replace(episode_steps=_EPISODE_STEPS)
    episodes = 2 * (check_count("steps", steps, 1, MAX_STEPS) // _EPISODE_STEPS + 1)
    # The control env's are slow to record, and can be played again with new traffic.
    fresh: dict[str, Any] = {"fresh": True} if config.control else {}
    recording = episode_dataset(2 if fresh else episodes, 0, config, workers=1)
    bare = episode_set(recording, switch_cost)
    schooling = Schooling.of(replace(bare, wrappers=constraining(constraints), **fresh), bare)
    form = action_form_of(schooling.env_for(agent_class).unwrapped)
    held_out = episode_set(held_out_episodes(2, 0, config, workers=1), switch_cost).in_form(form)

    def require(condition: Any, rule: str) -> None:
        if not condition:
            raise AssertionError(f"{source.name} breaks the agent contract: {rule}")

    def actions_of(policy: Any, env: MeteredEnv) -> Actions:
        return play_in_order(policy, held_out, env.showing)

    first, twin = (schooling.train(agent_class, 0, steps, **source.options) for _ in range(2))
    # SB3 finishes its rollout whatever it is asked for, and takes no harm from being stopped.
    may_overshoot = is_inherited_from_sb3(first.agent, "learn")
    budget_rule = (
        "learn(n) must spend at most n simulator calls, "
        f"where a step costs 1 and outcome() costs {len(first.env.description.actions)}"
    )
    require(may_overshoot or not first.cut_short, budget_rule)
    actions = actions_of(first.agent, first.env)
    require(
        first.family == "oracle" or not first.env.decision_calls,
        "predict must not call outcome(), unless its family is 'oracle'",
    )
    require(
        np.array_equal(actions, actions_of(twin.agent, twin.env)),
        "the same seed must give the same actions",
    )
    require(
        np.array_equal(actions, actions_of(first.agent, first.env)),
        "predict(deterministic=True) must repeat its actions on the same episodes",
    )
    require(
        np.array_equal(actions, play(first.agent, held_out, first.env.showing)),
        "with predicts_batches, a batch must give the actions that its rows give one by one",
    )
    if can_save(first.agent):
        with TemporaryDirectory() as scratch:
            directory = Path(scratch, "agent")
            env = MeteredEnv(schooling.env_for(agent_class), 0, 0)
            write_files(directory, agent_files(first.agent, source, config, switch_cost))
            reloaded = actions_of(load_agent(directory, env, agent_class), env)
        require(np.array_equal(actions, reloaded), "it must act the same after save and load")
    twin.env.budget += steps
    learner = twin.agent.selector if isinstance(twin.agent, PacedSelector) else twin.agent
    require(learn_within_budget(learner, twin.env) or may_overshoot, budget_rule)
