"""The JSON encoder of reports, which adds tables and size limits to `JsonEncoder`."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from fractions import Fraction

from finitedecision.claims.codec.json_encoder import JsonData, JsonEncoder
from finitedecision.containers.labels import Labels
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.tables import NULL, Table
from finitedecision.containers.vectors import Vector
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.posterior.result import Violations

_MAX_ENTRIES = 5_000
_MAX_DIGITS = 200_000


@dataclass(frozen=True)
class LazyColumn:
    """One value for each of `labels`, which is computed from its index when it is encoded."""

    labels: Labels
    compute_value: Callable[[int], object]


def _count_digits(value: object) -> float:
    """Return the decimal length of the fractions in `value`, which may be a list or a tuple."""
    if isinstance(value, Fraction):
        return (value.numerator.bit_length() + value.denominator.bit_length()) * math.log10(2)
    return sum(map(_count_digits, value)) if isinstance(value, (list, tuple)) else 0


def _exceeds_size_limit(entries: Collection[object]) -> bool:
    return len(entries) > _MAX_ENTRIES or sum(map(_count_digits, entries)) > _MAX_DIGITS


def _evaluate_rows(
    compute_cell: Callable[[int, int], object], row_count: int, column_count: int
) -> list[list[object]] | None:
    """Return all rows, or None as soon as their estimated size exceeds a limit."""
    if row_count * column_count > _MAX_ENTRIES:
        return None
    rows = []
    for row in range(row_count):
        rows.append([compute_cell(row, column) for column in range(column_count)])
        if _count_digits(rows[-1]) * row_count > _MAX_DIGITS:
            return None
    return rows


def _make_placeholder(entry_count: int) -> JsonData:
    return {"omitted": "too large for a report", "entries": entry_count}


class ReportEncoder(JsonEncoder):
    """An encoder that replaces an oversized value with a placeholder that gives its size."""

    def encode(self, value: object) -> JsonData:
        match value:
            case _ if value is NULL:
                return None
            case Table(rows=labels, columns=columns):
                if (rows := _evaluate_rows(value.get_cell, len(labels), len(columns))) is None:
                    return _make_placeholder(len(labels) * len(columns))
                records = (dict(zip(columns, row, strict=True)) for row in rows)
                return self.encode(dict(zip(labels, records, strict=True)))
            case LazyColumn(labels, compute_value):
                if (rows := _evaluate_rows(lambda i, _: compute_value(i), len(labels), 1)) is None:
                    return _make_placeholder(len(labels))
                return self.encode({x: row[0] for x, row in zip(labels, rows, strict=True)})
            case PiecewisePolynomial():
                coefficients = [c for piece in value.pieces for c in piece.numerator.coefficients]
                if _exceeds_size_limit(coefficients):
                    return _make_placeholder(len(coefficients))
            case Rule() | Labels() if len(value) > _MAX_ENTRIES:
                return _make_placeholder(len(value))
            case Rule() if value.has_real_actions and _exceeds_size_limit(value.actions):
                return _make_placeholder(len(value))
            case Vector() if _exceeds_size_limit(value):
                return _make_placeholder(len(value))
            case Violations() if sum(map(len, value.values())) > _MAX_ENTRIES:
                return _make_placeholder(len(value))
        return super().encode(value)
