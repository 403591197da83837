"""checker.py runs on Python 3.11. Only the last test needs that interpreter."""

import ast
import io
import shutil
import subprocess
import sys
import tokenize
from pathlib import Path

import pytest

from finitedecision import checker
from tests.verification.samples import CERTIFICATE_DIRECTORY

CHECKER_PATH = Path(checker.__file__)


def check_f_strings(source):
    """Reject PEP 701 syntax in replacement fields, which `feature_version` does not detect."""
    open_quotes = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.FSTRING_END:
            open_quotes.pop()
            continue
        is_literal_part = token.type == tokenize.FSTRING_MIDDLE
        enclosing_quotes = open_quotes[:-1] if is_literal_part else open_quotes
        if enclosing_quotes and any(
            s in token.string for s in ["\\", "#", "\n", *enclosing_quotes]
        ):
            raise SyntaxError(f"line {token.start[0]}: this f-string requires Python 3.12")
        if token.type == tokenize.FSTRING_START:
            open_quotes.append(token.string.lstrip("fFrR"))


def check_python_311_source(source):
    """Parse with the 3.11 grammar, and execute with annotations evaluated eagerly."""
    check_f_strings(source)
    namespace = {"__name__": __name__}
    for statement in ast.parse(source, feature_version=(3, 11)).body:
        for node in ast.walk(statement):
            if getattr(node, "is_lazy", False):  # `feature_version` does not detect this either.
                raise SyntaxError(f"line {node.lineno}: a lazy import requires Python 3.15")
            if annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
                eval(ast.unparse(annotation), namespace)
        exec(ast.unparse(statement), namespace)


def test_checker_uses_python_311_syntax_and_no_forward_references():
    check_python_311_source(CHECKER_PATH.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "source",
    [
        "type Row = list[int]",
        "def identity[T](value): ...",
        "lazy import json",
        "try: pass\nexcept OSError, ValueError: pass",
        'f"{"nested"}"',
        "f\"{'\\n'}\"",
        'f"{1 +\n2}"',
        "class Node:\n    def copy(self) -> Node: ...",
    ],
)
def test_newer_language_feature_is_detected(source):
    with pytest.raises((SyntaxError, NameError)):
        check_python_311_source(source)


def test_checker_uses_only_the_python_311_standard_library(tmp_path):
    pytest.importorskip("mypy")
    shutil.copy(CHECKER_PATH, tmp_path)
    command = [sys.executable, "-m", "mypy", "--strict", "--python-version=3.11", "checker.py"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stdout


@pytest.mark.skipif(not shutil.which("python3.11"), reason="python3.11 is not on PATH")
def test_python_311_proves_the_same_statements(tmp_path):
    shutil.copy(CHECKER_PATH, tmp_path)
    paths = sorted(CERTIFICATE_DIRECTORY.glob("*/*.json"))
    program = "import sys, checker\nfor p in sys.argv[1:]: print(checker.verify(checker.read(p)))"
    command = ["python3.11", "-E", "-S", "-X", "utf8", "-c", program, *paths]
    output = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8", timeout=60)
    expected = [f"Proved: {checker.verify(checker.read(path)).claim}" for path in paths]
    assert output.splitlines() == expected
