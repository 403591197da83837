"""The Poisson family, observed through the sample mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq

from finitedecision import limits
from finitedecision.arithmetic.certified import compute_scaled_power
from finitedecision.arithmetic.closed_forms import Exact, is_zero
from finitedecision.arithmetic.denominators import reduce_pairwise
from finitedecision.arithmetic.formatting import format_short_number, quote_value
from finitedecision.arithmetic.integrals import compute_digamma, compute_logarithm
from finitedecision.arithmetic.parsing import is_computed_float, read_number
from finitedecision.arithmetic.polynomials import THETA
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint, round_to_mode
from finitedecision.arithmetic.types import Number, Real
from finitedecision.containers.base import Block, Result
from finitedecision.errors import InputError
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.continuous import read_mode_fields
from finitedecision.problem.models.likelihoods import read_draw_count
from finitedecision.problem.priors.conjugate_priors import Gamma


class Poisson(SampleMeanModel[Gamma]):
    """The mean of `n` Poisson counts, each with mean θ ≥ 0."""

    name = "poisson"
    conjugate_class = Gamma
    parameters = Gamma.support
    draw_variance = THETA

    def inline(self) -> str:
        return f"x̄ is the mean of n = {self.n} draws from Poisson(θ)"

    def compute_statistic(self, x: object) -> Fraction:
        count = read_number(x, "the sample mean") * self.n
        int_count = round(count)
        is_integer = (
            math.isclose(count, int_count) if is_computed_float(count) else count == int_count
        )
        if count < 0 or not is_integer:
            raise InputError(
                f"{quote_value(x)} is not a mean of n = {self.n} counts: the outcome is their "
                f"total divided by {self.n}"
            )
        return Fraction(int_count)

    def get_prior_size(self, prior: Gamma) -> Fraction:
        return prior.hyperparameters[1]

    def make_prior(self, n0: Fraction, t0: Number) -> Gamma:
        return Gamma.from_rationals(n0 * t0, n0)

    def get_prior_total(self, prior: Gamma) -> Fraction:
        return prior.hyperparameters[0]

    def make_jeffreys_prior(self) -> Gamma:
        return Gamma("1/2", rate=0, improper=True)

    def compute_log_likelihood(self, theta: Fraction, total: Fraction) -> tuple[Fraction, Fraction]:
        limits.require_within_limit(total, limits.DRAWS, "events in a posterior on points")
        return theta ** int(total), -self.n * theta

    def compute_log_score(self, mean: Number, theta: Sequence[Exact]) -> Real:
        (rate,) = theta
        return -math.inf if is_zero(rate) else compute_logarithm(rate) * mean - rate

    def compute_negentropy(self, prior: Gamma) -> Real:
        shape, rate = prior.hyperparameters
        return (compute_digamma(shape + 1) - compute_logarithm(rate) - 1) * prior.exact_mean

    def compute_predictive(self, prior: Gamma) -> NegativeBinomial:
        return NegativeBinomial(self, prior, self.exact and prior.exact)


@dataclass(frozen=True, repr=False)
class NegativeBinomial(Result):
    """The predictive distribution of a Poisson sample mean. `distribution[x]` is P(x̄ = x)."""

    model: Poisson
    prior: Gamma
    exact: bool

    def __getitem__(self, x: object) -> Real:
        (shape, rate), n = self.prior.hyperparameters, self.model.n
        count = int(self.model.compute_statistic(x))
        limits.require_within_limit(
            max(count, int(shape)), limits.DRAWS, "events in a predictive probability"
        )
        event_probability = convert_to_flint(n / (rate + n))
        terms = [(convert_to_flint(shape) + k) / (k + 1) * event_probability for k in range(count)]
        factor = convert_from_flint(reduce_pairwise(fmpq.__mul__, terms or [fmpq(1)]))
        return round_to_mode(compute_scaled_power(factor, rate / (rate + n), shape), self.exact)

    __call__ = __getitem__
    __iter__ = None  # Disable iteration through __getitem__, which would not terminate.

    def mean(self) -> Number:
        """Return the mean of x̄."""
        return round_to_mode(self.prior.exact_mean, self.exact)

    def variance(self) -> Number:
        """Return the variance of x̄."""
        shape, rate = self.prior.hyperparameters
        return round_to_mode(shape / rate * (1 / rate + Fraction(1, self.model.n)), self.exact)

    def inline(self) -> str:
        """Format the distribution on one line."""
        (shape, rate), n = self.prior.hyperparameters, self.model.n
        size, p = (
            format_short_number(round_to_mode(value, self.exact))
            for value in (shape, rate / (rate + n))
        )
        return f"{f'{n}·' if n > 1 else ''}x̄ ~ NegativeBinomial(size={size}, p={p})"

    def build_explanation(self) -> list[Block]:
        mean, variance = format_short_number(self.mean()), format_short_number(self.variance())
        return [f"{self.inline()}; x̄ has mean {mean} and variance {variance}."]


def poisson(n: int = 1, *, exact: bool | None = None) -> Poisson:
    """Return the model of the mean of `n` independent Poisson counts with mean θ ≥ 0.

    Parameters
    ----------
    n : int, default 1
        The number of counts.
    exact : bool, optional
        False selects float mode, and True reads computed floats at their binary value.

    Returns
    -------
    Poisson

    Raises
    ------
    InputError
        If `n` is not a positive integer.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.posterior(fd.poisson(4), fd.Gamma(2, rate=1), "3/2")
    Gamma(8, rate=5)
    """
    return Poisson(read_draw_count(n, minimum=1), **read_mode_fields(exact))
