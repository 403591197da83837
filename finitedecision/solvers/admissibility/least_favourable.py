"""Approximate least favourable priors for squared error, by maximising the concave Bayes risk.

The Bayes risk is not differentiable where the marginal probability of an outcome vanishes. Its
gradient is the risk function of the Bayes rule, and `optimize.barrier` bounds the error of both.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import arb

from finitedecision.arithmetic.balls import set_working_precision
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import divide_arrays, make_constant_array
from finitedecision.arithmetic.types import FloatArray, IndexArray, NumberArray, ObjectArray
from finitedecision.optimize.barrier import maximize_objective
from finitedecision.optimize.linear_systems import multiply_by_vector
from finitedecision.optimize.multiprecision import (
    convert_from_arb_matrix,
    convert_to_arb_matrix,
    get_midpoints,
    to_arb_array,
)
from finitedecision.problem.losses.estimation import RealActionLoss
from finitedecision.problem.prior_classes import BoundedPriors, PriorClass, PriorHull
from finitedecision.solvers.risk.posterior_means import compute_posterior_means


class PriorChart(NamedTuple):
    """The priors base + λ · D, where 0 ≤ λ ≤ upper_bounds and λ has the sum of `start`."""

    base: ObjectArray
    directions: Matrix | IndexArray
    """The rows of D, or their indices in the identity matrix."""
    upper_bounds: ObjectArray
    start: ObjectArray
    """The coordinates λ of an interior point."""
    offsets: ObjectArray
    """The coefficients of the linear function of λ that is subtracted from the Bayes risk."""

    def build_direction_matrix(self) -> Matrix:
        """Return D."""
        if isinstance(self.directions, Matrix):
            return self.directions
        return Matrix(np.eye(len(self.base), dtype=object)[self.directions])

    def _scatter_coordinates(self, coordinates: NumberArray) -> NumberArray:
        assert not isinstance(self.directions, Matrix)
        weights = np.zeros(len(self.base), dtype=coordinates.dtype)
        weights[self.directions] = coordinates
        return weights

    def expand_floats(self, coordinates: FloatArray) -> FloatArray:
        """Return `coordinates` · D."""
        if isinstance(self.directions, Matrix):
            return np.asarray(coordinates @ self.directions.floats)
        return self._scatter_coordinates(coordinates)

    def project_floats(self, values: FloatArray) -> FloatArray:
        """Return D · `values`."""
        if isinstance(self.directions, Matrix):
            return np.asarray(self.directions.floats @ values)
        return values if len(self.directions) == len(values) else values[self.directions]

    def project_integers(self, values: ObjectArray) -> ObjectArray:
        """Return D · `values`, rounded down."""
        if isinstance(directions := self.directions, Matrix):
            return multiply_by_vector(directions.numerators, values) // directions.denominators
        return values[directions]

    def project_columns(self, values: Matrix) -> Matrix:
        """Return D · `values`."""
        if isinstance(self.directions, Matrix):
            return self.directions @ values
        return values.select_rows(self.directions)

    def compute_integer_prior(
        self, numerators: ObjectArray, denominator: int
    ) -> tuple[ObjectArray, int]:
        """Return the numerators and the denominator of the prior at rational coordinates."""
        if isinstance(self.directions, Matrix):
            row = self.directions.combine_rows(numerators)
            weights, denominator = row.numerators[0], denominator * row.denominators[0]
        else:
            weights = self._scatter_coordinates(numerators)
        base, base_denominator = clear_denominators(self.base)
        return weights * base_denominator + base * denominator, denominator * base_denominator

    def compute_prior(self, coordinates: ObjectArray) -> ObjectArray:
        """Return the prior at `coordinates`."""
        is_identity = not isinstance(self.directions, Matrix) and len(coordinates) == len(self.base)
        if is_identity and not self.base.any():
            return coordinates
        return divide_arrays(*self.compute_integer_prior(*clear_denominators(coordinates)))


def build_prior_chart(priors: PriorClass) -> PriorChart:
    """Parametrise `priors` by mixture weights, or by the excess over their lower bounds."""
    if isinstance(priors, BoundedPriors):
        indices = np.flatnonzero(priors.lower < priors.upper)
        widths = (priors.upper - priors.lower)[indices]
        start = (priors.interior_prior - priors.lower)[indices]
        return PriorChart(priors.lower, indices, widths, start, widths * 0)
    base = make_constant_array(len(priors.support_mask), 0, True)
    directions: Matrix | IndexArray = np.arange(len(base))
    offsets = base
    if isinstance(priors, PriorHull):
        directions, offsets = Matrix.from_rows(priors.priors), priors.offsets
    size = len(offsets)
    upper_bounds, start = make_constant_array(size, 2, True), np.full(size, Fraction(1, size))
    return PriorChart(base, directions, upper_bounds, start, offsets)


class _BayesRiskObjective:
    """The Bayes risk minus the offsets, in multiples of `unit`, as a function of λ."""

    def __init__(
        self, likelihood: Matrix, loss: RealActionLoss, chart: PriorChart, unit: Fraction
    ) -> None:
        scaled_likelihood = likelihood.scale_rows(loss.weights / unit)
        self._masses = (
            to_arb_array(scaled_likelihood.numerators)
            / to_arb_array(scaled_likelihood.denominators)[:, None]
        )
        self._mass_matrix = convert_to_arb_matrix(self._masses)
        self._targets, self._base = to_arb_array(loss.targets), to_arb_array(chart.base)
        self._offsets = to_arb_array(chart.offsets / unit)
        directions = chart.build_direction_matrix().get_entries()
        self._directions = convert_to_arb_matrix(to_arb_array(directions))
        self._second_moments = self._masses.sum(axis=1) * self._targets**2

    def _compute_moments(self, point: ObjectArray) -> tuple[ObjectArray, ObjectArray, ObjectArray]:
        """Return the prior at `point`, the weighted marginal, and the posterior means."""
        prior = (
            self._base
            + convert_from_arb_matrix(convert_to_arb_matrix(point[None]) * self._directions)[0]
        )
        weights = convert_to_arb_matrix(np.stack([prior, prior * self._targets]))
        marginal, first_moments = convert_from_arb_matrix(weights * self._mass_matrix)
        return prior, marginal, get_midpoints(first_moments / marginal)

    def compute_value(self, point: ObjectArray) -> arb:
        """Return the objective at `point`."""
        prior, marginal, means = self._compute_moments(point)
        bayes_risk = prior @ self._second_moments - marginal @ (means * means)
        return arb(bayes_risk - point @ self._offsets)

    def compute_derivatives(self, point: ObjectArray) -> tuple[ObjectArray, ObjectArray]:
        """Return the gradient and the negated Hessian at `point`."""
        _, marginal, means = self._compute_moments(point)
        errors = self._targets[:, None] - means
        weighted_errors = self._masses * errors
        risks = convert_to_arb_matrix((weighted_errors * errors).sum(axis=1)[:, None])
        factor = self._directions * convert_to_arb_matrix(weighted_errors * np.sqrt(2 / marginal))
        gradient = convert_from_arb_matrix(self._directions * risks)[:, 0] - self._offsets
        return gradient, convert_from_arb_matrix(factor * factor.transpose())


def approximate_least_favourable_prior(
    likelihood: Matrix, loss: RealActionLoss, chart: PriorChart, unit: Fraction, digits: int
) -> ObjectArray:
    """Return interior coordinates whose Bayes risk is within `unit` · 10^-`digits` of the maximum.

    Outcomes that are null under the prior at `chart.start` are null under all, and are dropped.
    """
    outcomes, _ = compute_posterior_means(likelihood, loss, chart.compute_prior(chart.start))
    max_term = max(loss.weights * loss.targets**2) / unit
    with set_working_precision(8 * digits + 64 + 2 * int(max_term).bit_length()):
        objective = _BayesRiskObjective(likelihood.select_columns(outcomes), loss, chart, unit)
        return maximize_objective(objective, chart.start, chart.upper_bounds, digits)
