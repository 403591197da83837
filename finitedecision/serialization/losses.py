"""The [loss] and [utility] sections of a case file. The keys of a named loss are its fields."""

from dataclasses import fields, replace
from functools import partial
from typing import cast

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.calls import UserFunction
from finitedecision.arithmetic.literals import convert_literals
from finitedecision.arithmetic.polynomials import Polynomial, read_polynomial
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.types import LabelsLike
from finitedecision.claims.codec.case_encoder import encode_case_data
from finitedecision.claims.codec.decoding import MEAN_TARGET, decode_parameter_function
from finitedecision.claims.codec.scalars import encode_label, encode_unrounded_numbers
from finitedecision.claims.codec.spaces import encode_space
from finitedecision.claims.validation import Section, make_unknown_name_error, require_keys
from finitedecision.errors import InputError
from finitedecision.polynomials.formulas import Formula
from finitedecision.polynomials.printing import FormulaPrinter
from finitedecision.polynomials.tracing import TracedPiece, trace_function
from finitedecision.problem import losses
from finitedecision.problem.alignment import align_table
from finitedecision.problem.builders import get_finite_model
from finitedecision.problem.discovery import import_submodules
from finitedecision.problem.losses.base import NamedLoss
from finitedecision.problem.losses.estimation import EstimationLoss
from finitedecision.problem.losses.polynomial import PolynomialLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.families.no_data import no_data
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import Problem
from finitedecision.problem.spaces import BoundedInterval
from finitedecision.serialization.factories import find_factory, list_arguments
from finitedecision.serialization.formulas import decode_formula
from finitedecision.serialization.inline_tables import (
    decode_labels,
    encode_labels,
    encode_matrix,
    require_inline_table,
)
from finitedecision.serialization.table_loader import (
    FILE_OPTIONS,
    ObjectiveRole,
    TableLoader,
    build_problem,
)


def _load_loss_classes() -> dict[str, type[NamedLoss]]:
    """Import every loss module, and return the definition classes by kind and by factory name."""
    import_submodules(losses)
    return {cls.factory_name: cls for cls in NamedLoss.registry.values()} | NamedLoss.registry


def _count_labels(labels: object) -> int:
    count = labels.get("points") if isinstance(labels, dict) else labels
    return count if isinstance(count, int) else len(count) if isinstance(count, list) else 0


def require_loss_within_limit(model_section: object, loss_section: object) -> None:
    """Raise `LimitError` if the loss table of these sections is too large, before building it."""
    if isinstance(model_section, dict) and isinstance(loss_section, dict):
        row_count = _count_labels(model_section.get("parameters"))
        loss_class = find_factory(loss_section.get("kind"), _load_loss_classes())
        is_square = loss_class is not None and not issubclass(loss_class, EstimationLoss)
        column_count = _count_labels(loss_section.get("actions", row_count if is_square else 0))
        limits.require_within_limit(row_count * column_count, limits.CELLS, "entries of the loss")


def _decode_table_problem(
    model: BaseModel | None, section: Section, loader: TableLoader, role: ObjectiveRole
) -> Problem:
    model_keys = ("parameters",) if model is None else ()
    require_keys(section, f"[{role}]", ("table",), ("kind", "actions", *model_keys, *FILE_OPTIONS))
    table, actions = section["table"], decode_labels(section.get("actions"), "actions")
    if "parameters" in section:
        model = no_data(cast(LabelsLike, decode_labels(section["parameters"], "parameters")))
    if isinstance(table, str):
        finite_model = None if model is None else get_finite_model(model)
        return loader.load_problem(finite_model, table, role, actions, section)
    if model is None:
        model = no_data(align_table(table, f"the {role}", None, None, ("parameter", "action")).rows)
    require_inline_table(section, "table", f"the {role}", model.parameters)
    return build_problem(model, role, table, actions)


def _decode_formula_problem(
    model: BaseModel | None, section: Section, role: ObjectiveRole
) -> Problem:
    model_keys = ("parameters",) if model is None else ()
    require_keys(section, f"[{role}]", ("formula", *model_keys), ("actions",))
    if model is None:
        model = no_data(cast(LabelsLike, decode_labels(section["parameters"], "parameters")))
    labels = decode_labels(section.get("actions"), "actions")
    function, actions = decode_formula(section["formula"], labels, "action", "a", f"the {role}")
    return build_problem(model, role, function, actions)


@track_precision
def _decode_definition(section: Section, model: BaseModel) -> NamedLoss:
    loss_class = find_factory(section["kind"], _load_loss_classes())
    if loss_class is None:
        raise make_unknown_name_error("kind of loss", section["kind"], sorted(NamedLoss.registry))
    required_keys, optional_keys = list_arguments(loss_class)
    require_keys(section, "[loss]", ("kind", *required_keys), ("actions", *optional_keys))
    keys = [key for key in required_keys + optional_keys if key in section]
    arguments = {key: section[key] for key in keys}
    for key in arguments.keys() & {"target", "weight"}:
        arguments[key] = decode_parameter_function(section[key], model, f"the {key}")
    return loss_class(**arguments)


