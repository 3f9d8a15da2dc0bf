"""A comparison from start to finish."""

from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from isac_gym.evaluation.preflight import refuse_wrong_agents, refuse_wrong_wrappers
from isac_gym.experiments.comparison import control_report, control_tables, report, tables
from isac_gym.experiments.comparison.directory import results_directory
from isac_gym.experiments.comparison.plan import Plan
from isac_gym.experiments.comparison.results import Results, tabulate
from isac_gym.experiments.comparison.schedule import run_all
from isac_gym.experiments.comparison.splits import sampled_splits, trace_parts, trace_splits
from isac_gym.files import StrPath, write_csv
from isac_gym.jobs.provenance import run_record
from isac_gym.viz.report import REPORT, save_figure, write_report
from isac_gym.viz.tables import TABLE_FILES, write_tables

DEFAULT_OUT = "results/compare"
_RESULTS = (
    *(REPORT, *TABLE_FILES, "headline.png"),
    *(f"{table}.csv" for table in Results.__annotations__),
)


@dataclass(frozen=True)
class Comparison:
    directory: Path
    tables: Results
    #: The traceback of each agent that failed.
    failures: dict[str, str]


def compare(
    plan: Plan,
    out: StrPath | None = None,
    *,
    cache: StrPath | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Carry out the plan, or resume it, and write its results to the directory `out`.

    Simulated episodes are kept in `cache` (by default, `out`/episodes), which runs may share.
    """
    plan = replace(plan)  # The agents' code may have changed since the plan was made.
    refuse_wrong_agents([*plan.asked, *plan.candidates], plan.time_limit)
    refuse_wrong_wrappers(plan.all_wrappers, plan.config, plan.switch_cost)
    parts = [] if plan.trace is None else trace_parts(plan.trace_rows(), bool(plan.candidates))
    record = run_record("compare", plan.config, plan.seed, **plan.options())
    # With another time limit, the runs that keep to it are still good.
    identity = run_record(
        "compare", plan.config, plan.seed, **plan.options() | {"time_limit": None}
    )
    with results_directory(out, DEFAULT_OUT, _RESULTS, record, overwrite, identity) as ledger:
        out = ledger.directory
        where: dict[str, Any] = {"workers": workers, "scheduler": scheduler}
        where["directory"] = cache or out / "episodes"
        splits = trace_splits(plan, parts, **where) if parts else sampled_splits(plan, **where)
        splits = splits.behind(plan.all_wrappers)
        runs, failures = run_all(plan, splits, ledger, workers, scheduler)
        results = tabulate(runs, splits, plan.budgets)
        ledger.remove(*_RESULTS, "figures/*")
        _write_tables(out, plan, results)
        own = control_report if plan.is_control else report
        body = own.sections(plan, splits, runs, results)
        write_report(out / REPORT, own.TITLE, report.framed(body, plan, failures, record))
    return Comparison(out, results, failures)


def tables_of(plan: Plan) -> ModuleType:
    """The module that words this env's results."""
    return control_tables if plan.is_control else tables


def _write_tables(out: Path, plan: Plan, results: Results) -> None:
    for name, table in vars(results).items():
        write_csv(table, out / f"{name}.csv", overwrite=True)
    write_tables(out, "compare", tables_of(plan).exported(results))
    save_figure(report.headline(results), out / "headline.png")
