"""Admissibility and the risk set."""
