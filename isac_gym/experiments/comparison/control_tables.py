"""The control env's results as tables of text."""

import pandas as pd

from isac_gym.experiments.comparison.cells import (
    against,
    as_text,
    in_columns,
    timings,
    with_interval,
)
from isac_gym.experiments.comparison.plan import BEST_FIXED, RULE
from isac_gym.experiments.comparison.results import ONE_STEP, Results
from isac_gym.experiments.comparison.tables import regret_by_budget
from isac_gym.metrics import OBJECTIVES

#: Each column's measure, the factor to its unit, and its format.
_UNITS = {
    "Delivered (Mbit/s)": ("delivered_bps", 1e-6, "{:.1f}"),
    "Dropped (%)": ("dropped_share", 100, "{:.1f}"),
    "Delay (ms)": ("delay_s", 1e3, "{:.0f}"),
    "Track error (m)": ("track_error_m", 1, "{:.2f}"),
    "Lost tracks (/s)": ("lost_tracks_per_s", 1, "{:.2f}"),
    "False tracks": ("false_tracks", 1, "{:.2f}"),
    "Power (W)": ("power_w", 1, "{:.2f}"),
}


def best_of(results: Results, families: tuple[str, ...]) -> str | None:
    return next((a for a, family in results.families.items() if family in families), None)


def references(results: Results) -> list[str]:
    """Those that ran, of the best one-step learner, the tuned rule and the best fixed action."""
    wanted = best_of(results, ONE_STEP), RULE, BEST_FIXED
    return [agent for agent in wanted if agent and agent in results.families]


def _ranked_gain(results: Results) -> str:
    limited = "feasible_utility_gain"
    return limited if limited in results.differences else "utility_gain"


def standing(results: Results, best: str) -> str:
    """Whether the best agent leads alone."""
    tied = results.tied_with(best, _ranked_gain(results))
    return f"ties with {', '.join(tied)} for the lead" if tied else "leads"


def gain_over(results: Results, reference: str) -> pd.DataFrame:
    """Each agent's paired `gain` in users served, within any limits, with the whole budget."""
    rows = results.final_differences(reference)
    gains = {f"gain{end}": rows[_ranked_gain(results) + end] for end in ("", "_low", "_high")}
    return pd.DataFrame({"agent": rows.agent, **gains})


def leaderboard(results: Results) -> pd.DataFrame:
    summary, limited = results.summary, {}
    if "violation_rate" in summary:
        limited["Violations (%)"] = with_interval(summary, "violation_rate", "{:.1f}")
        limited["Served within limits (%)"] = with_interval(summary, "feasible_utility", "{:.1f}")
    return pd.DataFrame(
        {
            "Agent": summary.agent,
            "Family": summary.family,
            "Served (%)": with_interval(summary, "utility", "{:.1f}"),
            **limited,
            "Regret (%)": with_interval(summary, "regret", "{:.1f}"),
            "Simulator calls": as_text(summary.simulator_calls, "{:,.0f}"),
            **timings(summary),
        }
    )


def gains(results: Results) -> pd.DataFrame:
    table = pd.DataFrame({"Agent": results.summary.agent})
    for reference in references(results):
        rows = gain_over(results, reference)
        table[f"Over {reference}"] = against(reference, rows, "gain", "{:+.1f}")
    return table


def services(results: Results) -> pd.DataFrame:
    summary = results.summary
    columns = {k: as_text(scale * summary[name], form) for k, (name, scale, form) in _UNITS.items()}
    return pd.DataFrame({"Agent": summary.agent, **columns})


def behaviour(results: Results) -> pd.DataFrame:
    names = {name.capitalize(): name for name in OBJECTIVES}
    names |= {"Awake": "awake_rate", "Unpaid": "unpaid_rate", "Switching": "switch_rate"}
    summary = results.summary
    columns = {f"{k} (%)": as_text(100 * summary[name], "{:.1f}") for k, name in names.items()}
    return pd.DataFrame({"Agent": summary.agent, **columns})


def exported(results: Results) -> dict[str, pd.DataFrame]:
    """Every table, by its caption."""
    return {
        "Leaderboard": leaderboard(results),
        "Gain in users served, in percentage points": gains(results),
        "Regret (%) by training budget": regret_by_budget(results),
        "Traffic, tracks and energy": services(results),
        "Classes served and use of intervals": behaviour(results),
    }


def headline_gains(results: Results) -> list[str]:
    """The best RL agent against the best one-step learner and the rule, a sentence each."""
    if (best := best_of(results, ("rl",))) is None:
        return []
    sentences = []
    for reference in references(results):
        if reference != BEST_FIXED:
            rows = gain_over(results, reference).query("agent == @best")
            gain = with_interval(rows, "gain", "{:+.1f}").item()
            sentences.append(f"{best} against {reference}: {gain} points.")
    return sentences


def terminal(results: Results) -> str:
    summary = results.summary
    columns = {"family": summary.family}
    columns["served % [95% CI]"] = with_interval(summary, "utility", "{:.1f}")
    if "violation_rate" in summary:
        columns["broken %"] = as_text(100 * summary.violation_rate, "{:.1f}")
    else:
        columns["dropped %"] = as_text(100 * summary.dropped_share, "{:.1f}")
    columns["error m"] = as_text(summary.track_error_m, "{:.2f}")
    return "\n".join([in_columns(summary.agent, columns), "", *headline_gains(results)]).rstrip()
