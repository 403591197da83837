"""The base classes of exponential families on a continuous parameter space.

The conjugate prior acts as n₀ earlier draws whose statistic has mean t₀. After n draws with mean
t̄, the posterior has n₀ + n and (n₀t₀ + n·t̄)/(n₀ + n) (Diaconis and Ylvisaker, 1979).
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, NoReturn, Self, TypeIs, cast

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import is_computed_float, read_number
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import Number, Real
from finitedecision.containers.base import Result
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.alignment import is_labelled
from finitedecision.problem.models.base import Family
from finitedecision.problem.models.continuous import ContinuousModel, FiniteOutcomeModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.densities import (
    ContinuousPrior,
    ImproperPriorError,
    MismatchError,
    ProperPriorRequiredError,
    read_hyperparameter,
)
from finitedecision.problem.priors.finite import Distribution, read_numeric_distribution
from finitedecision.problem.priors.types import require_proper_prior
from finitedecision.problem.spaces import IntervalSpace
lazy from finitedecision.arithmetic.closed_forms import Exact, convert_to_exact, is_zero, sum_exact
lazy from finitedecision.arithmetic.integrals import compute_exponential


@dataclass(frozen=True, repr=False)
class ConjugateModel[P: ContinuousPrior = Any, T = Any](ContinuousModel, Family):
    """`n` draws from an exponential family, on its entire parameter space.

    `P` is the class of the conjugate prior, and `T` is the type of the sufficient statistic.
    """

    n: int

    conjugate_class: ClassVar[type[ContinuousPrior]]

    @property
    def family(self) -> Self:
        return self

    @property
    def finite_remedy(self) -> str:
        return f"pass finitely many thetas to {self.name}()"

    def encode_certificate_data(self) -> dict[str, object]:
        return self.to_dict()

    def restrict_to_points(self, points: object) -> Model:
        """Return the finite model whose parameters are `points`."""
        raise UnsupportedError(
            "in this model, this question is not supported for a prior on finitely many points: "
            f"give a {self.conjugate_class.__name__} prior"
        )

    def make_uniform_prior(self) -> P:
        """Return the uniform prior on the parameter space."""
        raise ImproperPriorError(f"a uniform prior on Θ = {self.parameters} is improper")

    def make_jeffreys_prior(self) -> P:
        """Return the prior whose density is the root of the determinant of Fisher information."""
        raise UnsupportedError(
            f'"jeffreys" is not supported in {self.name}(): use conjugate_prior(model, n0, t0)'
        )

    def is_conjugate(self, prior: ContinuousPrior) -> TypeIs[P]:
        """Return whether `prior` is in the conjugate family."""
        return isinstance(prior, self.conjugate_class)

    def read_prior(self, prior: object, context: str = "the prior") -> P | Distribution:
        return require_proper_prior(self.read_generalized_prior(prior, context))

    @track_precision
    def read_generalized_prior(self, prior: object, context: str = "the prior") -> P | Distribution:
        if isinstance(prior, str) and prior in ("uniform", "jeffreys"):
            return self.make_uniform_prior() if prior == "uniform" else self.make_jeffreys_prior()
        space, class_name = self.parameters, self.conjugate_class.__name__
        if isinstance(prior, ContinuousPrior):
            if self.is_conjugate(prior):
                return prior.copy_with_mode(prior.exact or self.force_exact)
            raise MismatchError(
                f"{context} {prior.inline()} is not conjugate to this model, where Θ = "
                f"{space}: give a {class_name} prior on that Θ"
            )
        if not is_labelled(prior) or getattr(prior.keys(), "is_default", False):
            raise InputError(
                f"{context} must be a {class_name} prior, or a mapping from points of "
                f"Θ = {space} to their weights, not {quote_value(prior)}"
            )
        distribution = read_numeric_distribution(prior, "parameter", context, self.force_exact)
        for point in distribution.labels:
            if not space.contains(point):
                raise InputError(f"{context}: {quote_value(point)} is outside Θ = {space}")
        return distribution

    @abstractmethod
    def compute_statistic(self, x: object) -> T:
        """Validate the outcome `x`, and return n·t̄, the sum of the statistic over its draws."""

    def count_draws(self, x: object) -> int:
        """Return the number of draws in the outcome `x`."""
        return self.n

    @abstractmethod
    def get_prior_size(self, prior: P) -> Fraction:
        """Return n₀, the prior sample size of `prior`."""

    @abstractmethod
    def make_prior(self, n0: Fraction, t0: T) -> P:
        """Return the conjugate prior with the exact hyperparameters `n0` and `t0`, unvalidated."""

    @abstractmethod
    def read_prior_mean(self, t0: object, improper: bool) -> tuple[T, bool]:
        """Parse `t0`, which is on the boundary only if `improper`; return whether it is exact."""

    def get_prior_total(self, prior: P) -> Any:
        """Return n₀·t₀, the sum of the statistic over the prior sample."""
        n0 = self.get_prior_size(prior)
        return prior.exact_mean * n0 if n0 else n0

    def find_parameter(self, mean: T) -> tuple[Real, ...]:
        """Return the coordinates of the θ at which the statistic of one draw has this `mean`."""
        return tuple(np.atleast_1d(cast(Any, mean)).tolist())

    @abstractmethod
    def compute_log_score(self, mean: T, theta: Sequence[Exact]) -> Real:
        """Return E[log p_θ(X)] for a draw X whose statistic has this `mean`. It may be −∞.

        The density is with respect to the base measure of the family, and `theta` is in Θ.
        """

    @abstractmethod
    def compute_negentropy(self, prior: P) -> Real:
        """Return the mean under `prior` of `compute_log_score` with X ~ P_θ."""

    @abstractmethod
    def compute_predictive(self, prior: P) -> Result:
        """Return the prior predictive distribution P_π of the conjugate `prior`."""

    def compute_posterior_mean[S](self, prior: P, statistic: S, draw_count: int) -> S:
        """Return (n₀t₀ + `statistic`)/(n₀ + `draw_count`), without rounding."""
        if not (size := self.get_prior_size(prior) + draw_count):
            raise ProperPriorRequiredError(
                f"without data, the posterior of {prior.inline()} is improper and has no limit: "
                "use at least one draw"
            )
        mean: S = (statistic + self.get_prior_total(prior)) / size
        return mean

    def update_prior(self, prior: P, x: object) -> P:
        """Return the posterior of the conjugate `prior` at the outcome `x`."""
        draw_count = self.count_draws(x)
        statistic: Any = self.compute_statistic(x)
        exact = self.exact and prior.exact
        if is_computed_float(statistic):
            statistic, exact = Fraction(statistic), exact and self.force_exact
        mean = self.compute_posterior_mean(prior, statistic, draw_count)
        return self.make_prior(self.get_prior_size(prior) + draw_count, mean).copy_with_mode(exact)

    @track_precision
    def conjugate_prior(self, n0: object, t0: object, improper: bool = False) -> P:
        """Return the conjugate prior with prior sample size `n0` and mean `t0`."""
        size = read_hyperparameter(n0, "n0", improper)
        mean, is_mean_exact = self.read_prior_mean(t0, improper)
        exact = self.force_exact or (self.exact and is_mean_exact and not is_computed_float(size))
        return self.make_prior(Fraction(size), mean).copy_with_mode(exact)


class ScalarModel[P: ContinuousPrior = Any](ConjugateModel[P, Number]):
    """A continuous model whose parameter and sufficient statistic are real numbers."""

    parameters: IntervalSpace

    def read_prior_mean(self, t0: object, improper: bool) -> tuple[Fraction, bool]:
        mean, space = read_number(t0, "t0"), self.parameters
        if not (space.is_interior_point(mean) or (improper and space.contains(mean))):
            raise ImproperPriorError(
                f"t0 = {quote_value(mean)} is not in the interior of {space}, "
                "the convex hull of the statistic, so the prior would be improper"
            )
        return Fraction(mean), not is_computed_float(mean)


class FiniteConjugateModel[P: ContinuousPrior = Any, T = Any](
    FiniteOutcomeModel, ConjugateModel[P, T]
):
    """A conjugate model with finitely many outcomes."""

    @abstractmethod
    def compute_predictive_masses(self, prior: P) -> list[Fraction]:
        """Return P_π(x) for each outcome x, under the conjugate `prior`."""

    def compute_predictive(self, prior: P) -> Distribution:
        masses = convert_to_array(self.compute_predictive_masses(prior), self.exact and prior.exact)
        return Distribution.from_array(self.outcomes, masses, "P_π(x)")


class SampleMeanModel[P: ContinuousPrior = Any](ScalarModel[P]):
    """A continuous model whose outcome is the sample mean. Its rules are linear."""

    outcomes = None
    finite_remedy = "tabulate the likelihood on finitely many parameters and outcomes with Model()"

    @property
    def has_known_variance(self) -> bool:
        """Whether θ determines the variance of a draw."""
        return True

    @property
    @abstractmethod
    def draw_variance(self) -> Polynomial:
        """The variance of one draw, as a polynomial in θ."""

    def require_known_variance(self) -> None:
        """Raise `UnsupportedError` if the variance is a second unknown parameter."""
        if not self.has_known_variance:
            raise UnsupportedError(
                "with σ² unknown, only risk, bias, variance and bayes_risk are supported: "
                f"give {self.name} a number as its variance"
            )

    @abstractmethod
    def compute_log_likelihood(self, theta: Fraction, total: Fraction) -> tuple[Fraction, Fraction]:
        """Return (c, e), where c·exp(e) is proportional in `theta` to the likelihood of n·x̄."""

    def update_points(self, prior: Distribution, x: object) -> Distribution | None:
        """Return the posterior of `prior` at the outcome `x`, or None if `x` is null."""
        self.require_known_variance()
        total = self.compute_statistic(x)
        exact = self.exact and prior.exact and not is_computed_float(total)
        terms = [self.compute_log_likelihood(Fraction(t), Fraction(total)) for t in prior.labels]
        factors = [convert_to_exact(mass) * c for mass, (c, _) in zip(prior, terms, strict=True)]
        pairs = [(c, exponent) for c, (_, exponent) in zip(factors, terms, strict=True)]
        exponents = [exponent for c, exponent in pairs if not is_zero(c)]
        if not exponents:
            return None
        shift = max(exponents)
        weights = [cast(Exact, c * compute_exponential(e - shift)) for c, e in pairs]
        normalizer = sum_exact(weights)
        masses = convert_to_array((weight / normalizer for weight in weights), exact)
        return Distribution.from_array(prior.labels, masses, "posterior")

    def distribution(self, parameter: object) -> NoReturn:
        raise UnsupportedError("P_θ has infinitely many outcomes: use predictive(model, prior)")

    def is_interior_point_mass(self, prior: object) -> bool:
        is_point_mass = isinstance(prior, Distribution) and len(prior.support) == 1
        return is_point_mass and not self.is_boundary_point_mass(prior)

    def is_boundary_point_mass(self, prior: object) -> bool:
        """Return whether `prior` is concentrated on the lower endpoint, where x̄ is constant."""
        return isinstance(prior, Distribution) and list(prior.support) == [self.parameters.low]
