"""The binomial family."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import cast, overload

import numpy as np
from flint import fmpq

from finitedecision.arithmetic.closed_forms import Exact
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_mode
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.types import Number, Real, VectorLike
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval
from finitedecision.errors import InputError
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.problem.models.conjugate import (
    ConjugateModel,
    FiniteConjugateModel,
    ScalarModel,
)
from finitedecision.problem.models.continuous import read_mode_fields
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.likelihoods import (
    compute_monomial_likelihood,
    read_draw_count,
    read_homogeneous_points,
)
from finitedecision.problem.models.polya import (
    compute_categorical_log_score,
    compute_dirichlet_negentropy,
    compute_polya_masses,
)
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.conjugate_priors import Beta
from finitedecision.problem.spaces import BoundedInterval, is_continuous_space, read_space


class Binomial(FiniteConjugateModel[Beta, Number], ScalarModel[Beta], PolynomialModel):  # type: ignore[misc]
    """The number of successes in `n` trials, with success probability θ in [0, 1]."""

    name = "binomial"
    conjugate_class = Beta
    parameters: BoundedInterval = cast(BoundedInterval, Beta.support)
    encode_certificate_data = ConjugateModel.encode_certificate_data

    @cached_property
    def outcomes(self) -> Labels:
        """The numbers of successes."""
        return Labels(range(self.n + 1), "outcome")

    @cached_property
    def polynomial_likelihood(self) -> PolynomialLikelihood:
        return PolynomialLikelihood.from_binomial(self.n)

    def inline(self) -> str:
        return f"X ~ Bin({self.n}, θ)"

    def tabulate_likelihood(self, thetas: object, exact: bool | None) -> Model:
        parameters = Labels.from_numbers(thetas, "parameter")
        points = read_homogeneous_points(parameters, exact)
        numerators = points.numerators @ np.array([[1, -1], [0, 1]])  # θ and 1 − θ
        if invalid_thetas := parameters.select_by_mask((numerators < 0).any(axis=1)):
            raise InputError(f"the parameter {quote_value(invalid_thetas[0])} is not a probability")
        successes = np.arange(self.n + 1)
        exponents = np.column_stack([successes, self.n - successes])
        matrix = compute_monomial_likelihood(Matrix(numerators, points.denominators), exponents)
        return Model.from_matrix(matrix, parameters, self.outcomes, bool(exact), self)

    def compute_expectation(self, values: Sequence[Fraction | int | fmpq]) -> Polynomial:
        """Return Σ_x P_θ(x)·values[x] as a polynomial in θ, for rational `values`."""
        return Polynomial.from_bernstein(values)

    def make_uniform_prior(self) -> Beta:
        return Beta(1, 1)

    def make_jeffreys_prior(self) -> Beta:
        return Beta("1/2", "1/2")

    def compute_log_score(self, mean: Number, theta: Sequence[Exact]) -> Real:
        probabilities = [theta[0], cast(Exact, 1 - theta[0])]
        return compute_categorical_log_score([Fraction(mean), 1 - Fraction(mean)], probabilities)

    def compute_negentropy(self, prior: Beta) -> Real:
        return compute_dirichlet_negentropy(prior.hyperparameters)

    def compute_statistic(self, x: object) -> Fraction:
        return Fraction(self.outcomes.get_index(x))

    def get_prior_size(self, prior: Beta) -> Fraction:
        return prior.hyperparameters[0] + prior.hyperparameters[1]

    def make_prior(self, n0: Fraction, t0: Number) -> Beta:
        return Beta.from_rationals(n0 * t0, n0 * (1 - t0))

    def compute_predictive_masses(self, prior: Beta) -> list[Fraction]:
        counts = [(x, self.n - x) for x in range(self.n + 1)]
        return compute_polya_masses(prior.hyperparameters, counts, self.exact and prior.exact)


@dataclass(frozen=True, repr=False)
class RestrictedBinomial(PolynomialModel):
    """The number of successes in `n` trials, with θ in a proper subinterval of [0, 1]."""

    n: int
    parameters: BoundedInterval = field()

    finite_remedy = "pass finitely many thetas to binomial()"

    @cached_property
    def family(self) -> Binomial:
        return Binomial(self.n)

    @property
    def outcomes(self) -> Labels:
        """The numbers of successes."""
        return self.family.outcomes

    @property
    def polynomial_likelihood(self) -> PolynomialLikelihood:
        return self.family.polynomial_likelihood

    def inline(self) -> str:
        return self.family.inline()

    def make_jeffreys_prior(self) -> Beta:
        return self.family.make_jeffreys_prior()

    def tabulate_likelihood(self, thetas: object, exact: bool | None) -> Model:
        parameters = Labels.from_numbers(thetas, "parameter")
        for theta in (min(parameters), max(parameters)):
            self.parameters.parse_coordinates(theta, "the parameter")
        return self.family.tabulate_likelihood(parameters, exact)


@overload
def binomial(  # type: ignore[overload-overlap]
    n: int, thetas: Interval, *, exact: bool | None = None
) -> Binomial | RestrictedBinomial: ...
@overload
def binomial(n: int, thetas: None = None, *, exact: bool | None = None) -> Binomial: ...
@overload
def binomial(n: int, thetas: VectorLike, *, exact: bool | None = None) -> Model: ...
@track_precision
def binomial(
    n: int, thetas: VectorLike | None = None, *, exact: bool | None = None
) -> Binomial | RestrictedBinomial | Model:
    """Return the model of the number of successes in `n` independent trials.

    Parameters
    ----------
    n : int
        The number of trials.
    thetas : sequence of numbers, or Interval, optional
        The success probabilities. By default Θ is the interval [0, 1].
    exact : bool, optional
        False selects float mode, and True reads computed floats at their binary value.

    Returns
    -------
    Model or ContinuousModel
        A finite `Model` if `thetas` is a sequence.

    Raises
    ------
    InputError
        If `n` is not a non-negative integer, or a parameter is not a probability.
    LimitError
        If `n` or the likelihood is too large.

    Examples
    --------
    >>> binomial(2, [0, "1/2", 1]).distribution("1/2")
    Distribution({0: 1/4, 1: 1/2, 2: 1/4})
    >>> binomial(10, Interval(0, 0.5))
    X ~ Bin(10, θ), for every θ in Θ = [0, 1/2].
    """
    n = read_draw_count(n)
    if thetas is None:
        return Binomial(n, **read_mode_fields(exact))
    if not is_continuous_space(thetas):
        return Binomial(n).tabulate_likelihood(thetas, exact)
    space = read_space(thetas, bool(read_mode(exact)))
    if not isinstance(space, BoundedInterval) or space.low < 0 or space.high > 1:
        raise InputError(f"thetas must be an interval within [0, 1], not {space}")
    mode_fields = read_mode_fields(exact, space.exact)
    if space == Binomial.parameters:
        return Binomial(n, **mode_fields)
    return RestrictedBinomial(n, space, **mode_fields)
