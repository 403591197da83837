"""Admissibility for the binomial on [0, 1] under squared error (Johnson, 1971).

A rule is admissible exactly when it has the form in `johnson_form`. The rule determines the numbers
c_j, and the measure ν exists exactly when they solve a moment problem in t = θ/(1 − θ). If they do
not, the separating polynomial gives a direction in which the risk decreases at every θ.
"""

import math
import operator
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from flint import fmpq, fmpq_poly, fmpz

from finitedecision import limits
from finitedecision.arithmetic.scalars import compare_numbers, convert_from_flint, round_to_mode
from finitedecision.arithmetic.types import Number
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import get_ring
from finitedecision.problem.models.families.binomial import Binomial
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.dominating_rules import (
    SHORT_DENOMINATOR,
    generate_approximations,
    get_max_denominator,
)
from finitedecision.solvers.admissibility.johnson_form import JohnsonForm, JohnsonViolation
from finitedecision.solvers.admissibility.moments import (
    find_separating_polynomial,
    integrate_polynomial,
)
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.admissibility.rule_class import RuleClass
lazy from finitedecision.polynomials.rational import RationalFunction
lazy from finitedecision.solvers.admissibility.polytope.decision import (
    compute_mean_rows,
    decide_by_reduction,
)
lazy from finitedecision.solvers.dominance.differences import has_exact_dominance

_MAX_SIMPLIFIED_OUTCOMES = 101
"""With more outcomes, verifying a rounded dominating rule costs more than the verdict."""

_MAX_SEARCHED_OUTCOMES = 21
"""With more outcomes, the search for smaller denominators costs more than the verdict."""


class _Decision(NamedTuple):
    evidence: JohnsonForm | JohnsonViolation
    dominating_values: Sequence[Number] | None
    is_tolerance_sensitive: bool = False


def _clip_value(value: Fraction) -> Fraction:
    """Project `value` onto [0, 1], which increases the squared error at no θ."""
    return min(max(value, Fraction(0)), Fraction(1))


def _contract_decreasing_pair(values: list[Fraction], x: int) -> list[Fraction]:
    """Contract δ(`x`) > δ(`x` + 1) about their mean m, for a gain proportional to (θ − m)²."""
    n, (high, low) = len(values) - 1, values[x : x + 2]
    midpoint = (high + low) / 2
    decrease, increase = midpoint * (n - x), (1 - midpoint) * (x + 1)
    step = (high - midpoint) / max(decrease, increase)
    return [*values[:x], high - step * decrease, low + step * increase, *values[x + 2 :]]


def _take_descent_step(form: JohnsonForm, moments: list[fmpq], square: fmpq_poly) -> list[fmpq]:
    """Return rounded decimals near the interior values of `form`, with lower risk on (0, 1).

    Polynomials are in the basis θ^j (1 − θ)^(k − j). Adding positive `slacks` to `square` makes its
    integral zero, so it equals Σ u_j θ^j (1 − θ)^(k − 1 − j) (θ − δ_j).
    A step of ε·u_j/C(n, x) gains 2ε times that, minus a term in ε² that the slacks bound.
    """
    values, n = form.interior_values, len(form.values) - 1
    binomials = [math.comb(n, x) for x in range(form.r + 1, form.s)]
    deficit = -integrate_polynomial(square, moments) / len(moments)
    slacks = [deficit / moment for moment in moments]
    direction, carry = [], fmpq(0)
    for j, value in enumerate(values):
        direction.append((carry - square[j] - slacks[j]) / value)
        carry = direction[-1] * (1 - value)
    costs = [fmpq(0), *(u * u / c for u, c in zip(direction, binomials, strict=True)), fmpq(0)]
    max_step = min(s / (a + b) for s, (a, b) in zip(slacks, pairwise(costs), strict=True) if a or b)
    step = fmpq(2) ** (max_step.p.bit_length() - max_step.q.bit_length() - 1)
    targets = [d + step * u / c for d, u, c in zip(values, direction, binomials, strict=True)]
    min_gains, digits = [2 * step * square[j] for j in range(len(moments))], 1
    while True:
        scale = fmpz(10) ** digits
        rounded_values = [fmpq((target * scale + fmpq(1, 2)).floor(), scale) for target in targets]
        gains = [fmpq(0)] * len(moments)
        for j, (old_value, new_value, c) in enumerate(
            zip(values, rounded_values, binomials, strict=True)
        ):
            gains[j] -= c * (new_value - old_value) * (old_value + new_value)
            gains[j + 1] += c * (new_value - old_value) * (2 - old_value - new_value)
        if all(map(operator.gt, gains, min_gains)):
            return rounded_values
        digits += 1 + digits // 4


