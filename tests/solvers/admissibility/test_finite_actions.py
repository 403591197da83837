"""Admissibility for a loss table."""

import pickle
import random
from fractions import Fraction as F

import pytest

import finitedecision as fd
from tests.oracles.finite import (
    INF,
    SmallProblem,
    compute_weighted_sum,
    generate_degenerate_problems,
    is_admissible,
    is_certified,
    is_dominating,
)


def assert_valid_witness(oracle, rule, verdict):
    """Check the witness of `verdict` in `Fraction` arithmetic. The losses must be finite."""
    if not verdict:
        get_index = verdict.problem.actions.index
        dominating_rule = [
            {get_index(a): p for a, p in verdict.dominated_by.distribution(x).items()}
            for x in verdict.problem.outcomes
        ]
        assert all(
            sum(entry.values()) == 1 and min(entry.values()) >= 0 for entry in dominating_rule
        )
        assert is_dominating(oracle.compute_risk(dominating_rule), oracle.compute_risk(rule))
        return
    (prior,) = map(list, verdict.priors)
    assert min(prior) > 0 and sum(prior) == 1
    joint = [
        [p * likelihood for likelihood in row]
        for p, row in zip(prior, oracle.likelihood, strict=True)
    ]
    columns = list(zip(*oracle.loss, strict=True))
    min_bayes_risk = sum(
        min(compute_weighted_sum(masses, c) for c in columns) for masses in zip(*joint, strict=True)
    )
    assert compute_weighted_sum(prior, oracle.compute_risk(rule)) == min_bayes_risk


def test_verdicts_match_brute_force(stage):
    verdict_pairs = set()
    for oracle in generate_degenerate_problems(110, infinite=True):
        problem, risks = oracle.problem, oracle.compute_risks()
        for rule in (
            oracle.draw_rule(),
            list(fd.bayes_rules(problem, oracle.draw_prior()).sample(0)),
        ):
            risk, verdict = oracle.compute_risk(rule), fd.admissibility(problem, rule)
            assert verdict.admissible == bool(verdict) == is_admissible(risk, risks.values())
            assert verdict or is_dominating(oracle.compute_risk(verdict.dominated_by), risk)
            if not any(INF in row for row in oracle.loss):
                assert_valid_witness(oracle, rule, verdict)
            restored = pickle.loads(pickle.dumps(verdict))
            assert is_certified(verdict) and restored.certificate() == verdict.certificate()
            assert str(restored) == str(verdict)
            nonrandomized = fd.admissibility(problem, rule, among="nonrandomized")
            assert bool(nonrandomized) == (
                not any(is_dominating(other, risk) for other in risks.values())
            )
            assert nonrandomized or is_dominating(risks[tuple(nonrandomized.dominated_by)], risk)
            improved_risk = oracle.compute_risk(fd.improve(problem, rule))
            assert improved_risk == risk if verdict else is_dominating(improved_risk, risk)
            assert is_admissible(improved_risk, risks.values())
            verdict_pairs.add((bool(verdict), bool(nonrandomized)))
    assert verdict_pairs == {(True, True), (False, True), (False, False)}


def test_branch_and_bound_matches_brute_force_on_larger_problems():
    for oracle in generate_degenerate_problems(12, max_shape=(3, 7, 3), min_parameter_count=2):
        risks = oracle.compute_risks()
        front = (
            {r for r in risks.values() if not any(is_dominating(o, r) for o in set(risks.values()))}
            if len(risks) < 300
            else ()
        )
        for risk in [*sorted(front)[:5], *oracle.generator.choices(list(risks.values()), k=5)]:
            rule = next(rule for rule in risks if risks[rule] == risk)
            verdict = fd.admissibility(oracle.problem, rule, among="nonrandomized")
            assert bool(verdict) == (
                not any(is_dominating(other, risk) for other in risks.values())
            )


@pytest.mark.parametrize("n", [10, 40, 100])
@pytest.mark.parametrize("skew", [0, 12, 40])
def test_bayes_rules_of_skewed_priors_are_admissible(n, skew):
    generator, points = random.Random(n + skew), fd.grid(0, 1, 21)
    problem = fd.Problem(fd.binomial(n, points), fd.absolute_error(), points)
    rows = [list(problem.model.distribution(theta)) for theta in points]
    oracle = SmallProblem(rows, [[abs(theta - a) for a in points] for theta in points], generator)
    prior = fd.Distribution(
        [F(1, 10 ** generator.randint(0, skew)) for _ in points], normalize=True
    )
    rule = [points.index(a) for a in fd.bayes_rules(problem, prior).sample(0)]
    verdict = fd.admissibility(problem, [points[a] for a in rule])
    assert verdict
    assert_valid_witness(oracle, rule, verdict)
    rule[generator.randrange(n + 1)] = generator.randrange(21)
    assert_valid_witness(oracle, rule, fd.admissibility(problem, [points[a] for a in rule]))


def test_admissibility_detects_loss_difference_of_1e_minus_30(stage):
    def decide_admissibility(d):
        return fd.admissibility(
            fd.Problem(fd.no_data(2), [[0, 1, "1/2"], [1, 0, F(1, 2) + d]]), [2]
        )

    epsilon = F(1, 10**30)
    assert decide_admissibility(-epsilon) and decide_admissibility(0)
    assert decide_admissibility(epsilon).dominated_by.randomized


def test_rule_dominated_only_by_randomized_rule_has_search_certificate(stage):
    problem = fd.Problem(fd.no_data(2), [[0, 6, 4], [6, 0, 4]])
    assert fd.admissibility(problem, [2]).dominated_by.randomized
    nonrandomized = fd.admissibility(problem, [2], among="nonrandomized")
    assert nonrandomized and nonrandomized.priors is None and "non-randomised" in str(nonrandomized)
    assert is_certified(nonrandomized)
    with pytest.raises(ValueError, match="among"):
        fd.admissibility(problem, [2], among="pure")


def test_probabilities_that_underflow_floats_affect_verdict():
    problem = fd.Problem(fd.binomial(1500, ["1/1000", "1/2"]), fd.zero_one())
    threshold_rule = ["1/1000"] * 1500 + ["1/2"]
    assert fd.admissibility(problem, threshold_rule) and is_certified(
        fd.admissibility(problem, threshold_rule)
    )
    swapped = fd.admissibility(problem, [*threshold_rule[:-2], "1/2", "1/1000"])
    assert not swapped and is_certified(swapped)
