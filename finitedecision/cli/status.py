"""Exit statuses and error output."""

from enum import IntEnum

import click

lazy from finitedecision.arithmetic.formatting import escape_controls


class ExitStatus(IntEnum):
    """The exit status of the command. Of several results, the largest status applies."""

    SUCCESS = 0
    FAILURE = 1
    BAD_INPUT = 2
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def print_error(message: object) -> None:
    """Write an error message to stderr."""
    click.echo(f"Error: {escape_controls(str(message))}", err=True)
