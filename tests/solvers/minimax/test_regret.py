"""Γ-minimax regret: the supremum over Γ of r(π, δ) − inf r(π, ·)."""

import itertools
import math
import pickle
import random
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog, minimize

import finitedecision as fd
from finitedecision.optimize.options import override_solver_options
from finitedecision.problem.prior_classes import read_prior_class
from tests.oracles.finite import generate_degenerate_problems, is_certified
from tests.oracles.prior_classes import enumerate_box_vertices, sample_prior_class

HULL = [[0.9, 0.1], [0.4, 0.6]]


def solve_regret_program(likelihood, loss, vertices):
    """Return the Γ-minimax regret of a table, from SciPy's LP solver."""
    likelihood, loss, vertices = (np.array(part, float) for part in (likelihood, loss, vertices))
    terms = np.einsum("vt,tx,ta->vxa", vertices, likelihood, loss)
    vertex_count, outcome_count, action_count = terms.shape
    sums = np.kron(np.eye(outcome_count), np.ones(action_count))
    return linprog(
        np.eye(outcome_count * action_count + 1)[-1],
        np.column_stack([terms.reshape(vertex_count, -1), -np.ones(vertex_count)]),
        terms.min(axis=2).sum(axis=1),
        np.column_stack([sums, np.zeros(outcome_count)]),
        np.ones(outcome_count),
    ).fun


def solve_squared_regret(likelihood, targets, weights, vertices):
    """Return the Γ-minimax regret under squared error, from SciPy's SLSQP solver."""
    joint = np.einsum("vt,t,tx->vtx", np.array(vertices, float), weights, np.float64(likelihood))
    masses = joint.sum(axis=1)
    means = np.einsum("vtx,t->vx", joint, targets) / np.where(masses > 0, masses, 1)
    constraint = {"type": "ineq", "fun": lambda z: z[0] - (masses * (means - z[1:]) ** 2).sum(1)}
    start = [60, *[2] * masses.shape[1]]
    return minimize(lambda z: z[0], start, constraints=constraint, tol=1e-10).fun


@pytest.mark.parametrize("priors", [HULL, fd.prior_bounds([0.4, 0.1], [0.9, 0.6])])
def test_regret_subtracts_the_bayes_risk_of_each_prior(priors):
    problem = fd.Problem(fd.no_data(2), fd.zero_one())
    result = fd.minimax(problem, regret=True, priors=priors)
    assert result.value == result.lower == F(4, 25)
    assert result.rule.distribution(0)[0] == F(4, 5)
    assert list(result.prior) == [F(1, 2), F(1, 2)] and result.unique and result.prior_unique
    assert (result.worst_risk([0]), result.worst_risk([1])) == (F(1, 5), F(4, 5))
    assert is_certified(result) and result.certificate()["claim"]["regret"] == "bayes"
    assert fd.minimax(problem, regret=True, priors=priors, among="nonrandomized").value == F(1, 5)


def test_bounds_that_allow_every_prior_give_ordinary_minimax_regret():
    for oracle in generate_degenerate_problems(20):
        result = fd.minimax(oracle.problem, regret=True, priors=fd.prior_bounds())
        assert result.value == fd.minimax(oracle.problem, regret=True).value


@pytest.mark.parametrize("kind", ["hull", "bounds"])
@pytest.mark.parametrize("name", ["squared", "absolute", "quantile"])
def test_regret_with_real_actions_matches_scipy(kind, name):
    for oracle in generate_degenerate_problems(14, min_parameter_count=2):
        priors, vertices = sample_prior_class(oracle, kind)
        targets = oracle.generator.choices([0, 1, 2, 5], k=len(oracle.loss))
        weights = oracle.generator.choices([0, 1, 1, 2], k=len(oracle.loss))
        errors = np.array([0, 1, 2, 5]) - np.array(targets)[:, None]
        if name == "squared":
            loss = fd.squared_error(targets, weights)
            expected = solve_squared_regret(oracle.likelihood, targets, weights, vertices)
        else:
            loss, table = fd.absolute_error(targets, weights), abs(errors)
            if name == "quantile":
                loss, table = fd.quantile_loss("1/4", targets, weights), table / 2 + errors / 4
            table = table * np.array(weights)[:, None]
            expected = solve_regret_program(oracle.likelihood, table, vertices)
        problem = fd.Problem(fd.Model(oracle.likelihood), loss)
        among = oracle.generator.choice(["all", "nonrandomized"])
        result = fd.minimax(problem, regret=True, priors=priors, among=among)
        assert float(result.value) == pytest.approx(expected, abs=1e-6)
        assert result.worst_risk(result.rule) == result.value
        assert is_certified(result) and fd.admissibility(problem, result.rule)
        assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_squared_regret_without_data_is_minimised_between_the_prior_means():
    problem = fd.Problem(fd.Model([[1], [1]], [0, 1]), fd.squared_error())
    result = fd.minimax(problem, regret=True, priors=HULL)
    assert (list(result.rule), result.value, result.lower) == ([F(7, 20)], F(1, 16), F(1, 16))
    assert result.unique and result.prior_unique


