import re
import shutil
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from typer.testing import CliRunner

import isac_gym
from isac_gym.cli import app
from isac_gym.evaluation.agent_sources import file_name, find_agent
from isac_gym.experiments.comparison import schedule, splits
from isac_gym.experiments.comparison.runs import load_runs
from isac_gym.scenario import FIELDS, SNR, SPEED
from isac_gym.simulation import episode_seeds, sample_scenarios

ENTRANTS = Path(__file__).parents[2] / "entrants.py"
STORED = Path(__file__).parents[2] / "stored" / "comparison-run.json"
ODD_NAMES = ("<script>alert(1)</script>", "=1+1", "/$\\x{$|_&%")
SIZES = ("--steps", 30, "--seeds", 2, "--episodes", 6, "--workers", 1)
TIMES = ["training_time_s", "decision_latency_s"]


def run(*words):
    return CliRunner().invoke(app, ["compare", *map(str, words)], catch_exceptions=False)


def own(*names):
    return [f"{ENTRANTS}:{name}" for name in names]


def numbers(out):
    return pd.read_csv(Path(out, "results.csv")).drop(columns=TIMES)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory, config_file):
    """One comparison of sound agents, failing ones and oddly named ones."""
    out = tmp_path_factory.mktemp("mixed") / "out"
    users = own("Steady", "Greedy", "Peeking", "BadAction", "Crashing", "Quitting", *ODD_NAMES)
    agents = ("--agents", "linucb", "demand-rule", *users)
    return out, run(*agents, *SIZES, "--steps", 705, "--config", config_file, "--out", out)


def test_results_have_every_agent_and_seed_within_the_budget(mixed, held_out):
    table = pd.read_csv(mixed[0] / "results.csv")
    columns = ["agent", "family", "seed", "utility", "regret", "top1_inclusion", "simulator_calls"]
    assert list(table)[:7] == columns
    assert table.groupby("agent").seed.agg(list).tolist() == [[0, 1]] * 14
    rows = table.groupby("agent").first()
    assert rows.simulator_calls[["linucb", "demand-rule", "Steady", "Greedy"]].eq(705).all()
    assert rows.family[["linucb", "Steady", "fixed-sc"]].tolist() == ["bandit", "custom", "fixed"]
    assert rows.regret["oracle"] == rows.shift_regret["oracle"] == 0
    assert rows.utility["Steady"] == rows.utility["fixed-ocdm"]
    assert rows.utility["Steady"] == pytest.approx(held_out.objectives[:, :, 1].sum(-1).mean())
    assert "was stopped" in rows.note["Greedy"]


def test_an_agent_that_looks_ahead_is_listed_as_an_oracle(mixed):
    row = pd.read_csv(mixed[0] / "results.csv").set_index("agent").loc["Peeking"].iloc[0]
    assert (row.family, row.regret, row.decision_calls) == ("oracle", 0, 6 * 5 * 5)


def test_failures_are_named_with_tracebacks_and_left_out(mixed):
    out, result = mixed
    page = (out / "report.html").read_text()
    assert result.exit_code == 1
    for text in ("Agent Crashing (seed 1)", "ZeroDivisionError", "Agent BadAction", "got 7"):
        assert text in result.stderr
        assert text in page
    assert "Agent Quitting" in result.stderr
    assert not {"Crashing", "BadAction", "Quitting"} & set(numbers(out).agent)


def test_names_stay_text(mixed):
    out, result = mixed
    page = (out / "report.html").read_text()
    assert "<script" not in page
    assert "<b>" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert page.count("data:image/png") == 6
    assert all(name in result.stdout for name in ODD_NAMES)
    for table in out.glob("*.csv"):
        assert "'=1+1" in set(pd.read_csv(table).agent)
    assert r"| \<script\>alert(1)\</script\> |" in (out / "tables.md").read_text()
    assert r"/\$\textbackslash{}x\{\$\textbar{}\_\&\% &" in (out / "tables.tex").read_text()
    assert [path.name for path in out.parent.iterdir()] == ["out"]
    assert len(list(out.glob("models/*/seed-0/action.txt"))) == 3


