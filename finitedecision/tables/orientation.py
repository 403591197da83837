"""Deciding which axis of a table holds the parameters."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.formatting import format_label_text, quote_value
from finitedecision.errors import InputError
from finitedecision.tables import vocabulary
from finitedecision.tables.reading import Axis, TableRequest
from finitedecision.tables.structures import AXES, Table, is_stochastic

_CORNER_SEPARATOR = re.compile(r"\\(?!theta)|/|\bvs\b")
_CLAUSE_SEPARATOR = re.compile(r"[;,.()]|\band\b")
_LABEL_PREFIX = re.compile(r"^\w++ (?=\D)|^\w++(?=[-+−]$)")


class _NameEvidence(NamedTuple):
    axis: Axis | None
    is_explicit: bool
    """Whether the headings name each axis separately. A single corner name may describe either."""
    names: tuple[str, str]


def _select_axis(table: Table, predicate: Callable[[Table], bool]) -> Axis | None:
    """Return the axis whose view satisfies `predicate`, if exactly one does."""
    axes = [axis for axis in AXES if predicate(table.view_along_axis(axis))]
    return axes[0] if len(axes) == 1 else None


def get_axis_names(table: Table) -> tuple[str, str]:
    """Return the names of the source's rows and columns, from the headings or the corner."""
    headings = table.headings
    axes = [part.strip() for part in _CORNER_SEPARATOR.split(headings.corner)]
    if len(axes) == 2 and all(axes):
        # Arrows, as in "Predicted → / Actual ↓", override the order.
        is_reversed = "→" in axes[0] or "↓" in axes[1] or "column" in axes[0].lower()
        return (axes[1], axes[0]) if is_reversed else (axes[0], axes[1])
    names = {"row": headings.row_name or headings.corner, "column": headings.column_name}
    # A caption may state the layout, as in "Rows: predicted; columns: actual".
    for clause in _CLAUSE_SEPARATOR.split(";".join((*headings.titles, *headings.notes))):
        sides = {word.removesuffix("s") for word in vocabulary.split_words(clause)} & set(names)
        if len(sides) == 1 and vocabulary.classify_axis(clause):
            names[sides.pop()] = clause.strip()
    return names["row"], names["column"]


def _find_class_prefixes(table: Table) -> tuple[str, str] | None:
    """Return the prefixes of axes with the same classes, as in "MRI +" against "CT +"."""
    axes = table.rows, table.columns
    prefix_a, prefix_b = (
        "".join(_LABEL_PREFIX.findall(format_label_text(labels[0]))) for labels in axes
    )
    new_labels = {
        prefix_b + format_label_text(label).removeprefix(prefix_a) for label in table.rows
    }
    is_match = prefix_a and prefix_b and prefix_a != prefix_b and new_labels == set(table.columns)
    return (prefix_a.strip(), prefix_b.strip()) if is_match else None


def _read_names(table: Table, request: TableRequest) -> _NameEvidence:
    names = get_axis_names(table)
    is_likelihood = request.role == "likelihood"
    source = table.view_along_axis("rows")
    label_axes = source.rows, source.columns
    label_kinds = [vocabulary.classify_labels(labels, is_likelihood) for labels in label_axes]
    if not (any(label_kinds) or request.related_labels or request.parameters):
        state_flags = (vocabulary.has_state_label(labels, is_likelihood) for labels in label_axes)
        label_kinds = ["parameter" if has_state else None for has_state in state_flags]
    if label_kinds[0] == label_kinds[1]:
        label_kinds = [None, None]
    kinds = []
    for name, label_kind in zip(names, label_kinds, strict=True):
        kind = vocabulary.classify_axis(name, is_likelihood)
        if kind is None and request.likelihood.is_parameter_name(name):
            kind = "parameter"
        kinds.append(kind or label_kind)
    row_kind, column_kind = kinds
    if row_kind == column_kind:
        is_explicit = all(names) and (is_likelihood or not table.headings.column_name)
        return _NameEvidence(None, is_explicit, names)
    axis: Axis = "rows" if row_kind == "parameter" or column_kind == "other" else "columns"
    return _NameEvidence(axis, None not in kinds or bool(names[1]), names)


