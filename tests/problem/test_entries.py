import math
from fractions import Fraction as F

import pandas as pd
import pytest

import finitedecision as fd

DIAGNOSTIC_MODEL = fd.Model([[0.9, 0.1], [0.2, 0.8]], ["well", "ill"], ["-", "+"])
TREATMENT_PROBLEM = fd.Problem(DIAGNOSTIC_MODEL, [[0, 1], [10, 2]], ["wait", "treat"])


@pytest.mark.parametrize(
    ("call_with_input", "message"),
    [
        (lambda: fd.Model([[0.33] * 3], ["a"]), "row 'a' of the likelihood sums to 99/100"),
        (lambda: fd.Model([[2, -1]]), "row 0 of the likelihood, outcome 1 is negative"),
        (lambda: fd.Model([[math.nan, 1]]), "row 0 of the likelihood, outcome 0: NaN"),
        (lambda: fd.Model([[1, 0, 0], [1, 0]]), "row 1 of the likelihood has 2 entries"),
        (lambda: fd.Model([[1, 0, 0], [1, 0, 0, 0]]), "row 1 of the likelihood has 4 entries"),
        (lambda: fd.Model([0.5, 0.5]), "row 0 of the likelihood must be a list"),
        (lambda: fd.Model([["1/0"]]), "divides by zero"),
        (lambda: fd.Model([[1], [1]], [1, 1.0]), "collide"),
        (
            lambda: fd.Problem(DIAGNOSTIC_MODEL, [[0, 1]]),
            "the loss has 1 rows, but there are 2 parameters",
        ),
        (lambda: fd.Problem(DIAGNOSTIC_MODEL, [[0, 1], [1, 0]], ["wait", "wait"]), "collide"),
        (
            lambda: fd.Problem(DIAGNOSTIC_MODEL, [[-math.inf], [0]]),
            "row 'well' of the loss, action 0",
        ),
        (lambda: fd.Problem(fd.Model([[1]]), fd.squared_error()), "row number"),
        (lambda: fd.Problem(DIAGNOSTIC_MODEL, fd.absolute_error()), "'well' is not a number"),
        (lambda: fd.Problem(DIAGNOSTIC_MODEL, fd.zero_one), "must be called"),
        (
            lambda: fd.predictive(DIAGNOSTIC_MODEL, {"wel": 1}),
            "unknown parameter 'wel'; the nearest is 'well'",
        ),
        (lambda: fd.predictive(DIAGNOSTIC_MODEL, [0.5, 0.6]), "the prior sums to 11/10"),
        (lambda: fd.predictive(DIAGNOSTIC_MODEL, pd.Series([0.5, 0.5])), "default index"),
        (lambda: fd.risk(TREATMENT_PROBLEM, {"-": "wait"}), "no entry for the outcome '+'"),
        (lambda: fd.risk(TREATMENT_PROBLEM, ["wait", "teat"]), "the nearest is 'treat'"),
        (
            lambda: fd.risk(TREATMENT_PROBLEM, ["wait", {"wait": 0.5}]),
            "at the outcome '+' sums to 1/2",
        ),
        (lambda: fd.risk(DIAGNOSTIC_MODEL, ["wait", "wait"]), "needs a Problem"),
        (lambda: fd.binomial(2, [1.5]), "3/2 is not a probability"),
        (lambda: fd.binomial(10**10, [0]), "past the limit"),
        (lambda: fd.Model([["1e-999999999"]]), "past the limit"),
        (lambda: fd.iid(DIAGNOSTIC_MODEL, 200), "past the limit"),
    ],
)
def test_invalid_input_error_names_location_and_cause(call_with_input, message):
    with pytest.raises(fd.FiniteDecisionError) as error_info:
        call_with_input()
    assert isinstance(error_info.value, ValueError) and message in str(error_info.value)


def test_probabilities_near_overflow_and_underflow_are_preserved():
    distribution = fd.Model([[1e308, 1e308 * math.sqrt(2)]], normalize=True).distribution(0)
    assert distribution[0] == pytest.approx(math.sqrt(2) - 1)
    e = F(1, 10**330)
    rows = [[e, F(1, 4), F(3, 4) - e], [2 * e, F(1, 2), F(1, 2) - 2 * e]]
    assert len(fd.minimal_sufficient(fd.Model(rows, exact=False)).blocks) == 2
    underflow_model = fd.Model([[e, 3 * e]], exact=False, normalize=True)
    assert underflow_model.distribution(0) == pytest.approx([0.25, 0.75])
    central_probability = fd.binomial(100_000, [0.5], exact=False).distribution(0.5)[50_000]
    stirling = (1 - 1 / 400_000) / math.sqrt(math.pi * 50_000)
    assert central_probability == pytest.approx(stirling, rel=1e-9)
