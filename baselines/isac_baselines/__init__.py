"""Supervised selectors, fixed rules and the oracle for isac-gym."""
