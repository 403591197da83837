"""Loading the table files of one case, and aligning them with each other."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.claims.codec.floats import SUM_TOLERANCE
from finitedecision.claims.codec.scalars import decode_label
from finitedecision.claims.validation import Section, parse_boolean
from finitedecision.containers.labels import Labels, get_label_key
from finitedecision.errors import InputError
from finitedecision.problem.alignment import align_vector
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.families.no_data import no_data
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import Problem
from finitedecision.serialization.file_errors import prefix_file_errors
from finitedecision.tables.blocks import locate_block
from finitedecision.tables.cells import Cell, format_date_error
from finitedecision.tables.headers import ADD_LABELS
from finitedecision.tables.orientation import get_axis_names
from finitedecision.tables.pipeline import describe_table, interpret_table, label_grid, read_grid
from finitedecision.tables.priors import read_prior_block
from finitedecision.tables.reading import LikelihoodEvidence, Role, TableReading, TableRequest
from finitedecision.tables.structures import AXES, Grid, Table, is_stochastic
from finitedecision.tables.workbook import WORKBOOK_SUFFIXES

type ObjectiveRole = Literal["loss", "utility"]

FILE_OPTIONS = ("parameters_in", "exclude", "header", "sheet")
"""The keys that may accompany a file name."""

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
_DATE_SERIALS = (36_526, 54_789)  # The numbers that spreadsheets store for the years 2000 to 2049.


def build_problem(
    model: BaseModel, role: ObjectiveRole, entries: object, actions: object
) -> Problem:
    """Return the problem with a loss table or a utility table."""
    if role == "utility":
        return Problem(model, utility=entries, actions=actions)
    return Problem(model, entries, actions)


def _make_request(role: Role, options: Section) -> TableRequest:
    """Validate the keys of `FILE_OPTIONS`."""
    axis, header, sheet = (options.get(key) for key in ("parameters_in", "header", "sheet"))
    exclude = options.get("exclude", [])
    if axis is not None and axis not in AXES:
        raise InputError(f'parameters_in must be "rows" or "columns", not {quote_value(axis)}')
    if not (isinstance(exclude, list | tuple) and all(isinstance(x, Hashable) for x in exclude)):
        raise InputError(f"exclude must be a list of labels, not {quote_value(exclude)}")
    if not isinstance(sheet, str | None):
        raise InputError(f"sheet must be the name of a sheet, not {quote_value(sheet)}")
    return TableRequest(
        role,
        parameters_in=AXES[axis == "columns"] if axis else None,
        exclude=tuple(map(decode_label, exclude)),
        header=None if header is None else parse_boolean(header, "header"),
        sheet=sheet,
    )


def _read_optional_labels(labels: object, axis_name: str) -> Labels | None:
    return None if labels is None else Labels.from_input(labels, axis_name)


def _reorder_rows(table: Table, labels: Labels | None) -> Table:
    """Order the rows by `labels`. Rows without labels keep their order."""
    if labels is None:
        return table
    if table.rows.is_default:
        return replace(table, rows=labels)
    context = "the first column" if table.row_axis == "rows" else "the header"
    order = np.array(align_vector({x: row for row, x in enumerate(table.rows)}, labels, context))
    return replace(table, rows=labels, entries=table.entries[order], values=table.values[order])


def _reorder_table(table: Table, rows: Labels | None, columns: Labels | None) -> Table:
    return _reorder_rows(_reorder_rows(table, rows).swap_axes(), columns).swap_axes()


def _suggest_sum_fix(table: Table, request: TableRequest) -> str:
    """Return the likely cause and remedy when the rows of `table` do not sum to 1."""
    values = table.values
    date_indices = np.argwhere((values >= _DATE_SERIALS[0]) & (values < _DATE_SERIALS[1])).tolist()
    if date_indices and ((values > 0) & (values < 1)).any():
        row, column = date_indices[0]
        row_label, column_label = quote_value(table.rows[row]), quote_value(table.columns[column])
        error = format_date_error(str(table.entries[row, column]))
        return f"Perhaps row {row_label}, column {column_label}: {error}"
    for column in (0, -1):
        if is_stochastic(np.delete(values, column, axis=1)):
            label = quote_value(table.columns[column])
            if table.columns.is_default:
                side = "last" if column else "first"
                return f"Perhaps its {side} column is not an outcome. {ADD_LABELS}"
            remedy = request.suggest_exclusion(table.columns[column], AXES[not table.is_transposed])
            return f"Without {label}, every row sums to 1. {remedy}"
    return (
        "If the entries are counts, percentages or rounded, pass --normalize (in a case file, "
        "normalize = true)"
    )


class TableLoader:
    """The table files of one case. Each table provides evidence for reading the other."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.input_paths: list[Path] = []
        self.readings: list[TableReading] = []
        self.priors: dict[str, dict[Cell, Cell]] = {}
        """The priors that were found in tables, by their heading."""
        self._grids: dict[tuple[str, str | None, Role], Grid] = {}
        self._loss_labels: tuple[Labels, ...] = ()
        self._likelihood = LikelihoodEvidence()
        self._is_excluded: dict[object, bool] = {}

    def _load_grid(self, name: str, request: TableRequest) -> Grid:
        key = (name, request.sheet, request.role)
        if key not in self._grids:
            self._grids[key] = read_grid(self.directory / name, request)
            self.input_paths.append((self.directory / name).absolute())
        return self._grids[key]

    def _load_table(self, name: str, request: TableRequest) -> Table:
        table = interpret_table(label_grid(self._load_grid(name, request), request), request)
        if (reading := describe_table(table, name, request)) not in self.readings:
            self.readings.append(reading)
        for label in request.exclude:
            is_excluded = self._is_excluded.get(label, False)
            self._is_excluded[label] = is_excluded or get_label_key(label) in table.excluded_keys
        if table.prior is not None:
            weights = {k: weight for k, weight in table.prior.weights.items() if k in table.rows}
            self.priors.setdefault(table.prior.name, weights)
        return table

    def preview_loss(self, name: str, role: ObjectiveRole, options: Section) -> None:
        """Record the labels of the loss table, which may determine the likelihood's orientation."""
        try:
            request = _make_request(role, options)
            table = label_grid(self._load_grid(name, request), request)
        except InputError, OSError:
            return  # `load_problem` reads the table with the parameters, and reports any error.
        self._loss_labels = tuple(x for x in (table.rows, table.columns) if not x.is_default)

    def load_model(self, name: str, options: Section) -> Model:
        """Return the model whose likelihood is in a file."""
        request = replace(
            _make_request("likelihood", options),
            parameters=_read_optional_labels(options.get("parameters"), "parameter"),
            columns=_read_optional_labels(options.get("outcomes"), "outcome"),
            related_labels=self._loss_labels,
        )
        exact = bool(options["exact"]) if "exact" in options else None
        normalize = bool(options.get("normalize"))
        with prefix_file_errors(self.directory / name):
            table = self._load_table(name, request)
            table = _reorder_table(table, request.parameters, request.columns)
            entries = table.entries.tolist()
            try:
                model = Model(entries, table.rows, table.columns, exact=exact, normalize=normalize)
            except InputError as error:
                with np.errstate(all="ignore"):
                    row_sums = table.values.sum(axis=1)
                    has_invalid_sum = (abs(row_sums - 1) > SUM_TOLERANCE).any()
                    if normalize or not (has_invalid_sum and (table.values >= 0).all()):
                        raise
                    raise type(error)(f"{error}. {_suggest_sum_fix(table, request)}") from None
        is_stated = request.parameters_in or request.parameters or table.is_transposed
        is_confirmed = is_stochastic(table.values) and not is_stochastic(table.values.T)
        self._likelihood = LikelihoodEvidence(
            assumed_outcomes=None if is_stated or is_confirmed else table.columns,
            parameter_name=get_axis_names(table)[table.is_transposed],
            decimal_mark=table.number_format.decimal_mark,
            is_unlabelled=table.rows.is_default,
        )
        return model

    def load_problem(
        self, model: Model | None, name: str, role: ObjectiveRole, actions: object, options: Section
    ) -> Problem:
        """Return the problem whose loss or utility is in a file. Without a model it has no data."""
        request = replace(
            _make_request(role, options),
            parameters=None if model is None else model.parameters,
            columns=_read_optional_labels(actions, "action"),
            likelihood=self._likelihood,
        )
        with prefix_file_errors(self.directory / name):
            table = self._load_table(name, request)
            if model is None:
                model = no_data(table.rows)
            elif model.parameters.is_default and not table.rows.is_default:
                model = _relabel_model(model, table.rows)
            table = _reorder_table(table, model.parameters, request.columns)
            return build_problem(model, role, table.entries.tolist(), table.columns)

    def read_prior(self, data: object) -> object:
        """Return the weights in a file if `data` names one, and otherwise `data`."""
        if not (isinstance(data, str) and data.lower().endswith(_TABLE_SUFFIXES)):
            return data
        request = TableRequest("prior")
        with prefix_file_errors(self.directory / data):
            return read_prior_block(locate_block(self._load_grid(data, request), request))

    def require_known_exclusions(self) -> None:
        """Reject a label of `exclude` that none of the tables has."""
        for label, is_excluded in self._is_excluded.items():
            if not is_excluded:
                raise InputError(f"exclude: no table has a row or a column {quote_value(label)}")


def _relabel_model(model: Model, parameters: Labels) -> Model:
    """Assign the labels `parameters`, in order, to the rows of the unlabelled `model`."""
    if model.parameters == set(parameters):
        return model
    if model.family is not None or len(parameters) != len(model.parameters):
        raise InputError(
            f"it has {len(parameters):,} labelled parameters, but the model has "
            f"{len(model.parameters):,} without labels: label the model's parameters too"
        )
    return Model.from_matrix(model.matrix, parameters, model.outcomes, model.force_exact)
