"""The sign decisions of one symbolic call, each of which may split a cell by a hyperplane."""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from finitedecision import limits
from finitedecision.polynomials.cells import Cell, HalfSpace, convert_to_half_space
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    evaluate_polynomial,
    get_ring,
    orient_polynomial,
)
from finitedecision.polynomials.rational import RationalFunction
lazy from finitedecision.polynomials.signs import decide_nonnegative_polynomial

_CURVED_BRANCH = "has a branch condition that is not affine in θ"


class TracingError(Exception):
    """An operation that has no symbolic result. The message is a predicate of the function."""


class Split(NamedTuple):
    """A decision that splits `parent` by `half_space`, and the side that a call takes."""

    parent: Cell
    half_space: HalfSpace
    is_inside: bool
    cell: Cell


def restrict_to_affine_hull(polynomial: MultiPolynomial, cell: Cell) -> MultiPolynomial:
    """Eliminate a coordinate of `polynomial` for each equation that holds on `cell`."""
    if polynomial.is_constant() or cell.affine_dimension == cell.dimension:
        return polynomial
    ring = get_ring(cell.dimension)
    coordinates = list(ring.gens())
    for half_space in cell.half_spaces:
        if not half_space.evaluate(cell.interior_point):
            equation = half_space.build_polynomial().compose(*coordinates)
            if not equation.is_zero():
                pivot = list(equation.monoms()[0]).index(1)
                solution = list(ring.gens())
                solution[pivot] -= equation / equation.leading_coefficient()
                coordinates = [x.compose(*solution) for x in coordinates]
    return polynomial.compose(*coordinates)


def _make_open(cell: Cell, faces: Cell) -> Cell | None:
    """Return the part of `cell` in the relative interior of `faces`."""
    facets = (h for h in faces.half_spaces if h.evaluate(faces.interior_point))
    return cell.intersect(h._replace(is_strict=True) for h in facets)


class Branch:
    """The state of one call: the subset `cell` of `domain` on which its decisions so far hold."""

    def __init__(self, domain: Cell, prefix: Sequence[Split]) -> None:
        self.domain = self.cell = domain
        self._prefix = prefix
        self.splits: list[Split] = []
        self.alternatives: list[list[Split]] = []
        """The prefix of a call for each side that this call did not take."""
        self.exact = True
        self.error: Exception | None = None
        """The first refusal. It is recorded because the function may catch the exception."""

    def refuse(self, reason: str) -> NoReturn:
        """Record and raise a `TracingError`."""
        error = TracingError(reason)
        self.error = self.error or error
        raise error

    def _decide(self, affine: MultiPolynomial) -> bool:
        """Return whether `affine` ≥ 0, after narrowing the cell to one side of it."""
        half_space, index = convert_to_half_space(affine), len(self.splits)
        values = list(map(half_space.evaluate, self.cell.vertices))
        if min(values) >= 0 or max(values) < 0:
            return values[0] >= 0
        if index < len(self._prefix) and self._prefix[index].half_space == half_space:
            split = self._prefix[index]
        elif (inside := self.cell.intersect([half_space])) is None:
            return False
        else:
            if index < len(self._prefix):
                self.refuse("takes different branches when it is called twice")
            limits.require_within_limit(index, limits.BRANCHES, "branches of a function of θ")
            outside = self.cell.intersect([half_space.negate()])
            assert outside  # A vertex of the closure is strictly outside.
            self.alternatives.append([*self.splits, Split(self.cell, half_space, False, outside)])
            split = Split(self.cell, half_space, True, inside)
        self.splits.append(split)
        self.cell = split.cell
        return split.is_inside

    def _find_weak_sign(self, factor: MultiPolynomial) -> int:
        """Return s such that s·`factor` ≥ 0 on the cell, or 0 if `factor` takes both signs."""
        points = (*self.cell.vertices, self.cell.interior_point)
        values = [evaluate_polynomial(factor, point) for point in points]
        for sign in (1, -1):
            if all(sign * value >= 0 for value in values) and (
                factor.total_degree() == 1
                or decide_nonnegative_polynomial(sign * factor, self.cell).holds
            ):
                return sign
        return 0

    def _is_nonzero(self, factor: MultiPolynomial, cell: Cell | None) -> bool:
        """Return whether `factor` is nonzero at every point of `cell`."""
        if cell is None:
            return True
        if factor.total_degree() == 1:
            return cell.intersect(map(convert_to_half_space, (factor, -factor))) is None
        oriented_factor = orient_polynomial(factor, cell.interior_point)
        return decide_nonnegative_polynomial(oriented_factor, cell, strict=True).holds

    def decide_nonnegative(self, function: RationalFunction) -> bool:
        """Return whether `function` ≥ 0, splitting the cell at the zeros of its affine factors."""
        if not function.is_polynomial:
            self.require_nonzero(function.denominator)
        numerator = function.orient(self.cell.interior_point).numerator
        if numerator.total_degree() <= 1:
            return self._decide(numerator)
        constant, factors = restrict_to_affine_hull(numerator, self.cell).factor()
        sign, crossing_factors = (constant > 0) - (constant < 0), []
        for factor, multiplicity in factors:
            if multiplicity % 2 == 0:
                continue
            if weak_sign := self._find_weak_sign(factor):
                sign *= weak_sign
            else:
                crossing_factors.append(factor)
        for factor in sorted(crossing_factors, key=lambda f: f.total_degree()):
            if factor.total_degree() == 1:
                sign = 1 if self._decide(sign * factor) else -1
            else:  # The affine factors may have narrowed the cell to one side.
                sign *= self._find_weak_sign(factor) or self.refuse(_CURVED_BRANCH)
        return sign >= 0 or any(self._decide_zero(factor) for factor, _ in factors)

    def _decide_zero(self, factor: MultiPolynomial) -> bool:
        if factor.total_degree() == 1:
            return self._decide(factor) and self._decide(-factor)
        if not self._is_nonzero(factor, self.cell):
            self.refuse(_CURVED_BRANCH)
        return False

    def require_nonzero(self, divisor: MultiPolynomial) -> None:
        """Refuse a `divisor` that has a zero, except on the boundaries of both domain and cell."""
        constant, factors = restrict_to_affine_hull(divisor, self.cell).factor()
        if factors:
            cell = _make_open(self.cell, self.domain) or _make_open(self.cell, self.cell)
            constant *= all(self._is_nonzero(factor, cell) for factor, _ in factors)
        if not constant:
            self.refuse("divides by zero at some θ")
