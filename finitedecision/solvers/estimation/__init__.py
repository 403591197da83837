"""Completeness and unbiased estimation."""
