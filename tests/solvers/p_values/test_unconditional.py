"""Unconditional p-values, against an enumeration of outcomes with exact root isolation."""

import math
import pickle
from fractions import Fraction
from functools import cache
from itertools import product
from random import Random

import numpy as np
import pandas as pd
import pytest
from flint import fmpq, fmpq_poly
from scipy import stats

import finitedecision as fd
from tests.oracles.finite import SAMPLE_MULTIPLIER

TESTS = [("barnard", True), ("barnard", False), ("boschloo", True)]
ALTERNATIVES = ["less", "greater", "two-sided"]
THETA = fmpq_poly([0, 1])


@cache
def compute_scores(n0, n1, method, pooled, alternative):
    """Map each outcome to a number that is lower where the outcome is more extreme."""
    scores = {}
    for x0, x1 in product(range(n0 + 1), range(n1 + 1)):
        p0, p1, p = Fraction(x0, n0), Fraction(x1, n1), Fraction(x0 + x1, n0 + n1)
        if method == "boschloo":
            tail = range(x0 + 1) if alternative == "less" else range(x0, x0 + x1 + 1)
            count = sum(math.comb(n0, k) * math.comb(n1, x0 + x1 - k) for k in tail)
            scores[x0, x1] = Fraction(count, math.comb(n0 + n1, x0 + x1))
            continue
        variance = p0 * (1 - p0) / n0 + p1 * (1 - p1) / n1
        variance = p * (1 - p) * Fraction(n0 + n1, n0 * n1) if pooled else variance
        square = 0 if p0 == p1 else (p0 - p1) ** 2 / variance if variance else math.inf
        is_negative = {"less": p0 < p1, "greater": p0 > p1, "two-sided": True}[alternative]
        scores[x0, x1] = -square if is_negative else square
    return scores


def expand_tail_probability(x0, x1, n0, n1, *options):
    scores = compute_scores(n0, n1, *options)
    return sum(
        math.comb(n0, a) * math.comb(n1, b) * THETA ** (a + b) * (1 - THETA) ** (n0 + n1 - a - b)
        for (a, b), score in scores.items()
        if score <= scores[x0, x1]
    )


def compute_expected_p_value(x0, x1, n0, n1, method, pooled, alternative):
    """Return the p-value to about 30 digits, from the stationary points that Arb isolates."""
    if (method, alternative) == ("boschloo", "two-sided"):
        sides = (
            compute_expected_p_value(x0, x1, n0, n1, method, pooled, s) for s in ALTERNATIVES[:2]
        )
        return min(2 * min(sides), 1)
    polynomial = expand_tail_probability(x0, x1, n0, n1, method, pooled, alternative)
    roots = [float(z.real) for z, _ in polynomial.derivative().complex_roots() if z.imag == 0]
    points = (fmpq(*root.as_integer_ratio()) for root in [0, 1, *roots] if 0 <= root <= 1)
    return Fraction(str(max(map(polynomial, points))))


def check_table(x0, x1, n0, n1, method, pooled, alternative):
    table = np.array([[x0, x1], [n0 - x0, n1 - x1]])
    opposite = {"less": "greater", "greater": "less"}.get(alternative, alternative)
    expected = compute_expected_p_value(x0, x1, n0, n1, method, pooled, alternative)
    for image, side in (table, alternative), (table[::-1], opposite), (table[:, ::-1], opposite):
        result = fd.compute_unconditional_p_value(
            image, method=method, pooled=pooled, alternative=side
        )
        assert result.lower <= expected * (1 + Fraction(1, 10**25))
        assert expected <= result.upper <= result.lower * (1 + Fraction(1, 10**10))
        assert result.upper <= result.pvalue <= 1
    return result


