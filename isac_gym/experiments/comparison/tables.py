"""The results as tables of text, for the report, the terminal, Markdown and LaTeX."""

import pandas as pd

from isac_gym.experiments.comparison.cells import (
    against,
    as_text,
    in_columns,
    timings,
    with_interval,
)
from isac_gym.experiments.comparison.results import Results, leader, main_references
from isac_gym.metrics import OBJECTIVES


def leaderboard(results: Results) -> pd.DataFrame:
    summary, limited = results.summary, {}
    if "violation_rate" in summary:
        limited["Violations (%)"] = with_interval(summary, "violation_rate", "{:.1f}")
    return pd.DataFrame(
        {
            "Agent": summary.agent,
            "Family": summary.family,
            "Utility": with_interval(summary, "utility", "{:.3f}", 1),
            **limited,
            "Regret (%)": with_interval(summary, "regret"),
            "Outage (%)": with_interval(summary, "outage", "{:.1f}"),
            "Top-1 inclusion (%)": with_interval(summary, "top1_inclusion", "{:.1f}"),
            "Pareto regret (x1000)": with_interval(summary, "pareto_regret", "{:.3f}", 1000),
            "Simulator calls": as_text(summary.simulator_calls, "{:,.0f}"),
        }
    )


def notes(results: Results) -> list[pd.DataFrame]:
    """A table of the runs' notes, if any has one."""
    noted = results.results[results.results.note != ""]
    seeds = noted.groupby(["agent", "note"], sort=False).seed.agg(lambda s: ", ".join(map(str, s)))
    return [seeds.reset_index().rename(columns=str.capitalize)] if len(seeds) else []


def behaviour(results: Results) -> pd.DataFrame:
    summary = results.summary
    return pd.DataFrame(
        {
            "Agent": summary.agent,
            **{name.capitalize(): as_text(summary[name], "{:.4f}") for name in OBJECTIVES},
            "Switch rate (%)": with_interval(summary, "switch_rate", "{:.1f}"),
            **timings(summary),
        }
    )


def gains(results: Results) -> pd.DataFrame:
    families = results.families
    table = pd.DataFrame({"Agent": results.summary.agent})
    for reference in dict.fromkeys([*main_references(families), leader(families)]):
        rows = results.final_differences(reference)
        table[f"Below {reference}"] = against(reference, rows, "regret_drop", "{:+.2f}")
    return table


def regret_by_budget(results: Results) -> pd.DataFrame:
    curves = results.curves
    learners = curves[curves.groupby("agent").simulator_calls.transform("max") > 0]
    table = pd.DataFrame({"Agent": learners.agent.unique()})
    for budget, rows in learners.groupby("budget"):
        table[f"{budget:,} calls"] = with_interval(rows, "regret").to_numpy()
    return table


def shift(results: Results) -> pd.DataFrame:
    summary = results.summary.sort_values("shift_regret", kind="stable")
    return pd.DataFrame(
        {
            "Agent": summary.agent,
            "Utility": as_text(summary.shift_utility, "{:.4f}"),
            "Regret (%)": with_interval(summary, "shift_regret"),
            "Top-1 inclusion (%)": as_text(100 * summary.shift_top1_inclusion, "{:.1f}"),
            "Regret without the shift (%)": as_text(100 * summary.regret, "{:.2f}"),
        }
    )


def exported(results: Results) -> dict[str, pd.DataFrame]:
    """Every table, by its caption."""
    tables = {
        "Leaderboard": leaderboard(results),
        "Drop in regret, in percentage points": gains(results),
        "Regret (%) by training budget": regret_by_budget(results),
        "Objectives and costs": behaviour(results),
    }
    return tables | (
        {"Under the shift": shift(results)} if "shift_regret" in results.summary else {}
    )


def terminal(results: Results) -> str:
    summary = results.summary
    columns = {"family": summary.family, "utility": as_text(summary.utility, "{:.4f}")}
    if is_limited := "violation_rate" in summary:
        columns["broken %"] = as_text(100 * summary.violation_rate, "{:.1f}")
    columns["regret % [95% CI]"] = with_interval(summary, "regret")
    columns["outage %"] = as_text(100 * summary.outage, "{:.1f}")
    if not is_limited:
        columns["top-1 %"] = as_text(100 * summary.top1_inclusion, "{:.1f}")
    return in_columns(summary.agent, columns)
