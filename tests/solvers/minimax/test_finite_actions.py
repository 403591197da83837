"""Minimax for a loss table."""

import itertools
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from scipy.optimize import linprog

import finitedecision as fd
from tests.benchmarks import problems
from tests.oracles.finite import (
    INF,
    compute_game_value,
    compute_weighted_sum,
    generate_degenerate_problems,
    is_admissible,
    is_certified,
    is_dominating,
    is_single_point,
)
from tests.oracles.prior_classes import sample_prior_class


@pytest.mark.parametrize("kind", ["all", "hull", "bounds"])
def test_minimax_matches_brute_force(stage, kind):
    for oracle in generate_degenerate_problems(36, infinite=True, max_shape=(3, 3, 3)):
        risks, (priors, vertices) = oracle.compute_risks(), sample_prior_class(oracle, kind)
        regret = oracle.generator.random() < 0.4 and INF not in map(min, oracle.loss)
        offsets = [
            min(compute_weighted_sum(vertex, risk) for risk in risks.values()) if regret else 0
            for vertex in vertices
        ]
        if INF in offsets:
            with pytest.raises(fd.InputError, match="regret is undefined"):
                fd.minimax(oracle.problem, regret=True, priors=priors)
            continue

        def compute_payoffs(risk, offsets=offsets, vertices=vertices):
            return tuple(
                compute_weighted_sum(v, risk) - o for v, o in zip(vertices, offsets, strict=True)
            )

        payoffs = {rule: compute_payoffs(risk) for rule, risk in risks.items()}
        result = fd.minimax(oracle.problem, regret=regret, priors=priors)
        risk, value = oracle.compute_risk(result.rule), compute_game_value(payoffs.values())
        assert result.value == value == max(compute_payoffs(risk)) == result.worst_risk(result.rule)
        assert is_admissible(risk, risks.values())
        bayes_risk = min(compute_weighted_sum(result.prior, r) for r in risks.values())
        if kind == "all":
            assert result.lower == bayes_risk - compute_weighted_sum(result.prior, offsets)
        elif not regret:
            assert result.lower == bayes_risk
        assert result.lower == value or 0 < value - result.lower < F(1, 10**18)
        restored = pickle.loads(pickle.dumps(result))
        assert is_certified(result) and restored.certificate() == result.certificate()
        assert str(restored) == str(result)
        if not any(INF in row for row in oracle.loss):
            assert result.lower == value
            rows = [(column, "<=", value) for column in zip(*payoffs.values(), strict=True)]
            action_indicators = [
                [int(rule[x] == a) for rule in risks]
                for x in oracle.find_support()
                for a in oracle.actions
            ]
            assert result.unique == is_single_point(
                action_indicators, [*rows, ([1] * len(risks), "=", 1)]
            )
            rows = [([-v for v in p], "<=", -value) for p in set(payoffs.values())]
            weights = list(zip(*vertices, strict=True))
            assert result.prior_unique == is_single_point(
                weights, [*rows, ([1] * len(vertices), "=", 1)]
            )
        nonrandomized = fd.minimax(
            oracle.problem, among="nonrandomized", regret=regret, priors=priors
        )
        best = min(map(max, payoffs.values()))
        assert (
            nonrandomized.value == best == max(payoffs[tuple(nonrandomized.rule)])
            and nonrandomized.lower == result.lower
        )
        assert not any(
            is_dominating(other, risks[tuple(nonrandomized.rule)]) for other in risks.values()
        )
        optimal = {
            tuple(r[x] for x in oracle.find_support()) for r, p in payoffs.items() if max(p) == best
        }
        assert nonrandomized.unique == (len(optimal) == 1)
        assert "among the non-randomised rules" in " ".join(str(nonrandomized).split())


@pytest.mark.parametrize("family", ["dense", "ties", "binomial"])
def test_larger_problems_agree_with_scipy(stage, family):
    _, _, likelihood, loss = problems.make_case(family, (9, 24, 8), seed=0)
    result = fd.minimax(fd.Problem(fd.Model(likelihood), loss))
    terms = np.array(likelihood, float)[:, :, None] * np.array(loss, float)[:, None]
    rows = np.column_stack([terms.reshape(9, -1), -np.ones(9)])
    sums = np.column_stack([np.kron(np.eye(24), np.ones(8)), np.zeros(24)])
    reference = linprog(np.eye(193)[-1], rows, np.zeros(9), sums, np.ones(24))
    assert float(result.value) == pytest.approx(reference.fun, rel=1e-6)
    assert is_certified(result) and is_certified(fd.admissibility(result.problem, result.rule))


