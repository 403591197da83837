"""The multinomial family."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations, pairwise
from typing import TypeIs, overload

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.closed_forms import Exact
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import read_integer
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.scalars import convert_to_array, convert_to_exact_array, is_exact
from finitedecision.arithmetic.types import NumberArray, Real, TableLike
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import get_ring
from finitedecision.problem.alignment import align_vector, read_sequence
from finitedecision.problem.models.conjugate import ConjugateModel, FiniteConjugateModel
from finitedecision.problem.models.continuous import read_mode_fields
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.likelihoods import (
    check_polynomial_size,
    compute_monomial_likelihood,
    compute_multinomial_coefficients,
    read_draw_count,
)
from finitedecision.problem.models.polya import (
    compute_categorical_log_score,
    compute_dirichlet_negentropy,
    compute_polya_masses,
)
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.conjugate_priors import Dirichlet
from finitedecision.problem.priors.densities import ContinuousPrior, ImproperPriorError
from finitedecision.problem.probabilities import read_probabilities
from finitedecision.problem.spaces import Simplex, is_continuous_space


@dataclass(frozen=True, repr=False)
class Multinomial(FiniteConjugateModel[Dirichlet, NumberArray], PolynomialModel):  # type: ignore[misc]
    """The counts of `n` draws in each of `categories` categories, with θ in the simplex."""

    categories: int

    name = "multinomial"
    conjugate_class = Dirichlet
    encode_certificate_data = ConjugateModel.encode_certificate_data

    @cached_property
    def parameters(self) -> Simplex:
        """The simplex of the probabilities of the categories."""
        return Simplex(self.categories)

    @cached_property
    def outcomes(self) -> Labels:
        """The tuples of counts that sum to `n`, enumerated by stars and bars."""
        coordinate_count = self._outcome_count * self.categories
        limits.require_within_limit(coordinate_count, limits.CELLS, "coordinates of the outcomes")
        slot_count = self.n + self.categories - 1
        compositions = (
            tuple(right - left - 1 for left, right in pairwise((-1, *bars, slot_count)))
            for bars in combinations(range(slot_count), self.categories - 1)
        )
        return Labels(compositions, "outcome")

    @property
    def _outcome_count(self) -> int:
        return math.comb(self.n + self.categories - 1, self.n)

    @cached_property
    def polynomial_likelihood(self) -> PolynomialLikelihood:
        self.parameters.require_dimension_within_limit()
        dimension = self.parameters.dimension
        check_polynomial_size(self.n, math.comb(self.n + 2 * dimension, self.n))
        ring = get_ring(dimension)
        thetas = self.parameters.convert_coordinates(ring.gens())
        powers = [[theta**k for k in range(self.n + 1)] for theta in thetas]
        coefficients = compute_multinomial_coefficients(self.n, np.array(self.outcomes))
        numerators = [
            math.prod(map(list.__getitem__, powers, x), start=ring.constant(coefficient))
            for x, coefficient in zip(self.outcomes, coefficients, strict=True)
        ]
        return PolynomialLikelihood.from_polynomials(numerators)

    def inline(self) -> str:
        return f"X ~ Multinomial({self.n}, θ)"

    def tabulate_likelihood(self, thetas: object, exact: bool | None) -> Model:
        points, categories = _read_points(thetas), self.parameters.categories
        contexts = [f"the parameter {quote_value(point)}" for point in points]
        rows = [
            align_vector(p, categories, context)
            for p, context in zip(points, contexts, strict=True)
        ]
        probabilities = read_probabilities(rows, contexts.__getitem__, categories, exact)
        entry_count = self._outcome_count * max(self.categories, len(points))
        limits.require_within_limit(entry_count, limits.CELLS, "entries of the likelihood")
        matrix = compute_monomial_likelihood(probabilities, np.array(self.outcomes))
        parameters = Labels(points.keys, "parameter").inherit_raw_floats(points)
        return Model.from_matrix(matrix, parameters, self.outcomes, bool(exact), self)

    def make_uniform_prior(self) -> Dirichlet:
        return Dirichlet([1] * self.categories)

    def make_jeffreys_prior(self) -> Dirichlet:
        return Dirichlet(["1/2"] * self.categories)

    def compute_log_score(self, mean: NumberArray, theta: Sequence[Exact]) -> Real:
        return compute_categorical_log_score(mean.tolist(), theta)

    def compute_negentropy(self, prior: Dirichlet) -> Real:
        return compute_dirichlet_negentropy(prior.hyperparameters)

    def is_conjugate(self, prior: ContinuousPrior) -> TypeIs[Dirichlet]:
        return isinstance(prior, Dirichlet) and len(prior.hyperparameters) == self.categories

    def compute_statistic(self, x: object) -> NumberArray:
        context = f"the outcome {quote_value(x)}"
        raw_counts = align_vector(x, self.parameters.categories, context)
        counts = [read_integer(count, f"a count of {context}") for count in raw_counts]
        if sum(counts) != self.n:
            raise InputError(f"{context} has {quote_value(sum(counts))} draws, not n = {self.n}")
        return convert_to_array(counts, True)

    def get_prior_size(self, prior: Dirichlet) -> Fraction:
        return prior.concentration

    def make_prior(self, n0: Fraction, t0: NumberArray) -> Dirichlet:
        return Dirichlet.from_rationals(*(n0 * mean for mean in t0))

    def read_prior_mean(self, t0: object, improper: bool) -> tuple[NumberArray, bool]:
        try:
            mean = self.parameters.read_point(t0, "t0")
        except InputError as error:
            raise InputError(f"{error}; it must be a point of {self.parameters}") from None
        if not (improper or mean.all()):
            raise ImproperPriorError(
                "t0 has a zero, so it is not in the interior of the simplex, the convex hull of "
                "the statistic, and the prior would be improper"
            )
        return convert_to_exact_array(mean), is_exact(mean)

    def compute_predictive_masses(self, prior: Dirichlet) -> list[Fraction]:
        exact = self.exact and prior.exact
        return compute_polya_masses(prior.hyperparameters, self.outcomes, exact)


def _read_points(thetas: object) -> Labels:
    """Parse `thetas` as distinct tuples, without validating their coordinates."""
    if isinstance(thetas, Labels) and set(map(type, thetas)) == {tuple}:
        return thetas
    rows = read_sequence(thetas, "thetas")
    points = [tuple(read_sequence(row, "a multinomial parameter")) for row in rows]
    return Labels.from_input(points, "parameter")


@overload
def multinomial(
    n: int, thetas: None = None, *, categories: int, exact: bool | None = None
) -> Multinomial: ...
@overload
def multinomial(
    n: int, thetas: Simplex, *, categories: int | None = None, exact: bool | None = None
) -> Multinomial: ...
@overload
def multinomial(
    n: int, thetas: TableLike, *, categories: int | None = None, exact: bool | None = None
) -> Model: ...
@track_precision
def multinomial(
    n: int,
    thetas: TableLike | Simplex | None = None,
    *,
    categories: int | None = None,
    exact: bool | None = None,
) -> Multinomial | Model:
    """Return the model of the counts, by category, of `n` independent draws.

    Parameters
    ----------
    n : int
        The number of draws.
    thetas : sequence of probability vectors, or Simplex, optional
        The parameters. By default Θ is the simplex.
    categories : int, optional
        The number of categories. It is required without `thetas`.
    exact : bool, optional
        False selects float mode, and True reads computed floats at their binary value.

    Returns
    -------
    Model or Multinomial
        A finite `Model` if `thetas` is a sequence. The outcomes are tuples of counts.

    Raises
    ------
    InputError
        If a parameter is not a probability vector, or both `thetas` and `categories` are omitted.
    LimitError
        If `n` or the likelihood is too large.

    Examples
    --------
    >>> multinomial(2, [("1/2", "1/2"), (1, 0)]).distribution((0.5, 0.5))
    Distribution({(0, 2): 1/4, (1, 1): 1/2, (2, 0): 1/4})
    """
    n = read_draw_count(n)
    if categories is not None:
        categories = read_draw_count(categories, "categories", minimum=1)
    if isinstance(thetas, Simplex):
        if categories not in (None, len(thetas.categories)):
            raise InputError(f"thetas is {thetas!r}, but categories is {categories}")
        categories = len(thetas.categories)
    elif is_continuous_space(thetas):
        raise InputError(f"thetas must be a Simplex or a list of probability vectors, not {thetas}")
    elif thetas is not None:
        points = _read_points(thetas)
        return Multinomial(n, categories or len(points[0]) or 1).tabulate_likelihood(points, exact)
    if categories is None:
        raise InputError("multinomial needs thetas, or the number of categories")
    return Multinomial(n, categories, **read_mode_fields(exact))
