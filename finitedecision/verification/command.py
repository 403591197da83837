"""Certificate files and the command line."""

import argparse
import io
import json
import os
import sys
from collections import Counter

from finitedecision.verification.dispatch import verify
from finitedecision.verification.documents import measure_document
from finitedecision.verification.errors import (
    MAX_FILE_BYTES,
    MAX_MEMORY_BYTES,
    MAX_NESTING,
    CertificateError,
    check_limit,
    require,
)
from finitedecision.verification.formatting import escape_unsafe_characters, format_label
from finitedecision.verification.parsing import JsonObject

JSON_TOKEN_BYTES = {b",": 60, b"[": 100, b"{": 200, b":": 200}  # memory for each parsed token


def build_json_object(pairs: list[tuple[str, object]]) -> JsonObject:
    for key, count in Counter(key for key, _ in pairs).items():
        require(count == 1, f'the key "{format_label(key)}"', "it appears twice in one object")
    return dict(pairs)


def parse_json_integer(text: str) -> int:
    check_limit(len(text), 20, "a number outside quotes", "characters")
    return int(text)


def read_json_text(path: str | os.PathLike[str]) -> str:
    """Read a file or a pipe, unless its text or its parsed data would exceed a limit."""
    content = bytearray()
    with open(path, "rb") as file:
        while chunk := file.read(2**20):
            content += chunk
            check_limit(len(content), MAX_FILE_BYTES, "the file", "bytes")
    # One wide character makes Python store a string at up to 4 bytes for each character.
    size = len(content) * (2 if content.isascii() and b"\\ud" not in content else 6)
    size += sum(content.count(token) * cost for token, cost in JSON_TOKEN_BYTES.items())
    check_limit(size, MAX_MEMORY_BYTES, "the file", "bytes of memory")
    return content.decode("utf-8-sig")


def read(path: str | os.PathLike[str]) -> object:
    """Read a certificate file.

    Parameters
    ----------
    path : str or path-like
        A JSON file in UTF-8, with or without a byte-order mark.

    Returns
    -------
    object
        The JSON data, to pass to `verify`.

    Raises
    ------
    ValueError
        If the file is unreadable, is not JSON, repeats a key in an object or exceeds a limit.

    Examples
    --------
    >>> read("absent.json")
    Traceback (most recent call last):
    ValueError: absent.json: No such file or directory
    """
    try:
        data = json.loads(
            read_json_text(path), object_pairs_hook=build_json_object, parse_int=parse_json_integer
        )
        measure_document(data, "the file")
        return data
    except OSError as error:
        cause = error.strerror
    except UnicodeError:
        cause = "not UTF-8 text"
    except json.JSONDecodeError as error:
        cause = f"not JSON: {error}"
    except RecursionError:
        cause = f"past the limit of {MAX_NESTING} levels of nesting"
    except MemoryError:
        cause = "too large for the available memory"
    except CertificateError as error:
        cause = str(error)
    raise ValueError(f"{escape_unsafe_characters(os.fspath(path))}: {cause}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Check a finitedecision certificate, as in: python checker.py bayes.json",
        epilog="Exit status: 0 proved, 1 not proved, 2 unreadable or past a limit.",
    )
    parser.add_argument("file", help="the certificate, in JSON")
    parser.add_argument("--full", action="store_true", help="print the whole problem and claim")
    arguments = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The encoding may lack Θ.
    try:
        verification = verify(read(arguments.file), full=arguments.full)
    except ValueError as error:
        print(error, file=sys.stderr)
        return 2
    print(verification, file=sys.stdout if verification else sys.stderr)
    return 0 if verification else 2 if verification.past_limit else 1
