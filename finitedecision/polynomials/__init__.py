"""Piecewise polynomial functions on polytopes, with proved bounds."""