def test_vertices_of_bounds_match_brute_force():
    for seed in range(150):
        generator = random.Random(seed)
        size = generator.randint(1, 6)
        lower = [F(generator.choice([0, 0, 1]), 12) for _ in range(size)]
        upper = [bound + F(generator.choice([0, 2, 3, 3, 4, 11]), 12) for bound in lower]
        if sum(upper) >= 1:
            gamma = read_prior_class(fd.prior_bounds(lower, upper), fd.no_data(size))
            expected = sorted(set(enumerate_box_vertices(lower, upper)))
            assert sorted(map(tuple, gamma.convert_to_hull().priors)) == expected


def test_hundreds_of_vertices_match_scipy():
    generator = np.random.default_rng(0)
    model = fd.Model(generator.integers(1, 9, (9, 5)), normalize=True)
    loss, bounds = generator.integers(0, 9, (9, 4)), fd.prior_bounds(0, "2/7")
    vertices = list(set(enumerate_box_vertices([0] * 9, [F(2, 7)] * 9)))
    result = fd.minimax(fd.Problem(model, loss), regret=True, priors=bounds)
    expected = solve_regret_program(model.matrix.floats, loss, vertices)
    assert float(result.value) == pytest.approx(expected) and is_certified(result)
    result = fd.minimax(fd.Problem(model, fd.squared_error(range(9))), regret=True, priors=bounds)
    assert is_certified(result) and result.unique


def test_constraint_generation_preserves_the_value_and_the_flags():
    for oracle, among in itertools.product(
        generate_degenerate_problems(10, min_parameter_count=2), ["all", "nonrandomized"]
    ):
        priors, summaries = [oracle.draw_prior() for _ in range(8)], []
        for threshold in (100, -100):
            with override_solver_options(constraint_generation_min_surplus=threshold):
                result = fd.minimax(oracle.problem, regret=True, priors=priors, among=among)
                summaries.append((result.value, result.lower, result.unique, result.prior_unique))
            assert among != "all" or is_certified(result)
        assert summaries[0] == summaries[1]


def test_too_many_vertices_are_refused_and_both_remedies_work():
    problem, bounds = fd.Problem(fd.no_data(40), fd.zero_one()), fd.prior_bounds(0, "1/20")
    with pytest.raises(fd.LimitError, match=r"10,000\. Pass priors as a list, or omit regret"):
        fd.minimax(problem, regret=True, priors=bounds)
    assert fd.minimax(problem, priors=bounds).value == F(39, 40)
    assert fd.minimax(problem, regret=True, priors=["uniform"]).value == 0


def test_an_infinite_loss_outside_the_support_of_gamma_is_ignored():
    problem = fd.Problem(fd.no_data(3), [[0, 1], [1, 0], ["inf", "inf"]])
    result = fd.minimax(problem, regret=True, priors=[[*prior, 0] for prior in HULL])
    assert result.value == F(4, 25) and is_certified(result)
    with pytest.raises(fd.InputError, match=r"undefined under the prior \(1/3, 1/3, 1/3\)"):
        fd.minimax(problem, regret=True, priors=["uniform"])


@pytest.mark.parametrize("factory", [list, np.array, pd.Series, lambda v: dict(enumerate(v))])
def test_prior_bounds_copies_its_arguments(factory):
    lower, upper = factory([0.1, 0.0]), factory([0.3, 1.0])
    bounds = fd.prior_bounds(lower, upper)
    lower[0] = upper[0] = 0.5
    assert fd.minimax(fd.Problem(fd.no_data(2), fd.zero_one()), priors=bounds).value == F(3, 10)


def test_prior_bounds_from_an_iterator_can_be_reused():
    problem = fd.Problem(fd.no_data(2), fd.zero_one())
    bounds = fd.prior_bounds(upper=iter([0.3, 1]))
    assert [fd.minimax(problem, priors=bounds).value for _ in range(2)] == [F(3, 10)] * 2


def test_a_utility_problem_prints_maximin_values_and_positive_regret():
    problem = fd.Problem(fd.no_data(2), utility=[[3, 1], [1, 3]])
    result = fd.minimax(problem)
    text = " ".join(str(result).split())
    assert result.value == -2 and "maximin value is 2:" in text
    assert "expected utility above 2." in text and "U(θ, δ)" in text and "-2" not in text
    assert "minimax regret value is 1:" in " ".join(str(fd.minimax(problem, regret=True)).split())


@pytest.mark.parametrize("mass", [F(1, 3), F(1, 10**30), F(1, 10**400)], ids=range(3))
def test_infinite_loss_excludes_an_action_at_any_positive_mass(stage, mass):
    model, priors = fd.Model([[1 - mass, mass], [1, 0]]), [[mass, 1 - mass], [0, 1]]
    problem = fd.Problem(model, [[math.inf, 5], [F(-7, 2), 5]])
    # Only action 1 has finite risk. Its regret is 0 under the first prior, and 5 + 7/2 otherwise.
    assert fd.minimax(problem, priors=priors, regret=True).value == F(17, 2)
    # Under the first prior, the least mass of an infinite loss at outcome 1 is `mass` squared.
    model = fd.Model([[1 - mass, mass], [0, 1]])
    problem = fd.Problem(model, [[math.inf, -5], [-5, math.inf]])
    with pytest.raises(fd.InputError, match="regret is undefined under the prior"):
        fd.minimax(problem, priors=priors, regret=True)
