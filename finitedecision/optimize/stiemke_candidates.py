"""Floating-point candidates for a witness of Stiemke's lemma, from the matrix game with payoffs D.

A positive game value gives weights π with π · D > 0, and a negative one gives coefficients z with
D z < 0. A value of zero gives only a working set for the exact program. The game is solved by
column generation around the simplex method, or around an interior-point method.
"""

from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.optimize.float_simplex import FloatSimplex
from finitedecision.optimize.interior import generate_iterates
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.program import NO_INDICES

_MAX_PIVOTING_ROWS = 16
"""With more rows, the interior-point method is faster than the simplex method."""
_MAX_ROUNDS = 40
_MAX_ITERATIONS = 300
_MIN_MARGIN = 1e-12
"""The magnitude of a sum, relative to its terms, from which rounding preserves its sign."""
_MIN_WEIGHT_RATIO = 1e-200
"""A smaller ratio of two weights is too near underflow."""
_TIE_GAP = 1e-10
"""The duality gap below which the iterate is tested for a witness without a margin."""
_TIE_TOLERANCE = 1e-6
_CLEAR_MARGIN = 1e-3
"""Without a margin, relative sums below the former count as zero, and above this as nonzero."""
_FINAL_WEIGHTS_GAP = 1e-4
"""The relative gap at which weights without a margin are frozen, before some tend to zero."""


class Candidate(NamedTuple):
    """Row weights, a working set of columns, and their coefficients if they give D z < 0."""

    weights: FloatArray
    columns: IndexArray
    coefficients: FloatArray | None = None
    has_margin: bool = False
    """Whether `weights` give π · D > 0 on the working set."""

    @property
    def is_tie(self) -> bool:
        """Whether the game value is about zero, with weights in the range of floats."""
        return self.coefficients is None and not self.has_margin and _has_safe_range(self.weights)


