"""A float result equals the exact result on the same binary values, or is flagged."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import finitedecision as fd
from tests.oracles.finite import SAMPLE_MULTIPLIER, SmallProblem, is_dominating
from tests.oracles.float_tables import generate_float_tables, parametrize_float_tables

CLASSES = ("all", "nonrandomized")


def to_fractions(table):
    return [[v if v == math.inf else Fraction(v) for v in row] for row in table.tolist()]


def make_exact_model(table):
    return fd.Model(to_fractions(table), normalize=True)


def make_loss(generator, row_count, infinite):
    """Draw small integer losses, optionally scaled, or perturbed below the tolerance."""
    loss = generator.integers(0, 4, (row_count, generator.integers(2, 4))).astype(float)
    variant = generator.integers(3)
    if variant:
        loss = (loss + (variant - 1) * generator.normal(0, 1e-12, loss.shape)) * math.pi
    if infinite and generator.random() < 0.3:
        loss[generator.integers(row_count), 0] = math.inf
    return loss


def generate_problems(family, dtype, count, *, infinite=False, max_columns=4):
    """Yield a generator, a float problem, and the exact problem on its binary values."""
    tables = generate_float_tables(
        family, dtype, count * SAMPLE_MULTIPLIER, max_columns=max_columns
    )
    for generator, table in tables:
        loss = make_loss(generator, len(table), infinite)
        exact = fd.Problem(make_exact_model(table), to_fractions(loss))
        yield generator, fd.Problem(fd.Model(table), loss), exact


def draw_prior(generator, problem):
    weights = generator.choice([0, 1, 1, 1, 2], len(problem.parameters))
    weights[generator.integers(len(weights))] = 1
    return [Fraction(int(weight), int(weights.sum())) for weight in weights]


def draw_rule(generator, problem, randomized=False):
    rule = generator.integers(len(problem.actions), size=len(problem.outcomes)).tolist()
    if randomized:
        rule[generator.integers(len(rule))] = {0: "1/3", 1: "2/3"}
    return rule


def assert_close(actual, expected, rtol=1e-11):
    actual, expected = (np.array(list(values), dtype=float) for values in (actual, expected))
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=0)


def make_binomial_problem(trial_count, thetas):
    table = stats.binom.pmf(np.arange(trial_count + 1), trial_count, np.array(thetas)[:, None])
    return fd.Problem(fd.Model(table, thetas), fd.zero_one())


@parametrize_float_tables
def test_distributions_and_risks_match_fractions(family, dtype):
    for generator, problem, exact in generate_problems(family, dtype, 4):
        prior, rule = draw_prior(generator, problem), draw_rule(generator, problem, True)
        assert_close(fd.predictive(problem, prior), fd.predictive(exact, prior))
        for outcome in fd.predictive(exact, prior).support:
            assert_close(fd.posterior(problem, prior, outcome), fd.posterior(exact, prior, outcome))
        actual, expected = (fd.risk_table(each, [rule]).to_numpy() for each in (problem, exact))
        np.testing.assert_allclose(actual, expected, rtol=1e-11, atol=1e-25)


@parametrize_float_tables
def test_bayes_rules_match_exact_or_are_flagged(family, dtype):
    for generator, problem, exact in generate_problems(family, dtype, 6, infinite=True):
        prior = draw_prior(generator, problem)
        actual, expected = fd.bayes_rules(problem, prior), fd.bayes_rules(exact, prior)
        assert actual.risk == pytest.approx(expected.risk, rel=2 * problem.tolerance, abs=1e-20)
        assert set(actual) >= set(expected) and actual.rule == expected.rule
        assert set(actual) == set(expected) or actual.hangs_on_tolerance
        admissible = set(fd.admissible_rules(exact))
        assert set(actual.admissible_rules()) == admissible & set(actual)


@parametrize_float_tables
@pytest.mark.parametrize("make_named_loss", [fd.squared_error, fd.absolute_error])
def test_results_for_real_actions_match_exact_or_are_flagged(family, dtype, make_named_loss):
    for generator, table in generate_float_tables(family, dtype, 3 * SAMPLE_MULTIPLIER):
        loss = make_named_loss([0, 1, 3][: len(table)])
        problem, exact = (fd.Problem(m, loss) for m in (fd.Model(table), make_exact_model(table)))
        prior = draw_prior(generator, problem)
        actual, expected = fd.bayes_rules(problem, prior), fd.bayes_rules(exact, prior)
        assert_close(actual.rule, expected.rule)
        assert actual.count == expected.count or actual.hangs_on_tolerance
        for rule in (list(actual.rule), generator.uniform(0, 3, len(actual.rule)).tolist()):
            verdict = fd.admissibility(problem, rule)
            is_admissible = bool(fd.admissibility(exact, list(map(Fraction, rule))))
            assert bool(verdict) == is_admissible or verdict.hangs_on_tolerance
        region = fd.supporting_priors(problem, actual.rule)
        assert prior in region and region.vertices and region.example in region
        assert all(vertex in region for vertex in region.vertices) or region.hangs_on_tolerance


@parametrize_float_tables
def test_comparison_matches_fractions_or_is_flagged(family, dtype):
    flags = []
    for generator, problem, exact in generate_problems(family, dtype, 8, infinite=True):
        for is_randomized in (False, False, True):
            a, b = draw_rule(generator, problem), draw_rule(generator, problem, is_randomized)
            actual, expected = fd.compare(problem, a, b), fd.compare(exact, a, b)
            flags.append(actual.hangs_on_tolerance)
            if not actual.hangs_on_tolerance:
                assert actual.better_at == expected.better_at
                assert actual.worse_at == expected.worse_at
            assert not fd.compare(problem, b, b).hangs_on_tolerance
            agreement = fd.equal_almost_surely(problem, a, b)
            assert agreement.outcome == fd.equal_almost_surely(exact, a, b).outcome
    assert not all(flags)


@parametrize_float_tables
def test_admissibility_agrees_with_the_exact_list(family, dtype):
    for generator, problem, exact in generate_problems(
        family, dtype, 4, infinite=True, max_columns=3
    ):
        for among in CLASSES:
            expected = set(fd.admissible_rules(exact, among=among))
            assert set(fd.admissible_rules(problem, among=among)) == expected
            for rule in fd.all_rules(problem):
                assert bool(fd.admissibility(problem, rule, among=among)) == (rule in expected)
            rule = draw_rule(generator, problem, randomized=True)
            actual = fd.admissibility(problem, rule, among=among)
            is_admissible = bool(fd.admissibility(exact, rule, among=among))
            assert bool(actual) == is_admissible or actual.hangs_on_tolerance
            assert (" is admissible on " in actual.build_blocks()[0]) == bool(actual)


@parametrize_float_tables
def test_improve_returns_an_admissible_rule_that_is_nowhere_worse(family, dtype):
    for generator, problem, exact in generate_problems(family, dtype, 4, infinite=True):
        rule = draw_rule(generator, problem, randomized=generator.random() < 0.5)
        improved = fd.improve(problem, rule)
        entries = [
            dict.fromkeys(entry, Fraction(1, len(entry))) if isinstance(entry, dict) else entry
            for entry in improved
        ]
        assert fd.admissibility(exact, entries)  # Admissibility depends only on the support.
        before, after = (fd.risk(problem, each).to_numpy() for each in (rule, improved))
        assert (after <= before + 1e-13).all()


@parametrize_float_tables
def test_vertices_and_breakpoints_equal_the_exact_ones(family, dtype):
    for generator, problem, exact in generate_problems(family, dtype, 4):
        actual, expected = fd.risk_set(problem), fd.risk_set(exact)
        assert [v.rule for v in actual.vertices] == [v.rule for v in expected.vertices]
        start, end = draw_prior(generator, problem), draw_prior(generator, problem)
        actual, expected = (fd.bayes_path(each, start, end) for each in (problem, exact))
        assert_close(actual.breakpoints, expected.breakpoints)
        assert all(type(t) is float and 0 < t < 1 for t in actual.breakpoints)
        for segment, exact_segment in zip(actual.segments, expected.segments, strict=True):
            assert exact_segment.bayes.rule in segment.bayes
        for rule in (fd.bayes_rules(problem, start).sample(0), draw_rule(generator, problem)):
            actual, expected = (fd.supporting_priors(each, rule) for each in (problem, exact))
            assert bool(actual) == bool(actual.vertices)
            assert actual.build_blocks()[0].endswith("is Bayes for no prior.") == (not actual)
            assert actual.vertices or not (expected.vertices or start in actual)
            if not actual.hangs_on_tolerance:
                rounded_vertices = sorted(list(map(float, vertex)) for vertex in expected.vertices)
                assert list(map(list, actual.vertices)) == rounded_vertices
                assert all(vertex in actual for vertex in actual.vertices)


@parametrize_float_tables
def test_dominance_graph_matches_brute_force(family, dtype):
    for generator, table in generate_float_tables(
        family, dtype, 3 * SAMPLE_MULTIPLIER, max_columns=3
    ):
        loss = make_loss(generator, len(table), infinite=True)
        likelihood = [[p / sum(row) for p in row] for row in to_fractions(table)]
        risks = SmallProblem(likelihood, to_fractions(loss), None).compute_risks()
        distinct = set(risks.values())
        pairs = {pair for pair in itertools.permutations(distinct, 2) if is_dominating(*pair)}
        expected = {
            (a, b)
            for a, b in pairs
            if not any((a, c) in pairs and (c, b) in pairs for c in distinct)
        }
        graph = fd.dominance_graph(fd.Problem(fd.Model(table), loss))
        assert {(risks[tuple(a)], risks[tuple(b)]) for a, b in graph.edges} == expected
        assert len(graph) == len(distinct)


@parametrize_float_tables
def test_most_powerful_test_equals_the_rounded_exact_test(family, dtype):
    for generator, table in generate_float_tables(family, dtype, 4 * SAMPLE_MULTIPLIER):
        arguments = 0, range(1, len(table)), generator.choice(["0", "1e-12", "0.05", "1/2"]).item()
        actual = fd.most_powerful_test(fd.Model(table), *arguments)
        expected = fd.most_powerful_test(make_exact_model(table), *arguments)
        assert not actual.exact and type(actual.power) is float and actual.size <= actual.alpha
        assert_close(actual.rejection, expected.rejection)
        assert_close(actual.power_function, expected.power_function)


def test_supporting_priors_with_probabilities_of_1e_minus_60():
    problem = make_binomial_problem(30, [0.01, 0.5, 0.99])
    region = fd.supporting_priors(problem, fd.bayes_rules(problem, "uniform").rule)
    assert len(region.vertices) == 4 and all(vertex in region for vertex in region.vertices)
    assert "vertex 4" in str(region)


def test_enumeration_keeps_every_threshold_rule_of_200_trials():
    problem = make_binomial_problem(200, [0.1, 0.9])
    assert sum(1 for _ in fd.admissible_rules(problem)) == 202
    assert len(fd.risk_set(problem).vertices) == 402
    assert len(fd.bayes_path(problem, [1, 0], [0, 1]).breakpoints) == 201


def test_comparison_is_flagged_when_a_near_tie_outweighs_a_rare_outcome():
    model = fd.Model([[1, 1e-30 * math.pi]], exact=False)
    problem = fd.Problem(model, np.array([[1, 1 + 1e-12, 0]]) * math.pi)
    assert fd.compare(problem, [1, 2], [0, 0]).hangs_on_tolerance
    assert not fd.compare(problem, [0, 2], [0, 0]).hangs_on_tolerance


def test_agreement_up_to_rounding_is_flagged():
    model = fd.Model([[math.exp(-1), 1 - math.exp(-1)]])
    agreement = fd.equal_almost_surely(model, [math.pi, 0], [math.pi * (1 + 1e-12), 0])
    assert agreement and agreement.hangs_on_tolerance


def test_a_likelihood_ratio_outside_the_float_range_is_infinite():
    model = fd.binomial(2, [1e-200, 0.5], exact=False)
    test = fd.most_powerful_test(model, 1e-200, 0.5, 0)
    assert test.size == test.power == 0 and test.multipliers[1e-200] == math.inf
