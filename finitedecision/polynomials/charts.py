"""Multi-affine maps from the unit box whose images cover a cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product
from operator import mul, sub

import numpy as np

from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import FloatArray
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, get_ring

type AffineForm = tuple[Fraction, ...]
"""A constant, followed by a coefficient for each of the leading coordinates."""

type Sides = tuple[tuple[AffineForm, AffineForm], ...]


def _evaluate_form(form: AffineForm, point: Sequence[Fraction]) -> Fraction:
    return sum(map(mul, form[1:], point), form[0])


@dataclass(frozen=True)
class Chart:
    """The map θ[k] = low + (high − low)·t[k], where low and high are affine in θ[:k]."""

    sides: Sides

    def map_point(self, unit_point: Sequence[Fraction]) -> Point:
        """Return the image of `unit_point`."""
        if self.is_identity:
            return tuple(unit_point)
        point: list[Fraction] = []
        for side, t in zip(self.sides, unit_point, strict=True):
            low, high = (_evaluate_form(form, point) for form in side)
            point.append(low + (high - low) * t)
        return tuple(point)

    @cached_property
    def is_identity(self) -> bool:
        """Whether the image is the unit box."""
        return all(not any(low) and high[0] == 1 and not any(high[1:]) for low, high in self.sides)

    @cached_property
    def center(self) -> Point:
        """The image of the centre of the unit box."""
        return self.map_point([Fraction(1, 2)] * len(self.sides))

    @cached_property
    def corners(self) -> tuple[Point, ...]:
        """The images of the corners of the unit box, in lexicographic order of those."""
        corners = product((Fraction(0), Fraction(1)), repeat=len(self.sides))
        return tuple(map(self.map_point, corners))

    @cached_property
    def float_sides(self) -> FloatArray:
        """For each axis, the affine forms of low and of high − low, padded with zeros."""
        forms = np.zeros((len(self.sides), 2, len(self.sides) + 1))
        for axis, (low, high) in enumerate(self.sides):
            forms[axis, :, : axis + 1] = low, tuple(map(sub, high, low))
        return forms

    @property
    def rank(self) -> int:
        """The dimension of the image."""
        return sum(len({_evaluate_form(f, self.center) for f in side}) - 1 for side in self.sides)

    def compose(self, polynomial: MultiPolynomial) -> MultiPolynomial:
        """Return `polynomial` as a function on the unit box."""
        if self.is_identity or polynomial.is_constant():
            return polynomial
        ring = get_ring(len(self.sides))
        basis = [ring.constant(1)]
        for side, t in zip(self.sides, ring.gens(), strict=True):
            low, high = (
                sum(map(mul, basis, map(convert_to_flint, form)), ring.constant(0)) for form in side
            )
            basis.append(low + (high - low) * t)
        return polynomial.compose(*basis[1:])


def _generate_sides(forms: list[AffineForm], dimension: int) -> Iterator[Sides]:
    """Cover the set where all `forms` are ≥ 0, by Fourier–Motzkin elimination with case splits."""
    if any(form[0] < 0 for form in forms if not any(form[1:])):
        return
    if dimension == 0:
        yield ()
        return
    bounds = [(f[-1] > 0, tuple(-c / f[-1] for c in f[:-1])) for f in forms if f[-1]]
    # Of several parallel bounds, each dictionary keeps the last, which is the tightest.
    lows = {f[1:]: f for is_lower, f in sorted(bounds) if is_lower}.values()
    highs = {f[1:]: f for is_lower, f in sorted(bounds, reverse=True) if not is_lower}.values()
    for low, high in product(lows, highs):
        conditions = [form[:-1] for form in forms if not form[-1]]
        conditions += [tuple(map(sub, low, other)) for other in lows]
        conditions += [tuple(map(sub, other, high)) for other in highs]
        conditions.append(tuple(map(sub, high, low)))
        yield from ((*base, (low, high)) for base in _generate_sides(conditions, dimension - 1))


@lru_cache(maxsize=2048)
def compute_charts(cell: Cell) -> tuple[Chart, ...]:
    """Return charts that cover the closure of `cell`, in the order of the certificate format."""
    forms = [tuple(map(Fraction, (h.constant, *h.coefficients))) for h in cell.half_spaces]
    charts = list(map(Chart, _generate_sides(forms, cell.dimension)))
    if len(charts) == 1:
        return tuple(charts)
    charts_by_corners = {c.corners: c for c in charts if c.rank == cell.affine_dimension}
    return tuple(charts_by_corners[corners] for corners in sorted(charts_by_corners))
