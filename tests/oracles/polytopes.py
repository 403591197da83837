"""Extreme points of a finite set, by linear programming."""

from tests.oracles.finite import solve_linear_program


def is_extreme_point(point, points):
    others = [p for p in points if p != point]
    rows = [([p[i] for p in others], "=", value) for i, value in enumerate(point)]
    return (
        not others
        or solve_linear_program([0] * len(others), [*rows, ([1] * len(others), "=", 1)]) is None
    )
