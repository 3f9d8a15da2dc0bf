"""Figures and reports, drawn from plain data. Only `render` and `text` load no matplotlib."""
