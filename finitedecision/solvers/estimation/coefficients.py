"""Unbiased estimators on a continuous Θ, by linear algebra on the likelihood's coefficients."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.scalars import convert_to_array, is_exact
from finitedecision.arithmetic.types import NumberArray
from finitedecision.containers.labels import Labels
from finitedecision.containers.vectors import Vector
from finitedecision.polynomials.formulas import Formula
from finitedecision.polynomials.multivariate import MultiPolynomial
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.estimation.finite import solve_estimators
from finitedecision.solvers.estimation.result import UmvuCounterexample, UnbiasedEstimators
from finitedecision.solvers.sufficiency.spanning import (
    build_coefficient_matrix,
    find_spanning_points,
)


@dataclass(frozen=True, eq=False, repr=False)
class _SpanningEstimators(UnbiasedEstimators):
    """The estimators on Θ, which are those of a matrix with the same linear relations."""

    _finite_result: UnbiasedEstimators
    _solve_at_points: Callable[[], UnbiasedEstimators]

    @property
    def dimension(self) -> int:
        return self._finite_result.dimension

    @property
    def basis(self) -> tuple[Vector, ...]:
        return self._finite_result.basis

    @property
    def umvu(self) -> Rule | None:
        return self._finite_result.umvu

    @cached_property
    def counterexample(self) -> UmvuCounterexample | None:
        return self._solve_at_points().counterexample if self and self.umvu is None else None

    @property
    def _is_counterexample_expensive(self) -> bool:
        return self._finite_result._is_counterexample_expensive

    def _is_unbiased(self, means: NumberArray, tolerance: float) -> bool:
        # The tolerance of float means is relative to probabilities, not to coefficients.
        needs_points = self.exact and not is_exact(means)
        result = self._solve_at_points() if needs_points else self._finite_result
        return result._is_unbiased(means, tolerance)

    def is_umvu(self, rule: RuleLike) -> bool:
        return self._finite_result.is_umvu(rule)

    def _is_tolerance_sensitive(self) -> bool:
        return self._finite_result._is_tolerance_sensitive()


def _solve_on_coefficients(
    model: PolynomialModel, polynomial: MultiPolynomial
) -> UnbiasedEstimators:
    """Solve Σ δ(x)·numerator(x) = `polynomial`, with an equation for each monomial."""
    matrix = build_coefficient_matrix([*model.expand_numerators(), polynomial])
    monomials = Labels.from_count(matrix.shape[0], "monomial")
    system = Model.from_matrix(matrix.select_columns(slice(-1)), monomials, model.outcomes)
    return solve_estimators(system, matrix.get_column(-1))


def _solve_at_spanning_points(
    model: PolynomialModel, function: RationalFunction, polynomial: MultiPolynomial
) -> UnbiasedEstimators:
    """Solve for `function`, which is `polynomial` over the denominator of the likelihood."""
    points = find_spanning_points(model, polynomial)
    finite_model = model.tabulate_coordinates(points).match_mode(model)
    return solve_estimators(finite_model, convert_to_array(map(function.evaluate, points), True))


def solve_linear_system(
    model: PolynomialModel,
    function: RationalFunction,
    polynomial: MultiPolynomial,
    target: Polynomial | Formula,
) -> UnbiasedEstimators:
    """Solve for `function`, whose product with the denominator is `polynomial`."""
    solve_at_points = partial(_solve_at_spanning_points, model, function, polynomial)
    result = _solve_on_coefficients(model, polynomial) if model.exact else None
    result = result or solve_at_points()  # An obstruction has weights at points.
    return _SpanningEstimators(
        model, target, result.rule, result.obstruction, model.exact, result, solve_at_points
    )
