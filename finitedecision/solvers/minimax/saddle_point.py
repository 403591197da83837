"""Saddle points under squared error with real actions.

The value may be irrational. The Bayes rule of an approximately least favourable prior bounds it
from both sides, in exact arithmetic. Rational reconstruction then tries to close the gap.
"""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.approximation import find_simplest_fraction
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.scaling import scale_rows_to_unit
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.errors import UnsupportedError
from finitedecision.optimize import concave
from finitedecision.optimize.engine import Solution, solve_program
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.program import DenseColumns, LinearProgram
from finitedecision.problem.prior_classes import AllPriors, PriorClass, PriorHull
from finitedecision.problem.problem import RealActionProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.least_favourable import (
    PriorChart,
    approximate_least_favourable_prior,
    build_prior_chart,
)
from finitedecision.solvers.admissibility.squared_error import solve_squared_admissibility
from finitedecision.solvers.minimax.bayes_objective import BayesRiskObjective
from finitedecision.solvers.risk.best_actions import compute_support_mask
from finitedecision.solvers.risk.finite import compute_risk_vector
from finitedecision.solvers.risk.posterior_means import (
    compute_posterior_mean_risk,
    compute_stepwise_means,
)

_logger = logging.getLogger(__name__)

_MAX_SMALL_CELLS = 200
"""A problem with more parameters × outcomes has its two bounds rounded outward."""
_SMALL_PROBLEM_DIGITS = 30
_LARGE_PROBLEM_DIGITS = 20
"""The gap is at most 10 to minus this power, both absolutely and relatively."""

_MAX_SUPPORTING_RANK = 40
"""A larger linear program for the prior of a reconstructed rule would dominate the run time."""
_RECONSTRUCTION_MARGIN = 50
"""A reconstructed denominator q is plausible if q² times the radius is below 1 over this."""

_FILTER_DENOMINATOR = 10**80
_MAX_DIGITS = 200
_MAX_ATTEMPTS = 4
_BARRIER_GUARD_DIGITS = 3


