"""The public functions. Each only dispatches to the solver that accepts the problem."""
