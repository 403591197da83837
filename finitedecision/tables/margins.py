"""Finding the rows and columns that hold no entries: priors, totals and other summaries.

Each test is written for a row, and is applied to both orientations of the table.
"""

import re
from dataclasses import replace

import numpy as np

from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.arithmetic.parsing import parse_number
from finitedecision.arithmetic.types import FloatArray
from finitedecision.errors import InputError
from finitedecision.tables import vocabulary
from finitedecision.tables.cells import approximate_entry
from finitedecision.tables.reading import TableRequest
from finitedecision.tables.structures import AXES, PriorLine, Table, is_stochastic, parse_cells
from finitedecision.tables.vocabulary import contains_word, equals_word

_LABEL_WEIGHT = re.compile(r"\((?:[pP] ?= ?)?([\d.,/]{1,20} ?%?)\)$")
_EXACT_TOLERANCE = 1e-9
_ROUNDING_TOLERANCE = 0.02  # For a summary that its label identifies, whose digits may be rounded.
_STATISTIC_TOLERANCE = 1e-3
_EDGE_ROW_COUNT = 8  # Priors and summaries are searched among the first and the last rows.


class _Row:
    """A row and the other rows, in the columns where all of them have finite values."""

    def __init__(self, table: Table, index: int) -> None:
        values = table.values[:, np.isfinite(table.values).all(axis=0)]
        self.table, self.index, self.label = table, index, table.rows[index]
        self.values: FloatArray = values[index]
        self.other_rows: FloatArray = np.delete(values, index, axis=0)
        self.is_last = index == len(self.other_rows)

    def is_close(self, expected: FloatArray, tolerance: float) -> bool:
        return bool(self.values.any() and np.allclose(self.values, expected, tolerance, atol=0))

    def is_sum(self, tolerance: float = _EXACT_TOLERANCE) -> bool:
        return len(self.other_rows) > 1 and self.is_close(self.other_rows.sum(axis=0), tolerance)

    def is_average(self) -> bool:
        """Return whether each value is within the range of `other_rows`, as a mean is."""
        if len(self.other_rows) < 2 or not np.ptp(self.other_rows, axis=0).any():
            return False
        minima, maxima = self.other_rows.min(axis=0), self.other_rows.max(axis=0)
        return bool(((minima <= self.values) & (self.values <= maxima)).all())

    def is_extremum(self) -> bool:
        """Return whether the row holds the maxima or minima of `other_rows`, and equals none."""
        if not np.ptp(self.values) or (self.other_rows == self.values).all(axis=1).any():
            return False
        minima, maxima = self.other_rows.min(axis=0), self.other_rows.max(axis=0)
        return self.is_close(minima, 0) or self.is_close(maxima, 0)

    def lacks_weight(self) -> bool:
        """Return whether the row is on the axis of the table's prior, but is not in the prior."""
        prior, axis = self.table.prior, self.table.row_axis
        return (
            prior is not None and prior.parameter_axis == axis and self.label not in prior.weights
        )


def _is_candidate_row(table: Table, index: int, request: TableRequest) -> bool:
    return isinstance(table.rows.keys[index], str) and not request.is_listed(table.rows[index])


def _find_candidate_indices(table: Table, request: TableRequest) -> list[int]:
    """Return the indices, descending, of the first and last rows with an unlisted text label."""
    indices = range(len(table.rows) - 1, -1, -1)
    edge_indices = dict.fromkeys((*indices[:_EDGE_ROW_COUNT], *indices[-_EDGE_ROW_COUNT:]))
    return [index for index in edge_indices if _is_candidate_row(table, index, request)]


def _get_last_lines(table: Table) -> list[_Row]:
    """Return the last row and the last column."""
    return [_Row(view, len(view.rows) - 1) for view in (table, table.swap_axes())]


def _is_interior_distribution(values: FloatArray) -> bool:
    return is_stochastic(values) and bool(((values > 0) & (values < 1)).all())


def _is_weight_name(label: str) -> bool:
    """Recognise a name that denotes a prior in a loss or a utility, such as "P(θ)" or "Weight"."""
    prefixes = "p(", "pr(", "share(%", "share%"  # "share" alone is a plausible action.
    has_prefix = label.lower().replace(" ", "").startswith(prefixes)
    return has_prefix or equals_word(label, vocabulary.WEIGHTS)


def _find_prior_scale(table: Table, index: int, request: TableRequest) -> int | None:
    """Return 1 for a row of prior probabilities, 100 for one of percentages, or else None."""
    label, values = table.rows[index], table.values[index]
    values = values[~np.isnan(values)]
    if contains_word(label, vocabulary.PRIORS):
        weights = (values, values[:-1])  # The last cell may be a total.
        return next((s for s in (1, 100) if any(is_stochastic(w / s) for w in weights)), None)
    if request.role == "likelihood":
        return None
    if _is_weight_name(label) or equals_word(label, vocabulary.PRIOR_SYMBOLS):
        scales = (1, 100) if "%" in label or _is_weight_name(label) else (1,)
        return next((scale for scale in scales if _is_interior_distribution(values / scale)), None)
    if request.parameters is not None or not _is_interior_distribution(values):
        return None
    magnitudes = abs(_Row(table, index).other_rows)
    has_fractions = ((magnitudes > 0) & (magnitudes < 1)).any()
    is_distinct = len(magnitudes) > 1 and not has_fractions and magnitudes.max(initial=0) > 1
    return 1 if is_distinct and np.ptp(values) > 0 else None


