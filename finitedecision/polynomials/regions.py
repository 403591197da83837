"""The pieces of an `ExpectationFunction` as ratios of Bernstein forms on the unit box."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce

from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint
from finitedecision.arithmetic.types import Number
from finitedecision.polynomials.bernstein import BernsteinForm, get_shape
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.charts import Chart, compute_charts
from finitedecision.polynomials.expectations import ExpectationFunction, ExpectationPiece
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    evaluate_polynomial,
    get_ring,
)
from finitedecision.polynomials.rational import RationalFunction


def _compute_limit(ratio: RationalFunction, point: Point, cell: Cell) -> Number:
    """Return the limit of `ratio` at `point`, along a segment from the interior of `cell`."""
    t = get_ring(1).gen(0)
    pairs = zip(point, compute_charts(cell)[0].center, strict=True)
    segment = [convert_to_flint(start) + convert_to_flint(end - start) * t for start, end in pairs]
    p, q = (
        f.compose(*segment, ctx=t.context()).to_dict() for f in (ratio.numerator, ratio.denominator)
    )
    order = min([*p, *q])
    if order not in q:
        return math.inf if p[order] > 0 else -math.inf
    return convert_from_flint(p.get(order, 0) / q[order])


@dataclass(frozen=True, eq=False)
class Region:
    """One piece of `function` on one chart of its cell."""

    function: ExpectationFunction
    piece_index: int
    chart: Chart
    numerator: BernsteinForm
    denominator: MultiPolynomial
    """A function on the unit box, whose degrees are at most those of `numerator`."""

    @property
    def piece(self) -> ExpectationPiece:
        """The piece that this region is part of."""
        return self.function.pieces[self.piece_index]

    @cached_property
    def _elevated_denominator(self) -> BernsteinForm:
        return BernsteinForm.from_polynomial(self.denominator, self.numerator.shape)

    def compute_excess(self, bound: Fraction) -> BernsteinForm:
        """Return numerator − `bound`·denominator."""
        if not bound:
            return self.numerator
        return self.numerator.add_multiple(self._elevated_denominator, -bound)

    def contains(self, unit_point: Point) -> bool:
        """Return whether the image of `unit_point` is in the cell, and has a finite value there."""
        point = self.chart.map_point(unit_point)
        if not all(h.contains(point) for h in self.piece.cell.half_spaces if h.is_strict):
            return False
        if evaluate_polynomial(self.denominator, unit_point):
            return True
        return bool(evaluate_polynomial(self._reduced_ratio.denominator, point))

    @cached_property
    def _reduced_ratio(self) -> RationalFunction:
        ratio = RationalFunction.from_ratio(*self.function.expand_piece(self.piece))
        return ratio.orient(self.chart.center)

    def evaluate(self, unit_point: Point) -> Number:
        """Return the exact value, or at a pole the limit, which is a float if it is infinite."""
        if divisor := evaluate_polynomial(self.denominator, unit_point):
            return self.numerator.evaluate(unit_point) / divisor
        return _compute_limit(
            self._reduced_ratio, self.chart.map_point(unit_point), self.piece.cell
        )


def _convert_binomial_piece(piece: ExpectationPiece, shape: tuple[int, ...]) -> BernsteinForm:
    """Return the numerator of `piece`, whose values are the Bernstein coefficients of its terms."""
    coefficient_shape = get_shape(piece.denominator, *(term.coefficient for term in piece.terms))
    products = (
        BernsteinForm.from_coefficients(values.reshape(shape))
        * BernsteinForm.from_polynomial(coefficient, coefficient_shape)
        for coefficient, values in piece.terms
    )
    return reduce(BernsteinForm.add_multiple, products)


def build_regions(function: ExpectationFunction) -> list[Region]:
    """Return a region for each chart of each piece, in that order."""
    regions, likelihood = [], function.likelihood
    for index, piece in enumerate(function.pieces):
        charts = compute_charts(piece.cell)
        if likelihood.is_binomial and piece.terms and len(charts) == 1 and charts[0].is_identity:
            form = _convert_binomial_piece(piece, likelihood.shape)
            regions.append(Region(function, index, charts[0], form, piece.denominator))
            continue
        ratio = function.expand_piece(piece)
        for chart in charts:
            numerator, denominator = map(chart.compose, ratio)
            form = BernsteinForm.from_polynomial(numerator, get_shape(numerator, denominator))
            regions.append(Region(function, index, chart, form, denominator))
    return regions
