"""The priors of a rule on an interval, and paths of priors under squared error."""

import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, stats

import finitedecision as fd

SQUARED = fd.squared_error()


@pytest.mark.parametrize("seed", range(20))
def test_existence_of_a_prior_matches_a_linear_program_on_a_grid(seed):
    generator, n = random.Random(seed), 2 + seed % 3
    rule = sorted(Fraction(k, 41) for k in generator.sample(range(1, 41), n + 1))
    thetas, outcomes = np.linspace(0, 1, 801), np.arange(n + 1)[:, None]
    rows = stats.binom.pmf(outcomes, n, thetas) * (np.array(rule, float)[:, None] - thetas)
    _, residual = optimize.nnls(np.vstack([rows, np.ones(801)]), [0] * (n + 1) + [1])
    priors = fd.supporting_priors(fd.Problem(fd.binomial(n), SQUARED), rule)
    assert bool(priors) == (residual < 1e-9)
    assert not priors or priors.example in priors


def test_prior_with_few_points_is_recovered_from_its_rule():
    problem, prior = fd.Problem(fd.binomial(4), SQUARED), {"1/7": "1/3", "5/7": "2/3"}
    priors = fd.supporting_priors(problem, fd.bayes_rules(problem, prior).rule)
    assert pickle.loads(pickle.dumps((priors.support, priors)))[1].support == priors.support
    assert [vertex["1/7"] for vertex in priors.vertices] == [Fraction(1, 3)]
    assert "{1/7: 1/3, 5/7: 2/3}, and for no other" in " ".join(str(priors).split())


def test_unbiased_rule_has_no_prior_on_an_open_interval():
    problem = fd.Problem(fd.binomial(2, fd.Interval(0, 1, closed="neither")), SQUARED)
    assert not fd.supporting_priors(problem, [0, "1/2", 1])


def test_priors_of_tests():
    problem = fd.Problem(fd.binomial(3), lambda t, a: int(a != (t > 0.5)), [0, 1])
    monotone = fd.supporting_priors(problem, [0, 1, 1, 1])
    assert monotone.full_support in monotone
    assert list(fd.supporting_priors(problem, [0, 1, 0, 1]).support) == [0, 1]
    assert not fd.supporting_priors(problem, [1, 1, 0, 0])


def test_undecided_set_is_not_reported_as_empty():
    priors = fd.supporting_priors(fd.Problem(fd.binomial(1), fd.absolute_error()), [1, 0])
    assert "undecided" in str(priors)
    with pytest.raises(fd.UnsupportedError, match="only for squared error"):
        bool(priors)


def test_path_under_squared_error_follows_the_posterior_mean():
    path = fd.bayes_path(fd.Problem(fd.binomial(1), SQUARED), "uniform", {1: 1})
    assert (path.breakpoints, path.is_continuous) == ((), True)
    assert list(path.at("1/3").rule) == [Fraction(1, 3), Fraction(5, 6)]
    path = fd.bayes_path(fd.Problem(fd.no_data([0, 4]), SQUARED), [1, 0], [0, 1])
    assert list(path.at("1/4").rule) == [1]
    assert "no breakpoint" in " ".join(str(path).split())
