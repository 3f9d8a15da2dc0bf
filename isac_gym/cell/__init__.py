"""The cell: users, their movement, their demand and their paths."""

from isac_gym.cell.cells import Cells, CellView
from isac_gym.cell.measured import Cell

__all__ = ["Cell", "CellView", "Cells"]
