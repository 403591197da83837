"""Maps from the unit cube onto cells, and float evaluation of polynomials through them."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import FloatArray
from finitedecision.polynomials.bernstein import BernsteinForm, Shape, get_shape
from finitedecision.polynomials.cells import Cell, convert_to_half_space
from finitedecision.polynomials.likelihood import BinomialFactor, PolynomialLikelihood
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    evaluate_floats,
    evaluate_polynomial,
    get_ring,
)

_GRID_INTERVALS = {1: 100, 2: 20, 3: 8, 4: 4}
"""The number of grid intervals on each axis, by dimension. Higher dimensions have two."""

_CANCELLATION = 1e-10
"""Values that are this small relative to their terms are rounding errors at a common zero."""

_DECIMAL_SCALE = 10**10
"""Float coordinates on the unit cube stand for multiples of its reciprocal."""


class Chart(NamedTuple):
    """A multilinear map from the unit cube onto a box, or onto a simplex (Duffy transform)."""

    dimension: int
    coordinates: tuple[MultiPolynomial, ...]
    """Each coordinate of θ. A chart of dimension 0 has constants in one unused variable."""

    def map_exactly(self, node: FloatArray) -> Point:
        """Return the image of `node`, rounded to a decimal."""
        values = [Fraction(round(t * _DECIMAL_SCALE), _DECIMAL_SCALE) for t in node.tolist()]
        return tuple(evaluate_polynomial(c, values) for c in self.coordinates)

    def map_floats(self, nodes: FloatArray) -> FloatArray:
        """Return the image of each row of `nodes`."""
        return np.column_stack([evaluate_floats(c, nodes) for c in self.coordinates])


def generate_charts(cell: Cell) -> Iterator[Chart]:
    """Yield charts that cover the closure of `cell`."""
    dimension = cell.affine_dimension
    ring = get_ring(max(dimension, 1))
    if cell.is_box:
        variables, sides = iter(ring.gens()), cell.bounding_box
        scaled = (
            next(variables) * convert_to_flint(b - a) if a < b else ring.constant(0)
            for a, b in sides
        )
        pairs = zip(scaled, sides, strict=True)
        yield Chart(dimension, tuple(t + convert_to_flint(low) for t, (low, _) in pairs))
        return
    for first, *vertices in cell.triangulate():
        coordinates = [ring.constant(convert_to_flint(c)) for c in first]
        for t, vertex in zip(ring.gens(), vertices, strict=True):
            segments = zip(coordinates, map(convert_to_flint, vertex), strict=True)
            coordinates = [(1 - t) * old + t * new for old, new in segments]
        yield Chart(dimension, tuple(coordinates))


@cache
def make_grid(dimension: int) -> FloatArray:
    """Return the nodes of a grid on the unit cube, with one column if `dimension` is 0."""
    if not dimension:
        return np.full((1, 1), 0.5)
    axis = np.linspace(0, 1, _GRID_INTERVALS.get(dimension, 2) + 1)
    return np.array(list(product(axis.tolist(), repeat=dimension)), dtype=np.float64)


def _tabulate_bernstein_coefficients(
    polynomials: Sequence[MultiPolynomial], shape: Shape
) -> FloatArray:
    """Return a column of coefficients for each polynomial, all divided by about the largest."""
    floats, scales = np.ones((math.prod(shape), len(polynomials))), []
    for index, polynomial in enumerate(polynomials):
        if polynomial.is_constant():
            scales.append(polynomial[(0,) * len(shape)])
        else:
            coefficients, scale = BernsteinForm.from_polynomial(polynomial, shape).scaled_floats
            floats[:, index] = coefficients.ravel()
            scales.append(convert_to_flint(scale))
    max_scale = max(map(abs, scales)) or 1
    return floats * np.array([float(scale / max_scale) for scale in scales])


class BernsteinTensor:
    """Polynomials on a chart, up to a common positive factor, with small errors near a face."""

    def __init__(self, polynomials: Sequence[MultiPolynomial], chart: Chart) -> None:
        ring = chart.coordinates[0].context()
        compositions = [p.compose(*chart.coordinates, ctx=ring) for p in polynomials]
        shape = get_shape(*compositions)
        quantity, remedy = "coefficients in an admissibility search", "Use a smaller sample size."
        limits.require_within_limit(
            math.prod(shape) * len(polynomials), limits.BERNSTEIN_COEFFICIENTS, quantity, remedy
        )
        self._bases = [BinomialFactor(size - 1) for size in shape]
        self._coefficients = _tabulate_bernstein_coefficients(compositions, shape)
        self.is_zero = not self._coefficients.any()

    def evaluate(self, nodes: FloatArray) -> FloatArray:
        """Return a row of values for each row of `nodes`, or of zeros if its terms cancel."""
        basis = PolynomialLikelihood(tuple(self._bases)).evaluate_floats(nodes)
        values, magnitudes = basis @ self._coefficients, basis @ abs(self._coefficients).max(axis=1)
        return np.asarray(values * (abs(values).max(axis=1) > _CANCELLATION * magnitudes)[:, None])


def list_common_factors(
    polynomials: Sequence[MultiPolynomial],
) -> list[tuple[MultiPolynomial, int]]:
    """Return the irreducible factors of the greatest common divisor, with multiplicities."""
    return list(reduce(lambda a, b: a.gcd(b), polynomials).factor()[1])


def divide_affine_factors(
    polynomials: Sequence[MultiPolynomial], cell: Cell
) -> Iterator[tuple[Cell, list[MultiPolynomial]]]:
    """Split `cell` at the common affine factors, and divide by their absolute values."""
    cells, divisor = [cell], polynomials[0].context().constant(1)
    for factor, multiplicity in list_common_factors(polynomials):
        if factor.total_degree() == 1:
            divisor *= factor**multiplicity
            sides = [convert_to_half_space(f)._replace(is_strict=True) for f in (factor, -factor)]
            cells = [part for c in cells for side in sides if (part := c.intersect([side]))]
    quotients = [polynomial / divisor for polynomial in polynomials]
    for part in cells:
        is_positive = evaluate_polynomial(divisor, part.interior_point) > 0
        yield part, quotients if is_positive else [-quotient for quotient in quotients]


def generate_zero_cells(polynomial: MultiPolynomial, cell: Cell) -> Iterator[Cell]:
    """Yield the parts of the closure of `cell` on which an affine factor of `polynomial` is 0."""
    for factor, _ in polynomial.factor()[1]:
        sides = map(convert_to_half_space, (factor, -factor))
        if factor.total_degree() == 1 and (part := cell.closure.intersect(sides)):
            yield part


def list_curved_factors(
    polynomials: Sequence[MultiPolynomial],
) -> list[tuple[MultiPolynomial, int]]:
    """Return the common irreducible factors of odd multiplicity that are not affine."""
    return [
        (f, power)
        for f, power in list_common_factors(polynomials)
        if power % 2 and f.total_degree() > 1
    ]


def generate_rational_zeros(polynomial: MultiPolynomial, cell: Cell) -> Iterator[Point]:
    """Yield the rational zeros of `polynomial` in `cell` on some lines parallel to an axis."""
    axis = min(range(cell.dimension), key=lambda i: int(polynomial.degrees()[i]) or math.inf)
    count = _GRID_INTERVALS.get(cell.dimension, 2)
    sides = [
        [low + (high - low) * Fraction(i, count) for i in range(count + 1)]
        for low, high in cell.bounding_box
    ]
    for start in product(*sides[:axis], [Fraction(0)], *sides[axis + 1 :]):
        line = polynomial.subs({i: convert_to_flint(c) for i, c in enumerate(start) if i != axis})
        for factor, _ in line.factor()[1]:
            if factor.total_degree() == 1:
                slopes, constant, _ = convert_to_half_space(factor)
                if cell.contains(
                    point := (*start[:axis], -Fraction(constant) / slopes[axis], *start[axis + 1 :])
                ):
                    yield point
