"""Unconditional exact p-values of 2×2 tables."""
