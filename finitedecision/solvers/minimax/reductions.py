"""Minimax on a finite Θ for an interval of actions or a tuple-valued target, by reduction."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import Real
from finitedecision.containers.labels import Labels
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.interval import IntervalActionLoss
from finitedecision.problem.losses.squared import SquaredError, SquaredLoss
from finitedecision.problem.losses.vector import VectorSquaredLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.vector import VectorRule
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.minimax.finite import solve_finite_minimax
from finitedecision.solvers.minimax.result import Minimax, MinimaxAnalysis
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.finite import compute_risk_vector


@accepts(Model, IntervalActionLoss)
def solve_interval_minimax(
    problem: Problem[Model, IntervalActionLoss],
    among: RuleClass,
    regret: bool,
    priors: object,
    relative_gap: Fraction | None,
) -> Minimax:
    """Solve with all real actions. Clipping to an interval that has every target loses nothing."""
    loss = problem.loss
    if not all(target in loss.action_bounds for target in loss.unbounded.targets.tolist()):
        raise UnsupportedError(
            f"on a finite Θ, minimax needs an interval of actions that contains every target, but "
            f"{loss.action_bounds} does not: list finitely many actions, for example with grid()"
        )
    result = solve_finite_minimax(
        Problem.from_parts(problem.model, loss.unbounded), among, regret, priors, relative_gap
    )
    return replace(result, problem=problem, rule=loss.clip_rule(result.rule))


class _VectorAnalysis(NamedTuple):
    problem: Problem[Model, VectorSquaredLoss]
    scalar_analysis: MinimaxAnalysis

    def evaluate_rule(self, rule: Rule) -> Real:
        return max(compute_risk_vector(self.problem.match_mode(rule), rule))

    def is_rule_unique(self) -> bool:
        return self.scalar_analysis.is_rule_unique()

    def is_prior_unique(self) -> bool:
        return self.scalar_analysis.is_prior_unique()

    def is_tolerance_sensitive(self) -> bool:
        return self.scalar_analysis.is_tolerance_sensitive()


def _find_actions_remedy(
    problem: Problem, _among: RuleClass, _regret: bool, priors: object, *_: object
) -> str | None:
    """Return the remedy if `priors` is given and the actions of `problem` are real vectors."""
    has_vector_actions = problem.actions is None and problem.loss.action_dimension
    return "list finitely many actions" if has_vector_actions and priors is not None else None


@accepts(Model, VectorSquaredLoss, find_remedy=_find_actions_remedy)
def solve_vector_minimax(
    problem: Problem[Model, VectorSquaredLoss],
    among: RuleClass,
    regret: bool,
    priors: object,
    relative_gap: Fraction | None,
) -> Minimax:
    """Solve a scalar Γ-minimax problem in which the coordinate is uniform and observed."""
    if priors is not None:
        raise UnsupportedError(
            "with a tuple-valued target, minimax does not support priors=: omit it, or list "
            "finitely many actions"
        )
    matrix, coordinates = problem.model.matrix, problem.loss.coordinates
    size, (row_count, column_count) = len(coordinates), matrix.shape
    cell_count = size * row_count * max(size * column_count, row_count)
    limits.require_within_limit(cell_count, limits.CELLS, "entries of the problem by coordinate")
    blocks = np.kron(np.eye(size, dtype=int).astype(matrix.numerators.dtype), matrix.numerators)
    model = Model.from_matrix(
        Matrix(blocks, np.tile(matrix.denominators, size)),
        Labels.from_count(size * row_count, "parameter"),
        Labels.from_count(size * column_count, "outcome"),
    )
    targets = np.concatenate([coordinate.targets for coordinate in coordinates])
    loss = SquaredLoss(SquaredError(), targets, np.tile(size * coordinates[0].weights, size))
    vertices = np.tile(np.eye(row_count, dtype=int).astype(object) * Fraction(1, size), size)
    # The least loss is 0 at each θ, so the regret is the risk.
    result = solve_finite_minimax(
        Problem.from_parts(model, loss), among, False, vertices.tolist(), relative_gap
    )
    assert isinstance(result.prior, Distribution)
    values = list(result.rule)
    vectors = [tuple(values[x::column_count]) for x in range(column_count)]
    weights = result.prior.array.reshape(size, row_count).sum(axis=0)
    return replace(
        result,
        problem=problem,
        regret=regret,
        rule=VectorRule.from_vectors(problem.outcomes, vectors),
        prior=Distribution.from_array(problem.parameters, weights, "prior"),
        analysis=_VectorAnalysis(problem, result.analysis),
    )
