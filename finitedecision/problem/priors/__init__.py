"""Finite and continuous priors."""
