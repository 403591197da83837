"""Parsing and validation of rows of probabilities."""

import sys
from collections.abc import Iterator

import numpy as np

from finitedecision.arithmetic.float_formats import (
    FLOAT64,
    FLOAT_FORMATS,
    FloatFormat,
    record_float_type,
)
from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import parse_number, read_numbers
from finitedecision.arithmetic.precision import Precision, record_precision
from finitedecision.arithmetic.row_denominators import MAX_SCALAR_CELLS
from finitedecision.arithmetic.scalars import convert_to_array, divide_numbers
from finitedecision.arithmetic.scaling import compute_logs
from finitedecision.arithmetic.types import FloatArray, Number, RawTable, RawVector
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.problem.entries import IndexDescriber, make_entry_describer, read_matrix

_MAX_SUMMABLE_FLOAT = 1e300  # A row of larger weights may overflow when it is summed.


def _preserve_extreme_entries(matrix: Matrix, rows: RawTable, normalize: bool) -> Matrix:
    """Store the logarithms of entries that underflow, and rescale rows whose sum may overflow."""
    underflow_indices = np.nonzero(matrix.support & (matrix.floats < sys.float_info.min))
    if not len(underflow_indices[0]) and matrix.floats.max() < _MAX_SUMMABLE_FLOAT:
        return matrix
    logs = matrix.logs
    if getattr(rows, "dtype", None) != np.float64:
        raw_values = (rows[i][j] for i, j in zip(*underflow_indices, strict=True))
        values = convert_to_array(
            (parse_number(x, force_exact=True) for x in raw_values), exact=True
        )
        logs[underflow_indices] = compute_logs(values)
    if not normalize:
        return Matrix(matrix.numerators, logs=logs)
    row_maxima: FloatArray = logs.max(axis=1, keepdims=True)
    return Matrix.from_logs(logs - np.nan_to_num(row_maxima, neginf=0))


def _format_row_sum(row_sum: Number) -> str:
    if isinstance(row_sum, float):
        return f"{row_sum:.15g}"
    text = format_short_number(row_sum)
    if text.startswith("≈") or format_short_number(float(row_sum)) == "1":
        return f"{text} (off by {format_short_number(row_sum - 1)})"
    return f"{text} = {float(row_sum):.6g}" if row_sum.denominator > 1 else text


def read_probabilities(
    rows: RawTable,
    describe_row: IndexDescriber,
    columns: Labels,
    exact: bool | None,
    normalize: bool = False,
) -> Matrix:
    """Parse `rows` into a row-stochastic matrix. With `normalize`, any positive sum is valid."""
    matrix, _ = read_matrix(rows, describe_row, columns, exact)
    if matrix.exact and matrix.compact_numerators.size <= MAX_SCALAR_CELLS:
        entries = matrix.numerators.tolist()  # On few cells, NumPy's reductions take longer.
        if min(map(min, entries)) >= 0 and list(map(sum, entries)) == matrix.denominators.tolist():
            return matrix
    if matrix.compact_numerators.min() < 0:
        i, j = np.argwhere(matrix.numerators < 0)[0].tolist()
        context = make_entry_describer(describe_row, i, columns)(j)
        raise InputError(f"{context} is negative: {format_short_number(matrix.get_entry(i, j))}")
    if not matrix.exact:
        matrix = _preserve_extreme_entries(matrix, rows, normalize)
    row_sums = matrix.sum_numerators()
    rows_to_check = unnormalized_rows = (row_sums != matrix.denominators).nonzero()[0].tolist()
    if normalize:
        rows_to_check = np.flatnonzero(row_sums == 0).tolist()
    elif not matrix.exact and getattr(rows, "dtype", None) == np.float64:
        rows_to_check = np.flatnonzero(abs(row_sums - 1) > FLOAT64.sum_tolerance).tolist()
    for i in rows_to_check:
        row_sum = divide_numbers(row_sums[i], matrix.denominators[i])
        if abs(row_sum - 1) > _get_sum_tolerance(rows[i], matrix.exact):
            raise InputError(f"{describe_row(i)} sums to {_format_row_sum(row_sum)}, not 1")
    if unnormalized_rows and matrix.exact and not (normalize or exact):
        matrix = matrix.convert_to_float_mode()
        for i in unnormalized_rows:
            for entry_type in _get_entry_types(rows[i]):
                record_float_type(entry_type)
    if not matrix.exact:
        _record_underflow(matrix, rows)
    return matrix.normalize_rows() if unnormalized_rows else matrix


def _get_entry_types(row: RawVector) -> set[type]:
    if isinstance(row, np.ndarray) and row.dtype != object:
        return {row.dtype.type}
    return set(map(type, row))


def _get_float_formats(row: RawVector) -> Iterator[FloatFormat]:
    return filter(None, map(FLOAT_FORMATS.get, _get_entry_types(row)))


def _record_underflow(matrix: Matrix, rows: RawTable) -> None:
    """Record whether a row of floats has both a zero and a probability near underflow."""
    for i in np.flatnonzero(~matrix.support.all(axis=1)).tolist():
        threshold = max((x.near_underflow for x in _get_float_formats(rows[i])), default=0)
        if matrix.numerators[i, matrix.support[i]].min() < threshold:
            record_precision(Precision(has_underflow=True))
            return


def _get_sum_tolerance(row: RawVector, exact: bool) -> float:
    """Return the tolerance on the sum of `row`. A negative tolerance rejects the row."""
    tolerance = max((x.sum_tolerance for x in _get_float_formats(row)), default=0)
    if tolerance or exact:
        return tolerance
    # In a float matrix, a row without floats must still sum to exactly 1.
    return FLOAT64.sum_tolerance if sum(read_numbers(row, str, exact=True)) == 1 else -1
