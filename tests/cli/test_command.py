import json
import os
import re
import subprocess
import sys

import openpyxl
import pytest
from click.testing import CliRunner

import finitedecision as fd
from finitedecision.cli.main import main
from finitedecision.display.report import Report
from tests.serialization.samples import (
    BINOMIAL,
    CASES,
    LIKELIHOOD,
    LOSS,
    QUICK_CASE_PATHS,
    SCREENING,
)

TRUE_CASE = (
    SCREENING
    + "[[claims]]\ntext = 'The rule defy is dominated'\nrule = 'defy'\nadmissible = false\n"
)
FALSE_CASE = TRUE_CASE.replace("= false", "= true")
UNDECIDED_CASE = (
    BINOMIAL.replace("squared", "kl") + "claims = [{ rule = [0, 1], admissible = true }]"
)
TABLE_OPTIONS = ["--likelihood", "a.csv", "--loss", "b.csv"]


@pytest.fixture
def run_command(write_file, tmp_path, monkeypatch):
    files = {
        "true.toml": TRUE_CASE,
        "false.toml": FALSE_CASE,
        "undecided.toml": UNDECIDED_CASE,
        "bad.toml": "a =",
    }
    for name, text in {**files, "a.csv": LIKELIHOOD, "b.csv": LOSS}.items():
        write_file(name, text)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(
        main, list(map(str, arguments)), catch_exceptions=False
    )


@pytest.mark.parametrize("command", [[], *([name] for name in main.commands)], ids=str)
def test_help_contains_example(run_command, command):
    help_text = run_command(*command, "--help").stdout
    assert " ".join(["finitedecision", *command]) in help_text.partition("Example")[2]


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "finitedecision", "--help"]
    import_log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in import_log and "numpy" not in import_log and "flint" not in import_log


def test_text_report_imports_no_plotting_library():
    command = [sys.executable, "-X", "importtime", "-m", "finitedecision", "report"]
    command.append(str(CASES / "binomial-two-point.toml"))
    import_log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numpy" in import_log and "matplotlib" not in import_log and "networkx" not in import_log


def test_default_example_passes_report_and_check(run_command, write_file):
    write_file("a.toml", run_command("example").stdout)
    report = run_command("report", "a.toml")
    assert report.exit_code == 0 and "125" in report.stdout and "inadmissible" in report.stdout
    assert run_command("check", "a.toml").exit_code == 0


@pytest.mark.parametrize("name", [path.stem for path in QUICK_CASE_PATHS])
def test_each_example_is_self_contained_and_has_report(run_command, write_file, name):
    report = run_command(
        "report", write_file("alone/case.toml", run_command("example", name).stdout)
    )
    assert report.exit_code == 0, report.stderr
    assert fd.load(CASES / f"{name}.toml").title in " ".join(report.stdout.split())


def test_example_list_has_one_line_per_case(run_command):
    assert len(run_command("example", "--list").stdout.splitlines()) == len(
        list(CASES.glob("*.toml"))
    )


def test_tables_and_equivalent_case_file_give_same_report(run_command, write_file):
    write_file("same.toml", SCREENING[: SCREENING.index("[priors]")])
    from_tables, from_case = (
        run_command("report", *TABLE_OPTIONS).stdout,
        run_command("report", "same.toml").stdout,
    )
    assert from_tables[from_tables.index("Summary") :] == from_case[from_case.index("Summary") :]
    assert re.search("(?s)a.csv .*likelihood.*b.csv .*minimise.*Summary", from_tables)


@pytest.mark.parametrize("prior", ["0.9,0.1", "ill=1/10, well=90%", "p.csv"])
def test_prior_and_rule_options(run_command, write_file, prior):
    write_file("p.csv", "θ,π\nill,0.1\nwell,0.9")
    report = run_command(
        "report", *TABLE_OPTIONS, "--prior", prior, "--rule", "pos=wait,neg=treat"
    ).stdout
    assert "107/200" in report and "27/20" in report


def test_report_json_and_latex_options(run_command):
    assert "107/200" in json.dumps(json.loads(run_command("report", "true.toml", "--json").stdout))
    assert r"\end{document}" in run_command("report", "true.toml", "--latex").stdout


