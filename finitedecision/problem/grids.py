"""Evenly spaced points."""

from collections.abc import Iterator
from fractions import Fraction

from finitedecision import limits
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.parsing import read_integer, read_number
from finitedecision.arithmetic.precision import (
    DEFAULT_PRECISION,
    Precision,
    record_precision,
    track_precision,
)
from finitedecision.arithmetic.scalars import convert_to_array, divide_row
from finitedecision.arithmetic.types import NumberLike
from finitedecision.containers.labels import Labels
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError


class _RoundedGrid(list[Fraction]):
    """A grid with a rounded endpoint. Iterating over it records `precision`, as parsing would."""

    precision: Precision = DEFAULT_PRECISION

    def __iter__(self) -> Iterator[Fraction]:
        record_precision(self.precision)
        return super().__iter__()


@track_precision
def _read_endpoints(low: NumberLike, high: NumberLike) -> Vector[Fraction]:
    """Parse `low` and `high` as fractions, into a vector that records their precision."""
    values = (Fraction(read_number(x, "an endpoint of the grid")) for x in (low, high))
    return Vector(Labels(("low", "high")), convert_to_array(values, True))


def grid(low: NumberLike, high: NumberLike, points: int) -> list[Fraction]:
    """Return evenly spaced exact points, including both endpoints.

    Parameters
    ----------
    low, high : number
        The first and the last point.
    points : int
        The number of points.

    Returns
    -------
    list of Fraction

    Raises
    ------
    InputError
        If `points` is 1 and the endpoints differ, or is more than 1 and they are equal.
    LimitError
        If `points` exceeds ``limits.CELLS``.

    Examples
    --------
    >>> grid(0, 1, 3)
    [Fraction(0, 1), Fraction(1, 2), Fraction(1, 1)]
    """
    start, stop = endpoints = _read_endpoints(low, high)
    point_count = read_integer(points, "the number of grid points", minimum=1, limit=limits.CELLS)
    if (point_count == 1) != (start == stop):
        raise InputError("a grid has one point when low equals high, and at least two otherwise")
    step = (stop - start) / max(point_count - 1, 1)
    (offset, stride), denominator = clear_denominators(convert_to_array([start, step], True))
    grid_points = divide_row([offset + stride * i for i in range(point_count)], denominator)
    if endpoints.precision is not DEFAULT_PRECISION:
        grid_points = _RoundedGrid(grid_points)
        grid_points.precision = endpoints.precision
    return grid_points
