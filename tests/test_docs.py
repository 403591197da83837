"""Every example in the README and the manual is run, page by page, in an empty directory."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n+)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PROGRAMS = {
    "finitedecision": [sys.executable, "-m", "finitedecision"],
    "python": [sys.executable],
    "pytest": [sys.executable, "-m", "pytest"],
}


def run_commands(text):
    """Run each `$` line. Its exit status must be 0, or N after the comment `# exits with N`."""
    for line, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        command, _, status = line.partition("# exits with ")
        command, _, output_path = command.strip().partition(" > ")
        program, *arguments = shlex.split(command, comments=True)
        process = subprocess.run(
            [*PROGRAMS[program], *arguments], capture_output=True, encoding="utf-8"
        )
        if output_path:
            Path(output_path).write_text(process.stdout, encoding="utf-8")
        actual = process.stderr if output_path else process.stdout + process.stderr
        assert doctest.OutputChecker().check_output(expected, actual, FLAGS), f"{line}\n{actual}"
        assert process.returncode == int(status or 0), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "cases", tmp_path / "cases")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    names, runner = {"__name__": "example"}, doctest.DocTestRunner(optionflags=FLAGS)
    for file, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(text, encoding="utf-8")
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, page.name, 0)
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs
        elif language == "console":
            run_commands(text)
        else:
            assert language not in ("python", "toml", "csv"), f"this example is never run:\n{text}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_to_files_and_headings(page):
    text = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}
            assert anchor in slugs, f"{target}#{anchor}"
