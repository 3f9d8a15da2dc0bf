"""Figures and reports, drawn from plain data. Importing a module here loads matplotlib."""