def test_differences_are_paired(mixed):
    differences = pd.read_csv(mixed[0] / "differences.csv")
    episodes = pd.read_csv(mixed[0] / "per_episode.csv").groupby("agent").regret.mean()
    final = differences[differences.budget == 705]
    expected = episodes[final.reference].to_numpy() - episodes[final.agent].to_numpy()
    assert final.regret_drop.to_numpy() == pytest.approx(expected)
    itself = final[final.agent == final.reference]
    assert "demand-rule" in set(itself.agent)
    assert not itself[["regret_drop_low", "regret_drop_high"]].to_numpy().any()


def test_a_tie_is_called_a_tie(mixed):
    rows = (mixed[0] / "tables.md").read_text().split("###")[2].splitlines()
    cells = [cell.strip() for row in rows[4:] for cell in row.split(" | ")[1:]]
    ends = {cell: re.findall(r"[-+][\d.]+", cell)[1:] for cell in cells if "[" in cell}
    spans_zero = {cell for cell, (low, high) in ends.items() if float(low) < 0 < float(high)}
    clear = {cell for cell, (low, high) in ends.items() if float(low) * float(high) > 0}
    assert spans_zero
    assert all("tie" in cell for cell in spans_zero)
    assert not any("tie" in cell for cell in clear)


def test_every_family_logs_the_same_tags_and_the_curves(mixed):
    logs = {
        path.parent.name: EventAccumulator(str(path)).Reload()
        for path in mixed[0].glob("tensorboard/*/seed-1")
    }
    assert len(logs) == 14
    tags = {name: frozenset(log.Tags()["scalars"]) for name, log in logs.items()}
    assert tags["linucb"] == tags["demand-rule"] == tags["Steady"]
    assert tags["oracle"] == tags["fixed-sc"] == {t for t in tags["linucb"] if t[:5] == "eval/"}
    steps = [event.step for event in logs["demand-rule"].Scalars("train/utility")]
    assert steps == [*range(100, 701, 100), 705]
    curve = pd.read_csv(mixed[0] / "curves_per_seed.csv").query("agent == 'linucb' and seed == 1")
    events = logs["linucb"].Scalars("eval/regret")
    assert [event.step for event in events] == curve.simulator_calls.tolist() == [700, 705]
    assert [event.value for event in events] == pytest.approx(curve.regret.tolist())


def test_a_saved_model_and_live_training_both_give_the_reported_score(mixed, config):
    reported = numbers(mixed[0]).query("agent == 'linucb' and seed == 1").regret.item()
    saved = isac_gym.load_agent(mixed[0] / "models" / "linucb" / "seed-1")
    live = type(saved)(saved.env, seed=1).learn(705)
    for agent in (saved, live):
        assert isac_gym.evaluate(agent, 6).regret == pytest.approx(reported)


