"""The exchange method, for the rule of least worst risk on a continuous Θ."""
