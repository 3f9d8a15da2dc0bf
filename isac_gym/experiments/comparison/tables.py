"""The results as tables of text, for the report, the terminal, Markdown and LaTeX."""

import pandas as pd

from isac_gym.experiments.comparison.results import Results, leader, main_references
from isac_gym.metrics import OBJECTIVES

_MISSING = "n/a"
_COLUMNS = 80


def families_of(results: Results) -> dict[str, str]:
    return dict(zip(results.summary.agent, results.summary.family, strict=True))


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
            "Training (s)": as_text(summary.training_time_s, "{:.1f}"),
            "Decision (ms)": as_text(1e3 * summary.decision_latency_s, "{:.3f}"),
        }
    )


def gains(results: Results) -> pd.DataFrame:
    families, differences = families_of(results), results.differences
    final = differences[differences.budget == differences.budget.max()]
    table = pd.DataFrame({"Agent": results.summary.agent})
    for reference in dict.fromkeys([*main_references(families), leader(families)]):
        rows = final[final.reference == reference].reset_index(drop=True)
        cells = with_interval(rows, "regret_drop", "{:+.2f}")
        cells = cells.where(~_is_tie(rows), cells + " tie")
        table[f"Below {reference}"] = cells.where(rows.agent != reference, "")
    return table


def tied_with(results: Results, reference: str) -> list[str]:
    """The other agents whose regret, with the whole budget, cannot be told from this one's."""
    rows = results.differences.query("budget == budget.max() and reference == @reference")
    rivals = rows.agent[_is_tie(rows) & (rows.agent != reference)]
    return [agent for agent in rivals if families_of(results)[agent] != "oracle"]


def _is_tie(differences: pd.DataFrame) -> pd.Series:
    return (differences.regret_drop_low <= 0) & (differences.regret_drop_high >= 0)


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


def in_columns(agents: pd.Series, columns: dict[str, pd.Series]) -> str:
    """A table in 80 columns. A name too long for its column has a line to itself."""
    padded = []
    for header, cells in columns.items():
        width, align = max(map(len, (header, *cells))), "<" if header == "family" else ">"
        padded.append([f"  {cell:{align}{width}}" for cell in (header, *cells)])
    rows, names = list(map("".join, zip(*padded, strict=True))), ["agent", *agents]
    width = max((len(name) for name in names if len(name + rows[0]) <= _COLUMNS), default=0)
    return "\n".join(
        (name.ljust(width) if len(name) <= width else f"{name}\n{' ' * width}") + row
        for name, row in zip(names, rows, strict=True)
    )


def as_text(values: pd.Series, form: str) -> pd.Series:
    return values.map(form.format).where(values.notna(), _MISSING).astype(str)


def with_interval(
    table: pd.DataFrame, measure: str, form: str = "{:.2f}", scale: float = 100
) -> pd.Series:
    ends = (scale * table[measure + end] for end in ("", "_low", "_high"))
    mean, low, high = (as_text(values, form) for values in ends)
    return mean + " [" + low + ", " + high + "]"