@pytest.mark.usefixtures("no_figures")
def test_an_interrupted_run_resumes_and_a_finished_one_is_kept(config_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ("--agents", "linucb", *SIZES, "--config", config_file)
    save = schedule.save_runs

    def interrupt_after_linucb(path, kept):
        if "linucb" not in path.name:
            raise KeyboardInterrupt
        save(path, kept)

    with monkeypatch.context() as patch:
        patch.setattr(schedule, "save_runs", interrupt_after_linucb)
        assert run(*command).exit_code != 0
    assert not Path("results/compare/results.csv").exists()
    assert "2 of 12 runs are finished" in run(*command).stderr

    first = Path("results/compare/results.csv").read_bytes()
    assert run("--config", "results/compare/run.toml", "--workers", 1).exit_code == 0
    assert numbers("results/compare-2").equals(numbers("results/compare"))
    assert "--overwrite" in run(*command, "--seed", 1, "--out", "results/compare").stderr
    assert Path("results/compare/results.csv").read_bytes() == first


@pytest.mark.usefixtures("no_figures")
def test_an_edited_agent_is_trained_again(config_file, tmp_path):
    file = Path(shutil.copy(ENTRANTS, tmp_path))
    command = ("--agents", f"{file}:Steady", *SIZES, "--config", config_file, "--out", tmp_path)
    run(*command)
    file.write_text(file.read_text().replace("env, [], 1", "env, [], 4"))
    assert "10 of 12 runs are finished" in run(*command).stderr
    utility = numbers(tmp_path).groupby("agent").utility.mean()
    assert utility["Steady"] == utility["fixed-sc"]


@pytest.mark.usefixtures("no_figures")
def test_undoing_an_edit_does_not_leave_the_edited_model(config_file, tmp_path):
    file, original = tmp_path / "mine.py", ENTRANTS.read_text()
    command = ("--agents", f"{file}:Saving", *SIZES, "--config", config_file, "--out", tmp_path)
    saved = []
    for code in (original, original.replace("str(self.action)", "'4'"), original):
        file.write_text(code)
        run(*command)
        saved.append((tmp_path / "models/Saving/seed-0/action.txt").read_text())
    assert saved[0] == saved[2] != saved[1]


@pytest.mark.usefixtures("no_figures")
def test_an_edited_objective_is_trained_on_again(config, tmp_path, capsys):
    for objective in (lambda m: (0, 1 - m["outage"], 0), lambda m: (0, m["outage"], 0)):
        changed = config.replace(objective=objective)
        plan = isac_gym.Plan(agents=["linucb"], steps=10, seeds=1, episodes=2, config=changed)
        isac_gym.compare(plan, tmp_path, workers=1)
    assert "Resuming" not in capsys.readouterr().err


@pytest.mark.usefixtures("no_figures")
def test_the_simulator_is_closed_to_batches_and_base_agents(config, tmp_path):
    steady, peeking = (find_agent(name).load() for name in own("Steady", "Peeking"))

    class Stepping(steady):
        predicts_batches = True

        def predict(self, observation, **_):
            self.env.step(0)

    class PeekingBase(peeking):
        utilities = None

    entrants = {"agents": [Stepping], "base_agents": [PeekingBase], "switch_cost": 0.2}
    plan = isac_gym.Plan(**entrants, steps=10, seeds=1, episodes=2, config=config)
    failures = isac_gym.compare(plan, tmp_path, workers=1).failures
    assert "must not call step()" in failures["Stepping"]
    assert "calls outcome() in predict" in failures["cost-blind"]


def test_training_episodes_from_numpy_can_be_recorded():
    plan = isac_gym.Plan(config=isac_gym.control_config(), training_episodes=np.int64(3))
    assert type(plan.options()["training_episodes"]) is int


def test_a_plan_takes_a_trace_as_text_and_sizes_from_numpy():
    options = isac_gym.Plan(trace="drive.csv", steps=np.int64(5)).options()
    assert (options["trace"], type(options["steps"])) == (Path("drive.csv"), int)


@pytest.mark.usefixtures("no_figures")
def test_workers_agree_with_one_process_and_outlive_an_agent_that_kills_one(config_file, tmp_path):
    options = (*SIZES, "--seeds", 1, "--config", config_file, "--cache", tmp_path / "cache")
    run("--agents", *own("Steady"), *options, "--out", tmp_path / "one")
    result = run("--agents", *own("Dying", "Steady"), *options, "--workers", 2, "--out", tmp_path)
    assert result.exit_code == 1
    assert "Agent Dying (seed 0) ended its process" in result.stderr
    assert numbers(tmp_path).equals(numbers(tmp_path / "one"))


def test_the_switching_env_has_its_baselines(config_file, tmp_path):
    result = run(
        *("--env", "ISACWaveformSwitching-v0", "--switch-cost", 0.5, "--agents", "a2c"),
        *("--base-agents", "linucb", "squarecb", *SIZES, "--config", config_file),
        # With fewer validation episodes, there may be no switch to tune a margin on.
        *("--episodes", 12, "--out", tmp_path),
    )
    assert result.exit_code == 0, result.output
    means = numbers(tmp_path).groupby("agent").mean(numeric_only=True)
    assert means.utility["oracle"] == means.utility.max()
    assert means.regret["oracle"] == 0
    assert means.switch_rate["hysteresis"] < means.switch_rate["cost-blind"]
    references = set(pd.read_csv(tmp_path / "differences.csv").reference)
    assert {"cost-blind", "hysteresis"} <= references


@pytest.mark.usefixtures("no_figures")
def test_a_trace_is_split_in_time(config, config_file, tmp_path):
    rows = sample_scenarios(episode_seeds(0, 100), config)
    rows[:, SNR] = np.arange(100) / 4
    plan = isac_gym.Plan(steps=120, seeds=2, config=config, switch_cost=0.2)
    split = splits.trace_splits(plan, splits.trace_parts(rows, True), workers=1)

    def used(episodes):
        return set((4 * episodes.recording.scenarios[..., SNR]).ravel())

    assert used(split.training[0]) == used(split.training[1]) == set(range(54))
    assert used(split.validation) == set(range(55, 70))
    assert used(split.held_out) == set(range(70, 100))

    pd.DataFrame(rows, columns=FIELDS).drop(columns="speed_mps").to_csv(tmp_path / "trace.csv")
    options = ("--trace", tmp_path / "trace.csv", "--config", config_file, "--out", tmp_path)
    assert run("--agents", "linucb", *SIZES, *options, "--set", "speed_mps=3").exit_code == 0
    other = run("--config", tmp_path / "run.toml", "--set", "speed_mps=4", "--out", tmp_path)
    assert "other settings" in other.stderr
    assert "shift_regret" not in numbers(tmp_path)


def test_the_shift_lies_beyond_training(config):
    shifted = sample_scenarios(episode_seeds(0, 50), splits.shifted_config(config))
    assert shifted[:, SPEED].min() > 0.9 * config.ranges.speed_mps[1]


def test_an_agent_file_travels_to_a_worker_that_lacks_it(tmp_path):
    file = Path(shutil.copy(ENTRANTS, tmp_path))
    sent = cloudpickle.dumps(find_agent(f"{file}:Steady"))
    file.unlink()
    assert cloudpickle.loads(sent).load().__name__ == "Steady"


@pytest.mark.parametrize("name", ["..", "../up", "a/b", "-rf", "x" * 300])
def test_a_name_becomes_one_harmless_file_name(name):
    assert re.fullmatch(r"\w[\w-]{0,69}", file_name(name))
    assert file_name(name) != file_name(name + "?")


def test_agents_of_one_name_are_told_apart():
    plan = isac_gym.Plan(agents=["ppo", "stable_baselines3:PPO", "ppo", "oracle"])
    assert [source.name for source in plan.entrants[:3]] == [
        "ppo",
        "stable_baselines3:PPO",
        "fixed-ofdm",
    ]
    assert {"score-selector", "demand-rule", "pareto-ucb"} < set(isac_gym.Plan().agents)
    assert "preference-dqn" in isac_gym.Plan(switch_cost=0.2).agents


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--agents", "linucv"], "Did you mean 'linucb'"),
        (["--agents", "absent.py:Agent"], "absent.py: No such file"),
        (["--agents", "absent_module:Agent"], "no module"),
        (["--agents", f"{ENTRANTS}:Stedy"], "defines no Stedy"),
        (["--agents", "mine.py"], "mine.py:MyAgent"),
        (["--steps", 0], "steps must be"),
        (["--steps", 10**7], "intervals to simulate"),
        (["--env", "ISACWaveform-v0", "--switch-cost", 0.1], "--switch-cost needs"),
        (["--switch-cost", 20], "switch_cost must be"),
    ],
)
def test_bad_options_are_refused_before_any_work(tmp_path, words, message):
    result = run(*words, "--out", tmp_path / "out")
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert not (tmp_path / "out").exists()


def test_the_stored_run_opens_and_a_truncated_one_does_not(tmp_path):
    (stored,) = load_runs(STORED).runs
    assert (stored.agent, stored.simulator_calls) == ("linucb", [30])
    assert stored.actions == [[[0, 1, 2], [4, 4, 3]]]
    (tmp_path / "cut.json").write_bytes(STORED.read_bytes()[:50])
    with pytest.raises(ValueError, match="damaged"):
        load_runs(tmp_path / "cut.json")
