"""The Bayes risk under squared error, as the objective of `optimize.concave`.

Its gradient is the risk function of the Bayes rule. The exact risks of that rule are sums of
unrelated fractions, so they are enclosed by those of a fixed-point rounding of the rule.
"""

import math
import operator
from fractions import Fraction

import numpy as np
from flint import fmpq

from finitedecision.arithmetic.denominators import clear_denominators, compute_lcm, reduce_pairwise
from finitedecision.arithmetic.limb_matrix import LimbMatrix
from finitedecision.arithmetic.scalars import convert_from_flint, divide_arrays
from finitedecision.arithmetic.tolerances import TOLERANCE
from finitedecision.arithmetic.types import FloatArray, ObjectArray
from finitedecision.optimize.concave import Enclosure
from finitedecision.problem.prior_classes import AllPriors, PriorClass
from finitedecision.problem.problem import RealActionProblem
from finitedecision.solvers.admissibility.least_favourable import PriorChart
from finitedecision.solvers.risk.posterior_means import compute_stepwise_means

_MIN_MASS = 1e-100
"""Floats ignore a smaller weighted probability, relative to the largest weight."""
_MIN_PAYOFF = 1e-25
"""Floats do not resolve a smaller payoff, relative to the largest loss."""
_MIN_RESCALED_BITS = 200
"""From this length, related denominators of the likelihood are replaced by their multiple."""
_GUARD_DIGITS = 8
_ENCLOSURE_ERROR = 6
"""One unit for rounding each of: the rule, the likelihood, a risk, an offset, and two averages."""


