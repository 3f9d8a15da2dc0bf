"""Sections V and VI of the paper: dataset, selectors, Table I, figures and claims."""
