"""Independent draws from an exponential family on its entire parameter space."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.types import BoolArray
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.problem.alignment import read_sequence
from finitedecision.problem.models.families.exponential_family import ExponentialFamily
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.likelihoods import multiply_independent_rows, multiply_labels


@dataclass(frozen=True, repr=False)
class ExponentialSample(ExponentialFamily):
    """`n` independent draws from an `ExponentialFamily`. The outcomes are tuples."""

    @staticmethod
    def from_draw(draw: ExponentialFamily, n: int) -> ExponentialSample:
        """Return the model of `n` draws from `draw`."""
        fields = draw.draw_outcomes, draw.statistic, draw.base
        return ExponentialSample(n, *fields, exact=draw.exact, force_exact=draw.force_exact)

    @cached_property
    def draw(self) -> ExponentialFamily:
        """The model of one draw."""
        draw = ExponentialFamily(1, self.draw_outcomes, self.statistic, self.base)
        return replace(draw, exact=self.exact, force_exact=self.force_exact)

    @cached_property
    def outcomes(self) -> Labels:
        return multiply_labels([self.draw_outcomes] * self.n, "outcome")

    @cached_property
    def support_mask(self) -> BoolArray:
        masks = [self.draw.support_mask] * len(self.outcomes[0])
        return np.asarray(reduce(np.kron, masks, np.ones(1, dtype=bool)))

    def inline(self) -> str:
        return f"{self.n} independent draws of ({self.draw.inline()})"

    def tabulate_likelihood(self, thetas: object, exact: bool | None) -> Model:
        model = self.draw.tabulate_likelihood(thetas, exact)
        ones = Matrix(make_constant_array((len(model.parameters), 1), 1, model.exact))
        matrix = multiply_independent_rows([ones, *[model.matrix] * self.n])
        return Model.from_matrix(matrix, model.parameters, self.outcomes, bool(exact))

    def list_draws(self, x: object) -> list[object]:
        if len(draws := list(read_sequence(x, "the draws"))) != self.n:
            raise InputError(f"the outcome {quote_value(x)} is not a tuple of n = {self.n} draws")
        return draws