@pytest.mark.parametrize(("method", "pooled"), TESTS)
@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_p_value_and_its_symmetries_match_enumeration(method, pooled, alternative):
    rng = Random(f"{method}{pooled}{alternative}")
    for _ in range(8 * SAMPLE_MULTIPLIER):
        n0, n1 = rng.randint(1, 12), rng.randint(1, 12)
        counts = rng.randint(0, n0), rng.randint(0, n1), n0, n1
        certificate = check_table(*counts, method, pooled, alternative).certificate()
        assert fd.verify(certificate)
        for key, factor in ("lower", 1 + Fraction(1, 10**9)), ("upper", 1 - Fraction(1, 10**9)):
            claim = certificate["claim"] | {key: str(Fraction(certificate["claim"][key]) * factor)}
            assert fd.verify(certificate | {"claim": claim}).valid is False


@pytest.mark.exhaustive
@pytest.mark.parametrize("n0", range(1, 13))
def test_every_table_with_arms_up_to_12_matches_enumeration(n0):
    # The symmetries that check_table applies give the tables with n1 > n0, and "greater".
    for n1, test, side in product(range(1, n0 + 1), TESTS, ["less", "two-sided"]):
        for x0, x1 in product(range(n0 + 1), range(n1 + 1)):
            check_table(x0, x1, n0, n1, *test, side)


@pytest.mark.parametrize(
    ("table", "options", "expected", "tolerance"),
    [
        ([[7, 12], [8, 3]], {"alternative": "less"}, 0.034109155, 5e-10),
        ([[3, 6], [7, 4]], {}, 0.2633, 5e-5),
        ([[7, 4], [3, 6]], {}, 0.2633, 5e-5),
        (
            [[74, 31], [43, 32]],
            {"method": "boschloo", "alternative": "greater"},
            0.035564064,
            5e-10,
        ),
    ],
)
def test_reference_values(table, options, expected, tolerance):
    result = fd.compute_unconditional_p_value(table, **options)
    assert result.pvalue == pytest.approx(expected, abs=tolerance)
    assert pickle.loads(pickle.dumps(result)).upper == result.upper


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("method", ["barnard", "boschloo"])
def test_conventions_match_scipy_on_a_table_without_ties(method, alternative):
    table = pd.DataFrame([[4, 11], [13, 12]], ["cured", "not cured"], ["placebo", "drug"])
    expected = getattr(stats, f"{method}_exact")(table, alternative=alternative)
    actual = fd.compute_unconditional_p_value(table, method=method, alternative=alternative)
    assert (actual.pvalue, actual.statistic) == pytest.approx((expected.pvalue, expected.statistic))


def test_p_value_below_the_float_range_keeps_exact_bounds():
    result = fd.compute_unconditional_p_value([[600, 0], [0, 600]])
    assert result.lower <= Fraction(2, 2**1200) <= result.upper < result.pvalue
    assert "e-361" in str(result)


@pytest.mark.parametrize("table", [[[0, 0], [0, 0]], [[0, 3], [0, 4]], [[0, 0], [5, 2]]])
@pytest.mark.parametrize("method", ["barnard", "boschloo"])
def test_empty_margin_has_p_value_one(table, method):
    for alternative in ALTERNATIVES:
        result = fd.compute_unconditional_p_value(table, method=method, alternative=alternative)
        assert result.lower == result.upper == result.pvalue == 1


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([[1, -2], [3, 4]], {}, r"table\[0\]\[1\] must be at least 0"),
        ([[1, 2], [3.5, 4]], {}, r"table\[1\]\[0\] must be an integer"),
        ([[1, 2], [3, math.nan]], {}, r"table\[1\]\[1\]: NaN"),
        ([[1, 2, 3], [3, 4, 7]], {}, "2×2, without totals, not 2×3"),
        ([[1, 2], [3, 10**9]], {}, "the total of the table"),
        ([[1, 2], [3, 4]], {"method": "fisher"}, '"barnard" or "boschloo"'),
        ([[1, 2], [3, 4]], {"alternative": "two_sided"}, '"two-sided" or'),
    ],
)
def test_invalid_input_names_the_cause(table, options, message):
    with pytest.raises(fd.InputError, match=message):
        fd.compute_unconditional_p_value(table, **options)


def test_small_rational_p_value_has_equal_bounds():
    result = fd.compute_unconditional_p_value([[5, 0], [0, 4]])
    assert result.lower == result.upper == result.pvalue == 2 * Fraction(1, 2) ** 9