def _simplify_values(
    problem: PolynomialProblem, rule: Rule, old_values: list[Fraction], new_values: list[Fraction]
) -> list[Number]:
    """Round `new_values` where they differ from `old_values`, if that still dominates `rule`."""
    changed_outcomes = [x for x, value in enumerate(new_values) if value != old_values[x]]

    def substitute_values(values: list[Fraction]) -> list[Number]:
        replacements = dict(zip(changed_outcomes, values, strict=True))
        return [
            replacements.get(x, round_to_mode(v, problem.exact)) for x, v in enumerate(old_values)
        ]

    values = [new_values[x] for x in changed_outcomes]
    if problem.actions is None and len(old_values) <= _MAX_SIMPLIFIED_OUTCOMES:
        # Half of the step is strictly better inside (0, 1), so rounding it preserves dominance.
        midpoints = [(old_values[x] + new_values[x]) / 2 for x in changed_outcomes]
        pairs = zip(*map(generate_approximations, (values, midpoints)), strict=False)
        for candidate in map(substitute_values, chain.from_iterable(pairs)):
            if has_exact_dominance(problem, Rule.from_real_actions(rule.outcomes, candidate), rule):
                return candidate
    return substitute_values(values)


def _reduce_denominators(
    problem: PolynomialProblem, rule: Rule, old_values: list[Fraction], new_values: Sequence[Number]
) -> Sequence[Number]:
    """Return `new_values`, or dominating values near `old_values` with smaller denominators."""
    if not problem.exact or problem.actions is not None or len(old_values) > _MAX_SEARCHED_OUTCOMES:
        return new_values
    if (max_denominator := get_max_denominator(map(Fraction, new_values))) <= SHORT_DENOMINATOR:
        return new_values
    with suppress(UnsupportedError):
        descent = decide_by_reduction(
            problem, Rule.from_real_actions(rule.outcomes, old_values)
        ).descent
        if descent is not None and get_max_denominator(descent.rule) < max_denominator:
            return list(descent.rule)
    return new_values


def _check_johnson_form(problem: PolynomialProblem, rule: Rule, means: list[Fraction]) -> _Decision:
    """Test the conditions of Johnson's form in turn on `rule`, whose mean actions are `means`."""
    exact, tolerance = problem.exact, problem.tolerance
    clipped_means = list(map(_clip_value, means))
    values, clipped_values = (
        [round_to_mode(v, exact) for v in row] for row in (means, clipped_means)
    )
    if rule.randomized:
        is_allowed = problem.actions is None or all(v in problem.actions for v in clipped_values)
        return _Decision(JohnsonViolation("randomized"), clipped_values if is_allowed else values)
    exceeds_one = compare_numbers(max(values), 1, tolerance) > 0
    if min(means) < 0 or exceeds_one:
        is_sensitive = min(values) > -tolerance and not exceeds_one
        return _Decision(JohnsonViolation("out_of_range"), clipped_values, is_sensitive)
    for x, (left, right) in enumerate(pairwise(values)):
        if compare_numbers(left, right, tolerance) > 0:
            values = _simplify_values(
                problem, rule, clipped_means, _contract_decreasing_pair(clipped_means, x)
            )
            witness_values = _reduce_denominators(problem, rule, clipped_means, values)
            return _Decision(JohnsonViolation("decreasing", x), witness_values)
    monotone_means = list(accumulate(clipped_means, max))
    form, remedy = JohnsonForm(monotone_means), "Give the binomial finitely many thetas."
    description = "outcomes with a value inside (0, 1)"
    limits.require_within_limit(form.s - form.r - 1, limits.MOMENTS, description, remedy)
    moments = form.compute_odds_moments()
    square, margin = find_separating_polynomial(moments, exact, tolerance)
    if square is None:
        return _Decision(form, None, margin < tolerance or monotone_means != means)
    # The values are exact in float mode too, since rounding could cancel the step.
    estimates = [
        _clip_value(convert_from_flint(v)) for v in _take_descent_step(form, moments, square)
    ]
    values = [*monotone_means[: form.r + 1], *estimates, *monotone_means[form.s :]]
    witness_values = _reduce_denominators(problem, rule, monotone_means, values)
    return _Decision(JohnsonViolation("invalid_moments"), witness_values)


def _is_johnson_problem(problem: PolynomialProblem) -> bool:
    """Test for the binomial on [0, 1], and (a − θ)² times a weight that has finitely many zeros."""
    loss = problem.loss.estimation
    if (
        not isinstance(problem.model, Binomial)
        or loss is None
        or loss.slopes
        or loss.action_dimension
    ):
        return False
    theta = RationalFunction.from_polynomial(get_ring(1).gen(0))
    return all(piece.targets == (theta,) and piece.weight for piece in loss.pieces)


def decide_by_johnson(
    problem: PolynomialProblem, rule: Rule, among: RuleClass, *, has_prior: bool
) -> Admissibility | None:
    """Apply Johnson's theorem, if it applies and its dominating rule has only allowed actions.

    If `has_prior`, `rule` is known to be Bayes for a prior of full support, among the actions.
    """
    if not _is_johnson_problem(problem):
        return None
    means = compute_mean_rows(rule)[:, 0].tolist()
    if has_prior and problem.loss.is_standard and problem.actions is None:
        return Admissibility(problem, rule, among, None, None, True, False, JohnsonForm(means))
    evidence, values, is_sensitive = _check_johnson_form(problem, rule, means)
    witness = None if values is None else Rule.from_real_actions(rule.outcomes, values)
    if witness is not None and (actions := problem.actions or problem.loss.action_bounds):
        if not all(action in actions for action in witness):
            return None
        witness = problem.rule(witness)
    return Admissibility(problem, rule, among, witness, None, problem.exact, is_sensitive, evidence)
