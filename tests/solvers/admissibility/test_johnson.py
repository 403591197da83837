"""Admissibility for the binomial on [0, 1] under squared error."""

import math
import pickle
import random
from fractions import Fraction as F
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from scipy.stats import binom

import finitedecision as fd
from tests.oracles.continuous import (
    compute_posterior_means,
    is_dominating_by_sturm,
    make_squared_problem,
    parse_fractions,
    sample_point_prior,
    sample_rule,
)


def decide_and_verify(rule):
    verdict = fd.admissibility(make_squared_problem(len(rule) - 1), rule)
    assert fd.verify(verdict.certificate())
    return verdict


@pytest.mark.parametrize(
    "rule", ["0 1/4 1/2 3/4 1", "0 1 1", "2/9 1/3 2/3 7/9", "0 1/4 1/2 1/2", "1/3", "0", "1 1"]
)
def test_admissible_rules_have_moments(rule):
    verdict = decide_and_verify(parse_fractions(rule))
    assert verdict
    assert (verdict.priors, verdict.dominated_by, verdict.moments[0]) == (None, None, 1)


@pytest.mark.parametrize(
    "rule", ["1/2 0 1 1/2", "1/4 1/4 3/4 3/4", "1/4 1/4 1/4 1/4 1/2 1/2", "-1 1/2", "2", "1 0"]
)
def test_inadmissible_rules_have_dominating_rule(rule):
    verdict = decide_and_verify(parse_fractions(rule))
    assert not verdict
    assert verdict.moments is None
    assert is_dominating_by_sturm(verdict.dominated_by, parse_fractions(rule))
    assert pickle.loads(pickle.dumps(verdict)).dominated_by == verdict.dominated_by


def test_the_sample_mean_is_admissible_on_the_interval_but_not_on_a_grid():
    rule, grid = parse_fractions("0 1/4 1/2 3/4 1"), fd.binomial(4, fd.grid(0, 1, 5))
    assert fd.dominates(
        fd.Problem(grid, fd.squared_error()), parse_fractions("0 1/3 1/2 2/3 1"), rule
    )
    verdict = decide_and_verify(rule)
    assert (verdict.r, verdict.s) == (0, 4)
    assert verdict.moments == (1, F(1, 2), F(1, 3), F(1, 4))


def test_every_small_rule_has_a_verdict_that_verifies():
    for n in range(4):
        verdicts = [decide_and_verify(rule) for rule in product(fd.grid(0, 1, 5), repeat=n + 1)]
        if n < 2:  # Two moments are those of some prior exactly when the rule is nondecreasing.
            assert [bool(v) for v in verdicts] == [[*v.rule] == sorted(v.rule) for v in verdicts]
        assert n == 0 or not all(verdicts)


def test_bayes_rules_are_admissible():
    generator = random.Random(5)
    for _ in range(30):
        n, a, b = (
            generator.randint(0, 25),
            F(generator.randint(1, 30), 7),
            F(generator.randint(1, 30), 4),
        )
        verdict = decide_and_verify([(a + x) / (a + b + n) for x in range(n + 1)])
        assert verdict.moments[1] == a / (a + b)
        prior = sample_point_prior(generator, generator.randint(1, 8))
        verdict = decide_and_verify(compute_posterior_means(n, prior))
        assert list(verdict.moments) == [
            sum(w * t**i for t, w in prior.items()) for i in range(n + 2)
        ]


def test_dominating_rules_pass_an_independent_root_count():
    generator, inadmissible_count = random.Random(6), 0
    for _ in range(40):
        rule = sorted(sample_rule(generator, generator.randint(2, 8), denominator=12))
        if not (verdict := decide_and_verify(rule)):
            inadmissible_count += 1
            assert is_dominating_by_sturm(verdict.dominated_by, rule)
    assert inadmissible_count > 20


