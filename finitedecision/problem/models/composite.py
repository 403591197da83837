"""Products and garblings of models whose likelihoods are polynomials in θ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import BoolArray
from finitedecision.containers.labels import Labels
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import get_ring
from finitedecision.problem.models.likelihoods import check_polynomial_size, multiply_labels
from finitedecision.problem.models.polynomial import ExplicitModel, PolynomialModel, count_terms
from finitedecision.problem.spaces import ProductSpace


def _merge_modes(models: Sequence[PolynomialModel]) -> dict[str, bool]:
    """Return the mode fields of a model that is built from `models`."""
    exact = all(model.exact for model in models)
    return {"exact": exact, "force_exact": exact and any(model.force_exact for model in models)}


@dataclass(frozen=True, repr=False)
class ProductModel(PolynomialModel):
    """Independent observations from two `models`, each with a parameter of its own."""

    models: tuple[PolynomialModel, PolynomialModel]
    parameters: ProductSpace = field()

    family = None

    @staticmethod
    def from_models(a: PolynomialModel, b: PolynomialModel) -> ProductModel:
        """Return the product of `a` and `b`, if it is within the limits."""
        space = ProductSpace.from_factors([a.parameters, b.parameters])
        space.require_dimension_within_limit()
        model = ProductModel((a, b), space, **_merge_modes([a, b]))
        outcome_count = model.polynomial_likelihood.outcome_count
        limits.require_within_limit(outcome_count, limits.CELLS, "outcomes of the product")
        return model

    @cached_property
    def outcomes(self) -> Labels:
        """The pairs of outcomes."""
        return multiply_labels([model.outcomes for model in self.models], "outcome")

    @cached_property
    def polynomial_likelihood(self) -> PolynomialLikelihood:
        a, b = self.models
        return a.polynomial_likelihood.multiply(b.polynomial_likelihood)

    @cached_property
    def support_mask(self) -> BoolArray:
        a, b = self.models
        return np.outer(a.support_mask, b.support_mask).ravel()

    def resolve_jeffreys_prior(self, prior: object) -> object:
        if isinstance(prior, str) and prior == "jeffreys":
            prior = prior, prior  # The Fisher information is block diagonal.
        if isinstance(prior, (tuple, list)) and len(prior) == len(self.models):
            pairs = zip(self.models, prior, strict=True)
            return tuple(model.resolve_jeffreys_prior(factor) for model, factor in pairs)
        return super().resolve_jeffreys_prior(prior)

    def inline(self) -> str:
        a, b = (model.inline() for model in self.models)
        return f"Independent observations ({a}) and ({b}), with separate parameters"


def build_shared_product(
    models: Sequence[PolynomialModel], template: PolynomialModel
) -> ExplicitModel:
    """Return the model of independent observations from `models`, on the Θ of `template`."""
    space, likelihoods = template.parameters, [model.polynomial_likelihood for model in models]
    sizes = {likelihood: count_terms(likelihood) for likelihood in set(likelihoods)}
    degree = sum(sizes[likelihood][0] for likelihood in likelihoods)
    outcome_count = math.prod(likelihood.outcome_count for likelihood in likelihoods)
    limits.require_within_limit(outcome_count, limits.CELLS, "outcomes of the product")
    dense_count = outcome_count * math.comb(degree + space.dimension, degree)
    check_polynomial_size(degree, min(dense_count, math.prod(sizes[x][1] for x in likelihoods)))
    denominator = get_ring(space.dimension).constant(1)
    numerators = [denominator]
    for likelihood in likelihoods:
        numerators = [p * q for p in numerators for q in likelihood.numerators]
        denominator = denominator * likelihood.denominator
    if all(model is template for model in models):
        description = f"{len(models)} independent draws of ({template.inline()})"
    else:
        description = "Independent observations " + " and ".join(f"({x.inline()})" for x in models)
    return ExplicitModel(
        space,
        multiply_labels([model.outcomes for model in models], "outcome"),
        PolynomialLikelihood.from_polynomials(numerators, denominator),
        description,
        family=None,
        **_merge_modes([template, *models]),
    )


def build_garbling(model: PolynomialModel, kernel: Matrix, outcomes: Labels) -> ExplicitModel:
    """Return the model of `outcomes`, which the stochastic `kernel` draws from those of `model`."""
    likelihood = model.polynomial_likelihood
    sources, (degree, term_count) = model.expand_numerators(), count_terms(likelihood)
    dense_count = math.comb(degree + likelihood.dimension, degree)
    check_polynomial_size(degree, len(outcomes) * min(dense_count, term_count))
    # The rows of a float kernel sum to 1 only up to rounding.
    entries = kernel.convert_to_exact().normalize_rows().get_entries()
    zero = get_ring(likelihood.dimension).constant(0)
    numerators = [
        sum(
            (sources[x] * convert_to_flint(column[x]) for x in column.nonzero()[0]),
            zero,
        )
        for column in entries.T
    ]
    return ExplicitModel(
        model.parameters,
        outcomes,
        PolynomialLikelihood.from_polynomials(numerators, likelihood.denominator),
        f"A garbling of ({model.inline()})",
        family=None,
        **_merge_modes([model]),
    )
