import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import isac_gym
from isac_gym import Reference, Task
from isac_gym.cli import app
from isac_gym.experiments.suite.catalogue import TASKS, find_task

AGENTS = Path(__file__).with_name("suite_agents.py")
SIZES = ("--steps", 40, "--seeds", 2, "--episodes", 6, "--workers", 1)
CONFIG = {"num_users": 3, "episode_steps": 5}
MINE = """
when = "<b>the band</b> is narrow"
plan = { constraints = ["outage<=0.2"] }
change.ranges.bandwidth_hz = [5e6, 6e6]
reference = { ahead = "oracle", behind = "linucb" }
"""
COSTLY = 'when = "changes cost"\nplan = { switch_cost = 0.2, base_agents = ["linucb"] }'


def run(*words):
    return CliRunner().invoke(app, ["suite", *map(str, words)], catch_exceptions=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    (folder / "narrow.toml").write_text(MINE)
    (folder / "cell.toml").write_text("num_users = 3\nepisode_steps = 5\n")
    (folder / "costly.toml").write_text(COSTLY)
    (folder / "two.toml").write_text('when = "weights vary"\npreferences = [[1,0,0], [0,1,0]]\n')
    tasks = ["shift", *sorted({*folder.glob("*.toml")} - {folder / "cell.toml"})]
    out = folder / "out"
    agents = ("--agents", "linucb", f"{AGENTS}:OnlyZ")
    result = run(*agents, "--tasks", *tasks, *SIZES, "--config", folder / "cell.toml", "--out", out)
    assert result.exit_code == 0, result.output
    return out, result, (*agents, "--config", out / "run.toml", "--workers", 1, "--out", out)


def test_zero_is_the_best_fixed_action_and_one_the_oracle(finished):
    table = pd.read_csv(finished[0] / "suite.csv")
    assert list(table) == ["task", "agent", "family", "score", "score_low", "score_high"]
    assert set(table.task) == {"shift", "narrow", "costly", "two"}
    ends = ["score", "score_low", "score_high"]
    assert (table[table.agent == "oracle"][ends] == 1).all(axis=None)
    assert (table[table.family == "fixed"].groupby("task").score.max() == 0).all()
    scored = table.dropna()
    assert (scored.score <= 1).all()
    assert scored.score.between(scored.score_low, scored.score_high).all()


def test_a_score_is_that_of_the_same_agent_under_evaluate(finished):
    from isac_agents import LinUCB
    from isac_gym.envs.single import ISACWaveformEnv
    from isac_gym.experiments.comparison.splits import shifted_config

    config = isac_gym.Config(**CONFIG)
    agents = [LinUCB(ISACWaveformEnv(config), seed).learn(40) for seed in (0, 1)]
    shifted = ISACWaveformEnv(shifted_config(config))
    utility = sum(isac_gym.evaluate(agent, 6, env=shifted).utility for agent in agents) / 2
    rows = pd.read_csv(finished[0] / "measures.csv").query("task == 'shift'").set_index("agent")
    fixed, best = rows.measure[rows.family == "fixed"].max(), rows.measure["oracle"]
    assert rows.score["linucb"] == pytest.approx((utility - fixed) / (best - fixed))


def test_an_agent_is_marked_where_its_interface_cannot_serve(finished):
    rows = pd.read_csv(finished[0] / "measures.csv").query("agent == 'OnlyZ'").set_index("task")
    assert set(rows.index[rows.score.isna()]) == {"costly", "two"}
    assert "takes no preference" in rows.note["two"]
    assert "cannot serve: ValueError" in rows.note["costly"]
    assert "failed" not in finished[1].output


def test_the_report_opens_with_a_picture_and_three_sentences(finished):
    out, result, _ = finished
    page = (out / "report.html").read_text()
    opening = page.split("<h2")[1]
    assert opening.index("<img") < opening.index("<p>")
    sentences = re.findall("<p>(.*)</p>", opening)[:3]
    for sentence, family in zip(sentences, ("selector", "bandit", "reinforcement"), strict=True):
        assert family in sentence.lower()
    assert "This run has no score for reinforcement learning." in result.stdout
    assert "<b>" not in page
    assert b"/FontFile2" in (out / "figures" / "suite.pdf").read_bytes()
    assert r"\label{tab:suite-scores}" in (out / "tables.tex").read_text()


def test_the_saved_run_resumes(finished):
    out, _, again = finished
    before = (out / "suite.csv").read_bytes()
    kept = {path: path.stat().st_mtime_ns for path in out.glob("tasks/**/*.json")}
    assert f"Resuming: {len(kept)} of" in run(*again).stderr
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert (out / "suite.csv").read_bytes() == before


def test_a_blind_oracle_shows_what_a_limit_costs(finished):
    rows = pd.read_csv(finished[0] / "measures.csv").query("task == 'narrow'").set_index("agent")
    assert rows.violation_rate["blind-oracle"] > rows.violation_rate["oracle"]
    assert rows.score["blind-oracle"] < 1


def test_the_control_task_is_scaled_by_its_best_fixed_action(tmp_path):
    task = replace(TASKS["control"], agents=(), reference=None)
    sizes = {"steps": 10, "seeds": 1, "episodes": 6, "workers": 1}
    config = {"num_users": 4, "episode_steps": 12}
    done = isac_gym.suite(["linucb", f"{AGENTS}:OnlyZ"], task, tmp_path, config=config, **sizes)
    scores = done.scores.set_index("agent").score
    assert not done.failures
    assert list(done.standings[0].marked) == ["OnlyZ"]
    assert (scores["best-fixed"], scores["oracle"]) == (0, 1)
    assert scores["sleep"] < 0
    assert scores["linucb"] <= 1


def test_a_fault_is_a_failure_and_the_others_go_on(tmp_path):
    task = Task(name="mine", when="it is mine", online=True, change={"cell_radius_m": 300})
    sizes = {"steps": 20, "seeds": 1, "episodes": 4, "config": CONFIG, "workers": 1}
    done = isac_gym.suite(["linucb", "demand-rule", f"{AGENTS}:Faulty"], task, tmp_path, **sizes)
    assert "ValueError: a slip" in done.failures["mine", "Faulty"]
    entries = done.standings[0].entries
    assert (entries["linucb"].note, entries["demand-rule"].note) == ("", "frozen")
    assert "only its script" in run("--tasks", "custom:mine").stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "when must be text"),
        ('when = "x"\nonlin = true', "online"),
        ('when = "x"\nname = "../up"', "a task's name"),
        ('when = "x"\nplan.seeds = 1', "a key of plan"),
        ('when = "x"\nplan.wrappers = ["os.system"]', "must be a callable"),
        ('when = "x"\nagents = ["mine.py:A"]', "only installed agents"),
        ('when = "x"\nplan.base_agents = ["os:A"]', "only installed agents"),
        ('when = "x"\nreference = { ahead = "os:A", behind = "linucb" }', "only installed agents"),
        ('when = "x"\nreference = { ahead = "linucb" }', "behind must be text"),
        ('when = "x"\nchange.waveforms = ["sc"]', "keep the waveforms"),
        ('when = "x"\nchange = 3', "change must be a table"),
        ('when = "x"\nonline = true\npreferences = [[1, 1, 1]]', "cannot be online"),
        ("when = ", "mine.toml"),
    ],
)
def test_a_wrong_task_is_refused_before_any_work(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    result = run("--tasks", tmp_path / "mine.toml", "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert cause in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_manuals_task_is_valid(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "suite.md").read_text()
    (tmp_path / "narrow.toml").write_text(re.search("```toml(.*?)```", page, re.DOTALL)[1])
    task = find_task(tmp_path / "narrow.toml")
    plan = task.planned(isac_gym.Plan(agents="dqn"))
    assert (task.name, plan.steps, plan.config.num_users) == ("narrow", 2000, 10)
    assert task.tested(plan).ranges.bandwidth_hz == (2e6, 5e6)


def test_a_reference_may_not_move_the_scored_episodes(tmp_path):
    moved = Reference("linucb", "linucb", {"config": {"num_users": 3}})
    with pytest.raises(ValueError, match="the task's own episodes"):
        isac_gym.suite(tasks=Task(name="a", when="a", reference=moved), out=tmp_path)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_each_shipped_task_has_a_reference_among_its_rows(task):
    plan = task.planned(isac_gym.Plan(agents="linucb"))
    names = {source.name for source in plan.entrants}
    assert set(task.reference.entered) <= names
    eased = task.eased() or task
    assert eased.tested(eased.planned(isac_gym.Plan(agents="linucb"))) == task.tested(plan)
