"""The `verify` command: check certificates with the standalone checker."""

from collections.abc import Sequence
from pathlib import Path

import click

from finitedecision import checker
from finitedecision.cli.status import ExitStatus, print_error


def _verify_file(path: Path, prefix: str, full: bool) -> ExitStatus:
    try:
        result = checker.verify(checker.read(path), full=full)
    except ValueError as error:
        print_error(error)
        return ExitStatus.BAD_INPUT
    click.echo(f"{prefix}{result}", err=not result)
    if result:
        return ExitStatus.SUCCESS
    return ExitStatus.BAD_INPUT if result.past_limit else ExitStatus.FAILURE


def verify_files(paths: Sequence[Path], *, full: bool = False) -> ExitStatus:
    """Verify every certificate in `paths`, and return the largest exit status."""
    return max(
        _verify_file(
            path, f"{checker.escape_unsafe_characters(str(path))}: " if len(paths) > 1 else "", full
        )
        for path in paths
    )
