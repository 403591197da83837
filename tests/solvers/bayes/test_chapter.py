"""The statements of the standard chapter on Bayes estimators, with their reference values."""

import math
from fractions import Fraction

import pytest

import finitedecision as fd

SQUARED, HALF = fd.squared_error(), Fraction(1, 2)


def test_shrinkage_risk_with_a_symbolic_factor():
    sympy = pytest.importorskip("sympy")
    a, theta = sympy.symbols("a theta")
    risk = fd.risk(fd.Problem(fd.normal_mean(5), SQUARED), lambda x: a * x)
    assert sympy.expand(risk - (a**2 / 5 + (1 - a) ** 2 * theta**2)) == 0


def test_no_bayes_rule_exists_for_open_actions():
    problem = fd.Problem(fd.binomial(2), SQUARED, fd.Interval(0, 1, closed="neither"))
    bayes = fd.bayes_rules(problem, {0: HALF, 1: HALF})
    assert (bayes.exists, bayes.count, bayes.risk) == (False, 0, 0)


def test_absolute_error_gives_the_posterior_median():
    low, high = fd.bayes_rules(fd.Problem(fd.binomial(1), fd.absolute_error()), "uniform").rule
    assert (high**2, low) == (HALF, 1 - high)
    problem = fd.Problem(fd.normal_mean(3), fd.absolute_error())
    assert fd.bayes_rules(problem, fd.Normal(2, variance=1)).rule == fd.linear_rule("3/4", HALF)


@pytest.mark.parametrize("n", [1, 4])
def test_kl_bayes_action_is_the_posterior_mean(n):
    bayes = fd.bayes_rules(fd.Problem(fd.binomial(n), fd.kl_loss()), "uniform")
    assert list(bayes.rule) == [Fraction(x + 1, n + 2) for x in range(n + 1)]


@pytest.mark.parametrize("n", [1, 2, 7])
def test_proportion_is_bayes_exactly_for_priors_on_the_endpoints(n):
    problem, rule = fd.Problem(fd.binomial(n), SQUARED), fd.linear_rule(Fraction(1, n))
    priors = fd.supporting_priors(problem, rule)
    assert (list(priors.support), priors.full_support) == ([0, 1], None)
    assert [fd.bayes_risk(problem, prior, rule) for prior in priors.vertices] == [0, 0]
    assert {0: "1/3", 1: "2/3"} in priors
    assert {0: "1/3", HALF: "2/3"} not in priors


def test_jeffreys_and_improper_priors():
    assert fd.binomial(3).read_prior("jeffreys") == fd.Beta(HALF, HALF)
    bayes = fd.bayes_rules(fd.Problem(fd.binomial(3), SQUARED), fd.Beta(0, 0, improper=True))
    assert list(bayes.rule) == [Fraction(x, 3) for x in range(4)]
    flat = fd.Normal(0, variance=math.inf, improper=True)
    assert fd.bayes_rules(fd.Problem(fd.normal_mean(3), SQUARED), flat).rule == fd.linear_rule(1)


def test_conjugate_prior_gives_a_linear_rule_for_a_vector_mean():
    statistic = [(0, 0), (2, 0), (0, 1), (1, 1)]
    draw = fd.exponential_family(statistic, [1, 2, 3, 4])
    problem = fd.Problem(fd.iid(draw, 2), fd.squared_error(draw.compute_mean))
    rule = fd.bayes_rules(problem, fd.conjugate_prior(draw, 3, (1, "1/3"))).rule
    for x, y in problem.outcomes:
        totals = (statistic[x][j] + statistic[y][j] for j in (0, 1))
        assert rule((x, y)) == tuple(
            Fraction(s + t, 5) for s, t in zip((3, 1), totals, strict=True)
        )
    for n0, t0 in (0, (1, "1/3")), (3, ("3/2", HALF)), (3, (2, 1)):
        with pytest.raises(fd.ImproperPriorError):
            fd.conjugate_prior(draw, n0, t0)


def test_prior_variance_of_the_mean():
    model = fd.exponential_family([0, 1, 2], [1, 2, 1])
    assert fd.conjugate_prior(model, 2, 1).variance() == Fraction(1, 5)


@pytest.mark.parametrize("root", [1, 3])
def test_hodges_lehmann_rule_has_constant_risk_and_is_bayes(root):
    problem = fd.Problem(fd.binomial(root**2), SQUARED)
    rule = [(x + root * HALF) / (root**2 + root) for x in problem.outcomes]
    assert fd.risk(problem, rule) == Fraction(1, 4 * (1 + root) ** 2)
    assert rule in fd.bayes_rules(problem, fd.Beta(root * HALF, root * HALF))


def test_hodges_lehmann_risk_with_a_square_root():
    sympy = pytest.importorskip("sympy")
    root = sympy.sqrt(2)
    risk = fd.risk(fd.Problem(fd.binomial(2), SQUARED), lambda x: (x + root / 2) / (2 + root))
    assert sympy.expand(4 * risk * (1 + root) ** 2) == 1


def test_kl_bayes_action_is_clipped_to_closed_actions():
    problem = fd.Problem(fd.binomial(2), fd.kl_loss(), fd.Interval(0.3, 0.6))
    bayes = fd.bayes_rules(problem, "uniform")
    assert list(bayes.rule) == [Fraction(3, 10), HALF, Fraction(3, 5)]
    assert float(bayes.risk) == pytest.approx(0.24922566026)  # From SciPy's `quad`.
    assert "clipped to [3/10, 3/5]" in " ".join(str(bayes).split())


def test_improper_factor_of_a_product_prior_is_refused():
    arms = fd.product(fd.binomial(1), fd.binomial(1), shared_parameter=False)
    with pytest.raises(fd.UnsupportedError, match=r"prior\[1\] is Beta\(0, 0.*independent priors"):
        fd.bayes_rules(fd.Problem(arms, SQUARED), ("uniform", fd.Beta(0, 0, improper=True)))
