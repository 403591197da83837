"""Rao–Blackwellisation: conditioning a rule on a sufficient statistic."""

import numpy as np

from finitedecision.arithmetic.denominators import sum_numbers
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_array, divide_arrays
from finitedecision.arithmetic.types import IndexArray, Number, NumberArray
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.problem.losses.base import Loss
from finitedecision.problem.losses.estimation import EstimationLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.sufficiency.likelihood_ratios import check_partition
from finitedecision.solvers.sufficiency.partitions import (
    FiniteOutcomeModel,
    assign_group_ids,
    compute_group_weights,
    find_minimal_partition,
    split_groups,
)
from finitedecision.solvers.sufficiency.result import ConditionedRule
from finitedecision.solvers.sufficiency.statistic import StatisticLike, read_statistic
from finitedecision.solvers.sufficiency.wording import format_insufficiency

type _Problem = Problem[FiniteOutcomeModel, Loss]


def _compute_mean(actions: NumberArray, probabilities: NumberArray) -> Number:
    """Return the mean of `actions`. A constant is returned without rounding error."""
    support = actions[probabilities > 0].tolist()
    mean: Number = support[0] if len(set(support)) == 1 else sum_numbers(probabilities * actions)
    return mean


def _tabulate_support(model: FiniteOutcomeModel) -> Matrix:
    """Return rows of the likelihood, in which every outcome that is not null is possible."""
    if isinstance(model, Model):
        return model.matrix
    rows = (model.tabulate_coordinates([x]) for x in model.parameters.cell.generate_points())
    row = next(x for x in rows if np.array_equal(x.support_mask, model.support_mask))
    return row.match_mode(model).matrix


def _average_within_groups(problem: _Problem, rule: Rule, group_ids: IndexArray) -> ConditionedRule:
    """Return the mean of `rule` given the group for real actions, and otherwise its mixture."""
    model, outcomes, is_real = problem.model, problem.model.outcomes, rule.has_real_actions
    outcome_indices, action_indices, weights = rule.list_entries(problem.exact)
    if group_ids.max() + 1 < len(group_ids):
        probabilities = divide_arrays(*compute_group_weights(_tabulate_support(model), group_ids))
        weights = probabilities[outcome_indices] * weights
    entry_groups = group_ids[outcome_indices]
    if problem.actions is None and isinstance(problem.loss.definition, EstimationLoss):
        actions = convert_to_array(rule.actions, problem.exact)[action_indices]
        means = [_compute_mean(actions[i], weights[i]) for i in split_groups(entry_groups)]
        estimates = [means[group] for group in group_ids.tolist()]
        labels = Labels(dict.fromkeys(estimates), "action")
        return ConditionedRule(outcomes, labels, assign_group_ids(estimates), has_real_actions=True)
    group_mixtures: list[dict[int, Number]] = [{} for _ in range(group_ids.max() + 1)]
    for group, action, weight in zip(entry_groups, action_indices, weights.tolist(), strict=True):
        group_mixtures[group][action] = group_mixtures[group].get(action, 0) + weight
    mixtures = {outcome: group_mixtures[group] for outcome, group in enumerate(group_ids.tolist())}
    indices = rule.action_indices
    return ConditionedRule(outcomes, rule.actions, indices, mixtures, has_real_actions=is_real)


@accepts((Model, PolynomialModel))
def condition_rule(
    problem: _Problem, rule: RuleLike, statistic: StatisticLike | None
) -> ConditionedRule:
    """Condition `rule` on `statistic`, which must be sufficient. None is the minimal one."""
    rule = problem.rule(rule)
    problem = problem.match_mode(rule)
    model = problem.model
    if statistic is None:
        group_ids = find_minimal_partition(model)
    else:
        _, group_ids = read_statistic(statistic, model)
        if not (sufficiency := check_partition(model, group_ids)):
            reason = format_insufficiency(sufficiency)
            raise InputError(f"the statistic is not sufficient, so it gives no rule: {reason}")
    new_rule = _average_within_groups(problem, rule, group_ids)
    has_merged_outcomes = np.bincount(group_ids[model.support_mask]).max() > 1
    new_rule._set_attributes(hangs_on_tolerance=bool(has_merged_outcomes and not problem.exact))
    return new_rule
