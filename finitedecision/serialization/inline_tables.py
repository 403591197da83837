"""The labels and matrices that a case file writes inline."""

from finitedecision import limits
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_integer
from finitedecision.claims.codec.scalars import decode_label, encode_label
from finitedecision.claims.codec.spaces import decode_space, is_space_data
from finitedecision.claims.validation import Section, require_keys
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.problem.alignment import describe_row
from finitedecision.problem.grids import grid
from finitedecision.problem.models.finite import format_matrix_entries
from finitedecision.serialization.table_loader import FILE_OPTIONS

_MAX_INTEGER_LENGTH = 18  # A longer integer may exceed the 64 bits of a TOML integer.


def decode_labels(data: object, key: str) -> object:
    """Decode the value of `key`: a list of labels, a grid `{ low, high, points }`, or a space."""
    if is_space_data(data):
        return decode_space(data, key)
    if not isinstance(data, dict):
        return list(map(decode_label, data)) if isinstance(data, list) else data
    require_keys(data, f"the grid of {key}", ("low", "high", "points"))
    point_count = read_integer(data["points"], "the number of grid points", limit=limits.DRAWS)
    return grid(data["low"], data["high"], point_count)


def encode_labels(**labels: Labels | None) -> dict[str, object]:
    """Encode each list of `labels` under its key, omitting those that are the default ones."""
    return {k: list(map(encode_label, v)) for k, v in labels.items() if v and not v.is_default}


def encode_matrix(matrix: Matrix) -> list[list[str | float]]:
    """Encode the rows of `matrix`. Fractions and long integers become text."""
    if not matrix.exact:
        return list(matrix.numerators.tolist())
    return [
        [text if "/" in text or len(text) > _MAX_INTEGER_LENGTH else int(text) for text in row]
        for row in format_matrix_entries(matrix)
    ]


def require_inline_table(section: Section, key: str, name: str, row_labels: object) -> None:
    """Reject file options if `section[key]` is inline, and booleans, which parse as 1 and 0."""
    if options := sorted(section.keys() & FILE_OPTIONS):
        raise InputError(f"the key {options[0]!r} requires that {key} is the name of a file")
    rows, labels = section[key], row_labels if isinstance(row_labels, (list, tuple)) else ()
    for index, row in enumerate(rows if isinstance(rows, list) else ()):
        if isinstance(row, list) and bool in set(map(type, row)):
            location = describe_row(name, labels[index] if index < len(labels) else index)
            raise InputError(f"{location} contains true or false, which is not a number")
