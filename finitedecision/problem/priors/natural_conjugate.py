"""The conjugate prior of an exponential family on finitely many outcomes."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NoReturn, cast

from finitedecision.arithmetic.closed_forms import convert_to_exact
from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.parsing import is_computed_float
from finitedecision.arithmetic.polynomials import read_point
from finitedecision.arithmetic.scalars import convert_to_array, round_to_mode
from finitedecision.arithmetic.types import Number, NumberArray, NumberLike, Real
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Region
from finitedecision.containers.vectors import Vector
from finitedecision.errors import UnsupportedError
from finitedecision.problem.priors.densities import (
    HALF,
    ContinuousPrior,
    Marginal,
    ProperPriorRequiredError,
)
from finitedecision.problem.priors.finite import read_mass
from finitedecision.problem.priors.natural_marginals import MeanMarginal, ParameterMarginal
lazy from finitedecision.problem.priors.partition import PartitionFunction
lazy from finitedecision.problem.priors.partition_integrals import ConjugateKernel


class NaturalConjugate(ContinuousPrior):
    """The prior ∝ exp(n₀·t₀·η − n₀·A(η)) on η = log θ, as `conjugate_prior` returns it.

    Its mean, variance, CDF and quantiles are those of μ = E_θ[t(X)], and not of θ.
    """

    argument_names = ("n0", "t0")
    kernel: ConjugateKernel
    is_vector: bool

    @staticmethod
    def from_family(
        partition: PartitionFunction, is_vector: bool, n0: Fraction, t0: Sequence[Fraction]
    ) -> NaturalConjugate:
        """Return the prior of the family with this `partition`, without validation."""
        prior = NaturalConjugate.from_rationals(n0, *t0)
        kernel = ConjugateKernel(partition, n0, tuple(t0))
        prior._set_attributes(kernel=kernel, is_vector=is_vector)
        return prior

    @property
    def n0(self) -> Number:
        """The prior sample size."""
        return self._round_to_mode(self.kernel.size)

    @property
    def t0(self) -> Number | tuple[Number, ...]:
        """The prior mean of the statistic."""
        coordinates = tuple(map(self._round_to_mode, self.kernel.mean))
        return coordinates if self.is_vector else coordinates[0]

    @property
    def is_proper(self) -> bool:
        return self.kernel.is_integrable

    def _get_hyperparameter_arguments(self) -> dict[str, object]:
        return {"n0": self.n0, "t0": self.t0}

    def _format_arguments(self) -> str:
        mean = ", ".join(format_short_number(self._round_to_mode(m)) for m in self.kernel.mean)
        return f"n0={format_short_number(self.n0)}, t0={f'({mean})' if self.is_vector else mean}"

    @property
    def exact_mean(self) -> Fraction | NumberArray:
        return convert_to_array(self.kernel.mean, True) if self.is_vector else self.kernel.mean[0]

    def list_marginals(self) -> Sequence[Marginal]:
        if not self.is_proper:
            raise ProperPriorRequiredError(
                f"the posterior {self.inline()} is improper, and gives no estimate of θ: use a "
                "proper prior, or estimate μ with target=model.compute_mean"
            )
        return [ParameterMarginal(self.kernel, j) for j in range(len(self.kernel.mean))]

    def list_mean_marginals(self) -> list[MeanMarginal]:
        """Return the distribution of each coordinate of μ."""
        return [MeanMarginal(self.kernel, j) for j in range(len(self.kernel.mean))]

    def _convert_to_result(self, values: Sequence[Real], name: str) -> Real | Vector:
        if not self.is_vector:
            return round_to_mode(values[0], self.exact)
        labels = Labels.from_count(len(values), "coordinate")
        return Vector(labels, convert_to_array(values, self.exact), name)

    def mean(self) -> Number | Vector:
        """Return the mean of μ, which is `t0`."""
        self.require_proper("mean")
        return cast("Number | Vector", self._convert_to_result(self.kernel.mean, "mean"))

    def variance(self) -> Real | Vector:
        """Return the variance of μ, which is E[Var(t | θ)]/n₀, by coordinate for a vector."""
        self.require_proper("variance")
        variances = [marginal.compute_variance() for marginal in self.list_mean_marginals()]
        return self._convert_to_result(variances, "variance")

    def _get_scalar_marginal(self, subject: str) -> MeanMarginal:
        self.require_proper(subject)
        marginal = self.list_mean_marginals()[0]
        marginal.require_one_dimension()
        return marginal

    def cdf(self, value: NumberLike) -> Real:
        """Return P(μ ≤ `value`)."""
        point = read_point(value, "the value")
        probability = self._get_scalar_marginal("CDF").compute_cdf(convert_to_exact(point))
        return round_to_mode(probability, self.exact and not is_computed_float(point))

    def quantile(self, q: NumberLike) -> Real:
        """Return the `q`-quantile of μ."""
        marginal, level = self._get_scalar_marginal("quantiles"), read_mass(q, "q")
        value = marginal.support[1] if level == 1 else marginal.compute_quantile(Fraction(level))
        return round_to_mode(value, self.exact and not is_computed_float(level))

    def median(self) -> Real:
        """Return the median of μ."""
        return self.quantile(HALF)

    def medians(self) -> tuple[Real, ...]:
        """Return a tuple that contains the unique median of μ."""
        return (self.median(),)

    def credible_interval(self, mass: NumberLike) -> Region:
        """Return the equal-tailed interval for μ of probability `mass`."""
        level, marginal = read_mass(mass, "the mass"), self._get_scalar_marginal("quantiles")
        least_mean = round_to_mode(marginal.support[0], self.exact)
        low = self.quantile((1 - level) / 2) if level < 1 else least_mean
        return Region.from_endpoints(low, self.quantile((1 + level) / 2))

    def modes(self, *_: object) -> NoReturn:
        """Raise `UnsupportedError`: the density of μ is not computed."""
        raise UnsupportedError(
            f"modes and highest density regions of {self.inline()} are not supported: use "
            ".mean(), or a named family such as binomial(n)"
        )

    mode = credible_set = modes
