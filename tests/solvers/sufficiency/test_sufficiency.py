"""Sufficiency and completeness of statistics, and Rao–Blackwellisation."""

import math
import operator
import pickle
import random
from collections import Counter
from fractions import Fraction
from functools import reduce
from itertools import combinations

import pytest

import finitedecision as fd
from tests.oracles.experiments import (
    compute_bayes_risk,
    compute_mean,
    compute_null_space,
    find_nonzero_columns,
    make_degenerate_likelihood,
    make_loss_table,
    make_stochastic_matrix,
    to_lists,
)

F = Fraction
TOSSES = fd.iid(fd.binomial(1, ["1/4", "1/2", "3/4"]), 2)


def is_proportional(matrix, x, y):
    return all(r[x] * s[y] == r[y] * s[x] for r, s in combinations(matrix, 2))


@pytest.mark.parametrize("seed", range(60))
def test_the_minimal_sufficient_model_keeps_every_bayes_risk(seed):
    rng = random.Random(seed)
    matrix = make_degenerate_likelihood(rng)
    result, reachable = fd.minimal_sufficient(fd.Model(matrix)), find_nonzero_columns(matrix)
    assert sorted(x for block in result.blocks for x in block) == reachable
    for x, y in combinations(reachable, 2):
        assert (result(x) == result(y)) == is_proportional(matrix, x, y)
    assert fd.minimal_sufficient(fd.Model(matrix, exact=False)).blocks == result.blocks
    reduced = to_lists(map(result.model.distribution, range(len(matrix))))
    for prior in make_stochastic_matrix(rng, 3, len(matrix), zeros=0.3):
        loss = make_loss_table(rng, len(matrix))
        assert compute_bayes_risk(reduced, prior, loss) == compute_bayes_risk(matrix, prior, loss)
    assert fd.is_sufficient(fd.Model(matrix), result).minimal
    assert fd.is_sufficient(fd.Model(matrix), result.blocks).minimal


@pytest.mark.parametrize("seed", range(80))
def test_sufficiency_and_completeness_of_random_statistics(seed):
    rng = random.Random(seed)
    matrix = make_degenerate_likelihood(rng)
    statistic, reachable = [rng.choice("abcd") for _ in matrix[0]], find_nonzero_columns(matrix)
    pairs = [(x, y) for x, y in combinations(reachable, 2) if statistic[x] == statistic[y]]
    values = sorted({statistic[x] for x in reachable})
    distributions = [
        [compute_mean(row, [t == value for t in statistic]) for value in values] for row in matrix
    ]
    for exact in (None, False):
        verdict = fd.is_sufficient(fd.Model(matrix, exact=exact), statistic)
        assert bool(verdict) == all(is_proportional(matrix, *pair) for pair in pairs)
        if not verdict:
            assert verdict.outcomes in pairs
            assert not is_proportional([matrix[t] for t in verdict.parameters], *verdict.outcomes)
        completeness = fd.is_complete(fd.Model(matrix, exact=exact), statistic)
        assert completeness.rank == len(values) - len(compute_null_space(distributions))
        assert bool(completeness) == (not compute_null_space(distributions))
        if not completeness:
            function = [completeness.function[value] for value in values]
            margin = 0 if completeness.exact else 1e-12
            assert any(function) and all(
                abs(compute_mean(distribution, function)) <= margin
                for distribution in distributions
            )
        assert "Θ" in str(verdict) and "Θ" in str(completeness)


def test_statistic_accepts_every_input_form():
    blocks = [[(0, 0)], [(0, 1), (1, 0)], [(1, 1)]]
    rule = fd.Problem(TOSSES, fd.squared_error()).rule([0, 1, 1, 2])
    by_outcome = {x: sum(x) for x in TOSSES.outcomes}
    for form in (sum, sorted, set, [0, "1/2", 0.5, 1], blocks, rule, by_outcome):
        assert fd.is_sufficient(TOSSES, form).minimal and fd.is_complete(TOSSES, form)
    identity = fd.is_sufficient(TOSSES, lambda x: x)
    assert identity and not identity.minimal and not fd.is_complete(TOSSES)


@pytest.mark.parametrize(
    ("statistic", "message"),
    [
        ([0, 1], "2 entries"),
        ([[(0, 0)], [(1, 1)]], "no block"),
        ([[(0, 0)], [(0, 0)]], "twice"),
        (lambda x: bytearray(x), "labels"),
    ],
)
def test_invalid_statistic_raises_input_error(statistic, message):
    with pytest.raises(fd.InputError, match=message):
        fd.is_sufficient(TOSSES, statistic)


def test_probabilities_that_underflow_keep_their_ratios():
    model = fd.binomial(1500, ["1/1000", "1/500"], exact=False)
    assert len(fd.minimal_sufficient(model).blocks) == 1501


