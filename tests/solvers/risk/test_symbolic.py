"""Risks of rules with SymPy symbols, against textbook formulas and the rational solvers."""

import pickle
import subprocess
import sys
from fractions import Fraction as F

import pytest
import sympy as sp

import finitedecision as fd

a, b, theta = sp.symbols("a b theta")
SQUARED = fd.squared_error()
COIN = fd.Problem(fd.binomial(2), SQUARED)
GRID = fd.binomial(2, [0, "1/3", "3/4"])
ARMS = fd.product(fd.binomial(1), fd.binomial(1), shared_parameter=False)


def assert_equal(actual, expected):
    assert sp.cancel(sp.expand(actual - expected)) == 0


@pytest.mark.parametrize("rule", [fd.linear_rule(a), lambda x: a * x])
def test_shrunken_normal_mean_has_textbook_risk(rule):
    problem = fd.Problem(fd.normal_mean(4), SQUARED)
    assert fd.risk(problem, rule) == a**2 / 4 + (a - 1) ** 2 * theta**2
    assert (fd.bias(problem, rule), fd.variance(problem, rule)) == (theta * (a - 1), a**2 / 4)
    prior = fd.Normal(0, variance=3)
    assert_equal(fd.bayes_risk(problem, prior, rule), a**2 / 4 + 3 * (1 - a) ** 2)


def test_poisson_risk_has_variance_proportional_to_theta():
    risk = fd.risk(fd.Problem(fd.poisson(3), SQUARED), fd.linear_rule(a, b))
    assert_equal(risk, a**2 * theta / 3 + (a * theta + b - theta) ** 2)


@pytest.mark.parametrize("model", [fd.binomial(10), fd.binomial(10, [0, "1/3", 1])])
def test_hodges_lehmann_risk_is_constant(model):
    problem, root = fd.Problem(model, SQUARED), sp.sqrt(10)
    rule = [(x + root / 2) / (10 + root) for x in range(11)]
    expected = sp.radsimp(1 / (4 * (1 + root) ** 2)).expand()
    assert fd.risk(problem, rule) == fd.bayes_risk(problem, "uniform", rule) == expected


def compute_test_loss(t, action):
    return int(action != (t > 0.5))


@pytest.mark.parametrize(
    ("problem", "make_rule"),
    [
        (COIN, lambda a: lambda x: (x + a) / (2 + 2 * a)),
        (COIN, lambda a: [0, {a: a, 1: 1 - a}, "1/2"]),
        (fd.Problem(GRID, fd.squared_error(lambda t: t * t, lambda t: 1 + t)), lambda a: [a, 0, 1]),
        (fd.Problem(GRID, fd.quantile_loss("1/4")), lambda a: {0: 0, 1: a, 2: 2 * a}),
        (fd.Problem(GRID, compute_test_loss, [0, 1]), lambda a: [0, [1 - a, a], 1]),
        (fd.Problem(COIN, compute_test_loss, [0, 1]), lambda a: [0, {0: 1 - a, 1: a}, 1]),
        (fd.Problem(COIN, fd.squared_error(lambda t: max(t, 0.5))), lambda a: [a, 0.5, 1]),
        (fd.Problem(COIN, fd.squared_error(weight=lambda t: 1 / t)), lambda a: [0, a, 1]),
    ],
)
def test_substitution_matches_rational_solvers(problem, make_rule):
    symbolic_rule, rational_rule = make_rule(a), make_rule(F(2, 5))
    for question in fd.risk, fd.bias, fd.variance:
        formula, expected = question(problem, symbolic_rule), question(problem, rational_rule)
        for point in F(1, 3), F(3, 4):
            assert formula.subs({a: F(2, 5), theta: point}) == expected[point]
    for prior in "uniform", {"1/3": "1/4", "3/4": "3/4"}:
        formula = fd.bayes_risk(problem, prior, symbolic_rule)
        assert formula.subs(a, F(2, 5)) == fd.bayes_risk(problem, prior, rational_rule)


def test_vector_rule_has_formula_in_coordinates():
    problem = fd.Problem(ARMS, SQUARED)
    t0, t1 = sp.symbols("theta_0 theta_1")
    rule = lambda x: (a * x[0], x[1])  # noqa: E731
    assert fd.bias(problem, rule) == (t0 * (a - 1), 0)
    variance = a**2 * t0 * (1 - t0) + t1 * (1 - t1)
    assert_equal(fd.risk(problem, rule), variance + (a - 1) ** 2 * t0**2)
    assert_equal(fd.bayes_risk(problem, "uniform", rule), (a**2 + 1) / 6 + (a - 1) ** 2 / 3)


def test_risk_function_converts_and_prints_formula():
    problem = fd.Problem(ARMS, fd.squared_error(lambda t: t[1] - t[0]))
    t0, t1 = sp.symbols("theta_0 theta_1")
    for question in fd.risk, fd.variance:
        function = pickle.loads(pickle.dumps(question(problem, lambda x: x[1] - x[0])))
        assert_equal(sp.sympify(function), t0 * (1 - t0) + t1 * (1 - t1))
        assert function.inline() == "θ₀ + θ₁ − θ₀² − θ₁²"
    choice = fd.Problem(ARMS, lambda t, arm: max(t) - t[arm], [0, 1])
    regret = sp.sympify(fd.risk(choice, lambda x: 0))
    assert [regret.subs({t0: F(1, 2), t1: t}) for t in (0, F(3, 4))] == [0, F(1, 4)]


def test_posterior_medians_have_bayes_risk_in_radicals():
    problem, median = fd.Problem(fd.binomial(1), fd.absolute_error()), 1 / sp.sqrt(2)
    sides = (0, median, median - theta), (median, 1, theta - median)
    expected = 2 * sum(
        sp.integrate(theta * error, (theta, low, high)) for low, high, error in sides
    )
    assert_equal(fd.bayes_risk(problem, "uniform", iter([1 - median, median])), expected)


def test_text_parameters_give_vector_of_expressions():
    problem = fd.Problem(fd.no_data(["dry", "wet"]), [[0, 1], [4, 0]])
    assert fd.risk(problem, [[1 - a, a]]).to_dict() == {"dry": a, "wet": 4 - 4 * a}


@pytest.mark.parametrize(
    ("problem", "rule", "message"),
    [
        (COIN, [0, theta, 1], "outcome 1: theta is the parameter"),
        (COIN, [0, sp.sqrt(-2), 1], "not a finite real number"),
        (COIN, [a, "half", 1], "'half' is not a number"),
        (COIN, [0, {0: a, 1: a}, 1], "must sum to 1"),
        (fd.Problem(COIN, SQUARED, fd.Interval(0, 1)), [0, sp.sqrt(2), 1], "outside the actions"),
        (fd.Problem(fd.normal_mean(1), SQUARED), lambda x: a * x * x, "not linear"),
        (fd.Problem(COIN, fd.squared_error(weight=lambda t: 1 / t)), [a, 0, 1], "may be infinite"),
    ],
)
def test_invalid_symbolic_rule_is_refused(problem, rule, message):
    with pytest.raises(fd.FiniteDecisionError, match=message):
        fd.bayes_risk(problem, "uniform" if problem.outcomes else {0: 1}, rule)


def test_library_does_not_import_sympy():
    script = """
import sys, finitedecision as fd
problem = fd.Problem(fd.binomial(2), fd.squared_error())
fd.compare(problem, [0, 0.5, 1], [0.25, 0.5, 0.75]).to_latex()
try:
    fd.bayes_risk(problem, "uniform", [0, "a", 1])
except fd.InputError:
    print("sympy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
