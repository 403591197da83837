"""The certificates of completeness and of unbiased estimation.

Both concern the columns of one matrix. Its rows are the distributions on a finite Θ, and otherwise
the coefficients of each monomial, in lexicographic order of the exponents.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from flint import fmpz, nmod_mat
lazy from scipy.sparse import coo_array, csgraph

from finitedecision import limits
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.formatting import format_exact_numbers
from finitedecision.arithmetic.linear_algebra import convert_to_flint_matrix
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_array
from finitedecision.arithmetic.types import IndexArray, NumberArray, ObjectArray
from finitedecision.containers.base import Evidence, JsonObject
from finitedecision.containers.vectors import Vector
from finitedecision.optimize.spans import ExactSpan
from finitedecision.polynomials.multivariate import MultiPolynomial, encode_polynomial
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.problem.linear_certificate import encode_linear_model
from finitedecision.problem.models.finite import Model, format_matrix_entries
from finitedecision.solvers.sufficiency.partitions import FiniteOutcomeModel, merge_columns

if TYPE_CHECKING:
    from finitedecision.solvers.estimation.result import UnbiasedEstimators

_MAX_MODULUS = 2**31 - 19


def _tabulate_coefficients(polynomials: Sequence[MultiPolynomial]) -> Matrix:
    """Return the matrix with a row for each monomial and a column for each of `polynomials`."""
    columns = [dict(polynomial.terms()) for polynomial in polynomials]
    return Matrix.from_rows(
        convert_to_array((convert_from_flint(c[key]) if key in c else 0 for c in columns), True)
        for key in sorted({key for column in columns for key in column})
    )


def _find_modulus(columns: ObjectArray) -> int:
    """Return a prime modulo which the independent `columns` remain independent."""
    matrix = convert_to_flint_matrix(columns)
    primes = (n for n in range(_MAX_MODULUS, 0, -2) if fmpz(n).is_prime())
    return next(p for p in primes if nmod_mat(matrix, p).rank() == columns.shape[1])


def build_completeness_evidence(
    model: FiniteOutcomeModel, group_ids: IndexArray, function: Vector | None
) -> Evidence:
    """Serialise the verdict on the partition `group_ids`, with the `function` that refutes it."""
    problem = encode_linear_model(model)
    claim = {"kind": "completeness", "statistic": group_ids.tolist(), "complete": function is None}
    groups, support_ids = np.unique(group_ids[model.support_mask], return_inverse=True)
    if function is not None:
        return problem, claim, {"function": format_exact_numbers(function.array[groups])}
    if isinstance(model, Model):
        matrix = model.matrix
    else:
        matrix = _tabulate_coefficients(model.polynomial_likelihood.numerators)
    columns = merge_columns(matrix.select_columns(model.support_mask), support_ids).numerators
    return problem, claim, {"modulus": _find_modulus(columns)}


def _find_obstruction(matrix: Matrix, targets: NumberArray) -> list[str]:
    """Return c with c·`matrix` = 0 and c·`targets` ≠ 0, for `targets` outside the column space."""
    rhs = clear_denominators(targets)[0] * matrix.denominators
    weights = ExactSpan(matrix.numerators).find_separating_functional(rhs) * matrix.denominators
    return format_exact_numbers(weights // np.gcd.reduce(weights))


def _find_dependencies(matrix: Matrix, outcomes: IndexArray) -> tuple[JsonObject, IndexArray]:
    """Express columns of `matrix` by a basis, and label the connected components of its matroid.

    With full row rank, one column that depends on the whole basis connects every column.
    """
    span, (row_count, column_count) = ExactSpan(matrix.numerators), matrix.shape
    pivots, free_columns = span.pivots, span.free_columns
    witness: JsonObject = {
        "pivots": outcomes[pivots].tolist(),
        "modulus": _find_modulus(matrix.numerators[:, pivots]),
        "dependencies": [],
    }
    if not len(free_columns):
        return witness, np.arange(column_count)
    columns = free_columns[[matrix.support[:, free_columns].sum(axis=0).argmax()]]
    numerators, denominator = span.solve_coordinates(matrix.numerators[:, columns])
    group_ids = np.zeros(column_count, dtype=np.intp)
    if len(pivots) < row_count or not numerators.all():
        columns = free_columns
        limits.require_within_limit(
            len(pivots) * len(columns), limits.CELLS, "entries of the basis"
        )
        numerators, denominator = span.solve_coordinates(matrix.numerators[:, columns])
        i, j = np.nonzero(numerators)
        graph = coo_array((np.ones(len(i)), (pivots[i], columns[j])), shape=(column_count,) * 2)
        group_ids = csgraph.connected_components(graph, directed=False)[1]
    rows = format_matrix_entries(Matrix(numerators.T, np.full(len(columns), denominator, object)))
    witness["dependencies"] = [
        [x, row] for x, row in zip(outcomes[columns].tolist(), rows, strict=True)
    ]
    return witness, group_ids


def build_estimators_evidence(
    result: UnbiasedEstimators, function: RationalFunction | None
) -> Evidence:
    """Serialise `result`. On a continuous Θ, `function` is its target, if that is rational.

    A target that is known only at finitely many points is refuted on those points.
    """
    model, target = result.model, result.target
    encoded_target: object
    if isinstance(model, Model) or function is None:
        assert isinstance(target, Vector)
        model = model if isinstance(model, Model) else model.restrict_to_points(target.labels)
        problem, encoded_target = encode_linear_model(model), format_exact_numbers(target.array)
        matrix, targets = model.matrix, target.array
    else:
        problem, likelihood = encode_linear_model(model), model.polynomial_likelihood
        encoded_target = {
            "numerator": encode_polynomial(function.numerator),
            "denominator": encode_polynomial(function.denominator),
        }
        polynomials = [p * function.denominator for p in likelihood.numerators]
        table = _tabulate_coefficients([*polynomials, function.numerator * likelihood.denominator])
        matrix, targets = table.select_columns(np.arange(len(polynomials))), table.get_column(-1)
    claim: JsonObject = {"kind": "unbiased", "target": encoded_target}
    if result.rule is None:
        claim |= {"estimator": None, "dimension": None, "umvu": False}
        return problem, claim, {"obstruction": _find_obstruction(matrix, targets)}
    estimator = format_exact_numbers(result.rule if result.umvu is None else result.umvu)
    claim |= {
        "estimator": estimator,
        "dimension": result.dimension,
        "umvu": result.umvu is not None,
    }
    matrix = matrix.select_columns(model.support_mask)
    witness, group_ids = _find_dependencies(matrix, np.flatnonzero(model.support_mask))
    if result.umvu is None:
        witness["obstruction"] = _find_obstruction(merge_columns(matrix, group_ids), targets)
    return problem, claim, witness
