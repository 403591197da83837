"""Sufficiency, completeness and unbiased estimation on a continuous Θ."""

import math
import pickle
import random
from fractions import Fraction as F
from itertools import product

import pytest

import finitedecision as fd

HALF = fd.Interval(0, 0.5)
TOSSES = fd.iid(fd.binomial(1, HALF), 2)
ARMS = fd.product(fd.binomial(2), fd.binomial(3, HALF), shared_parameter=False)
TRINOMIAL = fd.multinomial(3, categories=3)
GEOMETRIC = fd.Model(lambda t, x: t**x, fd.Interval(1, 2), range(3), normalize=True)


def test_total_of_tosses_is_minimal_sufficient_and_complete():
    statistic = fd.minimal_sufficient(TOSSES)
    assert statistic.blocks == ([(0, 0)], [(0, 1), (1, 0)], [(1, 1)])
    assert list(statistic.model.distribution("1/3")) == [F(4, 9), F(4, 9), F(1, 9)]
    assert fd.is_sufficient(TOSSES, sum).minimal and fd.is_complete(TOSSES, sum)
    assert list(fd.is_complete(TOSSES).function) == [0, 1, -1, 0]
    problem = fd.Problem(TOSSES, fd.squared_error())
    assert list(fd.rao_blackwell(problem, lambda x: x[0])) == [0, F(1, 2), F(1, 2), 1]


@pytest.mark.parametrize("model", [TOSSES, ARMS, TRINOMIAL])
def test_insufficiency_has_a_witness_in_the_space(model):
    verdict = fd.is_sufficient(model, max)
    (x, y), (p, q) = verdict.outcomes, map(model.distribution, verdict.parameters)
    assert max(x) == max(y) and p[x] * q[y] != p[y] * q[x]


@pytest.mark.parametrize(
    ("model", "target", "estimator"),
    [
        (TOSSES, None, lambda x: F(sum(x), 2)),
        (ARMS, lambda t: t[1] - t[0], lambda x: F(x[1], 3) - F(x[0], 2)),
        (ARMS, lambda t: t[0] * t[1] ** 2, lambda x: F(x[0] * x[1] * (x[1] - 1), 12)),
        (TRINOMIAL, lambda t: t[0] * t[2], lambda x: F(x[0] * x[2], 6)),
        (GEOMETRIC, lambda t: t / (1 + t + t**2), lambda x: x == 1),
    ],
)
def test_umvu_estimator_has_the_known_form(model, target, estimator):
    result = pickle.loads(pickle.dumps(fd.unbiased_estimators(model, target)))
    assert list(result.umvu) == list(map(estimator, model.outcomes)) and "UMVU" in str(result)
    assert estimator in result and result.model.parameters == model.parameters


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (ARMS, lambda t: t[0] ** 3),
        (ARMS, lambda t: max(t)),
        (TRINOMIAL, lambda t: t[0] ** 2 * t[1] ** 2),
        (TRINOMIAL, lambda t: t[0] / (1 + t[1])),
        (GEOMETRIC, lambda t: t),
    ],
)
def test_obstruction_annihilates_the_likelihood_but_not_the_target(model, target):
    weights = fd.unbiased_estimators(model, target).obstruction.items()
    for x in model.outcomes:
        assert sum(c * model.distribution(theta)[x] for theta, c in weights) == 0
    assert sum(c * target(theta) for theta, c in weights) != 0


def test_answers_agree_with_a_grid_of_more_points_than_the_degree():
    generator = random.Random(0)
    for _ in range(15):
        rows = [[generator.choice([0, 0, 1, 2]) for _ in range(4)] for _ in range(3)]
        kernel = [[F(x, sum(row) + 1) for x in (*row, 1)] for row in rows]
        models = [fd.garble(fd.binomial(2, s), kernel) for s in (HALF, fd.grid(0, 0.5, 5))]
        for question, attribute in [
            (fd.minimal_sufficient, "blocks"),
            (fd.is_complete, "rank"),
            *product([fd.unbiased_estimators], ["dimension", "umvu"]),
        ]:
            actual, expected = (getattr(question(model), attribute) for model in models)
            assert actual == expected


def test_float_model_is_decided_within_the_tolerance():
    p = 1 / math.pi
    model = fd.garble(fd.binomial(1), [[0.3 * p, 0.7 * p, 1 - p], [0.3, 0.7, 0]])
    statistic = fd.minimal_sufficient(model)
    assert statistic.blocks == ([0, 1], [2]) and statistic.hangs_on_tolerance
    assert not fd.is_sufficient(model, [0, 1, 1]) and not fd.is_complete(model)
    assert list(fd.unbiased_estimators(model).umvu) == pytest.approx([1, 1, -p / (1 - p)])


def test_tuple_parameter_needs_a_scalar_target():
    for target in (None, lambda t: t):
        with pytest.raises(fd.InputError, match="target"):
            fd.unbiased_estimators(ARMS, target)
