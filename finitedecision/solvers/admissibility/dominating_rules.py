"""Dominating rules with real actions: the mean of a mixture, then clipping and rounding."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice

import numpy as np

from finitedecision.arithmetic.approximation import find_simplest_fraction
from finitedecision.arithmetic.denominators import sum_numbers
from finitedecision.arithmetic.scalars import convert_to_array, convert_to_exact_array
from finitedecision.arithmetic.types import NumberArray, ObjectArray
from finitedecision.problem.binary import convert_to_exact_problem, convert_to_exact_rule
from finitedecision.problem.problem import RealActionProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.risk.finite import compute_risk_vector

MAX_IMPROVEMENT_CELLS = 20_000
"""The largest problem for which an optimiser maximises the rounding slack of a dominating rule."""

_RELATIVE_RADII = [Fraction(1, 2**power) for power in (2, 3, 4, 6, 8, 12, 16, 24, 32, 48)]
"""The distances within which actions are rounded, as fractions of the range of the target."""

SHORT_DENOMINATOR = 100
"""No further candidate is computed once a dominating rule has denominators this small."""


def compute_mean_actions(rule: Rule, exact: bool) -> NumberArray:
    """Return the mean action of `rule` at each outcome."""
    actions = convert_to_array(rule.actions, exact)
    means = actions[rule.action_indices]
    for outcome, mixture in rule.mixtures.items():
        means[outcome] = sum_numbers(
            actions[list(mixture)] * convert_to_array(mixture.values(), exact)
        )
    return means


def get_max_denominator(actions: Iterable[Fraction]) -> int:
    """Return the largest denominator of `actions`."""
    return max(action.denominator for action in actions)


def generate_approximations(values: Sequence[Fraction]) -> Iterator[list[Fraction]]:
    """Yield `values` rounded to increasing denominators, until rounding changes no value."""
    for max_denominator in (10, 100, 10**4, 10**8):
        if all(value.denominator <= max_denominator for value in values):
            return
        yield [value.limit_denominator(max_denominator) for value in values]


def _compute_target_ranges(problem: RealActionProblem) -> tuple[ObjectArray, ObjectArray]:
    """Return, by outcome, the extreme targets of the parameters whose risk depends on it.

    Clipping an action to that range increases no risk. If no risk depends on it, use all targets.
    """
    loss = problem.loss
    mask = problem.model.matrix.support & loss.weights.astype(bool)[:, None]
    mask |= ~mask.any(axis=0)
    order = np.argsort(loss.targets)
    mask, targets = mask[order], loss.targets[order] * Fraction(1)
    return targets[mask.argmax(axis=0)], targets[::-1][mask[::-1].argmax(axis=0)]


def _generate_roundings(
    actions: ObjectArray, mean_actions: ObjectArray, minima: ObjectArray, maxima: ObjectArray
) -> Iterator[ObjectArray]:
    """Yield `actions` with smaller denominators between `minima` and `maxima`, coarsest first."""
    span, previous_values = maxima.max() - minima.min(), actions
    for radius in _RELATIVE_RADII:
        lows, highs = actions - radius * span, actions + radius * span
        lows, highs = np.maximum(lows, minima), np.minimum(highs, maxima)
        rounded_values = convert_to_array(map(find_simplest_fraction, lows, highs), exact=True)
        if (rounded_values == actions).all():
            return
        if (rounded_values != previous_values).any():
            yield rounded_values
            # Rounding an action that was already optimal can cancel the gain at the others.
            if (is_unchanged := actions == mean_actions).any():
                yield np.where(is_unchanged, actions, rounded_values)
        previous_values = rounded_values


def simplify_dominating_rule(
    problem: RealActionProblem, rule: Rule, means: NumberArray, candidates: Iterable[NumberArray]
) -> tuple[Rule, bool]:
    """Return a simple rule that dominates `rule`, and whether it does so on the binary values.

    `means` are the mean actions of `rule`, and `candidates` the actions of dominating rules. The
    result is within the range of the target. Only float rounding can make the flag false.
    """
    exact_problem = convert_to_exact_problem(problem)
    risks = compute_risk_vector(exact_problem, convert_to_exact_rule(problem, rule)).array
    minima, maxima = _compute_target_ranges(exact_problem)

    def make_rule(actions: ObjectArray) -> Rule:
        return Rule.from_real_actions(rule.outcomes, convert_to_array(actions, problem.exact))

    def is_dominating(actions: ObjectArray) -> bool:
        exact_rule = convert_to_exact_rule(problem, make_rule(actions))
        candidate_risks = compute_risk_vector(exact_problem, exact_rule).array
        return bool((candidate_risks <= risks).all() and (candidate_risks < risks).any())

    witnesses: list[ObjectArray] = []
    for candidate in chain([means], candidates):
        clipped_actions = np.clip(convert_to_exact_array(candidate), minima, maxima)
        if is_dominating(clipped_actions):
            roundings = _generate_roundings(
                clipped_actions, convert_to_exact_array(means), minima, maxima
            )
            witnesses += [*islice(filter(is_dominating, roundings), 1), clipped_actions]
            if min(map(get_max_denominator, witnesses)) <= SHORT_DENOMINATOR:
                break
    simplest_actions = min(witnesses, key=get_max_denominator, default=clipped_actions)
    return make_rule(simplest_actions), bool(witnesses)
