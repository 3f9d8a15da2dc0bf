"""Columns of numbers as text, and a table of them for a terminal."""

import pandas as pd

_MISSING = "n/a"
_COLUMNS = 80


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


def is_tie(table: pd.DataFrame, difference: str) -> pd.Series:
    """Whether the interval of each difference includes zero."""
    return (table[f"{difference}_low"] <= 0) & (table[f"{difference}_high"] >= 0)


def against(reference: str, table: pd.DataFrame, difference: str, form: str) -> pd.Series:
    """Each agent's difference from the reference, with a tie called a tie."""
    cells = with_interval(table, difference, form)
    cells = cells.where(~is_tie(table, difference), cells + " tie")
    return cells.where(table.agent != reference, "")


def timings(summary: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "Training (s)": as_text(summary.training_time_s, "{:.1f}"),
        "Decision (ms)": as_text(1e3 * summary.decision_latency_s, "{:.3f}"),
    }
