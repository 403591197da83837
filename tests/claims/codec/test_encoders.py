"""The case-file and JSON notations of numbers, labels, rules and priors."""

import math
from fractions import Fraction

import pytest

import finitedecision as fd
from finitedecision.claims.codec.case_encoder import encode_case_data
from finitedecision.claims.codec.json_encoder import JsonEncoder

CLASSIFICATION = fd.Problem(fd.Model([[1, 0], [0, 1]], [(0, 1), "b"]), fd.zero_one())
ESTIMATION = fd.Problem(fd.binomial(1, [0, 1]), fd.squared_error())


@pytest.mark.parametrize(
    ("value", "case_data", "json_data"),
    [
        (3, 3, "3"),
        (Fraction(1, 3), "1/3", "1/3"),
        (2**63, str(2**63), str(2**63)),
        (math.pi, math.pi, math.pi),
        (math.inf, math.inf, "inf"),
        ({(0, 1): [True, "a"]}, {"(0, 1)": [True, "a"]}, {"(0, 1)": [True, "a"]}),
        (
            CLASSIFICATION.rule([(0, 1), {(0, 1): "1/4", "b": "3/4"}]),
            [[0, 1], {"(0, 1)": "1/4", "b": "3/4"}],
            ["(0, 1)", {"(0, 1)": "1/4", "b": "3/4"}],
        ),
        (ESTIMATION.rule([0, "1/2"]), [0, "1/2"], ["0", "1/2"]),
        (
            ESTIMATION.rule([math.e, math.pi]),
            {"actions": [math.e, math.pi], "exact": False},
            [math.e, math.pi],
        ),
        (
            fd.linear_rule("1/2", 1),
            {"slope": "1/2", "intercept": 1},
            {"slope": "1/2", "intercept": "1"},
        ),
        (
            fd.Dirichlet([1, "1/2"]),
            {"family": "dirichlet", "alphas": [1, "1/2"]},
            {"family": "dirichlet", "alphas": ["1", "1/2"]},
        ),
    ],
)
def test_value_is_encoded_in_each_notation(value, case_data, json_data):
    assert encode_case_data(value) == case_data
    assert JsonEncoder().encode(value) == json_data


def test_recursive_list_raises_limit_error():
    recursive_list = []
    recursive_list.append(recursive_list)
    with pytest.raises(fd.LimitError, match="levels of nesting"):
        encode_case_data(recursive_list)
