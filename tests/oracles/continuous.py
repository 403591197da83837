"""Oracles for the binomial on [0, 1], from SymPy and from the definitions."""

from fractions import Fraction
from math import comb

import sympy as sp

import finitedecision as fd

THETA = sp.Symbol("theta")


def make_squared_problem(n, **options):
    return fd.Problem(fd.binomial(n), fd.squared_error(**options))


def parse_fractions(text):
    return [Fraction(part) for part in text.split()]


def compute_symbolic_risk(rule):
    n, t = len(rule) - 1, sp.Poly(THETA, THETA, domain="QQ")
    terms = (
        comb(n, x) * t**x * (1 - t) ** (n - x) * (t - sp.Rational(value)) ** 2
        for x, value in enumerate(rule)
    )
    return sum(terms)


def is_dominating_by_sturm(a, b):
    """Test that R(b) − R(a) has no sign change in (0, 1), and has a positive integral."""
    difference = compute_symbolic_risk(list(b)) - compute_symbolic_risk(list(a))
    sign_change_count = sum(
        factor.count_roots(0, 1) - (factor.eval(0) == 0) - (factor.eval(1) == 0)
        for factor, power in difference.sqf_list()[1]
        if power % 2
    )
    return not sign_change_count and difference.integrate().eval(1) > 0


def compute_risk_by_definition(rule, loss, theta):
    n = len(rule) - 1
    return sum(
        comb(n, x) * theta**x * (1 - theta) ** (n - x) * probability * loss(theta, action)
        for x, entry in enumerate(rule)
        for action, probability in (entry if isinstance(entry, dict) else {entry: 1}).items()
    )


def compute_posterior_means(n, weights):
    def compute_joint_moment(x, power):
        return sum(w * t ** (x + power) * (1 - t) ** (n - x) for t, w in weights.items())

    return [compute_joint_moment(x, 1) / compute_joint_moment(x, 0) for x in range(n + 1)]


def sample_point_prior(random, count, denominator=40):
    weights = {
        Fraction(numerator, denominator): random.randint(1, 9)
        for numerator in random.sample(range(1, denominator), count)
    }
    return {point: Fraction(w, sum(weights.values())) for point, w in weights.items()}


def sample_rule(random, n, denominator=4, low=0):
    return [Fraction(random.randint(low, denominator - low), denominator) for _ in range(n + 1)]
