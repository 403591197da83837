"""Searches among the non-randomised rules, with near ties and terms of very different sizes."""

import itertools
import math
import operator
import random
from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pytest

import finitedecision as fd
from finitedecision.optimize import branch_and_bound

SIGNS = [(-1, 1, 1), (1, -1, 1), (1, 1, -1)]


@pytest.mark.parametrize("exponents", [(1, 3), (9, 60)])
def test_skewed_binomial_matches_enumeration(stage, exponents):
    thetas = [Fraction(9, 10), *(Fraction(1, 10**exponent) for exponent in exponents)]
    problem, scale = fd.Problem(fd.binomial(6, thetas), fd.zero_one()), 10 ** (6 * max(exponents))
    rows = [
        [int(scale * math.comb(6, x) * t**x * (1 - t) ** (6 - x)) for x in range(7)] for t in thetas
    ]
    risks = {
        rule: [
            sum(p for p, a in zip(row, rule, strict=True) if a != i) for i, row in enumerate(rows)
        ]
        for rule in itertools.product(range(3), repeat=7)
    }

    def is_dominated(rule):
        return any(
            r != risks[rule] and all(map(operator.le, r, risks[rule])) for r in risks.values()
        )

    result = fd.minimax(problem, among="nonrandomized")
    optimal_rule = tuple(map(thetas.index, result.rule))
    assert result.value * scale == max(risks[optimal_rule]) == min(map(max, risks.values()))
    assert not is_dominated(optimal_rule) and fd.verify(result.certificate())
    for rule in [optimal_rule, (2, 1, 0, 1, 0, 0, 1), (2, 1, 1, 0, 1, 0, 0), (1, 2, 0, 0, 1, 0, 0)]:
        verdict = fd.admissibility(problem, [thetas[a] for a in rule], among="nonrandomized")
        assert verdict.admissible != is_dominated(rule)


@pytest.mark.parametrize("loss_bits", [31, 32])
def test_near_ties_around_the_int64_range_match_enumeration(stage, loss_bits):
    rng = random.Random(loss_bits)
    weights = [[2**27 + rng.randrange(3) for _ in range(7)] for _ in range(3)]
    loss = [[(2**loss_bits + rng.randrange(3)) * sign for sign in signs] for signs in SIGNS]
    problem = fd.Problem(fd.Model(weights, normalize=True), loss)
    rules = np.array(list(itertools.product(range(3), repeat=7)))
    totals = np.array(list(map(sum, weights)), dtype=object)
    scaled_weights = np.array(weights, dtype=object) * (totals.prod() // totals)[:, None]
    risks = (np.array(loss, dtype=object)[:, rules] * scaled_weights[:, None]).sum(axis=2).T

    def is_dominated(index):
        return ((risks <= risks[index]).all(axis=1) & (risks < risks[index]).any(axis=1)).any()

    result = fd.minimax(problem, among="nonrandomized")
    index = np.ravel_multi_index(list(result.rule), [3] * 7)
    assert result.value * totals.prod() == risks[index].max() == risks.max(axis=1).min()
    assert not is_dominated(index)
    for index in rng.sample(range(len(rules)), 2):
        verdict = fd.admissibility(problem, rules[index].tolist(), among="nonrandomized")
        assert verdict.admissible != is_dominated(index)


def test_a_test_with_many_negligible_outcomes_needs_few_nodes(monkeypatch):
    node_counts = []
    monkeypatch.setattr(
        branch_and_bound, "track_progress", lambda *_: nullcontext(node_counts.append)
    )
    null, alternative = [Fraction(k, 10) for k in (4, 5, 6)], Fraction(7, 10)
    model = fd.binomial(100, [*null, alternative])
    result = fd.most_powerful_test(
        model, null, [alternative], Fraction(1, 20), among="nonrandomized"
    )
    assert 0 < sum(node_counts) < 1000
    node_counts.clear()
    assert fd.verify(result.certificate())
    assert node_counts
