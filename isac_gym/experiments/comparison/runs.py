"""What one agent did with one seed, and its file, from which a comparison resumes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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


def runs_by_agent(runs: Iterable[Run]) -> dict[str, list[Run]]:
    by_agent: dict[str, list[Run]] = {}
    for run in runs:
        by_agent.setdefault(run.agent, []).append(run)
    return by_agent


@dataclass(frozen=True)
class KeptJob:
    """A finished job, with what is needed to tell whether it still holds."""

    runs: list[Run]
    #: A digest of each thing that shaped it, and of each file that a user's agent read.
    identity: dict[str, str]
    inputs: dict[str, str]
    seconds: float


def save_runs(path: Path, kept: KeptJob) -> None:
    runs = [vars(run) for run in kept.runs]
    stored: dict[str, Any] = {"format_version": FORMAT_VERSION, **vars(kept), "runs": runs}
    write_text(path, json.dumps(stored, separators=(",", ":")), overwrite=True)


def load_runs(path: Path) -> KeptJob:
    """A file without an identity opens, and matches no job."""
    stored = parse_versioned_json(path, path.read_bytes(), FORMAT_VERSION, {"runs": list})
    try:
        runs = [Run(**run) for run in stored["runs"]]
    except TypeError:
        raise ValueError(f"{path} is damaged") from None
    return KeptJob(
        runs, stored.get("identity", {}), stored.get("inputs", {}), stored.get("seconds", 0)
    )
