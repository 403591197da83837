"""Unbiased estimators of a finite model, and the one with uniformly minimum variance (UMVU).

An unbiased δ is UMVU exactly when it is uncorrelated, at every θ, with every unbiased estimator U
of zero (Lehmann and Casella, Theory of Point Estimation, chapter 2). That holds exactly when δ is
constant on each connected component of the matroid of the likelihood's columns.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.sparse import coo_array, csgraph

from finitedecision import limits
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.scalars import (
    compute_signs,
    convert_to_array,
    convert_to_exact_array,
    divide_arrays,
    divide_numbers,
    is_exact,
    make_constant_array,
)
from finitedecision.arithmetic.tolerances import TOLERANCE, UNIT_ROUNDOFF
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, NumberArray
from finitedecision.containers.vectors import Vector
from finitedecision.optimize.spans import Span, build_span
from finitedecision.problem.binary import convert_to_exact_model, convert_to_float_rule
from finitedecision.problem.losses.estimation import read_target
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import FiniteProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.estimation.completeness import normalize_direction
from finitedecision.solvers.estimation.float_rank import build_likelihood_span
from finitedecision.solvers.estimation.result import UmvuCounterexample, UnbiasedEstimators
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.sufficiency.partitions import drop_null_outcomes, merge_columns

_MAX_SMALL_MODEL_CELLS = 500
"""The counterexample of a model with more cells is not printed, and has a non-uniform prior."""

_MAX_FIT_TERMS = 40
"""The maximum number of Chebyshev polynomials in a fitted float estimator."""

_FIT_TOLERANCE = 1e-12
"""The relative residual at which a float64 fit is accepted."""

_GRAM_TOLERANCE = 1e-14
"""The pivot tolerance for a Gram matrix, whose condition number is squared."""

_MAX_TARGET_RATIO = 500
"""The tolerance of a float mean is relative to at least the largest target divided by this."""

_ZERO_ESTIMATE_SCALE = 1e-4
"""A float estimate within the tolerance of 0, relative to this fraction of the largest, is 0."""


def _estimate_rounding_error(tolerance: float) -> float:
    """Return approximately the machine epsilon of the float type that has this `tolerance`."""
    return 2 * UNIT_ROUNDOFF if tolerance <= TOLERANCE else tolerance / 100


def _fit_polynomial(matrix: FloatArray, targets: FloatArray, tolerance: float) -> FloatArray | None:
    """Fit the unbiased polynomial of least degree in the outcome's index, or return None.

    This regularises an ill-conditioned system, whose solution is sensitive to rounding error.
    """
    max_terms = min(_MAX_FIT_TERMS, *matrix.shape)
    max_residual = max(_FIT_TOLERANCE, 2 * _estimate_rounding_error(tolerance)) * abs(targets).max()
    nodes = np.linspace(-1, 1, matrix.shape[1])
    vandermonde = np.polynomial.chebyshev.chebvander(nodes, max_terms - 1)
    means = matrix @ vandermonde
    for term_count in range(1, max_terms + 1):
        values = vandermonde[:, :term_count] @ np.linalg.lstsq(means[:, :term_count], targets)[0]
        values[abs(values) < max_residual / 10] = 0
        if abs(matrix @ values - targets).max() <= max_residual:
            return np.asarray(values)
    return None


def _build_rhs(matrix: Matrix, targets: NumberArray) -> tuple[NumberArray, int]:
    """Return r and d such that `matrix`·x = `targets` is `matrix.numerators`·x = r/d."""
    numerators, denominator = clear_denominators(targets)
    return (numerators * matrix.denominators)[:, None], denominator


def _solve_system(
    span: Span, rhs: NumberArray, divisor: int, tolerance: float, check_residual: bool = True
) -> NumberArray | None:
    """Solve `span.entries`·x = `rhs`/`divisor`; None if `check_residual` finds it inconsistent."""
    fitted_values = None if is_exact(rhs) else _fit_polynomial(span.entries, rhs[:, 0], tolerance)
    if fitted_values is not None:
        return fitted_values
    coefficients, scale = span.solve_coordinates(rhs)
    if check_residual and span.find_mismatches(coefficients, rhs * scale).any():
        return None
    values = make_constant_array(span.entries.shape[1], 0, is_exact(rhs))
    values[span.pivots] = coefficients[:, 0]
    return divide_arrays(values, scale * divisor)


def _make_estimator(model: Model, values: NumberArray) -> Rule:
    """Return the rule with `values` on the support of `model`, and 0 at the null outcomes."""
    estimates = divide_arrays(make_constant_array(len(model.outcomes), 0, model.exact), 1)
    estimates[model.support_mask] = values
    return Rule.from_real_actions(model.outcomes, estimates)


@dataclass(frozen=True, eq=False, repr=False)
class _FiniteEstimators(UnbiasedEstimators):
    """The unbiased estimators of a finite model. `_matrix` is its likelihood on its support."""

    model: Model
    target: Vector
    _matrix: Matrix
    _span: Span

    @property
    def dimension(self) -> int:
        return len(self._span.free_columns)

    @property
    def _is_counterexample_expensive(self) -> bool:
        return self._matrix.numerators.size > _MAX_SMALL_MODEL_CELLS

    @cached_property
    def basis(self) -> tuple[Vector, ...]:
        outcomes, mask = self.model.outcomes, self.model.support_mask
        limits.require_within_limit(
            self.dimension * len(outcomes), limits.CELLS, "entries of the basis"
        )
        vectors = self._span.compute_null_vectors(self._span.free_columns)
        return tuple(normalize_direction(outcomes, mask, vector, "U(x)") for vector in vectors.T)

    def _is_unbiased(self, means: NumberArray, tolerance: float) -> bool:
        exact = is_exact(means)
        matrix = self.model.matrix if exact else self.model.matrix.convert_to_float_mode()
        targets = convert_to_array(self.target, exact)
        min_scale = abs(targets).max() / _MAX_TARGET_RATIO
        scales = 0 if exact else matrix.multiply_vector(abs(means)) + min_scale
        return not compute_signs(matrix.multiply_vector(means) - targets, scales, tolerance).any()

    def is_umvu(self, rule: RuleLike) -> bool:
        if self.exact or not self.unique:
            return super().is_umvu(rule)
        # In floats, the means of the only member can be far more accurate than its values.
        rule = self._read_estimator(rule)
        return rule in self and not self.model.support_mask[list(rule.mixtures)].any()

    def _find_components(self, dependency_mask: BoolArray) -> IndexArray:
        """Label the connected components of the columns under the edges in `dependency_mask`."""
        span, (rows, columns) = self._span, np.nonzero(dependency_mask)
        edges = (np.ones(len(rows)), (span.pivots[rows], span.free_columns[columns]))
        graph = coo_array(edges, shape=(self._matrix.shape[1],) * 2)
        return np.asarray(csgraph.connected_components(graph, directed=False)[1])

    @cached_property
    def umvu(self) -> Rule | None:
        return self.rule if not self or self.unique else self._umvu_result[0]

    @cached_property
    def _umvu_result(self) -> tuple[Rule | None, bool]:
        """The UMVU estimator among several members, and whether rounding could change it."""
        rhs, tolerance = _build_rhs(self._matrix, self.target.array), self.model.tolerance
        for dependency_mask in self._span.generate_dependency_masks():
            group_ids = self._find_components(dependency_mask)
            span = build_likelihood_span(merge_columns(self._matrix, group_ids), tolerance)
            if (values := _solve_system(span, *rhs, tolerance)) is None:
                return None, span.has_uncertain_rank or len(span.pivots) == len(self.target)
            if len(set(values)) == 1:
                break
        assert values is not None
        return _make_estimator(self.model, values[group_ids]), True

    @cached_property
    def counterexample(self) -> UmvuCounterexample | None:
        if not self or self.umvu is not None:
            return None
        model, matrix, span = self.model, self._matrix, self._span
        # Weights that cancel the denominators limit the bit lengths in a large model.
        weights = (
            matrix.denominators
            if self._is_counterexample_expensive
            else np.ones_like(matrix.denominators)
        )
        optimum = self._minimize_average_variance(weights)
        numerators, denominator = clear_denominators(optimum)
        for column in span.free_columns:
            direction = span.compute_null_vectors(np.array([column]))[:, 0]
            covariances = matrix.numerators @ (direction * numerators)
            variances = matrix.numerators @ direction**2
            scales = 0 if self.exact else matrix.numerators @ abs(direction * numerators)
            signs = compute_signs(covariances, scales, model.tolerance)
            if len(rows := np.flatnonzero(signs * (variances > 0))):
                row = int(rows[0])
                step = divide_numbers(covariances[row], variances[row] * denominator)
                estimates = np.array([optimum, optimum - direction * step])
                if not self.exact:
                    threshold = model.tolerance * _ZERO_ESTIMATE_SCALE * abs(optimum).max()
                    estimates[abs(estimates) <= threshold] = 0
                rule, competing_rule = (_make_estimator(model, values) for values in estimates)
                prior = Distribution.from_weights(model.parameters, weights)
                return UmvuCounterexample(rule, competing_rule, model.parameters[row], prior)
        return None  # In floats, every covariance can be within the tolerance of 0.

    def _minimize_average_variance(self, weights: NumberArray) -> NumberArray:
        """Solve the normal equations for the member of least variance averaged with `weights`."""
        matrix = self._matrix
        masses = matrix.combine_rows(weights).numerators[0]
        columns = matrix.numerators.T
        posteriors = Matrix(columns, masses) if self.exact else Matrix(columns / masses[:, None])
        gram = matrix @ posteriors
        span, rhs = build_span(gram, _GRAM_TOLERANCE), _build_rhs(gram, self.target.array)
        multipliers = _solve_system(span, *rhs, TOLERANCE, check_residual=False)
        assert multipliers is not None
        return posteriors.multiply_vector(multipliers)

    def _is_tolerance_sensitive(self) -> bool:
        span, tolerance = self._span, self.model.tolerance
        if span.has_uncertain_rank or self.rule is None:
            return span.has_uncertain_rank
        if len(span.pivots) < len(self.target) or (not self.unique and self._umvu_result[1]):
            return True
        # Rounding the target may perturb the estimator by more than the tolerance.
        sensitivities = abs(span.solve_coordinates(np.diag(self.target.array))[0]).sum(axis=1)
        max_error = sensitivities.max() * _estimate_rounding_error(tolerance)
        return bool(max_error > tolerance * abs(convert_to_array(self.rule, False)).max())


def _round_direction(vector: Vector) -> Vector:
    """Scale the exact `vector` to maximum norm 1, and round it to floats."""
    values = convert_to_array(vector.array / abs(vector.array).max(), False)
    return Vector(vector.labels, values, vector.name)


@dataclass(frozen=True, eq=False, repr=False)
class _RoundedEstimators(_FiniteEstimators):
    """The rounded exact result on the binary values of a model too ill-conditioned for floats."""

    _exact_result: UnbiasedEstimators

    @property
    def dimension(self) -> int:
        return self._exact_result.dimension

    @cached_property
    def basis(self) -> tuple[Vector, ...]:
        return tuple(map(_round_direction, self._exact_result.basis))

    @cached_property
    def umvu(self) -> Rule | None:
        return (
            None
            if self._exact_result.umvu is None
            else convert_to_float_rule(self._exact_result.umvu)
        )

    @cached_property
    def counterexample(self) -> UmvuCounterexample | None:
        if self._exact_result.counterexample is None:
            return None
        rule, competing_rule, parameter, prior = self._exact_result.counterexample
        prior = Distribution.from_array(prior.labels, convert_to_array(prior.array, False), "prior")
        rule, competing_rule = convert_to_float_rule(rule), convert_to_float_rule(competing_rule)
        return UmvuCounterexample(rule, competing_rule, parameter, prior)

    def _is_tolerance_sensitive(self) -> bool:
        return True


def solve_estimators(model: Model, values: NumberArray) -> UnbiasedEstimators:
    """Find the unbiased estimators of the target with `values` at the parameters of `model`."""
    target = Vector(model.parameters, convert_to_array(values, model.exact), "g(θ)")
    matrix = drop_null_outcomes(model)
    span = build_likelihood_span(matrix, model.tolerance)
    rhs, divisor = _build_rhs(matrix, target.array)
    if (solution := _solve_system(span, rhs, divisor, model.tolerance)) is not None:
        estimator = _make_estimator(model, solution)
        return _FiniteEstimators(model, target, estimator, None, model.exact, matrix, span)
    if len(span.pivots) == len(target):
        # The rows are independent, so an estimator exists, but its values cancel in floats.
        exact_result = solve_estimators(
            convert_to_exact_model(model), convert_to_exact_array(target.array)
        )
        rule = None if exact_result.rule is None else convert_to_float_rule(exact_result.rule)
        obstruction = (
            None if exact_result.obstruction is None else _round_direction(exact_result.obstruction)
        )
        return _RoundedEstimators(
            model, target, rule, obstruction, False, matrix, span, exact_result
        )
    weights = span.find_separating_functional(rhs[:, 0]) * matrix.denominators
    obstruction = normalize_direction(model.parameters, np.arange(len(weights)), weights, "c(θ)")
    return _FiniteEstimators(model, target, None, obstruction, model.exact, matrix, span)


@track_precision
def _read_target_vector(model: Model, target: object, problem: FiniteProblem | None) -> Vector:
    loss = problem.loss.estimation if problem and target is None else None
    return Vector(model.parameters, loss.targets if loss else read_target(target, model))


@accepts(Model)
def find_finite_estimators(
    model: Model, target: object, problem: FiniteProblem | None
) -> UnbiasedEstimators:
    """Find the unbiased estimators of `target`, which defaults to that of `problem`, or to θ."""
    targets = _read_target_vector(model, target, problem)
    return solve_estimators(model.match_mode(targets), targets.array)
