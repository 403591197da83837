import json
import math
import pickle
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import finitedecision as fd
from tests.oracles.finite import SAMPLE_MULTIPLIER

HALF = Fraction(1, 2)


def make_two_arms(n):
    return fd.product(fd.binomial(n), fd.binomial(n), shared_parameter=False)


def choose_better_arm(x):
    return {0: HALF, 1: HALF} if x[0] == x[1] else int(x[1] > x[0])


def check_certificate(result):
    """Require that the certificate is valid, and that neither bound can pass the other."""
    certificate = json.loads(json.dumps(result.certificate()))
    assert fd.verify(certificate), fd.verify(certificate).reason
    epsilon, claim = Fraction(1, 10**30), certificate["claim"]
    tightened_bounds = {"upper": min(result.lower, 10**9) - epsilon}
    if result.upper < math.inf:
        tightened_bounds["lower"] = result.upper + epsilon
    for key, bound in tightened_bounds.items():
        assert not fd.verify(certificate | {"claim": claim | {key: str(bound)}})


@pytest.mark.parametrize(("n", "expected"), [(1, 1 / 8), (144, 0.010019425), (145, 0.0099847892)])
def test_worst_regret_of_the_empirical_success_rule(n, expected):
    problem = fd.Problem(make_two_arms(n), utility=lambda theta, a: theta[a], actions=[0, 1])
    result = fd.compute_worst_risk(problem, choose_better_arm, regret=True)
    assert float(result.lower) == pytest.approx(expected, rel=5e-8)
    assert 0 <= result.upper - result.lower <= result.lower / 10**9
    if n == 1 or SAMPLE_MULTIPLIER > 1:
        check_certificate(result)


@pytest.mark.parametrize(
    ("model", "loss", "rule", "expected"),
    [
        (
            make_two_arms(2),
            fd.squared_error(lambda theta: theta[1] - theta[0]),
            lambda x: Fraction(x[1] - x[0], 3),
            Fraction(1, 9),
        ),
        (
            fd.multinomial(4, categories=3),
            fd.squared_error(),
            lambda x: tuple((count + Fraction(2, 3)) / 6 for count in x),
            Fraction(2, 27),
        ),
        (
            fd.binomial(1, fd.Interval(0, "9/25")),
            fd.squared_error(),
            ["4/25", "9/25"],
            Fraction(16, 625),
        ),
        (
            fd.binomial(7),
            fd.squared_error(weight=lambda theta: 1 / (theta * (1 - theta))),
            lambda x: Fraction(x, 7),
            Fraction(1, 7),
        ),
        (fd.binomial(1), fd.squared_error(weight=lambda theta: 1 / theta), [HALF, 1], math.inf),
        (fd.binomial(1), fd.absolute_error(), ["1/4", "3/4"], Fraction(1, 4)),
        (fd.binomial(2, [0, "1/3", "1/2"]), fd.squared_error(), [0, HALF, 1], Fraction(1, 8)),
        (fd.normal_mean(4), fd.squared_error(), lambda mean: mean, Fraction(1, 4)),
        (fd.poisson(4), fd.squared_error(), lambda mean: mean, math.inf),
    ],
)
def test_closed_forms_have_equal_bounds(model, loss, rule, expected):
    problem = fd.Problem(model, loss)
    result = fd.compute_worst_risk(problem, rule)
    assert result.lower == result.upper == expected
    assert expected == math.inf or fd.risk(problem, rule)[result.argmax] == expected
    check_certificate(result)


def draw_polynomial_problem(rng, dimension):
    """Return a likelihood and a loss that are plain functions of floats and of symbols."""
    exponents = [
        [rng.choices(range(2 + (dimension < 3)), k=2) for _ in range(dimension)] for _ in range(2)
    ]
    losses = [rng.choices(range(-4, 5), k=dimension + 2) for _ in range(3)]

    def compute_likelihood(theta, x):
        p, q = (
            math.prod(t**i * (1 - t) ** j for t, (i, j) in zip(theta, pairs, strict=True))
            for pairs in exponents
        )
        return [p * q, p * (1 - q), 1 - p][x]

    def compute_loss(theta, action):
        offset, scale, *slopes = losses[action]
        affine_part = sum(c * t for c, t in zip(slopes, theta, strict=True)) + offset
        term = abs(affine_part) if action < 4 - dimension else affine_part
        return term + 9 * scale * math.prod(t * (1 - t) for t in theta)

    return compute_likelihood, compute_loss