def get_batch_size(row_count: int) -> int:
    """Return the number of columns to add per round to a game with `row_count` rows."""
    min_batch_size = get_solver_options().min_batch_size
    return max(row_count * min_batch_size // 50, min_batch_size)


def _has_safe_range(weights: FloatArray) -> bool:
    return bool(weights.min() > _MIN_WEIGHT_RATIO * weights.max() > 0)


type _Reduction = tuple[IndexArray, IndexArray]
"""Nonnegative rows, and the columns with a positive entry in them, which cannot be in z."""


def _presolve_matrix(matrix: FloatArray) -> tuple[IndexArray, IndexArray, list[_Reduction]]:
    """Return the rows and columns that remain after repeated reductions, and the reductions."""
    rows, columns, reductions = np.arange(len(matrix)), np.arange(matrix.shape[1]), []
    while len(columns) and (is_nonnegative := matrix.min(axis=1) >= 0).any():
        is_excluded = (matrix[is_nonnegative] > 0).any(axis=0)
        reductions.append((rows[is_nonnegative], columns[is_excluded]))
        rows, columns = rows[~is_nonnegative], columns[~is_excluded]
        matrix = matrix[~is_nonnegative].compress(~is_excluded, axis=1)
    return rows, columns, reductions


def _postsolve_weights(
    matrix: FloatArray, weights: FloatArray, reductions: list[_Reduction]
) -> FloatArray:
    """Extend `weights` to the rows of each reduction, so that π · D > 0 on its columns."""
    median = np.median(weights[weights > 0]) if weights.any() else 1.0
    for rows, columns in reversed(reductions):
        block = matrix[:, columns]
        min_weights = -2 * (weights @ block) / block[rows].sum(axis=0)
        weights[rows] = max(min_weights.max(initial=0), median)
    return weights


def _is_weak_witness(payoffs: FloatArray, coefficients: FloatArray, gap: float) -> bool:
    """Return whether the `coefficients` above √`gap` give approximately D z ≤ 0 and D z ≠ 0."""
    terms = payoffs * np.where(coefficients**2 > gap, coefficients, 0)
    sums, scales = terms.sum(axis=1), abs(terms).sum(axis=1)
    return bool((sums <= _TIE_TOLERANCE * scales).all() and (sums < -_CLEAR_MARGIN * scales).any())


def _solve_game_by_pivoting(payoffs: FloatArray) -> Candidate | None:
    """Maximise Σ z subject to (`payoffs` + 2) z ≤ 1. Return None unless the value has a margin."""
    row_count, column_count = payoffs.shape
    identity, count = np.eye(row_count), column_count + row_count + 1
    matrix = np.column_stack([payoffs + 2, identity, np.zeros(row_count)])
    costs, is_nonnegative = -1.0 * (np.arange(count) < column_count), np.ones(count, dtype=bool)
    basis = np.array([count - 1]), np.arange(column_count, count - 1), identity
    group_ids = np.zeros(count, dtype=np.intp)
    is_fixed, rhs = ~is_nonnegative, np.ones(row_count)
    simplex = FloatSimplex(matrix, rhs, group_ids, is_nonnegative, is_fixed, *basis)
    simplex.run_primal(costs, np.full(count, _MIN_MARGIN))
    values, weights = simplex.inverse.sum(axis=1), -costs[simplex.nonkeys] @ simplex.inverse
    support = simplex.nonkeys[mask := (simplex.nonkeys < column_count) & (values > 0)]
    terms = payoffs[:, support] * values[mask]
    if (terms.sum(axis=1) < -_MIN_MARGIN * abs(terms).sum(axis=1)).all():
        return Candidate(np.ones(row_count), support, values[mask])
    if (value := (weights @ payoffs).min()) > _MIN_MARGIN:
        # Each column has a 1-norm of 1, so positive weights keep half of the margin.
        return Candidate(weights.clip(min=0) + value / 2, np.arange(column_count), None, True)
    return None


def _solve_game(payoffs: FloatArray) -> Candidate:
    """Follow the central path until the weights, or a few columns, have a margin."""
    if len(payoffs) <= _MAX_PIVOTING_ROWS and (candidate := _solve_game_by_pivoting(payoffs)):
        return candidate
    (row_count, column_count), magnitudes = payoffs.shape, abs(payoffs)
    candidate = Candidate(np.ones(row_count), np.arange(column_count))
    max_support_size, is_frozen = 2 * row_count, False
    for iterate in generate_iterates(payoffs, _MAX_ITERATIONS):
        weights, coefficients = iterate.weights, iterate.coefficients
        sums, scales = weights @ payoffs, weights @ magnitudes
        if (sums > _MIN_MARGIN * scales).all():
            candidate = candidate._replace(weights=weights, has_margin=True)
            if iterate.gap < 2 * sums.min():
                break
        elif (payoffs @ coefficients < 0).all():
            support = np.argsort(-coefficients)[:max_support_size]
            terms = payoffs[:, support] * coefficients[support]
            margins = _MIN_MARGIN * abs(terms).cumsum(axis=1)
            if (is_sufficient := (terms.cumsum(axis=1) < -margins).all(axis=0)).any():
                support = support[: is_sufficient.argmax() + 1]
                return Candidate(candidate.weights, support, coefficients[support])
            max_support_size += row_count
        elif iterate.gap < _TIE_GAP and _is_weak_witness(payoffs, coefficients, iterate.gap):
            return Candidate(np.ones(row_count), candidate.columns)
        if not (candidate.has_margin or is_frozen):
            candidate = candidate._replace(weights=weights)
            is_frozen = iterate.relative_gap < _FINAL_WEIGHTS_GAP
        if iterate.relative_gap < _MIN_MARGIN or not _has_safe_range(weights):
            break
    return candidate


def _solve_restricted_game(matrix: FloatArray) -> Candidate:
    """Presolve and equilibrate `matrix`, and solve its game."""
    rows, columns, reductions = _presolve_matrix(matrix)
    weights, has_margin = np.zeros(len(matrix)), True
    weights[rows] = 1
    if len(columns):
        payoffs = matrix[rows].take(columns, axis=1) if reductions else matrix
        row_scales = 1 / abs(payoffs).max(axis=1)
        payoffs = payoffs * row_scales[:, None]
        norms = abs(payoffs).sum(axis=0)
        scaled_weights, support, coefficients, has_margin = _solve_game(payoffs / norms)
        weights[rows] = scaled_weights * row_scales
        if coefficients is not None:
            return Candidate(weights, columns[support], coefficients / norms[support])
    return Candidate(_postsolve_weights(matrix, weights, reductions), columns, None, has_margin)


def find_candidate(matrix: FloatArray) -> Candidate:
    """Add the columns of `matrix` with minimum π · D to the game, until it gives a candidate."""
    (row_count, column_count), magnitudes = matrix.shape, abs(matrix)
    candidate = Candidate(np.ones(row_count), NO_INDICES)
    working_set = np.zeros(column_count, dtype=bool)
    batch_size = min(get_batch_size(row_count), column_count)
    for _ in range(_MAX_ROUNDS):
        threshold = _MIN_MARGIN if candidate.has_margin else -_CLEAR_MARGIN
        margins = (candidate.weights @ matrix) / (candidate.weights @ magnitudes)
        margins[working_set] = 2
        if working_set.any() and not margins.min() <= threshold:
            break
        working_set[np.argpartition(margins, batch_size - 1)[:batch_size]] = True
        columns = np.flatnonzero(working_set)
        candidate = _solve_restricted_game(matrix.take(columns, axis=1))
        if candidate.coefficients is not None:
            return candidate._replace(columns=columns[candidate.columns])
        if not _has_safe_range(candidate.weights):
            break
    return candidate._replace(columns=np.flatnonzero(working_set))
