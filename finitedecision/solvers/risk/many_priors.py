"""Averages and minimum Bayes risks under many priors at once, such as the vertices of Γ."""

import numpy as np

from finitedecision.arithmetic.matrix import Matrix, select_factors
from finitedecision.arithmetic.scalars import count_by_row, divide_integers, make_constant_array
from finitedecision.arithmetic.scaling import scale_rows_to_unit
from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import BoolArray, FloatArray, NumberArray, ObjectArray
from finitedecision.optimize.double_description import get_filter_margin

_CELLS_PER_BLOCK = 100_000
_MAX_SPARSE_DENSITY = 1 / 8


def _mask_candidates(priors: FloatArray, likelihood: FloatArray, losses: FloatArray) -> BoolArray:
    """Mask, by action, prior and outcome, what floats cannot exclude. All entries are in [0, 1]."""
    scores: FloatArray = (losses.T[:, None] * priors).reshape(-1, len(losses)) @ likelihood
    scores = scores.reshape(losses.shape[1], len(priors), -1)
    margin = 2 * get_filter_margin(len(losses))
    return scores * (1 - margin) <= scores.min(axis=0) + UNDERFLOW_ERROR


def compute_min_bayes_risks(likelihood: Matrix, losses: Matrix, priors: Matrix) -> ObjectArray:
    """Return the minimum Bayes risk of each row of `priors`, for exact and finite `losses`."""
    parameter_count, outcome_count = likelihood.shape
    joint = Matrix(likelihood.compact_numerators, likelihood.denominators * losses.denominators)
    factors, denominator = joint.compute_row_factors(make_constant_array(parameter_count, 1, True))
    # Subtracting the least loss of each parameter leaves sums without cancellation.
    excess: ObjectArray = losses.numerators - losses.numerators.min(axis=1, keepdims=True)
    excess *= (factors * likelihood.denominators)[:, None]
    float_losses = scale_rows_to_unit(excess.reshape(1, -1))[0].reshape(excess.shape)
    left, right = select_factors(likelihood, losses, outcome_count)
    score_count = max(likelihood.shape) * losses.shape[1]
    term_count = int(count_by_row(priors.support).max(initial=1)) * outcome_count
    step = _CELLS_PER_BLOCK // max(score_count, term_count) + 1
    totals: list[int] = []
    for start in range(0, priors.shape[0], step):
        block = priors.select_rows(slice(start, start + step))
        candidates = _mask_candidates(block.floats, likelihood.floats, float_losses)
        actions, is_tied = candidates.argmax(axis=0), candidates.sum(axis=0) > 1
        rows, parameters = block.support.nonzero()
        weights = block.compact_numerators[rows, parameters].astype(object) * factors[parameters]
        bounds = rows.searchsorted(np.arange(len(actions) + 1))
        for row in is_tied.any(axis=1).nonzero()[0]:
            entries, outcomes = slice(*bounds[row : row + 2]), is_tied[row].nonzero()[0]
            masses = likelihood.numerators[parameters[entries, None], outcomes].T * weights[entries]
            scores: ObjectArray = masses @ losses.numerators[parameters[entries]]
            actions[row, outcomes] = scores.argmin(axis=1)
        risks: NumberArray = np.vecdot(left[parameters], right[parameters[:, None], actions[rows]])
        totals += np.add.reduceat(risks.astype(object) * weights, bounds[:-1]).tolist()
    return divide_integers(np.array(totals, dtype=object), priors.denominators * denominator)


def average_rows(priors: Matrix, terms: Matrix) -> Matrix:
    """Return `priors @ terms`. A sparse prior gets the denominators of only its own support."""
    if not priors.exact or priors.support.mean() > _MAX_SPARSE_DENSITY:
        return priors @ terms
    numerators = np.zeros((priors.shape[0], terms.shape[1]), dtype=object)
    denominators = priors.denominators.copy()
    for row, mask in enumerate(priors.support):
        block = terms.select_rows(mask)
        factors, denominator = block.compute_row_factors(priors.numerators[row, mask])
        numerators[row] = factors @ block.numerators
        denominators[row] *= denominator
    return Matrix(numerators, denominators)
