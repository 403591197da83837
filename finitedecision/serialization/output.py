"""Write output files atomically, without replacing an input or a file of another type."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from finitedecision.arithmetic.formatting import escape_controls
from finitedecision.errors import InputError
from finitedecision.serialization.file_errors import prefix_file_errors
from finitedecision.tables.delimited import FilePath


@dataclass(frozen=True)
class FileType:
    """A type of output file, with a predicate that recognises an existing file of that type."""

    description: str
    matches: Callable[[Path], bool]


def encode_text(text: str) -> bytes:
    """Encode `text` as UTF-8, with lone surrogates escaped."""
    return text.encode(errors="backslashreplace")


def has_content(path: Path, content: bytes) -> bool:
    """Return whether `path` is a regular file that contains exactly `content`."""
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def require_replaceable(path: FilePath, file_type: FileType, input_paths: Iterable[Path]) -> None:
    """Raise `InputError` if `path` is an input file, or a non-empty file of another type.

    Files are compared by device and inode, which covers symbolic links and hard links.
    """
    with prefix_file_errors(path):
        target = Path(path)
        if target.is_dir():
            raise InputError("this is a directory; specify the path of a file")
        if not target.is_file():
            return
        for input_path in input_paths:
            if input_path.exists() and target.samefile(input_path):
                raise InputError(
                    f"writing here would overwrite an input, {escape_controls(str(input_path))}; "
                    "specify another output path"
                )
        if target.stat().st_size and not file_type.matches(target.resolve()):
            raise InputError(
                f"this file exists and is not {file_type.description}, so it is not overwritten; "
                "specify another output path, or remove the file"
            )


def _stage_file(target: Path, content: bytes, staging_directory: Path) -> Path:
    """Write `content` under the name of `target`, so that an invalid name fails at this stage."""
    staged_path = staging_directory / target.name
    with staged_path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, staged_path)
    return staged_path


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all files to temporary paths, then rename them in order.

    If any file cannot be written, no existing file is changed. Symbolic links are followed. A pipe
    or a device is written directly.
    """
    with ExitStack() as stack:
        staging_directories: dict[Path, Path] = {}
        renames: list[tuple[Path, Path, Path]] = []
        for path, content in contents.items():
            with prefix_file_errors(path):
                if "\0" in str(path):
                    raise InputError("a file name cannot contain a NUL character")
                if path.exists() and not path.is_file():
                    path.write_bytes(content)
                    continue
                target = path.resolve()
                if target.exists() and not os.access(target, os.W_OK):
                    raise InputError("this file is read-only; specify another output path")
                if target.parent not in staging_directories:
                    temp_directory = tempfile.TemporaryDirectory(".part", ".", target.parent)
                    staging_directories[target.parent] = Path(stack.enter_context(temp_directory))
                staged_path = _stage_file(target, content, staging_directories[target.parent])
                renames.append((path, staged_path, target))
        for path, staged_path, target in renames:
            with prefix_file_errors(path):
                os.replace(staged_path, target)