@pytest.mark.parametrize("seed", range(12 * SAMPLE_MULTIPLIER))
def test_random_polynomial_models_agree_with_a_dense_scan(seed):
    rng, dimension, regret = random.Random(seed), seed % 3 + 1, seed % 2 == 1
    likelihood, loss = draw_polynomial_problem(rng, dimension)
    model = fd.Model(likelihood, fd.Box(*[(0, 1)] * dimension), range(3))
    rule = rng.choices(range(3), k=3)
    result = fd.compute_worst_risk(fd.Problem(model, loss, range(3)), rule, regret=regret)

    def compute_objective(theta):
        risk = sum(likelihood(theta, x) * loss(theta, action) for x, action in enumerate(rule))
        return risk - regret * np.min([loss(theta, action) for action in range(3)], axis=0)

    grid = np.meshgrid(*[np.linspace(0, 1, [20001, 201, 41][dimension - 1])] * dimension)
    assert compute_objective(grid).max() <= result.upper + 1e-12
    assert result.lower <= compute_objective(result.argmax) <= result.upper
    assert result.upper - result.lower <= abs(result.lower) / 10 ** (9 if dimension > 1 else 12)
    check_certificate(result)


def test_supremum_of_a_discontinuous_risk_is_not_attained():
    problem = fd.Problem(fd.binomial(2), lambda theta, a: int(a != (theta > HALF)), [0, 1])
    result = fd.compute_worst_risk(problem, [0, 0, 1])
    assert result.argmax > HALF and result.lower <= 1 - result.argmax**2 < result.upper
    assert result.upper == Fraction(3, 4)
    check_certificate(result)


def test_finite_regret_agrees_with_brute_force():
    likelihood, losses = [[HALF, HALF], [0, 1], [1, 0]], [[3, 1], [math.inf, 2], [0, 5]]
    problem = fd.Problem(fd.Model(likelihood), losses)
    for rule in product(range(2), repeat=2):
        regrets = [
            sum(p * (loss[a] - min(loss)) for p, a in zip(row, rule, strict=True) if p)
            for row, loss in zip(likelihood, losses, strict=True)
        ]
        result = fd.compute_worst_risk(problem, rule, regret=True)
        assert result.lower == result.upper == regrets[result.argmax] == max(regrets)
        check_certificate(result)


def test_tight_gap_text_and_pickling():
    problem = fd.Problem(fd.binomial(1), utility=lambda t, a: a * (t**3 - t), actions=[0, 1])
    result = fd.compute_worst_risk(problem, [1, 1], relative_gap="1e-40")
    assert result.lower**2 < Fraction(4, 27) < result.upper**2
    assert result.upper - result.lower < Fraction(1, 10**40)
    text = " ".join(str(result).split())
    assert "expected utility of the rule is between -0.3849001794598 and -0.3849001794597" in text
    assert pickle.loads(pickle.dumps(result)).certificate() == result.certificate()


def test_float_rule_gives_float_bounds_without_a_certificate():
    problem = fd.Problem(fd.binomial(2), fd.squared_error())
    result = fd.compute_worst_risk(problem, lambda x: (x + 2**-0.5) / (2 + 2**0.5))
    assert isinstance(result.upper, float) and not result.exact
    assert result.upper == pytest.approx((3 - 2 * 2**0.5) / 4, rel=1e-11)
    with pytest.raises(fd.UnsupportedError, match="no certificate"):
        result.certificate()


@pytest.mark.parametrize("gap", [0, -1, math.inf, math.nan, "tight", "1e-1001"])
def test_invalid_relative_gap_is_refused(gap):
    problem = fd.Problem(fd.binomial(1), fd.squared_error())
    with pytest.raises(fd.InputError, match="relative_gap"):
        fd.compute_worst_risk(problem, [0, 1], relative_gap=gap)


def test_regret_subtracts_the_loss_of_the_nearest_action_of_an_interval():
    problem = fd.Problem(fd.binomial(1, [0, HALF, 1]), fd.squared_error(), fd.Interval("1/4", 2))
    result = fd.compute_worst_risk(problem, [HALF, 1], regret=True)
    assert (result.upper, result.argmax) == (HALF**2 - Fraction(1, 4) ** 2, 0)
