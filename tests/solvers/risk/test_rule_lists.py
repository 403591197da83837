"""Parsing of collections of rules."""

import itertools

import pytest

import finitedecision as fd
from finitedecision.solvers.risk.rule_lists import parse_rule_list

PROBLEM = fd.Problem(fd.Model([[1, 0, 0], [1, 0, 0]]), fd.zero_one())


def test_names_are_mapping_keys_or_the_rules():
    expected = (PROBLEM.rule([0, 1, 0]),)
    assert parse_rule_list(PROBLEM, {"a": [0, 1, 0]}, 1, "rules") == (("a",), expected)
    assert parse_rule_list(PROBLEM, iter([[0, 1, 0]]), 1, "rules") == (expected, expected)


@pytest.mark.parametrize(
    ("rules", "error", "message"),
    [
        ([], fd.InputError, "at least one rule"),
        ("rule", fd.InputError, "must be a list of rules"),
        ([[0, 0, 0], [0]], fd.InputError, "rule 2 of the list"),
        ({"short": [0]}, fd.InputError, "the rule .short."),
        (itertools.repeat([0, 0, 0]), fd.LimitError, "in batches"),
        (fd.bayes_rules(PROBLEM, "uniform"), fd.LimitError, "Iterate over them"),
    ],
)
def test_invalid_or_oversized_lists_raise(rules, error, message):
    with pytest.raises(error, match=message):
        parse_rule_list(PROBLEM, rules, 3, "rules")
