"""The supremum of the risk or the regret of one rule."""
