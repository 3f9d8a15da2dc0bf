"""The suite's tables and its report."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from isac_gym.evaluation.statistics import bootstrap_interval, with_intervals
from isac_gym.experiments.comparison.plan import ORACLE, Plan
from isac_gym.experiments.suite import findings
from isac_gym.experiments.suite.findings import bracketed
from isac_gym.experiments.suite.scoring import Standing
from isac_gym.experiments.suite.task import BLIND_ORACLE
from isac_gym.viz.report import Preformatted, Section
from isac_gym.viz.scoreboard import scoreboard

COLUMNS = ["task", "agent", "family", "score", "score_low", "score_high"]
_MARKED, _FAILED = "n/a", "failed"
_OTHERS = {"violation_rate": ("Violations (%)", 100), "hypervolume": ("Hypervolume (x1000)", 1000)}


def measures(standings: Sequence[Standing]) -> pd.DataFrame:
    """A row for each task and agent: `COLUMNS`, a note, and the measures behind the score."""
    families = {name: e.family for each in standings for name, e in each.entries.items()}
    rows: list[dict[str, Any]] = []
    for standing in standings:
        task = standing.task.name
        for agent in standing.scores or standing.entries:
            entry = standing.entries[agent]
            score = dict(zip(COLUMNS[3:], standing.scores.get(agent, ()), strict=False))
            behind = with_intervals({"measure": entry.measure, **entry.others})
            who = {"task": task, "agent": agent, "family": entry.family, "note": entry.note}
            rows.append(who | score | behind)
        for agent, note in _notes(standing).items():
            family = families.get(agent, "custom")
            rows.append({"task": task, "agent": agent, "family": family, "note": note})
    table = pd.DataFrame(rows)
    return table.reindex(columns=list(dict.fromkeys([*COLUMNS, *table])))


def overview(standings: Sequence[Standing]) -> pd.DataFrame:
    """Agents against tasks, as text. A star marks a task's leader and those that tie with it."""
    columns = {}
    for standing in standings:
        cells = {
            agent: f"{score.mean:z.2f}" + "*" * (agent in standing.leaders)
            for agent, score in standing.scores.items()
            if _is_shown(standing, agent)
        }
        columns[standing.task.name] = cells | _marks(standing)
    agents = dict.fromkeys(agent for cells in columns.values() for agent in cells)
    # Those that ran on the most tasks come first.
    order = sorted(agents, key=lambda agent: -sum(agent in each for each in columns.values()))
    return pd.DataFrame(columns, order).fillna("").rename_axis("Agent").reset_index()


def exported(standings: Sequence[Standing]) -> dict[str, pd.DataFrame]:
    """Every table, by its caption."""
    tasks = {f"Task {each.task.name}": _task_table(each) for each in standings if each.scores}
    return {"Scores": overview(standings), **tasks}


def sections(
    standings: Sequence[Standing], table: pd.DataFrame, plan: Plan, record: str
) -> list[Section]:
    shown = {(s.task.name, agent) for s in standings for agent in s.scores if _is_shown(s, agent)}
    scores = table[[pair in shown for pair in zip(table.task, table.agent, strict=True)]]
    marks = [(each.task.name, *mark) for each in standings for mark in _marks(each).items()]
    figure = scoreboard(
        scores,
        [each.task.name for each in standings],
        pd.DataFrame(marks, columns=["task", "agent", "mark"]),
    )
    figure.set_gid("suite")
    method = (
        f"Unless a task says otherwise, each agent had {plan.steps:,} simulator calls, where a "
        f"step costs one and a supervised label {len(plan.config.waveforms)}. It was trained with "
        f"{plan.seeds} seed{'s' * (plan.seeds > 1)} and scored on {plan.episodes} held-out "
        "episodes. Bars and brackets are 95% bootstrap intervals over seeds and episodes. A star "
        "marks the best agent that clearly beats the fixed actions, and each agent above 0 that "
        "ties with it: the interval of their paired difference includes zero. "
        f"{_MARKED} marks an agent whose interface cannot serve "
        "the task, and a blank one that was entered for another task only. The oracle knows the "
        "fading and noise, so no agent can quite reach 1."
    )
    others = " ".join(findings.exceptions(standings))
    failures = [
        Preformatted(f"On {each.task.name}: {text}")
        for each in standings
        for text in each.failures.values()
    ]
    return [
        Section(
            "Which family to use", [figure, *findings.advice(standings), *[others] * bool(others)]
        ),
        Section("Scores", [overview(standings), method]),
        *[Section("Failed agents", failures)] * bool(failures),
        *map(_task_section, standings),
        Section("Settings", ["This is run.toml.", Preformatted(record)]),
    ]


def terminal(standings: Sequence[Standing]) -> str:
    table = overview(standings).set_index("Agent").rename_axis(None)
    return "\n".join(
        [
            table.to_string(),
            "\n0 is the best fixed action and 1 the oracle. * leads, or ties for the lead.\n",
            *findings.advice(standings),
            *findings.exceptions(standings),
        ]
    )


def _is_shown(standing: Standing, agent: str) -> bool:
    """The fixed actions and the oracles are the scale, and are left to each task's own table."""
    return agent not in (*standing.fixed, ORACLE, BLIND_ORACLE)


def _marks(standing: Standing) -> dict[str, str]:
    return dict.fromkeys(standing.marked, _MARKED) | dict.fromkeys(standing.failures, _FAILED)


def _notes(standing: Standing) -> dict[str, str]:
    marked = {agent: f"cannot serve: {cause}" for agent, cause in standing.marked.items()}
    return marked | dict.fromkeys(standing.failures, _FAILED)


def _task_table(standing: Standing) -> pd.DataFrame:
    rows = []
    for agent, score in standing.scores.items():
        entry = standing.entries[agent]
        if agent in standing.fixed and agent != standing.baseline:
            continue
        row = {
            "Agent": agent,
            "Family": entry.family,
            "Score": bracketed(score) + "*" * (agent in standing.leaders),
            "Measure": f"{entry.measure.mean():.4f}",
        }
        for name, values in entry.others.items():
            header, scale = _OTHERS[name]
            row[header] = bracketed(bootstrap_interval(scale * values))
        rows.append(row | {"Note": entry.note})
    table = pd.DataFrame(rows)
    return table if table.Note.any() else table.drop(columns="Note")


def _task_section(standing: Standing) -> Section:
    marked = [f"{agent} cannot serve it: {cause}" for agent, cause in standing.marked.items()]
    texts = standing.task.tests, findings.verdict(standing), findings.reference_verdict(standing)
    table = [_task_table(standing)] if standing.scores else []
    return Section(standing.task.name, [*filter(None, texts), *table, *marked])
