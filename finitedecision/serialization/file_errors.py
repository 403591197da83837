"""Naming a file in the errors about it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from finitedecision.claims.validation import prefix_errors
from finitedecision.errors import FiniteDecisionError, InputError
from finitedecision.tables.delimited import FilePath


class MissingFileError(InputError, FileNotFoundError):
    """A file, or its directory, does not exist."""


@contextmanager
def prefix_file_errors(path: FilePath) -> Iterator[None]:
    """Prefix the message of any error with `path`, and convert `OSError` to `InputError`."""
    if not isinstance(path, (str, os.PathLike)):
        raise InputError(f"expected the path of a file, not a {type(path).__name__}")
    name = os.fspath(path) if os.fspath(path).isprintable() else repr(os.fspath(path))[1:-1]
    try:
        with prefix_errors(name, FiniteDecisionError):
            yield
    except OSError as error:
        error_type = MissingFileError if isinstance(error, FileNotFoundError) else InputError
        raise error_type(f"{name}: {error.strerror or error}") from None
