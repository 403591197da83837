"""Stiemke's lemma in its inequality form, with an exact witness (Stiemke 1915).

For any matrix D, exactly one of these exists: weights π > 0 with π · D ≥ 0, or coefficients z ≥ 0
with D z ≤ 0 and D z ≠ 0. Neither has to be a vertex, so a rounded interior point usually suffices.
"""

import itertools
import logging
from functools import cache
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.approximation import round_to_integers
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.limbs import get_bit_lengths
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.scaling import divide_rows_to_floats
from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import FloatArray, IndexArray, NumberArray, ObjectArray
from finitedecision.optimize import stiemke_candidates
from finitedecision.optimize.engine import solve_program
from finitedecision.optimize.linear_systems import bound_dot_product_error, multiply_by_vector
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.program import (
    NO_INDICES,
    Columns,
    ColumnSubset,
    DenseColumns,
    LinearProgram,
)

_LOGGER = logging.getLogger(__name__)
_SMALL_WEIGHTS_TOLERANCE = 1e-13
"""Small weights are verified exactly if no entry of π · D is further below zero in floats."""
_MAX_SMALL_WEIGHTS_PRODUCTS = 100_000


class Witness(NamedTuple):
    """Integer `weights` π for all rows; or else the support `columns` and integer entries of z."""

    weights: ObjectArray | None
    columns: IndexArray = NO_INDICES
    coefficients: NumberArray = NO_INDICES


def _find_violated_columns(
    matrix: Columns, weights: ObjectArray, *, find_all: bool = False
) -> IndexArray:
    """Return columns with `weights` · D < 0: at least one if any exists, or with `find_all` all."""
    scaled_weights = divide_rows_to_floats(weights[None], weights.max(keepdims=True))[0]
    sums, magnitudes = scaled_weights @ matrix.float_matrix, abs(matrix.float_matrix)
    errors = scaled_weights @ magnitudes * bound_dot_product_error(len(scaled_weights))
    errors += UNDERFLOW_ERROR * (1 + magnitudes.max(initial=0))
    violated_columns = np.flatnonzero(sums < -errors)
    order = np.argsort(sums[violated_columns] / errors[violated_columns])
    violated_columns = violated_columns[order]
    uncertain_columns = np.flatnonzero(~(abs(sums) > errors))
    if not len(uncertain_columns) or (len(violated_columns) and not find_all):
        return np.asarray(violated_columns)
    exact_sums = matrix.take_columns(uncertain_columns).combine_rows(weights).numerators[0]
    return np.concatenate([violated_columns, uncertain_columns[exact_sums < 0]])


def verify_witness(matrix: Columns, witness: Witness) -> bool:
    """Return whether `witness` satisfies its side of the alternative for `matrix`, exactly."""
    weights, columns, coefficients = witness
    if weights is not None:
        return bool(weights.min() > 0) and not len(_find_violated_columns(matrix, weights))
    sums = multiply_by_vector(matrix.take_columns(columns).numerators, coefficients)
    return bool(coefficients.min() >= 0 and sums.max() <= 0 and sums.min() < 0)


@cache
def _list_small_weights(row_count: int) -> FloatArray:
    """Return vectors of `row_count` small positive integers, in order of increasing sum."""
    entries = (1, 2, 3, 4, 6, 10, 20, 100) if row_count <= 4 else (1,)
    return np.array(sorted(itertools.product(entries, repeat=row_count), key=sum), dtype=float)


def _try_small_weights(matrix: Columns) -> Witness | None:
    """Return the first vector of small weights that is a witness for `matrix`, if any."""
    weights = _list_small_weights(len(matrix.float_matrix))
    if len(weights) * matrix.float_matrix.shape[1] > _MAX_SMALL_WEIGHTS_PRODUCTS:
        weights = weights[:1]
    is_candidate = (weights @ matrix.float_matrix).min(axis=1) >= -_SMALL_WEIGHTS_TOLERANCE
    witness = Witness(weights[is_candidate.argmax()].astype(int).astype(object))
    return witness if is_candidate.any() and verify_witness(matrix, witness) else None


def _round_candidate(matrix: Columns, candidate: stiemke_candidates.Candidate) -> Witness | None:
    """Return the shortest rounding of `candidate` that is a witness for `matrix`, if any."""
    weights, columns, coefficients, _ = candidate
    values = weights if coefficients is None else coefficients
    if np.isfinite(values).all() and values.min() > 0:
        for digits in (2, 4, 8, 16):
            integers = round_to_integers(values, digits)
            witness = (
                Witness(integers) if coefficients is None else Witness(None, columns, integers)
            )
            if verify_witness(matrix, witness):
                return witness
    return None


def _estimate_log_magnitudes(matrix: Matrix, row_scales: ObjectArray) -> FloatArray:
    """Estimate log₂ of each entry of `matrix` times `row_scales`, without overflow."""
    row_logs = get_bit_lengths(row_scales) - get_bit_lengths(matrix.denominators)
    logs = get_bit_lengths(matrix.numerators) + row_logs[:, None]
    return np.where(matrix.support, logs, -np.inf)


