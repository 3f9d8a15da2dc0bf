"""A user's receiver: timing, estimation, equalisers and demapping."""
