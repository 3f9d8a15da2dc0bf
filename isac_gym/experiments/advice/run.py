"""The run behind `isac-gym select`: read scenarios, get advice, and print or save it."""

import sys
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from isac_gym.config import Config
from isac_gym.experiments.advice.answers import model_advice, open_model, simulator_advice
from isac_gym.experiments.advice.saving import check_fits, check_suffix, save_table
from isac_gym.experiments.advice.tables import advice_text, labelled_table
from isac_gym.files import atomic_path, check_writable, write_csv
from isac_gym.jobs.outputs import claim_file
from isac_gym.jobs.provenance import run_record
from isac_gym.scenario import InvalidScenario, as_scenario
from isac_gym.tables.columns import parse_constants
from isac_gym.tables.scenarios import read_table

#: Simulating this many takes long enough to be worth resuming.
_MANY_ROWS = 20_000


def run_selection(
    source: Path | Mapping[str, float],
    config: Config | None,
    seed: int,
    *,
    constants: list[str] | None,
    model: Path | None,
    extrapolate: bool,
    out: Path | None,
    overwrite: bool,
    **execution: Any,
) -> None:
    """`source` is a table's path or one scenario. `execution` is `workers` and `scheduler`."""
    if out is not None:
        check_suffix(out)
        check_writable(out, overwrite)
    options: Mapping[str, Any]
    if isinstance(source, Path):
        options = {"file": source, "constants": constants or None}
        table = read_table(source, parse_constants(constants))
        _warn_of_doubtful_text(source, table.cells.attrs.get("encoding"))
    else:
        options = source
        table = read_table(pd.DataFrame([asdict(as_scenario(source))]))
    if out is not None:
        check_fits(table.cells, out)

    selector = None if model is None else open_model(model, config)
    config = (config or Config()) if selector is None else selector.config
    with ExitStack() as claim:
        shards = None
        if out is not None:
            record = run_record(
                "select", config, seed, model=model, extrapolate=extrapolate, **options
            )
            shards = claim.enter_context(claim_file(out, record, overwrite))
        if selector is None:
            if out is None and len(table.scenarios) >= _MANY_ROWS:
                warnings.warn("without --out, an interrupted run cannot resume", stacklevel=2)
            advice = simulator_advice(table.scenarios, seed, config, directory=shards, **execution)
        else:
            try:
                advice = model_advice(table.scenarios, selector, extrapolate)
            except InvalidScenario as error:
                row = table.cells.index[error.row]
                place = f"{source}: row {row}: " if "file" in options else ""
                raise ValueError(
                    f"{place}{error.cause}; leave out --model to simulate, or pass --extrapolate"
                ) from None
        if out is not None:
            with atomic_path(out, overwrite) as draft:
                save_table(labelled_table(table.cells, advice), draft, out.suffix)
    if not isinstance(source, Path):
        print(advice_text(advice), flush=True)
    elif out is None:
        write_csv(labelled_table(table.cells, advice), sys.stdout)
        sys.stdout.flush()


def _warn_of_doubtful_text(path: Path, encoding: str | None) -> None:
    """The user's text is copied to the answer, and only Unicode says which letters it holds."""
    if encoding and not encoding.startswith("utf"):
        warnings.warn(
            f"{path} does not say its encoding, and was read as {encoding}. Its numbers are safe; "
            "if its letters come out wrong, save it as UTF-8 or .xlsx",
            stacklevel=3,
        )
