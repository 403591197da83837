"""Admissibility for a loss table.

With finite losses the risk set is a polytope, so a rule is admissible exactly when it is Bayes for
a prior of full support (Ferguson, Mathematical Statistics, chapter 2). That test is applied to the
parameters at which the rule has finite risk. For each other parameter, a game decides whether some
rule has finite risk there and no higher risk elsewhere.
"""

from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.scalars import convert_to_array, divide_arrays, make_constant_array
from finitedecision.arithmetic.types import BoolArray, IndexArray, NumberArray
from finitedecision.problem.binary import (
    convert_to_exact_problem,
    convert_to_exact_rule,
    convert_to_float_rule,
)
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import FiniteProblem, TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.perturbations import Perturbations
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.best_actions import (
    compute_infinite_risk_mask,
    find_undominated_actions,
)
from finitedecision.solvers.risk.columns import RiskColumns
from finitedecision.solvers.risk.finite import compute_finite_risk_mask, compute_risk_vector
lazy from finitedecision.solvers.admissibility.nonrandomized import (
    decide_among_nonrandomized,
    has_few_rules,
)


class Verdict(NamedTuple):
    """A dominating rule, or else the priors that prove that there is none."""

    dominating_rule: Rule | None
    priors: tuple[Distribution, ...] | None
    is_tolerance_sensitive: bool


def make_prior(
    problem: FiniteProblem, weights: NumberArray, rows: BoolArray | IndexArray | slice = slice(None)
) -> Distribution:
    """Normalise the exact `weights` of the parameters `rows` to a prior in the problem's mode."""
    integers = make_constant_array(len(problem.parameters), 0, True)
    integers[rows] = clear_denominators(weights)[0]
    probabilities = convert_to_array(divide_arrays(integers, integers.sum()), problem.exact)
    return Distribution.from_array(problem.parameters, probabilities, "prior").attach_precision(
        problem
    )


def _decide_infinite_risk(
    problem: TableProblem, rule: Rule, finite_mask: BoolArray, parameter_index: int
) -> Verdict:
    """Find a rule with finite risk at `parameter_index` that is no worse on `finite_mask`."""
    likelihood, point_mask = problem.model.matrix, np.arange(len(finite_mask)) == parameter_index
    action_mask = ~compute_infinite_risk_mask(likelihood, problem.loss, finite_mask | point_mask)
    point_prior = make_prior(problem, make_constant_array(1, 1, True), point_mask)
    if not action_mask.any(axis=1).all():
        return Verdict(None, (point_prior,), False)
    if not finite_mask.any():
        action_indices = find_undominated_actions(likelihood, problem.loss, action_mask)
        return Verdict(Rule(rule.outcomes, rule.actions, action_indices), None, False)
    columns = RiskColumns(problem, finite_mask, action_mask)
    solution = columns.solve_game(compute_risk_vector(problem, rule).array)
    is_tie = not problem.exact and abs(float(solution.game_value)) <= problem.tolerance
    if solution.game_value <= 0 or is_tie:
        return Verdict(columns.extract_rule(solution), None, is_tie)
    weights = (columns.expand_prior(solution.duals) + point_prior.array) / 2
    prior = Distribution.from_array(problem.parameters, weights, "prior").attach_precision(problem)
    return Verdict(None, (prior,), False)


def decide_among_all_rules(problem: TableProblem, rule: Rule) -> Verdict:
    """Decide whether any rule dominates `rule`. Floats are compared within the tolerance."""
    likelihood, losses = problem.model.matrix, problem.loss.matrix
    finite_mask, priors, is_sensitive = compute_finite_risk_mask(problem, rule), [], False
    if finite_mask.any():
        action_mask = ~compute_infinite_risk_mask(likelihood, problem.loss, finite_mask)
        if not finite_mask.all():
            likelihood, losses = (m.select_rows(finite_mask) for m in (likelihood, losses))
        columns = Perturbations.from_rule(likelihood, losses, rule, action_mask, problem.tolerance)
        witness, is_sensitive = columns.find_witness()
        if witness.weights is None:
            return Verdict(columns.apply_witness(rule, witness), None, is_sensitive)
        priors.append(make_prior(problem, witness.weights, finite_mask))
    for parameter_index in np.flatnonzero(~finite_mask).tolist():
        verdict = _decide_infinite_risk(problem, rule, finite_mask, parameter_index)
        if verdict.priors is None:
            return verdict
        priors += verdict.priors
    return Verdict(None, tuple(priors), is_sensitive)


