"""Contextual bandits and reinforcement-learning agents for isac-gym."""
