import unicodedata

import pytest

from finitedecision.checker import escape_unsafe_characters, verify
from tests.verification.mutations import replace_node
from tests.verification.samples import FINITE_NAMES, load_certificate

LABEL = "\x1b[2J\r\n\t\0\x7f\x85\x9b\u2028\u2029\u202e\u2067\ud800é"
ESCAPED_LABEL = r"\x1b[2J\r\n\t\x00\x7f\x85\x9b\u2028\u2029\u202e\u2067\ud800é"


@pytest.mark.parametrize("name", FINITE_NAMES)
def test_control_characters_in_labels_are_escaped(name):
    certificate = load_certificate(name)
    problem = certificate["problem"]
    for key in {"parameters", "outcomes", "actions"} & set(problem):
        problem[key] = [LABEL] * len(problem[key])
    result = verify(certificate)
    assert result and str(result).isprintable() and ESCAPED_LABEL in str(result)


def test_control_characters_in_an_unknown_key_are_escaped():
    result = verify(replace_node(load_certificate("bayes"), ("claim", LABEL), 1))
    assert not result and str(result).isprintable() and ESCAPED_LABEL in str(result)


def test_no_break_spaces_and_joiners_are_preserved():
    label = "10\xa0mg\u202fa\u200cb\u200dc"
    mutant = replace_node(load_certificate("bayes"), ("problem", "parameters", 0), label)
    assert f'Θ = {{"{label}", ' in verify(mutant).claim


def test_no_unicode_character_breaks_the_line():
    escaped = escape_unsafe_characters("".join(map(chr, range(0x10000))))
    assert len(escaped.splitlines()) == 1
    assert not {"Cc", "Cs", "Zl", "Zp"} & set(map(unicodedata.category, escaped))


def test_label_is_truncated_to_40_characters():
    mutant = replace_node(load_certificate("bayes"), ("problem", "parameters", 0), "x" * 1000)
    assert f'Θ = {{"{"x" * 40}"…, ' in verify(mutant).claim
