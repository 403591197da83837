"""The marginals of the conjugate prior of an exponential family: a parameter, or a mean."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import cast

from flint import arb, ctx

from finitedecision.arithmetic.balls import get_ball_endpoints, set_working_precision
from finitedecision.arithmetic.certified import find_root
from finitedecision.arithmetic.closed_forms import Exact, is_infinite, sum_exact
from finitedecision.arithmetic.reals import Certified, convert_to_ball
from finitedecision.arithmetic.types import Real
from finitedecision.errors import UnsupportedError
from finitedecision.problem.priors.conjugate_priors import Beta
from finitedecision.problem.priors.densities import HALF
lazy from finitedecision.problem.priors.partition import PartitionFunction
lazy from finitedecision.problem.priors.partition_integrals import ConjugateKernel

type _Term = tuple[Fraction, tuple[int, ...], int]
"""(c, t, k) stands for c·θ^t/Z^k."""


@dataclass(frozen=True)
class _NaturalMarginal(ABC):
    """The distribution of a target that is a sum of `terms`, and increases with θ on `axis`."""

    kernel: ConjugateKernel
    axis: int

    @property
    @abstractmethod
    def terms(self) -> list[_Term]: ...

    @property
    @abstractmethod
    def support(self) -> tuple[Real, Real]: ...

    @property
    @abstractmethod
    def exact_mean(self) -> Real: ...

    @abstractmethod
    def enclose_target(self, eta: arb) -> arb:
        """Enclose the target at the natural parameter `eta`."""

    @abstractmethod
    def enclose_natural_parameter(self, point: Exact) -> arb:
        """Enclose the η at which the target equals `point`."""

    @property
    def is_proper(self) -> bool:
        return self.kernel.is_integrable

    def require_one_dimension(self) -> None:
        """Raise `UnsupportedError` if the statistic has several coordinates."""
        if len(self.kernel.mean) > 1:
            raise UnsupportedError(
                "in exponential_family(), the CDF, quantiles and absolute or quantile loss require "
                "a scalar statistic: use .mean(), or squared_error(target=model.compute_mean)"
            )

    def compute_quantile(self, level: Fraction) -> Real:
        self.require_one_dimension()
        return Certified(_enclose_quantile, self, level)

    def compute_shortfall(self, point: Exact) -> Real:
        self.require_one_dimension()
        if point <= self.support[0]:
            return Fraction(0)
        if point >= self.support[1]:
            return point - self.exact_mean
        return Certified(_enclose_shortfall, self, point)


def _enclose_quantile(marginal: _NaturalMarginal, level: Fraction) -> arb:
    return marginal.enclose_target(_enclose_natural_quantile(marginal.kernel, level, ctx.prec))


@lru_cache(maxsize=256)
def _enclose_natural_quantile(kernel: ConjugateKernel, level: Fraction, bits: int) -> arb:
    def compute_residual(eta: arb) -> arb:
        with set_working_precision(ctx.prec + bits // 2):
            return kernel.enclose_cdf(eta) - convert_to_ball(level)

    with set_working_precision(bits // 2 + 16):
        return find_root(compute_residual)


def _enclose_cdf(marginal: _NaturalMarginal, point: Exact) -> arb:
    return marginal.kernel.enclose_cdf(marginal.enclose_natural_parameter(point))


def _enclose_shortfall(marginal: _NaturalMarginal, point: Exact) -> arb:
    kernel, eta = marginal.kernel, marginal.enclose_natural_parameter(point)
    ball = convert_to_ball(point) * kernel.enclose_cdf(eta)
    for coefficient, exponent, power in marginal.terms:
        mean = convert_to_ball(kernel.compute_expectation(exponent, power) * coefficient)
        ball -= mean * kernel.multiply(exponent, power).enclose_cdf(eta)
    return ball


class ParameterMarginal(_NaturalMarginal):
    """The distribution of a coordinate of θ."""

    support = Fraction(0), math.inf

    def _get_exponent(self, order: int) -> tuple[int, ...]:
        return tuple(order * (j == self.axis) for j in range(len(self.kernel.mean)))

    @property
    def terms(self) -> list[_Term]:
        return [(Fraction(1), self._get_exponent(1), 0)]

    def _compute_moment(self, order: int) -> Real:
        exponent = self._get_exponent(order)
        is_finite = self.kernel.multiply(exponent, 0).is_integrable
        return self.kernel.compute_expectation(exponent, 0) if is_finite else math.inf

    @property
    def exact_mean(self) -> Real:
        return self._compute_moment(1)

    def compute_variance(self) -> Real:
        square = self._compute_moment(2)
        return square if is_infinite(square) else square - self.exact_mean**2

    def enclose_target(self, eta: arb) -> arb:
        return eta.exp()

    def enclose_natural_parameter(self, point: Exact) -> arb:
        return convert_to_ball(point).log()


class MeanMarginal(_NaturalMarginal):
    """The distribution of a coordinate of μ."""

    @property
    def support(self) -> tuple[Fraction, Fraction]:
        low, high = self.kernel.partition.ranges[self.axis]
        return Fraction(low), Fraction(high)

    @property
    def terms(self) -> list[_Term]:
        pairs = zip(
            self.kernel.partition.exponents, self.kernel.partition.coefficients, strict=True
        )
        return [(c * t[self.axis], t, 1) for t, c in pairs if t[self.axis]]

    @property
    def exact_mean(self) -> Fraction:
        return self.kernel.mean[self.axis]

    def compute_variance(self) -> Real:
        # The predictive variance of t is E[Var(t | θ)] + Var(μ), which is (n₀ + 1)·Var(μ).
        kernel, partition = self.kernel, self.kernel.partition
        (low, high), mean = self.support, self.exact_mean
        if all(t[self.axis] in (low, high) for t in partition.exponents):
            return (mean - low) * (high - mean) / (kernel.size + 1)
        deviations = (t[self.axis] - self.exact_mean for t in partition.exponents)
        terms = zip(partition.exponents, partition.coefficients, deviations, strict=True)
        products = (kernel.compute_expectation(t, 1) * (c * d * d) for t, c, d in terms if d)
        return sum_exact(cast("list[Exact]", list(products))) / (kernel.size + 1)

    def _find_beta(self) -> Beta | None:
        """Return the distribution of μ scaled to [0, 1], if the family is binomial."""
        partition, size, mean = self.kernel
        if len(mean) > 1 or not partition.categorical_factors:
            return None
        return Beta.from_rationals(*reversed(partition.compute_shapes(size, mean)[0]))

    def compute_cdf(self, point: Exact) -> Real:
        """Return P(μ ≤ `point`)."""
        low, high = self.support
        if not low < point < high:
            return Fraction(point > low)
        if (beta := self._find_beta()) is None:
            return Certified(_enclose_cdf, self, point)
        return beta.cdf((point - low) / (high - low))

    def compute_quantile(self, level: Fraction) -> Real:
        (low, high), partition = self.support, self.kernel.partition
        if (beta := self._find_beta()) is not None:
            return beta.compute_quantile(level) * (high - low) + low
        self.require_one_dimension()
        reflection = [
            ((int(low + high) - t,), c)
            for (t,), c in zip(partition.exponents, partition.coefficients, strict=True)
        ]
        is_symmetric = PartitionFunction.from_terms(reflection) == partition
        if is_symmetric and level == HALF and 2 * self.exact_mean == low + high:
            return self.exact_mean
        return super().compute_quantile(level)

    def compute_shortfall(self, point: Exact) -> Real:
        low, high = self.support
        if (beta := self._find_beta()) is None:
            return super().compute_shortfall(point)
        return beta.compute_shortfall(cast(Exact, (point - low) / (high - low))) * (high - low)

    def enclose_target(self, eta: arb) -> arb:
        partition = self.kernel.partition
        pairs = zip(partition.enclose_logarithm([eta])[1], partition.exponents, strict=True)
        return sum((p * t for p, (t,) in pairs), arb(0))

    def enclose_natural_parameter(self, point: Exact) -> arb:
        endpoints = get_ball_endpoints(convert_to_ball(point))
        (low,), (high,) = (
            self.kernel.partition.enclose_natural_parameter((endpoint,)) for endpoint in endpoints
        )
        return low.union(high)
