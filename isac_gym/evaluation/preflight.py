"""Trying agents and wrappers briefly, so that a slip shows before long work."""

from collections.abc import Sequence
from functools import partial

from isac_gym.config import Config
from isac_gym.evaluation.agent_sources import AgentSource, NoSuchAgent
from isac_gym.evaluation.control_episodes import episode_set
from isac_gym.evaluation.wrapped_scores import behind
from isac_gym.evaluation.wrapping import Wrapper
from isac_gym.jobs.isolation import Errand, run_apart
from isac_gym.jobs.recordings import episode_dataset

_TRIAL_STEPS = 2


def refuse_wrong_wrappers(
    wrappers: Sequence[Wrapper], config: Config, switch_cost: float | None
) -> None:
    """Try them on a few steps."""
    if wrappers:
        few = episode_dataset(1, 0, config.replace(episode_steps=_TRIAL_STEPS), workers=1)
        behind(episode_set(few, switch_cost), wrappers)


def refuse_wrong_agents(sources: Sequence[AgentSource], time_limit_s: float | None) -> None:
    """Catch a misspelt class or option before long work. Other faults show when the agent runs."""
    named = [s for s in sources if isinstance(s.target, str) and (s.is_users or s.options)]
    list(run_apart([Errand(partial(_probe, each), "probe", time_limit_s) for each in named], 1))


def _probe(source: AgentSource) -> None:
    try:
        agent_class = source.load()
    except NoSuchAgent:
        raise
    except (Exception, SystemExit):
        return
    source.check_options(agent_class)