def extract_prior(table: Table, request: TableRequest) -> Table:
    """Move a row or a column of prior probabilities to `table.prior`."""
    if request.role == "likelihood" and is_stochastic(table.values):
        return table
    for axis, parameter_axis in zip(AXES, reversed(AXES), strict=True):
        view = table.view_along_axis(axis)
        for index in _find_candidate_indices(view, request) if len(view.rows) > 1 else ():
            if scale := _find_prior_scale(view, index, request):
                cells = zip(view.columns, view.entries[index], view.values[index], strict=True)
                weights = {
                    label: entry if scale == 1 else parse_number(entry) / scale
                    for label, entry, value in cells
                    if not np.isnan(value)
                }
                prior = PriorLine(view.rows[index], parameter_axis, weights)
                return replace(view.drop_row(index, "a prior"), prior=prior)
    return table


def extract_label_prior(table: Table) -> Table:
    """Read a prior from the parameter labels of an oriented table, as in "Boom (0.6)"."""
    matches = (_LABEL_WEIGHT.search(format_label_text(label)) for label in table.rows)
    cells = np.array([match[1] if match else "" for match in matches], dtype=object)
    weights, values = parse_cells(cells, table.number_format)
    if table.prior is not None or not _is_interior_distribution(values):
        return table
    prior = PriorLine("prior", table.row_axis, dict(zip(table.rows, weights, strict=True)))
    return replace(table, prior=prior, remarks=(*table.remarks, "the labels of Θ give a prior"))


def _is_margin(row: _Row, request: TableRequest) -> bool:
    """Return whether `row` is a margin, ignoring any margin on the other axis."""
    table, label = row.table, row.label
    if table.prior is not None and row.lacks_weight():
        weights = [table.prior.weights.get(key, 0) for key in table.rows if key != label]
        mean = np.array(list(map(approximate_entry, weights))) @ row.other_rows
        if row.is_close(mean, _ROUNDING_TOLERANCE):
            return True
    # "All" is also a plausible action.
    may_be_action = request.role != "likelihood" and "all" in vocabulary.split_words(label)
    if contains_word(label, vocabulary.TOTALS) and not may_be_action:
        return row.is_sum(_ROUNDING_TOLERANCE)
    if not ((row.index == 0 or row.is_last) and row.is_sum()):
        return False
    if request.role == "likelihood" and np.allclose(table.values[row.index], 1):
        return True
    expected_axes = [request.parameters] if request.parameters else request.related_labels
    has_expected_axis = set(table.columns) in expected_axes or set(table.rows) in expected_axes
    return set(table.rows) - {label} in expected_axes and not has_expected_axis


def _has_both_margins(table: Table, request: TableRequest) -> bool:
    row, column = lines = _get_last_lines(table)
    if not all(_is_candidate_row(line.table, line.index, request) for line in lines):
        return False
    if row.is_sum() and column.is_sum():
        return True
    # A pivot table of means or of proportions has the same heading on both margins.
    if row.label != column.label:
        return False
    if contains_word(row.label, vocabulary.TOTALS):
        return table.rows != set(table.columns) or row.is_average()
    return any(
        ones.is_sum() and np.allclose(ones.values, 1) and means.is_average()
        for ones, means in (lines, lines[::-1])
    )


def _fill_empty_counts(table: Table) -> Table:
    """Read the empty cells of a pivot table as counts of 0, if both margins then equal the sums."""
    if table.entries.dtype != object or not (is_blank := table.entries == "").any():
        return table
    entries, values = (np.where(is_blank, 0, array) for array in (table.entries, table.values))
    remarks = (*table.remarks, "the margins show that the empty cells are 0")
    filled_table = replace(table, entries=entries, values=values, remarks=remarks)
    return filled_table if all(line.is_sum() for line in _get_last_lines(filled_table)) else table


def drop_margins(table: Table, request: TableRequest) -> Table:
    """Remove the totals and the expected values that match those computed from the entries."""
    reason = "a margin, and is left out"
    if request.role == "likelihood":
        table = _fill_empty_counts(table)
    has_both_margins = _has_both_margins(table, request)
    for axis in AXES:
        table = table.view_along_axis(axis)
        if has_both_margins:
            table = table.drop_row(len(table.rows) - 1, reason)
        # If the columns of a likelihood sum to 1, each row is a term of those sums.
        elif not (request.role == "likelihood" and is_stochastic(table.values.T)):
            for index in _find_candidate_indices(table, request):
                if _is_margin(_Row(table, index), request):
                    table = table.drop_row(index, reason)
        if not table.rows:
            raise InputError(f"the table has no {table.row_axis} of entries, only a margin")
    return table


