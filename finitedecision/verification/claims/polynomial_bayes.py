"""Claim "bayes" on a polytope: the Bayes risk and all the Bayes rules of a prior.

With real actions, the integral of the loss at an outcome is convex in the action. So the signs of
its one-sided derivatives prove that a set of actions is the set of its minimisers.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from fractions import Fraction
from itertools import product

from finitedecision.verification.arithmetic import INFINITY, ONE, ZERO, compare_sums
from finitedecision.verification.budget import charge_steps
from finitedecision.verification.cells import charge_fractions, map_chart_point
from finitedecision.verification.dispatch import register_polynomial_claim
from finitedecision.verification.errors import CertificateError, require
from finitedecision.verification.expectations import BinomialFactor
from finitedecision.verification.formatting import format_fractions, format_items, format_ratio
from finitedecision.verification.multivariate import MultiPolynomial, Point, sum_multipolynomials
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_fields,
    parse_fractions,
    parse_list,
    parse_ratio,
)
from finitedecision.verification.polynomial_formatting import format_point
from finitedecision.verification.polynomial_problems import PolynomialProblem
from finitedecision.verification.prior_integrals import PriorComponent, PriorIntegrals
from finitedecision.verification.problems import RULE_CLASSES

OutcomeVerdict = tuple[int | None, Fraction, Fraction, str]
"""The number of optimal actions (None for a continuum), bounds on their risk, and their text."""


def sum_integrals(
    terms: list[tuple[PriorIntegrals, dict[int, Fraction]]], x: int
) -> Fraction | None:
    values = [integrals.evaluate(x, coefficients) for integrals, coefficients in terms]
    return None if None in values else sum(filter(None, values), ZERO)


class JointLoss:
    """The integrals of L(θ, a)·P_θ(x) under a prior. None is a divergent integral."""

    def __init__(self, problem: PolynomialProblem, components: list[PriorComponent]) -> None:
        self.problem, self.components = problem, components
        self.pieces: list[PriorIntegrals] = []
        self.sides: dict[tuple[Fraction, bool], list[tuple[PriorIntegrals, Fraction]]] = {}
        for cell, functions, scale, w, weight_denominator in problem.pieces:
            basis, denominator = functions, scale
            if problem.loss:  # w, and for squared error also w·‖g‖² and w·g.
                basis, denominator = [w], weight_denominator
            if problem.loss and problem.loss.is_squared:
                norm = sum_multipolynomials(cell.dimension, (g * g for g in functions))
                basis = [w * scale * scale, w * norm, *(w * scale * g for g in functions)]
                denominator *= scale * scale
            self.pieces.append(
                PriorIntegrals(components, problem.likelihood, cell, basis, denominator)
            )
        self.knots = (
            sorted(self.find_knots()) if problem.loss and not problem.loss.is_squared else []
        )

    def find_knots(self) -> set[Fraction]:
        """Return values of the target between which each derivative is analytic."""
        knots, corners = set(), list(product((ZERO, ONE), repeat=self.problem.dimension))
        for piece, component in product(self.problem.pieces, self.components):
            is_affine = piece.has_affine_levels and not any(piece.denominator.degrees)
            require(is_affine or component.point, "problem.loss", "expected an affine target")
            for chart in component.cell.intersect(piece.cell.half_spaces).charts:
                for point in {map_chart_point(chart, corner) for corner in corners}:
                    divisor = piece.denominator.evaluate(point)
                    require(divisor, component.path, "the target has a pole at this point")
                    knots.add(piece.numerators[0].evaluate(point) / divisor)
        return knots

    def get_sides(self, level: Fraction, is_left: bool) -> list[tuple[PriorIntegrals, Fraction]]:
        """Return the integrals of w and w·g on each side of g = `level`, with the slope there."""
        if (level, is_left) not in self.sides:
            assert self.problem.loss
            (under, over), total = self.problem.loss.slopes
            self.sides[level, is_left] = sides = []
            for piece in self.problem.pieces:
                cell, (g,), scale, w, weight_denominator = piece
                upper = piece.get_level_half_space(level)._replace(is_strict=not is_left)
                for half_space, slope in (upper, -under), (upper.negate(), over):
                    arguments = (
                        cell.intersect([half_space]),
                        [w * scale, w * g],
                        weight_denominator * scale,
                    )
                    sides.append(
                        (
                            PriorIntegrals(self.components, self.problem.likelihood, *arguments),
                            Fraction(slope, total),
                        )
                    )
        return self.sides[level, is_left]

    def combine_pieces(self, x: int, coefficients: dict[int, Fraction]) -> Fraction | None:
        return sum_integrals([(piece, coefficients) for piece in self.pieces], x)

    def compute_risk(self, x: int, estimate: Point) -> Fraction | None:
        assert self.problem.loss
        charge_fractions(3, estimate)
        if self.problem.loss.is_squared:
            coefficients = {0: sum((a * a for a in estimate), ZERO), 1: ONE}
            return self.combine_pieces(
                x, coefficients | {2 + i: -2 * a for i, a in enumerate(estimate)}
            )
        sides = self.get_sides(estimate[0], False)
        return sum_integrals([(side, {0: s * estimate[0], 1: -s}) for side, s in sides], x)

    def compute_derivative(
        self, x: int, axis: int, action: Fraction, is_left: bool = False
    ) -> Fraction:
        """Return a one-sided derivative of the risk. The integral of the weight must be finite."""
        assert self.problem.loss
        if self.problem.loss.is_squared:
            value = self.combine_pieces(x, {0: 2 * action, 2 + axis: -2 * ONE})
        else:
            value = sum_integrals(
                [(side, {0: s}) for side, s in self.get_sides(action, is_left)], x
            )
        return require_finite_integral(value)


def require_finite_integral(value: Fraction | None) -> Fraction:
    if value is None:
        raise CertificateError("claim.prior: an integral diverges, which is not supported here")
    return value


def check_finite_actions(joint: JointLoss, x: int, data: object, path: str) -> OutcomeVerdict:
    problem = joint.problem
    if problem.loss:  # The loss is not negative, so a divergent risk is +∞.
        risks = [joint.compute_risk(x, estimate) for estimate in problem.estimates]
    else:
        actions = range(len(problem.action_labels))
        risks = [require_finite_integral(joint.combine_pieces(x, {a: ONE})) for a in actions]
    least = require_finite_integral(min((r for r in risks if r is not None), default=None))
    indices = [index for index, risk in enumerate(risks) if risk == least]
    is_equal = parse_list(data, path) == indices and {type(i) for i in parse_list(data, path)} == {
        int
    }
    require(is_equal, path, f"expected the actions {format_items(indices)}")
    return len(indices), least, least, problem.format_action((indices[0], 1))


def require_minimizers(
    joint: JointLoss, x: int, axis: int, low: Fraction, high: Fraction, path: str
) -> None:
    """Require that [`low`, `high`] is the optimal set within the closure of the actions.

    Between knots the derivative is constant or strictly increasing, so one sign on each side
    shows that the set extends no further.
    """
    bounds, knots = joint.problem.action_bounds, joint.knots
    previous_knot = max(knots[: bisect_left(knots, low)][-1:], default=low - 2)
    next_knot = min(knots[bisect_right(knots, high) :][:1], default=high + 2)
    is_optimal = low == high or not (
        joint.compute_derivative(x, axis, low) or joint.compute_derivative(x, axis, high, True)
    )
    for end, bound, knot, sign in (
        (low, bounds.low, previous_knot, -1),
        (high, bounds.high, next_knot, 1),
    ):
        if end != bound:
            slope = sign * joint.compute_derivative(x, axis, end, sign < 0)
            is_optimal &= slope > 0 or (
                slope == 0 and sign * joint.compute_derivative(x, axis, (end + knot) / 2) > 0
            )
    require(is_optimal, path, "these are not the optimal actions")


def check_enclosed_action(joint: JointLoss, x: int, data: object, path: str) -> OutcomeVerdict:
    """Check that the only optimal action is between two numbers, and bound its risk."""
    low, high = parse_fractions(parse_fields(data, path, "between")[0], f"{path}.between", 2)
    require(joint.combine_pieces(x, {0: ONE}), path, "expected a positive and finite weight")
    is_inside = low < high and all(map(joint.problem.action_bounds.contains_action, (low, high)))
    is_analytic = bisect_right(joint.knots, low) == bisect_left(joint.knots, high)
    require(is_inside and is_analytic, path, "expected actions without a knot between them")
    require(len(joint.problem.pieces[0].numerators) == 1, path, "expected a scalar target")
    slope = joint.compute_derivative(x, 0, low)
    require(
        slope < 0 < joint.compute_derivative(x, 0, high, True), path, "no optimal action is here"
    )
    risk = require_finite_integral(joint.compute_risk(x, (low,)))
    return (
        1,
        risk + slope * (high - low),
        risk,
        f"between {format_fractions(low)} and {format_fractions(high)}",
    )


def check_real_actions(joint: JointLoss, x: int, data: object, path: str) -> OutcomeVerdict:
    if isinstance(data, dict):
        return check_enclosed_action(joint, x, data, path)
    bounds, weight = joint.problem.action_bounds, joint.combine_pieces(x, {0: ONE})
    if data is None:
        is_interval = bounds.low is None or bounds.low != bounds.high
        require(weight == 0 and is_interval, path, "not every action is optimal")
        return None, ZERO, ZERO, "any"
    entries = parse_list(data, path, len(joint.problem.pieces[0].numerators))
    lows, highs = zip(*(parse_fractions(entry, path, 2) for entry in entries), strict=True)
    for axis, (low, high) in enumerate(zip(lows, highs, strict=True)):
        is_ordered = bounds.clip_action(low) == low <= high == bounds.clip_action(high)
        require(is_ordered, path, "expected an interval in the closure of the actions")
        if weight is None:  # Two actions of finite risk would make the weight integrable.
            require(low == high and bounds.contains_action(low), path, "expected one action")
        else:
            require_minimizers(joint, x, axis, low, high, path)
    risk = require_finite_integral(joint.compute_risk(x, lows))
    count = int(bounds.contains_action(lows[0])) if lows == highs else None
    return count, risk, risk, format_point(lows)


def list_possible_outcomes(problem: PolynomialProblem) -> list[bool]:
    """Return whether each outcome has positive probability at some θ. Θ has an interior."""
    masks = [
        [True] * f.outcome_count if isinstance(f, BinomialFactor) else list(map(bool, f.numerators))
        for f in problem.likelihood.factors
    ]
    charge_steps(problem.outcome_count)
    return list(map(all, product(*masks)))


@register_polynomial_claim("bayes")
def check_polynomial_bayes(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "prior", "risk", "count", "unique", "unique_predictive")
    raw_sets, raw_signs = parse_fields(witness, "witness", "optimal_actions", "signs")
    lower, upper = parse_fractions(claim["risk"], "claim.risk", 2)
    claimed_count = parse_ratio(claim["count"], "claim.count", allow_infinity=True)
    problem, entries = PolynomialProblem(data), parse_list(claim["prior"], "claim.prior")
    one = MultiPolynomial.from_constant(problem.dimension, 1)
    interior = (h._replace(is_strict=True) for h in problem.space.half_spaces)
    require(not problem.space.intersect(interior).is_empty, "problem.space", "expected an interior")
    sets = parse_list(raw_sets, "witness.optimal_actions", problem.outcome_count)
    signs = parse_list(raw_signs, "witness.signs", len(entries))
    components = [
        PriorComponent(e, f"claim.prior[{i}]", problem.space, signs[i])
        for i, e in enumerate(entries)
    ]
    predictive = PriorIntegrals(components, problem.likelihood, problem.space, [one], one)
    masses = [require_finite_integral(predictive.evaluate(x, {0: ONE})) for x in range(len(sets))]
    total_mass = compare_sums([mass.as_integer_ratio() for mass in masses], [(1, 1)])
    require(total_mass == 0, "claim.prior", "the total mass is not 1")
    joint = JointLoss(problem, components)
    check_outcome = check_finite_actions if problem.action_labels else check_real_actions
    verdicts = [
        check_outcome(joint, x, entry, f"witness.optimal_actions[{x}]")
        for x, entry in enumerate(sets)
    ]
    sizes, lows, highs, texts = zip(*verdicts, strict=True)
    for bound, values, sign in (lower, lows, 1), (upper, highs, -1):
        order = compare_sums([v.as_integer_ratio() for v in values], [bound.as_integer_ratio()])
        require(order * sign >= 0, "claim.risk", "the Bayes risk is not proved to be in this range")
    exists, powers = 0 not in sizes, (size**k for size, k in Counter(sizes).items() if size)
    count = (0, 1) if not exists else INFINITY if None in sizes else (math.prod(powers), 1)
    count_text = format_ratio(count)
    require(compare_sums([count], [claimed_count]) == 0, "claim.count", f"expected {count_text}")
    is_unique, is_unique_predictive = (
        parse_choice(
            claim[key],
            f"claim.{key}",
            exists and all(s == 1 for s, p in zip(sizes, mask, strict=True) if p),
        )
        for key, mask in (
            ("unique", list_possible_outcomes(problem)),
            ("unique_predictive", masses),
        )
    )
    risk_text = format_fractions(lower)
    if lower != upper:
        risk_text = f"between {risk_text} and {format_fractions(upper)}"
    prior_text = format_items(components, PriorComponent.format_measure)
    statement = (
        f"{problem.description}, the prior that is the sum of the measures {{{prior_text}}} "
        f"has Bayes risk {risk_text} among {RULE_CLASSES['all']}"
    )
    if not exists:
        return f"{statement}, as an infimum. No Bayes rule exists."
    rule_text = f" ({format_items(texts)})" if count == (1, 1) else ""
    return (
        f"{statement}. The number of non-randomised Bayes rules is {count_text}. The Bayes rule"
        f"{rule_text} is {'unique' if is_unique_predictive else 'not unique'} a.s. P_π, and "
        f"{'unique' if is_unique else 'not unique'} a.s. P_Θ."
    )
