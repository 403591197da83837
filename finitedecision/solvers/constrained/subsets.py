"""Subsets of Θ: labels on a finite space, and unions of cells on a continuous one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.types import BoolArray
from finitedecision.containers.labels import Labels, is_numeric_key
from finitedecision.containers.regions import Interval, Region
from finitedecision.errors import InputError
from finitedecision.polynomials.cells import Cell
from finitedecision.problem.functions import evaluate_function
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.spaces import PolytopeSpace
lazy from finitedecision.verification.cells import parse_cell
lazy from finitedecision.verification.polynomial_formatting import format_cell


@dataclass(frozen=True, eq=False, repr=False)
class CellUnion:
    """A subset of the continuous `space`. It supports `in`."""

    space: PolytopeSpace
    cells: tuple[Cell, ...]

    def __contains__(self, theta: object) -> bool:
        return theta in self.space and any(
            cell.contains(self.space.read_coordinates(theta)) for cell in self.cells
        )

    def __repr__(self) -> str:
        return " ∪ ".join(map(self._format_cell, self.cells))

    def _format_cell(self, cell: Cell) -> str:
        if cell.affine_dimension:
            return format_cell(parse_cell(cell.encode(), "a cell", cell.dimension))
        return str(Labels([self.space.convert_coordinates(cell.interior_point)], "parameter"))


type Subset = Labels | CellUnion


def _generate_masks(subset: object, parameters: Labels, context: str) -> Iterator[BoolArray]:
    if callable(subset):
        yield np.array(list(map(bool, evaluate_function(subset, context, parameters))))
    elif isinstance(subset, (Interval, Region, PolytopeSpace)):
        for key in parameters.keys:
            is_scalar_set = isinstance(subset, (Interval, Region))
            if isinstance(key, tuple) == is_scalar_set or not all(
                map(is_numeric_key, flatten_value(key))
            ):
                raise InputError(
                    f"{context} is {subset}, but the parameter {quote_value(key)} is not "
                    f"{'a number' if is_scalar_set else 'a tuple of numbers'}: list the labels"
                )
        yield np.array([key in subset for key in parameters.keys])
    elif subset in parameters or isinstance(subset, str) or not np.iterable(subset):
        yield np.arange(len(parameters)) == parameters.get_index(subset, context)
    else:
        for item in subset:
            is_set = callable(item) or isinstance(item, (Interval, Region, PolytopeSpace))
            if is_set:
                yield from _generate_masks(item, parameters, context)
            else:
                yield np.arange(len(parameters)) == parameters.get_index(item, context)


def read_subset(model: Model | PolynomialModel, subset: object, context: str) -> Subset:
    """Parse labels, an interval, a box, a point, a predicate or a list of these."""
    if isinstance(model, PolynomialModel):
        if isinstance(subset, CellUnion) and subset.space == model.parameters:
            return subset
        return CellUnion(model.parameters, model.parameters.read_subset(subset, context))
    mask = np.any(list(_generate_masks(subset, model.parameters, context)), axis=0)
    if not mask.any():
        raise InputError(f"{context} is empty: it contains no parameter of Θ = {model.parameters}")
    return model.parameters.select_by_mask(np.asarray(mask))


def get_entire_space(model: Model | PolynomialModel) -> Subset:
    """Return Θ as a subset of itself."""
    if isinstance(model, PolynomialModel):
        return CellUnion(model.parameters, (model.parameters.cell,))
    return model.parameters


def encode_subset(model: Model | PolynomialModel, subset: Subset) -> list[object]:
    """Serialise `subset` for a certificate: its cells, or the indices of its parameters."""
    if isinstance(subset, CellUnion):
        return [cell.encode() for cell in subset.cells]
    assert isinstance(model, Model)
    return [model.parameters.get_index(theta) for theta in subset]
