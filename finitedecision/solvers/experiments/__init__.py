"""Comparison of experiments: Blackwell's order, deficiency and the value of information."""
