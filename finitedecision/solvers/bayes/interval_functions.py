"""Signs and zeros of piecewise polynomials on an interval, and the Hausdorff moment problem."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import pairwise

from flint import fmpq, fmpq_mat, fmpq_poly

from finitedecision.arithmetic.algebraic import (
    evaluate_sign,
    find_rational_between,
    find_real_roots,
)
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import Real
from finitedecision.polynomials.cells import Cell
from finitedecision.solvers.admissibility.moments import find_negative_square, integrate_polynomial

_ONE = fmpq_poly([1])

type IntervalFunction = list[tuple[Cell, fmpq_poly]]
"""A piecewise polynomial, whose cells partition Θ."""


def generate_negative_points(function: IntervalFunction) -> Iterator[Fraction]:
    """Yield a point of each maximal interval of a piece on which `function` is negative."""
    for cell, polynomial in function:
        ((low, high),) = cell.bounding_box
        points = [low]
        if low < high and polynomial:
            intervals = pairwise([low, *find_real_roots(polynomial, low, high), high])
            points = [find_rational_between(a, b) for a, b in intervals if a < b]
        yield from (point for point in points if evaluate_sign(polynomial, point) < 0)


def find_zeros(function: IntervalFunction) -> list[Real] | None:
    """Return the zeros of `function`, or None if it vanishes on an interval."""
    zeros: list[Real] = []
    for cell, polynomial in function:
        ((low, high),) = cell.bounding_box
        if not polynomial and low < high:
            return None
        roots = find_real_roots(polynomial, low, high) if polynomial else [low]
        zeros += (x for x in roots if not isinstance(x, Fraction) or cell.contains((x,)))
    return zeros


def generate_moment_functions(
    equations: Sequence[fmpq_poly], low: fmpq, high: fmpq
) -> Iterator[fmpq_poly]:
    """Yield polynomials h ≥ 0 whose integral is not positive, if `equations` fix the moments."""
    degree = max(0, *(f.degree() for f in equations))
    rows = fmpq_mat([[f[k] for k in range(degree + 1)] for f in equations]).numer_denom()[0]
    basis, nullity = rows.nullspace()
    if not any(basis[0, j] for j in range(nullity)):
        yield _ONE
        return
    if nullity > 1:
        return
    moments = [fmpq(basis[k, 0], basis[0, 0]) for k in range(degree + 1)]
    left, right = fmpq_poly([-low, 1]), fmpq_poly([high, -1])
    for factor in (left, right) if degree % 2 else (_ONE, left * right)[: degree + 1]:
        size = (degree - factor.degree()) // 2 + 1
        values = [integrate_polynomial(factor, moments[k:]) for k in range(2 * size - 1)]
        if find_negative_square(values) is not None:
            yield _ONE
            return
        kernel, count = (
            fmpq_mat([values[k : k + size] for k in range(size)]).numer_denom()[0].nullspace()
        )
        if count:
            roots = (fmpq_poly([kernel[k, j] for k in range(size)]) for j in range(count))
            yield factor * reduce(fmpq_poly.gcd, roots) ** 2


def integrate_function(function: IntervalFunction) -> fmpq:
    """Return the integral of `function` over Θ."""
    total = fmpq(0)
    for cell, polynomial in function:
        low, high = map(polynomial.integral(), map(convert_to_flint, cell.bounding_box[0]))
        total += high - low
    return total
