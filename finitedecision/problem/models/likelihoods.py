"""Likelihood matrices whose entries are monomials in the parameter, and their size limits."""

import itertools
import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.combinatorics import compute_binomial_row
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.fraction_slots import split_fractions
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_integer
from finitedecision.arithmetic.scalars import convert_to_array, make_constant_array
from finitedecision.arithmetic.scaling import compute_logs
from finitedecision.arithmetic.types import IndexArray, NumberArray, ObjectArray
from finitedecision.containers.labels import Labels
from finitedecision.problem.entries import read_matrix


def read_draw_count(value: object, name: str = "n", minimum: int = 0) -> int:
    """Parse the argument `name` as an integer from `minimum` to `limits.DRAWS`."""
    return read_integer(value, name, minimum=minimum, limit=limits.DRAWS)


def check_likelihood_size(row_count: int, column_count: int, entry_digits: float) -> None:
    """Raise `LimitError` if a likelihood of this shape has too many entries or digits."""
    entry_count = row_count * column_count
    limits.require_within_limit(entry_count, limits.CELLS, "entries of the likelihood")
    remedy = "Use fewer draws or parameters, or exact=False."
    limits.require_within_limit(
        entry_count * entry_digits, limits.TABLE_DIGITS, "digits of the likelihood", remedy
    )


def check_polynomial_size(degree: int, term_count: int) -> None:
    """Raise `LimitError` if a likelihood in the power basis has too high a degree or size."""
    limits.require_within_limit(degree, limits.DEGREE, "the degree of the likelihood")
    limits.require_within_limit(term_count, limits.CELLS, "terms of the likelihood")


def multiply_independent_rows(matrices: Sequence[Matrix]) -> Matrix:
    """Return the Kronecker product of the corresponding rows of `matrices`, which is not empty."""
    entry_digits = sum(math.log10(matrix.denominators.max()) for matrix in matrices)
    joint_matrix, *others = matrices
    column_count = math.prod(matrix.shape[1] for matrix in matrices)
    check_likelihood_size(joint_matrix.shape[0], column_count, entry_digits)
    for matrix in others:
        i, j = np.divmod(np.arange(joint_matrix.shape[1] * matrix.shape[1]), matrix.shape[1])
        joint_matrix = joint_matrix.select_columns(i).multiply_entries(matrix.select_columns(j))
    return joint_matrix


def multiply_labels(factors: Sequence[Labels], axis_name: str) -> Labels:
    """Return the tuples with one label from each of `factors`, in row-major order."""
    coordinate_count = math.prod(map(len, factors)) * len(factors)
    limits.require_within_limit(
        coordinate_count, 3 * limits.CELLS, f"coordinates of the {axis_name}s"
    )
    return Labels(itertools.product(*factors), axis_name).inherit_raw_floats(*factors)


def read_homogeneous_points(parameters: Labels, exact: bool | None) -> Matrix:
    """Return a matrix with the row (θ, 1) for each θ in `parameters`."""
    if exact is not False and (parts := split_fractions(parameters)):
        return Matrix(np.array(parts, dtype=object).T, np.array(parts[1], dtype=object))
    rows = [(theta, 1) for theta in parameters]
    columns = Labels.from_count(2, "coordinate")
    return read_matrix(
        rows, lambda i: f"the parameter {quote_value(parameters[i])}", columns, exact
    )[0]


def compute_monomial_likelihood(
    points: Matrix, exponents: IndexArray, base: NumberArray | None = None
) -> Matrix:
    """Return the likelihood P_θ(x) ∝ base[x] · Π_i points[θ, i] ** exponents[x, i].

    Every row of `exponents` has the same sum. The default `base` is the multinomial coefficient
    of each row, and needs every row with that sum. Float mode works with logarithms, so that no
    probability underflows to zero.
    """
    degree = int(exponents[0].sum())
    sums: NumberArray = points.numerators.sum(axis=1)
    point_digits = math.log10(max(sums)) if points.exact else 0
    check_likelihood_size(points.shape[0], len(exponents), point_digits * degree)
    if points.exact:
        if base is None:
            rows = compute_multinomial_coefficients(degree, exponents)
        else:
            rows = clear_denominators(base)[0]
        for coordinates, column in zip(points.numerators.T, exponents.T, strict=True):
            rows = rows * _compute_powers(coordinates, column)
        return Matrix(rows, sums**degree) if base is None else Matrix(rows).normalize_rows()
    if base is None:
        log_factorials = np.array([math.lgamma(count + 1) for count in range(degree + 1)])
        logs = log_factorials[degree] - log_factorials[exponents].sum(axis=1)
    else:
        logs = compute_logs(base)
    logs = logs + np.where(points.support, points.logs, 0) @ exponents.T
    logs[~points.support @ (exponents.T > 0)] = -np.inf
    return Matrix.from_logs(logs - logs.max(axis=1, keepdims=True)).normalize_rows()


def _compute_powers(values: ObjectArray, exponents: IndexArray) -> ObjectArray:
    """Return the matrix values[i] ** exponents[j], as cumulative products along each row."""
    distinct_exponents = sorted(set(exponents.tolist()))
    steps = [high - low for low, high in itertools.pairwise([0, *distinct_exponents])]
    factors = np.array([values if step == 1 else values**step for step in steps]).T
    inverse_indices = np.searchsorted(distinct_exponents, exponents)
    return np.asarray(np.multiply.accumulate(factors, axis=1)[:, inverse_indices])


def compute_multinomial_coefficients(n: int, counts: IndexArray) -> NumberArray:
    """Return the multinomial coefficient of each row of `counts`, which sums to `n`."""
    get_pascal_row = cache(compute_binomial_row)
    coefficients = make_constant_array(len(counts), 1, True)
    remaining_counts = np.full(len(counts), n)
    for column in counts.T[:-1]:
        count_pairs = zip(remaining_counts.tolist(), column.tolist(), strict=True)
        coefficients = coefficients * convert_to_array(
            (get_pascal_row(m)[k] for m, k in count_pairs), True
        )
        remaining_counts = remaining_counts - column
    return coefficients
