"""The best rule under constraints on its risks."""
