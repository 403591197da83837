import pickle
from fractions import Fraction as F

import pytest
import sympy as sp
from scipy import integrate, stats

import finitedecision as fd
from tests.oracles.continuous import THETA, compute_symbolic_risk, make_squared_problem


def test_beta_prior_gives_conjugate_formulas():
    problem = make_squared_problem(4)
    assert fd.posterior(problem, fd.Beta(2, "1/2"), 3) == fd.Beta(5, "3/2")
    assert list(fd.predictive(problem, "uniform")) == [F(1, 5)] * 5
    expected = stats.betabinom(4, 2, 0.5).pmf(range(5))
    assert fd.predictive(problem, fd.Beta(2, 0.5)).to_numpy() == pytest.approx(expected)
    assert fd.posterior_predictive(problem, "uniform", 3, future=fd.binomial(1))[1] == F(2, 3)
    assert [fd.posterior(problem, "uniform", x).mode() for x in range(5)] == fd.grid(0, 1, 5)
    bayes = fd.bayes_rules(problem, fd.Beta(1, 1))
    assert (bayes.risk, bayes.count, bayes.unique, bayes.distinct_pair) == (F(1, 36), 1, True, None)
    assert list(bayes.rule) == [F(x + 1, 6) for x in range(5)]
    assert list(bayes) == list(bayes.admissible_rules()) == [bayes.rule]
    assert bayes.optimal_actions(1) == [F(1, 3)]
    assert bayes.rule in bayes
    assert fd.grid(0, 1, 5) not in bayes
    assert fd.posterior_risk(problem, "uniform", 1, "1/3") == F(2, 63)
    restored = pickle.loads(pickle.dumps(bayes))
    assert "1/36" in str(restored)
    assert (restored.risk, restored.rule, restored.prior) == (bayes.risk, bayes.rule, bayes.prior)
    assert fd.verify(bayes.certificate())


def test_bayes_risk_equals_integral_of_risk():
    rule, density = [0, F(1, 3), F(1, 2), 1], 12 * THETA * (1 - THETA) ** 2
    expected = (compute_symbolic_risk(rule) * density).integrate().eval(1)
    assert fd.bayes_risk(make_squared_problem(3), fd.Beta(2, 3), rule) == F(str(expected))
    problem = fd.Problem(fd.binomial(3), fd.quantile_loss("1/4"))
    risk = fd.risk(problem, rule)
    integral = integrate.quad(
        lambda t: risk(t) * 12 * t * (1 - t) ** 2, 0, 1, points=[1 / 3, 1 / 2]
    )
    assert float(fd.bayes_risk(problem, fd.Beta(2, 3), rule)) == pytest.approx(integral[0])


def test_zero_one_bayes_risk_equals_one_under_density():
    problem = fd.Problem(fd.binomial(2), fd.zero_one())
    assert fd.bayes_risk(problem, "uniform", [0, "1/2", 1]) == 1
    assert fd.posterior_risk(problem, "uniform", 1, "1/2") == 1


def test_bayes_rule_uses_target_and_weight():
    problem = make_squared_problem(2, target=lambda t: t * (1 - t), weight=lambda t: t)
    bayes = fd.bayes_rules(problem, "uniform")
    numerator, denominator = (
        sp.integrate(THETA**k * (1 - THETA) ** (k - 1), (THETA, 0, 1)) for k in (3, 2)
    )
    assert bayes.rule(1) == F(str(numerator / denominator))
    risk = fd.risk(problem, bayes.rule).coefficients
    assert bayes.risk == sum(c / (power + 1) for power, c in enumerate(risk))


@pytest.mark.parametrize("loss", [fd.squared_error(), fd.absolute_error()])
def test_beta_prior_with_finite_actions_matches_enumeration(loss):
    problem = fd.Problem(fd.binomial(2), loss, actions=[0, "1/3", "2/3"])
    bayes, rules = (
        fd.bayes_rules(problem, "uniform"),
        fd.Problem(fd.binomial(2, [0]), loss, problem.actions),
    )
    risks = {rule: fd.bayes_risk(problem, "uniform", rule) for rule in fd.all_rules(rules)}
    assert bayes.risk == min(risks.values())
    assert set(bayes) == {rule for rule, risk in risks.items() if risk == bayes.risk}
    assert bayes.count == 2
    assert "tie" in str(bayes)
