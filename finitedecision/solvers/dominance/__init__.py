"""Comparison of risk functions."""
