"""A new user's first steps, with the package installed outside the checkout."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.display.samples import ParsedHtml
from tests.test_docs import BLOCK, ROOT

pytestmark = pytest.mark.external

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run_command(directory, *command, status=0):
    process = subprocess.run(
        command, cwd=directory, env=ENVIRONMENT, capture_output=True, encoding="utf-8", timeout=600
    )
    assert process.returncode == status, process.stdout + process.stderr
    return process.stdout


def create_environment(directory):
    venv.create(directory / "environment", with_pip=True)
    return directory / "environment" / "bin"


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    programs = create_environment(directory)
    run_command(directory, programs / "pip", "wheel", "--no-deps", ROOT)
    [wheel] = directory.glob("*.whl")
    run_command(directory, programs / "pip", "install", f"{wheel}[plot]")
    return programs


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """What was last committed, without extras."""
    directory = tmp_path_factory.mktemp("git")
    programs = create_environment(directory)
    run_command(directory, programs / "pip", "install", f"git+{ROOT.as_uri()}")
    return programs


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_report_command_accepts_the_example(source, request, tmp_path):
    programs = request.getfixturevalue(source)
    where = run_command(
        tmp_path, programs / "python", "-c", "import finitedecision as f; print(f.__file__)"
    )
    assert Path(where.strip()).is_relative_to(programs.parent)
    assert Path(where.strip()).with_name("py.typed").exists()
    example = run_command(tmp_path, programs / "finitedecision", "example")
    (tmp_path / "a.toml").write_text(example, encoding="utf-8")
    report = run_command(tmp_path, programs / "finitedecision", "report", "a.toml")
    assert "125 non-randomised Bayes rules" in report and "Left out" not in report


def test_the_readme_leads_from_two_spreadsheets_to_a_checked_certificate(from_wheel, tmp_path):
    output = ""
    for file, language, text in BLOCK.findall((ROOT / "README.md").read_text(encoding="utf-8")):
        if file:  # As a spreadsheet saves it.
            (tmp_path / file).write_text(text, encoding="utf-8-sig", newline="\r\n")
        for line in text.splitlines():
            if language == "console" and line.startswith("$ "):
                program, *arguments = shlex.split(line[2:])
                output += run_command(tmp_path, from_wheel / program, *arguments)
    assert "The minimax value is 33/65" in output and "Proved: " in output
    images = ParsedHtml((tmp_path / "report.html").read_text(encoding="utf-8")).find_tags("img")
    assert any(image["alt"].startswith("The risk set") for image in images)

    # The recipient of the directory has not installed the package.
    received = shutil.move(tmp_path / "proofs", tmp_path / "received")
    checker = [sys.executable, "-I", "-S", "checker.py"]
    assert "33/65" in run_command(received, *checker, "minimax.json")
    certificate = json.loads((received / "minimax.json").read_text(encoding="utf-8"))
    certificate["claim"] |= {"value": "1/2", "lower": "1/2"}
    (received / "altered.json").write_text(json.dumps(certificate), encoding="utf-8")
    run_command(received, *checker, "altered.json", status=1)
