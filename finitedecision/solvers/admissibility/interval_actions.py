"""Admissibility on a finite Θ when the real actions are restricted to an interval."""

from dataclasses import replace
from typing import Any

from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.interval import IntervalActionLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.piecewise_linear import (
    solve_piecewise_linear_admissibility,
)
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.admissibility.squared_error import solve_squared_admissibility
from finitedecision.solvers.registry import accepts


@accepts(Model, IntervalActionLoss)
def solve_interval_admissibility(
    problem: Problem[Model, IntervalActionLoss], rule: RuleLike, among: RuleClass
) -> Admissibility:
    """Decide among all real actions, and require that a dominating rule is within the interval."""
    loss, rule = problem.loss, problem.rule(rule)
    is_linear = loss.unbounded.slopes is not None
    solve = solve_piecewise_linear_admissibility if is_linear else solve_squared_admissibility
    unbounded_problem: Problem[Model, Any] = Problem.from_parts(problem.model, loss.unbounded)
    verdict = solve(unbounded_problem, rule, among)
    witness = verdict.dominated_by
    if witness is not None and not all(action in loss.action_bounds for action in witness.actions):
        if not all(target in loss.action_bounds for target in loss.unbounded.targets.tolist()):
            raise UnsupportedError(
                f"with all real actions the rule is dominated by {witness.inline()}, but within "
                f"{loss.action_bounds} that is not decided: list finitely many actions, for "
                "example with grid()"
            )
        witness = loss.clip_rule(witness)
    return replace(verdict, problem=problem.match_mode(rule), dominated_by=witness)
