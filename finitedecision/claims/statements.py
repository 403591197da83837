"""Parsing of a claim into statements, one for each of its assertions."""

from collections.abc import Mapping
from typing import NamedTuple

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.claims.assertions import (
    ALIASES,
    ASSERTIONS,
    PRIOR_ONLY_ASSERTIONS,
    SHORTHANDS,
    Assertion,
)
from finitedecision.claims.codec.decoding import decode_distribution, has_family_key
from finitedecision.claims.comparison import VALUES
from finitedecision.claims.subjects import SUBJECT_PARSERS, Scope, Subjects
from finitedecision.claims.validation import Section, prefix_errors, require_keys
from finitedecision.errors import InputError

# A claim may state these subjects without using them, since they do not change its meaning.
_IGNORABLE_SUBJECTS = {"variant", "rule", "prior", "among"}
# The exceptions: these assertions appear to depend on these subjects, but do not.
_MISLEADING_SUBJECTS = {
    **dict.fromkeys(("power", "complete", "constrained_risk", "feasible"), ("rule",)),
    **dict.fromkeys(("worst_risk", "worst_regret", "worst_expected_utility"), ("prior",)),
    "p_value": ("rule", "prior"),
}


class Statement(NamedTuple):
    """One assertion of a claim, with its expected value and its subjects."""

    key: str
    raw_value: object
    expected: object
    assertion: Assertion
    subjects: Subjects
    shorthand_subject: object
    """The subject that a shorthand named, or None."""


def _parse_statement(key: str, data: Section, subjects: Subjects) -> Statement:
    raw_value, shorthand_subject = data[key], None
    if key in SHORTHANDS and not isinstance(raw_value, bool):
        shorthand_subject, raw_value = raw_value, True
        subjects = Subjects({**data, SHORTHANDS[key]: shorthand_subject}, subjects.scope)
    assertion = ASSERTIONS[key]
    if "prior" in subjects.values and "rule" not in subjects.values:
        assertion = PRIOR_ONLY_ASSERTIONS.get(key, assertion)
    missing_keys = [repr(name) for name in assertion.required_keys if name not in subjects.values]
    if missing_keys:
        raise InputError(f"{key} needs {' and '.join(missing_keys)} in the same claim")
    value = raw_value
    if assertion.value_type is VALUES and has_family_key(raw_value):
        value = decode_distribution(raw_value, subjects.problem.model, key)
    expected = assertion.value_type.parse(value, key)
    return Statement(key, raw_value, expected, assertion, subjects, shorthand_subject)


def _parse_statements(raw_data: Section, scope: Scope) -> list[Statement]:
    data = {ALIASES.get(key, key): value for key, value in raw_data.items()}
    for alias in raw_data.keys() & ALIASES:
        if ALIASES[alias] in raw_data:
            raise InputError(f"{alias} and {ALIASES[alias]} are the same key: give only one")
    if not isinstance(data.get("text", ""), str):
        raise InputError(f"text must be in quotes, not {quote_value(data['text'])}")
    subjects = Subjects(data, scope)
    statements = [_parse_statement(key, data, subjects) for key in data if key in ASSERTIONS]
    if not statements:
        raise InputError("it asserts nothing: add a key such as bayes, admissible or risk")
    valid_keys = _IGNORABLE_SUBJECTS.difference(*(_MISLEADING_SUBJECTS.get(k, ()) for k in data))
    for assertion in (statement.assertion for statement in statements):
        valid_keys.update(assertion.required_keys, assertion.query.optional_keys)
    for key in subjects.values:
        if key not in valid_keys:
            raise InputError(f"{key} is not used by any assertion of the claim")
    return statements


def format_claim_context(number: int, data: object) -> str:
    """Return the text that identifies claim `number` in an error message."""
    text = data.get("text") if isinstance(data, Mapping) else None
    return f"claim {number}" + (f" ({quote_value(text)})" if text and isinstance(text, str) else "")


def parse_claim(data: object, number: int, scope: Scope) -> list[Statement]:
    """Validate a claim and return its statements, without evaluating them."""
    context = format_claim_context(number, data)
    section = require_keys(data, context, (), ["text", *SUBJECT_PARSERS, *ASSERTIONS, *ALIASES])
    with prefix_errors(context):
        return _parse_statements(section, scope)
