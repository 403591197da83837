"""The attributes of a comparison, on every kind of problem."""

import math
from fractions import Fraction as F

import pytest

import finitedecision as fd
from tests.oracles.finite import generate_degenerate_problems

THETAS = [F(1, 4), F(1, 2), F(3, 4)]


def test_finite_difference_matches_brute_force():
    for small in generate_degenerate_problems(40, infinite=True):
        a, b = small.draw_rule(), small.draw_rule()
        expected = small.compute_risk(a), small.compute_risk(b)
        comparison = fd.compare(small.problem, a, b)
        assert tuple(map(tuple, comparison.risks)) == expected
        pairs = zip(*expected, strict=True)
        assert list(comparison.difference) == [0 if r == s else r - s for r, s in pairs]


def test_difference_of_kl_risks_is_exact():
    problem = fd.Problem(fd.binomial(1, THETAS), fd.kl_loss())
    difference = fd.compare(problem, ["1/4", "1/4"], ["3/4", "3/4"]).difference
    assert difference.exact and difference["1/2"] == 0
    assert float(difference["3/4"]) == pytest.approx(math.log(3) / 2)


@pytest.mark.parametrize(
    ("model", "a", "b", "compute_expected"),
    [
        (fd.binomial(1), [0, 1], ["1/2", "1/2"], lambda t: t * (1 - t) - (t - F(1, 2)) ** 2),
        (fd.poisson(2), fd.linear_rule(1), fd.linear_rule(0), lambda t: t / 2 - t * t),
        (fd.normal_mean(4), fd.linear_rule(1), fd.linear_rule(0), lambda t: F(1, 4) - t * t),
    ],
)
def test_continuous_attributes_match_closed_forms(model, a, b, compute_expected):
    comparison = fd.compare(fd.Problem(model, fd.squared_error()), a, b)
    first, second = comparison.risks
    for theta in THETAS:
        expected = compute_expected(theta)
        assert comparison.difference(theta) == first(theta) - second(theta) == expected
        assert (theta in comparison.better_at) == (expected < 0)
        assert (theta in comparison.worse_at) == (expected > 0)
