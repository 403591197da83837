"""The classes of problem that reports and plots distinguish."""

from typing import TypeGuard

from finitedecision.polynomials.multivariate import evaluate_polynomial
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import FiniteProblem, Problem, TableProblem
from finitedecision.problem.spaces import ParameterSpace, PolytopeSpace


def is_finite_problem(problem: Problem) -> TypeGuard[FiniteProblem]:
    """Return whether `problem` has finitely many parameters."""
    return isinstance(problem.model, Model)


def is_action_choice(problem: Problem) -> TypeGuard[TableProblem]:
    """Return whether `problem` has no data and a finite loss table, so that a rule is an action."""
    return isinstance(problem.loss, TableLoss) and len(problem.outcomes or ()) == 1


def is_plottable_space(space: ParameterSpace) -> bool:
    """Return whether a function on `space` can be drawn as a curve or as a heat map."""
    return not isinstance(space, PolytopeSpace) or space.dimension <= 2


def has_distinct_regret(problem: Problem) -> bool:
    """Return whether finitely many actions on a polytope have a least loss that is not always 0.

    The test samples each piece of the loss, since it only selects the sections of a report.
    """
    loss = problem.loss
    if not isinstance(loss, PolynomialTableLoss) or loss.refusal:
        return False
    return any(
        min(evaluate_polynomial(numerator, point) for numerator in piece.numerators)
        for piece in loss.pieces
        for point in (piece.cell.interior_point, *piece.cell.vertices)
    )
