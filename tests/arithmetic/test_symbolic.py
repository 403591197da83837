"""Conversion between the library's exact values and SymPy."""

import pickle
from fractions import Fraction as F

import pytest
import sympy as sp

import finitedecision as fd

theta, HALF = sp.Symbol("theta"), sp.Rational(1, 2)


def test_algebraic_numbers_become_radicals_or_indexed_roots():
    assert list(map(sp.sympify, fd.Polynomial([-1, -1, 1]).roots())) == sorted(
        sp.solve(theta**2 - theta - 1)
    )
    roots = (fd.Polynomial([1, -3, 0, 1]) * fd.Polynomial([-2, 0, 1])).roots()
    expected = sp.real_roots((theta**3 - 3 * theta + 1) * (theta**2 - 2))
    assert list(map(sp.sympify, roots)) == expected


def test_arithmetic_of_irrationals_stays_exact():
    two, three = (fd.Polynomial([-n, 0, 1]).roots(0)[0] for n in (2, 3))
    assert sp.sympify((two + three) ** 2) == 5 + 2 * sp.sqrt(6)
    assert sp.sympify(two / three) == sp.sqrt(6) / 3


def test_logarithms_and_special_functions_have_closed_forms():
    problem = fd.Problem(fd.binomial(1, ["1/4", "1/2"]), fd.kl_loss())
    divergence = sp.log(HALF) / 4 + 3 * sp.log(3 * HALF) / 4
    assert sp.expand_log(sp.sympify(fd.risk(problem, ["1/2"] * 2)["1/4"]) - divergence) == 0
    problem = fd.Problem(fd.binomial(1), fd.squared_error(weight=lambda t: 1 / (1 + t)))
    assert sp.sympify(fd.bayes_risk(problem, "uniform", [0, 0])) == sp.log(2) - HALF
    assert sp.sympify(fd.Normal(1, variance=2).quantile("3/4")) == 1 + 2 * sp.erfinv(HALF)


@pytest.mark.parametrize("shapes", [("1/2", "1/2"), ("7/2", "4/3"), ("1/3", 1)])
def test_beta_integral_has_same_value_in_sympy(shapes):
    problem = fd.Problem(fd.binomial(1), lambda t, action: int(action != (t > 0.3)), [0, 1])
    value = fd.bayes_risk(problem, fd.Beta(*shapes), [0, 1])
    low, high = value.bounds("1e-20")
    assert low - F(1, 10**25) < sp.sympify(value).evalf(40) < high + F(1, 10**25)


def test_distribution_functions_have_closed_forms():
    assert sp.sympify(fd.Gamma(2, rate=3).cdf(1)) == 1 - 4 * sp.exp(-3)
    assert sp.sympify(fd.Normal(1, variance=2).cdf(3)) == (1 + sp.erf(1)) / 2
    problem = fd.Problem(fd.normal_mean(1), fd.absolute_error())
    risk = fd.bayes_rules(problem, fd.Normal(0, variance=1)).risk
    assert sp.sympify(risk) == 1 / sp.sqrt(sp.pi)  # E|Z| for the posterior variance 1/2.


def test_comparison_with_sympy_radical_is_by_value():
    value, _ = fd.Polynomial([1, -88, 1296]).roots()
    assert value == 1 / (4 * (1 + sp.sqrt(10)) ** 2) and value < sp.sqrt(2)


def test_hodges_lehmann_prior_prints_closed_form():
    prior = fd.minimax(fd.Problem(fd.binomial(10), fd.squared_error())).prior
    assert str(prior) == "Beta(≈√10/2, ≈√10/2)" and prior == fd.Beta(prior.a, prior.b)
    assert abs(4 * prior.a**2 - 10) < F(1, 10**20)


def test_number_without_closed_form_is_not_rounded():
    median = sp.sympify(fd.Gamma(2, rate=3).median())
    assert abs(sp.N((1 + 3 * median) * sp.exp(-3 * median), 80) - sp.S.Half) < 1e-75
    assert median - sp.sympify(fd.Gamma(2, rate=3).median()) == 0
    assert median != sp.sympify(fd.Gamma(2, rate=4).median()) and 0 < median < 1
    assert float(pickle.loads(pickle.dumps(median))) == float(median)
    assert "0.559449" in sp.latex(median) and "0.559449" in str(2 * median)


def test_highest_density_region_converts():
    region = sp.sympify(fd.Beta(3, 2).credible_set("9/10"))
    low, high = region.start, region.end
    assert abs(sp.N(low**2 * (1 - low), 40) - sp.N(high**2 * (1 - high), 40)) < 1e-35


def test_functions_and_regions_convert():
    assert sp.sympify(fd.Polynomial(["1/3", 0, -2])) == sp.Rational(1, 3) - 2 * theta**2
    assert sp.sympify(fd.Interval(0, "inf", closed="right")) == sp.Interval.open(0, sp.oo)
    assert sp.sympify(fd.Box((0, 1), (2, 3))) == sp.Interval(0, 1) * sp.Interval(2, 3)
    simplex = sp.sympify(fd.Simplex(3))
    assert (sp.S.Half, sp.S.Half, 0) in simplex
    assert (1, 1, 0) not in simplex and (1, 1, -1) not in simplex
    problem = fd.Problem(fd.binomial(4), fd.squared_error())
    region = fd.compare(problem, lambda x: (x + 1) / 6, lambda x: x / 4).better_at
    assert sp.sympify(region) == sp.Interval.open(HALF - sp.sqrt(5) / 6, HALF + sp.sqrt(5) / 6)
    problem = fd.Problem(fd.binomial(1), lambda t, action: int(action != (t >= 0.25)), [0, 1])
    expected = sp.Piecewise((theta, theta < HALF / 2), (1 - theta, True))
    assert sp.sympify(fd.risk(problem, [0, 1])) == expected


def test_radicals_are_read_exactly():
    for radical in 1 - 1 / sp.sqrt(2), sp.sqrt(3) - sp.sqrt(2), sp.cbrt(2):
        assert (
            fd.Interval(radical, 2).low.bounds()[0]
            < radical
            < fd.Interval(radical, 2).low.bounds()[1]
        )
    assert fd.Interval(0, (sp.sqrt(2) + 1) * (sp.sqrt(2) - 1)).high == 1
    for value in sp.pi, sp.sqrt(-2), theta, 0.1 * sp.sqrt(2):
        with pytest.raises(fd.InputError, match="not an exact real algebraic number"):
            fd.Interval(0, value)


def test_sympy_rationals_work_in_traced_functions():
    problem = fd.Problem(fd.normal_mean(1), fd.squared_error())
    assert problem.rule(lambda x: HALF * x + HALF) == fd.linear_rule("1/2", "1/2")
