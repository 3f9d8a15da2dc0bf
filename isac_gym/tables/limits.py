"""How large a table may be. A compressed file or a workbook counts as what it unpacks to."""

MAX_ROWS = 5_000_000
MAX_BYTES = 2**31
#: Of a workbook, where two far corners would otherwise span billions of empty cells.
MAX_CELLS = 50_000_000


def check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"a table may have {limit:,} {unit}, and this has more; split it")
