import math
import random
from fractions import Fraction as F

import numpy as np
import pytest

import finitedecision as fd
from finitedecision.optimize.options import override_solver_options
from tests.oracles.finite import compute_weighted_sum


def test_float_filter_keeps_near_ties_and_underflowing_outcomes():
    generator = random.Random(0)
    model = fd.binomial(400, [F(1, 1000), F(1, 999), F(1, 2), F(999, 1000)])
    rows = [list(model.distribution(theta)) for theta in model.parameters]
    for scale in (1, F(10) ** 400, F(10) ** -400):
        loss = [
            [
                scale * (generator.choice([-1, 0, 1]) + F(generator.randint(0, 1), 10**25))
                for _ in range(5)
            ]
            for _ in rows
        ]
        prior = [F(1, 2), F(1, 2) - F(1, 10**500), 0, F(1, 10**500)]
        bayes = fd.bayes_rules(fd.Problem(model, loss), prior)
        for x in range(0, 401, 25):
            joint = [p * row[x] for p, row in zip(prior, rows, strict=True)]
            sums = [compute_weighted_sum(joint, column) for column in zip(*loss, strict=True)]
            assert list(bayes.optimal_actions(x)) == [a for a in range(5) if sums[a] == min(sums)]


@pytest.mark.parametrize("offset", [0, -50, 10**7, 2**61])
def test_optimal_actions_match_brute_force_below_float32_resolution(stage, offset):
    generator = random.Random(offset)
    weights = [[generator.randint(0, 30) + (x == 0) for x in range(30)] for _ in range(6)]
    rows = [[F(weight, sum(row)) for weight in row] for row in weights]
    loss = [[offset + generator.randint(0, 100) * 10**8 for _ in range(6)] for _ in rows]
    loss = [[*row, row[0], *(x + generator.randint(-1, 1) for x in row[:3])] for row in loss]
    prior = [F(k, 15) for k in range(6)]
    bayes, risk = fd.bayes_rules(fd.Problem(fd.Model(rows), loss), prior), 0
    for x in range(30):
        joint = [p * row[x] for p, row in zip(prior, rows, strict=True)]
        sums = [compute_weighted_sum(joint, column) for column in zip(*loss, strict=True)]
        assert list(bayes.optimal_actions(x)) == [a for a in range(10) if sums[a] == min(sums)]
        risk += min(sums)
    assert bayes.risk == risk


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
@pytest.mark.parametrize("offset", [0, -0.5, -1e5])
def test_float32_filter_preserves_float_mode_ties(scale, offset):
    generator = np.random.default_rng(0)
    model = fd.Model(generator.dirichlet(np.ones(1500) / 4, 8), exact=False)
    loss = generator.random((8, 12)) + offset
    noise = generator.normal(size=(8, 3)) * [1e-11, 1e-9, 1e-7]
    problem = fd.Problem(model, np.hstack([loss, loss[:, :3] * (1 + noise)]) * scale)
    masks = []
    for threshold in (0, math.inf):
        with override_solver_options(float_filter_min_products=threshold):
            masks.append(fd.bayes_rules(problem, "uniform").optimal_sets.mask)
    assert (masks[0] == masks[1]).all() and masks[0].sum() > 1500


@pytest.mark.parametrize("scale", [1, 1e200, 1e-300])
@pytest.mark.parametrize(
    "loss",
    [
        [[0, 3], [1, 0], [2, 1]],
        [[0, 1], [0, 0], [3, 0]],
        [[0, 1, 1], [0, 0, 1], [3, 0, 1]],
    ],
)
def test_float_mode_orders_probabilities_that_underflow(loss, scale):
    n, tenths = 5000, [1, 2, 3] if loss[1][0] else [1, 5, 9]
    model = fd.binomial(n, [k / 10 for k in tenths], exact=False)
    bayes = fd.bayes_rules(fd.Problem(model, np.array(loss) * scale), "uniform")
    for x in (0, 1600, 2450, 2550, 3400, n):
        joint = [k**x * (10 - k) ** (n - x) for k in tenths]
        sums = [compute_weighted_sum(joint, column) for column in zip(*loss, strict=True)]
        assert list(bayes.optimal_actions(x)) == [sums.index(min(sums))]
