"""Decoding a text file, and splitting delimited text into a grid."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

lazy from bs4.dammit import UnicodeDammit

from finitedecision import limits
from finitedecision.errors import InputError, LimitError
from finitedecision.tables.cells import Cell, is_number, require_small_exponents
from finitedecision.tables.structures import Grid

type FilePath = str | os.PathLike[str]

_DELIMITERS = "\t;,|"
_DECLARATION = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_SAMPLE_ROWS = 50
_SAMPLE_CHARACTERS = 1_000_000


def read_bytes(path: FilePath) -> bytes:
    """Read a file that is within the size limit."""
    if "\0" in os.fspath(path):
        raise InputError("a file name cannot contain a NUL character")
    limits.require_within_limit(os.stat(path).st_size, limits.FILE_BYTES, "bytes of the file")
    with open(path, "rb") as file:
        data = file.read(limits.FILE_BYTES + 1)  # A pipe reports a size of 0.
    limits.require_within_limit(len(data), limits.FILE_BYTES, "bytes of the file")
    return data


def read_text(path: FilePath) -> str:
    """Read a UTF-8, UTF-16 or Windows-1252 file, converting line endings to newlines."""
    data = read_bytes(path)
    if not data:
        return ""
    decoder = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoder.unicode_markup
    if text is None or decoder.contains_replacement_characters or "\0" in text:
        raise InputError(
            "this is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark: save it "
            'as UTF-8 (in a spreadsheet, as "CSV UTF-8" or as .xlsx)'
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _split_rows_leniently(text: str, delimiter: str) -> Iterator[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return (row for row in rows if any(map(str.strip, row)))


def _sample_rows(text: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # The strict parser reports the error.
        rows.extend(
            islice(_split_rows_leniently(text[:_SAMPLE_CHARACTERS], delimiter), _SAMPLE_ROWS)
        )
    return rows


def _is_space_delimited(text: str) -> bool:
    """Recognise the default output of `np.savetxt` and of R's `write.table`."""
    rows = [row for row in _sample_rows(text, " ") if not row[0].startswith("#")]
    if text.startswith('"') and '" "' in text.partition("\n")[0]:
        return True
    lines = (" ".join(row) for row in rows)  # "1 1/2" and "1 000" are single numbers.
    return not all(map(is_number, lines)) and all(is_number(c) for row in rows for c in row if c)


def _detect_delimiter(text: str) -> str:
    """Return the delimiter that splits the most rows into equally many cells."""
    scores = {}
    for delimiter in _DELIMITERS:
        lengths = Counter(len(row) for row in _sample_rows(text, delimiter) if len(row) > 1)
        scores[delimiter] = max(lengths.values(), default=0)
    if scores[";"] > 1:  # Commas also occur in titles, in notes and as decimal marks.
        scores[";"] *= 2
    if max(scores.values()) <= 1 and _is_space_delimited(text):
        return " "
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _strip_quoted_cells(text: str, delimiter: str) -> str:
    """Remove the spaces after closing quotes, which the strict parser would reject."""
    boundary = re.escape(delimiter) + r"\n"
    quoted_cell = (
        rf'(?<![^{boundary}])( *+"(?:[^"]++|"")*+")(?:[^\S{boundary}]++(?![^{boundary}]))?'
    )
    return re.sub(quoted_cell, r"\1", text) if re.search(r'"[^\S\n]', text) else text


def _split_rows(text: str, delimiter: str) -> list[list[Cell]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[list[Cell]] = []
    line_number = 1
    try:
        for row in reader:
            rows.append(list(map(str.strip, row)))
            line_number = reader.line_num + 1
    except csv.Error:
        try:
            next(_split_rows_leniently(text.split("\n", line_number - 1)[-1], delimiter), None)
        except csv.Error:
            raise LimitError(
                f"line {line_number}: a cell is past the limit of {csv.field_size_limit():,} "
                "characters, or a quote is not closed"
            ) from None
        raise InputError(
            f"line {line_number}: a quote is not closed, or text follows a closing quote. "
            'Write a quote inside a quoted cell as ""'
        ) from None
    return rows


def read_delimited(path: FilePath) -> Grid:
    """Read a CSV or TSV file."""
    text = read_text(path)
    if declaration := _DECLARATION.match(text):
        delimiter = declaration[1]
        if delimiter == '"':
            raise InputError("line 1: sep= declares the quote character as the delimiter")
        text = text[declaration.end() - 1 :]  # The newline preserves line numbers.
    else:
        delimiter = _detect_delimiter(text)
    limits.require_within_limit(text.count(delimiter) + text.count("\n"), limits.CELLS, "cells")
    require_small_exponents(text)
    if delimiter == " ":
        text = re.sub(r"(?m)^#.*", "", text)
    rows = _split_rows(_strip_quoted_cells(text, delimiter), delimiter)
    return Grid(rows, delimiter, starts_with_quote=text.startswith('"'))