class BayesRiskObjective:
    """The minimum Bayes risk minus the offsets, as a function of the coordinates of `chart`."""

    def __init__(self, problem: RealActionProblem, priors: PriorClass, chart: PriorChart) -> None:
        self._problem, self.chart, loss = problem, chart, problem.loss
        self._is_identity = isinstance(priors, AllPriors)
        targets, self._target_denominator = clear_denominators(loss.targets)
        self._min_target = min(targets.tolist())
        self._targets = targets - self._min_target
        self._span = max(self._targets.tolist()) or 1
        self.target_range = Fraction(self._span, self._target_denominator)
        """The length of the range of the target, or a positive number if that is 0."""
        ratios = [weight.as_integer_ratio() for weight in loss.weights.tolist()]
        numerators, denominators = self._weights = np.array(ratios, dtype=object).T
        self._max_weight = Fraction(max(Fraction(*ratio) for ratio in set(ratios)) or 1)
        self.max_loss = self._max_weight * self.target_range**2
        """An upper bound on the loss of an action within the range of the target."""
        p, q = self._max_weight.as_integer_ratio()
        self._float_weights = (numerators * q / (denominators * p)).astype(float)
        self._float_targets = (self._targets / self._span).astype(float)
        size = len(chart.start)
        self._float_base, self._float_offsets = np.zeros(len(chart.base)), np.zeros(size)
        self.start = np.array([1] * size + [size] * size, dtype=object), size
        """The start of `chart` and then its upper bounds, over a common denominator."""
        if not self._is_identity:
            self._offsets = clear_denominators(chart.offsets)
            self._float_base = chart.base.astype(float)
            p, q = self.max_loss.as_integer_ratio()
            self._float_offsets = (self._offsets[0] * q / (self._offsets[1] * p)).astype(float)
            self.start = clear_denominators(np.concatenate([chart.start, chart.upper_bounds]))
        masses = np.multiply(problem.model.matrix.floats.T, self._float_weights, order="C")
        masses[masses < _MIN_MASS] = 0
        start = (self.start[0][:size] / self.start[1]).astype(float)
        self._masses = masses[masses @ self._compute_float_prior(start) > 0]
        risks = self._estimate_risks(start)
        payoffs = self._compute_payoffs(risks)
        self._start_payoff = float(self._float_base @ risks + start @ payoffs)
        self.is_resolvable = self._start_payoff > _MIN_PAYOFF
        """Whether floats can tell the objective from zero."""
        self.is_start_stationary = payoffs.max() - payoffs.min() <= TOLERANCE * self._start_payoff
        """Whether the start of `chart` is optimal within the tolerance of floats."""

    def set_precision(self, digits: int) -> None:
        """Scale the floats to about 1, and give the integers more than `digits` digits."""
        exponent = math.log10(self._start_payoff) + math.log10(self.max_loss.numerator)
        float_unit = Fraction(10) ** math.floor(exponent - math.log10(self.max_loss.denominator))
        self.scale = 10 ** (digits + _GUARD_DIGITS)
        self.unit: Fraction = float_unit / self.scale
        """The value of 1 in the integers of an enclosure."""
        factor = float(self.max_loss / float_unit)
        self._masses *= factor
        self._float_offsets *= factor
        self._factor = np.ones((len(self._masses) + 1, len(self._float_offsets)))
        self._weighted_errors = np.empty(self._masses.shape)
        # Rounding an action and a target down, by 2**-shift of the range, changes a loss by at
        # most `unit`.
        self._shift = shift = math.ceil(2 * self.max_loss / self.unit).bit_length()
        likelihood, (weights, weight_denominators) = self._problem.model.matrix, self._weights
        numerators, denominators = likelihood.compact_numerators, likelihood.denominators
        self._row_denominators = weight_denominators * denominators
        lcm = compute_lcm(distinct_denominators := set(denominators.tolist()))
        if _MIN_RESCALED_BITS < lcm.bit_length() < 1.5 * max(distinct_denominators).bit_length():
            if len(distinct_denominators) > 1:
                numerators = likelihood.numerators * (lcm // denominators)[:, None]
            self._row_denominators, denominators = weight_denominators, denominators * 0 + lcm
            distinct_denominators = {lcm}
        self._matrix = LimbMatrix.from_integers(numerators)
        # Truncating a row and its denominator to this length changes a risk by less than `unit`.
        min_bits = shift + (2 * likelihood.shape[1] + 2).bit_length()
        surplus_bits = min(distinct_denominators).bit_length() - min_bits
        self._transpose, dropped_bits = self._matrix.transpose().shift_right(surplus_bits)
        denominators = denominators >> dropped_bits
        self._row_factors, self._grid_bits = weights, 0
        distinct_denominators = set(self._row_denominators.tolist())
        lcm, max_bits = compute_lcm(distinct_denominators), max(distinct_denominators).bit_length()
        if self._is_identity and lcm.bit_length() > 2 * max_bits:
            self._grid_bits = max_bits
        else:
            self._row_factors = weights * (lcm // self._row_denominators)
        p, q = (self.target_range**2 / self.unit).as_integer_ratio()
        self._multipliers, self._divisors = weights * p, weight_denominators * denominators * q
        self._fixed_targets = (self._targets << shift) // self._span
        self._second_moments = self._fixed_targets * self._fixed_targets * denominators

    def _compute_float_prior(self, point: FloatArray) -> FloatArray:
        return point if self._is_identity else self._float_base + self.chart.expand_floats(point)

    def _compute_payoffs(self, risks: FloatArray) -> FloatArray:
        return np.asarray(self.chart.project_floats(risks) - self._float_offsets)

    def _compute_means(self, point: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the marginal masses and the posterior means at `point`, as columns."""
        prior = self._compute_float_prior(point)
        marginal, moments = self._masses.dot(prior), self._masses.dot(prior * self._float_targets)
        return marginal[:, None], (moments / marginal)[:, None]

    def _estimate_risks(self, point: FloatArray) -> FloatArray:
        errors = self._compute_means(point)[1] - self._float_targets
        return np.asarray(np.einsum("xt,xt,xt->t", self._masses, errors, errors))

    def estimate_marginal(self, point: FloatArray) -> FloatArray:
        """Return the weighted mass of every outcome at `point`, up to a common factor."""
        masses = self._compute_float_prior(point) * self._float_weights
        return np.asarray(masses @ self._problem.model.matrix.floats)

    def estimate_gradient(self, point: FloatArray) -> FloatArray:
        """Return the payoff of the Bayes rule at `point` along each coordinate."""
        return self._compute_payoffs(self._estimate_risks(point))

    def factor_hessian(self, point: FloatArray) -> FloatArray:
        """Return a row for each outcome, and a row of ones that removes a null vector."""
        (marginal, means), errors = self._compute_means(point), self._weighted_errors
        np.subtract(means, self._float_targets, out=errors)
        errors *= self._masses
        columns = errors if self._is_identity else self.chart.project_floats(errors.T).T
        np.multiply(columns, np.sqrt(2 / marginal), out=self._factor[:-1])
        return self._factor

    def compute_gradient_change(self, step: FloatArray, point: FloatArray) -> FloatArray:
        """Return the change of the payoffs, from a formula without truncation or cancellation."""
        marginal = self._masses.dot(self._compute_float_prior(point))
        prior_step = step if self._is_identity else self.chart.expand_floats(step)
        decreases = self._weighted_errors.dot(prior_step) / marginal
        changes = (decreases * decreases).dot(self._masses)
        changes -= (decreases + decreases).dot(self._weighted_errors)
        return changes if self._is_identity else self.chart.project_floats(changes)

    def _enclose_risks(self, factors: ObjectArray) -> ObjectArray:
        """Return the risks of the Bayes rule for the row weights `factors`, to within 3 units."""
        shift, products = self._shift, np.array([factors, factors * self._targets])
        self._marginal, self._moments = self._matrix.multiply_rows(products)
        means = (self._moments << shift) // np.maximum(self._marginal * self._span, 1)
        powers = np.array([means + means, means * means])
        first_moments, second_moments = self._transpose.multiply_rows(powers)
        errors = self._second_moments - self._fixed_targets * first_moments + second_moments
        return np.asarray((errors * self._multipliers >> 2 * shift) // self._divisors)

    def enclose(self, numerators: ObjectArray, denominator: int) -> Enclosure:
        """Enclose the objective and its gradient near a rational point, in multiples of `unit`."""
        chart, prior, prior_denominator = self.chart, numerators, denominator
        if not self._is_identity:
            prior, prior_denominator = chart.compute_integer_prior(numerators, denominator)
        factors = prior
        if self._grid_bits:
            # A prior whose weights cancel the unrelated row denominators has short posterior means.
            factors = (prior << self._grid_bits) // self._row_denominators
            prior = numerators = factors * self._row_denominators
            prior_denominator = denominator = sum(prior.tolist())
        self._point = numerators, denominator
        gradient = self._risks = risks = self._enclose_risks(factors * self._row_factors)
        lower, intercept = prior.dot(risks) // prior_denominator, 0
        if not self._is_identity:
            p, q = self.unit.as_integer_ratio()
            offsets = self._offsets[0] * q // (self._offsets[1] * p)
            gradient = chart.project_integers(risks) - offsets
            lower -= numerators.dot(offsets) // denominator
            base, base_denominator = clear_denominators(chart.base)
            intercept = base.dot(risks) // base_denominator
        return Enclosure(lower - _ENCLOSURE_ERROR, intercept + _ENCLOSURE_ERROR, gradient)

    def compute_max_risk(self) -> Fraction:
        """Return the exact maximum risk of the last enclosed rule."""
        likelihood, weights, risks = self._problem.model.matrix, self._problem.loss.weights, []
        means = list(map(fmpq, self._moments.tolist(), np.maximum(self._marginal, 1).tolist()))
        for row in np.flatnonzero(self._risks >= self._risks.max() - _ENCLOSURE_ERROR).tolist():
            pairs = zip(means, likelihood.compact_numerators[row].tolist(), strict=True)
            total = reduce_pairwise(
                operator.add, [(a - self._targets[row]) ** 2 * p for a, p in pairs]
            )
            divisor = weights[row].denominator * likelihood.denominators[row]
            risks.append(
                total * fmpq(weights[row].numerator, divisor * self._target_denominator**2)
            )
        return convert_from_flint(max(risks))

    def compute_solution(self) -> tuple[ObjectArray, ObjectArray]:
        """Return the last enclosed point, and the exact actions of a stepwise Bayes rule there."""
        coordinates, problem, marginal = divide_arrays(*self._point), self._problem, self._marginal
        if marginal.all():
            moments = self._moments + self._min_target * marginal
            return coordinates, divide_arrays(moments, marginal * self._target_denominator)
        prior = self.chart.compute_prior(coordinates)
        return coordinates, compute_stepwise_means(problem.model.matrix, problem.loss, prior)
