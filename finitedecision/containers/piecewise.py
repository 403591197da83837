"""Functions of a scalar θ that are ratios of polynomials between breakpoints."""

import math
import operator
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, overload

import numpy as np
lazy import sympy

from finitedecision.arithmetic.algebraic import find_rational_between
from finitedecision.arithmetic.certified import find_maximum
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.operators import Operator, RingOperators
from finitedecision.arithmetic.parsing import is_computed_float
from finitedecision.arithmetic.polynomials import Polynomial, PolynomialLike, read_point
from finitedecision.arithmetic.ratios import convert_to_algebraic, enclose_ratio
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy, get_theta_symbol
from finitedecision.arithmetic.types import FloatArray, Number, NumberArray, NumberLike, Real
from finitedecision.containers.base import Block, Result
from finitedecision.containers.pieces import Piece, append_piece
from finitedecision.containers.regions import Region, Subinterval
from finitedecision.containers.tables import Table
from finitedecision.errors import InputError, UnsupportedError

type PiecewiseLike = PiecewisePolynomial | PolynomialLike


class _Candidate(NamedTuple):
    """A point at which a piece may attain or approach its supremum."""

    piece: Piece
    point: Real
    value: Real

    def is_mirror_image(self, other: _Candidate, endpoint_sum: Real) -> bool:
        """Return whether reflecting the domain maps this point and its piece onto `other`."""
        if not isinstance(endpoint_sum, Fraction) or endpoint_sum - self.point != other.point:
            return False
        left, right, reflection = self.piece, other.piece, Polynomial([endpoint_sum, -1])
        product = left.numerator(reflection) * right.denominator
        return product == right.numerator * left.denominator(reflection)

    def compute_algebraic_value(self) -> Real:
        """Return `value` in a form whose equality with another is decidable."""
        return convert_to_algebraic(self.piece.numerator, self.piece.denominator, self.point)


def _combine_pieces(left: Piece, right: Piece, operation: Operator) -> Piece | None:
    """Apply `operation` on the intersection of two pieces, or return None if it is empty."""
    low, excludes_low = max((p.low, not p.includes_low) for p in (left, right))
    high, includes_high = min((p.high, p.includes_high) for p in (left, right))
    if low > high or (low == high and (excludes_low or not includes_high)):
        return None
    numerators = left.numerator, right.numerator
    if operation is not operator.mul:
        numerators = left.numerator * right.denominator, right.numerator * left.denominator
    denominator = left.denominator * right.denominator
    return Piece(low, high, operation(*numerators), denominator, not excludes_low, includes_high)


