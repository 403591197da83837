"""Parsing of a confidence set for each outcome."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import is_computed_float
from finitedecision.arithmetic.polynomials import read_point
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval, Region
from finitedecision.errors import InputError
from finitedecision.problem.alignment import align_vector, is_frame, read_sequence
from finitedecision.problem.functions import evaluate_function


class ConfidenceSets(NamedTuple):
    """The intervals of each outcome. A computed float has its binary value."""

    regions: Sequence[Sequence[Interval]]
    exact: bool


def _read_region(value: object, context: str) -> Sequence[Interval]:
    if value is None:
        return ()
    if isinstance(value, (Interval, Region)):
        return (value,) if isinstance(value, Interval) else value.intervals
    endpoints = read_sequence(value, context)
    if len(endpoints) != 2:
        raise InputError(f"{context} must be a pair (low, high), not {quote_value(value)}")
    low = read_point(endpoints[0], f"the lower end of {context}", -1)
    high = read_point(endpoints[1], f"the upper end of {context}", 1)
    if low > high:
        raise InputError(f"{context} has low > high: {quote_value(value)}; None is the empty set")
    return (Interval.from_reals(low, high),)


def _convert_floats(interval: Interval) -> Interval:
    low, high = (
        Fraction(x) if isinstance(x, float) and is_computed_float(x) else x for x in interval
    )
    return Region.from_endpoints(
        low, high, interval.includes_low, interval.includes_high
    ).intervals[0]


def read_confidence_sets(intervals: object, outcomes: Labels) -> ConfidenceSets:
    """Parse `intervals`: a sequence, a mapping, a two-column table or a function of the outcome."""
    if is_frame(intervals):
        intervals = dict(zip(intervals.index, intervals.to_numpy(), strict=True))
    if callable(intervals):
        entries = evaluate_function(intervals, "the intervals", outcomes)
    else:
        entries = list(align_vector(intervals, outcomes, "intervals"))
    regions = [
        _read_region(entry, f"the interval of outcome {quote_value(outcome)}")
        for outcome, entry in zip(outcomes, entries, strict=True)
    ]
    endpoints = (end for region in regions for interval in region for end in interval)
    exact = not any(map(is_computed_float, endpoints))
    return ConfidenceSets([list(map(_convert_floats, region)) for region in regions], exact)
