"""Rational points near the maxima of a polynomial on the unit box."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import count

import numpy as np
from flint import fmpq, fmpq_mpoly

from finitedecision.arithmetic.approximation import find_simplest_fraction
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint
from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.polynomials.ascent import choose_grid_shape, polish_maxima, scan_grid
from finitedecision.polynomials.bernstein import BernsteinForm
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, evaluate_polynomial
from finitedecision.polynomials.subdivision import choose_stride, get_bisection_matrix

type Substitution = dict[int, MultiPolynomial]
"""A replacement for some of the coordinates."""

_PEAK_COUNT = 4
_PEAK_BITS = 30
_BEAM_WIDTH = 8
_BEAM_DEPTH = 26
_RIDGE_NEWTON_STEPS = 7
_INTERIOR_WEIGHTS = [Fraction(0), *(Fraction(1, 2**2**k) for k in range(1, 13))]


class ViolationError(Exception):
    """The polynomial is positive at the image of `point`, or at images of points close to it."""

    def __init__(self, point: Point) -> None:
        self.point, self.form_index = point, 0
        self.substitutions: list[Substitution] = []

    def generate_points(self) -> Iterator[Point]:
        """Yield the image of `point`, then images of interior points that converge to it."""
        for weight in _INTERIOR_WEIGHTS:
            # The targets differ between the axes, so that the points avoid the diagonals.
            pairs = enumerate(self.point)
            point = [t + weight * (Fraction(2, 2 * k + 5) - t) if weight else t for k, t in pairs]
            for substitution in self.substitutions:
                images = {k: evaluate_polynomial(p, point) for k, p in substitution.items()}
                point = [images.get(k, t) for k, t in enumerate(point)]
            yield tuple(point)


def generate_roundings(point: Point) -> Iterator[Point]:
    """Yield distinct points of the unit box with growing denominators. The last is `point`."""
    previous = None
    for index in count(2):
        radius = Fraction(1, 2 ** (index**2 - 2))
        rounding = tuple(find_simplest_fraction(t - radius, t + radius) for t in point)
        if rounding != previous:
            yield (previous := rounding)
        if rounding == point:
            return


def _search_beam(coefficients: FloatArray, stride: int) -> Fraction:
    """Follow the intervals with the greatest coefficients, and return the best endpoint."""
    lower_half = get_bisection_matrix(len(coefficients), stride)
    matrix = np.concatenate([lower_half, lower_half[::-1, ::-1]]).T
    rows, indices, step_count = coefficients[None], np.zeros(1, dtype=int), _BEAM_DEPTH // stride
    for _ in range(step_count):
        children = (rows @ matrix).reshape(-1, len(coefficients))
        best = children.max(axis=1).argsort()[-_BEAM_WIDTH:]
        rows, indices = children[best], (indices[best >> stride] << stride) + best % 2**stride
    index = indices[-1] + (rows[-1, -1] > rows[-1, 0])
    return Fraction(int(index), 2 ** (step_count * stride))


def find_peak(form: BernsteinForm, start: FloatArray | None = None) -> Point:
    """Return a local maximum of `form`: the one near `start`, or else the best one found."""

    def evaluate(points: FloatArray, _: IndexArray) -> FloatArray:
        return form.evaluate_scaled_floats(points)

    if start is None and (stride := choose_stride(form.shape)) > 1:
        return (_search_beam(form.scaled_floats[0], stride),)
    if start is None:
        shape = choose_grid_shape([size - 1 for size in form.shape])
        starts, radius = scan_grid(evaluate, 1, shape, _PEAK_COUNT)[0], 0.5 / max(shape)
    else:
        starts, radius = start[None], 2.0**-10
    points, values = polish_maxima(evaluate, starts, np.zeros(len(starts), dtype=int), radius)
    coordinates = points[values.argmax()].tolist()
    return tuple(Fraction(round(t * 2**_PEAK_BITS), 2**_PEAK_BITS) for t in coordinates)


def find_ridge_point(polynomial: MultiPolynomial, peak: Point) -> Point | None:
    """Refine `peak` by exact Newton steps, if the critical points include a hypersurface."""
    derivatives = [polynomial.derivative(axis) for axis in range(len(peak))]
    if reduce(fmpq_mpoly.gcd, derivatives).is_constant():
        return None
    point = list(map(convert_to_flint, peak))
    axis = min(range(len(peak)), key=lambda k: derivatives[k].derivative(k)(*point))
    slope, curvature = derivatives[axis], derivatives[axis].derivative(axis)
    for step in range(1, _RIDGE_NEWTON_STEPS):
        if abs(slope(*point)) < -polynomial(*point) / 256 or curvature(*point) >= 0:
            break
        target, scale = point[axis] - slope(*point) / curvature(*point), 2 ** (_PEAK_BITS << step)
        point[axis] = fmpq((target * scale).round(), scale)
    return tuple(map(convert_from_flint, point))