def test_html_output_is_written_atomically(run_command, write_file, monkeypatch):
    def raise_interrupt(_):
        raise KeyboardInterrupt

    page = write_file("page.html", "old")
    monkeypatch.setattr(Report, "html", raise_interrupt)
    result = run_command("report", "true.toml", "--html", page)
    assert (result.exit_code, result.stderr, page.read_text()) == (130, "Interrupted.\n", "old")
    monkeypatch.setattr(Report, "html", lambda _: "<p>θ</p>")
    assert run_command("report", "true.toml", "--html", page).exit_code == 0
    assert page.read_bytes() == "<p>θ</p>".encode()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report"], "either a case FILE"),
        (["report", "--likelihood", "a.csv"], "--loss or --utility"),
        (["report", *TABLE_OPTIONS, "--utility", "b.csv"], "only one of --loss and --utility"),
        (["report", "--loss", "b.csv", "--normalize"], "require --likelihood"),
        (["report", *TABLE_OPTIONS, "--sheet", "costs"], "--sheet at most once"),
        (["report", "true.toml", "--exclude", "wait"], "sets those options"),
        (["report", "true.toml", *TABLE_OPTIONS], "either a case FILE"),
        (["report", "true.toml", "--json", "--latex"], "only one"),
        (["report", "true.toml", "--html", "./true.toml"], "overwrite an input"),
        (["report", "bad.toml"], "bad.toml: this is not valid TOML"),
        (["report", "absent.toml"], "absent.toml: No such file"),
        (["report", "."], "Is a directory"),
        (["report", "a.csv"], "--likelihood"),
        (["report", "--likelihood", "b.csv", "--loss", "a.csv"], "b.csv: row 'well' .* sums to"),
        (["report", *TABLE_OPTIONS, "--prior", "1,1"], "sums to 2"),
        (["report", *TABLE_OPTIONS, "--prior", "ill=1,ill=0"], "twice"),
        (["check", "bad.toml"], "bad.toml: this is not valid TOML"),
        (["verify", "true.toml"], "true.toml: not JSON"),
        (["example", "beta-binomal"], "nearest is 'beta-binomial'"),
        (["example", "../pyproject"], "there is no case"),
    ],
    ids=str,
)
def test_bad_input_exits_2_and_writes_only_to_stderr(run_command, arguments, message):
    result = run_command(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert re.search(message, result.stderr)


@pytest.mark.parametrize(
    ("names", "status", "expected_text"),
    [
        (["true"], 0, "Claim 1 holds: The rule defy is dominated"),
        (["false"], 1, "claimed true, found false"),
        (["undecided"], 1, "UNDECIDED"),
        (["false", "true"], 1, "hold: 1 of 2"),
        (["bad", "false"], 2, "FAILS"),
    ],
)
def test_check_exit_status_and_output(run_command, names, status, expected_text):
    files = [f"{name}.toml" for name in names]
    result, as_json = run_command("check", *files), run_command("check", "--json", *files)
    assert result.exit_code == as_json.exit_code == status and expected_text in result.stdout
    data = json.loads(as_json.stdout)
    assert data["holds"] == (status == 0)
    assert [entry["holds"] for entry in data["files"]] == [name == "true" for name in names]


def test_check_walks_directories_and_writes_valid_certificates(run_command, write_file, tmp_path):
    write_file("course/true.toml", TRUE_CASE)
    write_file("course/week 2/true.toml", TRUE_CASE)
    write_file("course/pyproject.toml", "[project]")
    result = run_command("check", "course", "--quiet", "--certificates", "out/proofs")
    assert result.stdout == "Certificates written to out/proofs: 2.\nAll 2 claims hold.\n"
    first, second = (tmp_path / "out" / "proofs").glob("*.json")
    assert run_command("verify", first, second).exit_code == 0
    certificate = json.loads(first.read_text())
    certificate["witness"]["dominated_by"] = certificate["claim"]["rule"]
    result = run_command("verify", write_file("altered.json", json.dumps(certificate)))
    assert result.exit_code == 1 and "Not proved" in result.output
    assert run_command("check", "out").exit_code == 2


def test_copied_checker_verifies_report_certificates(run_command):
    for _ in range(2):
        result = run_command("report", *TABLE_OPTIONS, "--json", "--certificates", "proofs")
        assert json.loads(result.stdout) and result.stderr == "Certificates written to proofs: 2.\n"
    command = [sys.executable, "-I", "-S", "proofs/checker.py", "proofs/minimax.json"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.startswith(b"Proved")


def test_unrelated_checker_file_is_not_overwritten(run_command, write_file):
    user_file = write_file("checker.py", "original")
    result = run_command("check", "true.toml", "--certificates", ".")
    assert (result.exit_code, user_file.read_text()) == (2, "original")


def test_each_check_argument_requires_a_claim(run_command, write_file):
    write_file("course/none.toml", SCREENING)
    for arguments in (["course"], ["course/none.toml"], ["true.toml", "course/none.toml"]):
        result = run_command("check", *arguments)
        assert result.exit_code == 2 and "none.toml: there is no claim" in result.stderr
        assert json.loads(run_command("check", "--json", *arguments).stdout)["holds"] is False
    write_file("course/true.toml", TRUE_CASE)
    result = run_command("check", "course", "--quiet")
    assert result.exit_code == 0 and "none.toml\nThere is no claim" in result.stdout


def test_closed_pipe_exits_141_without_error_output():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "finitedecision", "example"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("arguments", [["example"], ["report", "--help"]], ids=str)
def test_output_is_utf8_in_any_locale(arguments):
    command = [sys.executable, "-m", "finitedecision", *arguments]
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    output = subprocess.run(command, capture_output=True, env=environment, check=True).stdout
    assert "P_" in output.decode() and not output.isascii()


@pytest.mark.parametrize(
    ("likelihood", "options"),
    [
        (",pass,fail\ngood,32,8\nbad,3,7\n", ["--normalize"]),
        (",good,bad\npass,32,3\nfail,8,7\n", ["--normalize", "--likelihood-parameters=columns"]),
        (",pass,fail,lot\ngood,0.8,0.2,7\nbad,0.3,0.7,9\n", ["--exclude=lot"]),
        ("θ,0,1\ngood,0.8,0.2\nbad,0.3,0.7\n", ["--header"]),
    ],
)
def test_table_options_reach_the_reader(run_command, write_file, likelihood, options):
    write_file("a.csv", likelihood)
    write_file("b.csv", ",ship,scrap\ngood,0,2\nbad,5,0\n")
    result = run_command("report", *TABLE_OPTIONS, *options)
    assert "Bayes risk is 19/20" in result.stdout, result.stderr


def test_two_sheets_of_one_workbook(run_command):
    workbook = openpyxl.Workbook()
    sheets = {
        "costs": [[None, "ship", "scrap"], ["good", 0, 2], ["bad", 5, 0]],
        "test": [[None, "pass", "fail"], ["good", 0.8, 0.2], ["bad", 0.3, 0.7]],
    }
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save("a.xlsx")
    result = run_command(
        "report", "--likelihood=a.xlsx", "--loss=a.xlsx", "--sheet=test", "--sheet=costs"
    )
    assert "Bayes risk is 19/20" in result.stdout, result.stderr
