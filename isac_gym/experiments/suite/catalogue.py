"""The tasks that ship, and the suite's default sizes."""

from pathlib import Path
from typing import Any

from isac_gym.checks import check_choice
from isac_gym.config.config import CUSTOM_PREFIX
from isac_gym.config.serial import control_config
from isac_gym.envs.reports import NoisyReports
from isac_gym.experiments.comparison.plan import COST_BLIND, HYSTERESIS, ORACLE, RULE, Plan
from isac_gym.experiments.comparison.splits import shifted_config
from isac_gym.experiments.suite.task import BLIND_ORACLE, Reference, Task, read_task

_ONE_OF_EACH = ("score-selector", "linucb", "dqn")
DEFAULT = {
    "agents": ("score-selector", "random-forest", "linucb", "neural-linear", "dqn", "ppo"),
    "steps": 10_000,
    "seeds": 3,
    "episodes": 60,
}
QUICK = {"agents": _ONE_OF_EACH, "steps": 1500, "seeds": 3, "episodes": 16}


def _control_sizes(suite: Plan) -> dict[str, int]:
    """Its steps teach slowly and replay quickly, while its episodes take long to simulate."""
    episodes = max(suite.episodes // 3, 2)
    return {"steps": 5 * suite.steps, "episodes": episodes, "training_episodes": episodes}


_SHIPPED = (
    Task(
        name="few-calls",
        when="calls are scarce",
        tests="Learning from 700 simulator calls.",
        plan={"steps": 700},
        reference=Reference("linucb", "linucb", {"plan": {}}, "with the full budget"),
    ),
    Task(
        name="shift",
        when="conditions shift",
        tests="Speeds up to 1.5 times, and delay spreads up to 3 times, the highest in training.",
        change=shifted_config,
        reference=Reference(
            "linucb", "linucb", {"config": shifted_config, "change": {}}, "trained on those ranges"
        ),
    ),
    Task(
        name="reports",
        when="reports are noisy",
        tests="The SNR, spreads and speed are reported 5 intervals late, with errors of 2 dB in "
        "the SNR and about 30% in the others. Demand and bandwidth are known exactly.",
        plan={"wrappers": [NoisyReports]},
        reference=Reference("score-selector", "score-selector", {"plan": {}}, "seeing the true z"),
    ),
    Task(
        name="drift",
        when="the cell drifts",
        tests="After training, neighbouring cells switch off and this one reaches 1 km, which z "
        "does not show. Agents go on learning, and are scored on all that they play. A station in "
        "service can try only one waveform an interval, so an agent that needs labels is frozen.",
        change={"cell_radius_m": 1000},
        online=True,
        reference=Reference("linucb(forgetting=0.999)", "score-selector"),
    ),
    Task(
        name="constrained",
        when="outage is limited",
        tests="A step with over 5% of the data users in outage earns nothing. Agents are told so "
        'by info["cost"], and one of each family also runs inside the Lagrangian learner. '
        "blind-oracle knows the fading and noise, and ignores the limit.",
        plan={"constraints": ["outage<=0.05"]},
        agents=[f"lagrangian(agent={name})" for name in _ONE_OF_EACH],
        reference=Reference(ORACLE, BLIND_ORACLE),
    ),
    Task(
        name="preferences",
        when="preferences vary",
        tests="One trained agent serves 15 weightings of the objectives, given as "
        "predict(..., preference=weights). The measure is the expected utility over them. "
        "blind-oracle knows the fading and noise, and always acts on equal weights.",
        preferences=[(s / 4, c / 4, (4 - s - c) / 4) for s in range(5) for c in range(5 - s)],
        agents=["preference-dqn"],
        reference=Reference("preference-dqn", BLIND_ORACLE),
    ),
    Task(
        name="switching",
        when="switching costs",
        tests="A change of waveform loses 20% of the interval. cost-blind is the better of linucb "
        "and score-selector on validation episodes, and hysteresis adds a margin tuned on them.",
        plan={"switch_cost": 0.2, "base_agents": ["linucb", "score-selector"]},
        agents=["preference-dqn"],
        reference=Reference(HYSTERESIS, COST_BLIND),
    ),
    Task(
        name="control",
        when="effort pays later",
        tests="ISACControl-v0, with five times the calls and a third of the episodes. The measure "
        "is the share of users served. The oracle is a plan made in hindsight, which is no bound.",
        plan=_control_sizes,
        config=control_config,
        agents=[RULE],
        reference=Reference("factored-q", "factored-q(gamma=0)"),
    ),
)
TASKS = {task.name: task for task in _SHIPPED}


def find_task(task: Any) -> Task:
    """A `Task`, the name of one that ships, or a TOML file."""
    if isinstance(task, Task):
        return task
    if str(task).startswith(CUSTOM_PREFIX):
        raise ValueError("this run's task was given from Python, so only its script can repeat it")
    if str(task).lower().endswith(".toml"):
        return read_task(Path(task))
    return TASKS[check_choice("a task", task, TASKS)]
