"""Numbers as people type them: decimal commas, thousands marks and typographic signs."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

TEXT = "string[pyarrow]"
_PLAIN = r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_LEAD = "-?[1-9][0-9]{0,2}"
# Spaces and apostrophes group thousands, and never mark decimals.
_GAP = "[ \u00a0\u2009\u202f'\u2019]"


class UnreadableNumber(ValueError):
    """Its arguments are the cell's position and the cause."""


def read_together(
    columns: list[pd.Series],
    texts: list[pd.Series],
    point_is_decimal: bool,
    small: NDArray[np.bool_] | bool = False,
) -> list[pd.Series]:
    """The plain numerals of each column's text. Each shows how the others write their numbers."""
    exact, rows = np.concatenate([*map(_stored_as_numbers, columns)]), columns[0].index
    try:
        text = plain_numerals(pd.concat(texts, ignore_index=True), point_is_decimal, exact, small)
    except UnreadableNumber as error:
        position, cause = error.args
        column, row = divmod(position, len(rows))
        raise ValueError(f"row {rows[row]}, column {columns[column].name}: {cause}") from None
    return [text.iloc[start : start + len(rows)] for start in range(0, len(text), len(rows))]


def _stored_as_numbers(column: pd.Series) -> NDArray[np.bool_]:
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        return np.array([not isinstance(cell, str) for cell in column])
    return np.full(len(column), not pd.api.types.is_string_dtype(column.dtype))


def plain_numerals(
    cells: pd.Series,
    point_is_decimal: bool,
    exact: NDArray[np.bool_] | bool = False,
    small: NDArray[np.bool_] | bool = False,
) -> pd.Series:
    """Rewrite a file's numbers with a decimal point and no thousands marks.

    "1,234" and "1.234" could be either. Each is read as the file's other numbers use that mark,
    and is refused unless they agree. `point_is_decimal` decides where they say nothing.
    `exact` cells were stored as numbers, so they are not in doubt and show no habit of typing.
    `small` cells cannot reach 1,000, so in doubt they hold decimals.
    """
    typed = cells.fillna("").str.strip()
    text = typed.str.replace("\u2212", "-").str.removeprefix("+")
    grouped = text.str.fullmatch(f"{_LEAD}({_GAP}[0-9]{{3}})+([.,][0-9]+)?")
    text[grouped] = text[grouped].str.replace(_GAP, "", regex=True)

    written = text.mask(np.broadcast_to(exact, len(text)), "")
    uses, decimal_marks = {}, set()
    for mark, other in (".,", ",."):
        doubtful = written.str.fullmatch(f"{_LEAD}[{mark}][0-9]{{3}}")
        grouped = written.str.fullmatch(f"{_LEAD}([{mark}][0-9]{{3}})+([{other}][0-9]+)?")
        uses[mark] = doubtful, grouped & ~doubtful
        if (written.str.contains(mark, regex=False) & ~grouped).any():
            decimal_marks.add(mark)
    if point_is_decimal and not decimal_marks:
        decimal_marks.add(".")

    thousands = {}
    for mark, (doubtful, grouped) in uses.items():
        is_thousands = grouped.any() and mark not in decimal_marks
        is_decimal = not grouped.any() and decimal_marks == {mark}
        if not (is_thousands or is_decimal) and (undecided := doubtful & ~np.asarray(small)).any():
            position = int(undecided.argmax())
            whole, rest = text.iloc[position].split(mark)
            raise UnreadableNumber(
                position,
                f"{typed.iloc[position]!r} could mean {whole}{rest} or a little over {whole}; "
                f"write {whole}{rest} or {whole}{mark}{rest}0",
            )
        thousands[mark] = grouped | doubtful if is_thousands else grouped
    for mark, grouped in thousands.items():
        text[grouped] = text[grouped].str.replace(mark, "", regex=False)
    text = text.str.replace(",", ".", regex=False)

    readable = text.str.fullmatch(_PLAIN)
    if not readable.all():
        position = int(readable.argmin())
        cell = typed.iloc[position]
        raise UnreadableNumber(
            position, f"{cell[:40]!r} is not a number" if cell else "it is empty"
        )
    return text
