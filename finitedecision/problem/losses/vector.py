"""Squared error summed over the coordinates of a tuple-valued target, on a finite Θ."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Self

import numpy as np

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_number
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import BoolArray, IndexArray
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.containers.tables import Table
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.alignment import read_sequence
from finitedecision.problem.losses.base import FiniteLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.rules.finite import Rule

if TYPE_CHECKING:
    from finitedecision.problem.losses.estimation import EstimationLoss, RealActionLoss


def require_vector_support(definition: EstimationLoss) -> None:
    """Raise `UnsupportedError` unless `definition` accepts a tuple-valued target."""
    if not definition.supports_vector_target:
        raise UnsupportedError(
            f"{definition.title} needs a target that is one number, not a tuple: give such a "
            "target, or use squared_error()"
        )


def read_vector_actions(actions: object, dimension: int | None) -> Labels:
    """Read finitely many estimates: tuples of `dimension` numbers, or numbers if that is None."""
    if dimension is None:
        return Labels.from_numbers(actions, "action")
    vectors = []
    for action in read_sequence(actions, "the actions"):
        context, coordinates = f"the action {quote_value(action)}", flatten_value(action)
        if len(coordinates) != dimension:
            raise InputError(f"{context} must have {dimension} coordinates, as the target has")
        vectors.append(tuple(read_number(coordinate, context) for coordinate in coordinates))
    return Labels.from_input(vectors, "action")


@dataclass(frozen=True, eq=False)
class VectorSquaredLoss(FiniteLoss):
    """w(θ)·‖a − g(θ)‖² on finitely many parameters, with every real vector as an action."""

    definition: EstimationLoss = field()  # Without field(), the base class supplies a default.
    coordinates: tuple[RealActionLoss, ...]
    """The squared error in each coordinate. They have the same weights."""

    actions = None
    category = "vector actions, squared error"

    def __post_init__(self) -> None:
        vars(self)["action_dimension"] = len(self.coordinates)

    @property
    def exact(self) -> bool:
        return self.coordinates[0].exact

    def convert_to_float_mode(self) -> Self:
        return replace(self, coordinates=tuple(c.convert_to_float_mode() for c in self.coordinates))

    def convert_to_exact(self) -> Self:
        return replace(self, coordinates=tuple(c.convert_to_exact() for c in self.coordinates))

    def tabulate_losses(self, actions: Labels) -> Matrix:
        """Compute the losses of finitely many `actions`, which are tuples of numbers."""
        columns = zip(self.coordinates, zip(*actions.keys, strict=True), strict=True)
        first, *others = (
            loss.tabulate_losses(convert_to_array(map(Fraction, column), self.exact))
            for loss, column in columns
        )
        for other in others:
            left = first.numerators * other.denominators[:, None]
            right = other.numerators * first.denominators[:, None]
            first = Matrix(left + right, first.denominators * other.denominators)
        return first

    def restrict_actions(self, actions: Labels) -> TableLoss:
        """Create the table of this loss on `actions`."""
        return TableLoss.from_matrix(actions, self.tabulate_losses(actions), self.definition)

    def get_columns(self, rule: Rule, action_indices: IndexArray) -> tuple[Matrix, BoolArray]:
        losses = self.tabulate_losses(rule.actions).select_columns(action_indices)
        return losses, np.zeros(losses.shape, dtype=bool)

    def build_blocks(self, model: BaseModel) -> list[Block]:
        assert isinstance(model, Model)
        columns = [*(loss.targets for loss in self.coordinates), self.coordinates[0].weights]
        names = [*(f"target g(θ)[{i}]" for i in range(len(self.coordinates))), "weight w(θ)"]
        return [
            f"The loss is {self.coordinates[0].title}, summed over the coordinates.",
            Table("θ", model.parameters, names, lambda i, j: columns[j].item(i)),
        ]

    def encode_certificate_data(self) -> dict[str, object]:
        raise UnsupportedError(
            "on a finite Θ, a tuple-valued target has a certificate only with finitely many actions"
        )
