"""Compiled building blocks that the cell and the physical layer share."""
