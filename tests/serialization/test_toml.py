"""The limits of a case file apply to its syntax and numbers, not to strings and comments."""

import pytest

import finitedecision as fd
from finitedecision import limits
from finitedecision.serialization.toml import parse_toml
from tests.serialization.samples import SCREENING

DOTTED_WORDS = ".".join(["a"] * (4 * limits.NESTING))
POWER_COUNT = limits.TABLE_DIGITS // 9_000 + 1


@pytest.mark.parametrize(
    "number", ["1e9000", "1e9_000", "1E+9_0_0_0", "1e-0_9000", '"1e9_000"', r'"1\u00659000"']
)
def test_exponent_limit_applies_to_every_spelling(number):
    with pytest.raises(fd.LimitError, match="exponents"):
        parse_toml(f"a = [{', '.join([number] * POWER_COUNT)}]")


@pytest.mark.parametrize("text", [DOTTED_WORDS, "see 1e9000 " * POWER_COUNT], ids=len)
@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_syntax_limits_ignore_strings_and_comments(load_text, round_trip, text, quote):
    case = load_text(f"# {text}\ndescription = {quote}{text}{quote}\n{SCREENING}")
    assert round_trip(case).description == text


@pytest.mark.parametrize(
    "text",
    [
        f"{DOTTED_WORDS} = 1",
        f"[{DOTTED_WORDS}]",
        DOTTED_WORDS.replace("a", ' "#" ') + "= 1",
        f"a = '\"'\nb = {{ {DOTTED_WORDS} = 1 }}",
        f'a = """x\\""""\n{DOTTED_WORDS} = 1',
    ],
    ids=len,
)
def test_deeply_nested_key_raises_limit_error(text):
    with pytest.raises(fd.LimitError, match="nesting"):
        parse_toml(text)
