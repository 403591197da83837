import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import fmpq

from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.local_maxima import find_local_maxima
from finitedecision.polynomials.maximization import bound_maximum
from finitedecision.polynomials.multivariate import get_ring
from finitedecision.verification.errors import CertificateError
from tests.oracles.finite import SAMPLE_MULTIPLIER
from tests.polynomials.samples import (
    check_witness,
    draw_function,
    make_binomial_function,
    make_ratio_function,
    make_unit_box,
)

(T,), (X, Y), (A, B, C) = (get_ring(dimension).gens() for dimension in (1, 2, 3))
GAP = Fraction(1, 10**9)


def bound_and_check(function, gap=GAP):
    bounds = bound_maximum(function, gap)
    check_witness(function, bounds.upper, bounds.witness)
    return bounds


@pytest.mark.parametrize("seed", range(18 * SAMPLE_MULTIPLIER))
def test_bounds_on_slanted_open_and_flat_cells_enclose_a_scan(seed):
    dimension = seed % 3 + 1
    function = draw_function(random.Random(seed), dimension)
    lower, upper, argmax, witness = bound_and_check(function)
    assert lower <= function.evaluate(argmax) <= upper
    assert upper - lower <= GAP * abs(lower) or upper == 0
    steps = [Fraction(k, 24 // dimension**2) for k in range(24 // dimension**2 + 1)]
    for point in product(steps, repeat=dimension):
        if any(piece.cell.contains(point) for piece in function.pieces):
            assert function.evaluate(point) <= upper
    assert find_local_maxima(function).values[0] == pytest.approx(float(upper), abs=1e-7)
    with pytest.raises(CertificateError):
        check_witness(function, lower - Fraction(1, 10**40), witness)


@pytest.mark.parametrize(
    ("numerator", "denominator", "expected"),
    [
        (0 * T + fmpq(10**40 + 1, 3**90), None, Fraction(10**40 + 1, 3**90)),
        (0 * X, None, 0),
        (-((3 * T - 1) ** 2), None, 0),
        (1 - (3 * T - 1) ** 20, None, 1),
        (1 - (17 * X + 31 * Y - 23) ** 2, None, 1),
        (A * B * (1 - A - B) - C, 1 + 0 * C, Fraction(1, 27)),
        (T * (1 - T), T, 1),
        (0 * T - 1, T * (1 - T), -4),
        (X * Y, X**2 + Y**2, Fraction(1, 2)),
    ],
)
def test_bounds_are_equal_at_a_rational_maximum(numerator, denominator, expected):
    bounds = bound_and_check(make_ratio_function(numerator, denominator))
    assert bounds.lower == bounds.upper == expected


@pytest.mark.parametrize("u", [T, X * Y, A + B + C])
@pytest.mark.parametrize("gap", [Fraction(1, 10), GAP, Fraction(1, 10**60)])
def test_irrational_maximum_at_a_point_on_a_curve_and_on_a_plane(u, gap):
    lower, upper, *_ = bound_and_check(make_ratio_function(u - u**3), gap)
    assert lower**2 < Fraction(4, 27) < upper**2 and upper - lower <= gap * lower


@pytest.mark.parametrize("offset", [0, 1])
def test_supremum_on_an_open_face_is_the_upper_bound(offset):
    cell = make_unit_box(1, ((-1,), Fraction(1, 3), True))
    lower, upper, (t,), _ = bound_and_check(make_ratio_function(3 * T - 1 + offset, None, cell))
    assert upper == offset and t < Fraction(1, 3) and upper - GAP < lower <= 3 * t - 1 + offset


def test_maximum_of_zero_at_an_irrational_point_has_a_small_absolute_gap():
    lower, upper, *_ = bound_and_check(make_ratio_function(-((2 * T**2 - 1) ** 2)))
    assert -(GAP**2) < lower < upper == 0


@pytest.mark.parametrize(("numerator", "denominator"), [(T + 1, T**2), (X, X**2 + Y**2)])
def test_unbounded_pole_has_infinite_bounds(numerator, denominator):
    lower, upper, argmax, _ = bound_maximum(make_ratio_function(numerator, denominator), GAP)
    assert lower == upper == math.inf and not any(argmax)


@pytest.mark.parametrize("scale", [Fraction(1, 10**400), Fraction(10**400)])
def test_values_outside_the_range_of_floats(scale):
    n, k = 200, 67
    function = make_binomial_function([n], [scale * (x == k) for x in range(n + 1)])
    expected = scale * math.comb(n, k) * Fraction(k**k * (n - k) ** (n - k), n**n)
    lower, upper, *_ = bound_and_check(function)
    assert lower <= expected <= upper <= lower * (1 + GAP)


def test_gap_past_the_work_limit_is_refused_with_a_remedy(monkeypatch):
    monkeypatch.setattr("finitedecision.limits.SUBDIVISION_WORK", 10**6)
    function = make_ratio_function(1 - (X + Y - 1) ** 2 + X**3 * Y / 10**13)
    with pytest.raises(UnsupportedError, match="larger relative_gap"):
        bound_maximum(function, GAP)
    assert bound_and_check(function, Fraction(1, 1000)).lower > 1 - GAP


def test_local_maxima_of_ripples_on_a_constant():
    roots = [fmpq(1, 10), fmpq(1, 2), fmpq(4, 5)]
    function = make_ratio_function(1 - math.prod((T - root) ** 2 for root in roots) / 10**6)
    maxima = find_local_maxima(function, (np.array([[0.11]]), np.array([0])))
    assert sorted(set(maxima.points[:, 0].round(3))) == pytest.approx([0.1, 0.5, 0.8], abs=1e-3)


def test_maximum_of_zero_on_a_curve_has_the_upper_bound_zero(monkeypatch):
    monkeypatch.setattr("finitedecision.limits.SUBDIVISION_WORK", 5 * 10**6)
    function = make_ratio_function(-((5 * X**2 + 5 * Y**2 - 3) ** 2) * (1 + X))
    lower, upper, *_ = bound_and_check(function)
    assert -GAP < lower < upper == 0


def test_limit_at_a_corner_that_depends_on_the_direction():
    function = make_ratio_function(-((2 * X - Y) ** 2) - Y**2 / 4, X**2 + Y**2)
    lower, upper, *_ = bound_and_check(function)
    expected = np.linalg.eigvalsh([[-4, 2], [2, -5 / 4]]).max()
    assert lower - 1e-15 <= expected <= upper <= lower + GAP * abs(lower)
