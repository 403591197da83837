"""The conjugate priors: Beta, Gamma, Normal and Dirichlet."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NoReturn

import numpy as np
lazy from scipy.special import betaln, xlog1py, xlogy

from finitedecision.arithmetic import quantiles
from finitedecision.arithmetic.certified import compute_scaled_power
from finitedecision.arithmetic.closed_forms import Exact
from finitedecision.arithmetic.formatting import format_short_number, quote_value
from finitedecision.arithmetic.integrals import compute_beta_terms, enclose_incomplete_beta
from finitedecision.arithmetic.parsing import read_flag, read_number
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.reals import Certified, ExactReal
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import (
    FloatArray,
    Number,
    NumberArray,
    NumberLike,
    Real,
    VectorLike,
)
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.containers.regions import Region, Subinterval
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.alignment import read_sequence
from finitedecision.problem.priors.densities import (
    HALF,
    ContinuousPrior,
    Density,
    ImproperPriorError,
    Marginal,
    read_hyperparameter,
)
from finitedecision.problem.spaces import IntervalSpace

ZERO, ONE = Fraction(0), Fraction(1)

_MAX_ALGEBRAIC_DEGREE = 120
"""For a larger a + b, a series bounds a beta quantile faster than root isolation of the CDF."""


def is_positive_infinity(value: object) -> bool:
    """Return whether `value` is +∞, as a float or as text."""
    return str(value).strip().lower().removeprefix("+") in ("inf", "infinity", "∞")


class Beta(Density):
    """The distribution on [0, 1] with density ∝ θ^(a − 1)·(1 − θ)^(b − 1).

    Parameters
    ----------
    a, b : number
        The shape parameters: the prior numbers of successes and of failures.
    improper : bool, default False
        Whether `a` and `b` may be 0, which gives an improper prior.

    Raises
    ------
    ImproperPriorError
        If `a` or `b` is negative, or is 0 without `improper`.

    Examples
    --------
    >>> prior = Beta(2, 3)
    >>> prior.mean(), prior.mode(), round(float(prior.median()), 4)
    (Fraction(2, 5), Fraction(1, 3), 0.3857)
    """

    kind = "beta"
    argument_names = ("a", "b")
    support = IntervalSpace.from_bounds(ZERO, ONE)
    _shape_texts: tuple[str, ...] = ()

    @track_precision
    def __init__(self, a: NumberLike, b: NumberLike, *, improper: bool = False) -> None:
        self._init_fields(
            read_hyperparameter(a, "a of Beta(a, b)", improper),
            read_hyperparameter(b, "b of Beta(a, b)", improper),
        )

    @property
    def a(self) -> Number:
        """The prior number of successes."""
        return self._round_to_mode(self.hyperparameters[0])

    @property
    def b(self) -> Number:
        """The prior number of failures."""
        return self._round_to_mode(self.hyperparameters[1])

    @staticmethod
    def from_approximate_shape(shape: Fraction, closed_form: str) -> Beta:
        """Return Beta(`shape`, `shape`), printed with the `closed_form` that it approximates."""
        prior = Beta.from_rationals(shape, shape)
        prior._set_attributes(_shape_texts=(f"≈{closed_form}",) * 2)
        return prior

    def _format_arguments(self) -> str:
        return ", ".join(self._shape_texts or map(format_short_number, (self.a, self.b)))

    def compute_moments(self, degree: int) -> list[Fraction]:
        (a, b), moments = self.hyperparameters, [ONE]
        for k in range(degree):
            moments.append(moments[-1] * ((a + k) / (a + b + k)))
        return moments

    def modes(self) -> tuple[Number, ...] | Region:
        self.require_proper("mode")
        a, b = self.hyperparameters
        if a == b == 1:
            return self.support.copy_with_mode(self.exact)
        if a > 1 and b > 1:
            return (self._round_to_mode((a - 1) / (a + b - 2)),)
        endpoints = ((ZERO, a < 1 or a == 1 < b), (ONE, b < 1 or b == 1 < a))
        return tuple(self._round_to_mode(point) for point, is_mode in endpoints if is_mode)

    def _compute_log_density(self, points: FloatArray) -> FloatArray:
        a, b = map(float, self.hyperparameters)
        logs: FloatArray = xlogy(a - 1, points) + xlog1py(b - 1, -points) - betaln(a, b)
        return logs

    @property
    def has_integer_shapes(self) -> bool:
        """Whether `a` and `b` are integers."""
        return all(shape.denominator == 1 for shape in self.hyperparameters)

    def compute_cdf(self) -> Polynomial:
        """Return P(θ ≤ t) as a polynomial in t. `a` and `b` must be integers."""
        a, b = map(int, self.hyperparameters)
        return Polynomial.from_bernstein([0] * a + [1] * b)

    def _compute_interior_cdf(self, point: Exact) -> Real:
        a, b = self.hyperparameters
        if not isinstance(point, ExactReal):
            return compute_beta_terms(a, b, point)[0]
        if self._has_algebraic_quantiles:
            return self.compute_cdf()(point)
        return Certified(enclose_incomplete_beta, a, b, point)

    def compute_shortfall(self, point: Exact) -> Real:
        a, b = self.hyperparameters
        size_biased_cdf = Beta.from_rationals(a + 1, b)._compute_probability_below(point)
        return point * self._compute_probability_below(point) - size_biased_cdf * self.exact_mean

    @property
    def _has_algebraic_quantiles(self) -> bool:
        return sum(self.hyperparameters) <= _MAX_ALGEBRAIC_DEGREE and self.has_integer_shapes

    def compute_quantile(self, level: Fraction) -> Real:
        a, b = self.hyperparameters
        if a == b and level == HALF:
            return HALF
        if self._has_algebraic_quantiles:
            return (self.compute_cdf() - level).roots(ZERO, ONE)[0]
        if b == 1:
            return compute_scaled_power(ONE, level, 1 / a)
        if a == 1:
            return 1 - compute_scaled_power(ONE, 1 - level, 1 / b)
        if (a, level) > (b, 1 - level):  # One formula for both makes their symmetry provable.
            return 1 - Certified(quantiles.enclose_beta_quantile, b, a, 1 - level)
        return Certified(quantiles.enclose_beta_quantile, a, b, level)

    def _find_highest_density_region(self, mass: Fraction) -> Region:
        a, b = self.hyperparameters
        if a == b == 1:
            return self.support
        if (a - 1) * (b - 1) <= 0:  # The density is monotone.
            if a < b:
                return Region.from_endpoints(ZERO, self.compute_quantile(mass))
            return Region.from_endpoints(self.compute_quantile(1 - mass), ONE)
        inner_mass = mass if a > 1 else 1 - mass
        if a == b:
            low, high = self._find_equal_tailed_interval(inner_mass).intervals[0]
        else:
            arguments = quantiles.enclose_beta_hdi_endpoint, min(a, b), max(a, b), inner_mass
            low, high = (Certified(*arguments, side) for side in (0, 1))
            if a > b:
                low, high = 1 - high, 1 - low
        if a > 1:
            return Region.from_endpoints(low, high)
        return Region((Subinterval(ZERO, low), Subinterval(high, ONE)))


class Gamma(Density):
    """The distribution on θ ≥ 0 with density ∝ θ^(shape − 1)·exp(−rate·θ).

    Parameters
    ----------
    shape : number
        The prior number of events.
    rate : number
        The prior number of draws, which is the reciprocal of the scale.
    improper : bool, default False
        Whether `shape` and `rate` may be 0, which gives an improper prior.

    Raises
    ------
    ImproperPriorError
        If `shape` or `rate` is negative, or is 0 without `improper`.

    Examples
    --------
    >>> Gamma(3, rate=2).mean()
    Fraction(3, 2)
    """

    kind = "gamma"
    argument_names = ("shape", "rate")
    support = IntervalSpace.from_bounds(ZERO, math.inf)

    @track_precision
    def __init__(self, shape: NumberLike, *, rate: NumberLike, improper: bool = False) -> None:
        self._init_fields(
            read_hyperparameter(shape, "the shape", improper),
            read_hyperparameter(rate, "the rate", improper),
        )

    @property
    def shape(self) -> Number:
        """The prior number of events."""
        return self._round_to_mode(self.hyperparameters[0])

    @property
    def rate(self) -> Number:
        """The prior number of draws."""
        return self._round_to_mode(self.hyperparameters[1])

    def compute_moments(self, degree: int) -> list[Fraction]:
        (shape, rate), moments = self.hyperparameters, [ONE]
        for k in range(degree):
            moments.append(moments[-1] * (shape + k) / rate)
        return moments

    def modes(self) -> tuple[Number, ...]:
        self.require_proper("mode")
        shape, rate = self.hyperparameters
        return (self._round_to_mode(max(shape - 1, ZERO) / rate),)

    def _compute_log_density(self, points: FloatArray) -> FloatArray:
        shape, rate = map(float, self.hyperparameters)
        logs: FloatArray = xlogy(shape - 1, points * rate) - points * rate
        return logs + math.log(rate) - math.lgamma(shape)

    def _compute_interior_cdf(self, point: Exact) -> Real:
        return Certified(quantiles.enclose_gamma_cdf, *self.hyperparameters, point)

    def compute_shortfall(self, point: Exact) -> Real:
        shape, rate = self.hyperparameters
        size_biased_cdf = Gamma.from_rationals(shape + 1, rate)._compute_probability_below(point)
        return point * self._compute_probability_below(point) - size_biased_cdf * self.exact_mean

    def compute_quantile(self, level: Fraction) -> Real:
        return Certified(quantiles.enclose_gamma_quantile, *self.hyperparameters, level)

    def _find_highest_density_region(self, mass: Fraction) -> Region:
        shape, rate = self.hyperparameters
        if shape <= 1:
            return Region.from_endpoints(ZERO, self.compute_quantile(mass))
        low, high = (
            Certified(quantiles.enclose_gamma_hdi_endpoint, shape, rate, mass, side)
            for side in (0, 1)
        )
        return Region.from_endpoints(low, high)


class Normal(Density):
    """The normal distribution.

    Parameters
    ----------
    mean : number
        The mean.
    variance : number
        The variance. It is keyword-only, so that it is not mistaken for the standard deviation.
    improper : bool, default False
        Whether `variance` may be infinite, which gives an improper prior.

    Raises
    ------
    InputError
        If `variance` is not positive, or is infinite without `improper`.

    Examples
    --------
    >>> print(Normal(0, variance=4).credible_set("95%"))
    [≈-3.91993, ≈3.91993]
    """

    kind = "normal"
    argument_names = ("mean", "variance")
    support = IntervalSpace.from_bounds(-math.inf, math.inf)

    @track_precision
    def __init__(self, mean: NumberLike, *, variance: NumberLike, improper: bool = False) -> None:
        allows_infinity = read_flag(improper, "improper")
        if is_positive_infinity(variance):
            if not allows_infinity:
                raise ImproperPriorError(
                    "the variance is infinite: the prior would be improper; pass improper=True "
                    "to allow that"
                )
            read_number(mean, "the mean")
            self._init_fields(ZERO, ZERO)
            return
        values = read_number(mean, "the mean"), read_number(variance, "the variance")
        if values[1] <= 0:
            raise InputError(
                f"the variance must be positive, not {quote_value(variance)}; a prior on one "
                f"point is the mapping {{{quote_value(mean)}: 1}}"
            )
        self._init_fields(*values)

    @property
    def is_proper(self) -> bool:
        """Whether the variance is finite. The flat prior stores 0 as both hyperparameters."""
        return bool(self.hyperparameters[1])

    def _get_hyperparameter_arguments(self) -> dict[str, object]:
        arguments = super()._get_hyperparameter_arguments()
        return arguments if self.is_proper else arguments | {"variance": math.inf}

    def _compute_interior_cdf(self, point: Exact) -> Real:
        mean, variance = self.hyperparameters
        if point == mean:
            return HALF
        return Certified(quantiles.enclose_normal_cdf, variance, point - mean)

    def compute_shortfall(self, point: Exact) -> Real:
        mean, variance = self.hyperparameters
        return Certified(quantiles.enclose_normal_shortfall, variance, point - mean)

    def compute_moments(self, degree: int) -> list[Fraction]:
        mean, variance = self.hyperparameters
        moments = [ONE, mean]
        for k in range(1, degree):
            moments.append(mean * moments[-1] + k * variance * moments[-2])
        return moments

    def modes(self) -> tuple[Number, ...]:
        return (self.mean(),)

    def _compute_log_density(self, points: FloatArray) -> FloatArray:
        mean, variance = map(float, self.hyperparameters)
        return ((points - mean) ** 2 / variance + math.log(2 * math.pi * variance)) / -2

    def compute_quantile(self, level: Fraction) -> Real:
        if level == HALF:
            return self.exact_mean
        return Certified(quantiles.enclose_normal_quantile, *self.hyperparameters, level)

    def _find_highest_density_region(self, mass: Fraction) -> Region:
        return self._find_equal_tailed_interval(mass)


class Dirichlet(ContinuousPrior):
    """The distribution on the simplex with density ∝ Π θ_i^(alphas[i] − 1).

    Parameters
    ----------
    alphas : sequence of numbers
        The prior count of each category, in order.
    improper : bool, default False
        Whether an entry of `alphas` may be 0, which gives an improper prior.

    Raises
    ------
    InputError
        If `alphas` is empty or is a mapping.
    ImproperPriorError
        If an entry of `alphas` is negative, or is 0 without `improper`.

    Examples
    --------
    >>> Dirichlet([1, 1, 2]).mean()
    Vector({0: 1/4, 1: 1/4, 2: 1/2})
    """

    kind = "dirichlet"

    @track_precision
    def __init__(self, alphas: VectorLike, *, improper: bool = False) -> None:
        if hasattr(alphas, "keys") or not len(values := read_sequence(alphas, "alphas")):
            raise InputError("alphas must be a list with a number for each category, in order")
        self._init_fields(
            *(read_hyperparameter(a, f"alphas[{i}]", improper) for i, a in enumerate(values))
        )

    @property
    def alphas(self) -> tuple[Number, ...]:
        """The prior count of each category."""
        return tuple(map(self._round_to_mode, self.hyperparameters))

    def _get_hyperparameter_arguments(self) -> dict[str, object]:
        return {"alphas": self.alphas}

    @property
    def concentration(self) -> Fraction:
        """The sum of `alphas`, without rounding."""
        return sum(self.hyperparameters, ZERO)

    @property
    def exact_mean(self) -> NumberArray:
        concentration = self.concentration
        return convert_to_array((alpha / concentration for alpha in self.hyperparameters), True)

    def _make_vector(self, values: NumberArray, name: str) -> Vector:
        categories = Labels.from_count(len(values), "category")
        return Vector(categories, convert_to_array(values, self.exact), name)

    def mean(self) -> Vector:
        """Return the mean of each coordinate."""
        self.require_proper("mean")
        return self._make_vector(self.exact_mean, "mean")

    def variance(self) -> Vector:
        """Return the variance of each coordinate."""
        self.require_proper("variance")
        mean = self.exact_mean
        denominators = np.full(len(mean), self.concentration + 1)
        return self._make_vector(mean * (1 - mean) / denominators, "variance")

    def mode(self) -> tuple[Number, ...]:
        """Return the mode. Raise `UnsupportedError` if the density is constant or unbounded."""
        degree = self.concentration - len(self.hyperparameters)
        if min(self.hyperparameters) < 1 or not degree:
            raise UnsupportedError(
                f"the density of {self.inline()} is constant, or unbounded on a face of the "
                "simplex: it has a mode when every alpha is at least 1, and one exceeds 1"
            )
        return tuple(self._round_to_mode((alpha - 1) / degree) for alpha in self.hyperparameters)

    def modes(self) -> tuple[tuple[Number, ...], ...]:
        """Return a tuple that contains the unique mode."""
        return (self.mode(),)

    def medians(self, *_: object) -> NoReturn:
        """Raise `UnsupportedError`: medians and credible sets require one dimension."""
        raise UnsupportedError("medians and credible sets require one dimension: use .marginal(i)")

    median = credible_set = medians

    def marginal(self, category: int) -> Beta:
        """Return the distribution of the coordinate with the index `category`."""
        alpha = self.hyperparameters[self.mean().labels.get_index(category)]
        return Beta(alpha, self.concentration - alpha).copy_with_mode(self.exact)

    def list_marginals(self) -> Sequence[Marginal]:
        return [Beta.from_rationals(a, self.concentration - a) for a in self.hyperparameters]

    def _format_arguments(self) -> str:
        texts = map(format_short_number, self.alphas)
        return f"[{join_texts(texts, len(self.hyperparameters))}]"
