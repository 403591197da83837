"""The `check` command: test the claims of several case files."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import click

from finitedecision.arithmetic.formatting import escape_controls
from finitedecision.case_checking import check
from finitedecision.claims.result import HOLDS, format_status_summary
from finitedecision.cli.certificate_directory import Certificate, CertificateUpdate
from finitedecision.cli.status import ExitStatus, print_error
from finitedecision.errors import FiniteDecisionError, InputError
from finitedecision.serialization.file_errors import prefix_file_errors


def _find_case_files(path: Path) -> list[Path]:
    """Return `path` itself, or the case files below it if it is a directory."""
    with prefix_file_errors(path):
        if not path.is_dir():
            return [path]
        files = sorted(f for f in path.rglob("*.toml") if not _is_excluded(f.relative_to(path)))
        if not files:
            raise InputError("this directory contains no case file (*.toml)")
    return files


def _is_excluded(path: Path) -> bool:
    return path.name == "pyproject.toml" or any(part.startswith(".") for part in path.parts)


def _make_unique_prefixes(files: Sequence[Path]) -> list[str]:
    """Return the certificate name prefix of each file: its stem, numbered if it is not unique."""
    stem_counts = Counter(file.stem.casefold() for file in files)
    return [
        file.stem if stem_counts[file.stem.casefold()] == 1 else f"{file.stem}~{number}"
        for number, file in enumerate(files, 1)
    ]


def _discard_file_without_claims(file: Path, files_by_argument: list[list[Path]]) -> None:
    """Remove `file` from each argument's list, and raise if a list becomes empty."""
    affected_lists = [files for files in files_by_argument if file in files]
    for files in affected_lists:
        files.remove(file)
    if not all(affected_lists):
        with prefix_file_errors(file):
            raise InputError("there is no claim to check: add [[claims]]")


def check_paths(
    paths: Sequence[Path], certificate_directory: Path | None, *, as_json: bool, quiet: bool
) -> ExitStatus:
    """Check every case file in `paths`, continuing after a file with bad input."""
    files_by_argument = list(map(_find_case_files, paths))
    files = list(dict.fromkeys(chain.from_iterable(files_by_argument)))
    file_records: list[dict[str, object]] = []
    claim_statuses: list[str] = []
    certificates: dict[str, Certificate] = {}
    error_count = 0
    for file, prefix in zip(files, _make_unique_prefixes(files), strict=True):
        record: dict[str, object] = {"file": str(file)}
        file_records.append(record)
        try:
            result = check(file)
            if not result.claims:
                _discard_file_without_claims(file, files_by_argument)
        except FiniteDecisionError as error:
            print_error(error)
            record |= {"holds": False, "error": str(error)}
            error_count += 1
            continue
        claim_statuses += [claim.status for claim in result.claims]
        if as_json:
            record |= result.encode_json_data()
        elif not (quiet and result):
            text = result.format_claims(failures_only=quiet) or format_status_summary([])
            click.echo(f"{escape_controls(str(file))}\n{text}\n")
        if certificate_directory:
            outputs = {f"{prefix}-{name}": data for name, data in result.certificates().items()}
            certificates |= outputs
            record["certificates"] = [str(certificate_directory / f"{n}.json") for n in outputs]

    summary_lines = []
    if error_count < len(files):
        if certificate_directory:
            update = CertificateUpdate(certificate_directory, certificates, "check")
            update.write_changes()
            summary_lines.append(update.format_summary())
        error_summary = f" Files with bad input: {error_count:,}." if error_count else ""
        summary_lines.append(format_status_summary(claim_statuses) + error_summary)
    all_hold = not error_count and set(claim_statuses) <= {HOLDS}
    if as_json:
        click.echo(json.dumps({"holds": all_hold, "files": file_records}, indent=2))
    elif summary_lines:
        click.echo("\n".join(summary_lines))
    if error_count:
        return ExitStatus.BAD_INPUT
    return ExitStatus.SUCCESS if all_hold else ExitStatus.FAILURE
