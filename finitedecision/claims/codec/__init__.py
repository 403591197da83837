"""Conversion of numbers, labels, priors and rules to and from case-file data and JSON data."""
