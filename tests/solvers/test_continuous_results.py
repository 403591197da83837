"""Dominating rules, the float contract, utilities and pickling on a continuum."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import flint
import numpy as np
import pytest

import finitedecision as fd


def make_squared_problem(n, **options):
    return fd.Problem(fd.binomial(n, **options), fd.squared_error())


def to_fractions(values):
    return [value if isinstance(value, Fraction) else Fraction(float(value)) for value in values]


def make_utility_problem(**options):
    model = fd.binomial(1, **options)
    return fd.Problem(model, utility=lambda t, a: 10 + a * (6 * t - 3), actions=[0, 1])


@pytest.mark.parametrize("seed", range(4))
def test_dominating_rules_stay_in_the_unit_interval(seed):
    generator = np.random.default_rng(seed)
    for _ in range(15):
        n = int(generator.integers(1, 7))
        values = [Fraction(int(k), 997) for k in generator.integers(1, 997, n + 1)]
        mixture = [{-2: "1/2", 1: "1/2"}, *values[1:]]
        for rule in (values, sorted(values), [2 * v for v in values], mixture):
            verdict = fd.admissibility(make_squared_problem(n), rule)
            if not verdict:
                assert all(0 <= value <= 1 for value in verdict.dominated_by)
                assert fd.verify(verdict.certificate())


def test_dominating_rules_have_short_fractions():
    rule = [Fraction(700_001, 1_000_003), Fraction(200_003, 1_000_033)]
    better = fd.admissibility(make_squared_problem(1), rule).dominated_by
    assert max(value.denominator for value in better) <= 10
    for model in (fd.poisson(3), fd.normal_mean(3)):
        verdict = fd.admissibility(
            fd.Problem(model, fd.squared_error()), fd.linear_rule(-rule[0], 1)
        )
        assert verdict.dominated_by.slope == 0 and verdict.dominated_by.intercept.denominator <= 10
        assert fd.verify(verdict.certificate())


def test_supporting_priors_of_a_linear_rule_have_an_example():
    problem = fd.Problem(fd.normal_mean(4, variance=3), fd.squared_error())
    region, expected = (
        fd.supporting_priors(problem, fd.linear_rule("1/2")),
        fd.Normal(0, variance="3/4"),
    )
    assert region.example == region.full_support == expected and region.vertices == (expected,)
    assert expected in region
    assert fd.supporting_priors(problem, fd.linear_rule(1)).example is None


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_float_verdicts_equal_those_on_the_binary_values_or_are_flagged(dtype):
    generator, flags = np.random.default_rng(0), set()
    for _ in range(20):
        n, (a, b) = int(generator.integers(1, 6)), generator.gamma(2, size=2)
        problem = make_squared_problem(n)
        posterior_mean = ((np.arange(n + 1) + a) / (n + a + b)).astype(dtype)
        rules = [
            posterior_mean,
            np.nextafter(posterior_mean, 1),
            np.full(n + 1, a / (a + b), dtype),
            generator.dirichlet(np.ones(n + 1)).astype(dtype),
            np.sort(generator.random(n + 1)).astype(dtype),
        ]
        for rule in rules:
            binary = to_fractions(rule)
            actual, expected = (fd.admissibility(problem, r) for r in (rule, binary))
            flags.add(actual.hangs_on_tolerance)
            assert bool(actual) == bool(expected) or actual.hangs_on_tolerance
            if not actual and not actual.exact:
                assert fd.dominates(problem, to_fractions(actual.dominated_by), binary)
            actual = fd.compare(problem, rule, posterior_mean)
            expected = fd.compare(problem, binary, to_fractions(posterior_mean))
            assert actual.relation == expected.relation or actual.hangs_on_tolerance
        assert fd.compare(problem, rules[1], posterior_mean).relation == "equal"
    assert flags == {True, False}


@pytest.mark.parametrize("model", [fd.poisson(2), fd.normal_mean(2)])
def test_float_linear_rules_are_decided_on_their_binary_values(model):
    problem = fd.Problem(model, fd.squared_error())
    for slope, is_near_one in [(math.exp(-1), False), (1 - 2**-38, True), (1 + 2**-38, True)]:
        rule = fd.linear_rule(slope, math.pi)
        for question in (fd.admissibility, fd.supporting_priors):
            verdict = question(problem, rule)
            assert (bool(verdict), verdict.hangs_on_tolerance) == (slope < 1, is_near_one)


def test_a_utility_problem_prints_expected_utilities():
    problem = make_utility_problem()
    comparison = fd.compare(problem, [1, 1], [0, 0])
    assert "U(θ, a) − U(θ, b) = -3 + 6 θ" in str(comparison).replace("−3", "-3")
    assert comparison.difference(1) == -3
    # After a success, the posterior mean is 2/3 under both priors, and action 1 has utility 11.
    for prior in ("uniform", {0: "1/6", "1/2": "2/3", 1: "1/6"}):
        bayes = fd.bayes_rules(problem, prior)
        assert bayes.risk == Fraction(-21, 2)
        assert "11 *" in str(bayes) and "-11" not in str(bayes) and "risk" not in str(bayes)
    value = fd.value_of_information(problem, {0: "1/6", "1/2": "2/3", 1: "1/6"})
    assert (value.prior_risk, value.sample) == (-10, Fraction(1, 2))
    assert list(value.to_pandas().squeeze()) == [10, Fraction(21, 2), Fraction(21, 2)]
    assert "expected utility" in str(value) and "risk" not in str(value)


def test_a_float_tie_between_utilities_is_flagged():
    problem = make_utility_problem(exact=False)
    comparison = fd.compare(problem, [{0: 0.5 + 2**-40, 1: 0.5 - 2**-40}, 0], [{0: 0.5, 1: 0.5}, 0])
    assert comparison.relation == "equal" and comparison.hangs_on_tolerance


@pytest.mark.parametrize("exact", [None, False])
def test_every_result_pickles(exact):
    problem, rule = make_squared_problem(2, exact=exact), [0, 1, "1/2"]
    poisson_problem = fd.Problem(fd.poisson(2, exact=exact), fd.squared_error())
    multinomial_problem = fd.Problem(fd.multinomial(1, categories=2), fd.squared_error())
    line, gamma, utility = fd.linear_rule("1/2", 1), fd.Gamma(2, rate=1), make_utility_problem()
    bayes_results = [
        fd.bayes_rules(subject, prior)
        for subject in (problem, utility)
        for prior in ("uniform", {0: 0.5, 1: 0.5})
    ]
    for result in (
        *bayes_results,
        *(bayes.posterior_risks() for bayes in bayes_results),
        fd.bayes_rules(multinomial_problem, "uniform"),
        fd.bayes_rules(poisson_problem, gamma),
        fd.predictive(poisson_problem, gamma),
        fd.risk(problem, rule),
        fd.compare(problem, rule, [0, 0, 1]),
        fd.admissibility(problem, rule),
        fd.admissibility(poisson_problem, line),
        fd.supporting_priors(poisson_problem, line),
        fd.minimax(problem),
        fd.absolute_continuity(problem, {0: 1}),
        fd.equal_almost_surely(poisson_problem, line, line),
        fd.value_of_information(problem, "uniform"),
        fd.rao_blackwell(problem, rule),
        fd.unbiased_estimators(problem),
    ):
        expected = str(result)
        assert str(pickle.loads(pickle.dumps(result))) == expected


def test_threads_give_the_serial_results_and_restore_the_precision():
    def compute_results(n):
        rule = [(x + math.pi) / (n + 5) for x in range(n + 1)]
        verdict = fd.admissibility(make_squared_problem(n, exact=True), rule)
        return str(verdict), list(fd.predictive(fd.binomial(n), fd.Beta(math.pi, 1)))

    sizes, precision = range(4, 20), flint.ctx.prec
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(compute_results, sizes)) == list(map(compute_results, sizes))
    assert flint.ctx.prec == precision
