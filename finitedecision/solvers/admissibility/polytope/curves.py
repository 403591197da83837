"""Polynomial curves that approach a point of Θ, for limits of priors."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from flint import fmpq

from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, get_ring

_MAX_TANGENCY = 3
"""The highest power of s in a curve that is tangent to an edge."""


class Curve(NamedTuple):
    """θ(s) = Σ `coefficients`[i]·s^i as s decreases to 0. One coefficient is a plain point."""

    coefficients: tuple[Point, ...]

    @property
    def is_point(self) -> bool:
        """Whether θ(s) is constant."""
        return len(self.coefficients) == 1

    def expand(self, polynomials: Sequence[MultiPolynomial]) -> list[dict[int, fmpq]]:
        """Return the nonzero coefficients of each polynomial along the curve, by power of s."""
        columns = [list(map(convert_to_flint, c)) for c in zip(*self.coefficients, strict=True)]
        if self.is_point:
            point = [column[0] for column in columns]
            return [{0: value} if (value := p(*point)) else {} for p in polynomials]
        ring = get_ring(1)
        coordinates = [ring.from_dict({(i,): c for i, c in enumerate(cs)}) for cs in columns]
        compositions = (p.compose(*coordinates, ctx=ring) for p in polynomials)
        return [{int(power): c for (power,), c in p.terms()} for p in compositions]

    def compute_leading_term(self, polynomial: MultiPolynomial) -> tuple[int, fmpq]:
        """Return the lowest power of s in `polynomial` with its coefficient, or (0, 0)."""
        return min(self.expand([polynomial])[0].items(), default=(0, fmpq(0)))

    def is_in_cell(self, cell: Cell) -> bool:
        """Return whether θ(s) is in `cell` for all sufficiently small s > 0."""
        for half_space in cell.half_spaces:
            start, *rest = map(half_space.evaluate, self.coefficients)
            value = next(filter(None, [start, *(v - half_space.constant for v in rest)]), 0)
            if value < 0 or (value == 0 and half_space.is_strict):
                return False
        return True

    def add_term(self, destination: Point, power: int) -> Curve:
        """Add the term s^`power`·(`destination` − θ(0)). `power` must exceed the degree."""
        start = self.coefficients[0]
        zeros = [(Fraction(0),) * len(start)] * (power - len(self.coefficients))
        offset = tuple(end - begin for begin, end in zip(start, destination, strict=True))
        return Curve((*self.coefficients, *zeros, offset))


def generate_approaches(point: Point, cell: Cell) -> Iterator[Curve]:
    """Yield curves into `point` from the interior of `cell`, from its vertices, and in between."""
    start, vertices = Curve((point,)), [vertex for vertex in cell.vertices if vertex != point]
    yield start.add_term(cell.interior_point, 1)
    for vertex in vertices:
        yield start.add_term(vertex, 1)
    for first, second in permutations(vertices if point in cell.vertices else (), 2):
        for power in range(2, _MAX_TANGENCY + 1):
            yield start.add_term(first, 1).add_term(second, power)