def decode_problem(
    model: BaseModel | None, data: object, loader: TableLoader, role: ObjectiveRole
) -> Problem:
    """Return the problem of `model`, or of no data, with the loss or utility section `data`."""
    table_keys = ("kind", "table", "formula", "actions", "parameters", *FILE_OPTIONS)
    loss_keys = {field.name: None for cls in _load_loss_classes().values() for field in fields(cls)}
    section = require_keys(data, f"[{role}]", (), (*table_keys, *loss_keys))
    is_named = section.get("kind", "table") != "table"
    if "formula" in section:
        if other_keys := sorted(section.keys() & {"kind", "table"}):
            raise InputError(f"[{role}] has both {other_keys[0]!r} and 'formula': give only one")
        return _decode_formula_problem(model, section, role)
    if "table" in section:
        if is_named:
            raise InputError(f"[{role}] has both 'kind' and 'table': give only one")
        return _decode_table_problem(model, section, loader, role)
    if role == "utility":
        raise InputError(
            "[utility] needs the key 'table' or 'formula'; a named loss belongs in [loss]"
        )
    if not is_named:
        raise InputError("[loss] needs the key 'table' or 'formula', or the 'kind' of a named loss")
    if model is None:
        raise InputError("the case needs the key 'model', unless its loss is a table or a formula")
    definition = _decode_definition(section, model)
    return Problem(model, definition, decode_labels(section.get("actions"), "actions"))


def _negate_entry(entry: str | float) -> str | float:
    if isinstance(entry, str):
        return entry[1:] if entry.startswith("-") else f"-{entry}"
    return 0 - entry


def encode_loss_rows(loss: TableLoss) -> list[list[str | float]]:
    """Encode the entries of `loss`, negated if they were given as utilities."""
    rows = encode_matrix(loss.matrix)
    for parameter_index, action_index in np.argwhere(loss.infinity_mask).tolist():
        rows[parameter_index][action_index] = "inf"
    return [list(map(_negate_entry, row)) for row in rows] if loss.objective.maximizes else rows


def _encode_table(loss: TableLoss) -> dict[str, object]:
    return {**encode_labels(actions=loss.actions), "table": encode_loss_rows(loss)}


def _encode_parameter_function(function: UserFunction, model: BaseModel, context: str) -> object:
    """Encode a target or a weight of a model with a continuous Θ."""
    if isinstance(function, Formula):
        return function.text
    if hasattr(model, "compute_mean") and function == model.compute_mean:
        return MEAN_TARGET
    if isinstance(function, Polynomial) or not isinstance(model, PolynomialModel):
        return encode_case_data(read_polynomial(function, context))
    space = model.parameters
    pieces = trace_function(function, space.cell, space.convert_coordinates, context)
    return FormulaPrinter(space.cell, space.convert_coordinates).format_formula(pieces)


def _encode_function(loss: PolynomialLoss, function: UserFunction) -> object:
    """Encode `function`, the loss at (θ, a), as the formula of the objective."""
    space, context = loss.model.parameters, f"the {loss.objective.loss_name}"
    source = cast("partial[object]", function).args[0] if loss.objective.maximizes else function
    if isinstance(source, Formula):
        return source.text
    cell, make_theta = space.cell, space.convert_coordinates

    def format_pieces(printer: FormulaPrinter, pieces: list[TracedPiece]) -> str:
        values = [piece.get_scalar(context) for piece in pieces]
        if loss.objective.maximizes:
            values = [replace(value, numerator=-value.numerator) for value in values]
        return printer.format_formula([(p.cell, v) for p, v in zip(pieces, values, strict=True)])

    if loss.actions is not None:
        printer, floats = FormulaPrinter(cell, make_theta), [loss.actions.raw_floats]
        return [
            format_pieces(printer, trace_function(function, cell, make_theta, context, [a], floats))
            for a in loss.actions.arguments
        ]
    assert loss.action_bounds is not None
    cell = cell.multiply(BoundedInterval.from_interval(loss.action_bounds, "actions", True).cell)
    pieces = trace_function(
        lambda pair: convert_literals(function)(*pair),
        cell,
        lambda x: (make_theta(x[:-1]), x[-1]),
        context,
    )
    return format_pieces(FormulaPrinter(cell, lambda x: make_theta(x[:-1])), pieces)


def _encode_definition(
    definition: NamedLoss, model: BaseModel, actions: object
) -> dict[str, object]:
    section: dict[str, object] = {"kind": definition.kind}
    if actions is not None:
        section["actions"] = actions
    for field in sorted(fields(definition), key=lambda field: field.kw_only is True):
        if callable(value := getattr(definition, field.name)):
            section[field.name] = _encode_parameter_function(value, model, f"the {field.name}")
        elif value is not None:
            section[field.name] = encode_unrounded_numbers(value)
    return section


def encode_loss(problem: Problem) -> dict[str, object]:
    """Return the section for the loss: its definition if that restores it, or else its table."""
    model, loss, definition = problem.model, problem.loss, problem.loss.definition
    actions: object = None if loss.actions is None else list(map(encode_label, loss.actions))
    if loss.action_bounds:
        actions = encode_space(loss.action_bounds)
    is_named = definition is not None and not isinstance(definition, EstimationLoss)
    if isinstance(loss, PolynomialLoss) and loss.function and not is_named:
        return {"actions": actions, "formula": _encode_function(loss, loss.function)}
    if definition is None:
        assert isinstance(loss, TableLoss)
        return _encode_table(loss)
    if isinstance(model, Model) and not isinstance(definition, EstimationLoss):
        if actions == list(map(encode_label, model.parameters)):
            actions = None
        elif isinstance(loss, TableLoss) and model.family is None:
            try:  # A conversion to float mode drops the family, which the definition may need.
                definition.bind(model, loss.actions)
            except InputError:
                return _encode_table(loss)
    return _encode_definition(definition, model, actions)
