"""No output replaces an input or a file of another type."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

import finitedecision as fd
from finitedecision.cli.main import main

CASE = 'model = { likelihood = "lik.csv" }\nloss = { table = "loss.csv" }\n'
CLAIM = "[[claims]]\nrule = ['scrap', 'ship']\nadmissible = false\n"
FILES = {
    "lik.csv": ",pass,fail\ngood,0.8,0.2\nbad,0.3,0.7\n",
    "loss.csv": ",ship,scrap\ngood,0,2\nbad,5,0\n",
    "lik2.csv": ",low,mid,high\ndry,0.5,0.4,0.1\nwet,0.1,0.3,0.6\n",
    "loss2.csv": ",mow,wait\ndry,0,4\nwet,7,1\n",
    "prior.csv": "θ,π\ngood,0.9\nbad,0.1\n",
    "case.toml": CASE + 'priors.usual = "prior.csv"\n' + CLAIM,
    "other.toml": CASE.replace("loss.csv", "costs.html") + CLAIM,
    "costs.html": ",ship,scrap\ngood,0,3\nbad,4,0\n",
    "pyproject.toml": "[project]\nname = 'thesis'\n",
    "notes.txt": "Do not lose this.\n",
}
FIRST_REPORT = ["report", "--likelihood", "lik.csv", "--loss", "loss.csv", "--rule", "ship,scrap"]
SECOND_REPORT = ["report", "--likelihood", "lik2.csv", "--loss", "loss2.csv"]
CERTIFICATE_OPTIONS = ["--certificates", "proofs"]


@pytest.fixture(autouse=True)
def _enter_working_directory(write_file, tmp_path, monkeypatch, empty_html_figures):
    for name, text in FILES.items():
        write_file(name, text)
    monkeypatch.chdir(tmp_path)


def run_command(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def snapshot_files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_refused(arguments, message):
    initial_files = snapshot_files()
    result = run_command(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert snapshot_files() == initial_files


def list_certificates():
    return sorted(path.name for path in Path("proofs").glob("*.json"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["case.toml", "--html", "loss.csv"], "overwrite an input"),
        (["case.toml", "--html", "./lik.csv"], "overwrite an input"),
        (["case.toml", "--html", "prior.csv"], "overwrite an input"),
        (["case.toml", "--html", "case.toml"], "overwrite an input"),
        (["other.toml", "--html", "costs.html"], "overwrite an input"),
        (["other.toml", "--rule", "ship,ship", "--html", "costs.html"], "overwrite an input"),
        (["other.toml", "--prior", "prior.csv", "--html", "prior.csv"], "overwrite an input"),
        (["--html", "case.toml", "other.toml"], "not an HTML file"),
        (["case.toml", "--html", "notes.txt", *CERTIFICATE_OPTIONS], "not an HTML file"),
        (["case.toml", "--html", "."], "is a directory"),
        (["case.toml", "--html", "absent/page.html", *CERTIFICATE_OPTIONS], "No such file"),
        (["case.toml", "--html", "proofs/minimax.json", *CERTIFICATE_OPTIONS], "also writes"),
        (["case.toml", "--html", "page.html", "--certificates", "lik.csv"], "not a directory"),
    ],
    ids=str,
)
def test_report_refuses_output_path_and_writes_nothing(arguments, message):
    assert_refused(["report", *arguments], message)


@pytest.mark.parametrize("create_link", [os.symlink, os.link])
def test_link_to_input_is_refused(create_link):
    create_link("loss.csv", "page.html")
    assert_refused(["report", "case.toml", "--html", "page.html"], "overwrite an input")
    with pytest.raises(fd.InputError, match="overwrite an input"):
        fd.save(fd.load("case.toml"), "page.html")


def test_symlink_to_file_of_another_type_is_refused():
    os.symlink("notes.txt", "page.html")
    assert_refused(["report", "case.toml", "--html", "page.html"], "not an HTML file")


@pytest.mark.parametrize("name", ["page.html", "page"])
def test_earlier_page_is_replaced(name):
    assert run_command(*FIRST_REPORT, "--html", name).exit_code == 0
    assert run_command(*SECOND_REPORT, "--html", name).exit_code == 0
    assert "mow" in Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name", ["case.toml", "loss.csv", "prior.csv", "lik2.csv", "notes.txt", "pyproject.toml"]
)
def test_save_refuses_input_or_file_of_another_type(name):
    initial_files = snapshot_files()
    with pytest.raises(fd.InputError, match=f"{name}: .*(overwrite an input|not a case file)"):
        fd.save(fd.load("case.toml"), name)
    assert snapshot_files() == initial_files


def test_save_refuses_the_file_that_a_problem_was_loaded_from():
    initial_files, problem = snapshot_files(), fd.load("case.toml").problem
    for value in (problem, fd.Case(problem)):
        with pytest.raises(fd.InputError, match="overwrite an input"):
            fd.save(value, "case.toml")
    assert snapshot_files() == initial_files


def test_save_replaces_another_case_file():
    fd.save(fd.load("case.toml"), "other.toml")
    assert list(fd.load("other.toml").priors) == ["usual"]


def test_reused_directory_holds_only_the_last_problem(write_file):
    run_command(*FIRST_REPORT, *CERTIFICATE_OPTIONS)
    assert list_certificates() == ["minimax.json", "prior-1.json", "rule-1.json"]
    settings = write_file("proofs/settings.json", "{}")
    assert "removed: 1" in run_command(*SECOND_REPORT, *CERTIFICATE_OPTIONS).stdout
    assert settings.read_text() == "{}"
    settings.unlink()
    assert list_certificates() == ["minimax.json", "prior-1.json"]
    for path in Path("proofs").glob("*.json"):
        assert json.loads(path.read_text())["problem"]["parameters"] == ["dry", "wet"]


def test_report_and_check_share_directory_only_for_the_same_problem():
    run_command("check", "case.toml", *CERTIFICATE_OPTIONS)
    run_command("report", "case.toml", *CERTIFICATE_OPTIONS)
    assert list_certificates() == ["case-1-admissible.json", "minimax.json", "prior-1.json"]
    run_command("check", "other.toml", *CERTIFICATE_OPTIONS)
    assert list_certificates() == ["other-1-admissible.json"]


@pytest.mark.parametrize("name", ["rule-1.json", "minimax.json", "checker.py"])
def test_modified_output_is_neither_replaced_nor_removed(name):
    run_command(*FIRST_REPORT, *CERTIFICATE_OPTIONS)
    with Path("proofs", name).open("a") as file:
        file.write("\n")
    assert_refused([*SECOND_REPORT, *CERTIFICATE_OPTIONS, "--html", "page.html"], name)


def test_copied_certificate_of_another_problem_is_refused():
    run_command(*FIRST_REPORT, *CERTIFICATE_OPTIONS)
    Path("proofs/rule-1.json").copy("proofs/for-the-paper.json")
    assert_refused([*SECOND_REPORT, *CERTIFICATE_OPTIONS], "another problem")
    assert_refused(["check", "other.toml", *CERTIFICATE_OPTIONS], "another problem")


@pytest.mark.parametrize("name", ["minimax.json", "checker.py", ".finitedecision-manifest"])
@pytest.mark.parametrize("create_link", [os.symlink, os.link])
def test_user_file_with_an_output_name_is_refused(name, create_link):
    Path("proofs").mkdir()
    create_link(Path("loss.csv").absolute(), Path("proofs", name))
    assert_refused([*FIRST_REPORT, *CERTIFICATE_OPTIONS], name)


def test_manifest_cannot_remove_a_file_outside_its_directory(write_file):
    run_command(*FIRST_REPORT, *CERTIFICATE_OPTIONS)
    manifest = json.loads(Path("proofs/.finitedecision-manifest").read_text())
    Path("proofs/rule-1.json").rename("kept.json")
    manifest["files"]["../kept.json"] = manifest["files"]["rule-1.json"]
    write_file("proofs/.finitedecision-manifest", json.dumps(manifest))
    assert run_command(*SECOND_REPORT, *CERTIFICATE_OPTIONS).exit_code == 0
    assert Path("kept.json").exists()
