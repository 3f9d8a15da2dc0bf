"""A user's table of propagation paths."""

from pathlib import Path

import numpy as np
import pandas as pd

from isac_gym.cell import Cell
from isac_gym.files import StrPath
from isac_gym.tables.columns import fields_named
from isac_gym.tables.formats import read_cells
from isac_gym.tables.numerals import TEXT, read_together

COLUMNS = ("user", "gain_real", "gain_imag", "delay_s", "doppler_hz")


def read_paths(path: StrPath, bandwidth_hz: float) -> Cell:
    """A row for each path, with the `COLUMNS`. Without `user`, all paths are one user's."""
    try:
        cells, point_is_decimal = read_cells(Path(path), COLUMNS)
        numbers = [_column(cells, name) for name in COLUMNS[1:]]
        real, imag, delay_s, doppler_hz = _numbers(numbers, point_is_decimal)
        users = np.zeros(len(cells))
        if fields_named(cells.columns, COLUMNS[:1]):
            users = _column(cells, "user").astype(str).str.strip().to_numpy()
        rows = pd.DataFrame(np.column_stack([real + 1j * imag, delay_s, doppler_hz]))
        paths = [own.to_numpy() for _, own in rows.groupby(users, sort=False, dropna=False)]
        return Cell.from_paths(paths, bandwidth_hz=bandwidth_hz, snr_db=0)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _column(cells: pd.DataFrame, name: str) -> pd.Series:
    found = [column for header, column in cells.items() if fields_named([header], (name,))]
    if len(found) != 1:
        raise ValueError(f"it must have one column {name}, and has {len(found)}")
    return found[0]


def _numbers(columns: list[pd.Series], point_is_decimal: bool) -> np.ndarray:
    if columns[0].empty:
        raise ValueError("no paths below the header")
    numerals = read_together(columns, [each.astype(TEXT) for each in columns], point_is_decimal)
    return np.array([each.astype(float) for each in numerals])