@dataclass(frozen=True, eq=False)
class SaddlePoint:
    """An exact rule and an exact prior, with the bounds on the minimax value that they prove.

    `value` and `lower` may be preset to short values that are rounded outward.
    """

    problem: RealActionProblem
    priors: PriorClass
    chart: PriorChart
    coordinates: ObjectArray
    actions: ObjectArray

    @cached_property
    def prior(self) -> ObjectArray:
        """The prior at `coordinates`."""
        return self.chart.compute_prior(self.coordinates)

    @cached_property
    def rule(self) -> Rule:
        """The rule that takes `actions`."""
        return Rule.from_real_actions(self.problem.outcomes, self.actions)

    @cached_property
    def risks(self) -> ObjectArray:
        """The risk of `rule` at each parameter."""
        return compute_risk_vector(self.problem, self.rule).array

    @cached_property
    def value(self) -> Fraction:
        """The maximum payoff of `rule`, which is the upper bound."""
        model, loss = self.problem.model, self.problem.loss
        priors, scale = self.priors, _FILTER_DENOMINATOR
        if not isinstance(priors, AllPriors) or all(a.denominator < scale for a in self.actions):
            return Fraction(priors.compute_max_risk(self.risks))
        # Exact risks have many digits, so filter the maximisers with a rounded rule.
        span = max(abs(loss.targets)) or 1
        risks = replace(self, actions=self.actions * scale // span * Fraction(span) / scale).risks
        rows = risks >= risks.max() - 10 * max(loss.weights) * span**2 / scale
        loss = replace(loss, targets=loss.targets[rows], weights=loss.weights[rows])
        return Fraction(loss.compute_risks(model.matrix.select_rows(rows), self.rule).max())

    @cached_property
    def lower(self) -> Fraction:
        """The minimum payoff under `prior`, which is the lower bound."""
        risk = compute_posterior_mean_risk(self.problem.model.matrix, self.problem.loss, self.prior)
        return Fraction(risk - self.coordinates @ self.chart.offsets)

    def optimize_supporting_prior(self) -> Solution:
        """Maximise the payoff of `rule` over the priors for which it is Bayes."""
        loss, chart, size = self.problem.loss, self.chart, len(self.coordinates)
        points, _ = clear_denominators(np.concatenate([loss.targets, self.actions]))
        errors = points[: len(loss.targets), None] - points[len(loss.targets) :]
        masses = self.problem.model.matrix.scale_rows(loss.weights)
        gradients = Matrix(masses.numerators * errors, masses.denominators)
        equations = np.column_stack(
            [
                chart.project_columns(gradients).get_entries().T,
                -gradients.combine_rows(chart.base).get_row(0),
            ]
        )
        numerators = Matrix.from_rows(equations).numerators
        equations = Matrix(numerators, scale_rows_to_unit(numerators)[1]).get_entries()
        indices = np.flatnonzero(chart.upper_bounds < (total := sum(chart.start)))
        bounds = (indices[:, None] == np.arange(size)).astype(int)
        rows = np.vstack([equations[:, :-1], np.ones((1, size), dtype=object), bounds])
        rhs = np.concatenate([equations[:, -1], [total], chart.upper_bounds[indices]])
        risks = Matrix.from_rows(self.risks[:, None])
        payoffs = chart.project_columns(risks).get_column(0) - chart.offsets
        costs = dict(enumerate(-payoffs / self.value))
        fixed_indices = size + np.arange(len(equations) + 1)
        columns = DenseColumns(Matrix.from_rows(rows))
        return solve_program(LinearProgram.from_blocks([columns], rhs, costs, fixed=fixed_indices))


def _reconstruct_fractions(values: ObjectArray, radius: Fraction) -> ObjectArray:
    """Return the simplest fraction within `radius` of each of `values`."""
    return convert_to_array(
        (find_simplest_fraction(v - radius, v + radius) for v in values), exact=True
    )


def _are_simple(values: ObjectArray, radius: Fraction) -> bool:
    """Test whether `values` are all within `radius` of simple fractions."""
    # A simple fraction is a convergent (Legendre), whose error is remainder / (b·denominator).
    p, q = radius.as_integer_ratio()
    for value in values.tolist():
        a, b = value.as_integer_ratio()
        denominator, previous_denominator, remainder, divisor = 1, 0, a % b, b
        while remainder * q > p * b * denominator:
            (quotient, remainder), divisor = divmod(divisor, remainder), remainder
            denominator, previous_denominator = (
                quotient * denominator + previous_denominator,
                denominator,
            )
        if denominator**2 * p * _RECONSTRUCTION_MARGIN >= q:
            return False
    return True


def _repair_coordinates(chart: PriorChart, coordinates: ObjectArray) -> bool:
    """Restore the sum of `coordinates` in place, and return whether they are within bounds."""
    index = np.minimum(coordinates, chart.upper_bounds - coordinates).argmax()
    coordinates[index] += sum(chart.start) - sum(coordinates)
    return bool(((coordinates >= 0) & (coordinates <= chart.upper_bounds)).all())


def _generate_bayes_completions(
    point: SaddlePoint, coordinates: ObjectArray, action_radius: Fraction
) -> Iterator[SaddlePoint]:
    """Generate admissible Bayes rules at `coordinates`, which differ only at null outcomes."""
    problem, prior = point.problem, point.chart.compute_prior(coordinates)
    means = compute_stepwise_means(problem.model.matrix, problem.loss, prior)
    yield replace(point, coordinates=coordinates, actions=means)
    support_mask = compute_support_mask(problem.model.matrix, prior * problem.loss.weights)
    if not support_mask.all():
        actions = np.where(
            support_mask, means, _reconstruct_fractions(point.actions, action_radius)
        )
        rounded_point = replace(point, coordinates=coordinates, actions=actions)
        is_optimal = rounded_point.value == rounded_point.lower
        if is_optimal and solve_squared_admissibility(problem, rounded_point.rule, "all"):
            yield rounded_point
        yield replace(rounded_point, actions=np.where(support_mask, means, point.actions))


def _generate_exact_candidates(
    point: SaddlePoint, objective: BayesRiskObjective, digits: int
) -> Iterator[SaddlePoint]:
    """Generate candidates near `point`, from a reconstructed prior or a reconstructed rule."""
    chart, likelihood = point.chart, point.problem.model.matrix
    float_coordinates = np.array([x.numerator / x.denominator for x in point.coordinates.tolist()])
    marginal = objective.estimate_marginal(float_coordinates)
    major_coordinates = point.coordinates[float_coordinates >= float_coordinates.max() / 2]
    major_actions = point.actions[marginal >= marginal.max() / 2]
    for radius in (Fraction(1, 10 ** (digits * k // 5)) for k in (2, 4)):
        action_radius = radius * objective.target_range
        if _are_simple(major_coordinates, radius) and _are_simple(point.coordinates, radius):
            coordinates = _reconstruct_fractions(point.coordinates, radius)
            if _repair_coordinates(chart, coordinates):
                yield from _generate_bayes_completions(point, coordinates, action_radius)
        if min(likelihood.shape) > _MAX_SUPPORTING_RANK or not _are_simple(
            major_actions, action_radius
        ):
            continue
        candidate = replace(point, actions=_reconstruct_fractions(point.actions, action_radius))
        if candidate.value <= point.value:
            optimum = candidate.optimize_supporting_prior()
            values = (optimum.values.get(j, Fraction(0)) for j in range(len(chart.start)))
            if optimum.is_feasible:
                coordinates = convert_to_array(values, True)
                yield from _generate_bayes_completions(point, coordinates, action_radius)


class _Accuracy(NamedTuple):
    """A permitted gap of 10^-`digits`, relative to the value or to any smaller `max_scale`."""

    digits: int
    max_scale: Fraction

    def compute_max_gap(self, lower: Fraction) -> Fraction:
        return min(lower, self.max_scale) / int(10**self.digits)

    def count_digits(self, max_value: Fraction) -> int:
        """Return enough significant digits for a value of at most `max_value`."""
        return self.digits + int(max_value / self.max_scale).bit_length() // 3


def _run_mixed_precision(
    problem: RealActionProblem,
    priors: PriorClass,
    objective: BayesRiskObjective,
    accuracy: _Accuracy,
) -> SaddlePoint | None:
    """Return a point whose gap is within `accuracy`, unless the floats fail."""
    _logger.debug("maximising the Bayes risk in mixed precision")
    chart = objective.chart
    objective.set_precision(accuracy.count_digits(objective.max_loss))

    max_gap = accuracy.compute_max_gap(accuracy.max_scale) // objective.unit

    def compute_max_gap(lower: int) -> int:
        return int(min(lower // 10**accuracy.digits, max_gap))

    numerators, denominator = objective.start
    start, upper_bounds = numerators.reshape(2, -1)
    bounds = concave.bound_maximum(objective, start, upper_bounds, denominator, compute_max_gap)
    if bounds is None:
        return None
    point = SaddlePoint(problem, priors, chart, *objective.compute_solution())
    if math.prod(problem.model.matrix.shape) > _MAX_SMALL_CELLS:
        vars(point).update(lower=bounds[0] * objective.unit, value=bounds[1] * objective.unit)
    elif isinstance(priors, AllPriors):
        vars(point).update(value=objective.compute_max_risk())
    return point


def _run_barrier_method(start: SaddlePoint, accuracy: _Accuracy) -> SaddlePoint:
    """Run the multiprecision method from `start`, doubling its precision until `accuracy` holds."""
    likelihood, loss, chart = start.problem.model.matrix, start.problem.loss, start.chart
    unit = find_simplest_fraction(start.lower, 2 * start.lower)
    for attempt in range(_MAX_ATTEMPTS):
        precision = accuracy.count_digits(start.value) + _BARRIER_GUARD_DIGITS << attempt
        _logger.debug("maximising the Bayes risk by the barrier method, to %d digits", precision)
        coordinates = approximate_least_favourable_prior(likelihood, loss, chart, unit, precision)
        min_slack = np.minimum(coordinates, chart.upper_bounds - coordinates).min()
        scale = 10**precision << int(1 / min_slack).bit_length()
        coordinates = coordinates * scale // 1 * Fraction(1, scale)
        if _repair_coordinates(chart, coordinates):
            actions = compute_stepwise_means(likelihood, loss, chart.compute_prior(coordinates))
            point = replace(start, coordinates=coordinates, actions=actions)
            if point.value - point.lower <= accuracy.compute_max_gap(point.lower):
                return point
    raise UnsupportedError(
        f"the bounds on the minimax value did not converge with {precision} digits: give the "
        "problem finitely many actions"
    )


def find_saddle_point(
    problem: RealActionProblem,
    priors: PriorClass,
    digits: int | None,
    relative_gap: Fraction | None = None,
) -> SaddlePoint:
    """Bound the value to `digits` digits; with None, to within 10⁻²⁰ and `relative_gap`."""
    likelihood, chart = problem.model.matrix, build_prior_chart(priors)
    if priors.is_singleton and not isinstance(priors, PriorHull):
        chart = build_prior_chart(PriorHull.from_priors(priors.interior_prior[None], exact=True))

    @cache
    def get_start() -> SaddlePoint:
        actions = compute_stepwise_means(likelihood, problem.loss, priors.interior_prior)
        return SaddlePoint(problem, priors, chart, chart.start, actions)

    is_small = math.prod(likelihood.shape) <= _MAX_SMALL_CELLS
    exact_digits, point = _SMALL_PROBLEM_DIGITS if is_small else _LARGE_PROBLEM_DIGITS, None
    if relative_gap:
        exact_digits = max(
            exact_digits,
            math.ceil(math.log10(relative_gap.denominator // relative_gap.numerator + 2)),
        )
        limits.require_within_limit(
            exact_digits, _MAX_DIGITS, "digits of relative_gap", "Pass a larger relative_gap."
        )
    with np.errstate(all="ignore"):
        objective = BayesRiskObjective(problem, priors, chart)
        accuracy = (
            _Accuracy(digits, objective.max_loss)
            if digits
            else _Accuracy(exact_digits, Fraction(1))
        )
        if objective.is_resolvable and math.isfinite(get_solver_options().float_stage_min_entries):
            if objective.is_start_stationary and get_start().lower == get_start().value:
                return get_start()
            point = _run_mixed_precision(problem, priors, objective, accuracy)
    if point is None:
        if get_start().lower == get_start().value:
            return get_start()
        point = _run_barrier_method(get_start(), accuracy)
    candidates = () if digits else _generate_exact_candidates(point, objective, exact_digits)
    return next((c for c in candidates if c.value == c.lower), point)