def _match_labels(table: Table, request: TableRequest) -> Axis | None:
    """Return the axis whose labels match `request.parameters`."""
    parameters = request.parameters
    if parameters is None:
        return None
    keys, source = set(parameters.keys), table.view_along_axis("rows")
    if source.rows.is_default and len(source.rows) == len(keys):
        is_in_header = not parameters.is_default and keys <= set(source.columns.keys)
        return None if is_in_header or table.key_names else "rows"
    predicates: list[Callable[[Table], bool]] = [
        lambda view: not view.rows.is_default and keys == set(view.rows.keys),
        lambda view: not view.rows.is_default and not keys.isdisjoint(view.rows.keys),
    ]
    if parameters.is_default and not request.is_frame:
        predicates.append(lambda view: not view.rows.is_default and len(view.rows) == len(keys))
    return next(filter(None, (_select_axis(table, predicate) for predicate in predicates)), None)


def _find_parameter_axis(table: Table, request: TableRequest) -> Axis:
    def make_error(cause: str) -> InputError:
        key_names = table.key_names
        hint = f", where rows means the column {quote_value(key_names[0])}" if key_names else ""
        remedy = request.suggest_orientation() + ("" if request.is_frame else hint)
        return InputError(f"the orientation is ambiguous: {cause}. {remedy}")

    names = _read_names(table, request)
    source = table.view_along_axis("rows")
    has_equal_labels = source.rows == set(source.columns)
    axis = _match_labels(table, request)
    if axis and not (axis == "rows" and names.axis == "columns" and source.rows.is_default):
        is_numbered = request.parameters is not None and request.parameters.is_default
        is_square = len(source.rows) == len(source.columns)
        if axis == "columns" and is_numbered and is_square and names.axis != axis:
            raise make_error("the model's parameters have no labels, and either axis may be Θ")
        if axis == "rows" or request.likelihood.assumed_outcomes != set(source.rows):
            return axis
        raise make_error(
            "the rows are labelled with the outcomes and the columns with the parameters; is "
            "the likelihood transposed, or this table?"
        )
    if table.prior is not None:
        return table.prior.parameter_axis
    if request.role == "likelihood":
        axis = _select_axis(table, lambda view: is_stochastic(view.values))
        if axis == "columns" and not (table.values % 1).any():
            axis = None  # Counts of 0 and 1.
        if axis and names.axis not in (None, axis) and (names.is_explicit or axis == "columns"):
            raise make_error(
                f"the {axis} sum to 1, but the headings put the parameters in the {names.axis}, "
                "so the entries may be posterior probabilities"
            )
        if axis:
            return axis
    if names.axis == "rows" or (names.axis and names.is_explicit):
        return names.axis
    if axis := _select_axis(table, lambda view: set(view.rows) in request.related_labels):
        return axis
    if axis := _select_axis(table, lambda view: request.columns == set(view.columns)):
        return axis
    is_standalone = request.role != "likelihood" and (
        request.parameters is None or (request.parameters.is_default and not has_equal_labels)
    )
    if names.axis and is_standalone:
        return names.axis
    is_standard_likelihood = request.role == "likelihood" and is_stochastic(source.values)
    is_symmetric = source.rows == source.columns and np.array_equal(table.values, table.values.T)
    if is_symmetric or (is_standard_likelihood and not any(names.names)):
        return "rows"
    if names.axis:
        raise make_error("a heading suggests that the parameters are in the columns")
    has_two_names = table.key_names or (names.is_explicit and has_equal_labels)
    prefixes = _find_class_prefixes(source) if request.role == "likelihood" else None
    if has_two_names or prefixes:
        row_name, column_name = map(quote_value, prefixes or names.names)
        raise make_error(f"either {row_name} or {column_name} may name the parameters")
    # Textbooks put the actions of a payoff table in the rows, unlike the standard layout.
    is_standard = request.role == "loss" and (request.parameters or not names.names[0])
    if is_standalone and not (is_standard or request.is_frame):
        raise make_error("nothing shows whether the rows are the states or the actions")
    return "rows"


def orient_table(table: Table, request: TableRequest) -> Table:
    """Return the view of a table that has a row for each parameter."""
    axis = request.parameters_in or _find_parameter_axis(table, request)
    prior = table.prior
    if prior is not None and prior.parameter_axis != axis:
        remedy = request.suggest_exclusion(prior.name, axis)
        raise InputError(
            f"{quote_value(prior.name)} holds probabilities of the {request.column_axis_name}s, "
            f"not of the parameters. {remedy}"
        )
    return table.view_along_axis(axis)
