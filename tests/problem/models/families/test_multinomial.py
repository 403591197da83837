from fractions import Fraction as F

import pytest
from scipy import stats

import finitedecision as fd
from tests.oracles.continuous import make_squared_problem


def test_dirichlet_prior_gives_conjugate_formulas():
    problem = fd.Problem(fd.multinomial(3, categories=3), fd.squared_error())
    prior = fd.Dirichlet([1, 2, "1/2"])
    assert fd.posterior(problem, prior, (2, 0, 1)) == fd.Dirichlet([3, 2, "3/2"])
    for x, mass in fd.predictive(problem, prior).items():
        assert float(mass) == pytest.approx(stats.dirichlet_multinomial([1, 2, 0.5], 3).pmf(x))
    single_draw = fd.multinomial(1, categories=3)
    assert fd.posterior_predictive(problem, prior, (2, 0, 1), single_draw)[1, 0, 0] == F(6, 13)
    bayes = fd.bayes_rules(problem, prior)
    assert bayes.rule((2, 0, 1)) == (F(6, 13), F(4, 13), F(3, 13))
    marginals = [fd.Beta(alpha, F(7, 2) - alpha) for alpha in prior.alphas]
    assert bayes.risk == sum(
        fd.bayes_rules(make_squared_problem(3), marginal).risk for marginal in marginals
    )
    assert bayes.risk == fd.bayes_risk(problem, prior, bayes.rule)
    assert (lambda x: fd.posterior(problem, prior, x).mean()) in bayes
    assert (lambda x: [count / 3 for count in x]) not in bayes
    assert prior.variance().to_numpy() == pytest.approx(stats.dirichlet([1, 2, 0.5]).var())
    assert fd.Dirichlet([2, 3, 1]).mode() == (F(1, 3), F(2, 3), 0)
    assert "(6/13, 4/13, 3/13)" in str(bayes)
    with pytest.raises(fd.InputError, match="2 draws"):
        fd.posterior(problem, prior, (1, 1, 0))


def test_bayes_risk_with_one_category_is_the_loss_at_the_only_parameter():
    model = fd.multinomial(2, categories=1)
    bayes = fd.bayes_rules(fd.Problem(model, fd.squared_error(lambda t: t[0])), "uniform")
    assert (bayes.risk, bayes.rule((2,))) == (0, 1)
    problem = fd.Problem(model, lambda t, a: abs(t[0] - a), [F(1, 3), 3])
    assert fd.bayes_rules(problem, "uniform").risk == F(2, 3)
