"""Running every check, and writing the page and the table of their points."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from isac_gym.bench.validation import (
    amplifier,
    array,
    ber,
    channel,
    coding,
    detection,
    detector,
    fairness,
    lmmse,
    radar,
    radar_receivers,
    rate,
    signals,
)
from isac_gym.bench.validation.trial import STANDARD_ERRORS, Finding, Trial
from isac_gym.config import Config
from isac_gym.files import write_csv
from isac_gym.jobs.outputs import claim_directory
from isac_gym.jobs.provenance import run_record
from isac_gym.jobs.workers import run_jobs
from isac_gym.viz.curves import draw_panels
from isac_gym.viz.report import REPORT, Section, write_report

TOPICS: dict[str, Callable[[Trial], Finding]] = {
    module.__name__.rpartition(".")[2]: module.check
    for module in (
        ber,
        channel,
        rate,
        coding,
        signals,
        radar,
        radar_receivers,
        detection,
        array,
        lmmse,
        detector,
        amplifier,
        fairness,
    )
}
POINTS = "points.csv"


def examine(topic: str, seed: int, quick: bool) -> Finding:
    """One topic's checks. Each topic has its own stream of random numbers."""
    return TOPICS[topic](Trial(np.random.default_rng([seed, *topic.encode()]), quick))


def validate(
    out: Path, seed: int, quick: bool, overwrite: bool = False, workers: int | None = None
) -> pd.DataFrame:
    """Write the report into the directory `out`, and return every point."""
    record = run_record("validate", Config(), seed, quick=quick)
    with claim_directory(out, (REPORT, POINTS), record, overwrite) as output:
        job = partial(examine, seed=seed, quick=quick)
        finished = dict(run_jobs(job, list(TOPICS), workers, description="Validating"))
        findings = [finished[index] for index in range(len(TOPICS))]
        points = tabulate(findings)
        output.begin()
        write_csv(points, out / POINTS, overwrite=True)
        sections = [_overview(points, seed, quick), *map(_section, findings)]
        write_report(out / REPORT, "isac-gym: validation of the simulator", sections)
    return points


def tabulate(findings: Sequence[Finding]) -> pd.DataFrame:
    """A row for each measured point."""
    curves = [
        pd.DataFrame(
            {
                "topic": finding.title,
                "check": panel.title,
                "curve": curve.label,
                "x": [x.replace("\n", " ") if isinstance(x, str) else f"{x:.4g}" for x in curve.x],
                "measured": curve.measured,
                "relation": curve.relation,
                "expected": curve.expected,
                "tolerance": curve.tolerance,
                "missed": curve.missed,
            }
        )
        for finding in findings
        for panel in finding.panels
        for curve in panel.curves
    ]
    return pd.concat(curves, ignore_index=True)


def summary(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each check."""
    missed = points.groupby("check", sort=False)["missed"]
    return missed.agg(points="size", missed="sum").reset_index()


def verdict(points: pd.DataFrame) -> str:
    if missed := points["missed"].sum():
        return f"FAILED: {missed} of {len(points)} points lie outside their tolerance."
    return f"Passed: all {len(points)} points lie within their tolerance."


def _overview(points: pd.DataFrame, seed: int, quick: bool) -> Section:
    misses = points[points["missed"]].drop(columns=["topic", "missed"])
    method = (
        f"{'Quick run, with a tenth of the samples' if quick else 'Full run'}; seed {seed}. Points "
        "are measured by the kernels that the environment steps with, and lines are what is "
        f"expected. An error bar is the tolerance: {STANDARD_ERRORS:g} standard errors of that "
        "point's sample, plus any allowance that its section names. A red cross marks a miss."
    )
    return Section("Result", [verdict(points), *[misses] * bool(len(misses)), method])


def _section(finding: Finding) -> Section:
    tables = [] if finding.table is None else [finding.table]
    return Section(finding.title, [finding.method, draw_panels(finding.panels), *tables])
