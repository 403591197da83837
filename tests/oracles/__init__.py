"""Independent reference implementations, and generators of test problems."""
