"""The base classes of continuous priors."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import ClassVar, Protocol, Self, overload

import numpy as np

from finitedecision.arithmetic.denominators import sum_numbers
from finitedecision.arithmetic.formatting import format_short_number, quote_value
from finitedecision.arithmetic.parsing import is_computed_float, read_flag, read_number
from finitedecision.arithmetic.polynomials import Polynomial, read_point
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.types import FloatArray, Number, NumberArray, NumberLike, Real
from finitedecision.containers.base import Block, Result
from finitedecision.containers.regions import Region
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.priors.finite import read_mass
from finitedecision.problem.spaces import IntervalSpace
lazy from finitedecision.arithmetic.closed_forms import Exact

HALF = Fraction(1, 2)


class ImproperPriorError(InputError):
    """A prior has infinite total mass. The message gives the reason."""


class ProperPriorRequiredError(ImproperPriorError, UnsupportedError):
    """A prior was declared improper, and the question is defined only for a proper one."""


class MismatchError(InputError, UnsupportedError):
    """A prior is not conjugate to a model, or is on another parameter space."""


def read_hyperparameter(value: object, context: str, improper: bool) -> Number:
    """Parse a hyperparameter that is positive in a proper prior. If `improper`, it may be 0."""
    number, allows_zero = read_number(value, context), read_flag(improper, "improper")
    if number < 0 or not (number or allows_zero):
        raise ImproperPriorError(
            f"{context} must be positive{' or 0' if allows_zero else ''}, not "
            f"{quote_value(value)}: the prior would be improper"
            + (", and not a limit of proper ones" if allows_zero else "")
            + ("" if number else "; pass improper=True to allow that")
        )
    return number


class Marginal(Protocol):
    """The distribution of one coordinate g of a target. Nothing is rounded; a moment may be +∞.

    An improper one stands for its limit among the proper ones, the point mass at `exact_mean`.
    """

    @property
    def is_proper(self) -> bool: ...

    @property
    def exact_mean(self) -> Real: ...

    def compute_variance(self) -> Real:
        """Return the variance of g."""

    def compute_quantile(self, level: Fraction) -> Real:
        """Return the quantile of g at `level`, which is in (0, 1)."""

    def compute_shortfall(self, point: Exact) -> Real:
        """Return E[max(`point` − g, 0)]."""


class ContinuousPrior(Result):
    """A parametric distribution with a density. A subclass that sets `kind` is registered."""

    registry: ClassVar[dict[str, type[ContinuousPrior]]] = {}
    kind: ClassVar[str]
    """The name in a case file."""
    argument_names: ClassVar[tuple[str, ...]]
    hyperparameters: tuple[Fraction, ...]
    """The arguments without rounding: a computed float has its binary value."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "kind" in vars(cls):
            ContinuousPrior.registry[cls.kind] = cls

    def _init_fields(self, *values: Number) -> None:
        exact = not any(map(is_computed_float, values))
        self._set_attributes(hyperparameters=tuple(map(Fraction, values)), exact=exact)

    @classmethod
    def from_rationals(cls, *hyperparameters: Number) -> Self:
        """Return the distribution with these `hyperparameters`, without validation."""
        prior = cls.__new__(cls)
        prior._init_fields(*hyperparameters)
        return prior

    def copy_with_mode(self, exact: bool) -> Self:
        """Return the same distribution in exact mode or in float mode."""
        prior = type(self).__new__(type(self))
        prior._set_attributes(**{**self.__dict__, "exact": exact})
        return prior

    def _round_to_mode(self, value: Fraction) -> Number:
        return round_to_mode(value, self.exact)

    @property
    def is_proper(self) -> bool:
        """Whether the total mass is finite."""
        return min(self.hyperparameters) > 0

    def require_proper(self, subject: str) -> None:
        """Raise `ImproperPriorError` if the prior is improper, and so has no `subject`."""
        if not self.is_proper:
            raise ProperPriorRequiredError(
                f"{self.inline()} has infinite mass, so it has no {subject}: an improper prior "
                "serves only bayes_rules(), posterior(), posterior_risk() and "
                "posterior_predictive()"
            )

    def _get_hyperparameter_arguments(self) -> dict[str, object]:
        values = map(self._round_to_mode, self.hyperparameters)
        return dict(zip(self.argument_names, values, strict=True))

    @property
    def arguments(self) -> dict[str, object]:
        """The keyword arguments of the constructor."""
        return self._get_hyperparameter_arguments() | ({} if self.is_proper else {"improper": True})

    @abstractmethod
    def list_marginals(self) -> Sequence[Marginal]:
        """Return the distribution of each coordinate of θ."""

    @property
    @abstractmethod
    def exact_mean(self) -> Fraction | NumberArray:
        """The mean, without rounding."""

    @abstractmethod
    def mean(self) -> Number | Vector:
        """Return the mean."""

    @abstractmethod
    def variance(self) -> Real | Vector:
        """Return the variance."""

    def __getitem__(self, theta: object) -> Number:
        """Return the mass at the point `theta`, which is 0."""
        return self._round_to_mode(Fraction(0))

    __iter__ = None  # Otherwise `__getitem__` would make the prior look like a sequence.

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.arguments == getattr(other, "arguments", None)

    def __hash__(self) -> int:
        return hash(tuple(self.arguments.values()))

    @abstractmethod
    def _format_arguments(self) -> str:
        """Format the hyperparameters as the arguments of the constructor."""

    def inline(self) -> str:
        """Format the distribution as a call of its constructor."""
        flag = "" if self.is_proper else ", improper=True"
        return f"{type(self).__name__}({self._format_arguments()}{flag})"

    def __repr__(self) -> str:
        return self.inline()

    def build_explanation(self) -> list[Block]:
        return [self.inline()]


