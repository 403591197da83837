"""The record of the rounding of float inputs, and its propagation to results.

Number parsers record events in a context variable, as `decimal` records flags in its context. A
function under `track_precision` attaches those events, and those of its arguments, to its result.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from functools import wraps
from typing import Self

from finitedecision.arithmetic.tolerances import TOLERANCE

MAX_ROUNDINGS = 3


@dataclass(frozen=True)
class Precision:
    """The precision of the inputs that an object was computed from."""

    tolerance: float = TOLERANCE
    """The relative tolerance of float mode, set by the narrowest float type."""
    roundings: tuple[tuple[str, Fraction], ...] = ()
    """The first few floats that were rounded to a fraction, each with that fraction."""
    has_underflow: bool = False
    """Whether some probability of zero may be a positive number that underflowed."""

    def __or__(self, other: Precision) -> Precision:
        if other is DEFAULT_PRECISION or other is self:
            return self
        return Precision(
            max(self.tolerance, other.tolerance),
            tuple(dict.fromkeys(self.roundings + other.roundings))[:MAX_ROUNDINGS],
            self.has_underflow or other.has_underflow,
        )


DEFAULT_PRECISION = Precision()
_recorded_precision: ContextVar[Precision | None] = ContextVar("recorded_precision", default=None)


class HasPrecision:
    """An immutable object that carries the precision of its inputs."""

    precision: Precision = DEFAULT_PRECISION

    def _set_precision(self, precision: Precision) -> None:
        vars(self)["precision"] = precision

    def attach_precision(self, *sources: object) -> Self:
        """Return this object, or a copy of it, with the precision of `sources` merged in."""
        precision = merge_precision(self.precision, *sources)
        if precision is self.precision or precision == self.precision:
            return self
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        duplicate._set_precision(precision)
        return duplicate


def merge_precision(precision: Precision, *sources: object) -> Precision:
    """Merge `precision` with that of each source that is, or has, a precision."""
    for source in sources:
        source_precision = getattr(source, "precision", source)
        if source_precision is not DEFAULT_PRECISION and type(source_precision) is Precision:
            precision |= source_precision
    return precision


def record_precision(precision: Precision) -> None:
    """Record an event for the innermost call under `track_precision`, if there is one."""
    if (recorded_precision := _recorded_precision.get()) is not None:
        _recorded_precision.set(recorded_precision | precision)


def suspend_precision_tracking() -> AbstractContextManager[object]:
    """Return a context in which the rounding of a solver's own floats is not recorded."""
    return _recorded_precision.set(None)


def track_precision[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Attach the precision of a call's inputs to its result, or to `self` for `__init__`."""

    @wraps(function)
    def call_with_tracking(*args: P.args, **kwargs: P.kwargs) -> R:
        token = _recorded_precision.set(DEFAULT_PRECISION)
        try:
            result = function(*args, **kwargs)
            recorded_precision = _recorded_precision.get() or DEFAULT_PRECISION
        finally:
            _recorded_precision.reset(token)
        precision = merge_precision(recorded_precision, *args, *kwargs.values())
        if precision is not DEFAULT_PRECISION:
            record_precision(precision)
            if isinstance(result, HasPrecision):
                return result.attach_precision(precision)
            if function.__name__ == "__init__" and isinstance(args[0], HasPrecision):
                args[0]._set_precision(precision)
        return result

    return call_with_tracking