@pytest.mark.parametrize("seed", range(6))
def test_degenerate_problems_with_500_outcomes_are_certified(seed):
    generator = np.random.default_rng(seed)
    weights, loss = generator.integers(1, 3, (5, 500)), generator.integers(0, 2 + seed % 2, (5, 4))
    loss = np.hstack([loss, loss[:, :2]])
    result = fd.minimax(fd.Problem(fd.Model(weights, normalize=True), loss))
    assert is_certified(result)
    verdict = fd.admissibility(result.problem, result.rule)
    assert verdict and is_certified(verdict)


@pytest.mark.parametrize("exact", [True, False])
def test_prior_uniqueness_with_one_fixed_weight(stage, exact):
    problem = fd.Problem(fd.Model([[1]] * 3, exact=exact), [[0], [0], [0]])
    assert not fd.minimax(
        problem, priors=fd.prior_bounds(["1/3", 0, 0], ["1/3", 1, 1])
    ).prior_unique
    problem = fd.Problem(problem.model, [[0], [1], [0]])
    assert fd.minimax(problem, priors=fd.prior_bounds(["1/3", 0, 0], ["1/3", 1, 1])).prior_unique


def test_duplicate_actions_make_float_rule_nonunique():
    weights = [[22, 11, 10, 0, 9], [25, 2, 25, 0, 28], [5, 14, 3, 0, 3]]
    model = fd.Model(weights, normalize=True, exact=False)
    problem = fd.Problem(model, [[0, 2, 2, 0], [1, 1, 1, 1], [1, 1, 2, 1]])
    bounds = fd.prior_bounds(["1/6", "1/3", "1/3"], ["5/6", 1, "2/3"])
    assert not fd.minimax(problem, regret=True, priors=bounds).unique


def test_branch_and_bound_matches_enumeration():
    for seed in range(4):
        _, _, likelihood, loss = problems.make_case("dense", (3, 14, 2), seed)
        terms = np.array(likelihood, float)[:, :, None] * np.array(loss, float)[:, None]
        action_indices = np.array(list(itertools.product([0, 1], repeat=14)))
        expected = terms[:, np.arange(14), action_indices].sum(axis=2).max(axis=0).min()
        result = fd.minimax(fd.Problem(fd.Model(likelihood), loss), among="nonrandomized")
        assert float(result.value) == pytest.approx(expected, rel=1e-13)


def test_degenerate_small_problems_are_solved(stage):
    flat = fd.minimax(fd.Problem(fd.no_data(2), [[2, 2], [0, 1]]))
    assert (flat.value, list(flat.rule), flat.unique) == (2, [0], False)
    problem = fd.Problem(fd.no_data(2), [[0, 1, 1, "1/2"], [1, 0, 0, "1/2"]])
    result = fd.minimax(problem)
    assert (result.value, list(result.prior)) == (F(1, 2), [F(1, 2), F(1, 2)])
    assert fd.bayes_rules(problem, result.prior).count == 4
    for trivial in (
        fd.Problem(fd.Model([[1]]), [[5]]),
        fd.Problem(fd.no_data(2), [[0, 0], [0, 0]]),
    ):
        for rule in fd.all_rules(trivial):
            assert rule in fd.bayes_rules(trivial, "uniform") and fd.admissibility(trivial, rule)
            assert max(fd.risk(trivial, rule)) == fd.minimax(trivial).value
    fixed_bounds = fd.prior_bounds({0: 0.3}, {0: 0.3})
    assert fd.minimax(fd.Problem(fd.no_data(2), fd.zero_one()), priors=fixed_bounds).value == F(
        3, 10
    )


@pytest.mark.parametrize(
    ("priors", "cause"),
    [
        (fd.prior_bounds([0.6, 0.6]), "lower bounds sum to 6/5"),
        (fd.prior_bounds(upper=0.4), "upper bounds sum to 4/5"),
        (fd.prior_bounds([0.5, 0], [0.4, 1]), "above the upper at the parameter 0"),
        ([], "one or more"),
        ([[1, 0], [1, 1]], "prior 2 of the list sums to 2"),
    ],
)
def test_an_empty_class_of_priors_is_refused(priors, cause):
    with pytest.raises(ValueError, match=cause):
        fd.minimax(fd.Problem(fd.no_data(2), fd.zero_one()), priors=priors)