class Density(ContinuousPrior):
    """A continuous distribution on the interval `support`."""

    support: ClassVar[IntervalSpace]

    @abstractmethod
    def compute_moments(self, degree: int) -> list[Fraction]:
        """Return E[θ^k] for k from 0 to at least `degree`, without rounding."""

    @abstractmethod
    def modes(self) -> tuple[Number, ...] | Region:
        """Return the points where the density is maximal or unbounded."""

    @abstractmethod
    def _compute_log_density(self, points: FloatArray) -> FloatArray:
        """Return the logarithm of the density at `points`."""

    @abstractmethod
    def compute_quantile(self, level: Fraction) -> Real:
        """Return the quantile at `level`, which is in (0, 1), without rounding."""

    @abstractmethod
    def _find_highest_density_region(self, mass: Fraction) -> Region:
        """Return the highest density region of probability `mass`, which is in (0, 1)."""

    @abstractmethod
    def _compute_interior_cdf(self, point: Exact) -> Real:
        """Return P(θ ≤ `point`), for a `point` in the interior of the support."""

    @abstractmethod
    def compute_shortfall(self, point: Exact) -> Real:
        """Return E[max(`point` − θ, 0)], without rounding."""

    def _compute_probability_below(self, point: Exact) -> Real:
        if self.support.low < point < self.support.high:
            return self._compute_interior_cdf(point)
        return Fraction(point > self.support.low)

    def cdf(self, theta: NumberLike) -> Real:
        """Return P(θ ≤ `theta`). An irrational one is an `ExactReal`, with proven bounds."""
        self.require_proper("CDF")
        point = read_point(theta)
        value = self._compute_probability_below(
            point if isinstance(point, ExactReal) else Fraction(point)
        )
        return round_to_mode(value, self.exact and not is_computed_float(point))

    def list_marginals(self) -> Sequence[Marginal]:
        return [self]

    def compute_expectation(self, polynomial: Polynomial) -> Fraction:
        """Return the mean of `polynomial`, without rounding."""
        moments = self.compute_moments(polynomial.degree)
        term_factors = zip(polynomial.exact_coefficients, moments, strict=False)
        return sum_numbers([coefficient * moment for coefficient, moment in term_factors])

    @property
    def exact_mean(self) -> Fraction:
        return self.compute_moments(1)[1]

    def mean(self) -> Number:
        self.require_proper("mean")
        return self._round_to_mode(self.exact_mean)

    def compute_variance(self) -> Fraction:
        """Return the variance, without rounding."""
        moments = self.compute_moments(2)
        return moments[2] - moments[1] ** 2

    def variance(self) -> Number:
        self.require_proper("variance")
        return self._round_to_mode(self.compute_variance())

    def mode(self) -> Number:
        """Return the mode. Raise `InputError` if it is not unique."""
        modes = self.modes()
        if isinstance(modes, Region) or len(modes) > 1:
            raise InputError(f"{self.inline()} has more than one mode: use .modes()")
        return modes[0]

    def quantile(self, q: NumberLike) -> Real:
        """Return the `q`-quantile. An irrational one is an `ExactReal`, with proven bounds."""
        self.require_proper("quantiles")
        level = read_mass(q, "q")
        if level == 1:
            return round_to_mode(self.support.high, self.exact)
        exact = self.exact and not is_computed_float(level)
        return round_to_mode(self.compute_quantile(Fraction(level)), exact)

    def median(self) -> Real:
        """Return the median."""
        return self.quantile(HALF)

    def medians(self) -> tuple[Real, ...]:
        """Return a tuple that contains the unique median."""
        return (self.median(),)

    def _find_equal_tailed_interval(self, mass: Fraction) -> Region:
        low, high = (self.compute_quantile((1 + sign * mass) / 2) for sign in (-1, 1))
        return Region.from_endpoints(low, high)

    def _find_credible_region(
        self, mass: NumberLike, find_region: Callable[[Fraction], Region]
    ) -> Region:
        self.require_proper("credible sets")
        level = read_mass(mass, "the mass")
        region = self.support if level == 1 else find_region(Fraction(level))
        return region.copy_with_mode(self.exact and not is_computed_float(level))

    def credible_set(self, mass: NumberLike) -> Region:
        """Return the highest density region of probability `mass`, including ties."""
        return self._find_credible_region(mass, self._find_highest_density_region)

    def credible_interval(self, mass: NumberLike) -> Region:
        """Return the equal-tailed interval of probability `mass`."""
        return self._find_credible_region(mass, self._find_equal_tailed_interval)

    @overload
    def density(self, theta: NumberArray | list[float]) -> FloatArray: ...  # type: ignore[overload-overlap]
    @overload
    def density(self, theta: NumberLike) -> float: ...
    def density(self, theta: NumberArray | list[float] | NumberLike) -> FloatArray | float:
        """Evaluate the density in floats at `theta`, which is a number or an array."""
        self.require_proper("normalised density")
        is_array = np.asarray(theta).ndim > 0
        points = np.asarray(theta if is_array else read_number(theta, "θ"), dtype=float)
        is_inside = (points >= float(self.support.low)) & (points <= float(self.support.high))
        with np.errstate(all="ignore"):
            log_density = self._compute_log_density(points)
            values = np.where(is_inside, np.exp(log_density), 0.0)
        return values if is_array else float(values)

    def _format_arguments(self) -> str:
        first, second = map(format_short_number, self._get_hyperparameter_arguments().values())
        return f"{first}, {self.argument_names[1]}={second}"
