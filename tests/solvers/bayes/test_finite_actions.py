import pickle
from fractions import Fraction as F

import pytest
import sympy

import finitedecision as fd
from tests.oracles.finite import (
    INF,
    compute_weighted_sum,
    generate_degenerate_problems,
    is_admissible,
    is_certified,
)

ENDPOINT_PRIOR = {0: "1/2", 1: "1/2"}


def make_grid_problem(n, points, loss=None):
    grid = fd.grid(0, 1, points)
    return fd.Problem(fd.binomial(n, grid), loss or fd.squared_error(), actions=grid)


def test_bayes_rules_match_brute_force(stage):
    for small in generate_degenerate_problems(120, infinite=True):
        prior, risks = small.draw_prior(), small.compute_risks()
        min_risk = min(compute_weighted_sum(prior, risk) for risk in risks.values())
        expected = [
            rule for rule, risk in risks.items() if compute_weighted_sum(prior, risk) == min_risk
        ]
        bayes = fd.bayes_rules(small.problem, prior)
        assert (bayes.risk, bayes.count) == (min_risk, len(expected))
        assert list(map(tuple, bayes)) == expected
        assert tuple(bayes.sample(1)) in expected
        for flag, support in (
            (bayes.unique, small.find_support()),
            (bayes.unique_predictive, small.find_support(prior)),
        ):
            assert flag == (len({tuple(rule[x] for x in support) for rule in expected}) == 1)
        assert list(bayes.null_outcomes) == [
            x for x in small.outcomes if x not in small.find_support(prior)
        ]
        assert tuple(bayes.rule) in expected and is_admissible(
            risks[tuple(bayes.rule)], risks.values()
        )
        mixed = small.draw_rule()
        assert (mixed in bayes) == (
            compute_weighted_sum(prior, small.compute_risk(mixed)) == min_risk
        )
        assert fd.bayes_risk(bayes.problem, prior, mixed) == compute_weighted_sum(
            prior, small.compute_risk(mixed)
        )
        if not bayes.unique:
            first, second = bayes.distinct_pair
            assert tuple(first) in expected and tuple(second) in expected
            assert any(first(x) != second(x) for x in small.find_support())
            assert (
                bool(fd.equal_almost_surely(bayes.problem, first, second, prior))
                == bayes.unique_predictive
            )
        assert is_certified(bayes)
        assert str(pickle.loads(pickle.dumps(bayes))) == str(bayes)


@pytest.mark.parametrize(("n", "points", "count"), [(2, 3, 3), (3, 5, 25), (4, 5, 125)])
def test_two_point_prior_has_expected_rule_count(n, points, count):
    problem = make_grid_problem(n, points)
    bayes = fd.bayes_rules(problem, ENDPOINT_PRIOR)
    assert (bayes.risk, bayes.count, bayes.unique_predictive, bayes.unique) == (
        0,
        count,
        True,
        False,
    )
    assert list(fd.predictive(problem, ENDPOINT_PRIOR)) == [F(1, 2), *[0] * (n - 1), F(1, 2)]
    assert (bayes.optimal_actions(0), bayes.optimal_actions(n)) == ((0,), (1,))
    assert (
        list(fd.absolute_continuity(problem, ENDPOINT_PRIOR).violations)
        == fd.grid(0, 1, points)[1:-1]
    )
    with pytest.raises(ValueError, match="outcome 1"):
        fd.posterior(problem, ENDPOINT_PRIOR, 1)


def test_two_point_prior_with_one_trial_has_a_unique_bayes_rule():
    assert fd.absolute_continuity(make_grid_problem(1, 5), ENDPOINT_PRIOR)
    assert fd.bayes_rules(make_grid_problem(1, 5), ENDPOINT_PRIOR).distinct_pair is None


def test_unbiased_rule_is_bayes_on_a_grid():
    problem, rule = make_grid_problem(4, 5), lambda x: F(x, 4)
    assert rule in fd.bayes_rules(problem, "uniform")
    assert fd.bayes_risk(problem, "uniform", rule) == F(1, 32)
    assert not any(fd.bias(problem, rule))
    assert list(fd.variance(problem, rule)) == [t * (1 - t) / 4 for t in problem.parameters]