def equilibrate_columns(matrix: Matrix, row_scales: ObjectArray) -> tuple[Matrix, ObjectArray]:
    """Scale rows by `row_scales`, then columns by powers of two to maximum magnitudes near 1.

    Return the scaled matrix, and integers proportional to the column scales.
    """
    max_logs = _estimate_log_magnitudes(matrix, row_scales).max(axis=0)
    exponents = np.nan_to_num(max_logs, neginf=0).astype(int)
    max_exponent = max(int(exponents.max()), 0)
    shifts = (max_exponent - exponents).astype(object)
    numerators = (matrix.numerators * row_scales[:, None]) << shifts
    return Matrix(numerators, matrix.denominators << max_exponent), 1 << shifts


def _solve_restricted_program(
    matrix: Columns, columns: IndexArray, approximate_weights: ObjectArray
) -> Witness:
    """Maximise Σ s subject to D z + s = 1 on `columns`, with rows scaled by `approximate_weights`.

    Either the program is unbounded along a z, or its dual solution is a π ≥ 1.
    """
    row_count, bit_lengths = len(matrix.float_matrix), get_bit_lengths(approximate_weights)
    row_scales = 1 << (bit_lengths - bit_lengths.min()).astype(object)
    scaled_matrix, column_scales = equilibrate_columns(matrix.take_columns(columns), row_scales)
    costs = dict.fromkeys(range(len(columns), len(columns) + row_count), -1)
    rhs = make_constant_array(row_count, 1, True)
    solution = solve_program(LinearProgram.from_blocks([DenseColumns(scaled_matrix)], rhs, costs))
    if not solution.is_unbounded:
        return Witness(clear_denominators(solution.duals)[0] * row_scales)
    variables, entries = solution.compute_ray()
    support = variables[is_column := variables < len(columns)]
    return Witness(None, columns[support], entries[is_column] * column_scales[support])


def _select_entering_columns(
    matrix: Columns, columns: IndexArray, weights: ObjectArray
) -> IndexArray:
    """Select for each row two `columns` where its negative term most exceeds the positive terms."""
    block = matrix.take_columns(columns)
    logs, is_negative = _estimate_log_magnitudes(block, weights), block.numerators < 0
    max_positive_logs = np.where(is_negative, -np.inf, logs).max(axis=0)
    excess = np.where(is_negative, logs - max_positive_logs, -np.inf)
    return np.unique(columns[np.argsort(-excess, axis=1, kind="stable")[:, :2]])


def _search_witness(matrix: Columns) -> tuple[str, Witness]:
    """Return the name of the first stage that finds a witness for `matrix`, and the witness."""
    options, (row_count, column_count) = get_solver_options(), matrix.float_matrix.shape
    if options.tries_small_weights and (witness := _try_small_weights(matrix)):
        return "small integer weights", witness
    weights, columns = make_constant_array(row_count, 1, True), np.arange(column_count)
    exceeds_float_range, is_tall = False, row_count > 4 * column_count + 200
    if row_count * column_count >= options.interior_point_min_entries and not is_tall:
        candidate = stiemke_candidates.find_candidate(matrix.float_matrix)
        if witness := _round_candidate(matrix, candidate):
            return "a rounded interior point", witness
        if exceeds_float_range := not candidate.is_tie:
            columns = _select_entering_columns(matrix, columns, weights)
        else:
            weights, columns = round_to_integers(candidate.weights, 1), candidate.columns
    while (witness := _solve_restricted_program(matrix, columns, weights)).weights is not None:
        violated_columns = _find_violated_columns(
            matrix, witness.weights, find_all=exceeds_float_range
        )
        if not len(violated_columns):
            break
        if exceeds_float_range:
            weights = witness.weights
            violated_columns = _select_entering_columns(matrix, violated_columns, weights)
        batch_size = stiemke_candidates.get_batch_size(row_count)
        columns = np.append(columns, violated_columns[:batch_size])
    return "exact column generation", witness


def solve_alternative(matrix: Columns) -> Witness:
    """Return a witness for the side of the alternative that holds for `matrix`."""
    floats, stage = matrix.float_matrix, "the signs of the entries"
    columns = np.flatnonzero(floats.min(axis=0) < 0)  # The others satisfy π · D ≥ 0 for every π.
    submatrix = matrix if len(columns) == floats.shape[1] else ColumnSubset(matrix, columns)
    if not len(columns):
        witness = Witness(make_constant_array(len(floats), 1, True))
    elif len(nonpositive_columns := columns[submatrix.float_matrix.max(axis=0) <= 0]):
        index = floats[:, nonpositive_columns].sum(axis=0).argmin()
        witness = Witness(None, nonpositive_columns[[index]], make_constant_array(1, 1, True))
    else:
        with np.errstate(all="ignore"):
            stage, witness = _search_witness(submatrix)
        witness = witness._replace(columns=columns[witness.columns])
    _LOGGER.debug("%d×%d alternative solved by %s", *floats.shape, stage)
    return witness