@pytest.mark.parametrize("seed", range(40))
def test_rao_blackwell_never_increases_risk(seed):
    rng = random.Random(seed)
    matrix = make_degenerate_likelihood(rng)
    thetas = list(range(len(matrix)))
    rule = [rng.choice([0, 1, 2, {0: "1/3", 2: "2/3"}]) for _ in matrix[0]]
    for exact in (None, False):
        model, margin = fd.Model(matrix, thetas, exact=exact), 0 if exact is None else 1e-12
        for loss in (fd.squared_error(), fd.absolute_error(), fd.quantile_loss("1/5")):
            problem = fd.Problem(model, loss)
            conditioned = fd.rao_blackwell(problem, rule)
            assert not conditioned.randomized
            for old, new in zip(fd.risk(problem, rule), fd.risk(problem, conditioned), strict=True):
                assert new <= old + margin
            for old, new in zip(fd.bias(problem, rule), fd.bias(problem, conditioned), strict=True):
                assert abs(new - old) <= margin
        problem = fd.Problem(model, make_loss_table(rng, len(matrix)))
        conditioned = fd.rao_blackwell(problem, rule)
        for old, new in zip(fd.risk(problem, rule), fd.risk(problem, conditioned), strict=True):
            assert abs(new - old) <= margin
        for block in fd.minimal_sufficient(model).blocks:
            assert len({conditioned.distribution(x) for x in block}) == 1


def test_rao_blackwell_requires_a_sufficient_statistic():
    problem = fd.Problem(TOSSES, fd.squared_error())
    assert list(fd.rao_blackwell(problem, [0, 0, 1, 1], sum)) == [0, F(1, 2), F(1, 2), 1]
    with pytest.raises(fd.InputError, match=r"not sufficient.*\(0, 1\) and \(1, 1\)"):
        fd.rao_blackwell(problem, [0, 0, 1, 1], max)


def test_sufficiency_of_binomial_on_the_unit_interval():
    model = fd.binomial(2)
    assert fd.minimal_sufficient(model).blocks == ([0], [1], [2])
    assert fd.is_complete(model) and fd.is_complete(model, [0, 1, 0])
    verdict = fd.is_sufficient(model, [0, 1, 0])
    assert not verdict and verdict.outcomes == (0, 2) and "4/9" in str(verdict)
    mixed = [0, {0: "1/2", 1: "1/2"}, 1]
    assert list(fd.rao_blackwell(fd.Problem(model, fd.squared_error()), mixed)) == [0, F(1, 2), 1]


def test_results_print_and_pickle():
    for result in (
        fd.minimal_sufficient(TOSSES),
        fd.is_sufficient(TOSSES, max),
        fd.is_complete(TOSSES),
        fd.value_of_information(fd.Problem(TOSSES, fd.zero_one()), "uniform"),
    ):
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
        assert "<table" in result._repr_html_() and "tabular" in result.to_latex()


def test_the_order_of_a_float_sum_does_not_split_a_statistic():
    weights = {0: math.sqrt(2), 1: math.pi, 2: math.log(3)}
    draws = fd.iid(fd.Model([[0.2, 0.3, 0.5], [0.5, 0.4, 0.1]]), 4)
    # The built-in sum is compensated, so it would not depend on the order.
    sums = [reduce(operator.add, map(weights.get, x)) for x in draws.outcomes]
    assert len(set(sums)) > math.comb(6, 2)
    assert fd.is_sufficient(draws, sums).minimal and fd.is_sufficient(draws, Counter).minimal


def test_statistic_may_omit_null_outcomes():
    model = fd.Model([[0.5, 0.5, 0], [0.25, 0.75, 0]])
    assert fd.is_sufficient(model, {0: "a", 1: "b"})
    with pytest.raises(fd.InputError, match="no value for the outcome 1"):
        fd.is_sufficient(model, {0: "a", 2: "b"})


def test_a_statistic_is_called_with_the_values_of_numeric_labels():
    model = fd.Model([["1/4", "1/2", "1/4"], ["1/3", "1/3", "1/3"]], outcomes=["-1/2", "0", "1/2"])
    assert fd.is_sufficient(model, abs)


def test_statistics_and_targets_read_decimals_as_fractions():
    model = fd.Model([[0.1, 0.3, 0.6], [0.2, 0.6, 0.2]], [0.3, 0.4], ["1/10", "3/10", "1/2"])
    assert fd.is_sufficient(model, lambda x: x > 0.3).minimal
    assert fd.is_sufficient(model, lambda x: {0.1: "a", 0.3: "a", 0.5: "b"}[x]).minimal
    assert list(fd.unbiased_estimators(model, lambda t: int(t > 0.3)).target) == [0, 1]
    step = fd.unbiased_estimators(fd.binomial(2), lambda t: int(t > 0.2))
    assert list(step.target) == [0, 1, 1, 1]
    with pytest.raises(fd.InputError, match=r"the statistic.*outcome.*ZeroDivisionError"):
        fd.is_sufficient(model, lambda x: 1 / (x - 0.3))
