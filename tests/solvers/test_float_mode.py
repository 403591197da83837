import math

import numpy as np
import pytest

import finitedecision as fd
from tests.benchmarks import problems
from tests.oracles.finite import generate_degenerate_problems

SCALE = math.pi / 3
"""A factor that converts exact losses to computed floats, and ties to near ties."""


def make_problem_pair(likelihood, loss):
    perturbed_loss = [
        [
            (float(v) * SCALE + (j + 1) * v / 7) - (j + 1) * v / 7 if v != math.inf else v
            for j, v in enumerate(row)
        ]
        for row in loss
    ]
    return fd.Problem(fd.Model(likelihood), loss), fd.Problem(
        fd.Model(likelihood, exact=False), perturbed_loss
    )


def test_float_mode_matches_exact_mode_or_is_flagged(stage):
    for small in generate_degenerate_problems(60, infinite=True):
        (exact, float_problem), prior = (
            make_problem_pair(small.likelihood, small.loss),
            small.draw_prior(),
        )
        bayes, float_bayes = (fd.bayes_rules(problem, prior) for problem in (exact, float_problem))
        assert list(float_bayes) == list(bayes) and float_bayes.risk == pytest.approx(
            bayes.risk * SCALE
        )
        a, b = small.draw_rule(), list(bayes.sample(0))
        assert fd.compare(float_problem, a, b).relation == fd.compare(exact, a, b).relation
        for rule in (a, b):
            for among in ("all", "nonrandomized"):
                verdict = fd.admissibility(float_problem, rule, among=among)
                assert (
                    bool(verdict) == bool(fd.admissibility(exact, rule, among=among))
                    or verdict.hangs_on_tolerance
                )
                assert (
                    verdict
                    or verdict.hangs_on_tolerance
                    or fd.dominates(float_problem, verdict.dominated_by, rule)
                )
                assert (" is admissible on " in verdict.build_blocks()[0]) == bool(verdict)
        for among in ("all", "nonrandomized"):
            result, float_result = (
                fd.minimax(problem, among=among) for problem in (exact, float_problem)
            )
            assert (
                float_result.value == pytest.approx(result.value * SCALE)
                and type(float_result.value) is float
            )


@pytest.mark.parametrize("family", ["dense", "binomial"])
def test_well_separated_verdicts_are_not_tolerance_sensitive(family):
    _, generator, likelihood, loss = problems.make_case(family, (8, 40, 8), seed=1)
    exact, float_problem = make_problem_pair(likelihood, loss)
    rule = list(fd.bayes_rules(exact, problems.draw_prior(8, generator, skew=3)).rule)
    for candidate in (rule, [generator.randrange(8) for _ in rule]):
        verdict = fd.admissibility(float_problem, candidate)
        assert bool(verdict) == (candidate == rule) and not verdict.hangs_on_tolerance
        assert not verdict.exact and verdict.tolerance == 1e-9 and "tolerance" in str(verdict)
    with pytest.raises(fd.UnsupportedError, match="no certificate"):
        verdict.certificate()
    assert fd.admissibility(float_problem, fd.improve(float_problem, candidate))


def test_near_tie_is_flagged():
    problem = fd.Problem(fd.no_data(2), np.array([[0, 1, 0.5], [1, 0, 0.5 + 1e-11]]) * SCALE)
    for result in (fd.admissibility(problem, [2]), fd.bayes_rules(problem, "uniform")):
        assert result.hangs_on_tolerance
        assert "depends on that tolerance" in " ".join(str(result).split())
    assert fd.compare(problem, [2], [{0: 0.5, 1: 0.5}]).hangs_on_tolerance


def test_underflowing_probabilities_affect_verdicts():
    problem = fd.Problem(fd.binomial(1500, [0.001, 0.002], exact=False), fd.zero_one())
    bayes = fd.bayes_rules(problem, "uniform")
    assert (
        bayes.unique
        and not bayes.null_outcomes
        and bayes.rule(1500) == bayes.rule(900) != bayes.rule(0)
    )
    assert fd.posterior(problem, "uniform", 1000)[0.002] == pytest.approx(1)
    perturbed_rule = [*list(bayes.rule)[:-1], 0.001]
    assert fd.compare(problem, bayes.rule, perturbed_rule).relation == "incomparable"
    assert fd.admissibility(problem, bayes.rule) and not fd.admissibility(problem, perturbed_rule)


@pytest.mark.parametrize("loss", [fd.squared_error(), fd.absolute_error(), fd.kl_loss()])
def test_named_losses_match_exact_mode(loss):
    thetas = ["1/10", "2/5", "1/2", "9/10"]
    exact, float_problem = (
        fd.Problem(fd.binomial(5, thetas, exact=mode), loss) for mode in (None, False)
    )
    bayes, float_bayes = (
        fd.bayes_rules(problem, [0.1, 0.2, 0.3, 0.4]) for problem in (exact, float_problem)
    )
    assert float_bayes.risk == pytest.approx(float(bayes.risk)) and bayes.rule in float_bayes
    assert np.allclose(fd.risk(float_problem, float_bayes.rule), fd.risk(exact, bayes.rule))
    assert fd.admissibility(float_problem, float_bayes.rule) and not fd.admissibility(
        float_problem, [*thetas[::-1], 0.1, 0.1]
    )
    result = fd.minimax(float_problem)
    assert result.value == pytest.approx(fd.bayes_rules(float_problem, result.prior).risk, rel=1e-9)


def test_cyclic_perturbations_do_not_dominate_a_randomized_rule():
    for small in generate_degenerate_problems(100):
        float_problem = make_problem_pair(small.likelihood, small.loss)[1]
        assert fd.admissibility(float_problem, fd.minimax(float_problem).rule)
    model = fd.Model([[1, 0], ["1/3", "2/3"], ["1/2", "1/2"]], exact=False)
    assert fd.admissibility(fd.Problem(model, fd.absolute_error([2, 3, 0], [2, 1, 2])), [1.5, 1])


def test_rare_outcomes_affect_admissibility_among_nonrandomized_rules():
    exact, float_problem = (
        fd.Problem(fd.binomial(12, [0.01, 0.6], exact=mode), fd.zero_one())
        for mode in (None, False)
    )
    pareto_front = set(fd.admissible_rules(exact, among="nonrandomized"))
    assert set(fd.admissible_rules(float_problem, among="nonrandomized")) == pareto_front
    assert all(
        fd.admissibility(float_problem, rule, among="nonrandomized") for rule in pareto_front
    )
    assert not fd.dominance_graph(float_problem, pareto_front).edges
    rare = fd.Problem(fd.Model([[1 - 1e-13 * math.pi, 1e-13 * math.pi]]), [[1, 2]])
    assert len(fd.dominance_graph(rare)) == 4 and list(fd.improve(rare, [0, 1])) == [0, 0]


def test_float_minimax_rule_is_undominated_if_rounding_breaks_a_tie():
    likelihood = [[0, "1/2", "1/2"], ["2/5", "1/5", "2/5"], ["2/5", 0, "3/5"]]
    problem = make_problem_pair(likelihood, [[1, 1, 2.5], [7, 1, 1], [7, -2, 0]])[1]
    # Up to rounding, action 1 has the least loss at every parameter.
    assert list(fd.minimax(problem).rule) == [1, 1, 1]
