"""The integrals ∫ L(θ, a)·P_θ(x) π(dθ) in a polynomial model, and their minimisers.

Each is P_π(x) times the posterior risk of the action a at the outcome x.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import cast

from finitedecision import limits
from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.closed_forms import (
    ClosedForm,
    Exact,
    convert_to_exact,
    has_pole,
    is_infinite,
    is_zero,
    split_poles,
    sum_exact,
)
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import Label, Number, Real
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.rational import RationalFunction, find_common_denominator
from finitedecision.polynomials.signs import decide_nonnegative_polynomial
from finitedecision.problem.losses.pieces import LossPiece
from finitedecision.problem.losses.polynomial import (
    PolynomialEstimationLoss,
    PolynomialLoss,
    PolynomialTableLoss,
)
from finitedecision.problem.priors.measures import Measure, PiecewiseIntegrand
from finitedecision.problem.priors.weighted_quantiles import QuantileRisk, TargetPiece
from finitedecision.problem.rules.finite import Rule
from finitedecision.progress import track_progress

_MAX_POSTERIOR_RISKS = 2_000_000

type Estimate = tuple[Exact, ...]
"""The coordinates of a real action."""


def read_estimate(action: Label) -> Estimate:
    """Return the coordinates of a real `action`, with floats at their binary values."""
    return tuple(map(convert_to_exact, flatten_value(action)))


def sum_risks(risks: Iterable[Real]) -> Real:
    """Sum `risks`, each of which is exact or +∞."""
    terms = list(risks)
    return math.inf if any(map(is_infinite, terms)) else sum_exact(cast("list[Exact]", terms))


def _resolve_poles(integral: Exact) -> Real:
    """Return the `integral` of a nonnegative function, which is +∞ if it has a pole."""
    return math.inf if has_pole(integral) else integral


def _resolve_signed_poles(integral: Exact, piece: LossPiece, action_indices: Iterable[int]) -> Real:
    """Return the `integral` of a loss, or +∞ if the loss tends to +∞ at each of its poles."""
    if not (terms := split_poles(integral)):
        return integral
    if piece.cell.dimension == 1:
        ordered_terms = sorted(terms.items(), key=lambda item: max(p.order for p in item[0]))
        leading_terms = {pole.location: value for poles, value in ordered_terms for pole in poles}
        is_positive = all(value > 0 for value in leading_terms.values())
    else:
        numerators = (piece.numerators[index] for index in action_indices)
        is_positive = all(decide_nonnegative_polynomial(p, piece.cell).holds for p in numerators)
    if not is_positive:
        raise UnsupportedError(
            "the expected loss diverges where the loss is negative, so it may be −∞ or undefined: "
            "use a prior that vanishes faster at the pole of the loss"
        )
    return math.inf


@dataclass(frozen=True, eq=False)
class JointRisks[L: PolynomialLoss = PolynomialLoss](ABC):
    """The integrals of `loss` against `joint`, at each outcome. They are exact, or +∞."""

    joint: Measure
    loss: L

    @abstractmethod
    def _compute_entry(self, rule: Rule, outcome_index: int, action_index: int) -> Real:
        """Return the integral for the action of `rule` at `action_index`."""

    @property
    @abstractmethod
    def minima(self) -> Sequence[Real]:
        """The infimum over the actions, at each outcome."""

    @abstractmethod
    def compute_perfect_risk(self) -> Real:
        """Integrate the infimum of the loss over the actions. `joint` must have one outcome."""

    def compute_rule_risk(self, rule: Rule) -> Real:
        """Return the Bayes risk of `rule`."""
        terms: list[Real] = []
        with track_progress("Integrating", "outcomes") as advance:
            for x in range(len(rule)):
                mixture = rule.get_mixture(x).items()
                terms += (self._compute_entry(rule, x, a) * Fraction(p) for a, p in mixture)
                advance(1)
        return sum_risks(terms)


class TableRisks(JointRisks[PolynomialTableLoss]):
    """The integrals for finitely many actions."""

    @cached_property
    def columns(self) -> list[Sequence[Real]]:
        """The integrals, by action and outcome."""
        joint, loss = self.joint, self.loss
        count = joint.outcome_count * len(loss.actions)
        limits.require_within_limit(count, _MAX_POSTERIOR_RISKS, "terms of the posterior risks")
        if loss.estimation:
            risks = build_estimation_risks(joint, loss.estimation)
            return list(map(risks.compute_risks, loss.action_values))
        tables = []
        with track_progress("Integrating", "pieces") as advance:
            for piece in loss.pieces:
                table = enumerate(joint.integrate(*piece))
                tables.append(
                    [[_resolve_signed_poles(v, piece, [a]) for v in row] for a, row in table]
                )
                advance(1)
        return [list(map(sum_risks, zip(*rows, strict=True))) for rows in zip(*tables, strict=True)]

    def _compute_entry(self, rule: Rule, outcome_index: int, action_index: int) -> Real:
        return self.columns[action_index][outcome_index]

    @cached_property
    def minima(self) -> Sequence[Real]:
        return list(map(min, zip(*self.columns, strict=True)))

    def compute_perfect_risk(self) -> Real:
        terms = []
        for piece in self.loss.pieces:
            cell, numerators, denominator = piece
            integrand = PiecewiseIntegrand(cell, numerators, numerators, denominator)
            (integral,) = self.joint.integrate_piecewise(integrand)
            terms.append(_resolve_signed_poles(integral, piece, range(len(numerators))))
        return sum_risks(terms)


class EstimationRisks(JointRisks[PolynomialEstimationLoss]):
    """The integrals for real actions, which are convex in the action."""

    @property
    @abstractmethod
    def total_weights(self) -> Sequence[Exact]:
        """The integral of w(θ) at each outcome, which may have a pole."""

    @abstractmethod
    def compute_risk(self, outcome_index: int, action: Estimate) -> Real:
        """Return the integral for one outcome and one action."""

    @abstractmethod
    def _find_minimizers(self, outcome_index: int) -> tuple[Estimate, Estimate] | None:
        """Return the endpoints of the unconstrained minimisers, or None if no risk is finite."""

    def compute_risks(self, action: Estimate) -> Sequence[Real]:
        """Return the integral for `action` at each outcome."""
        return [self.compute_risk(x, action) for x in range(self.joint.outcome_count)]

    def _compute_entry(self, rule: Rule, outcome_index: int, action_index: int) -> Real:
        return self.compute_risk(outcome_index, read_estimate(rule.actions[action_index]))

    def _clip(self, action: Estimate) -> Estimate:
        if (bounds := self.loss.action_bounds) is None:
            return action
        return (convert_to_exact(min(max(action[0], bounds.low), bounds.high)),)

    def _generate_minimizers(self) -> Iterator[tuple[Estimate, Estimate] | None]:
        bounds = self.loss.action_bounds
        with track_progress("Minimising", "outcomes") as advance:
            for x, weight in enumerate(self.total_weights):
                endpoints = None if is_zero(weight) else self._find_minimizers(x)
                # With an infinite weight, every other action has infinite risk.
                is_excluded = (
                    endpoints and bounds and has_pole(weight) and endpoints[0][0] not in bounds
                )
                yield (
                    (self._clip(endpoints[0]), self._clip(endpoints[1]))
                    if endpoints and not is_excluded
                    else None
                )
                advance(1)

    @cached_property
    def minimizers(self) -> list[tuple[Estimate, Estimate] | None]:
        """The optimal set's endpoints in the closure of the actions, or None if all tie."""
        return list(self._generate_minimizers())

    @cached_property
    def minima(self) -> Sequence[Real]:
        pairs = enumerate(zip(self.minimizers, self.total_weights, strict=True))
        return [
            self.compute_risk(x, endpoints[0])
            if endpoints
            else Fraction(0)
            if is_zero(weight)
            else math.inf
            for x, (endpoints, weight) in pairs
        ]

    def compute_perfect_risk(self) -> Real:
        terms, one = [], self.joint.one
        for side, bound in enumerate(self.loss.action_bounds or ()):
            for cell, (g,), w in self.loss.pieces if abs(bound) != math.inf else ():
                offset = g.numerator - g.denominator * convert_to_flint(
                    Fraction(cast(Number, bound))
                )
                distance = RationalFunction(offset if side else -offset, g.denominator)
                slope = convert_to_flint(self.loss.slopes[1 - side] if self.loss.slopes else 1)
                loss = w * distance ** (1 if self.loss.slopes else 2)
                keys, numerators = (0 * one, -distance.numerator), (0 * one, loss.numerator * slope)
                integrand = PiecewiseIntegrand(cell, keys, numerators, loss.denominator)
                terms.append(_resolve_poles(self.joint.integrate_piecewise(integrand)[0]))
        return sum_risks(terms)