class PiecewisePolynomial(Result, RingOperators[PiecewiseLike, "PiecewisePolynomial"]):
    """A function of θ. Calling it returns an exact value, or floats for a NumPy array.

    >>> import finitedecision as fd
    >>> risk = fd.risk(fd.Problem(fd.binomial(4), fd.squared_error()), lambda x: x / 4)
    >>> risk("1/2"), risk.coefficients
    (Fraction(1, 16), (Fraction(0, 1), Fraction(1, 4), Fraction(-1, 4)))
    """

    pieces: tuple[Piece, ...]
    name: str

    def __init__(self, pieces: Iterable[Piece], exact: bool, name: str = "f(θ)") -> None:
        """Join ascending `pieces`. Two may both include an endpoint only if they agree there."""
        merged_pieces: list[Piece] = []
        for piece in pieces:
            append_piece(merged_pieces, piece.normalize(exact))
        self._set_attributes(pieces=tuple(merged_pieces), exact=exact, name=name)

    @staticmethod
    def from_polynomial(
        domain: Region, polynomial: Polynomial, exact: bool, name: str = "f(θ)"
    ) -> PiecewisePolynomial:
        """Build the function that equals `polynomial` on the interval `domain`."""
        (interval,) = domain.intervals
        inclusions = interval.includes_low, interval.includes_high
        piece = Piece(interval.low, interval.high, polynomial, Polynomial([1]), *inclusions)
        return PiecewisePolynomial([piece], exact, name)

    @cached_property
    def domain(self) -> Region:
        """The interval on which the function is defined."""
        first, last = self.pieces[0], self.pieces[-1]
        return Region.from_endpoints(first.low, last.high, first.includes_low, last.includes_high)

    @cached_property
    def breakpoints(self) -> tuple[Real, ...]:
        """The distinct boundaries between consecutive pieces."""
        return tuple(low for low, _ in groupby(piece.low for piece in self.pieces[1:]))

    @property
    def coefficients(self) -> tuple[Number, ...]:
        """The coefficients in ascending order of degree, for a function with one piece."""
        if self.breakpoints:
            raise InputError(f"{self.name} has {len(self.pieces)} pieces: use .pieces")
        return self.pieces[0].polynomial.coefficients

    def _evaluate_point(self, theta: object) -> Real:
        point = read_point(theta)
        if point not in self.domain:
            raise InputError(f"θ = {quote_value(theta)} is outside Θ = {self.domain}")
        index = bisect_left(self.pieces, (point, True), key=lambda p: (p.high, p.includes_high))
        value = self.pieces[index].evaluate_limit(point)
        return round_to_mode(value, self.exact and not is_computed_float(point))

    # A string is also a sequence, and an array also supports `float`.
    @overload
    def __call__(self, theta: Number | str) -> Number: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, theta: NumberArray) -> FloatArray: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, theta: NumberLike) -> Real: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, theta: Sequence[object]) -> list[Real]: ...
    def __call__(self, theta: object) -> object:
        if isinstance(theta, (list, tuple, range)):
            return list(map(self, theta))
        if isinstance(theta, np.ndarray) or getattr(theta, "ndim", False):
            values = [float(self._evaluate_point(point)) for point in np.asarray(theta).flat]
            return np.array(values).reshape(np.asarray(theta).shape)
        return self._evaluate_point(theta)

    __getitem__ = __call__
    __iter__ = None  # Python would otherwise iterate by indexing with 0, 1, …

    def _apply_operator(self, other: object, operation: Operator) -> PiecewisePolynomial:
        if not isinstance(other, PiecewisePolynomial):
            polynomial = Polynomial([])._apply_operator(other, operator.add)
            if polynomial is NotImplemented:
                return NotImplemented  # type: ignore[no-any-return]
            other = self.from_polynomial(self.domain, polynomial, polynomial.exact)
        if other.domain != self.domain:
            raise InputError(f"the domains {self.domain} and {other.domain} differ")
        pieces: list[Piece] = []
        i = j = 0
        while i < len(self.pieces) and j < len(other.pieces):
            left, right = self.pieces[i], other.pieces[j]
            if (piece := _combine_pieces(left, right, operation)) is not None:
                pieces.append(piece)
            left_end, right_end = ((p.high, p.includes_high) for p in (left, right))
            i, j = i + (left_end <= right_end), j + (right_end <= left_end)
        return PiecewisePolynomial(pieces, self.exact and other.exact)

    def _map_numerators(self, function: Callable[[Polynomial], Polynomial]) -> PiecewisePolynomial:
        pieces = [replace(piece, numerator=function(piece.numerator)) for piece in self.pieces]
        return PiecewisePolynomial(pieces, pieces[0].numerator.exact)

    def __neg__(self) -> PiecewisePolynomial:
        return self._map_numerators(operator.neg)

    def __truediv__(self, divisor: NumberLike) -> PiecewisePolynomial:
        return self._map_numerators(lambda polynomial: polynomial / divisor)

    def __pow__(self, exponent: int) -> PiecewisePolynomial:
        pieces = (
            replace(p, numerator=p.numerator**exponent, denominator=p.denominator**exponent)
            for p in self.pieces
        )
        return PiecewisePolynomial(pieces, self.exact)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, PiecewisePolynomial):
            return self.pieces == other.pieces
        return self._is_polynomial and bool(self.pieces[0].numerator == other)

    def __hash__(self) -> int:
        return hash(self.pieces[0].numerator if self._is_polynomial else self.pieces)

    @property
    def _is_polynomial(self) -> bool:
        return len(self.pieces) == 1 and self.pieces[0].denominator.degree < 1

    @cached_property
    def _sign_partition(self) -> list[tuple[Subinterval, int]]:
        return [pair for piece in self.pieces for pair in piece.partition_by_sign()]

    def where(self, sign: int) -> Region:
        """Return the exact region in which the function has `sign`, which is -1, 0 or 1."""
        return Region.from_subintervals(
            interval for interval, actual_sign in self._sign_partition if actual_sign == sign
        )

    @cached_property
    def _critical_points(self) -> list[tuple[Piece, Real]]:
        if math.inf in (-float(self.domain.low), self.domain.high):
            raise UnsupportedError(f"Θ = {self.domain} is unbounded: use .where(sign) on f − c")
        return [(piece, point) for piece in self.pieces for point in piece.list_critical_points()]

    def _list_candidates(self, sign: int) -> list[_Candidate]:
        """Evaluate exactly at the points where balls do not exclude the supremum of `sign`·f."""
        pairs = self._critical_points
        balls = [sign * enclose_ratio(p.numerator, p.denominator, point) for p, point in pairs]
        threshold = max((ball.lower() for ball in balls if ball.is_finite()), default=-math.inf)
        return [
            _Candidate(piece, point, piece.evaluate_limit(point))
            for (piece, point), ball in zip(pairs, balls, strict=True)
            if not (ball.is_finite() and ball < threshold)
        ]

    def maximum(self) -> Real:
        """Return the supremum, which may be ∞ and need not be attained. Θ must be bounded."""
        return round_to_mode(find_maximum([c.value for c in self._list_candidates(1)]), self.exact)

    def minimum(self) -> Real:
        """Return the infimum, which may be −∞ and need not be attained. Θ must be bounded."""
        values = [-candidate.value for candidate in self._list_candidates(-1)]
        return 0 - round_to_mode(find_maximum(values), self.exact)

    def argmax(self) -> Real:
        """Return the least θ that attains the supremum, or else the least that approaches it.

        On a constant piece that excludes its lower endpoint, it is a point of that piece.
        """
        candidates, endpoint_sum = self._list_candidates(1), self.domain.low + self.domain.high
        bounds = [
            c.value.bounds() if isinstance(c.value, ExactReal) else (c.value,) * 2
            for c in candidates
        ]
        lower_bound = max(low for low, _ in bounds)
        candidates = [c for c, b in zip(candidates, bounds, strict=True) if b[1] >= lower_bound]
        candidates += [
            c._replace(point=find_rational_between(c.piece.low, c.piece.high))
            for c in candidates
            if c.piece.is_constant and c.piece.low < c.piece.high
        ]
        best, *others = sorted(candidates, key=lambda c: (c.point not in c.piece.interval, c.point))
        for other in others:
            if not (isinstance(best.value, ExactReal) or isinstance(other.value, ExactReal)):
                best = other if other.value > best.value else best
            elif not best.is_mirror_image(other, endpoint_sum):
                best = max(best, other, key=_Candidate.compute_algebraic_value)
        return round_to_mode(best.point, self.exact)

    def _sympy_(self) -> Expression:
        """Return the formula in θ. It does not state the domain."""
        theta, branches = get_theta_symbol(), []
        for piece in self.pieces[:-1]:
            relation = sympy.Le if piece.includes_high else sympy.Lt
            branches.append(
                (convert_to_sympy(piece), relation(theta, convert_to_sympy(piece.high)))
            )
        return sympy.Piecewise(*branches, (convert_to_sympy(self.pieces[-1]), True))

    def inline(self) -> str:
        """Format the function on one line."""
        if not self.breakpoints:
            return self.pieces[0].format_formula()
        is_rational = any(piece.denominator.degree > 0 for piece in self.pieces)
        kind = "rational function" if is_rational else "polynomial"
        return f"a piecewise {kind} with {len(self.pieces):,} pieces"

    def build_explanation(self) -> list[Block]:
        if self.breakpoints:
            return [f"{self.name} is {self.inline()} on Θ = {self.domain}.", self.table()]
        return [f"{self.name} = {self.inline()} on Θ = {self.domain}."]

    def table(self) -> Table:
        intervals = [piece.interval for piece in self.pieces]
        return Table(
            "θ",
            intervals,
            [self.name],
            lambda row, _: self.pieces[row].format_formula(),
        )
