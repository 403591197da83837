"""Comparison of a function of a continuous θ with bounds or a formula, on all of Θ."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.types import Real
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.curves import convert_to_curve
from finitedecision.polynomials.formulas import Formula
from finitedecision.polynomials.multivariate import evaluate_polynomial
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.polynomials.signs import decide_nonnegative_polynomial
from finitedecision.polynomials.tracing import TracedPiece, trace_function
from finitedecision.problem.spaces import BoundedInterval, IntervalSpace, PolytopeSpace
from finitedecision.solvers.risk.result import RiskFunction

_CONTEXT = "the claimed formula"


def _trace_formula(formula: Formula, space: PolytopeSpace) -> list[TracedPiece]:
    return trace_function(formula, space.cell, space.convert_coordinates, _CONTEXT)


def trace_curve(formula: Formula, actual: PiecewisePolynomial) -> PiecewisePolynomial:
    """Return `formula` as a function on the domain of `actual`."""
    space = IntervalSpace(actual.domain.intervals)
    if math.inf in (-space.low, space.high):
        raise UnsupportedError("Θ is unbounded: claim { polynomial = […] } instead of a formula")
    ratios = (
        (piece.cell, piece.get_scalar(_CONTEXT))
        for piece in _trace_formula(formula, BoundedInterval(space.intervals))
    )
    return convert_to_curve(ratios, _CONTEXT)


def _generate_differences(
    actual_pieces: Iterable[TracedPiece], expected_pieces: list[TracedPiece]
) -> Iterator[tuple[Cell, RationalFunction]]:
    """Yield each coordinate of actual − expected, on each intersection of two cells."""
    for actual in actual_pieces:
        for expected in expected_pieces:
            if (cell := actual.cell.intersect(expected.cell.half_spaces)) is None:
                continue
            if isinstance(expected.value, tuple) and len(expected.value) != len(actual.components):
                raise InputError(f"{_CONTEXT} must have {len(actual.components)} coordinates")
            for index, component in enumerate(actual.components):
                yield cell, component - expected.components[index % len(expected.components)]


def matches_formula(formula: Formula, actual: RiskFunction) -> bool:
    """Return whether `actual` equals `formula` at every θ."""
    pairs = _generate_differences(actual.expand_pieces(), _trace_formula(formula, actual.domain))
    return all(_is_zero(difference, cell) for cell, difference in pairs)


def _is_zero(function: RationalFunction, cell: Cell) -> bool:
    if not function or cell.affine_dimension == cell.dimension:
        return not function
    if not evaluate_polynomial(function.denominator, cell.interior_point):
        raise UnsupportedError("the function has a pole on a face of Θ: claim values at points")
    return all(
        decide_nonnegative_polynomial(sign * function.numerator, cell).holds for sign in (1, -1)
    )


def satisfies_bound(actual: RiskFunction, bound: Real, allowed_signs: set[int]) -> bool:
    """Return whether the sign of `actual` − `bound` is in `allowed_signs` at every θ."""
    space, pieces = actual.domain, actual.expand_pieces()
    if bound in (math.inf, -math.inf):
        if not all(f.is_polynomial for piece in pieces for f in piece.components):
            raise UnsupportedError("the function may have a pole: claim worst_risk instead")
        return (-1 if bound > 0 else 1) in allowed_signs
    constant = RationalFunction.from_constant(Fraction(bound), space.dimension)  # type: ignore[arg-type]
    for cell, difference in _generate_differences(pieces, [TracedPiece(space.cell, constant)]):
        if allowed_signs == {0}:
            if not _is_zero(difference, cell):
                return False
            continue
        sign = 1 if 1 in allowed_signs else -1
        product = sign * difference.numerator * difference.denominator
        proof = decide_nonnegative_polynomial(product, cell, strict=0 not in allowed_signs)
        if proof.holds:
            continue
        if difference.is_polynomial:
            return False
        # A zero of `product` may be a pole, at which the limit satisfies the bound.
        if proof.violating_point is not None:
            values = flatten_value(actual(space.convert_coordinates(proof.violating_point)))
            if any((value > bound) - (value < bound) not in allowed_signs for value in values):
                return False
        raise UnsupportedError("a strict bound is undecided at a pole: claim at_least or at_most")
    return True
