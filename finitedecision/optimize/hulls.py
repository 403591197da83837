"""Convex hulls in the plane."""

from collections.abc import Iterable, Sequence


def find_lower_hull[T: (int, float)](points: Iterable[Sequence[T]]) -> list[tuple[T, T]]:
    """Return the vertices of the lower convex hull of the lexicographically sorted `points`.

    The method is Andrew's monotone chain (Andrew 1979), which is exact for integers. The vertices
    run from the first point to the last, so the last edge may be vertical.
    """
    chain: list[tuple[T, T]] = []
    for x, y in points:
        while len(chain) > 1:
            (x0, y0), (x1, y1) = chain[-2:]
            if (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0):
                break
            chain.pop()
        chain.append((x, y))
    return chain
