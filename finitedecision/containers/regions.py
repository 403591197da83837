"""Intervals and unions of intervals, with exact endpoints."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, cast

lazy import sympy

from finitedecision.arithmetic.formatting import (
    format_exact_number,
    format_short_number,
    quote_value,
)
from finitedecision.arithmetic.notation import InlineMath
from finitedecision.arithmetic.polynomials import SymbolicNumber, read_point
from finitedecision.arithmetic.precision import HasPrecision, track_precision
from finitedecision.arithmetic.scalars import convert_to_float
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy
from finitedecision.arithmetic.types import NumberLike, Real
from finitedecision.containers.vectors import is_equal_sequence
from finitedecision.errors import InputError

_MAX_DISPLAYED_INTERVALS = 8


type Closed = Literal["both", "left", "right", "neither"]

_INCLUSIONS: dict[Closed, tuple[bool, bool]] = {
    "both": (True, True),
    "left": (True, False),
    "right": (False, True),
    "neither": (False, False),
}


@dataclass(frozen=True, eq=False, init=False)
class Interval(HasPrecision, InlineMath):
    """Every real number from `low` to `high`: a set of parameters or of actions.

    It unpacks as `low, high`. A closed interval equals that pair.

    Parameters
    ----------
    low, high : number
        The endpoints. A parameter space needs finite and distinct ones.
    closed : {"both", "left", "right", "neither"}, default "both"
        The endpoints that belong to the interval.

    Raises
    ------
    InputError
        If an endpoint is not a number, or the interval is empty.

    Examples
    --------
    >>> interval = Interval(0, 0.36, closed="left")
    >>> interval.high, 0 in interval, "9/25" in interval
    (Fraction(9, 25), True, False)
    """

    low: Real
    high: Real
    includes_low: bool = True
    includes_high: bool = True

    @track_precision
    def __init__(
        self, low: NumberLike | Real, high: NumberLike | Real, closed: Closed = "both"
    ) -> None:
        if not isinstance(closed, str) or closed not in _INCLUSIONS:
            raise InputError(
                f'closed must be "both", "left", "right" or "neither", not {quote_value(closed)}'
            )
        includes_low, includes_high = _INCLUSIONS[closed]
        vars(self).update(low=read_point(low, "low of the interval", -1), includes_low=includes_low)
        vars(self).update(
            high=read_point(high, "high of the interval", 1), includes_high=includes_high
        )
        if self.low > self.high:
            raise InputError(f"{self!r} is empty: low must not exceed high")
        if closed != "both" and self.low == self.high:
            raise InputError(f'{self!r} is empty: equal endpoints need closed="both"')

    @staticmethod
    def from_reals(low: Real, high: Real) -> Interval:
        """Return the closed interval with these endpoints, without parsing or validation."""
        interval = Interval.__new__(Interval)
        vars(interval).update(low=low, high=high)
        return interval

    @property
    def closed(self) -> Closed:
        """The endpoints that belong to the interval."""
        inclusions = self.includes_low, self.includes_high
        return next(name for name, value in _INCLUSIONS.items() if value == inclusions)

    def __contains__(self, value: object) -> bool:
        point = cast(Real, value) if isinstance(value, SymbolicNumber) else read_point(value)
        is_above = self.low <= point if self.includes_low else self.low < point
        return bool(is_above and (point <= self.high if self.includes_high else point < self.high))

    def __iter__(self) -> Iterator[Real]:
        return iter((self.low, self.high))

    def __eq__(self, other: object) -> bool:
        if type(other) is Interval:
            return (*self, self.closed) == (*other, other.closed)
        return is_equal_sequence(other, tuple(self)) if self.closed == "both" else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        low, high = map(format_short_number, self)
        option = "" if self.closed == "both" else f", closed={self.closed!r}"
        return f"Interval({low}, {high}{option})"

    def __str__(self) -> str:
        is_real_line = self.low == -math.inf and self.high == math.inf
        return "any real number" if is_real_line else self._format_brackets()

    def _sympy_(self) -> Expression:
        low, high = map(convert_to_sympy, self)
        return sympy.Interval(low, high, not self.includes_low, not self.includes_high)

    def _format_notation(self) -> str:
        return self._format_brackets()

    def _format_brackets(self) -> str:
        low, high = map(format_short_number, self)
        left_bracket = "[" if self.includes_low and self.low != -math.inf else "("
        right_bracket = "]" if self.includes_high and self.high != math.inf else ")"
        return f"{left_bracket}{low}, {high}{right_bracket}"


@dataclass(frozen=True)
class Subinterval(Interval):
    """One interval of a `Region`. Its arguments are the fields of `Interval`, unvalidated."""

    def __str__(self) -> str:
        low = format_short_number(self.low)
        is_point = low == format_short_number(self.high) and self.low == self.high
        return f"{{{low}}}" if is_point else self._format_brackets()

    __repr__ = __str__


@dataclass(frozen=True, eq=False, repr=False)
class Region(InlineMath):
    """A union of disjoint intervals, in ascending order. It is falsy if it is empty.

    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(2), fd.squared_error())
    >>> region = fd.compare(problem, [0, "1/2", 1], [0, 1, 1]).better_at
    >>> region, "1/2" in region, region.high
    ((0, 3/4), True, Fraction(3, 4))
    """

    intervals: tuple[Subinterval, ...] = ()
    exact: bool = True

    @staticmethod
    def from_endpoints(
        low: Real, high: Real, includes_low: bool = True, includes_high: bool = True
    ) -> Region:
        """Build the region from `low` to `high`. An infinite endpoint is always excluded."""
        inclusions = includes_low and low != -math.inf, includes_high and high != math.inf
        return Region((Subinterval(low, high, *inclusions),))

    @staticmethod
    def from_subintervals(intervals: Iterable[Subinterval]) -> Region:
        """Build the union of ascending `intervals`, which overlap in at most an endpoint."""
        merged_intervals: list[Subinterval] = []
        for interval in intervals:
            tail = merged_intervals[-1] if merged_intervals else None
            if tail and (tail.includes_high or interval.includes_low) and tail.high == interval.low:
                merged_intervals[-1] = replace(
                    tail, high=interval.high, includes_high=interval.includes_high
                )
            else:
                merged_intervals.append(interval)
        return Region(tuple(merged_intervals))

    def copy_with_mode(self, exact: bool) -> Region:
        """Return a copy whose endpoints are rounded to floats unless `exact`."""
        intervals = (
            replace(x, low=convert_to_float(x.low), high=convert_to_float(x.high)) for x in self
        )
        return Region(self.intervals if exact else tuple(intervals), exact)

    def _get_interval(self, index: int) -> Subinterval:
        if not self:
            raise InputError("an empty region has no endpoints")
        return self.intervals[index]

    @property
    def low(self) -> Real:
        """The infimum."""
        return self._get_interval(0).low

    @property
    def high(self) -> Real:
        """The supremum."""
        return self._get_interval(-1).high

    def __contains__(self, value: object) -> bool:
        return any(value in interval for interval in self)

    def __iter__(self) -> Iterator[Subinterval]:
        return iter(self.intervals)

    def __len__(self) -> int:
        return len(self.intervals)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Region) and self.intervals == other.intervals

    def __hash__(self) -> int:
        return hash(self.intervals)

    def _sympy_(self) -> Expression:
        return sympy.Union(*map(convert_to_sympy, self))

    def __repr__(self) -> str:
        text = " ∪ ".join(map(str, self.intervals[:_MAX_DISPLAYED_INTERVALS])) or "∅"
        if len(self) > _MAX_DISPLAYED_INTERVALS:
            return f"{text} ∪ … ({len(self):,} intervals in all)"
        return text


def encode_interval(interval: Interval) -> list[object]:
    """Return [low, high, closed] as in a certificate, with None for an infinite endpoint."""
    endpoints = (None if abs(x) == math.inf else format_exact_number(x) for x in interval)
    return [*endpoints, interval.closed]
