"""The base classes of models on a continuous parameter space."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from finitedecision.arithmetic.parsing import read_mode
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.types import BoolArray
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.problem.models.base import BaseModel, HasMode
from finitedecision.problem.models.finite import Model, TabulableFamily
from finitedecision.problem.priors.finite import Distribution


def read_mode_fields(exact: bool | None, has_exact_arguments: bool = True) -> dict[str, bool]:
    """Return the mode fields of a `ContinuousModel`, from the argument `exact` of its factory."""
    exact = read_mode(exact)
    return {"exact": has_exact_arguments if exact is None else exact, "force_exact": bool(exact)}


@dataclass(frozen=True, repr=False)
class ContinuousModel(BaseModel):
    """A model whose parameter space is continuous."""

    exact: bool = field(default=True, kw_only=True)
    force_exact: bool = field(default=False, kw_only=True)

    @property
    def finite_remedy(self) -> str:
        """The instruction, for an error message, that gives the model a finite parameter space."""
        return "give the model finitely many parameters with its restrict_to_points()"

    @abstractmethod
    def inline(self) -> str:
        """Format the distribution of the data on one line."""

    def build_blocks(self) -> list[Block]:
        return [f"{self.inline()}, for every θ in Θ = {self.parameters}."]

    def match_mode(self, *inputs: HasMode) -> Self:
        is_exact = all(i.exact for i in inputs)
        model = self if is_exact else replace(self, exact=False, force_exact=False)
        return model.attach_precision(self, *inputs)

    @abstractmethod
    def restrict_to_points(self, points: object) -> Model:
        """Return the finite model whose parameters are `points`."""

    def distribution(self, parameter: object) -> Distribution:
        model = self.restrict_to_points([parameter])
        return model.distribution(model.parameters[0])

    def is_interior_point_mass(self, prior: object) -> bool:
        """Return whether `prior` is one interior point of a model that cannot be restricted."""
        return False


class FiniteOutcomeModel(ContinuousModel, TabulableFamily):
    """A continuous model with finitely many outcomes."""

    if TYPE_CHECKING:

        @property
        def outcomes(self) -> Labels: ...

    @cached_property
    def support_mask(self) -> BoolArray:
        """For each outcome, whether it has positive probability at the interior parameters."""
        return np.ones(len(self.outcomes), dtype=bool)

    @track_precision
    def restrict_to_points(self, points: object) -> Model:
        return self.tabulate_likelihood(points, self.force_exact or None).match_mode(self)
