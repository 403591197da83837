"""Coverage functions, against sums of binomial probabilities in plain fractions."""

import math
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from scipy import stats

import finitedecision as fd
from tests.oracles.finite import SAMPLE_MULTIPLIER

EPSILON = Fraction(1, 10**12)


def compute_expected_coverage(intervals, theta):
    n = len(intervals) - 1
    return sum(
        math.comb(n, x) * theta**x * (1 - theta) ** (n - x)
        for x, (low, high) in enumerate(intervals)
        if low <= theta <= high
    )


def replace_bound(certificate, key, offset):
    bound = Fraction(certificate["claim"][key]) + offset
    return certificate | {"claim": certificate["claim"] | {key: str(bound)}}


def test_infimum_that_is_not_attained_is_exact_and_certified():
    coverage = fd.compute_coverage(fd.binomial(2), [(0, "1/2"), ("1/4", "3/4"), ("1/2", 1)])
    assert coverage.minimum() == Fraction(9, 16) < coverage(coverage.argmin())
    assert "by outcome, is 9/16." in str(fd.verify(coverage.certificate()))


@pytest.mark.parametrize("seed", range(20 * SAMPLE_MULTIPLIER))
def test_random_intervals_match_direct_sums(seed):
    rng = Random(seed)
    n, (low, high) = rng.randint(1, 5), rng.choice([(0, 1), (Fraction(1, 4), Fraction(2, 3))])
    intervals = [
        (
            Fraction(x, n) - Fraction(rng.randint(0, 8), 12),
            Fraction(x, n) + Fraction(rng.randint(0, 8), 12),
        )
        for x in range(n + 1)
    ]
    coverage = fd.compute_coverage(fd.binomial(n, fd.Interval(low, high)), intervals)
    centers = [*fd.grid(low, high, 101), *(end for interval in intervals for end in interval)]
    points = [c + offset for c in centers for offset in (-EPSILON, 0, EPSILON)]
    points = [point for point in points if low <= point <= high]
    values = [compute_expected_coverage(intervals, point) for point in points]
    assert list(map(coverage, points)) == values
    assert coverage.minimum() <= min(values) <= coverage.minimum() + 1e-3
    certificate = coverage.certificate()
    assert fd.verify(certificate)
    assert not fd.verify(replace_bound(certificate, "lower", Fraction(1, 10**10)))
    assert not fd.verify(replace_bound(certificate, "upper", -Fraction(1, 10**10)))


def test_clopper_pearson_intervals_match_scipy_and_keep_their_level():
    n = 8

    def compute_interval(x):
        low = fd.Beta(x, n - x + 1).quantile("1/40") if x else 0
        return low, fd.Beta(x + 1, n - x).quantile("39/40") if x < n else 1

    coverage = fd.compute_coverage(fd.binomial(n), compute_interval)
    floats = [stats.binomtest(x, n).proportion_ci() for x in range(n + 1)]
    points = [end + offset for pair in floats for end in pair for offset in (-1e-10, 1e-10)]
    expected = min(compute_expected_coverage(floats, t) for t in points if 0 < t < 1)
    assert coverage.exact and coverage.minimum() > Fraction(19, 20)
    assert float(coverage.minimum()) == pytest.approx(expected, abs=1e-8)
    certificate = coverage.certificate()
    assert fd.verify(certificate)
    assert Fraction(certificate["claim"]["lower"]) <= coverage.minimum()
    assert coverage.minimum() <= Fraction(certificate["claim"]["upper"]) < expected + 1e-9


def test_wald_intervals_in_floats_have_infimum_zero():
    proportions = np.arange(21) / 20
    radii = 1.96 * np.sqrt(proportions * (1 - proportions) / 20)
    intervals = np.column_stack([proportions - radii, proportions + radii])
    coverage = fd.compute_coverage(fd.binomial(20), intervals)
    assert (coverage.exact, coverage.minimum(), coverage(0)) == (False, 0, 1)
    assert coverage(0.3) == pytest.approx(compute_expected_coverage(intervals, 0.3))


def test_open_ends_empty_sets_and_a_general_likelihood():
    model = fd.Model(lambda t, x: [t * t, 1 - t * t][x], fd.Interval(0, 1, closed="left"), [0, 1])
    coverage = fd.compute_coverage(model, {0: None, 1: fd.Interval(0, "1/2", closed="left")})
    assert [coverage(t) for t in (0, "1/3", "1/2")] == [1, Fraction(8, 9), 0]
    assert fd.verify(coverage.certificate())


def test_finite_parameter_space_gives_the_coverage_at_each_parameter():
    intervals, thetas = [(0, 0.5), (0.25, 0.75), (0.5, 1)], fd.grid(0, 1, 6)
    coverage = fd.compute_coverage(fd.binomial(2, thetas), intervals)
    expected = [compute_expected_coverage(intervals, theta) for theta in thetas]
    assert list(map(coverage, thetas)) == expected
    assert (coverage.minimum(), coverage.argmin()) == (Fraction(16, 25), Fraction(1, 5))


@pytest.mark.parametrize(
    ("intervals", "message"),
    [
        ([(0, 1)], "1 entries, but there are 2"),
        ([(0, 1), (1, 0)], "outcome 1 has low > high"),
        ([(math.nan, 1), (0, 1)], "lower end of the interval of outcome 0: NaN"),
        ([(0, 1), (0, 1, 2)], "outcome 1 must be a pair"),
    ],
)
def test_invalid_intervals_name_the_outcome(intervals, message):
    with pytest.raises(fd.InputError, match=message):
        fd.compute_coverage(fd.binomial(1), intervals)


@pytest.mark.parametrize("shape", [1, Fraction(1, 2)])
@pytest.mark.parametrize("method", ["credible_set", "credible_interval"])
def test_symmetric_credible_sets_have_an_argmin(shape, method):
    posteriors = [fd.Beta(x + shape, 4 - x + shape) for x in range(5)]
    regions = [getattr(posterior, method)("9/10") for posterior in posteriors]
    coverage = fd.compute_coverage(fd.binomial(4, fd.Interval("1/10", "9/10")), regions)
    intervals = [(float(region.low), float(region.high)) for region in regions]
    limits = (end + step for interval in intervals for end in interval for step in (-1e-12, 1e-12))
    values = {t: compute_expected_coverage(intervals, t) for t in limits if 0.1 <= t <= 0.5}
    assert float(coverage.minimum()) == pytest.approx(min(values.values()))
    assert float(coverage.argmin()) == pytest.approx(min(values, key=values.get))
