"""The probability of rejection as a risk."""

from functools import partial

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.containers.labels import Labels
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import Problem

TEST_ACTIONS = Labels([0, 1], "action")
"""Accept and reject."""


def _scale_action(sign: int, theta: object, action: int) -> int:
    return sign * action


def build_rejection_loss(
    model: Model | PolynomialModel, sign: int
) -> TableLoss | PolynomialTableLoss:
    """Return the loss that is `sign` for a rejection, and otherwise 0."""
    if isinstance(model, Model):
        row = np.array([0, sign], dtype=object)
        return TableLoss.from_matrix(TEST_ACTIONS, Matrix(np.tile(row, (len(model.parameters), 1))))
    loss = Problem(model, partial(_scale_action, sign), TEST_ACTIONS).loss
    assert isinstance(loss, PolynomialTableLoss)
    return loss
