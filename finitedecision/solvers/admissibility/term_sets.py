"""The terms P_θ(x)·L(θ, a) of the risks, as one set of points for each outcome."""

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.matrix import bound_magnitude
from finitedecision.arithmetic.types import BoolArray
from finitedecision.optimize.point_sets import MAX_SUM, PointSets, list_true_indices
from finitedecision.problem.problem import TableProblem
from finitedecision.solvers.risk.best_actions import compute_infinite_risk_mask


def build_term_sets(
    problem: TableProblem, parameter_mask: BoolArray, action_mask: BoolArray | bool = True
) -> PointSets:
    """Return the finite terms of the exact `problem` within both masks, labelled by action.

    The denominator of a coordinate is the product of those of its likelihood and its losses.
    """
    likelihood = problem.model.matrix
    mask = ~compute_infinite_risk_mask(likelihood, problem.loss, parameter_mask) & action_mask
    probabilities = likelihood.compact_numerators[parameter_mask].T
    limits.require_within_limit(
        mask.size * probabilities.shape[1],
        limits.CELLS,
        "parameters × outcomes × actions of a search",
    )
    losses = problem.loss.matrix.compact_numerators[parameter_mask].T
    max_loss = bound_magnitude(losses) or 1
    dtype = np.int64 if max_loss * int(likelihood.denominators.max()) < MAX_SUM else object
    actions, is_valid = list_true_indices(mask)
    points = losses.astype(dtype)[actions] * probabilities.astype(dtype)[:, None]
    return PointSets(points, actions, is_valid)