@pytest.mark.parametrize("perturbation", [F(1, 10**40), -F(1, 10**40)])
def test_verdict_detects_perturbation_of_1e_minus_40(perturbation):
    rule = compute_posterior_means(6, {F(1, 5): 1, F(2, 3): 2})
    inner, last = list(rule), list(rule)
    inner[3] += perturbation
    last[6] += perturbation
    assert is_dominating_by_sturm(decide_and_verify(inner).dominated_by, inner)
    # Mass at θ = 1 raises the last value alone; nothing lowers it.
    assert bool(decide_and_verify(last)) == (perturbation > 0)


@pytest.mark.parametrize(("digits", "admissible"), [(3, False), (25, True)])
def test_rounded_bayes_rule_is_admissible_only_at_high_precision(digits, admissible):
    assert bool(decide_and_verify([round(F(x + 1, 31), digits) for x in range(30)])) == admissible


def test_randomized_rule_is_dominated_by_its_mean():
    verdict = decide_and_verify([{0: "1/2", "1/2": "1/2"}, 1])
    assert list(verdict.dominated_by) == [F(1, 4), 1]
    assert not fd.admissibility(make_squared_problem(1), verdict.rule, among="nonrandomized")


def test_a_weight_changes_no_verdict():
    problem = make_squared_problem(3, weight=lambda t: t * (1 - t))
    for rule, expected in (("2/9 1/3 2/3 7/9", True), ("1/4 1/4 3/4 3/4", False)):
        verdict = fd.admissibility(problem, parse_fractions(rule), among="nonrandomized")
        assert bool(verdict) == expected
        assert fd.verify(verdict.certificate())


def test_float_verdicts_report_tolerance_sensitivity():
    for n, is_sensitive in ((3, False), (60, True)):
        root = math.sqrt(n)
        verdict = fd.admissibility(
            make_squared_problem(n), lambda x, n=n, r=root: (x + r / 2) / (n + r)
        )
        assert (bool(verdict), verdict.exact, verdict.hangs_on_tolerance) == (
            True,
            False,
            is_sensitive,
        )
    verdict = fd.admissibility(make_squared_problem(3), [math.pi / 12, math.pi / 11, 0.75, 0.75])
    assert not verdict
    assert not verdict.hangs_on_tolerance
    with pytest.raises(fd.UnsupportedError, match="float"):
        verdict.certificate()


def test_finite_action_set_requires_dominating_rule_within_it():
    problem = fd.Problem(fd.binomial(3), fd.squared_error(), actions=fd.grid(0, 1, 5))
    assert fd.admissibility(problem, parse_fractions("0 1/4 1/2 1/2"))
    assert fd.dominates(problem, fd.admissibility(problem, [0, 1, 0, 1]).dominated_by, [0, 1, 0, 1])
    # With real actions this rule is inadmissible, but no mixture of these actions dominates it.
    assert fd.verify(fd.admissibility(problem, parse_fractions("1/4 1/4 3/4 3/4")).certificate())
    assert fd.admissibility(problem, parse_fractions("1/4 1/4 3/4 3/4"))


@pytest.mark.parametrize("rule", ["1/10 1/10 3/10 3/10", "0 3/10 3/10 7/10 7/10 1"])
def test_dominating_rule_has_short_fractions(rule):
    witness = decide_and_verify(parse_fractions(rule)).dominated_by
    assert max(value.denominator for value in witness) <= 100
    assert is_dominating_by_sturm(witness, parse_fractions(rule))


def test_dominating_rule_is_short_whenever_brute_force_finds_one_in_hundredths():
    thetas, short_count = np.linspace(0, 1, 201)[:, None], 0
    masses = binom.pmf(range(4), 3, thetas)
    steps = np.array(list(product(range(-3, 4), repeat=4))) / 100
    for rule in combinations_with_replacement(fd.grid("1/10", "9/10", 9), 4):
        if verdict := fd.admissibility(make_squared_problem(3), rule):
            continue
        errors = thetas - np.array(rule, dtype=float)
        gains = 2 * (masses * errors) @ steps.T - masses @ steps.T**2
        if gains.min(axis=0).max() > 1e-6:
            short_count += 1
            assert max(value.denominator for value in verdict.dominated_by) <= 100
    assert short_count > 10
