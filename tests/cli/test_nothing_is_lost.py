"""Users' files survive every command, and a stored file runs no code."""

import shlex
import shutil
from pathlib import Path

import pytest

from isac_gym.experiments import datasets

STORED = Path(__file__).parents[1] / "stored"
SAVING = shlex.quote(f"{STORED.parent}/entrants.py:Saving")
TRAIN = "train --steps 20 --episodes 2 --config small.toml"
DATASET = "dataset --scenarios 3 --config small.toml --workers 1"
SELECT = (
    "select --rho-s 0.2 --rho-c 0.5 --rho-sc 0.3 --snr-db 18 --delay-spread-s 8e-8 --workers 1 "
    "--doppler-spread-hz 900 --bandwidth-hz 4e7 --speed-mps 15 --config small.toml"
)


def put(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("# mine")
    return lambda: all(
        Path(name).is_file() and Path(name).read_text() == "# mine" for name in names
    )


def test_training_again_keeps_notes(command):
    command(f"{TRAIN} linucb --out m")
    are_intact = put("m/notes.txt", "m/plots/a.png")
    assert command(f"{TRAIN} {SAVING} --out m --overwrite").exit_code == 0
    assert are_intact()
    assert not Path("m/agent.npz").exists()


def test_a_project_with_its_own_run_toml_is_left_alone(compare):
    are_intact = put("proj/run.toml", "proj/models/thesis.pt")
    assert "never replaced" in compare("--agents linucb --out proj --overwrite").stderr
    assert are_intact()


def test_comparing_again_keeps_files_among_the_results(compare):
    compare("--agents linucb --out r")
    are_intact = put("r/models/linucb/seed-0/notes", "r/tensorboard/mine", "r/runs/mine.json")
    assert compare("--agents squarecb --out r --overwrite").exit_code == 0
    assert are_intact()
    assert not Path("r/models/linucb/seed-0/agent.npz").exists()


def test_a_directory_without_a_list_loses_nothing(command):
    shutil.copytree(STORED / "trained-without-list", "m")
    before, are_intact = Path("m/agent.npz").read_bytes(), put("m/notes.txt")
    assert "--overwrite" in command(f"{TRAIN} linucb --out m").stderr
    assert "kept-1" in command(f"{TRAIN} {SAVING} --out m --overwrite").stderr
    assert are_intact()
    assert Path("m/kept-1/agent.npz").read_bytes() == before
    assert not Path("m/agent.npz").exists()


def test_a_second_dataset_on_one_output_is_refused(command, monkeypatch):
    write, second = datasets.write_recordings, []

    def meanwhile(*arguments):
        monkeypatch.setattr(datasets, "write_recordings", write)
        second.append(command(f"{DATASET} --seed 2 --out a.parquet --overwrite"))
        write(*arguments)

    monkeypatch.setattr(datasets, "write_recordings", meanwhile)
    assert command(f"{DATASET} --out a.parquet").exit_code == 0
    assert "another run is writing" in second[0].stderr


@pytest.mark.parametrize("line", [DATASET, SELECT], ids=["dataset", "select"])
def test_files_named_like_a_results_companions_are_kept(command, line):
    are_intact = put("a.csv.shards/mine.parquet", "b.csv.run.toml", "c.csv.shards")
    assert command(f"{line} --out a.csv").exit_code == 0
    assert "never replaced" in command(f"{line} --out b.csv --overwrite").stderr
    assert command(f"{line} --out c.csv").exit_code == 1
    assert are_intact()
    assert len(list(Path("a.csv.shards").iterdir())) == 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("compare", 'agents = ["linucb", "it\'s $(a) x.py:A"]'),
        ("compare", 'switch_cost = 0.1\nbase_agents = ["theirs:A"]'),
        ("train", 'agent = "it\'s $(a) x.py:A"'),
    ],
)
def test_a_saved_run_names_no_code_and_the_error_shows_what_to_type(
    command, monkeypatch, name, options
):
    monkeypatch.syspath_prepend(Path.cwd())
    for file in ("it's $(a) x.py", "theirs.py"):
        Path(file).write_text("open('ran', 'w').close()")
    Path("run.toml").write_text(
        f'num_users = 2\n[run]\nformat_version = 1\ncommand = "{name}"\n'
        f"[run.options]\nsteps = 5\nepisodes = 2\n{options}"
    )
    refused = command(f"{name} --config run.toml --out 'my out'")
    assert (refused.exit_code, Path("ran").exists()) == (1, False)
    program, *words = shlex.split(refused.stderr.partition("run: ")[2])
    assert "defines no A" in command(shlex.join(words)).stderr
    assert (program, Path("ran").exists()) == ("isac-gym", True)
