"""Finite mixtures of priors."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import cast

from finitedecision.arithmetic.formatting import format_label_text, format_short_number, quote_value
from finitedecision.arithmetic.precision import record_precision, track_precision
from finitedecision.arithmetic.scalars import convert_to_array, convert_to_exact_array, is_exact
from finitedecision.arithmetic.types import Number, NumberLike
from finitedecision.containers.labels import Labels, is_ordered_collection, join_texts
from finitedecision.errors import InputError
from finitedecision.problem.alignment import is_labelled
from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.priors.finite import Distribution, TabulablePrior, read_finite_prior
from finitedecision.problem.priors.measures import Measure
from finitedecision.problem.priors.polytope import PolytopePrior
from finitedecision.problem.priors.reading import convert_to_measure, read_polytope_prior
from finitedecision.problem.spaces import (
    PolytopeSpace,
    ProductSpace,
    Simplex,
    read_probability_vector,
)


class Mixture(PolytopePrior, TabulablePrior):
    """The prior that draws θ from one of several priors, with the given probabilities.

    Each component is first restricted to Θ, so that its weight is its probability there.

    Parameters
    ----------
    components : sequence of pairs (weight, prior)
        The weights sum to 1. A prior has any form that the model accepts.

    Raises
    ------
    InputError
        If `components` is not a list of pairs, or the weights are not probabilities.

    Examples
    --------
    >>> import finitedecision as fd
    >>> prior = Mixture([("1/2", {"1/2": 1}), ("1/2", "uniform")])
    >>> fd.posterior(fd.binomial(5), prior, 3)["1/2"]
    Fraction(15, 23)
    """

    components: tuple[tuple[Number, object], ...]
    """The pairs (weight, prior). The weights are parsed, and the priors are not."""

    @track_precision
    def __init__(self, components: Iterable[tuple[NumberLike, object]]) -> None:
        pairs = list(components) if is_ordered_collection(components) else []
        if not pairs or not all(isinstance(p, (tuple, list)) and len(p) == 2 for p in pairs):
            raise InputError(
                f"a Mixture needs a list of pairs (weight, prior), not {quote_value(components)}"
            )
        raw_weights, priors = zip(*pairs, strict=True)
        labels = Labels.from_count(len(pairs), "component")
        weights = read_probability_vector(raw_weights, labels, "the weights of the Mixture", None)
        self._set_attributes(
            components=tuple(zip(weights.tolist(), map(_copy_prior, priors), strict=True)),
            exact=is_exact(weights) and all(getattr(prior, "exact", True) for prior in priors),
        )

    @property
    def definition(self) -> Mixture:  # type: ignore[override]
        return self

    @cached_property
    def space(self) -> PolytopeSpace:  # type: ignore[override]
        """The Θ that the components determine, for use without a model."""
        if (space := _infer_space(self)) is None:
            raise InputError(
                f"{self.inline()} has no Θ of its own: use model.read_prior(prior) to put it on one"
            )
        return space

    @cached_property
    def measure(self) -> Measure:  # type: ignore[override]
        return self.bind(self.space, "the Mixture", False).measure

    def _convert_weights(self) -> list[Fraction]:
        """Return the weights at their binary values, rescaled so that their sum is exactly 1."""
        record_precision(self.precision)
        weights = [Fraction(weight) for weight, _ in self.components]
        return [weight / sum(weights) for weight in weights]

    def bind(self, space: PolytopeSpace, context: str, force_exact: bool) -> PolytopePrior:
        priors = [
            read_polytope_prior(prior, space, f"component {index} of {context}", force_exact)
            for index, (_, prior) in enumerate(self.components)
        ]
        pairs = zip(self._convert_weights(), priors, strict=True)
        measures = (convert_to_measure(prior, space).scale(w) for w, prior in pairs if w)
        components = tuple(c for measure in measures for c in measure.components)
        exact = force_exact or (self.exact and all(prior.exact for prior in priors))
        return PolytopePrior(space, Measure(space.cell, components), exact, self)

    def tabulate_masses(self, parameters: Labels, context: str, force_exact: bool) -> Distribution:
        priors = [
            read_finite_prior(prior, parameters, force_exact, f"component {index} of {context}")
            for index, (_, prior) in enumerate(self.components)
        ]
        pairs = zip(self._convert_weights(), priors, strict=True)
        first, *others = (convert_to_exact_array(prior.array) * weight for weight, prior in pairs)
        masses = sum(others, first)
        exact = force_exact or (self.exact and all(prior.exact for prior in priors))
        return Distribution.from_array(parameters, convert_to_array(masses, exact), "prior")

    @property
    def _key(self) -> object:
        return self.components

    def inline(self) -> str:
        texts = (f"({format_short_number(w)}, {_format_prior(p)})" for w, p in self.components)
        return f"Mixture([{join_texts(texts, len(self.components))}])"


def _copy_prior(prior: object) -> object:
    """Copy the mutable containers in `prior`, so that a later change of them has no effect."""
    if isinstance(prior, (tuple, list)):
        return tuple(map(_copy_prior, prior))
    return prior.copy() if hasattr(prior, "copy") else prior


def _format_prior(prior: object) -> str:
    if isinstance(prior, (ContinuousPrior, PolytopePrior)):
        return prior.inline()
    if isinstance(prior, tuple):
        return f"({join_texts(map(_format_prior, prior), len(prior))})"
    if is_labelled(prior):
        texts = [f"{format_label_text(x)}: {format_label_text(p)}" for x, p in prior.items()]
        return f"{{{join_texts(texts, len(texts))}}}"
    return format_label_text(prior)


def _infer_space(prior: object) -> PolytopeSpace | None:
    if isinstance(prior, Mixture):
        return next(filter(None, (_infer_space(part) for _, part in prior.components)), None)
    if isinstance(prior, PolytopePrior):
        return prior.space
    if isinstance(prior, Beta):
        return cast(PolytopeSpace, Beta.support)
    if isinstance(prior, Dirichlet):
        return Simplex(len(prior.hyperparameters))
    if isinstance(prior, tuple) and prior and all(factors := list(map(_infer_space, prior))):
        return ProductSpace.from_factors(cast("list[PolytopeSpace]", factors))
    return None
