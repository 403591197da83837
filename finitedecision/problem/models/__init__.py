"""Statistical models and families."""
