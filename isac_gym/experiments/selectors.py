"""Trained selectors: what one looks like, and how it is stored."""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points, version
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.checks import check_choice, check_count
from isac_gym.config import Config
from isac_gym.config.serial import config_from_dict, config_to_dict
from isac_gym.files import StrPath, atomic_path, check_format_version
from isac_gym.jobs.provenance import warn_of_other_simulator
from isac_gym.simulation import SIMULATOR_VERSION

ENTRY_POINT_GROUP = "isac_gym.selectors"
FORMAT_VERSION = 1
MAX_MODEL_BYTES = 2**31
#: The name under which an agent saves its selector in a directory.
AGENT_FILE = "selector.skops"
Floats = NDArray[np.float64]
_SKLEARN_VERSION = re.compile(rb'"_sklearn_version":[^}]*?"content": "\\"([\w.+]+)')


@dataclass(frozen=True, eq=False)
class Selection:
    """A selector's answer for n scenarios and K waveforms."""

    #: The predicted epsilon-Pareto set, (n, K). It always holds `choice`.
    pareto: NDArray[np.bool_]
    #: The probability that each waveform is in the set, (n, K).
    probability: Floats
    #: The recommended action, (n,).
    choice: NDArray[np.intp]
    #: The predicted J before any preference weights, (n, K, 3). None from a classifier.
    objectives: Floats | None
    #: Which scenarios lie outside the trained range, (n,).
    extrapolated: NDArray[np.bool_]


class Selector(Protocol):
    """A model from z to waveforms, registered under `name` in the entry-point group."""

    name: ClassVar[str]
    #: The types in `state()` that loading must trust, besides plain data and arrays.
    stored_types: ClassVar[tuple[str, ...]]
    #: The config it was trained under. `config.waveform_names` labels its actions.
    config: Config
    #: The hyperparameters that the validation data chose.
    tuned: dict[str, Any]

    def __init__(self, config: Config, seed: int = 0) -> None: ...

    def fit(
        self, scenarios: Floats, scores: Floats, validation: tuple[Floats, Floats] | None = None
    ) -> Self:
        """Learn from z (n, 8) and scores (n, K, 3); tune on another such pair if one is given."""

    def select(
        self,
        scenarios: ArrayLike,
        weights: Sequence[float] | None = None,
        extrapolate: bool = False,
    ) -> Selection:
        """Answer for z in SI units: one `Scenario`, (8,) or (n, 8). n is 1 for one scenario.

        `weights` are preferences over (sensing, communication, joint); a classifier refuses them.
        A scenario outside the trained range raises `InvalidScenario` with its row and the cause,
        unless `extrapolate` is set, in which case the answer flags it.
        """

    def state(self) -> dict[str, Any]:
        """What was learned."""

    def restore(self, state: Mapping[str, Any]) -> Self:
        """Take over what `state()` returned."""


def selector_classes() -> dict[str, type[Selector]]:
    """Every installed selector, by name."""
    return {entry.name: entry.load() for entry in entry_points(group=ENTRY_POINT_GROUP)}


def save_selector(selector: Selector, path: StrPath, overwrite: bool = False) -> None:
    """Write a `.skops` file with the model, its config and the format version."""
    import skops.io  # It loads torch, which an agent that is never saved can do without.

    content = {
        "format_version": FORMAT_VERSION,
        "selector": selector.name,
        "config": json.dumps(config_to_dict(selector.config)),
        "simulator_version": SIMULATOR_VERSION,
        "state": selector.state(),
    }
    with atomic_path(path, overwrite) as draft:
        skops.io.dump(content, draft, compression=ZIP_DEFLATED, compresslevel=1)


def load_selector(path: StrPath) -> Selector:
    """Open a `.skops` model, or the directory an agent saved one in. Runs no code from the file."""
    import skops.io

    path = _model_file(Path(path))
    classes = selector_classes()
    trusted = [name for each in classes.values() for name in each.stored_types]
    # Before 1.9, scikit-learn stored a boosting model's loss under the bare module name `_loss`.
    sys.modules.setdefault("_loss", import_module("sklearn._loss._loss"))
    trusted.append("_loss.CyHalfBinomialLoss")
    with path.open("rb") as file, _damage_reported(path), ZipFile(file) as archive:
        unpacked_bytes = sum(member.file_size for member in archive.infolist())
        check_count("its unpacked size in bytes", unpacked_bytes, 0, MAX_MODEL_BYTES)
        found = _SKLEARN_VERSION.search(archive.read("schema.json"))
    saved_with = found[1].decode() if found else None
    with _damage_reported(path, saved_with):
        content = skops.io.load(path, trusted=trusted)
        format_version = content.get("format_version")
    check_format_version(path, format_version, FORMAT_VERSION)
    with _damage_reported(path, saved_with):
        kind = classes[check_choice("its selector", content["selector"], classes)]
        selector = kind(config_from_dict(json.loads(content["config"]))).restore(content["state"])
        trained_on = content["simulator_version"]
    warn_of_other_simulator(path, trained_on)
    return selector


def _model_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if (path / AGENT_FILE).exists():
        return path / AGENT_FILE
    if seeds := sorted(path.glob(f"seed-*/{AGENT_FILE}")):
        raise ValueError(
            f"{path} holds a selector for each seed; name one, as in {seeds[0].parent}"
        )
    raise ValueError(
        f"{path} holds no {AGENT_FILE}. A selector is a .skops file, or the directory of a "
        "supervised agent, such as models/score-selector/seed-0; bandits and RL agents are "
        "opened with isac_gym.load_agent"
    )


@contextmanager
def _damage_reported(path: Path, saved_with: str | None = None) -> Iterator[None]:
    # A wrong file can fail anywhere in zipfile, zlib, json, skops or the selector.
    try:
        yield
    except Exception as error:
        cause = str(error).partition("\n")[0]
        if saved_with not in (None, installed := version("scikit-learn")):
            raise ValueError(
                f"{path} was saved with scikit-learn {saved_with}, and does not open with "
                f"{installed}; install scikit-learn=={saved_with}, or train it again ({cause})"
            ) from error
        raise ValueError(f"{path} is damaged, or not an isac-gym selector: {cause}") from error
