"""The command-line interface. Library imports are lazy, so that --help does not load NumPy."""

import io
import os
import sys
from pathlib import Path

import click

from finitedecision.cli.status import ExitStatus, print_error
from finitedecision.cli.table_options import Axis, TableOptions
from finitedecision.errors import FiniteDecisionError
lazy from finitedecision.cli import casebook
lazy from finitedecision.cli.checking import check_paths
lazy from finitedecision.cli.inputs import build_case
lazy from finitedecision.cli.reporting import write_report
lazy from finitedecision.cli.verifying import verify_files
lazy from finitedecision.containers.mathematics import set_math_labels

_PATH = click.Path(path_type=Path)
_AXIS = click.Choice(["rows", "columns"])
_JSON_OPTION = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
_CERTIFICATES_OPTION = click.option(
    "--certificates",
    "certificate_directory",
    type=_PATH,
    metavar="DIRECTORY",
    help="Write the certificates and their checker into DIRECTORY.",
)


class ErrorHandlingGroup(click.Group):
    """A command group that converts exceptions to exit statuses, without a traceback."""

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(ExitStatus.INTERRUPTED)
        except BrokenPipeError:
            # Python flushes stdout again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(ExitStatus.BROKEN_PIPE)
        except (FiniteDecisionError, OSError) as error:
            print_error(error)
        except MemoryError:
            print_error("the problem is too large for the available memory")
        sys.exit(ExitStatus.BAD_INPUT)


@click.group(cls=ErrorHandlingGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="finitedecision", prog_name="finitedecision")
def main() -> None:
    """Exact statistical decision theory, with a witness for every verdict.

    The exit status is 0 on success, 1 if a claim or a certificate fails, and 2 for bad input.

    \b
    Example:
      finitedecision example > case.toml
      finitedecision report case.toml
    """
    # Redirected output must be a valid case file in any locale.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


@main.command("report")
@click.argument("file", type=_PATH, required=False)
@click.option("--likelihood", type=_PATH, metavar="TABLE", help="P_θ(x). Omit it for no data.")
@click.option("--loss", type=_PATH, metavar="TABLE", help="L(θ, a), to minimise.")
@click.option("--utility", type=_PATH, metavar="TABLE", help="u(θ, a), to maximise.")
@click.option("--normalize", is_flag=True, help="The likelihood holds counts.")
@click.option("--likelihood-parameters", type=_AXIS, help="The axis of Θ in the likelihood.")
@click.option("--loss-parameters", type=_AXIS, help="The axis of Θ in the loss or utility.")
@click.option(
    "--exclude",
    "excluded_labels",
    multiple=True,
    metavar="LABEL",
    help="Omit this row or column from the tables. May be repeated.",
)
@click.option(
    "--header/--no-header",
    default=None,
    help="Whether the first row of the likelihood, or of the only table, holds labels.",
)
@click.option(
    "--sheet",
    "sheet_names",
    multiple=True,
    metavar="NAME",
    help="The sheet of a workbook. Given twice: that of the likelihood, then the other.",
)
@click.option(
    "--prior",
    "priors",
    multiple=True,
    metavar="PRIOR",
    help="Add a prior: uniform, 0.9,0.1, well=0.9,ill=0.1 or a table. May be repeated.",
)
@click.option(
    "--rule",
    "rules",
    multiple=True,
    metavar="RULE",
    help="Add a rule: wait,treat or neg=wait,pos=treat. May be repeated.",
)
@_JSON_OPTION
@click.option("--latex", "as_latex", is_flag=True, help="Print a LaTeX document instead of text.")
@click.option(
    "--math-labels", is_flag=True, help="Typeset $…$ in labels and titles, in --latex and in plots."
)
@click.option(
    "--html", "html_path", type=_PATH, metavar="OUT", help="Write one page, with plots, to OUT."
)
@_CERTIFICATES_OPTION
def run_report(
    *,
    file: Path | None,
    likelihood: Path | None,
    loss: Path | None,
    utility: Path | None,
    normalize: bool,
    likelihood_parameters: Axis | None,
    loss_parameters: Axis | None,
    excluded_labels: tuple[str, ...],
    header: bool | None,
    sheet_names: tuple[str, ...],
    priors: tuple[str, ...],
    rules: tuple[str, ...],
    as_json: bool,
    as_latex: bool,
    math_labels: bool,
    html_path: Path | None,
    certificate_directory: Path | None,
) -> None:
    """Analyse a case file, or tables in CSV, TSV or .xlsx files.

    \b
    Examples:
      finitedecision report case.toml
      finitedecision report case.toml --html case.html --certificates proofs/
      finitedecision report --likelihood A.csv --loss B.csv --prior uniform
      finitedecision report --utility payoffs.xlsx
    """
    if as_json and as_latex:
        raise click.UsageError("pass only one of --json and --latex")
    tables = TableOptions(
        likelihood=likelihood,
        loss=loss,
        utility=utility,
        normalize=normalize,
        likelihood_parameters=likelihood_parameters,
        loss_parameters=loss_parameters,
        excluded_labels=excluded_labels,
        header=header,
        sheet_names=sheet_names,
    )
    tables.validate_combination(file)
    with set_math_labels(math_labels):
        write_report(
            build_case(file, tables, priors, rules),
            "json" if as_json else "latex" if as_latex else "text",
            html_path,
            certificate_directory,
        )


@main.command("check")
@click.argument("paths", nargs=-1, required=True, type=_PATH, metavar="FILE...")
@_JSON_OPTION
@click.option("-q", "--quiet", is_flag=True, help="Omit the claims that hold.")
@_CERTIFICATES_OPTION
def run_check(
    *, paths: tuple[Path, ...], as_json: bool, quiet: bool, certificate_directory: Path | None
) -> None:
    """Test the claims in case files, and in directories of them.

    A claim that cannot be decided does not pass, and nor does a FILE without claims.

    \b
    Examples:
      finitedecision check case.toml
      finitedecision check answers/ --quiet --certificates proofs/
    """
    sys.exit(check_paths(paths, certificate_directory, as_json=as_json, quiet=quiet))


@main.command("verify")
@click.argument("files", nargs=-1, required=True, type=_PATH, metavar="FILE...")
@click.option("--full", is_flag=True, help="Print the whole problem and claim, unabridged.")
def run_verify(*, files: tuple[Path, ...], full: bool) -> None:
    """Check certificates, independently of the solvers.

    \b
    Example:
      finitedecision verify proofs/case-1-admissible.json
    """
    sys.exit(verify_files(files, full=full))


@main.command("example")
@click.argument("name", default="binomial-two-point")
@click.option("--list", "list_cases", is_flag=True, help="List the cases, with their titles.")
def run_example(*, name: str, list_cases: bool) -> None:
    """Print a case file to start from, or the case NAME.

    \b
    Examples:
      finitedecision example > case.toml
      finitedecision example --list
      finitedecision example beta-binomial > beta.toml
    """
    if list_cases:
        click.echo(casebook.format_index())
    else:
        click.echo(casebook.read_case_text(name), nl=False)
