"""Risks, regrets and differences of risks of a polynomial problem, as expectation functions."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_array, convert_to_flint
from finitedecision.arithmetic.types import NumberArray
from finitedecision.containers.regions import Interval
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.expectations import (
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
)
from finitedecision.polynomials.rational import find_common_denominator
from finitedecision.problem.losses.base import list_finite_endpoints
from finitedecision.problem.losses.pieces import EstimationPiece, LossPiece
from finitedecision.problem.losses.polynomial import (
    PolynomialEstimationLoss,
    PolynomialLoss,
    PolynomialTableLoss,
)
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.risk.signed_rules import SignedRule, combine_rules
lazy from finitedecision.polynomials.signs import decide_nonnegative_polynomial


def _build_table_piece(piece: LossPiece, rule: SignedRule) -> ExpectationPiece:
    """Return one term for each action of `rule`, or for each monomial if those are fewer."""
    cell, numerators, denominator = piece
    used_actions = np.unique(rule.action_indices).tolist()
    monomials = sorted({exponents for a in used_actions for exponents in numerators[a].monoms()})
    terms = []
    if len(monomials) < len(used_actions):
        for exponents in monomials:
            values = (convert_from_flint(numerator[exponents]) for numerator in numerators)
            means = rule.compute_mean(convert_to_array(values, rule.exact))
            terms.append(ExpectationTerm(denominator.context().from_dict({exponents: 1}), means))
    else:
        for action in used_actions:
            entries = rule.select_entries(rule.action_indices == action)
            terms.append(
                ExpectationTerm(numerators[action], entries.sum_by_outcome(entries.masses))
            )
    zero_term = ExpectationTerm(0 * denominator, rule.sum_by_outcome(0 * rule.masses))
    return ExpectationPiece(cell, tuple(terms) or (zero_term,), denominator)


def _generate_squared_pieces(
    pieces: Sequence[EstimationPiece], rule: SignedRule
) -> Iterator[ExpectationPiece]:
    """Yield w·(‖g‖²·E[1] − 2·g·E[a] + E[‖a‖²]) on each of `pieces`."""
    estimates = rule.list_estimates()
    means = list(map(rule.compute_mean, estimates))
    mean_squares = rule.compute_mean(np.sum([a * a for a in estimates], axis=0))
    totals = rule.sum_by_outcome(rule.masses)
    for cell, targets, weight in pieces:
        numerators, scale = find_common_denominator(targets, cell.interior_point)
        w = weight.numerator
        terms = (
            ExpectationTerm(w * sum(g * g for g in numerators), totals),
            *(
                ExpectationTerm(-2 * w * g * scale, m)
                for g, m in zip(numerators, means, strict=True)
            ),
            ExpectationTerm(w * scale**2, mean_squares),
        )
        yield ExpectationPiece(cell, terms, weight.denominator * scale**2)


def _generate_threshold_pieces(
    pieces: Sequence[EstimationPiece],
    slopes: tuple[Fraction, Fraction],
    rule: SignedRule,
    is_disjoint: bool,
) -> Iterator[ExpectationPiece]:
    """Yield the risk of a piecewise linear loss where `count` actions are at most g(θ).

    Unless `is_disjoint`, each formula is yielded on the entire cell, and the risk is their maximum.
    """
    groups, (below, above) = rule.group_by_estimate(), convert_to_array(slopes, rule.exact)
    size = len(pieces) * len(groups) * rule.outcome_count
    limits.require_within_limit(size, limits.CELLS, "outcomes times distinct actions of the rule")
    (estimates,) = rule.list_estimates()
    sums = [(rule.sum_by_outcome(rule.masses * -above), rule.compute_mean(estimates * -above))]
    for group in groups.values():
        masses, moments = (array.copy() for array in sums[-1])
        increments: NumberArray = group.masses * (below + above)
        moment_increments: NumberArray = increments * estimates[group.action_indices]
        np.add.at(masses, group.outcome_indices, increments)
        np.add.at(moments, group.outcome_indices, moment_increments)
        sums.append((masses, moments))
    for piece in pieces:
        (target,), weight = piece.targets, piece.weight
        coefficients = weight.numerator * target.numerator, -weight.numerator * target.denominator
        cells = [(piece.cell, count) for count in range(len(sums))]
        for cell, count in piece.split_at_thresholds(list(groups)) if is_disjoint else cells:
            terms = tuple(map(ExpectationTerm, coefficients, sums[count]))
            yield ExpectationPiece(cell, terms, weight.denominator * target.denominator)


def _generate_estimation_pieces(
    loss: PolynomialEstimationLoss,
    pieces: Sequence[EstimationPiece],
    rule: SignedRule,
    is_disjoint: bool,
) -> Iterator[ExpectationPiece]:
    if loss.slopes:
        return _generate_threshold_pieces(pieces, loss.slopes, rule, is_disjoint)
    return _generate_squared_pieces(pieces, rule)


def build_expectation_pieces(
    loss: PolynomialLoss, rule: SignedRule, is_disjoint: bool
) -> Iterator[ExpectationPiece]:
    """Yield the risk of `rule`. Unless `is_disjoint`, its masses must not be negative."""
    loss = loss.tabulate(rule.actions)
    if estimation := loss.estimation:
        return _generate_estimation_pieces(estimation, estimation.pieces, rule, is_disjoint)
    assert isinstance(loss, PolynomialTableLoss)
    return (_build_table_piece(piece, rule) for piece in loss.pieces)


def _is_within_bounds(piece: EstimationPiece, bounds: Interval) -> bool:
    """Return whether g(θ) is in the closure of `bounds` on the cell of `piece`."""
    (target,) = piece.targets
    signs = [sign for sign, x in zip((1, -1), bounds, strict=True) if abs(x) != math.inf]
    slacks = (
        sign * (target.numerator - target.denominator * convert_to_flint(endpoint))
        for sign, endpoint in zip(signs, list_finite_endpoints(bounds), strict=True)
    )
    return all(decide_nonnegative_polynomial(slack, piece.cell).holds for slack in slacks)


def _generate_regret_pieces(loss: PolynomialLoss, rule: SignedRule) -> Iterator[ExpectationPiece]:
    """Yield R(θ, `rule`) − inf L(θ, ·)."""
    if loss.actions:
        for action in loss.actions:
            yield from build_expectation_pieces(loss, rule.subtract_action(action), True)
        return
    if not isinstance(loss, PolynomialEstimationLoss):
        raise UnsupportedError(
            f"with real actions, the regret of {loss.title} is not supported: give the problem "
            "finitely many actions=[…]"
        )
    for piece in loss.pieces:
        if not loss.action_bounds or _is_within_bounds(piece, loss.action_bounds):
            yield from _generate_estimation_pieces(loss, [piece], rule, False)
            continue
        (low, high), endpoints = loss.action_bounds, list_finite_endpoints(loss.action_bounds)
        for cell, _ in piece.split_at_thresholds(endpoints):
            target = piece.targets[0].evaluate(cell.interior_point)
            is_clipped = not low <= target <= high
            best_action = endpoints[0 if target < low else -1]
            entries = rule.subtract_action(best_action) if is_clipped else rule
            subpieces = [piece._replace(cell=cell)]
            yield from _generate_estimation_pieces(loss, subpieces, entries, is_clipped)


def build_risk_function(
    problem: PolynomialProblem, rule: Rule, *, regret: bool = False, exact: bool = True
) -> ExpectationFunction:
    """Return R(θ, `rule`), minus inf L(θ, ·) if `regret`. Values are floats unless `exact`.

    Pieces overlap for a regret with finitely many actions, and for absolute or quantile loss.
    """
    loss, entries = problem.loss, SignedRule.from_rule(rule, exact)
    if regret:
        pieces = _generate_regret_pieces(loss, entries)
    else:
        pieces = build_expectation_pieces(loss, entries, False)
    return ExpectationFunction(problem.model.polynomial_likelihood, tuple(pieces))


def build_risk_difference(problem: PolynomialProblem, a: Rule, b: Rule) -> ExpectationFunction:
    """Return R(θ, `a`) − R(θ, `b`) on disjoint cells, or raise if a boundary would be curved."""
    pieces = build_expectation_pieces(problem.loss, combine_rules(a, b), True)
    return ExpectationFunction(problem.model.polynomial_likelihood, tuple(pieces))
