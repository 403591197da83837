import pytest

from finitedecision import checker, limits
from tests.verification.samples import load_certificate


@pytest.mark.parametrize("name", ["CELLS", "TABLE_DIGITS", "DIGITS", "NESTING", "FILE_BYTES"])
def test_limit_equals_the_library_limit(name):
    assert getattr(checker, f"MAX_{name}") == getattr(limits, name)


@pytest.mark.parametrize(
    ("row", "row_count", "expected_message"),
    [
        (["1"] * 4000, 4000, "entries"),
        (["1" * 1_000_001], 1, "characters"),
        (["1" * 1000] * 1000, 1000, "digits"),
        ([f"1/{10**18 + k}" for k in range(1000)], 1000, "added by denominators"),
        ([f"1/1{'0' * 110_000}{k}" for k in (1, 3)], 1, "unrelated denominator"),
        ([f"1/1{'0' * 20_000}"] + ["1"] * 30_000, 1, "over a common denominator"),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else "",
)
def test_oversized_table_sets_past_limit(row, row_count, expected_message):
    certificate = load_certificate("bayes")
    certificate["problem"] |= {"parameters": ["θ"] * row_count, "outcomes": ["x"] * len(row)}
    certificate["problem"]["likelihood"] = [row] * row_count
    result = checker.verify(certificate)
    assert not result and result.past_limit and expected_message in result.reason
