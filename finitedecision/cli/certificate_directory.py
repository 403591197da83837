"""The output directory of `--certificates`: certificates, the checker, and a manifest.

The manifest lists the SHA-256 digest of each file that the command wrote. A later run replaces or
removes a file only if its digest still matches.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from finitedecision import limits
from finitedecision.arithmetic.formatting import escape_controls
from finitedecision.errors import InputError
from finitedecision.serialization.file_errors import prefix_file_errors
from finitedecision.serialization.output import encode_text, has_content, write_files

type Certificate = Mapping[str, object]
type Manifest = dict[str, dict[str, str]]
"""The "sha256" and the "command" of each file, by file name."""

MANIFEST_NAME = ".finitedecision-manifest"
_CHECKER_PATH = Path(__file__).parent.parent / "checker.py"
_IMPLICIT_MANIFEST: Manifest = {
    "checker.py": {"sha256": "25114add3ac062591344dd12bc5cee6dd9fa04777a699889c3d07b59ff48ae08"}
}
"""The checker of release 0.1.0, which wrote no manifest."""
_REMEDY = "move it, or pass another directory to --certificates"


def _read_json(path: Path) -> object:
    """Return the JSON value in `path`, or None if it is not a JSON file within the size limit."""
    if path.is_file() and path.stat().st_size <= limits.FILE_BYTES:
        with suppress(ValueError, RecursionError):
            return json.loads(path.read_bytes())
    return None


def _read_manifest(path: Path) -> Manifest:
    if not os.path.lexists(path):
        return {}
    with prefix_file_errors(path):
        match None if path.is_symlink() else _read_json(path):
            case {"files": dict(files)} if all(isinstance(entry, dict) for entry in files.values()):
                return files
        raise InputError(f"this file is not a manifest of certificates; {_REMEDY}")


def _is_file_unmodified(path: Path, manifest: Manifest) -> bool:
    """Return whether `path` still has the content that an earlier run wrote."""
    entry = manifest.get(path.name, _IMPLICIT_MANIFEST.get(path.name))
    if entry is None or path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == entry.get("sha256")


@contextmanager
def _create_directory(directory: Path) -> Iterator[None]:
    """Create `directory` and its parents, and remove the new ones if the body raises."""
    missing_directories = [path for path in (directory, *directory.parents) if not path.exists()]
    try:
        with prefix_file_errors(directory):
            directory.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in missing_directories:
            with suppress(OSError):
                path.rmdir()
        raise


class CertificateUpdate:
    """The validated changes that one run of `command` makes to `directory`.

    The constructor only reads. It raises `InputError` if the run would replace a file that the
    command did not write, or leave a certificate of another problem in the directory.
    """

    def __init__(
        self, directory: Path, certificates: Mapping[str, Certificate], command: str
    ) -> None:
        self._directory, self._command = directory, command
        self._problems = [certificate["problem"] for certificate in certificates.values()]
        self._contents = {
            directory / f"{name}.json": encode_text(json.dumps(certificate) + "\n")
            for name, certificate in certificates.items()
        }
        self._certificate_count = len(certificates)
        if certificates:
            self._contents[directory / _CHECKER_PATH.name] = _CHECKER_PATH.read_bytes()
        with prefix_file_errors(directory):
            if os.path.lexists(directory) and not directory.is_dir():
                raise InputError("this is not a directory; pass a directory to --certificates")
            existing_paths = sorted(directory.iterdir()) if directory.is_dir() else []
        self._old_manifest = _read_manifest(directory / MANIFEST_NAME)
        self._manifest: Manifest = {}
        self._pending_contents: dict[Path, bytes] = {}
        self._stale_paths: list[Path] = []
        for path, content in self._contents.items():
            with prefix_file_errors(path):
                self._plan_write(path, content)
        for path in existing_paths:
            if path not in self._contents:
                with prefix_file_errors(path):
                    self._plan_existing_file(path)

    def _plan_write(self, path: Path, content: bytes) -> None:
        if os.path.lexists(path) and not _is_file_unmodified(path, self._old_manifest):
            if has_content(path, content):
                return
            raise InputError(
                "this file would be overwritten, but it is modified or has no entry in the "
                f"directory's manifest; {_REMEDY}"
            )
        self._pending_contents[path] = content
        digest = hashlib.sha256(content).hexdigest()
        self._manifest[path.name] = {"sha256": digest, "command": self._command}

    def _plan_existing_file(self, path: Path) -> None:
        """Retain, mark as stale or reject `path`, which this run does not write."""
        is_certificate = is_same_problem = False
        match _read_json(path) if path.suffix.lower() == ".json" else None:
            case {"problem": problem, "claim": _, "witness": _}:
                is_certificate, is_same_problem = True, problem in self._problems
        if path.name in self._old_manifest and _is_file_unmodified(path, self._old_manifest):
            entry = self._old_manifest[path.name]
            # `report` and `check` may share a directory for the same problem.
            if not is_certificate or (is_same_problem and entry.get("command") != self._command):
                self._manifest[path.name] = entry
            else:
                self._stale_paths.append(path)
        elif is_certificate and not is_same_problem:
            raise InputError(
                "this certificate is for another problem, and it is modified or has no entry in "
                f"the directory's manifest, so it is not removed; {_REMEDY}"
            )

    def write_changes(self, other_contents: Mapping[Path, bytes] | None = None) -> None:
        """Write the certificates together with `other_contents`, and remove stale certificates."""
        manifest_path = self._directory / MANIFEST_NAME
        reserved_paths = {self._directory, manifest_path, *self._contents, *self._stale_paths}
        for path in other_contents or {}:
            if path.resolve() in map(Path.resolve, reserved_paths):
                with prefix_file_errors(path):
                    raise InputError("--certificates also writes this path; specify another one")
        contents = {**self._pending_contents, **(other_contents or {})}
        if self._manifest or self._old_manifest:
            manifest_text = json.dumps({"files": self._manifest}, indent=2, sort_keys=True)
            contents[manifest_path] = encode_text(manifest_text + "\n")
        with _create_directory(self._directory):
            write_files(contents)
        for path in self._stale_paths:
            with prefix_file_errors(path):
                path.unlink()

    def format_summary(self) -> str:
        """Return the line that the command prints after `write_changes`."""
        directory = escape_controls(str(self._directory))
        summary = f"Certificates written to {directory}: {self._certificate_count:,}."
        if self._stale_paths:
            summary += f" Certificates of an earlier run removed: {len(self._stale_paths):,}."
        return summary
