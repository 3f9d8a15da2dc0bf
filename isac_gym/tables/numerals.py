"""Numbers as people type them: decimal commas, thousands marks and typographic signs."""

import pandas as pd

_PLAIN = r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_LEAD = "-?[1-9][0-9]{0,2}"
# Spaces and apostrophes group thousands, and never mark decimals.
_GAP = "[ \u00a0\u2009\u202f'\u2019]"


class UnreadableNumber(ValueError):
    """Its arguments are the cell's position and the cause."""


def plain_numerals(cells: pd.Series, point_is_decimal: bool) -> pd.Series:
    """Rewrite a file's numbers with a decimal point and no thousands marks.

    "1,234" and "1.234" could be either. Each is read as the file's other numbers use that mark,
    and is refused if they use it both ways or not at all.
    """
    typed = cells.fillna("").str.strip()
    text = typed.str.replace("\u2212", "-").str.removeprefix("+")
    grouped = text.str.fullmatch(f"{_LEAD}({_GAP}[0-9]{{3}})+([.,][0-9]+)?")
    text[grouped] = text[grouped].str.replace(_GAP, "", regex=True)

    thousands = {}
    for mark, other in (".,", ",."):
        doubtful = text.str.fullmatch(f"{_LEAD}[{mark}][0-9]{{3}}")
        grouped = text.str.fullmatch(f"{_LEAD}([{mark}][0-9]{{3}})+([{other}][0-9]+)?") & ~doubtful
        decimal = text.str.contains(mark, regex=False) & ~grouped & ~doubtful
        is_decimal = decimal.any() or (mark == "." and point_is_decimal)
        if doubtful.any() and is_decimal == grouped.any():
            position = int(doubtful.argmax())
            whole, rest = text.iloc[position].split(mark)
            raise UnreadableNumber(
                position,
                f"{typed.iloc[position]!r} could mean {whole}{rest} or a little over {whole}; "
                f"write {whole}{rest} or {whole}{mark}{rest}0",
            )
        thousands[mark] = grouped if is_decimal else grouped | doubtful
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
