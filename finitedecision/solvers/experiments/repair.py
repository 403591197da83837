"""Rounding of a float kernel to a nearby exact solution with the same zeros."""

import math

import numpy as np

from finitedecision.arithmetic.denominators import compute_lcm
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.scaling import scale_rows_to_unit
from finitedecision.arithmetic.types import FloatArray, IndexArray, ObjectArray
from finitedecision.optimize.spans import ExactSpan, compute_pivot_order

_MIN_SIGNIFICANT_BITS = 45
_MAX_FRACTION_BITS = 1000

type _Block = tuple[IndexArray, int, ExactSpan]
"""The rows where a column of K is positive, its index, and the span of those columns of A."""


def _convert_to_fixed_point(kernel: FloatArray) -> tuple[ObjectArray, int]:
    """Round `kernel` to numerators whose rows sum to the returned power of two."""
    exponent = math.floor(math.log2(kernel[kernel > 0].min()))
    bit_count = min(_MIN_SIGNIFICANT_BITS - exponent, _MAX_FRACTION_BITS)
    numerators = np.asarray(np.frompyfunc(int, 1, 1)(np.ldexp(kernel, bit_count)))
    residuals = (1 << bit_count) - numerators.sum(axis=1)
    numerators[np.arange(len(numerators)), kernel.argmax(axis=1)] += residuals
    return numerators, 1 << bit_count


def _correct_row_sums(
    numerators: ObjectArray, denominator: int, blocks: list[_Block], kernel: FloatArray
) -> ObjectArray | None:
    """Add null vectors of A to the columns of `numerators` so that all rows have the same sum."""
    residuals = (denominator - numerators.sum(axis=1))[:, None]
    if not residuals.any():
        return numerators
    bases, columns, slacks = [], [], []
    for rows, column, span in blocks:
        basis = make_constant_array((len(numerators), len(span.free_columns)), 0, True)
        basis[rows] = span.compute_null_vectors(span.free_columns)
        bases.append(basis)
        columns += [column] * len(span.free_columns)
        slacks += kernel[rows[span.free_columns], column].tolist()
    if not columns:
        return None
    vectors = np.hstack(bases)
    permutation, _ = compute_pivot_order(scale_rows_to_unit(vectors.T)[0].T * slacks)
    span = ExactSpan(vectors[:, permutation[: len(numerators)]])
    coefficients, scale = span.solve_coordinates(residuals)
    if span.find_mismatches(coefficients, residuals * scale).any():
        return None
    numerators = np.asarray(numerators * scale)
    for index, coefficient in zip(permutation[span.pivots], coefficients[:, 0], strict=True):
        numerators[:, columns[index]] += vectors[:, index] * coefficient
    return numerators


def repair_kernel(
    sources: ObjectArray, targets: ObjectArray, matrices: FloatArray, kernel: FloatArray
) -> Matrix | None:
    """Return an exact stochastic K near `kernel` with `sources`·K = `targets`, or None.

    The float `matrices` have the null space of `sources`. There is one matrix, or one for
    each column of K.
    """
    if not (kernel.any(axis=0).all() and kernel.any(axis=1).all()):
        return None
    numerators, denominator = _convert_to_fixed_point(kernel)
    residuals = targets * denominator - multiply_matrices(sources, numerators)
    supports, support_ids = kernel.T > 0, np.arange(kernel.shape[1])
    if len(matrices) == 1:  # Columns with the same support then share one basis.
        supports, support_ids = np.unique(supports, axis=0, return_inverse=True)
    blocks, scales = [], make_constant_array(len(support_ids), 1, True)
    for index, support in enumerate(supports):
        rows, columns = np.flatnonzero(support), np.flatnonzero(support_ids == index)
        slacks = kernel[np.ix_(rows, columns)].min(axis=1)
        permutation, _ = compute_pivot_order(matrices[index % len(matrices)][:, rows] * slacks)
        span = ExactSpan(sources[:, rows], permutation)
        coefficients, scale = span.solve_coordinates(residuals[:, columns])
        if span.find_mismatches(coefficients, residuals[:, columns] * scale).any():
            return None
        numerators[:, columns] *= scale
        numerators[np.ix_(rows[span.pivots], columns)] += coefficients
        if numerators[:, columns].min() < 0:
            return None
        scales[columns] = scale
        blocks.append((rows, int(columns[0]), span))
    lcm = compute_lcm(set(scales))
    entries = _correct_row_sums(numerators * (lcm // scales), denominator * lcm, blocks, kernel)
    return None if entries is None or entries.min() < 0 else Matrix(entries).normalize_rows()
