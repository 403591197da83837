"""A float problem together with its exact counterpart."""

from fractions import Fraction as F

import finitedecision as fd


def make_problem_pair(table, loss):
    """Return the float problem, and the exact problem on the binary values of its likelihood."""
    model = fd.Model(table)
    rows = [list(map(F, row)) for row in model.matrix.floats.tolist()]
    return fd.Problem(model, loss), fd.Problem(fd.Model(rows, normalize=True), loss)
