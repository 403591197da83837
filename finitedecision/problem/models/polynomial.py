"""Models on a polytope whose likelihood is a polynomial in θ, or a ratio of polynomials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.types import BoolArray
from finitedecision.containers.labels import Labels, is_ordered_collection
from finitedecision.polynomials.likelihood import BinomialFactor, PolynomialLikelihood
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, get_ring
from finitedecision.problem.alignment import read_sequence
from finitedecision.problem.models.base import Family
from finitedecision.problem.models.continuous import FiniteOutcomeModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.spaces import BoundedInterval, PolytopeSpace
lazy from finitedecision.polynomials.rational import RationalFunction
lazy from finitedecision.problem.models.likelihoods import (
    check_likelihood_size,
    check_polynomial_size,
    multiply_independent_rows,
)
lazy from finitedecision.problem.priors.conjugate_priors import Beta
lazy from finitedecision.problem.priors.mixtures import Mixture
lazy from finitedecision.problem.priors.reading import read_conjugate_prior, read_polytope_prior


def count_terms(likelihood: PolynomialLikelihood) -> tuple[int, int]:
    """Return the total degree and the number of terms of `likelihood.numerators`, unexpanded."""
    degree, term_count = 0, 1
    for factor in likelihood.factors:
        if isinstance(factor, BinomialFactor):
            degree += factor.n
            term_count *= math.comb(factor.n + 2, 2)
        else:
            degree += max(int(p.total_degree()) for p in factor.numerators)
            term_count *= sum(map(len, factor.numerators))
    return degree, term_count


class PolynomialModel(FiniteOutcomeModel):
    """A model with finitely many outcomes whose probabilities are rational functions of θ."""

    if TYPE_CHECKING:

        @property
        def parameters(self) -> PolytopeSpace: ...

        @property
        def polynomial_likelihood(self) -> PolynomialLikelihood:
            """P_θ(x), in the coordinates of `parameters`."""

    @track_precision
    def read_prior(self, prior: object, context: str = "the prior") -> Prior:
        return read_polytope_prior(
            self.resolve_jeffreys_prior(prior), self.parameters, context, self.force_exact
        )

    @track_precision
    def read_generalized_prior(self, prior: object, context: str = "the prior") -> Prior:
        if not isinstance(prior, ContinuousPrior):
            return self.read_prior(prior, context)
        prior = prior.copy_with_mode(prior.exact or self.force_exact)
        return read_conjugate_prior(prior, self.parameters, context)

    def resolve_jeffreys_prior(self, prior: object) -> object:
        """Replace the name "jeffreys" in the unparsed `prior`, if the model has a formula."""
        if isinstance(prior, Mixture):
            pairs = [(w, self.resolve_jeffreys_prior(part)) for w, part in prior.components]
            is_unchanged = all(a[1] is b[1] for a, b in zip(pairs, prior.components, strict=True))
            return prior if is_unchanged else Mixture(pairs)
        is_name = isinstance(prior, str) and prior == "jeffreys"
        jeffreys_prior = self.make_jeffreys_prior() if is_name else None
        return prior if jeffreys_prior is None else jeffreys_prior

    def make_jeffreys_prior(self) -> object:
        """Return Beta(1/2, 1/2) if the Fisher information is ∝ 1/(θ(1 − θ)), or else None."""
        likelihood, space = self.polynomial_likelihood, self.parameters
        is_probability = isinstance(space, BoundedInterval) and 0 <= space.low < space.high <= 1
        if not (is_probability and likelihood.denominator.is_constant()):
            return None
        theta = get_ring(1).gen(0)
        information = RationalFunction.from_constant(0, 1)
        for p in filter(None, self.expand_numerators()):
            information += RationalFunction.from_ratio(
                theta * (1 - theta) * p.derivative(0) ** 2, p
            )
        return Beta("1/2", "1/2") if information and information.is_constant else None

    def tabulate_likelihood(self, thetas: object, exact: bool | None) -> Model:
        raw_thetas = [_convert_to_tuples(theta) for theta in read_sequence(thetas, "thetas")]
        labels, space = Labels.from_input(raw_thetas, "parameter"), self.parameters
        matrix = self._compute_matrix([space.read_coordinates(x, "the parameter") for x in labels])
        if not (all(map(space.is_exact_point, labels)) if exact is None else exact):
            matrix = matrix.convert_to_float_mode()
        parameters = Labels(labels.keys, "parameter").inherit_raw_floats(labels)
        return Model.from_matrix(matrix, parameters, self.outcomes, bool(exact))

    def tabulate_coordinates(self, points: Sequence[Point]) -> Model:
        """Return the exact finite model at the distinct `points`, which are not validated."""
        parameters = Labels(map(self.parameters.convert_coordinates, points), "parameter")
        return Model.from_matrix(self._compute_matrix(points), parameters, self.outcomes)

    def _compute_matrix(self, points: Sequence[Point]) -> Matrix:
        check_likelihood_size(len(points), len(self.outcomes), 1)
        return tabulate_probabilities(self.polynomial_likelihood, points)

    def expand_numerators(self) -> tuple[MultiPolynomial, ...]:
        """Return the numerator of each P_θ(x) in the power basis, if they are within the limits."""
        check_polynomial_size(*count_terms(self.polynomial_likelihood))
        return self.polynomial_likelihood.numerators

    def encode_polynomial_data(self) -> dict[str, object]:
        """Return the space, the likelihood and the outcomes in the format of a certificate."""
        return {
            "space": self.parameters.cell.encode(),
            "likelihood": self.polynomial_likelihood.encode(),
            "outcomes": list(map(format_label_text, self.outcomes)),
        }

    def encode_certificate_data(self) -> dict[str, object]:
        return self.encode_polynomial_data()


def tabulate_probabilities(likelihood: PolynomialLikelihood, points: Sequence[Point]) -> Matrix:
    """Return the exact probabilities of the outcomes, with a row for each of `points`."""
    matrices = []
    for factor, axes in likelihood.generate_factor_axes():
        rows, denominators = zip(*(factor.evaluate_row(x[axes]) for x in points), strict=True)
        matrices.append(Matrix(np.stack(rows), np.array(denominators, dtype=object)))
    return multiply_independent_rows(matrices)


def _convert_to_tuples(theta: object, depth: int = 0) -> object:
    """Return `theta` with tuples for its lists and arrays, so that it can be a label."""
    if not is_ordered_collection(theta) or depth > limits.NESTING:
        return theta
    return tuple(_convert_to_tuples(item, depth + 1) for item in read_sequence(theta, "θ"))


@dataclass(frozen=True, repr=False)
class ExplicitModel(PolynomialModel):
    """A model that stores the polynomial of each outcome."""

    parameters: PolytopeSpace = field()
    outcomes: Labels = field()
    polynomial_likelihood: PolynomialLikelihood = field()
    description: str
    family: Family | None = None

    @cached_property
    def support_mask(self) -> BoolArray:
        return np.array([not p.is_zero() for p in self.polynomial_likelihood.numerators])

    def inline(self) -> str:
        return self.description
