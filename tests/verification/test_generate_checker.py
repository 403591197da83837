"""checker.py is the current output of tools/generate_checker.py."""

import runpy
import shutil

import pytest

from tools.generate_checker import OUTPUT_PATH, SOURCE_DIRECTORY, generate_checker

NEW_CLAIM_SOURCE = '''"""Claim "outcome_count": the number of outcomes."""

from finitedecision.verification.dispatch import parse_problem, register_claim


@register_claim("outcome_count")
def check_outcome_count(data, claim, witness):
    return f"There are {parse_problem(data).outcome_count} outcomes."
'''


@pytest.fixture
def source_directory(tmp_path):
    return shutil.copytree(SOURCE_DIRECTORY, tmp_path / "verification")


def test_checker_is_up_to_date():
    is_current = OUTPUT_PATH.read_text(encoding="utf-8") == generate_checker()
    assert is_current, "checker.py is stale: run python tools/generate_checker.py"


def test_header_keeps_the_released_first_line_and_marks_the_file_as_generated():
    first_line, _, notice, *_ = generate_checker().splitlines()
    assert first_line == '"""Check a finitedecision certificate: python checker.py FILE'
    assert "generated" in notice and "Do not edit" in notice


def test_new_claim_kind_needs_only_one_module(source_directory, tmp_path):
    (source_directory / "claims" / "outcome_count.py").write_text(NEW_CLAIM_SOURCE, "utf-8")
    (tmp_path / "checker.py").write_text(generate_checker(source_directory), "utf-8")
    verify = runpy.run_path(tmp_path / "checker.py")["verify"]
    loss = {"kind": "squared", "target": ["0", "1"], "weight": ["1"]}
    problem, claim = {"family": "binomial", "n": 2, "loss": loss}, {"kind": "outcome_count"}
    result = verify({"format": 1, "problem": problem, "claim": claim, "witness": {}})
    assert result.claim.startswith("There are 3 outcomes. Digest: ")


@pytest.mark.parametrize("name", ["parse_row", "Fraction"])
def test_top_level_name_collision_is_rejected(source_directory, name):
    (source_directory / "extra.py").write_text(f'"""Extra."""\n\n{name} = 1\n', "utf-8")
    with pytest.raises(ValueError, match=f"bound twice: {name}"):
        generate_checker(source_directory)