def test_rules_for_1000_trials_are_counted_without_enumeration():
    bayes = fd.bayes_rules(make_grid_problem(1000, 11), ENDPOINT_PRIOR)
    assert (bayes.count, bayes.unique) == (11**999, False)
    assert [0, *["3/10"] * 999, 1] in bayes and [0] * 1001 not in bayes
    assert next(iter(bayes))(1000) == 1 and len(str(bayes)) < 5000
    with pytest.raises(TypeError):
        len(bayes)
    with pytest.raises(TypeError):
        bool(bayes)


def test_null_outcomes_and_decimal_ties_are_exact():
    problem = fd.Problem(fd.Model([["1/2", "1/2", 0], [0, "1/2", "1/2"]]), fd.zero_one())
    risks = [list(fd.risk(problem, rule)) for rule in fd.bayes_rules(problem, [1, 0])]
    assert risks == [[0, 1], [0, F(1, 2)]]
    tie = fd.Problem(fd.no_data(4), [[1, 0], [1, 0], [0, 1], [0, 0]])
    assert fd.bayes_rules(tie, [0.1, 0.2, 0.3, 0.4]).count == 2
    bayes = fd.bayes_rules(
        fd.Problem(fd.Model([[0.3, 0.7], [0.7, 0.3]]), fd.zero_one()), [0.7, 1 - 0.7]
    )
    assert bayes.exact and bayes.count == 2
    informative = fd.Problem(fd.Model([["1/2", "1/2"], [0, 1]]), [[8, 9], [0, 0]])
    assert fd.posterior_risk(informative, "uniform", 0, 0) == 8


def test_kl_loss_matches_sympy():
    for small in generate_degenerate_problems(40, max_shape=(3, 3, 1)):
        rows, prior = small.likelihood, small.draw_prior()
        bayes = fd.bayes_rules(fd.Problem(fd.Model(rows), fd.kl_loss()), prior)

        def compute_divergence(p, q):
            pairs = [(a, b) for a, b in zip(p, q, strict=True) if a]
            return sum(a * sympy.log(sympy.Rational(a / b)) if b else sympy.oo for a, b in pairs)

        sums = [
            [
                sympy.N(
                    compute_weighted_sum(
                        [p * row[x] for p, row in zip(prior, rows, strict=True)],
                        [compute_divergence(p, q) for p in rows],
                    ),
                    60,
                )
                for q in rows
            ]
            for x in small.outcomes
        ]
        risk = sum(map(min, sums))
        assert float(bayes.risk) == pytest.approx(float(risk), rel=1e-14)
        for x, values in enumerate(sums):
            best = [a for a, v in enumerate(values) if risk == INF or v <= min(values) + 1e-15]
            assert list(bayes.optimal_actions(x)) == best
        restored = pickle.loads(pickle.dumps(bayes))
        assert (restored.risk, list(restored), str(restored)) == (
            bayes.risk,
            list(bayes),
            str(bayes),
        )


def test_kl_ties_are_exact_and_infinite_risks_make_every_rule_bayes():
    symmetric_problem = fd.Problem(fd.binomial(2, ["1/3", "2/3"]), fd.kl_loss())
    assert fd.bayes_rules(symmetric_problem, "uniform").optimal_actions(1) == ("1/3", "2/3")
    perturbed_prior = [F(1, 2) + F(1, 10**60), F(1, 2) - F(1, 10**60)]
    assert fd.bayes_rules(symmetric_problem, perturbed_prior).optimal_actions(1) == ("1/3",)
    overlapping = fd.Problem(fd.Model([["1/2", "1/2", 0], [0, "1/2", "1/2"]]), fd.kl_loss())
    bayes = fd.bayes_rules(overlapping, "uniform")
    assert (bayes.risk, bayes.count) == (INF, 8)
    for question in (
        lambda: fd.admissibility(symmetric_problem, bayes.rule),
        lambda: fd.minimax(symmetric_problem),
    ):
        with pytest.raises(fd.UnsupportedError, match="exact=False"):
            question()
    with pytest.raises(fd.UnsupportedError, match="irrational"):
        bayes.certificate()
