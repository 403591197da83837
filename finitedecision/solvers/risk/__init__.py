"""Risk functions, and the actions that minimise posterior risk."""
