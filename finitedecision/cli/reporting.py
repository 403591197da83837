"""The `report` command: print the report of a case, and write its output files."""

import json
from pathlib import Path
from typing import Literal

import click

from finitedecision.arithmetic.formatting import escape_controls
from finitedecision.claims.case import Case
from finitedecision.cli.certificate_directory import CertificateUpdate
from finitedecision.display.report import Report
from finitedecision.serialization.output import (
    FileType,
    encode_text,
    require_replaceable,
    write_files,
)

type OutputFormat = Literal["text", "json", "latex"]

_HTML_SIGNATURE = b"<!doctype html"


def _is_html_file(path: Path) -> bool:
    if path.suffix.lower() in (".html", ".htm"):
        return True
    with path.open("rb") as file:
        return file.read(len(_HTML_SIGNATURE)).lower() == _HTML_SIGNATURE


_HTML_FILE = FileType("an HTML file", _is_html_file)


def write_report(
    case: Case,
    output_format: OutputFormat,
    html_path: Path | None,
    certificate_directory: Path | None,
) -> None:
    """Analyse `case`. Every output is computed and validated before any file is written."""
    if html_path:
        require_replaceable(html_path, _HTML_FILE, case.input_paths)
    report = Report(case)
    if output_format == "json":
        output = json.dumps(report.data(), indent=2)
    elif output_format == "latex":
        output = report.latex()
    else:
        output = f"Wrote {escape_controls(str(html_path))}" if html_path else report.text()
    contents = {html_path: encode_text(report.html())} if html_path else {}
    if certificate_directory is None:
        write_files(contents)
        click.echo(output)
        return
    update = CertificateUpdate(certificate_directory, report.certificates(), "report")
    update.write_changes(contents)
    click.echo(output)
    click.echo(update.format_summary(), err=output_format != "text")
