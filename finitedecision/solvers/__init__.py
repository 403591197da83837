"""The solvers, with one package for each question."""
