"""Bounded convex polyhedra whose faces may be open."""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.arithmetic.linear_algebra import compute_rank
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_array, convert_to_flint
from finitedecision.optimize.orthant_cone import OrthantCone
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, get_ring


class HalfSpace(NamedTuple):
    """The set where coefficients·θ + constant ≥ 0, or > 0 if `is_strict`."""

    coefficients: tuple[Fraction | int, ...]
    constant: Fraction | int
    is_strict: bool = False

    def evaluate(self, point: Sequence[Fraction]) -> Fraction:
        """Return coefficients·`point` + constant."""
        terms = (c * x for c, x in zip(self.coefficients, point, strict=True) if c)
        return Fraction(sum(terms, self.constant))

    def contains(self, point: Sequence[Fraction]) -> bool:
        """Return whether `point` satisfies the inequality."""
        value = self.evaluate(point)
        return value > 0 if self.is_strict else value >= 0

    def build_polynomial(self) -> MultiPolynomial:
        """Return coefficients·θ + constant."""
        ring = get_ring(len(self.coefficients))
        pairs = zip(ring.gens(), map(convert_to_flint, self.coefficients), strict=True)
        return sum((t * c for t, c in pairs), ring.constant(convert_to_flint(self.constant)))

    def negate(self) -> HalfSpace:
        """Return the complement."""
        return HalfSpace(tuple(-c for c in self.coefficients), -self.constant, not self.is_strict)


def make_axis_bound(
    dimension: int, axis: int, bound: Fraction | int, sign: int, is_strict: bool = False
) -> HalfSpace:
    """Return the half-space `sign`·(θ[`axis`] − `bound`) ≥ 0."""
    return HalfSpace(tuple(sign * (i == axis) for i in range(dimension)), -sign * bound, is_strict)


def convert_to_half_space(affine: MultiPolynomial) -> HalfSpace:
    """Return the set where the polynomial `affine`, of degree at most 1, is not negative."""
    dimension = affine.context().nvars()
    terms = {exponents: convert_from_flint(value) for exponents, value in affine.terms()}
    units = (tuple(int(i == axis) for i in range(dimension)) for axis in range(dimension))
    return HalfSpace(tuple(terms.get(unit, 0) for unit in units), terms.get((0,) * dimension, 0))


