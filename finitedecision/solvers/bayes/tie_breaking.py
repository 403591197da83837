"""The choice of an admissible rule among the Bayes rules on a continuous Θ.

The rule minimises the risk at a sequence of points, in lexicographic order, until only rules with
equal losses remain. A dominating rule would be Bayes too, and no worse at each of those points.
"""

import math
from collections.abc import Iterator
from itertools import chain, compress, islice

import numpy as np

from finitedecision.arithmetic.types import BoolArray
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss, PolynomialTableLoss
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.bayes.finite import find_finite_bayes_rules
from finitedecision.solvers.bayes.optimal_sets import ActionSubsets, OptimalSets, RealActionSets

_POINTS_PER_CELL = 30


def _generate_points(problem: PolynomialProblem) -> Iterator[Point]:
    """Yield points inside each piece of the loss, taking the pieces in turn."""
    loss, cells = problem.loss, [problem.parameters.cell]
    has_pieces = not (loss.refusal or (loss.actions and loss.estimation))
    if has_pieces and isinstance(loss, (PolynomialTableLoss, PolynomialEstimationLoss)):
        cells = [piece.cell for piece in loss.pieces]
    rounds = zip(*(cell.generate_points() for cell in cells), strict=False)
    return iter(dict.fromkeys(chain.from_iterable(islice(rounds, _POINTS_PER_CELL))))


def _break_real_ties(problem: PolynomialProblem, sets: RealActionSets) -> Rule | None:
    """Project g(θ) onto each set, for the first θ that has positive weight and likelihood."""
    targets: dict[int, object] = {}
    is_tied = (sets.counts > 1) & problem.model.support_mask
    for point in _generate_points(problem):
        bayes = find_finite_bayes_rules(problem.restrict_to_points([point]), [1])
        is_decided = is_tied & (bayes.optimal_sets.counts == 1)
        targets |= {x: bayes.rule.get_entry(x) for x in np.flatnonzero(is_decided).tolist()}
        if not (is_tied := is_tied & ~is_decided).any():
            return sets.project_actions([targets.get(x) for x in range(len(is_tied))])
    return None


def _has_equal_risks(loss: PolynomialTableLoss, mask: BoolArray) -> bool:
    """Return whether the rules that take their actions from `mask` provably have equal risks."""
    is_tied = (mask.sum(axis=1) > 1) & loss.model.support_mask
    if loss.refusal or loss.estimation:
        return not is_tied.any()
    for cell, numerators, _ in loss.pieces:
        rows = mask[is_tied]
        if not cell.affine_dimension:
            probabilities = loss.model.polynomial_likelihood.evaluate(cell.interior_point)
            rows = mask[is_tied & probabilities.astype(bool)]
        for first, *rest in (compress(numerators, row) for row in np.unique(rows, axis=0)):
            if any(numerator != first for numerator in rest):
                return False
    return True


def _break_subset_ties(problem: PolynomialProblem, sets: ActionSubsets) -> Rule | None:
    loss, mask, actions = problem.loss, sets.mask, sets.actions
    assert isinstance(loss, PolynomialTableLoss)
    for point in _generate_points(problem):
        finite_problem = problem.restrict_to_points([point])
        support_mask = finite_problem.model.support_mask
        table = find_finite_bayes_rules(finite_problem, [1]).posterior_risks()
        cells = [table.get_cell(int(support_mask.argmax()), a) for a in range(len(actions))]
        losses = problem.objective.apply_sign(np.array(cells, object))
        if not (mask & (losses != math.inf))[support_mask].any(axis=1).all():
            continue  # Every remaining rule has infinite risk at `point`.
        ranks = np.where(mask, np.unique(losses, return_inverse=True)[1], len(losses))
        mask = np.where(support_mask[:, None], ranks == ranks.min(axis=1, keepdims=True), mask)
        if _has_equal_risks(loss, mask):
            return Rule(sets.outcomes, actions, mask.argmax(axis=1))
    return None


def select_admissible_rule(problem: PolynomialProblem, sets: OptimalSets) -> Rule:
    """Return an admissible rule that takes its actions from `sets`, the Bayes actions."""
    if isinstance(sets, ActionSubsets):
        rule = _break_subset_ties(problem, sets)
    else:
        rule = _break_real_ties(problem, sets)
    if rule is None:
        raise UnsupportedError(
            f"no Bayes rule could be shown admissible on Θ = {problem.parameters}, since some "
            "actions tie throughout or have infinite loss: use .sample(), or "
            f"{problem.model.finite_remedy}"
        )
    return rule
