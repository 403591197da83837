import math
import pickle
from fractions import Fraction

import pytest

import finitedecision as fd

ALPHA = Fraction(1, 20)


def make_arms(*sizes):
    return fd.product(*map(fd.binomial, sizes), shared_parameter=False)


def find_verified_test(*arguments, **options):
    test = fd.most_powerful_test(*arguments, **options)
    assert fd.verify(test.certificate()) and test.size <= test.alpha
    assert str(pickle.loads(pickle.dumps(test))) == str(test)
    return test


def compute_binomial_mean(values, theta):
    n = len(values) - 1
    return sum(
        v * math.comb(n, x) * theta**x * (1 - theta) ** (n - x) for x, v in enumerate(values)
    )


def test_one_sided_binomial_test_is_ump():
    test = find_verified_test(fd.binomial(10), fd.Interval(0, 0.5), lambda t: t > 0.5, ALPHA)
    assert test.is_ump and list(test.rejection) == [0] * 8 + [Fraction(67, 75), 1, 1]
    assert test.size == test.power == test.power_bound == test.power_function("1/2") == ALPHA
    assert "1/2" in test.null and "1/2" not in test.alternative


@pytest.mark.parametrize(("alpha", "expected"), [(0, [0] * 4), ("1/8", [0, 0, 0, 1]), (1, [1] * 4)])
def test_degenerate_level_has_a_ump_test(alpha, expected):
    test = find_verified_test(fd.binomial(3), lambda t: t <= 0.5, lambda t: t > 0.5, alpha)
    assert test.is_ump and list(test.rejection) == expected


def test_two_sided_test_is_ump_only_among_the_unbiased():
    arguments = fd.binomial(2), "1/3", lambda t: t != 1 / 3, "1/10"
    test = find_verified_test(*arguments, unbiased=True)
    assert test.is_ump and list(test.rejection) == [Fraction(3, 20), 0, Fraction(3, 10)]
    test = find_verified_test(*arguments)
    assert test.is_ump is False
    thetas, rules, powers, bound = test.witness
    for theta, rule, power in zip(thetas, rules, powers, strict=True):
        rejection = [rule.distribution(x)[1] for x in range(3)]
        assert theta in test.alternative and compute_binomial_mean(rejection, theta) == power
        assert compute_binomial_mean(rejection, Fraction(1, 3)) <= Fraction(1, 10)
    assert sum(powers) > bound * len(powers)
    assert len(thetas) == 2 and min(thetas) < Fraction(1, 3) < max(thetas)
    assert "tests of {1/3} against" in str(test)


@pytest.mark.parametrize("is_equivalence", [False, True])
def test_test_of_an_interval_has_the_level_at_both_endpoints(is_equivalence):
    low, high = Fraction(3, 10), Fraction(3, 5)
    hypotheses = fd.Interval(low, high), lambda t: t < low or t > high
    if is_equivalence:
        hypotheses = (lambda t: t <= low or t >= high), (lambda t: low < t < high)
    test = find_verified_test(fd.binomial(12), *hypotheses, ALPHA, unbiased=not is_equivalence)
    rejection = list(test.rejection)
    assert test.is_ump and sum(0 < p < 1 for p in rejection) == 2
    assert rejection[0] == rejection[-1] == (not is_equivalence)
    assert compute_binomial_mean(rejection, low) == compute_binomial_mean(rejection, high) == ALPHA


def test_fisher_randomized_test_is_ump_unbiased():
    test = find_verified_test(
        make_arms(4, 5), lambda t: t[0] >= t[1], lambda t: t[0] < t[1], ALPHA, unbiased=True
    )
    for total in range(10):
        budget = ALPHA * math.comb(9, total)
        for x in range(max(total - 5, 0), min(total, 4) + 1):
            count = math.comb(4, x) * math.comb(5, total - x)
            assert test.rejection[x, total - x] == min(budget / count, 1)
            budget = max(budget - count, 0)
    assert test.is_ump


def test_two_sided_fisher_test_is_ump_unbiased():
    hypotheses = (lambda t: t[0] == t[1]), (lambda t: t[0] != t[1])
    test = find_verified_test(make_arms(3, 3), *hypotheses, "1/5", unbiased=True)
    # Given a total of 3, the outcomes have the weights 1, 9, 9 and 1 of 20.
    assert test.is_ump and [test.rejection[x, 3 - x] * 9 for x in range(4)] == [9, 1, 1, 9]


def test_rational_likelihood_has_a_ump_unbiased_test():
    model = fd.Model(lambda t, x: t**x / (1 + t + t**2 + t**3), fd.Interval(0, 5), range(4))
    test = find_verified_test(model, 1, lambda t: t != 1, "1/10", unbiased=True)
    assert test.is_ump and list(test.rejection) == [Fraction(1, 5), 0, 0, Fraction(1, 5)]


@pytest.mark.parametrize(
    ("among", "expected"), [("all", 0.75929622), ("nonrandomized", 0.75858307)]
)
def test_two_arms_of_10_against_a_point(among, expected):
    model = make_arms(10, 10)
    test = find_verified_test(model, lambda t: t[0] == t[1], ("1/5", "7/10"), ALPHA, among=among)
    assert test.power == pytest.approx(expected, abs=5e-9)
    assert 0 <= test.power_bound - test.power <= test.power / 10**9
    totals = [0] * 21
    for (a, b), p in test.rejection.items():
        totals[a + b] += p * math.comb(10, a) * math.comb(10, b) / math.comb(20, a + b)
    assert max(compute_binomial_mean(totals, Fraction(i, 101)) for i in range(102)) <= test.size


def test_separated_two_sided_alternative_has_a_maximin_test():
    test = find_verified_test(fd.binomial(3), 0.5, lambda t: t <= 0.25 or t >= 0.75, "1/4")
    assert test.is_ump is False and list(test.rejection) == [1, 0, 0, 1]
    assert test.power == test.power_bound == Fraction(28, 64)


def test_float_level_gives_a_float_test():
    test = fd.most_powerful_test(
        fd.binomial(2), lambda t: t <= 0.5, lambda t: t > 0.5, math.pi / 20
    )
    assert test.is_ump and not test.exact and test.rejection[2] == pytest.approx(math.pi / 5)
    assert test.power_function(1) == pytest.approx(math.pi / 5)


def test_overlap_and_an_empty_class_are_rejected():
    model, null = fd.binomial(2), fd.Interval(0, 0.5)
    with pytest.raises(fd.InputError, match="1/2 is in both hypotheses"):
        fd.most_powerful_test(model, null, fd.Interval(0.5, 1), ALPHA)
    alternative = fd.Interval(0.5, 1, closed="right")
    with pytest.raises(fd.InputError, match="no non-randomised test"):
        fd.most_powerful_test(model, null, alternative, ALPHA, among="nonrandomized", unbiased=True)
