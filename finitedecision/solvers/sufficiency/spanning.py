"""Matrices whose columns have the same linear relations as the P_θ(x) on a continuous Θ.

One has the coefficients of the polynomials. The other has their values at spanning points, where
evaluation is injective on their span: it is a finite model, which floats and witnesses need.
"""

import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import islice

from finitedecision import limits
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import (
    convert_from_flint,
    convert_to_array,
    make_constant_array,
)
from finitedecision.arithmetic.types import IndexArray
from finitedecision.optimize.spans import ExactSpan
from finitedecision.polynomials.likelihood import BinomialFactor
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, evaluate_polynomial
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel


def merge_numerators(model: PolynomialModel, groups: Iterable[IndexArray]) -> list[MultiPolynomial]:
    """Return the numerator of the probability of each of `groups` of outcomes."""
    numerators = model.expand_numerators()
    return [reduce(operator.add, (numerators[x] for x in group)) for group in groups]


def has_independent_outcomes(model: PolynomialModel) -> bool:
    """Return True if the non-zero P_θ(x) are triangular, and so linearly independent."""
    for factor in model.polynomial_likelihood.factors:
        if not isinstance(factor, BinomialFactor):
            last_monomials = [p.monomial(len(p) - 1) for p in factor.numerators if p]
            if not model.exact or len(set(last_monomials)) < len(last_monomials):
                return False
    return True


def build_coefficient_matrix(polynomials: Sequence[MultiPolynomial]) -> Matrix:
    """Return the matrix with a column for each of `polynomials`, and a row for each monomial."""
    rows: dict[object, dict[int, Fraction]] = defaultdict(dict)
    for column, polynomial in enumerate(polynomials):
        for monomial, coefficient in polynomial.terms():
            rows[monomial][column] = convert_from_flint(coefficient)
        entry_count = len(rows) * len(polynomials)
        limits.require_within_limit(entry_count, limits.CELLS, "coefficients of the likelihood")
    entries = make_constant_array((len(rows), len(polynomials)), 0, True)
    denominators = make_constant_array(len(rows), 1, True)
    for index, row in enumerate(rows.values()):
        values = convert_to_array(row.values(), True)
        entries[index, list(row)], denominators[index] = clear_denominators(values)
    return Matrix(entries, denominators)


def find_spanning_points(model: PolynomialModel, *extra: MultiPolynomial) -> list[Point]:
    """Return points that determine each element of the span of the numerators and `extra`."""
    polynomials = [*model.expand_numerators(), *extra]
    pivots = ExactSpan(build_coefficient_matrix(polynomials).numerators).pivots
    limits.require_within_limit(len(pivots), limits.LIKELIHOOD_RANK, "the rank of the likelihood")
    term_count = len(pivots) * sum(map(len, polynomials))
    limits.require_within_limit(term_count, limits.CELLS, "terms to evaluate at points of Θ")
    basis = [polynomials[index] for index in pivots]
    candidates, points = model.parameters.cell.generate_points(), list[Point]()
    while len(points) < len(basis):
        points += islice(candidates, len(basis) - len(points))
        rows = (convert_to_array((evaluate_polynomial(p, x) for p in basis), True) for x in points)
        points = [points[i] for i in ExactSpan(Matrix.from_rows(rows).numerators.T).pivots]
    return sorted(points)


def restrict_to_spanning_points(model: PolynomialModel) -> Model:
    """Return a finite model, in the mode of `model`, with the same linear relations."""
    return model.tabulate_coordinates(find_spanning_points(model)).match_mode(model)