def decide_admissibility(problem: TableProblem, rule: Rule) -> Verdict:
    """Decide among all rules, resolving the float ties of a non-randomised `rule` exactly.

    The verdict then agrees with `admissible_rules`. A randomised rule keeps the tolerance, since it
    often mixes actions whose tie has been broken by rounding.
    """
    dominating_rule, priors, is_sensitive = decide_among_all_rules(problem, rule)
    if rule.randomized:
        # The two opposite perturbations of a mixture get no margin, so test them exactly.
        if not (problem.exact or is_sensitive) and dominating_rule is None:
            exact_rule = convert_to_exact_rule(problem, rule)
            is_sensitive = not decide_among_all_rules(
                convert_to_exact_problem(problem), exact_rule
            ).priors
    elif is_sensitive:
        dominating_rule, priors, _ = decide_among_all_rules(convert_to_exact_problem(problem), rule)
        dominating_rule = (
            None if dominating_rule is None else convert_to_float_rule(dominating_rule)
        )
        priors = priors and tuple(make_prior(problem, prior.array) for prior in priors)
    return Verdict(dominating_rule, priors, is_sensitive)


@accepts(Model, TableLoss)
def solve_table_admissibility(
    problem: TableProblem, raw_rule: RuleLike, among: RuleClass
) -> Admissibility:
    """Decide admissibility. In a small problem, prefer a non-randomised dominating rule."""
    rule = problem.rule(raw_rule)
    problem = problem.match_mode(rule)
    dominating_rule, priors, is_sensitive = decide_admissibility(problem, rule)
    if dominating_rule is not None and dominating_rule.randomized:
        if among == "nonrandomized":
            dominating_rule, is_sensitive = decide_among_nonrandomized(problem, rule)
        elif has_few_rules(problem):
            dominating_rule = decide_among_nonrandomized(problem, rule)[0] or dominating_rule
    return Admissibility(problem, rule, among, dominating_rule, priors, problem.exact, is_sensitive)


def maximize_minimum_gain(problem: TableProblem, rule: Rule) -> Rule:
    """Return an admissible rule that maximises the minimum decrease in risk from `rule`."""
    finite_mask = compute_finite_risk_mask(problem, rule)
    for index in np.flatnonzero(~finite_mask).tolist():
        if not finite_mask[index]:
            rule = _decide_infinite_risk(problem, rule, finite_mask, index).dominating_rule or rule
            finite_mask = compute_finite_risk_mask(problem, rule)
    if not finite_mask.any():
        return rule
    action_mask = ~compute_infinite_risk_mask(problem.model.matrix, problem.loss, finite_mask)
    columns = RiskColumns(problem, finite_mask, action_mask)
    optimum = columns.solve_game(compute_risk_vector(problem, rule).array)
    return columns.extract_undominated_rule(optimum)


@accepts(Model, TableLoss)
def improve_rule(problem: TableProblem, raw_rule: RuleLike) -> Rule:
    """Return the rule if it is admissible, and otherwise an admissible rule that dominates it."""
    rule = problem.rule(raw_rule)
    problem = problem.match_mode(rule)
    exact_problem = convert_to_exact_problem(problem)
    exact_rule = convert_to_exact_rule(problem, rule)
    if decide_among_all_rules(exact_problem, exact_rule).dominating_rule is None:
        return rule
    improved_rule = maximize_minimum_gain(exact_problem, exact_rule)
    return improved_rule if problem.exact else convert_to_float_rule(improved_rule)
