"""The exact program of a problem with constraints, and the choice of its solver."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import BoolArray
from finitedecision.errors import UnsupportedError
from finitedecision.problem.binary import convert_to_exact_model
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.constrained.contacts import Contacts, find_contacts
from finitedecision.solvers.constrained.continuous import solve_continuous
from finitedecision.solvers.constrained.linear_program import solve_on_sites
from finitedecision.solvers.constrained.nonrandomized import solve_nonrandomized
from finitedecision.solvers.constrained.polynomial_program import PolynomialProgram
from finitedecision.solvers.constrained.program import (
    FiniteProgram,
    Optimum,
    RiskProgram,
    Site,
    stack_matrices,
)
from finitedecision.solvers.constrained.subsets import CellUnion, Subset
from finitedecision.solvers.exchange.linear import TablePiece


class RiskTerm(NamedTuple):
    """The risk under `loss` on `subset`: at most `upper`, or without it, the worst risk."""

    loss: TableLoss | PolynomialTableLoss
    subset: Subset
    upper: Fraction | None = None


def find_infinite_actions(model: Model, term: RiskTerm) -> BoolArray:
    """Return by outcome the mask of the actions that make a risk of `term` infinite."""
    assert isinstance(term.loss, TableLoss) and not isinstance(term.subset, CellUnion)
    rows = [model.parameters.get_index(theta) for theta in term.subset]
    rows = [i for i in rows if term.loss.infinity_mask[i].any()]
    mask: BoolArray = model.matrix.support[rows].T @ term.loss.infinity_mask[rows]
    return mask


def _build_finite_program(
    model: Model, terms: Sequence[tuple[int | None, RiskTerm]]
) -> RiskProgram:
    indices, constraint_indices, blocks = list[int](), list[int | None](), []
    for constraint_index, (loss, subset, upper) in terms:
        assert isinstance(loss, TableLoss) and not isinstance(subset, CellUnion)
        rows = [model.parameters.get_index(theta) for theta in subset]
        losses = loss.convert_to_exact().matrix.select_rows(rows)
        p, q = (upper or 0).as_integer_ratio()
        offsets = losses.denominators[:, None] * p
        blocks.append(Matrix(losses.numerators * q - offsets, losses.denominators * q))
        indices += rows
        constraint_indices += [constraint_index] * len(rows)
    likelihood = convert_to_exact_model(model).matrix
    program = FiniteProgram(
        model.parameters, likelihood, stack_matrices(blocks), indices, constraint_indices
    )
    for _, term in terms[1:]:
        program = program.exclude_actions(find_infinite_actions(model, term))
    return program


def build_program(
    model: Model | PolynomialModel, objective: RiskTerm, constraints: Sequence[RiskTerm]
) -> RiskProgram:
    """Return the program whose pieces are those of `objective`, and then of each constraint."""
    terms = [(None, objective), *enumerate(constraints)]
    if isinstance(model, Model):
        return _build_finite_program(model, terms)
    pieces, constraint_indices = [], []
    for constraint_index, (loss, subset, upper) in terms:
        assert isinstance(loss, PolynomialTableLoss) and isinstance(subset, CellUnion)
        for cell in subset.cells:
            for loss_cell, numerators, denominator in loss.pieces:
                if part := cell.intersect(loss_cell.half_spaces):
                    pieces.append(TablePiece(part, numerators, denominator, upper))
                    constraint_indices.append(constraint_index)
    program = PolynomialProgram(model, pieces, constraint_indices, len(objective.loss.actions))
    for index in program.list_pieces(is_objective=False):
        if program.is_pole(index, pieces[index].cell.interior_point):
            raise UnsupportedError(
                f"constraints[{constraint_indices[index]}] applies on a set where its loss has a "
                "pole: omit that set from its parameters"
            )
    return program


class ProgramSolver:
    """Solves `program` in the class `among`, for its own objective or for any costs."""

    def __init__(self, program: RiskProgram, among: RuleClass) -> None:
        self.program, self.among, self.contacts = program, among, Contacts(None, [])
        if isinstance(program, PolynomialProgram) and among == "all":
            self.contacts = find_contacts(program)

    def _solve(self, program: RiskProgram) -> Optimum:
        if self.among == "nonrandomized":
            return solve_nonrandomized(program)
        if isinstance(program, PolynomialProgram):
            return solve_continuous(program, self.contacts)
        return solve_on_sites(program, list(map(Site, program.list_active_pieces())))

    def solve(self, costs: Matrix | None = None, infinity_mask: BoolArray | None = None) -> Optimum:
        """Minimise `costs`, or the worst risk. It is infinite for an action in `infinity_mask`."""
        program = self.program.replace_costs(costs)
        if infinity_mask is None or not infinity_mask.any():
            return self._solve(program)
        if (optimum := self._solve(program.exclude_actions(infinity_mask))).rule is not None:
            return optimum
        zeros = Matrix(np.zeros((1, infinity_mask.size), dtype=object))
        if (other := self._solve(program.replace_costs(zeros))).rule is None:
            return other
        return replace(optimum, rule=other.rule, value=math.inf, proofs=other.proofs)
