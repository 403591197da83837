import math
import pickle
from fractions import Fraction as F
from itertools import product

import pytest

import finitedecision as fd

SQUARE, TRIANGLE = fd.Box((0, 1), (0, 1)), fd.Simplex(3)
UNIT = fd.binomial(1).parameters
QUARTERS = fd.grid(0, 1, 5)


@pytest.mark.parametrize(
    ("closed", "text", "members"),
    [
        ("both", "[0, 9/25]", [True, True]),
        ("left", "[0, 9/25)", [True, False]),
        ("right", "(0, 9/25]", [False, True]),
        ("neither", "(0, 9/25)", [False, False]),
    ],
)
def test_interval_reads_decimals_and_closed(closed, text, members):
    interval = fd.Interval(0, 0.36, closed)
    space = fd.no_data(interval).parameters
    assert str(interval) == str(space) == text and space == interval
    assert [x in interval for x in (0, F(9, 25))] == members
    assert [space.cell.contains([x]) for x in (0, F(9, 25))] == members
    assert (interval == fd.Interval(0, "9/25")) == (closed == "both")
    assert pickle.loads(pickle.dumps(interval)) == interval


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fd.Interval(1, 0), "low must not exceed high"),
        (lambda: fd.Interval(1, 1, "left"), "is empty"),
        (lambda: fd.Interval(0, 1, closed=True), "closed must be"),
        (lambda: fd.Interval(0, math.nan), "high of the interval"),
        (lambda: fd.Interval(math.inf, math.inf), "low of the interval"),
        (lambda: fd.Box(), "at least one side"),
        (lambda: fd.Box(0, 1), "side 0 of the Box must be a pair"),
        (lambda: fd.Box((0, 1), (1, 0)), "side 1 of the Box.*empty"),
        (lambda: fd.Box((0, math.inf)), "endpoints must be finite"),
        (lambda: fd.Simplex(0), "at least 1"),
        (lambda: fd.no_data(fd.Interval(0, math.inf)), "endpoints must be finite"),
        (lambda: fd.no_data(fd.Interval(1, 1)), "single point"),
        (lambda: fd.no_data(fd.Box((0, 1), (1, 1))), "single point"),
        (lambda: fd.no_data(fd.Simplex(1)), "single point"),
        (lambda: fd.no_data(fd.Simplex(500)), "dimensions of Θ"),
        (lambda: UNIT.read_subset(fd.Interval(2, 3), "null"), "null contains no point"),
        (lambda: UNIT.read_subset([0, 2], "null"), "null: 2 is outside"),
        (lambda: SQUARE.read_subset(fd.Interval(0, 1), "null"), "a Box with 2 sides"),
        (lambda: SQUARE.read_subset((0, 0, 0), "null"), "tuple of length 2"),
        (lambda: SQUARE.read_subset(lambda t: t[0] - t[1], "null"), "True or False"),
    ],
)
def test_invalid_spaces_and_subsets_are_refused(call, message):
    with pytest.raises(fd.FiniteDecisionError, match=message):
        call()


@pytest.mark.parametrize(
    ("space", "subset", "predicate"),
    [
        (UNIT, fd.Interval(0.5, math.inf, "neither"), lambda t: t > F(1, 2)),
        (UNIT, "1/4", lambda t: t == F(1, 4)),
        (UNIT, [0, fd.Interval(0.75, 1)], lambda t: t == 0 or t >= F(3, 4)),
        (SQUARE, [0, 0.5], lambda t: t == (0, F(1, 2))),
        (SQUARE, [[0, 1], (1, 1)], lambda t: t in [(0, 1), (1, 1)]),
        (SQUARE, fd.Box((0.5, 0.5), (0, 2)), lambda t: t[0] == F(1, 2)),
        (SQUARE, lambda t: t[0] != t[1], lambda t: t[0] != t[1]),
        (TRIANGLE, fd.Box((0, 1), (0, 1), (0.5, 1)), lambda t: t[2] >= F(1, 2)),
        (TRIANGLE, lambda t: t[2] > t[0], lambda t: t[2] > t[0]),
    ],
)
def test_subset_has_the_points_that_satisfy_its_predicate(space, subset, predicate):
    cells = space.read_subset(subset, "null")
    for point in filter(space.cell.contains, product(QUARTERS, repeat=space.dimension)):
        expected = predicate(space.convert_coordinates(point))
        assert any(cell.contains(point) for cell in cells) == expected


def test_float_point_of_a_simplex_has_coordinates_in_its_cell():
    for k in range(2, 40):
        theta = (1 / math.sqrt(k + 0.1), 1 - 1 / math.sqrt(k + 0.1), 0)
        assert TRIANGLE.cell.contains(TRIANGLE.read_coordinates(theta))
        assert not TRIANGLE.is_exact_point(theta)
