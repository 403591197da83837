"""The worst risk on a finite Θ."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import NumberArray
from finitedecision.errors import InputError
from finitedecision.problem.losses.interval import IntervalActionLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import FiniteProblem, Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.finite import compute_risk_vector
lazy from finitedecision.solvers.worst_risk.result import WorstRisk


def subtract_minimum_losses(problem: FiniteProblem) -> FiniteProblem:
    """Return the problem whose loss is L(θ, a) − inf L(θ, ·). With real actions that is L."""
    if not isinstance(loss := problem.loss, TableLoss):
        return problem
    if undefined_thetas := problem.parameters.select_by_mask(loss.infinity_mask.all(axis=1)):
        raise InputError(
            f"regret is undefined at {quote_value(undefined_thetas[0])}: "
            f"no {problem.objective.loss_name} is finite"
        )
    numerators = loss.matrix.numerators
    minima = np.where(loss.infinity_mask, math.inf, numerators).min(axis=1, keepdims=True)
    regrets = Matrix(np.where(loss.infinity_mask, 0, numerators - minima), loss.matrix.denominators)
    table = replace(loss, matrix=regrets, estimation=None, definition=None)
    return Problem.from_parts(problem.model, table)


def _compute_clipping_losses(problem: FiniteProblem, loss: IntervalActionLoss) -> NumberArray:
    """Return inf L(θ, ·), which is the loss at an endpoint if the target is beyond it."""
    targets, (low, high) = loss.unbounded.targets, loss.action_bounds
    minima = 0 * targets
    for bound, is_beyond in (low, targets < low), (high, targets > high):
        if is_beyond.any():
            rule = Rule.from_real_actions(problem.outcomes, [bound] * len(problem.outcomes))
            minima[is_beyond] = compute_risk_vector(problem, rule).array[is_beyond]
    return minima


@accepts(Model)
def solve_finite_worst_risk(
    problem: FiniteProblem, rule: RuleLike, regret: bool, _: Fraction | None
) -> WorstRisk:
    """Return the greatest risk or regret, at the first parameter that attains it."""
    rule = problem.rule(rule)
    problem = problem.match_mode(rule)
    risks = compute_risk_vector(subtract_minimum_losses(problem) if regret else problem, rule).array
    if regret and isinstance(problem.loss, IntervalActionLoss):
        risks = risks - _compute_clipping_losses(problem, problem.loss)
    index = int(risks.argmax())
    value, argmax = risks.tolist()[index], problem.parameters[index]
    return WorstRisk(problem, rule, regret, value, value, argmax, problem.exact, {"argmax": index})
