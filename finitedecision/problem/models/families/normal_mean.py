"""The normal family with unknown mean, observed through the sample mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from finitedecision.arithmetic.closed_forms import Exact
from finitedecision.arithmetic.formatting import (
    format_exact_number,
    format_short_number,
    quote_value,
)
from finitedecision.arithmetic.parsing import is_computed_float, read_number
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.types import Number, NumberLike, Real, VectorLike
from finitedecision.errors import InputError
from finitedecision.problem.alignment import is_labelled
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.continuous import read_mode_fields
from finitedecision.problem.models.likelihoods import read_draw_count
from finitedecision.problem.priors.conjugate_priors import Gamma, Normal
from finitedecision.problem.priors.densities import Density
from finitedecision.problem.priors.finite import Distribution, read_numeric_distribution


@dataclass(frozen=True, repr=False)
class NormalMean(SampleMeanModel[Normal]):
    """The mean of `n` draws from N(θ, σ²)."""

    variance: Number | Density | Distribution
    """σ², or its prior if it is unknown."""

    name = "normal_mean"
    conjugate_class = Normal
    parameters = Normal.support

    @property
    def has_known_variance(self) -> bool:
        return isinstance(self.variance, (Fraction, float))

    @property
    def _mean_variance(self) -> Fraction:
        """σ², or its prior mean."""
        variance = self.variance
        return Fraction(variance if isinstance(variance, (Fraction, float)) else variance.mean())

    @property
    def draw_variance(self) -> Polynomial:
        return Polynomial([self._mean_variance])

    def inline(self) -> str:
        prefix = f"x̄ is the mean of n = {self.n} draws from N(θ, "
        if isinstance(self.variance, (Density, Distribution)):
            return f"{prefix}σ²), where σ² has the prior {self.variance.inline()}"
        return f"{prefix}{format_short_number(round_to_mode(self.variance, self.exact))})"

    def encode_certificate_data(self) -> dict[str, object]:
        return {**self.to_dict(), "variance": format_exact_number(self.variance)}

    def compute_statistic(self, x: object) -> Number:
        return read_number(x, "the sample mean", force_exact=self.force_exact) * self.n

    def get_prior_size(self, prior: Normal) -> Fraction:
        self.require_known_variance()
        return self._mean_variance / prior.hyperparameters[1] if prior.is_proper else Fraction(0)

    def make_prior(self, n0: Fraction, t0: Number) -> Normal:
        self.require_known_variance()
        if not n0:
            return self.make_jeffreys_prior()
        return Normal.from_rationals(t0, self._mean_variance / n0)

    def make_jeffreys_prior(self) -> Normal:
        return Normal(0, variance=math.inf, improper=True)

    def compute_log_likelihood(self, theta: Fraction, total: Fraction) -> tuple[Fraction, Fraction]:
        return Fraction(1), theta * (total - self.n * theta / 2) / self._mean_variance

    def compute_log_score(self, mean: Number, theta: Sequence[Exact]) -> Real:
        return theta[0] * (mean - theta[0] / 2) / self._mean_variance

    def compute_negentropy(self, prior: Normal) -> Real:
        return prior.compute_moments(2)[2] / (2 * self._mean_variance)

    def compute_predictive(self, prior: Normal | Distribution) -> Normal:
        """Return the distribution of x̄ under a normal `prior` or a point mass."""
        self.require_known_variance()
        variance = Fraction(prior.variance()) + self._mean_variance / self.n
        return Normal.from_rationals(prior.mean(), variance).copy_with_mode(
            self.exact and prior.exact
        )


@track_precision
def normal_mean(
    n: int = 1, *, variance: NumberLike | Density | VectorLike = 1, exact: bool | None = None
) -> NormalMean:
    """Return the model of the mean of `n` independent draws from N(θ, `variance`).

    Parameters
    ----------
    n : int, default 1
        The number of draws.
    variance : number, mapping, Gamma or Beta, default 1
        σ² or, if it is unknown, its prior. Risks are averaged over that prior.
    exact : bool, optional
        False selects float mode, and True reads computed floats at their binary value.

    Returns
    -------
    NormalMean

    Raises
    ------
    InputError
        If `n` is not a positive integer, or `variance` is neither positive nor a prior on σ² ≥ 0.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.posterior(fd.normal_mean(2), fd.Normal(0, variance=1), 3)
    Normal(2, variance=1/3)
    >>> problem = fd.Problem(fd.normal_mean(5, variance={1: 0.5, 4: 0.5}), fd.squared_error())
    >>> fd.bayes_risk(problem, fd.Normal(0, variance=1), fd.linear_rule(1))
    Fraction(1, 2)
    """
    sigma2: Number | Density | Distribution
    if isinstance(variance, Density):
        variance.require_proper("mean")
        sigma2 = variance.copy_with_mode(variance.exact or bool(exact))
        is_valid, is_exact = sigma2.support.low >= 0, sigma2.exact
    elif is_labelled(variance):
        sigma2 = read_numeric_distribution(variance, "variance", "the prior on σ²", bool(exact))
        is_valid, is_exact = all(map(Gamma.support.contains, sigma2.labels)), sigma2.exact
    else:
        sigma2 = read_number(variance, "the variance", force_exact=bool(exact))
        is_valid, is_exact = sigma2 > 0, not is_computed_float(sigma2)
    if not is_valid:
        raise InputError(
            f"the variance must be positive, or a prior on σ² ≥ 0, not {quote_value(sigma2)}"
        )
    return NormalMean(read_draw_count(n, minimum=1), sigma2, **read_mode_fields(exact, is_exact))
