"""Models, losses, priors and rules: parsed and validated once, then immutable."""
