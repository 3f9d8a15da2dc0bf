"""Figures and reports, drawn from plain data. Text rendering loads no matplotlib."""
