"""Losses that are a table by parameter and action."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from finitedecision.arithmetic.denominators import sum_quotients
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import BoolArray, IndexArray, Number, NumberArray, Real
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.containers.tables import Table
from finitedecision.errors import InputError
from finitedecision.problem.alignment import align_table, describe_row
from finitedecision.problem.entries import read_matrix
from finitedecision.problem.functions import evaluate_function
from finitedecision.problem.losses.base import FiniteLoss, NamedLoss, read_actions
from finitedecision.problem.losses.objective import MINIMIZE_LOSS, Objective
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.finite import Model, format_matrix_entries
from finitedecision.problem.rules.finite import Rule

if TYPE_CHECKING:
    from finitedecision.problem.losses.estimation import RealActionLoss


@dataclass(frozen=True, eq=False)
class TableLoss(FiniteLoss):
    """A loss for each parameter and each of finitely many actions."""

    actions: Labels
    matrix: Matrix
    infinity_mask: BoolArray
    """The mask of the losses that are +∞. `matrix` stores 0 there."""
    definition: NamedLoss | None = None
    estimation: RealActionLoss | None = None
    objective: Objective = MINIMIZE_LOSS

    category = "finite actions"

    @classmethod
    def from_matrix(
        cls, actions: Labels, matrix: Matrix, definition: NamedLoss | None = None
    ) -> Self:
        """Create a table without infinite losses."""
        return cls(actions, matrix, np.zeros(matrix.shape, dtype=bool), definition)

    @property
    def exact(self) -> bool:
        return self.matrix.exact

    def convert_to_float_mode(self) -> Self:
        matrix = Matrix(self.matrix.floats, source=self.matrix) if self.exact else self.matrix
        return replace(
            self,
            matrix=matrix,
            estimation=self.estimation and self.estimation.convert_to_float_mode(),
        )

    def convert_to_exact(self) -> Self:
        matrix = (self.matrix.source or self.matrix).convert_to_exact()
        return replace(
            self, matrix=matrix, estimation=self.estimation and self.estimation.convert_to_exact()
        )

    def get_columns(self, rule: Rule, action_indices: IndexArray) -> tuple[Matrix, BoolArray]:
        return self.matrix.select_columns(action_indices), self.infinity_mask[:, action_indices]

    def compute_risks(self, likelihood: Matrix, rule: Rule) -> NumberArray:
        if rule.randomized or self.has_infinity:
            return super().compute_risks(likelihood, rule)
        return likelihood.sum_row_products(self.matrix, rule.action_indices).get_column(0)

    def compute_bayes_risk(self, likelihood: Matrix, rule: Rule, prior: NumberArray) -> Real:
        if rule.randomized or self.has_infinity or not self.exact:
            return super().compute_bayes_risk(likelihood, rule, prior)
        risks = likelihood.sum_row_products(self.matrix, rule.action_indices).scale_rows(prior)
        return sum_quotients(risks.numerators[:, 0].tolist(), risks.denominators.tolist())

    def get_entry(self, parameter_index: int, action_index: int) -> Number:
        """Return the loss at `parameter_index` and `action_index`."""
        if self.infinity_mask[parameter_index, action_index]:
            return math.inf
        return self.matrix.get_entry(parameter_index, action_index)

    def _get_displayed_entry(self, parameter_index: int, action_index: int) -> Number:
        return self.objective.apply_sign(self.get_entry(parameter_index, action_index))

    def build_blocks(self, model: BaseModel) -> list[Block]:
        assert isinstance(model, Model)
        caption = f"{self.objective.loss_name.capitalize()} {self.objective.loss_symbol}(θ, a)"
        if self.estimation:
            caption += f": {self.estimation.title}"
        get_cell = self._get_displayed_entry
        return [Table("θ \\ a", model.parameters, self.actions, get_cell, caption=caption)]

    def encode_certificate_data(self) -> dict[str, object]:
        table = format_matrix_entries(self.matrix)
        for parameter_index, action_index in np.argwhere(self.infinity_mask).tolist():
            table[parameter_index][action_index] = "inf"
        return {"kind": "table", "table": table}


def read_table_loss(
    model: Model, table: object, actions: object, objective: Objective
) -> TableLoss:
    """Read a table, or a function of (θ, action), of losses or utilities."""
    labels = None if actions is None else read_actions(model, actions)
    name = f"the {objective.loss_name}"
    if callable(table):
        if labels is None:
            raise InputError(f"{name} is a function of (θ, action), so it needs actions=[…]")
        table = evaluate_function(table, name, model.parameters, labels)
    rows, columns, cells = align_table(
        table, name, model.parameters, labels, ("parameter", "action")
    )
    matrix, infinity_mask = read_matrix(
        cells,
        lambda i: describe_row(name, rows[i]),
        columns,
        model.force_exact or None,
        objective.apply_sign(1),
    )
    if objective.maximizes:
        matrix = Matrix(objective.apply_sign(matrix.numerators), matrix.denominators)
    return TableLoss(columns, matrix, infinity_mask, objective=objective)
