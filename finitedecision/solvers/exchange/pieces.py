"""The pieces of a loss in floats: their cells, their functions, and points on them."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    evaluate_floats,
    evaluate_monomials,
    evaluate_polynomial,
    get_ring,
)

_FACE_TOLERANCE = 1e-11
"""The distance, relative to the size of the cell, within which a point is on a face."""
_POLE_OFFSET = 2.0**-46
"""The fraction of the way to the interior by which a point is moved off a pole."""

type Ratio = tuple[MultiPolynomial, MultiPolynomial]
"""A numerator and a denominator."""


class PiecePoints(NamedTuple):
    """Points, each in the closure of the cell of one piece."""

    coordinates: FloatArray
    piece_indices: IndexArray

    @property
    def size(self) -> int:
        """The number of points."""
        return len(self.piece_indices)

    def select(self, indices: IndexArray | BoolArray) -> PiecePoints:
        """Return the points at `indices`."""
        return PiecePoints(self.coordinates[indices], self.piece_indices[indices])

    def generate_piece_masks(self) -> Iterator[tuple[int, BoolArray]]:
        """Yield the index of each piece that has points, with the mask of those points."""
        for index in set(self.piece_indices.tolist()):
            yield index, self.piece_indices == index


def concatenate_points(batches: Sequence[PiecePoints]) -> PiecePoints:
    """Return the points of all `batches`, in order."""
    return PiecePoints(*map(np.concatenate, zip(*batches, strict=True)))


def list_lattice_points(cell: Cell, max_count: int) -> list[Point]:
    """Return the vertices of `cell`, refined to a lattice of at most about `max_count` points."""
    dimension = max(cell.affine_dimension, 1)
    simplices = [] if cell.is_box else cell.triangulate()
    density = max_count * math.factorial(dimension) / len(simplices) if simplices else max_count
    # Multiples of 2, 6 or 12 put the simplest fractions on the lattice.
    steps = max(int(density ** (1 / dimension)) - (dimension if simplices else 1), 1)
    steps -= steps % next(divisor for divisor in (12, 6, 2, 1) if divisor <= steps)
    if not simplices:
        endpoints, scale = clear_denominators(np.array(cell.bounding_box, dtype=object).ravel())
        axes = (
            [
                Fraction(x, scale * steps)
                for x in range(low * steps, high * steps + 1, high - low or 1)
            ]
            for low, high in endpoints.reshape(-1, 2).tolist()
        )
        return list(product(*axes))
    cuts = list(combinations_with_replacement(range(steps + 1), len(simplices[0]) - 1))
    counts = np.diff(np.array(cuts, dtype=object), prepend=0, append=steps)
    tables = (counts @ np.array(simplex, dtype=object) / steps for simplex in simplices)
    return sorted({tuple(point) for table in tables for point in table.tolist()})


class FloatPiece:
    """The rational functions `ratios` on the closure of `cell`."""

    def __init__(self, cell: Cell, ratios: Sequence[Ratio]) -> None:
        self.cell, self.ratios = cell, [(p / p.gcd(q), q / p.gcd(q)) for p, q in ratios]
        self.center = np.array(cell.interior_point, dtype=float)
        self.widths = np.array([high - low or 1 for low, high in cell.bounding_box], dtype=float)
        self._axes = np.diag(self.widths)
        rows = np.array([[*h.coefficients, h.constant] for h in cell.half_spaces], dtype=float)
        rows /= np.linalg.norm(rows[:, :-1] * self.widths, axis=1, keepdims=True)
        self._normals, self._constants = rows[:, :-1], rows[:, -1]
        # For accuracy, denominators are factored and numerators are expanded about the centre.
        # That shift would lose the relative accuracy of a point near a pole.
        factorizations, ring = [q.factor() for _, q in self.ratios], get_ring(cell.dimension)
        self._denominator_factors = [
            (column, factor, int(power))
            for column, (_, factors) in enumerate(factorizations)
            for factor, power in factors
        ]
        self.has_pole = any(map(self.is_pole, cell.vertices))
        self._origin = 0 * self.center if self.has_pole else self.center
        offsets = (convert_to_flint(Fraction(x)) for x in self._origin.tolist())
        shifted = [x + offset for x, offset in zip(ring.gens(), offsets, strict=True)]
        numerators = [
            (p.compose(*shifted) / content).to_dict()
            for (p, _), (content, _) in zip(self.ratios, factorizations, strict=True)
        ]
        monomials = sorted({monomial for terms in numerators for monomial in terms})
        self._exponents = np.array(monomials, dtype=int).reshape(-1, cell.dimension)
        coefficients = [[float(terms.get(m, 0)) for m in monomials] for terms in numerators]
        self._coefficients = np.array(coefficients).T

    def is_pole(self, point: Point) -> bool:
        """Return whether a denominator is 0 at `point`."""
        return not all(evaluate_polynomial(f, point) for _, f, _ in self._denominator_factors)

    def move_off_poles(self, points: FloatArray) -> FloatArray:
        """Return `points`, moved just inside the cell if its boundary has a pole."""
        return points + _POLE_OFFSET * (self.center - points) if self.has_pole else points

    def evaluate(self, points: FloatArray) -> FloatArray:
        """Return a row of the values of the functions for each row of `points`."""
        monomials = evaluate_monomials(self._exponents, points - self._origin)
        values: FloatArray = monomials @ self._coefficients
        for column, factor, power in self._denominator_factors:
            values[:, column] /= evaluate_floats(factor, points) ** power
        return values

    def evaluate_exactly(self, point: Point) -> list[Fraction]:
        """Return the values of the functions at `point`, which must not be a pole."""
        return [
            evaluate_polynomial(p, point) / evaluate_polynomial(q, point) for p, q in self.ratios
        ]

    def compute_slacks(self, points: FloatArray) -> FloatArray:
        """Return the distance to each face, with each axis in units of the cell's width."""
        slacks: FloatArray = points @ self._normals.T + self._constants
        return slacks

    def find_active_faces(self, point: FloatArray) -> BoolArray:
        """Return the mask of the half-spaces of the cell whose boundary contains `point`."""
        return self.compute_slacks(point) < _FACE_TOLERANCE

    def find_face(self, point: FloatArray) -> tuple[FloatArray, float]:
        """Return rows that span the least face at `point`, and the distance to its boundary.

        The rows are orthonormal in units of `widths`.
        """
        slacks = self.compute_slacks(point)
        if (distance := min(slacks.tolist())) >= _FACE_TOLERANCE:
            return self._axes, distance
        is_active = slacks < _FACE_TOLERANCE
        _, singular_values, basis = np.linalg.svd(self._normals[is_active] * self.widths)
        tangents: FloatArray = basis[np.count_nonzero(singular_values > _FACE_TOLERANCE) :]
        return tangents * self.widths, slacks[~is_active].min(initial=1)

    def move_within_faces(self, points: FloatArray, steps: FloatArray) -> FloatArray:
        """Return `points` + `steps`, for tangent `steps`, each stopped at the first face."""
        slacks, rates = self.compute_slacks(points), steps @ self._normals.T
        is_blocking = (slacks >= _FACE_TOLERANCE) & (slacks + rates < 0)
        fractions = np.divide(slacks, -rates, out=np.ones(slacks.shape), where=is_blocking)
        moved_points: FloatArray = points + fractions.min(axis=-1, keepdims=True) * steps
        return moved_points
