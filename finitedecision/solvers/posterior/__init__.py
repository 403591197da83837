"""Predictive and posterior distributions, and null sets."""
