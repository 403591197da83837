"""Sufficient statistics and Rao–Blackwellisation."""
