"""The base classes of losses: a definition, and a loss that is bound to a model."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.denominators import (
    clear_denominators,
    split_into_batches,
    sum_numbers,
    sum_vectors,
)
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_number
from finitedecision.arithmetic.precision import HasPrecision
from finitedecision.arithmetic.scalars import convert_to_array, divide_arrays
from finitedecision.arithmetic.types import BoolArray, IndexArray, NumberArray, Real
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval
from finitedecision.problem.losses.objective import MINIMIZE_LOSS, Objective
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.rules.finite import Rule

if TYPE_CHECKING:
    from finitedecision.problem.losses.estimation import RealActionLoss


@dataclass(frozen=True, eq=False)
class NamedLoss(HasPrecision, ABC):
    """The definition of a loss. Its fields are the keys of `[loss]` in a case file."""

    registry: ClassVar[dict[str, type[NamedLoss]]] = {}
    """Every concrete subclass, by `kind`."""
    kind: ClassVar[str]
    """The name in a case file or a certificate."""
    factory_name: ClassVar[str]
    """The name of the public function that creates it."""
    supports_continuous: ClassVar[bool] = False
    """Whether a problem with a continuous Θ may have this loss."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            NamedLoss.registry[cls.kind] = cls

    @property
    @abstractmethod
    def title(self) -> str:
        """The display name of the loss."""

    @abstractmethod
    def bind(self, model: Model, actions: object) -> FiniteLoss:
        """Evaluate the definition on the parameters of `model`, and on `actions` if given."""

    def get_bound_class(self, has_actions: bool) -> type[FiniteLoss] | None:
        """Return the class that `bind` creates for an exact model, or None for a table."""
        return None


class Loss(ABC):
    """The loss of a problem. `actions` is None when every real number is an action."""

    actions: Labels | None
    definition: NamedLoss | None = None
    """The named loss, with any functions evaluated. It is None for a table or a function."""
    objective: Objective = MINIMIZE_LOSS
    action_bounds: Interval | None = None
    """The interval of real actions, if they are restricted to one."""
    action_dimension: int | None = None
    """The number of coordinates of an estimate, if the target is a tuple."""

    @property
    @abstractmethod
    def exact(self) -> bool:
        """Whether the loss contains no computed float."""

    @property
    @abstractmethod
    def category(self) -> str:
        """The problem category, for error messages and reports."""

    @abstractmethod
    def convert_to_float_mode(self) -> Loss:
        """Convert the loss to float mode."""

    @abstractmethod
    def build_blocks(self, model: BaseModel) -> list[Block]:
        """Build the text or the table that displays the loss."""

    @abstractmethod
    def encode_certificate_data(self) -> dict[str, object]:
        """Serialise the loss for a certificate."""


class FiniteLoss(Loss):
    """A loss on finitely many parameters."""

    @property
    def estimation(self) -> RealActionLoss | None:
        """The targets and weights, if this is an estimation loss."""
        return None

    @cached_property
    def has_infinity(self) -> bool:
        """Whether some loss is +∞."""
        return bool(np.any(getattr(self, "infinity_mask", False)))

    @abstractmethod
    def convert_to_float_mode(self) -> FiniteLoss:
        """Convert the loss to float mode."""

    def convert_to_exact(self) -> Self:
        """Convert the loss to exact mode, with each float at its binary value."""
        return self

    @abstractmethod
    def get_columns(self, rule: Rule, action_indices: IndexArray) -> tuple[Matrix, BoolArray]:
        """Return the finite losses at `action_indices` of `rule`, and the mask of infinite ones."""

    def compute_risks(self, likelihood: Matrix, rule: Rule) -> NumberArray:
        """Compute R(θ, `rule`) at each parameter, with 0·∞ = 0."""
        outcomes, action_indices, probabilities = rule.list_entries(likelihood.exact)
        factors = [probabilities]
        if not (self.actions or self.action_dimension):
            factors.append(convert_to_array(rule.actions, self.exact)[action_indices])
        partial_sums, is_infinite = [], np.zeros(likelihood.shape[0], dtype=bool)
        for batch in (
            split_into_batches(*factors)
            if rule.randomized or rule.has_real_actions
            else [slice(None)]
        ):
            losses, infinity_mask = self.get_columns(rule, action_indices[batch])
            terms = likelihood.numerators[:, outcomes[batch]] * losses.numerators
            denominators = likelihood.denominators * losses.denominators
            if rule.randomized:
                weights, denominator = clear_denominators(probabilities[batch])
                numerators = multiply_matrices(terms, weights[:, None])[:, 0]
                denominators = denominators * denominator
            else:
                numerators = terms.sum(axis=1)
            partial_sums.append(divide_arrays(numerators, denominators))
            if infinity_mask.any():
                is_infinite |= (infinity_mask & likelihood.support[:, outcomes[batch]]).any(axis=1)
        risks = sum_vectors(partial_sums)
        risks[is_infinite] = math.inf
        return risks

    def compute_bayes_risk(self, likelihood: Matrix, rule: Rule, prior: NumberArray) -> Real:
        """Compute the average of R(θ, `rule`) under `prior`."""
        support_mask = prior.astype(bool)
        risks = self.compute_risks(likelihood, rule)[support_mask]
        return math.inf if (risks == math.inf).any() else sum_numbers(risks * prior[support_mask])


def list_finite_endpoints(bounds: Interval) -> list[Fraction]:
    """Return the endpoints of the actions `bounds` that are finite. They must be rational."""
    endpoints = [endpoint for endpoint in bounds if abs(endpoint) != math.inf]
    return [Fraction(read_number(endpoint, "an endpoint of the actions")) for endpoint in endpoints]


def read_actions(model: Model, actions: object) -> Labels:
    """Read finitely many `actions`, which default to the parameters of `model`."""
    labels = Labels.from_input(model.parameters if actions is None else actions, "action")
    limits.require_within_limit(
        len(model.parameters) * len(labels), limits.CELLS, "entries of the loss"
    )
    return labels
