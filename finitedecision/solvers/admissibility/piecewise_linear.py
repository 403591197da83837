"""Admissibility under absolute or quantile loss, with real actions and a finite Θ.

The loss is linear between the values of the target g, its knots. An action between two knots has
the risk of a mixture of them, so the problem reduces to a loss table.
"""

from bisect import bisect_left
from collections.abc import Iterator

from finitedecision.arithmetic.types import NumberArray
from finitedecision.containers.labels import Labels
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import Problem, TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.dominating_rules import (
    MAX_IMPROVEMENT_CELLS,
    compute_mean_actions,
    simplify_dominating_rule,
)
from finitedecision.solvers.admissibility.finite_actions import (
    decide_among_all_rules,
    maximize_minimum_gain,
)
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.dominance.finite import compare_finite_risks
from finitedecision.solvers.registry import accepts


def _interpolate_knots(outcomes: Labels, actions: NumberArray, knots: Labels) -> Rule:
    """Express each of `actions`, within the range of `knots`, as a mixture of adjacent knots."""
    action_indices, mixtures = [], {}
    for outcome, action in enumerate(actions.tolist()):
        index = min(bisect_left(knots, action), len(knots) - 1)
        action_indices.append(index)
        if index and action < knots[index]:
            probability = (action - knots[index - 1]) / (knots[index] - knots[index - 1])
            mixtures[outcome] = {index - 1: 1 - probability, index: probability}
    return Rule(outcomes, knots, action_indices, mixtures)


def _generate_candidates(table: TableProblem, rule: Rule, witness: Rule) -> Iterator[NumberArray]:
    """Yield the mean actions of `witness`, then those that maximise the minimum gain over `rule`.

    The second candidate maximises the slack for rounding, but needs a linear program.
    """
    yield compute_mean_actions(witness, table.exact)
    cell_count = table.model.matrix.numerators.size * len(table.loss.actions)
    if table.exact and cell_count <= MAX_IMPROVEMENT_CELLS:
        yield compute_mean_actions(maximize_minimum_gain(table, rule), exact=True)


@accepts(Model, PiecewiseLinearLoss)
def solve_piecewise_linear_admissibility(
    problem: Problem[Model, PiecewiseLinearLoss], raw_rule: RuleLike, among: RuleClass
) -> Admissibility:
    """Decide admissibility. The loss is convex, so the verdict does not depend on `among`."""
    rule = problem.rule(raw_rule)
    problem = problem.match_mode(rule)
    table = Problem.from_parts(problem.model, problem.loss.knot_table)
    knots, means = table.loss.actions, compute_mean_actions(rule, problem.exact)
    clipped_means = means.clip(knots[0], knots[-1])
    table_rule = _interpolate_knots(rule.outcomes, clipped_means, knots)
    witness, priors, is_sensitive = None, None, False
    if rule.randomized or (clipped_means != means).any():
        clipped_rule = Rule.from_real_actions(rule.outcomes, clipped_means)
        comparison = compare_finite_risks(problem, clipped_rule, rule)
        witness = clipped_rule if comparison.relation == "dominates" else None
        is_sensitive = comparison.hangs_on_tolerance
    if witness is None:
        witness, priors, is_tie = decide_among_all_rules(table, table_rule)
        is_sensitive |= is_tie
    if witness is not None:
        candidates = _generate_candidates(table, table_rule, witness)
        witness, is_verified = simplify_dominating_rule(problem, rule, means, candidates)
        is_sensitive |= not is_verified
    return Admissibility(problem, rule, among, witness, priors, problem.exact, is_sensitive)
