"""Minimax with many parameters or repeated ones, and uniqueness within fixed prior weights."""

import math
from fractions import Fraction as F

import numpy as np
import pytest
from scipy.optimize import linprog

import finitedecision as fd
from finitedecision.optimize.options import override_solver_options
from finitedecision.solvers.minimax import active_parameters
from tests.oracles.finite import is_certified


def solve_with_scipy(likelihood, loss):
    terms = (likelihood / likelihood.sum(axis=1, keepdims=True))[:, :, None] * loss[:, None]
    row_count, outcome_count, action_count = terms.shape
    rows = np.column_stack([terms.reshape(row_count, -1), -np.ones(row_count)])
    sums = np.kron(np.eye(outcome_count, outcome_count + 1), np.ones(action_count))
    costs = np.eye(rows.shape[1])[-1]
    return linprog(
        costs, rows, np.zeros(row_count), sums[:, : len(costs)], np.ones(outcome_count)
    ).fun


def test_a_tall_problem_matches_scipy(stage):
    likelihood, loss = np.random.default_rng(0).integers(1, 50, (2, 110, 3))
    result = fd.minimax(fd.Problem(fd.Model(likelihood, normalize=True), loss))
    assert result.value == pytest.approx(solve_with_scipy(likelihood, loss)) and is_certified(
        result
    )


def test_absolute_error_on_a_fine_grid_uses_row_generation(caplog):
    caplog.set_level("DEBUG", logger="finitedecision")
    grid = fd.grid(0, 1, 121)
    result = fd.minimax(fd.Problem(fd.binomial(1, grid), fd.absolute_error(), grid))
    assert result.value == F(1, 4) and "row-generation" in caplog.text and is_certified(result)


@pytest.mark.parametrize(("row", "is_prior_unique"), [([0, 1], False), (["1/4", "1/4"], True)])
def test_a_repeated_parameter_shares_its_mass_only_if_it_has_any(row, is_prior_unique):
    result = fd.minimax(fd.Problem(fd.no_data(5), [[0, 1], [1, 0], row, row, ["1/5", 0]]))
    assert result.value == F(1, 2) and result.unique and is_certified(result)
    assert result.prior_unique == is_prior_unique


def test_uniqueness_with_a_fixed_prior_weight_needs_no_program_for_each_column(caplog):
    likelihood, loss = np.random.default_rng(1).integers(1, 100, (2, 12, 30))
    problem = fd.Problem(fd.Model(likelihood, normalize=True), loss)
    result = fd.minimax(problem, priors=fd.prior_bounds({0: "1/12"}, {0: "1/12"}))
    vertices = [[F(1, 12), *(F(11, 12) * (t == s) for t in range(11))] for s in range(11)]
    expected = fd.minimax(problem, priors=vertices).unique
    caplog.set_level("DEBUG", logger="finitedecision")
    assert result.unique == expected and len(caplog.records) <= 1


def make_quantile_problem(seed):
    """Return a problem with zeros, repeated targets and zero weights."""
    generator = np.random.default_rng(seed)
    rows = generator.integers(0, 6, (14, 2 + seed % 2))
    rows[:, 0] += ~rows.any(axis=1)
    targets, weights = generator.integers(-9, 9, 14), generator.integers(seed % 2, 4, 14)
    loss = fd.quantile_loss(F(1 + seed % 3, 4), targets, weights)
    return fd.Problem(fd.Model(rows, normalize=True), loss)


@pytest.mark.parametrize("is_estimate_wrong", [False, True])
def test_active_parameters_give_the_answers_of_the_whole_program(is_estimate_wrong, monkeypatch):
    if is_estimate_wrong:
        mask = np.arange(14) < 2
        monkeypatch.setattr(active_parameters, "_estimate_active_mask", lambda _: mask.copy())
    restricted_count = 0
    for seed in range(10):
        problem, among = make_quantile_problem(seed), ["all", "nonrandomized"][seed // 5 % 2]
        with override_solver_options(constraint_generation_min_surplus=math.inf):
            expected = fd.minimax(problem, among=among)
        with override_solver_options(constraint_generation_min_surplus=0):
            result = fd.minimax(problem, among=among)
        restricted_count += hasattr(result.analysis.solution, "restricted_solution")
        assert result.value == expected.value and is_certified(result)
        assert (result.unique, result.prior_unique) == (expected.unique, expected.prior_unique)
    assert restricted_count or is_estimate_wrong


def test_absolute_error_on_a_fine_grid_has_the_same_value_in_both_modes():
    exact, floats = (
        fd.minimax(fd.Problem(fd.binomial(1, fd.grid(0, 1, 1001), exact=e), fd.absolute_error()))
        for e in (True, False)
    )
    # The rule (1/4, 3/4) has the risk 1/4 at θ = 0, 1/2 and 1.
    assert exact.value == F(1, 4) and list(exact.rule) == [F(1, 4), F(3, 4)]
    assert floats.value == pytest.approx(0.25, rel=1e-12)