class _SquaredRisks(EstimationRisks):
    @cached_property
    def _moments(self) -> list[Sequence[Exact]]:
        """The integrals of w, of w·‖g‖², and of w·g in each coordinate, by outcome."""
        tables = []
        for cell, targets, weight in self.loss.pieces:
            products = [weight * target for target in targets]
            first, *squares = (p * target for p, target in zip(products, targets, strict=True))
            functions = [weight, sum(squares, first), *products]
            tables.append(
                self.joint.integrate(cell, *find_common_denominator(functions, cell.interior_point))
            )
        return [list(map(sum_exact, zip(*rows, strict=True))) for rows in zip(*tables, strict=True)]

    @property
    def total_weights(self) -> Sequence[Exact]:
        return self._moments[0]

    def compute_risk(self, outcome_index: int, action: Estimate) -> Real:
        weight, square, *moments = (row[outcome_index] for row in self._moments)
        is_closed_form = all(isinstance(a, (Fraction, ClosedForm)) for a in action)
        if not is_closed_form and (has_pole(weight) or has_pole(square)):
            return math.inf  # The poles cancel for one action at most, and it is a closed form.
        terms = (a * (weight * a - 2 * moment) for a, moment in zip(action, moments, strict=True))
        return _resolve_poles(sum_exact([square, *cast("Iterator[Exact]", terms)]))

    def _find_minimizers(self, outcome_index: int) -> tuple[Estimate, Estimate] | None:
        weight, square, *moments = (row[outcome_index] for row in self._moments)
        if poles := split_poles(weight):  # The risk is finite only if its poles cancel.
            key, weight = next(iter(poles.items()))
            moments = [split_poles(moment).get(key, Fraction(0)) for moment in moments]
        elif has_pole(square):
            return None
        action = cast(Estimate, tuple(moment / weight for moment in moments))
        return (
            None
            if poles and is_infinite(self.compute_risk(outcome_index, action))
            else (action, action)
        )


