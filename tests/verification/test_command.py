import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from finitedecision import checker
from finitedecision.cli.main import main
from tests.verification.mutations import replace_node
from tests.verification.samples import load_certificate


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "not JSON"),
        (b'{"format": 1,}', "line 1 column"),
        (b'{"a": {"b": 1, "b": 2}}', '"b": it appears twice'),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[" * 21 + b"]" * 21, "nesting"),
        (b"[" * 100_000, "nesting"),
        (b"1" * 5000, "outside quotes"),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else "",
)
def test_read_rejects_invalid_file(tmp_path, content, expected_message):
    (tmp_path / "c.json").write_bytes(content)
    with pytest.raises(ValueError, match=f"c.json: .*{expected_message}"):
        checker.read(tmp_path / "c.json")


def test_copied_checker_runs_in_isolation_and_prints_one_line(tmp_path):
    shutil.copy(checker.__file__, tmp_path)
    certificate = load_certificate("bayes")
    files = {
        "valid": certificate,
        "label": replace_node(certificate, ("problem", "parameters", 0), "a\n\u2028\x1b"),
        "false": replace_node(certificate, ("claim", "count"), "124"),
        "oversized": replace_node(certificate, ("claim", "count"), "1" * 1_000_001),
    }
    for name, data in files.items():
        (tmp_path / name).write_text(json.dumps(data, indent=1), "utf-8-sig", newline="\r\n")
    for name, expected_status, expected_message in [
        ("valid", 0, "Bayes rules is 125"),
        ("label", 0, r"a\n\u2028\x1b"),
        ("false", 1, "claim.count: expected 125"),
        ("oversized", 2, "past the limit"),
        ("absent", 2, "absent: No such file"),
        ("checker.py", 2, "not JSON"),
    ]:
        command = [sys.executable, "-I", "-S", "checker.py", name]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert process.returncode == expected_status
        assert expected_message in (process.stderr if expected_status else process.stdout)
        assert len((process.stdout + process.stderr).splitlines()) == 1


def test_both_commands_print_the_full_text_on_request(tmp_path):
    certificate = load_certificate("bayes")
    (path := tmp_path / "c.json").write_text(json.dumps(certificate))
    expected = f"{checker.verify(certificate, full=True)}\n"
    command = [sys.executable, "-I", "-S", "-X", "utf8", checker.__file__, "--full", path]
    assert subprocess.check_output(command, encoding="utf-8", timeout=60) == expected
    assert CliRunner().invoke(main, ["verify", "--full", str(path)]).stdout == expected
    assert "\nproblem.likelihood = [[" in expected
