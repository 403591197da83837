"""Risk, bias and variance on a finite Θ: R(θ, δ) = Σ_x P_θ(x) L(θ, δ(x)), with 0·∞ = 0."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import is_computed_float
from finitedecision.arithmetic.reals import reject_irrational_actions
from finitedecision.arithmetic.scalars import convert_to_array, is_exact
from finitedecision.arithmetic.types import BoolArray, Number, NumberArray
from finitedecision.containers.labels import is_numeric_key
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError
from finitedecision.problem.losses.estimation import read_target_coordinates
from finitedecision.problem.losses.kl import KLLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import FiniteProblem
from finitedecision.problem.rules.finite import Action, Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.registry import accepts


def compute_risk_vector(problem: FiniteProblem, rule: Rule) -> Vector:
    """Compute the risk of a parsed `rule`, in the mode of `problem`."""
    risks = problem.loss.compute_risks(problem.model.matrix, rule)
    return Vector(problem.parameters, risks, "risk")


@accepts(Model)
def compute_finite_risk(problem: FiniteProblem, rule: RuleLike) -> Vector:
    """Compute R(θ, `rule`) at each parameter, with the expected utility of a utility problem."""
    rule = problem.rule(rule)
    risks = compute_risk_vector(problem.match_mode(rule), rule)
    if problem.objective.maximizes:
        risks._set_attributes(expected_utility=problem.objective.orient_vector(risks))
    return risks


def compute_finite_risk_mask(problem: FiniteProblem, rule: Rule) -> BoolArray:
    """Mask the parameters at which the risk of `rule` is finite."""
    loss = problem.loss
    if not (loss.has_infinity and isinstance(loss, (TableLoss, KLLoss))):
        return np.ones(len(problem.parameters), dtype=bool)
    outcomes, actions, _ = rule.list_entries(exact=False)
    is_infinite = loss.infinity_mask[:, actions] & problem.model.matrix.support[:, outcomes]
    return np.asarray(~is_infinite.any(axis=1))


def round_to_modal_actions(rule: Rule) -> Rule:
    """Replace each mixture of `rule` by its most probable action."""
    action_indices = rule.action_indices.copy()
    for outcome, mixture in rule.mixtures.items():
        action_indices[outcome] = max(mixture, key=mixture.__getitem__)
    return Rule(rule.outcomes, rule.actions, action_indices, has_real_actions=rule.has_real_actions)


def require_numeric_action(action: Action) -> Number:
    """Return `action`, or raise `InputError` if it is not a number."""
    reject_irrational_actions([action])
    if not is_numeric_key(action):
        raise InputError(
            f"the action {quote_value(action)} is not a number, so it is not an estimate"
        )
    number: Number = action
    return number


def list_action_coordinates(actions: Iterable[Action]) -> list[Sequence[Number]]:
    """List, for each coordinate, its value in each of `actions`: numbers, or tuples of them."""
    actions = list(actions)
    if set(map(type, actions)) == {Fraction}:
        return [actions]
    rows = [list(map(require_numeric_action, flatten_value(action))) for action in actions]
    if len(set(map(len, rows))) > 1:
        raise InputError("the actions have different numbers of coordinates")
    return list(zip(*rows, strict=True))


def require_target_dimension(target_dimension: int, action_dimension: int) -> None:
    """Raise `InputError` unless the target and the actions have equally many coordinates."""
    if target_dimension != action_dimension:
        raise InputError(
            f"the number of coordinates is {target_dimension} for the target, but "
            f"{action_dimension} for the actions: give a loss with a matching target"
        )


def _list_estimates(
    problem: FiniteProblem, rule: RuleLike
) -> tuple[Matrix, NumberArray, list[NumberArray]]:
    """Return the likelihood column, the probability and each coordinate of each entry of `rule`."""
    rule = problem.rule(rule)
    outcomes, action_indices, probabilities = rule.list_entries(exact=True)
    columns = list_action_coordinates(rule.actions.keys[i] for i in action_indices.tolist())
    if problem.model.force_exact:
        columns = [list(map(Fraction, column)) for column in columns]
    has_floats = any(is_computed_float(value) for column in columns for value in column)
    exact = problem.exact and rule.exact and not has_floats
    matrix = problem.model.matrix if exact else problem.model.matrix.convert_to_float_mode()
    return (
        matrix.select_columns(outcomes),
        convert_to_array(probabilities, exact),
        [convert_to_array(column, exact) for column in columns],
    )


@accepts(Model)
def compute_finite_bias(problem: FiniteProblem, rule: RuleLike) -> Vector:
    """Compute E_θ[δ] − g(θ) for δ = `rule`. For a tuple-valued target, each entry is a tuple."""
    likelihood, probabilities, columns = _list_estimates(problem, rule)
    if estimation := problem.loss.estimation:
        targets, is_vector = [estimation.targets], False
    else:
        target = getattr(problem.loss.definition, "target", None)
        targets, is_vector = read_target_coordinates(target, problem.model)
    require_target_dimension(len(targets), len(columns))
    exact = likelihood.exact and all(map(is_exact, targets))
    biases = [
        convert_to_array(likelihood.multiply_vector(probabilities * column), exact)
        - convert_to_array(target, exact)
        for column, target in zip(columns, targets, strict=True)
    ]
    if not is_vector:
        return Vector(problem.parameters, biases[0], "bias")
    rows = zip(*(bias.tolist() for bias in biases), strict=True)
    vector: Vector = Vector(problem.parameters, np.fromiter(rows, dtype=object), "bias")
    vector._set_attributes(exact=exact)
    return vector


def _compute_variances(
    likelihood: Matrix, probabilities: NumberArray, values: NumberArray
) -> NumberArray:
    means = likelihood.multiply_vector(probabilities * values)
    if likelihood.exact:
        return np.asarray(likelihood.multiply_vector(probabilities * values**2) - means**2)
    # The two-pass formula avoids catastrophic cancellation.
    return np.asarray((likelihood.numerators * (values - means[:, None]) ** 2) @ probabilities)


@accepts(Model)
def compute_finite_variance(problem: FiniteProblem, rule: RuleLike) -> Vector:
    """Compute E_θ[δ²] − E_θ[δ]² for δ = `rule`, summed over its coordinates."""
    likelihood, probabilities, columns = _list_estimates(problem, rule)
    variances = [_compute_variances(likelihood, probabilities, values) for values in columns]
    return Vector(problem.parameters, np.sum(variances, axis=0), "variance")
