"""The results as tables of text, for the report, the terminal, Markdown and LaTeX."""

import pandas as pd

from isac_gym.experiments.comparison.results import Results, leader, main_references
from isac_gym.metrics import OBJECTIVES

_MISSING = "n/a"


def families_of(results: Results) -> dict[str, str]:
    return dict(zip(results.summary.agent, results.summary.family, strict=True))


def leaderboard(results: Results) -> pd.DataFrame:
    summary = results.summary
    return pd.DataFrame(
        {
            "Agent": summary.agent,
            "Family": summary.family,
            "Utility": _with_interval(summary, "utility", "{:.3f}", 1),
            "Regret (%)": _with_interval(summary, "regret"),
            "Top-1 inclusion (%)": _with_interval(summary, "top1_inclusion", "{:.1f}"),
            "Pareto regret (x1000)": _with_interval(summary, "pareto_regret", "{:.3f}", 1000),
            "Simulator calls": _text(summary.simulator_calls, "{:,.0f}"),
        }
    )


def behaviour(results: Results) -> pd.DataFrame:
    summary = results.summary
    return pd.DataFrame(
        {
            "Agent": summary.agent,
            **{name.capitalize(): _text(summary[name], "{:.4f}") for name in OBJECTIVES},
            "Outage (%)": _with_interval(summary, "outage", "{:.1f}"),
            "Switch rate (%)": _with_interval(summary, "switch_rate", "{:.1f}"),
            "Training (s)": _text(summary.training_time_s, "{:.1f}"),
            "Decision (ms)": _text(1e3 * summary.decision_latency_s, "{:.3f}"),
        }
    )


def gains(results: Results) -> pd.DataFrame:
    families, differences = families_of(results), results.differences
    final = differences[differences.budget == differences.budget.max()]
    table = pd.DataFrame({"Agent": results.summary.agent})
    for reference in dict.fromkeys([*main_references(families), leader(families)]):
        rows = final[final.reference == reference].reset_index(drop=True)
        cells = _with_interval(rows, "regret_drop", "{:+.2f}")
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
        table[f"{budget:,} calls"] = _with_interval(rows, "regret").to_numpy()
    return table


def shift(results: Results) -> pd.DataFrame:
    summary = results.summary.sort_values("shift_regret", kind="stable")
    return pd.DataFrame(
        {
            "Agent": summary.agent,
            "Utility": _text(summary.shift_utility, "{:.4f}"),
            "Regret (%)": _with_interval(summary, "shift_regret"),
            "Top-1 inclusion (%)": _text(100 * summary.shift_top1_inclusion, "{:.1f}"),
            "Regret without the shift (%)": _text(100 * summary.regret, "{:.2f}"),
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
    """The leaderboard, narrow enough for 80 columns."""
    summary = results.summary
    columns = {
        "agent": summary.agent,
        "family": summary.family,
        "utility": _text(summary.utility, "{:.4f}"),
        "regret % [95% CI]": _with_interval(summary, "regret"),
        "top-1 %": _text(100 * summary.top1_inclusion, "{:.1f}"),
        "calls": _text(summary.simulator_calls, "{:,.0f}"),
    }
    padded = []
    for position, (header, cells) in enumerate(columns.items()):
        width, align = max(map(len, (header, *cells))), "<" if position < 2 else ">"
        padded.append([f"{cell:{align}{width}}" for cell in (header, *cells)])
    return "\n".join(map("  ".join, zip(*padded, strict=True)))


def _text(values: pd.Series, form: str) -> pd.Series:
    return values.map(form.format).where(values.notna(), _MISSING).astype(str)


def _with_interval(
    table: pd.DataFrame, measure: str, form: str = "{:.2f}", scale: float = 100
) -> pd.Series:
    ends = (scale * table[measure + end] for end in ("", "_low", "_high"))
    mean, low, high = (_text(values, form) for values in ends)
    return mean + " [" + low + ", " + high + "]"
