from fractions import Fraction
from itertools import pairwise
from math import comb
from random import Random

import pytest

from finitedecision.checker import verify
from tests.oracles.certificates import compute_dot, format_numbers
from tests.verification.mutations import assert_matches_brute_force, replace_node
from tests.verification.samples import (
    LOSS_KINDS,
    build_admissibility_claim,
    build_certificate,
    build_table_problem,
    list_grid_priors,
    load_certificate,
    sample_admissible_claim,
    sample_certificate,
    sample_inadmissible_claim,
)


def verify_admissible(problem, rule, witness):
    return verify(build_certificate(problem, build_admissibility_claim(rule, True), witness))


@pytest.mark.parametrize("loss_kind", LOSS_KINDS)
@pytest.mark.parametrize("sample_claim", [sample_admissible_claim, sample_inadmissible_claim])
def test_admissibility_verdicts_match_brute_force(sample_claim, loss_kind):
    assert_matches_brute_force(sample_claim, loss_kind)


@pytest.mark.parametrize("loss_kind", LOSS_KINDS)
def test_no_priors_prove_a_dominated_rule_admissible(loss_kind):
    random = Random(loss_kind)
    for _ in range(12):
        certificate = sample_certificate(random, sample_inadmissible_claim, loss_kind)
        problem, rule = certificate["problem"], certificate["claim"]["rule"]
        grid = format_numbers(list_grid_priors(len(problem["parameters"])))
        for _ in range(60):
            witness = {"priors": random.choices(grid, k=random.choice([0, 1, 1, 2, 2, 3]))}
            assert not verify_admissible(problem, rule, witness)


def test_witness_is_rejected_if_another_rule_ties_and_makes_a_risk_finite():
    witness = {"priors": [["1", "0"], ["1/2", "1/2"]]}
    assert verify_admissible(build_table_problem([[1], [1]], [[0, 1], ["inf", 9]]), [0], witness)
    problem = build_table_problem([[1], [1]], [[0, 0], ["inf", 9]])
    assert not verify_admissible(problem, [0], witness)


def test_prior_for_an_infinite_risk_needs_mass_at_that_parameter():
    certificate = load_certificate("admissible-infinite")
    mutant = replace_node(certificate, ("witness", "priors", 1), ["1", "0"])
    assert "exactly 1 must have positive mass" in verify(mutant).reason


def test_binomial_with_large_denominators_is_checked_exactly():
    n, grid = 30, [Fraction(k, 20) for k in range(21)]
    likelihood = [[comb(n, x) * p**x * (1 - p) ** (n - x) for x in range(n + 1)] for p in grid]
    problem = build_table_problem(likelihood, [[abs(p - a) for a in grid] for p in grid])
    weights = [10 ** (2 * k) for k in range(21)]
    rule = []
    for column in zip(*likelihood, strict=True):
        masses = [w * p for w, p in zip(weights, column, strict=True)]
        costs = [compute_dot(masses, [abs(p - a) for p in grid]) for a in grid]
        rule.append(costs.index(min(costs)))
    witness = {"priors": [[f"{w}/{sum(weights)}" for w in weights]]}
    assert verify_admissible(problem, rule, witness)
    rule[7] += 1
    assert "outcome 7" in verify_admissible(problem, rule, witness).reason


def test_nonnegative_leading_minors_do_not_prove_admissibility():
    c = [Fraction(1, 3 ** min(j, 4)) for j in range(7)]
    moments = []
    while c:
        moments.insert(0, c[-1])
        c = [left + right for left, right in pairwise(c)]
    loss = {"kind": "squared", "target": ["0", "1"], "weight": ["1"]}
    problem, rule = {"family": "binomial", "n": 5, "loss": loss}, ["1/4"] * 4 + ["1/2"] * 2
    witness = {"r": -1, "s": 6, "moments": [str(m / moments[0]) for m in moments]}
    result = verify_admissible(problem, rule, witness)
    assert "no measure on [0, 1] has these moments" in result.reason
