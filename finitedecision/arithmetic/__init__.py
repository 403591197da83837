"""Exact and float numbers behind one interface."""
