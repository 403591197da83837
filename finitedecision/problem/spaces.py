"""Parameter spaces: finite sets, intervals, simplices and their products."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from itertools import islice
from typing import Self, TypeIs, cast

lazy import sympy

from finitedecision import limits
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.notation import InlineMath
from finitedecision.arithmetic.parsing import is_computed_float, read_integer
from finitedecision.arithmetic.polynomials import read_point
from finitedecision.arithmetic.precision import HasPrecision, record_precision, track_precision
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy
from finitedecision.arithmetic.types import Number, NumberArray, Real, VectorLike
from finitedecision.containers.labels import Labels, is_ordered_collection
from finitedecision.containers.regions import Interval, Region, Subinterval
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import Point, get_ring
from finitedecision.problem.alignment import align_vector, read_sequence
from finitedecision.problem.probabilities import read_probabilities
lazy from finitedecision.problem.subsets import (
    Nested,
    clip_cell,
    is_list_of_subsets,
    read_rational,
    trace_predicate,
)


class ParameterSpace(ABC):
    """The set Θ of the parameters of a model."""

    @abstractmethod
    def __contains__(self, point: object) -> bool: ...

    def contains(self, point: object) -> bool:
        """Return whether `point` is in Θ. Numbers are compared by value."""
        return point in self


class FiniteSpace(Labels, ParameterSpace):
    """A finite parameter space, which is a tuple of labels."""

    @classmethod
    def from_labels(cls, labels: Labels) -> Self:
        """Return the space of `labels`, without a copy if `labels` is already a space."""
        return labels if type(labels) is cls else cls(labels, labels.axis_name, labels.is_default)


class PolytopeSpace(ParameterSpace):
    """A bounded convex parameter space with an interior. Its faces may be open."""

    exact: bool = True
    """Whether no bound is a computed float."""

    @property
    @abstractmethod
    def dimension(self) -> int:
        """The number of coordinates."""

    @abstractmethod
    def _build_cell(self) -> Cell: ...

    @cached_property
    def cell(self) -> Cell:
        """The set of the coordinates of the points."""
        self.require_dimension_within_limit()
        return self._build_cell()

    def require_dimension_within_limit(self) -> None:
        """Raise `LimitError` if the space has more than `limits.DIMENSION` coordinates."""
        limits.require_within_limit(self.dimension, limits.DIMENSION, "dimensions of Θ")

    @abstractmethod
    def parse_coordinates(self, theta: object, context: str) -> tuple[Real, ...]:
        """Return the coordinates of the point `theta`, among which a computed float is a float."""

    @abstractmethod
    def convert_coordinates[T](self, coordinates: Sequence[T]) -> Nested[T]:
        """Return the θ that has these `coordinates`, which may be numbers or symbols."""

    def read_coordinates(self, theta: object, context: str = "θ") -> Point:
        """Return the coordinates of `theta`, a point of Θ. A computed float is not rounded."""
        return tuple(read_rational(x, context) for x in self.parse_coordinates(theta, context))

    def is_exact_point(self, theta: object) -> bool:
        """Return whether the point `theta` of Θ has no computed float."""
        return not any(map(is_computed_float, self.parse_coordinates(theta, "θ")))

    def read_subset(self, subset: object, context: str) -> tuple[Cell, ...]:
        """Return cells, which may overlap, whose union is the non-empty part of Θ in `subset`.

        `subset` is an interval, a region, a box, a point, a predicate, or a list of these.
        """
        cells = tuple(self._generate_cells(subset, context))
        if not cells:
            raise InputError(f"{context} contains no point of Θ = {self}")
        return cells

    def _generate_cells(self, subset: object, context: str) -> Iterator[Cell]:
        if callable(subset):
            yield from trace_predicate(subset, self.cell, self.convert_coordinates, context)
            return
        theta = self.convert_coordinates(get_ring(self.dimension).gens())
        if isinstance(subset, PolytopeSpace) and subset == self:
            yield self.cell
        elif isinstance(subset, (Interval, Box)):
            sides = (
                [x.intervals[0] for x in subset.factors] if isinstance(subset, Box) else [subset]
            )
            yield from clip_cell(self.cell, theta, sides, f"{context}, {subset},")
        elif isinstance(subset, Region) or is_list_of_subsets(subset, theta):
            for item in subset:
                yield from self._generate_cells(item, context)
        else:
            yield Cell.from_box([(x, x) for x in self.read_coordinates(subset, context)])

    def __contains__(self, point: object) -> bool:
        try:
            self.parse_coordinates(point, "θ")
        except InputError:
            return False
        return True


class IntervalSpace(Region, ParameterSpace):
    """An interval of real parameters, which may be unbounded."""

    @staticmethod
    def from_bounds(low: Number, high: Number, includes_low: bool = True) -> IntervalSpace:
        """Return the interval from `low` to `high`. An infinite endpoint is excluded."""
        space_class = IntervalSpace if math.inf in (-low, high) else BoundedInterval
        return space_class(Region.from_endpoints(low, high, includes_low).intervals)

    def is_interior_point(self, point: Number) -> bool:
        """Return whether `point` is strictly between the endpoints."""
        return bool(self.low < point < self.high)

    def __eq__(self, other: object) -> bool:
        return other == self.interval if type(other) is Interval else super().__eq__(other)

    __hash__ = Region.__hash__

    @property
    def interval(self) -> Interval:
        """The same set as an `Interval`."""
        return Interval(self.low, self.high, self.intervals[0].closed)


class BoundedInterval(IntervalSpace, PolytopeSpace):
    """A bounded interval of real parameters."""

    dimension = 1

    @staticmethod
    def from_interval(interval: Interval, context: str, force_exact: bool) -> BoundedInterval:
        """Validate that `interval` is bounded, and has rational or float endpoints."""
        if math.inf in (-interval.low, interval.high):
            raise UnsupportedError(f"{context} is {interval!r}: its endpoints must be finite")
        record_precision(interval.precision)
        low, high = (read_rational(x, context) for x in interval)
        subinterval = Subinterval(low, high, interval.includes_low, interval.includes_high)
        exact = force_exact or not any(map(is_computed_float, interval))
        return BoundedInterval(Region((subinterval,)).copy_with_mode(exact).intervals, exact)

    def _build_cell(self) -> Cell:
        closure = Cell.from_box([(read_rational(self.low, "Θ"), read_rational(self.high, "Θ"))])
        (cell,) = clip_cell(closure, get_ring(1).gen(0), self.intervals, "Θ")
        return cell

    def parse_coordinates(self, theta: object, context: str) -> tuple[Real, ...]:
        if (point := read_point(theta, context)) not in self:
            raise InputError(f"{context}: {quote_value(point)} is outside {self}")
        return (point,)

    def convert_coordinates[T](self, coordinates: Sequence[T]) -> T:
        return coordinates[0]


@dataclass(frozen=True, repr=False, init=False)
class Simplex(PolytopeSpace):
    """The probability vectors with `k` entries, as a parameter space. θ is a tuple.

    Parameters
    ----------
    k : int
        The number of categories.

    Raises
    ------
    InputError
        If `k` is not a positive integer.

    Examples
    --------
    >>> ("1/2", "1/2", 0) in Simplex(3), (1, 1, 0) in Simplex(3)
    (True, False)
    """

    categories: Labels

    def __init__(self, k: int) -> None:
        count = read_integer(k, "the number of categories", minimum=1, limit=limits.DRAWS)
        vars(self)["categories"] = Labels.from_count(count, "cell")

    @property
    def dimension(self) -> int:
        return len(self.categories) - 1

    def _build_cell(self) -> Cell:
        return Cell.from_simplex(self.dimension)

    def read_point(self, point: object, context: str) -> NumberArray:
        """Parse `point` as a probability vector. `context` names it in an error message."""
        return read_probability_vector(point, self.categories, context, None)

    def parse_coordinates(self, theta: object, context: str) -> tuple[Real, ...]:
        *coordinates, _ = self.read_point(theta, context).tolist()
        while sum(map(Fraction, coordinates)) > 1:  # Rounded floats may sum to just above 1.
            coordinates = [math.nextafter(x, 0) for x in coordinates]
        return tuple(coordinates)

    def convert_coordinates[T](self, coordinates: Sequence[T]) -> tuple[T, ...]:
        return (*coordinates, 1 - sum(coordinates))  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"Simplex({len(self.categories)})"

    def __str__(self) -> str:
        return f"the simplex of {len(self.categories)} categories"

    def _sympy_(self) -> Expression:
        theta = sympy.symbols(f"theta_:{len(self.categories)}")
        cube = sympy.ProductSet(*[sympy.Interval(0, 1)] * len(theta))
        return sympy.ConditionSet(theta, sympy.Eq(sum(theta), 1), cube)


@dataclass(frozen=True, repr=False)
class ProductSpace(PolytopeSpace):
    """The Cartesian product of `factors`. θ is a tuple with one point of each."""

    factors: tuple[PolytopeSpace, ...]

    @staticmethod
    def from_factors(factors: Sequence[PolytopeSpace]) -> ProductSpace:
        """Return the product of `factors`, which is a `Box` if all are intervals."""
        is_box = all(isinstance(factor, BoundedInterval) for factor in factors)
        space = object.__new__(Box if is_box else ProductSpace)
        ProductSpace.__init__(space, tuple(factors))
        return space

    @property
    def exact(self) -> bool:  # type: ignore[override]
        return all(factor.exact for factor in self.factors)

    @property
    def dimension(self) -> int:
        return sum(factor.dimension for factor in self.factors)

    def _build_cell(self) -> Cell:
        return reduce(Cell.multiply, (factor.cell for factor in self.factors))

    def parse_coordinates(self, theta: object, context: str) -> tuple[Real, ...]:
        items = read_sequence(theta, context) if is_ordered_collection(theta) else ()
        if len(items) != len(self.factors):
            raise InputError(
                f"{context}: a point of {self} is a tuple of length {len(self.factors)}, "
                f"not {quote_value(theta)}"
            )
        pairs = zip(self.factors, items, strict=True)
        return tuple(x for factor, item in pairs for x in factor.parse_coordinates(item, context))

    def convert_coordinates[T](self, coordinates: Sequence[T]) -> tuple[Nested[T], ...]:
        items = iter(coordinates)
        return tuple(x.convert_coordinates(list(islice(items, x.dimension))) for x in self.factors)

    def __repr__(self) -> str:
        if len(self.factors) == 1:
            return f"Box({self.factors[0]!r})"
        return " × ".join(
            f"({x!r})" if isinstance(x, ProductSpace) else repr(x) for x in self.factors
        )


class Box(ProductSpace, HasPrecision, InlineMath):
    """The Cartesian product of bounded intervals, as Θ or as a subset of Θ. θ is a tuple.

    Parameters
    ----------
    *sides : pair of numbers, or Interval
        The range of each coordinate. A pair (low, high) is a closed interval.

    Raises
    ------
    InputError
        If there are no sides, or a side is empty or is not a pair.
    UnsupportedError
        If a side is unbounded.

    Examples
    --------
    >>> box = Box((0, 1), Interval(0, 0.5, closed="right"))
    >>> box, (1, "1/2") in box, (1, 0) in box
    ([0, 1] × (0, 1/2], True, False)
    """

    factors: tuple[BoundedInterval, ...]

    @track_precision
    def __init__(self, *sides: Interval | VectorLike) -> None:
        if not sides:
            raise InputError("a Box needs at least one side: Box((low, high), …)")
        super().__init__(tuple(_read_side(x, f"side {i} of the Box") for i, x in enumerate(sides)))

    def _format_notation(self) -> str:
        return " × ".join(map(str, self.factors))

    def _sympy_(self) -> Expression:
        return sympy.ProductSet(*map(convert_to_sympy, self.factors))


def _read_side(side: object, context: str) -> BoundedInterval:
    if isinstance(side, BoundedInterval):
        return side
    if not isinstance(side, Interval):
        pair = read_sequence(side, context) if is_ordered_collection(side) else ()
        if len(pair) != 2:
            raise InputError(f"{context} must be a pair (low, high), not {quote_value(side)}")
        try:
            side = Interval(*cast("tuple[Number, Number]", pair))
        except InputError as error:
            raise type(error)(f"{context}: {error}") from None
    return BoundedInterval.from_interval(side, context, force_exact=False)


def is_continuous_space(parameters: object) -> TypeIs[Interval | IntervalSpace | PolytopeSpace]:
    """Return whether the argument `parameters` is a continuous set, as opposed to labels."""
    return isinstance(parameters, (Interval, IntervalSpace, PolytopeSpace))


def read_space(
    raw_space: Interval | IntervalSpace | PolytopeSpace, force_exact: bool
) -> PolytopeSpace:
    """Validate that `raw_space` is bounded and has an interior, so that it can be Θ."""
    if isinstance(raw_space, ProductSpace):
        return ProductSpace.from_factors([read_space(x, force_exact) for x in raw_space.factors])
    if isinstance(raw_space, Interval):
        raw_space = BoundedInterval.from_interval(raw_space, "Θ", force_exact)
    elif isinstance(raw_space, IntervalSpace):
        raw_space = BoundedInterval.from_interval(raw_space.intervals[0], "Θ", force_exact)
    if not raw_space.dimension or (
        isinstance(raw_space, BoundedInterval) and raw_space.low == raw_space.high
    ):
        raise InputError(
            f"{raw_space!r} is a single point, so it cannot be a continuous Θ or a side of one: "
            "list finitely many parameters, or omit that coordinate"
        )
    return raw_space


def read_probability_vector(
    weights: object, labels: Labels, context: str, exact: bool | None, normalize: bool = False
) -> NumberArray:
    """Parse `weights` as probabilities in the order of `labels`. A missing label has weight 0."""
    row = align_vector(weights, labels, context, fill_value=0)
    return read_probabilities([row], lambda _: context, labels, exact, normalize).get_row(0)
