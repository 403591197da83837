"""The exchange method with constraints on subsets of Θ, in floats."""

from fractions import Fraction as F

import numpy as np
import pytest

from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import get_ring
from finitedecision.solvers.exchange.linear import TableMaster, TablePiece
from finitedecision.solvers.exchange.loop import run_exchange

LIKELIHOOD, ONE = PolynomialLikelihood.from_binomial(10), get_ring(1).constant(1)
ALTERNATIVE_PROBABILITIES = LIKELIHOOD.evaluate((F(7, 10),)).astype(float)
COSTS = np.outer(ALTERNATIVE_PROBABILITIES, [1, 0])


def make_size_piece(upper):
    return TablePiece(Cell.from_box([(0, F(1, 2))]), [0 * ONE, ONE], ONE, upper, 1e-14)


def make_miss_piece(upper):
    return TablePiece(Cell.from_box([(F(3, 5), 1)]), [ONE, 0 * ONE], ONE, upper, 1e-14)


@pytest.mark.parametrize(("objective", "costs"), [([], COSTS), ([make_miss_piece(None)], None)])
def test_both_objectives_give_the_uniformly_most_powerful_test(objective, costs):
    master = TableMaster(LIKELIHOOD, [make_size_piece(F(1, 20)), *objective], costs)
    solution = run_exchange(master, 1e-12)
    assert solution.iterate.rule[:, 1] == pytest.approx([0] * 8 + [67 / 75, 1, 1])
    assert solution.upper == pytest.approx(solution.lower, rel=1e-12)


def test_inactive_constraint_has_no_multiplier():
    solution = run_exchange(TableMaster(LIKELIHOOD, [make_size_piece(F(2))], COSTS), 1e-12)
    assert solution.upper == solution.iterate.support.size == 0


def test_infeasible_constraints_give_a_farkas_certificate():
    master = TableMaster(LIKELIHOOD, [make_size_piece(F(1, 20)), make_miss_piece(F(1, 20))], COSTS)
    _, (points, piece_indices), weights = run_exchange(master, 1e-12).iterate
    excess_losses = np.array([[0, 1], [1, 0]])[piece_indices] - 1 / 20
    totals = (LIKELIHOOD.evaluate_floats(points).T * weights) @ excess_losses
    assert not master.is_feasible and totals.min(axis=1).sum() > 0
