"""The partition of Θ into intervals on which the set of covering outcomes is constant."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from finitedecision.arithmetic.types import BoolArray, Real
from finitedecision.containers.regions import Interval, Region, Subinterval


def partition_domain(
    domain: Interval, regions: Sequence[Sequence[Interval]]
) -> Iterator[tuple[Subinterval, BoolArray]]:
    """Yield each part of `domain` in order, with the mask of the `regions` that contain it."""
    endpoints = (endpoint for region in regions for interval in region for endpoint in interval)
    inner_endpoints = sorted(
        endpoint for endpoint in endpoints if domain.low < endpoint < domain.high
    )
    knots = [domain.low, *(knot for knot, _ in groupby(inner_endpoints)), domain.high]

    def find_position(point: Real, offset: int) -> int:
        """Position 2i is knot i, and 2i + 1 is the gap after it. `offset` applies at a knot."""
        index = bisect_left(knots, point)
        is_knot = index < len(knots) and knots[index] == point
        return 2 * index + (offset if is_knot else -1)

    def find_positions(interval: Interval) -> slice:
        start = find_position(interval.low, 1 - interval.includes_low)
        return slice(max(start, 0), find_position(interval.high, interval.includes_high - 1) + 1)

    masks = np.zeros((2 * len(knots) - 1, len(regions)), dtype=bool)
    for index, region in enumerate(regions):
        for interval in region:
            masks[find_positions(interval), index] = True
    positions = find_positions(domain)
    changes = np.flatnonzero(np.diff(masks[positions], axis=0).any(axis=1)) + positions.start + 1
    for start, stop in pairwise([positions.start, *changes.tolist(), positions.stop]):
        part = Region.from_endpoints(
            knots[start // 2], knots[stop // 2], not start % 2, stop % 2 > 0
        )
        yield part.intervals[0], masks[start]
