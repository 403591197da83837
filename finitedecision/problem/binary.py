"""The exact counterparts of float objects, with each float at its binary value.

The labels are shared with the float object, so the indices are the same in both. An exact argument
is returned unchanged. Read the tolerance from the float object.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import cast
from weakref import WeakKeyDictionary

from finitedecision.arithmetic.scalars import (
    convert_to_array,
    convert_to_exact_array,
    convert_to_float,
    is_exact,
)
from finitedecision.arithmetic.types import Number, NumberArray
from finitedecision.containers.labels import Labels
from finitedecision.problem.losses.base import FiniteLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Mixture, Rule

_EXACT_PROBLEMS: WeakKeyDictionary[Problem, Problem] = WeakKeyDictionary()


def convert_to_exact_probabilities(probabilities: NumberArray) -> NumberArray:
    """Convert float probabilities to `Fraction`s, and divide them by their sum."""
    if is_exact(probabilities):
        return probabilities
    values = convert_to_exact_array(probabilities)
    return convert_to_array(values / values.sum(), exact=True)


def convert_to_exact_model(model: Model) -> Model:
    """Convert a finite model. Each row is divided by its sum, as with `exact=True`."""
    if model.exact:
        return model
    matrix = (model.matrix.source or model.matrix).convert_to_exact().normalize_rows()
    return Model.from_matrix(matrix, model.parameters, model.outcomes)


def convert_to_exact_problem[L: FiniteLoss](problem: Problem[Model, L]) -> Problem[Model, L]:
    """Convert a problem with a finite parameter space, for a solver. Display the original."""
    if problem.exact:
        return problem
    if (exact_problem := _EXACT_PROBLEMS.get(problem)) is None:
        exact_problem = Problem.from_parts(
            convert_to_exact_model(problem.model), problem.loss.convert_to_exact()
        )
        _EXACT_PROBLEMS[problem] = exact_problem
    return cast("Problem[Model, L]", exact_problem)


def _convert_rule(
    rule: Rule, mixtures: dict[int, Mixture], convert_action: Callable[[Number], Number]
) -> Rule:
    """Copy `rule` with `mixtures`, and with `convert_action` applied to any real actions."""
    is_real = rule.has_real_actions
    actions = Labels(list(map(convert_action, rule.actions)), "action") if is_real else rule.actions
    return Rule(rule.outcomes, actions, rule.action_indices, mixtures, has_real_actions=is_real)


def convert_to_exact_rule(problem: Problem, rule: Rule) -> Rule:
    """Convert a rule of `problem` to a rule of `convert_to_exact_problem(problem)`."""
    if problem.exact:
        return rule
    mixtures: dict[int, Mixture] = {}
    for outcome, mixture in rule.mixtures.items():
        total_mass = sum(map(Fraction, mixture.values()))
        mixtures[outcome] = {action: Fraction(p) / total_mass for action, p in mixture.items()}
    # The targets are rounded, so an action that equals one must be rounded too.
    return _convert_rule(rule, mixtures, lambda action: Fraction(convert_to_float(action)))


def convert_to_float_rule(rule: Rule) -> Rule:
    """Round the probabilities and the real actions of `rule` to floats."""
    mixtures: dict[int, Mixture] = {
        outcome: {action: convert_to_float(p) for action, p in mixture.items()}
        for outcome, mixture in rule.mixtures.items()
    }
    return _convert_rule(rule, mixtures, convert_to_float)
