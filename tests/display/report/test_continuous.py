import json
import re
from fractions import Fraction as F

import pytest

import finitedecision as fd
from finitedecision.display.budget import WorkBudget
from finitedecision.display.report import Report
from tests.serialization.samples import CASES


def make_trial(n0, n1):
    arms = fd.product(fd.binomial(n0), fd.binomial(n1), shared_parameter=False)
    return fd.Problem(arms, utility=lambda theta, arm: theta[arm], actions=[0, 1])


def test_trial_report_has_regret_and_heat_maps():
    report = Report(fd.Case(make_trial(1, 2), rules={"first": lambda _: 0}))
    data = json.loads(json.dumps(report.data()))
    assert float(F(data["minimax_regret"]["value"])) == pytest.approx(0.098623387)
    assert data["rules"]["first"]["worst_regret"]["upper"] == "1"
    assert "The minimax regret value is ≈0.0986234" in report.text()
    elements = [element for _, elements in report._build_outline() for element in elements]
    assert "The regret of “first”." in [getattr(element, "caption", "") for element in elements]
    assert fd.verify(report.certificates()["minimax-regret"])


def test_budget_admits_the_risk_of_a_large_trial_but_not_minimax():
    budget = WorkBudget(make_trial(145, 145))
    budget.reserve_work("risk")
    with pytest.raises(fd.LimitError, match="minimax"):
        budget.reserve_work("minimax")


def test_report_has_the_bounds_of_a_p_value():
    claim = {"table": [[3, 0], [0, 3]], "p_value": "1/32"}
    (result,) = Report(fd.Case(make_trial(1, 1), claims=[claim])).data()["results"]
    assert F(result["lower"]) <= F(1, 32) <= F(result["upper"])


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("bounded-binomial", []),
        ("ump-binomial-test", ["test", "constrained_rule"]),
        ("wald-coverage", ["coverage", "coverage"]),
    ],
)
def test_report_shows_results_of_claims_in_plain_words(name, kinds):
    report = Report(fd.load(CASES / f"{name}.toml"))
    assert [result["kind"] for result in report.data()["results"]] == kinds
    assert not re.search(r"(?<!\S)\.[a-z]|e-1\d θ|Float input|Fraction\(", report.text())


ENDS = {0: "1/2", 1: "1/2"}
OPEN_ACTIONS = fd.Interval(0, 1, "neither")


@pytest.mark.parametrize(
    ("model", "actions", "prior", "expected"),
    [
        (fd.binomial(2), OPEN_ACTIONS, ENDS, "there is no Bayes rule"),
        (fd.binomial(2), None, fd.Beta(0, 0, improper=True), "only generalised Bayes rules"),
        (fd.multinomial(1, categories=3), None, {(1, 0, 0): 1}, "is inadmissible"),
    ],
)
def test_summary_of_degenerate_prior(model, actions, prior, expected):
    case = fd.Case(fd.Problem(model, fd.squared_error(), actions), {"p": prior})
    assert expected in Report(case).data()["summary"][0]


def test_report_states_the_loss_as_a_formula():
    assert "The utility of the action 1 is θ₁." in Report(fd.Case(make_trial(1, 1))).text()