@dataclass(frozen=True, eq=False)
class Cell:
    """A non-empty bounded intersection of half-spaces, possibly of lower dimension."""

    half_spaces: tuple[HalfSpace, ...]
    _origin: Point
    _cone: OrthantCone
    """The cone over the closure, in the coordinates (θ − `_origin`, 1)."""

    @staticmethod
    def from_half_spaces(origin: Point, half_spaces: Sequence[HalfSpace]) -> Cell:
        """Intersect `half_spaces`, which must bound a non-empty set of points ≥ `origin`."""
        orthant = OrthantCone.make_orthant(len(origin) + 1)
        cell = Cell((), origin, orthant).intersect(half_spaces)
        assert cell is not None
        return cell

    @staticmethod
    def from_box(sides: Sequence[tuple[Fraction | int, Fraction | int]]) -> Cell:
        """Return the closed box with the given (low, high) on each axis."""
        half_spaces = [
            make_axis_bound(len(sides), axis, bound, sign)
            for axis, side in enumerate(sides)
            for bound, sign in zip(side, (1, -1), strict=True)
        ]
        return Cell.from_half_spaces(tuple(Fraction(low) for low, _ in sides), half_spaces)

    @staticmethod
    def from_simplex(dimension: int) -> Cell:
        """Return the points with `dimension` nonnegative coordinates whose sum is at most 1."""
        half_spaces = [make_axis_bound(dimension, axis, 0, 1) for axis in range(dimension)]
        half_spaces.append(HalfSpace((-1,) * dimension, 1))
        return Cell.from_half_spaces((Fraction(0),) * dimension, half_spaces)

    @property
    def dimension(self) -> int:
        """The number of coordinates."""
        return len(self._origin)

    def intersect(self, half_spaces: Iterable[HalfSpace]) -> Cell | None:
        """Return the part of this cell in all of `half_spaces`, or None if it is empty."""
        cone, all_half_spaces = self._cone, dict.fromkeys(self.half_spaces)
        for half_space in half_spaces:
            normal = [*half_space.coefficients, half_space.evaluate(self._origin)]
            subcone = cone.intersect_halfspace(
                clear_denominators(convert_to_array(normal, True))[0],
                "Use fewer branch conditions.",
            )
            if subcone is None:
                return None
            cone, all_half_spaces[half_space] = subcone, None
        closure = replace(self, _cone=cone)
        if not all(h.contains(closure.interior_point) for h in all_half_spaces if h.is_strict):
            return None
        active = (h for h in all_half_spaces if not all(map(h.evaluate, closure.vertices)))
        return replace(closure, half_spaces=tuple(active))

    @cached_property
    def closure(self) -> Cell:
        """The cell with its open faces included."""
        half_spaces = tuple(h._replace(is_strict=False) for h in self.half_spaces)
        return replace(self, half_spaces=half_spaces)

    def fix_coordinates(self, values: Mapping[int, Fraction]) -> Cell | None:
        """Return the part of this cell where the coordinates have `values`, if it is not empty."""
        bounds = [make_axis_bound(self.dimension, *x, s) for x in values.items() for s in (1, -1)]
        return self.intersect(bounds) if bounds else self

    def list_cuts(self, domain: Cell) -> list[HalfSpace]:
        """Return the half-spaces of this cell that exclude some point of `domain`."""
        return [h for h in self.half_spaces if domain.intersect([h.negate()])]

    def multiply(self, other: Cell) -> Cell:
        """Return the Cartesian product with `other`."""
        prefix, suffix = (0,) * self.dimension, (0,) * other.dimension
        half_spaces = [h._replace(coefficients=h.coefficients + suffix) for h in self.half_spaces]
        half_spaces += [h._replace(coefficients=prefix + h.coefficients) for h in other.half_spaces]
        return Cell.from_half_spaces(self._origin + other._origin, half_spaces)

    def contains(self, point: Sequence[Fraction]) -> bool:
        """Return whether `point` is in the cell."""
        return all(half_space.contains(point) for half_space in self.half_spaces)

    @cached_property
    def vertices(self) -> tuple[Point, ...]:
        """The vertices of the closure, in lexicographic order."""
        points = (
            tuple(low + Fraction(x, scale) for low, x in zip(self._origin, ray, strict=True))
            for *ray, scale in self._cone.rays.tolist()
        )
        return tuple(sorted(points))

    @cached_property
    def interior_point(self) -> Point:
        """The mean of the vertices, which is in the relative interior."""
        columns = zip(*self.vertices, strict=True)
        return tuple(Fraction(sum(column), len(column)) for column in columns)

    def move_inwards(self, point: Sequence[Fraction], fraction: Fraction | int) -> Point:
        """Move `point` by `fraction` of the way to `interior_point`."""
        pairs = zip(point, self.interior_point, strict=True)
        return tuple(x + fraction * (center - x) for x, center in pairs)

    def generate_points(self) -> Iterator[Point]:
        """Yield an endless, reproducible sequence that is dense in the relative interior."""
        yield self.interior_point
        generator, columns = random.Random(0), list(zip(*self.vertices, strict=True))
        for max_weight in count(2):
            weights = [generator.randint(1, max_weight) for _ in self.vertices]
            yield tuple(Fraction(math.sumprod(weights, c)) / sum(weights) for c in columns)

    @cached_property
    def affine_dimension(self) -> int:
        """The dimension of the affine hull."""
        return compute_rank(np.asarray(self._cone.rays)) - 1

    @cached_property
    def included_vertices(self) -> tuple[Point, ...]:
        """The vertices that are not on an open face."""
        return tuple(filter(self.contains, self.vertices))

    @cached_property
    def bounding_box(self) -> tuple[tuple[Fraction, Fraction], ...]:
        """The infimum and the supremum of each coordinate."""
        return tuple((min(column), max(column)) for column in zip(*self.vertices, strict=True))

    @property
    def is_box(self) -> bool:
        """Whether the closure equals `bounding_box`, whose sides may have length 0."""
        sides = [set(side) for side in self.bounding_box]
        is_at_corners = all(all(map(set.__contains__, sides, v)) for v in self.vertices)
        return is_at_corners and len(self.vertices) == math.prod(map(len, sides))

    def triangulate(self) -> list[tuple[Point, ...]]:
        """Return the simplices of a pulling triangulation of the closure."""
        active_sets = [
            frozenset(i for i, vertex in enumerate(self.vertices) if not h.evaluate(vertex))
            for h in self.half_spaces
        ]

        def generate_simplices(face: frozenset[int]) -> Iterator[tuple[Point, ...]]:
            apex = min(face)
            if len(face) == 1:
                yield (self.vertices[apex],)
            subfaces = {face & active_set for active_set in active_sets} - {face, frozenset()}
            for facet in sorted(subfaces, key=sorted):
                if apex not in facet and not any(facet < other for other in subfaces):
                    yield from ((self.vertices[apex], *s) for s in generate_simplices(facet))

        return list(generate_simplices(frozenset(range(len(self.vertices)))))

    def encode(self) -> list[object]:
        """Return the half-spaces as in a certificate: [coefficients, constant, relation to 0]."""
        return [
            [
                format_exact_numbers(h.coefficients),
                format_exact_number(h.constant),
                ">" if h.is_strict else ">=",
            ]
            for h in self.half_spaces
        ]
