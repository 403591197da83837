"""Seeded random polynomial models, against Gauss–Jacobi quadrature of the users' own functions."""

import math
import os
from fractions import Fraction as F
from itertools import pairwise, product
from random import Random

import pytest
from scipy import integrate, special

import finitedecision as fd

SEEDS = range(2 * int(os.environ.get("FINITEDECISION_TEST_EFFORT", "1")))
CUT = F(2, 5)


def sample_likelihood(generator, dimension):
    """Garble one Bernoulli draw of each coordinate, and one more of the first."""
    kernel = {}
    for bits in product((0, 1), repeat=dimension + 1):
        weights = [generator.randint(1, 5) for _ in range(3)]
        kernel[bits] = [F(weight, sum(weights)) for weight in weights]

    def compute_probability(theta, x):
        draws = (theta, theta) if dimension == 1 else (*theta, theta[0])
        return sum(
            row[x] * math.prod(t if bit else 1 - t for t, bit in zip(draws, bits, strict=True))
            for bits, row in kernel.items()
        )

    return compute_probability


def integrate_beta(function, a, b, points):
    def evaluate(t):
        return function(t) * t ** (a - 1) * (1 - t) ** (b - 1)

    return sum(integrate.quad(evaluate, *ends, epsabs=1e-11)[0] for ends in pairwise(points))


@pytest.mark.parametrize("seed", SEEDS)
def test_interval_matches_quadrature(seed):
    generator = Random(seed)
    likelihood, high = sample_likelihood(generator, 1), F(generator.randint(6, 9), 10)
    a, b = (F(generator.randint(2, 5), 1 + seed % 2) for _ in range(2))
    model = fd.Model(likelihood, fd.Interval(0, high), range(3))
    prior = fd.Mixture([("1/4", {CUT: 1}), ("3/4", fd.Beta(a, b))])

    def compute_mean(function, *knots):
        points = sorted({0, *map(float, (CUT, high, *knots))})
        total = integrate_beta(lambda t: 1, float(a), float(b), points)
        return (
            function(CUT) / 4 + 0.75 * integrate_beta(function, float(a), float(b), points) / total
        )

    def compute_table_loss(t, action):
        return [t * t if t > CUT else 1 - t, F(1, 2), 1 / (2 + t)][action]

    def compute_weight(t):
        return 1 / (1 + t ** (1 + (seed + seed // 2) % 2))

    table = fd.bayes_rules(fd.Problem(model, compute_table_loss, range(3)), prior)
    squared = fd.bayes_rules(
        fd.Problem(model, fd.squared_error(lambda t: t * t, compute_weight)), prior
    )
    absolute = fd.bayes_rules(fd.Problem(model, fd.absolute_error()), prior)
    risks = [0, 0, 0]
    for x, mass in fd.predictive(model, prior).items():

        def compute_joint(function, *knots, x=x):
            return compute_mean(lambda t: function(t) * likelihood(t, x), *knots)

        assert float(mass) == pytest.approx(compute_joint(lambda t: 1))
        assert float(fd.posterior(model, prior, x).mean() * mass) == pytest.approx(
            compute_joint(lambda t: t)
        )
        row = [compute_joint(lambda t, k=k: compute_table_loss(t, k)) for k in range(3)]
        assert table.rule(x) == row.index(min(row))
        m0, m1, m2 = (compute_joint(lambda t, k=k: compute_weight(t) * t**k) for k in (0, 2, 4))
        assert float(squared.rule(x)) == pytest.approx(m1 / m0)
        median = float(absolute.rule(x))
        below, at, above = (
            compute_joint(lambda t, c=c: abs(t - c), c)
            for c in (median - 1e-3, median, median + 1e-3)
        )
        assert at < min(below, above)
        risks = [risks[0] + min(row), risks[1] + m2 - m1**2 / m0, risks[2] + at]
    assert [float(bayes.risk) for bayes in (table, squared, absolute)] == pytest.approx(risks)
    if a.denominator == b.denominator == 1:
        assert fd.verify(absolute.certificate())


@pytest.mark.parametrize("seed", SEEDS)
def test_slanted_cells_match_quadrature(seed):
    generator = Random(seed)
    likelihood, slope = sample_likelihood(generator, 2), F(generator.randint(1, 4), 8)
    model = fd.Model(likelihood, fd.Box((0, 1), (0, 1)), range(3))
    shapes = [(generator.randint(1, 3), generator.randint(1, 3)) for _ in range(2)]
    prior = tuple(fd.Beta(*pair) for pair in shapes)

    def compute_loss(theta, action):
        is_above = theta[1] > slope * theta[0] + CUT
        return (theta[0] if is_above else 0) if action else (0 if is_above else theta[1] ** 2)

    nodes = list(zip(*special.roots_sh_legendre(7), strict=True))

    def compute_joint(x, action):
        total = 0
        for (s, u), (t, v), side in product(nodes, nodes, (0, 1)):
            edge = float(slope * s + CUT)
            theta = (s, edge + (side - edge) * t)
            densities = (
                p ** (a - 1) * (1 - p) ** (b - 1) / special.beta(a, b)
                for p, (a, b) in zip(theta, shapes, strict=True)
            )
            value = compute_loss(theta, action) * likelihood(theta, x) * math.prod(densities)
            total += u * v * abs(side - edge) * value
        return total

    problem = fd.Problem(model, compute_loss, [0, 1])
    bayes, table = (
        fd.bayes_rules(problem, prior),
        [[compute_joint(x, a) for a in (0, 1)] for x in range(3)],
    )
    assert isinstance(bayes.risk, F)
    assert float(bayes.risk) == pytest.approx(sum(map(min, table)), rel=1e-10)
    assert float(fd.bayes_risk(problem, prior, [0, 1, 1])) == pytest.approx(
        table[0][0] + table[1][1] + table[2][1]
    )
    assert fd.verify(bayes.certificate())
    assert fd.verify(fd.bayes_rules(problem, fd.posterior(model, prior, 1)).certificate())
