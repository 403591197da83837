"""One piece of a function of a scalar θ: a ratio of polynomials on an interval."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

from finitedecision.arithmetic.algebraic import find_rational_between
from finitedecision.arithmetic.notation import InlineMath
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.ratios import enclose_ratio, evaluate_ratio, reduce_ratio
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy
from finitedecision.arithmetic.types import Real
from finitedecision.containers.regions import Region, Subinterval
from finitedecision.errors import UnsupportedError

_ONE = Polynomial([1])
_NEGLIGIBLE_TERM = Fraction(1, 10**11)
"""A float formula omits a term that is at most this fraction of the function's magnitude."""


@dataclass(frozen=True)
class Piece(InlineMath):
    """`numerator` / `denominator` from `low` to `high`, which may be equal.

    The denominator has no root strictly between them. A piece that is a polynomial unpacks as
    `low, high, polynomial`.
    """

    low: Real
    high: Real
    numerator: Polynomial
    denominator: Polynomial = _ONE
    includes_low: bool = True
    includes_high: bool = True

    @property
    def polynomial(self) -> Polynomial:
        """The function on this piece, if it is a polynomial."""
        if self.denominator.degree > 0:
            raise UnsupportedError(
                f"the piece on {self.interval} is not a polynomial: use .numerator and .denominator"
            )
        return self.numerator

    @property
    def interval(self) -> Subinterval:
        """The set of θ that the piece covers."""
        inclusions = self.includes_low, self.includes_high
        return Region.from_endpoints(self.low, self.high, *inclusions).intervals[0]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.low, self.high, self.polynomial))

    def __getitem__(self, index: int) -> Any:
        return tuple(self)[index]

    def normalize(self, exact: bool) -> Piece:
        """Return the piece in the mode `exact` and in lowest terms, with a positive denominator."""
        numerator, denominator = self.numerator, self.denominator
        if self.low == self.high and isinstance(self.low, Fraction):
            value = evaluate_ratio(*reduce_ratio(numerator, denominator), self.low)
            numerator, denominator = Polynomial([value]), _ONE
        elif denominator is not _ONE:
            numerator, denominator = reduce_ratio(numerator, denominator)
            if denominator.degree < 1:
                denominator = _ONE
            elif evaluate_ratio(denominator, _ONE, self._find_inner_point()) < 0:
                numerator, denominator = -numerator, -denominator
        return replace(self, numerator=numerator.copy_with_mode(exact), denominator=denominator)

    @property
    def is_constant(self) -> bool:
        """Whether the function on this piece does not depend on θ."""
        return max(self.numerator.degree, self.denominator.degree) < 1

    def _find_inner_point(self) -> Real:
        return self.low if self.low == self.high else find_rational_between(self.low, self.high)

    def evaluate_limit(self, point: Real) -> Real:
        """Return the unrounded value at `point` of the closure. At a pole it is ±∞."""
        try:
            return evaluate_ratio(self.numerator, self.denominator, point)
        except ZeroDivisionError:
            return math.inf if evaluate_ratio(self.numerator, _ONE, point) > 0 else -math.inf

    def list_critical_points(self) -> list[Real]:
        """Return the endpoints and the stationary points, in ascending order."""
        slope = self.numerator.derivative() * self.denominator
        slope -= self.numerator * self.denominator.derivative()
        return [self.low, *slope.roots(self.low, self.high), self.high]

    def partition_by_sign(self) -> Iterator[tuple[Subinterval, int]]:
        """Yield the roots and the intervals between them in ascending order, each with its sign."""
        numerator = self.numerator
        if numerator.degree < 1 or self.low == self.high:
            value = evaluate_ratio(numerator, _ONE, self._find_inner_point())
            yield self.interval, (value > 0) - (value < 0)
            return
        roots = numerator.roots(self.low, self.high)
        is_low_root, is_high_root = roots[:1] == [self.low], roots[-1:] == [self.high]
        points: list[Real] = [*roots] if is_low_root else [self.low, *roots]
        if not is_high_root:
            points.append(self.high)
        sign, is_alternating = 0, len(roots) > 1 and numerator.is_squarefree
        for index, (left, right) in enumerate(pairwise(points)):
            includes_left = index == 0 and not is_low_root and self.includes_low
            includes_right = index == len(points) - 2 and not is_high_root and self.includes_high
            if index or (is_low_root and self.includes_low):
                yield Region.from_endpoints(left, left).intervals[0], 0
            if sign and is_alternating:
                sign = -sign
            elif includes_left and isinstance(left, Fraction):
                sign = numerator.evaluate_sign(left)
            else:
                sign = numerator.evaluate_sign(find_rational_between(left, right))
            (interval,) = Region.from_endpoints(left, right, includes_left, includes_right)
            yield interval, sign
        if is_high_root and self.includes_high:
            yield Region.from_endpoints(self.high, self.high).intervals[0], 0

    def _omit_rounding_errors(self) -> Polynomial:
        """Return the numerator, in float mode without the terms that are negligible here."""
        if self.numerator.exact or math.inf in (-float(self.low), self.high):
            return self.numerator
        low, high = Fraction(float(self.low)), Fraction(float(self.high))
        points, radius = (low, (2 * low + high) / 3, high), max(-low, high)
        values = list(map(self.numerator.evaluate_rational, points))
        scale = max(max(values), -min(values))
        coefficients = [
            c * (abs(c) * radius**power > scale * _NEGLIGIBLE_TERM)
            for power, c in enumerate(self.numerator.exact_coefficients)
        ]
        return Polynomial(coefficients).copy_with_mode(False)

    def _sympy_(self) -> Expression:
        return convert_to_sympy(self.numerator) / convert_to_sympy(self.denominator)

    def _format_notation(self) -> str:
        return self.format_formula()

    def format_formula(self) -> str:
        """Format the function on this piece."""
        numerator = self._omit_rounding_errors()
        if self.denominator.degree < 1:
            return str(numerator)
        return f"({numerator})/({self.denominator.copy_with_mode(self.numerator.exact)})"


def _is_continuous_between(left: Piece, right: Piece) -> bool:
    """Return whether the two pieces provably have one finite limit at their common endpoint."""
    gap = left.numerator * right.denominator - right.numerator * left.denominator
    if not enclose_ratio(gap, _ONE, right.low).contains(0):
        return False
    values = (
        evaluate_ratio(p, _ONE, right.low) for p in (gap, left.denominator, right.denominator)
    )
    is_equal, *is_pole = (isinstance(value, Fraction) and not value for value in values)
    return is_equal and not any(is_pole)


def append_piece(pieces: list[Piece], piece: Piece) -> None:
    """Append a normalised `piece` to `pieces`, in a form that depends only on the function.

    Two pieces both include a breakpoint exactly when the function is continuous there.
    """
    if pieces:
        tail = pieces[-1]
        is_shared = tail.includes_high and piece.includes_low
        is_adjacent = tail.includes_high or piece.includes_low
        if is_adjacent and (is_shared or _is_continuous_between(tail, piece)):
            is_same = (tail.numerator, tail.denominator) == (piece.numerator, piece.denominator)
            if is_same or piece.low == piece.high:
                pieces[-1] = replace(tail, high=piece.high, includes_high=piece.includes_high)
                return
            pieces[-1], piece = replace(tail, includes_high=True), replace(piece, includes_low=True)
            if tail.low == tail.high:
                pieces.pop()
    pieces.append(piece)