def _is_statistic(row: _Row, is_parameter: bool) -> bool:
    """Compare a row named as a summary with the minimum, maximum and mean of the entries."""
    names = vocabulary.STATISTICS | vocabulary.CRITERIA | vocabulary.TOTALS
    # A parameter before the last one is not a summary, as in "low, average, high".
    if not contains_word(row.label, names) or (is_parameter and not row.is_last):
        return False
    if contains_word(row.label, vocabulary.CRITERIA) and row.is_last:
        return row.is_average()
    is_entry = [not contains_word(x, names) for x in row.table.rows if x != row.label]
    entries = row.other_rows[is_entry]
    summaries = (compute(entries, axis=0) for compute in (np.min, np.max, np.mean))
    return len(entries) > 1 and any(row.is_close(x, _STATISTIC_TOLERANCE) for x in summaries)


def _diagnose_row(row: _Row, request: TableRequest, is_parameter: bool) -> str | None:
    """Return the reason why a row may not hold entries."""
    label, values, other_rows = row.label, row.values, row.other_rows
    is_likelihood = request.role == "likelihood"
    if not len(other_rows) or not values.size:
        return None
    is_fractional = bool(((values >= 0) & (values <= 1)).all() and (values % 1).any())
    matches_name = contains_word if is_fractional else equals_word
    if matches_name(label, vocabulary.PRIORS) or (not is_likelihood and _is_weight_name(label)):
        return "it is named as a prior, but is not the table's one distribution on Θ"
    if row.lacks_weight():
        return "the prior has no probability for it"
    if is_likelihood and is_parameter and not values.any():
        return "all its entries are 0"
    is_outcome = is_likelihood and not is_parameter
    if is_outcome and is_stochastic(other_rows.T) and (other_rows % 1).any():
        return "the probabilities sum to 1 without it"
    if len(other_rows) < 2:
        return None
    if not is_parameter and equals_word(label, vocabulary.IDENTIFIERS):
        return "its name is that of an identifier, a count or a difference"
    # A loss that only repeats the one non-zero loss of each parameter is a common action.
    is_trivial = request.role == "loss" and (np.count_nonzero(other_rows, axis=0) < 2).all()
    is_edge = row.is_last or (is_likelihood and row.index == 0)
    if is_edge and len(values) > 1 and row.is_sum() and (is_parameter or not is_trivial):
        return "it equals the sum of the others"
    is_total = contains_word(label, vocabulary.TOTALS) and (is_parameter or is_likelihood)
    if is_total and (row.is_average() or (values > other_rows.max(axis=0)).all()):
        return "it is named as a total, but does not equal the sum of the others"
    if _is_statistic(row, is_parameter):
        return "its name and its values are those of a summary"
    if is_likelihood:
        is_rate = is_fractional and not (other_rows % 1).any() and other_rows.max() > 1
        has_rate_name = equals_word(label, vocabulary.RATES)
        return "it holds rates, while the others hold counts" if is_rate or has_rate_name else None
    is_standalone, magnitude = request.parameters is None, abs(other_rows).max()
    if is_standalone and row.is_last and row.is_extremum():
        return "it equals the maximum or the minimum of the others"
    is_plausible = (
        np.ptp(values) > 0 or request.role == "utility" or (is_standalone and magnitude > 1)
    )
    is_distinct = magnitude >= 1 or (is_standalone and row.is_last)
    if not is_parameter and is_plausible and is_distinct and _is_interior_distribution(values):
        return "it sums to 1, as a prior does, but is not named 'prior'"
    return None


def require_only_entries(table: Table, request: TableRequest) -> None:
    """Reject a row or a column that may be a summary. The rows of `table` are the parameters."""
    views = []
    is_unlisted = request.parameters is None or request.parameters.is_default
    if is_unlisted and set(table.rows) not in request.related_labels:
        views.append((table, "parameter"))
    if not (request.role == "likelihood" and is_stochastic(table.values)):
        views.append((table.swap_axes(), request.column_axis_name))
    for view, axis_name in views:
        for index in _find_candidate_indices(view, request):
            if reason := _diagnose_row(_Row(view, index), request, axis_name == "parameter"):
                remedy = request.suggest_exclusion(view.rows[index], view.row_axis)
                raise InputError(
                    f"{view.describe_row(index)} may not be one of the {axis_name}s: {reason}. "
                    f"{remedy}, or keep it by listing the {axis_name}s"
                )
    is_unlabelled = table.rows.is_default and table.columns.is_default
    is_unknown = request.role == "likelihood" and request.parameters is request.columns is None
    if is_unlabelled and is_unknown and all(line.is_sum() for line in _get_last_lines(table)):
        raise InputError(
            "the last row and the last column equal the sums of the others: remove them if "
            "they are margins, or else list the parameters"
        )
