"""What one agent did with one seed, and its file, from which a comparison resumes."""

import json
from dataclasses import dataclass
from pathlib import Path

from isac_gym.files import parse_versioned_json, write_text

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Run:
    """Only actions are kept: every score follows from them and the recorded episodes."""

    agent: str
    family: str
    seed: int
    #: For each budget, the calls spent in training and the held-out actions (E, T).
    simulator_calls: list[int]
    actions: list[list[list[int]]]
    #: The rest is of the agent with the whole budget.
    shifted_actions: list[list[int]] | None
    training_time_s: float
    decision_latency_s: float
    #: Calls that `predict` made on the held-out episodes.
    decision_calls: int = 0
    note: str = ""


def save_runs(path: Path, runs: list[Run]) -> None:
    stored = {"format_version": FORMAT_VERSION, "runs": [vars(run) for run in runs]}
    write_text(path, json.dumps(stored, separators=(",", ":")), overwrite=True)


def load_runs(path: Path) -> list[Run]:
    remedy = "; delete it, and that run will be made again"
    stored = parse_versioned_json(path, path.read_bytes(), FORMAT_VERSION, {"runs": list}, remedy)
    try:
        return [Run(**run) for run in stored["runs"]]
    except TypeError:
        raise ValueError(f"{path} is damaged{remedy}") from None
