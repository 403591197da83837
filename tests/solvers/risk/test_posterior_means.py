"""Exact risks of posterior means, which are sums of fractions with unrelated denominators."""

import math
from fractions import Fraction as F

import finitedecision as fd


def test_long_risks_equal_direct_sums_in_lowest_terms():
    n, thetas = 110, [F(0), F(1, 10), F(1, 2), F(9, 10), F(2, 7)]
    problem = fd.Problem(fd.binomial(n, thetas), fd.squared_error())
    rule = fd.bayes_rules(problem, [F(1, 5)] * 5).rule
    for t, actual in zip(thetas, fd.risk(problem, rule), strict=True):
        expected = sum(
            math.comb(n, x) * t**x * (1 - t) ** (n - x) * (rule(x) - t) ** 2 for x in range(n + 1)
        )
        assert actual.as_integer_ratio() == expected.as_integer_ratio()
