"""The coverage of confidence intervals."""
