from fractions import Fraction as F

import pytest
from scipy import stats

import finitedecision as fd


def test_gamma_prior_gives_conjugate_formulas():
    problem, prior = fd.Problem(fd.poisson(4), fd.squared_error()), fd.Gamma(3, rate=2)
    assert fd.posterior(problem, prior, "5/4") == fd.Gamma(8, rate=6)
    bayes = fd.bayes_rules(problem, prior)
    assert (bayes.rule, bayes.risk) == (fd.linear_rule("2/3", "1/2"), F(1, 4))
    assert fd.bayes_risk(problem, prior, bayes.rule) == bayes.risk
    assert fd.verify(bayes.certificate())
    assert fd.predictive(problem, prior)[0] == F(1, 27)
    for shape in (3, 2.5):
        distribution, reference = (
            fd.predictive(problem, fd.Gamma(shape, rate=2)),
            stats.nbinom(shape, 1 / 3),
        )
        assert float(distribution["7/4"]) == pytest.approx(reference.pmf(7))
        assert (distribution.mean(), distribution.variance()) == pytest.approx(
            (reference.mean() / 4, reference.var() / 16)
        )
    assert fd.posterior_predictive(problem, prior, "5/4", fd.poisson(1))[0] == F(6, 7) ** 8
    with pytest.raises(fd.InputError, match="not a mean"):
        fd.posterior(problem, prior, "1/3")