class _QuantileRisks(EstimationRisks):
    @cached_property
    def _risk(self) -> QuantileRisk:
        pieces = [TargetPiece(cell, target, weight) for cell, (target,), weight in self.loss.pieces]
        return QuantileRisk(self.joint, pieces, cast("tuple[Fraction, Fraction]", self.loss.slopes))

    @property
    def total_weights(self) -> Sequence[Exact]:
        return self._risk.total_weights

    def compute_risk(self, outcome_index: int, action: Estimate) -> Real:
        return _resolve_poles(self._risk.compute_risk(outcome_index, action[0]))

    def compute_risks(self, action: Estimate) -> Sequence[Real]:
        return list(map(_resolve_poles, self._risk.compute_risks(cast(Fraction, action[0]))))

    def _find_minimizers(self, outcome_index: int) -> tuple[Estimate, Estimate] | None:
        endpoints = self._risk.find_minimizers(outcome_index)
        return endpoints and ((endpoints[0],), (endpoints[1],))


def build_estimation_risks(joint: Measure, loss: PolynomialEstimationLoss) -> EstimationRisks:
    """Return the integrals of squared, absolute or quantile `loss`."""
    return _QuantileRisks(joint, loss) if loss.slopes else _SquaredRisks(joint, loss)


def build_joint_risks(joint: Measure, loss: PolynomialLoss) -> TableRisks | EstimationRisks:
    """Return the integrals of `loss`, whose minimisers must be computable."""
    if isinstance(loss, PolynomialTableLoss):
        return TableRisks(joint, loss)
    if isinstance(loss, PolynomialEstimationLoss):
        return build_estimation_risks(joint, loss)
    raise UnsupportedError(
        f"with real actions, {loss.title} is not supported for this model and prior: use "
        "squared_error(), absolute_error() or quantile_loss(), or give finitely many actions=[…]"
        + (" and a prior on finitely many points" if loss.refusal else "")
    )


def integrate_rule_loss(joint: Measure, loss: PolynomialLoss, rule: Rule) -> Real:
    """Return the integral of the loss of `rule` against `joint`."""
    return build_joint_risks(joint, loss.tabulate(rule.actions)).compute_rule_risk(rule)
