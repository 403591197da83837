"""The joint measure of θ and the outcome, in a polynomial model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from finitedecision.arithmetic.closed_forms import Exact
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import MultiPolynomial
from finitedecision.problem.models.conjugate import FiniteConjugateModel
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.priors.measures import Measure
from finitedecision.problem.priors.reading import convert_to_measure
from finitedecision.problem.priors.types import Prior, is_improper
from finitedecision.problem.spaces import PolytopeSpace
from finitedecision.progress import track_progress

_MAX_TABULATED_OUTCOMES = 200
"""With more outcomes, the conjugate update is faster than the coefficients of the likelihood."""


@dataclass(frozen=True, eq=False)
class _ConjugateMeasure(Measure):
    """The joint measure of a conjugate `prior`, which integrates each posterior separately."""

    model: FiniteConjugateModel = field(kw_only=True)
    prior: ContinuousPrior = field(kw_only=True)

    @cached_property
    def masses(self) -> Sequence[Exact]:
        return self.model.compute_predictive_masses(self.prior)

    def select_outcome(self, outcome_index: int) -> Measure:
        posterior = self.model.update_prior(self.prior, self.model.outcomes[outcome_index])
        measure = convert_to_measure(posterior, cast(PolytopeSpace, self.model.parameters))
        return measure.scale(self.masses[outcome_index])

    def integrate(
        self, cell: Cell, numerators: Sequence[MultiPolynomial], denominator: MultiPolynomial
    ) -> list[Sequence[Exact]]:
        if cell.vertices != self.cell.vertices:
            return super().integrate(cell, numerators, denominator)
        columns = []
        with track_progress("Integrating", "outcomes") as advance:
            for index in range(self.outcome_count):
                rows = self.select_outcome(index).integrate(cell, numerators, denominator)
                columns.append([value for (value,) in rows])
                advance(1)
        return list(zip(*columns, strict=True))


def build_joint_measure(model: PolynomialModel, prior: Prior) -> Measure:
    """Return the measure P_θ(x)·π(dθ) of a parsed `prior`."""
    measure = convert_to_measure(prior, model.parameters)
    fields = measure.cell, measure.components, model.polynomial_likelihood
    is_large = len(model.outcomes) > _MAX_TABULATED_OUTCOMES and not is_improper(prior)
    if is_large and isinstance(model, FiniteConjugateModel) and isinstance(prior, ContinuousPrior):
        return _ConjugateMeasure(*fields, model=model, prior=prior)
    return Measure(*fields)
