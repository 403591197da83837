"""Reports, plots, claims and case files of utility problems, and of problems without data."""

import json
import math
import random
import re
from fractions import Fraction

import pytest
from click.testing import CliRunner

import finitedecision as fd
from finitedecision.cli.main import main
from finitedecision.display.report import Report

MODEL = fd.Model([[0.8, 0.2], [0.3, 0.7]], ["good", "bad"], ["pass", "fail"])
PROBLEM = fd.Problem(MODEL, utility=[[9, 1], [-6, 1]], actions=["ship", "scrap"])
INFINITE_UTILITY_PROBLEM = fd.Problem(
    MODEL, utility=[[9, "1/3"], [-math.inf, 0]], actions=["ship", "scrap"]
)
RULES = {"follow": ["ship", "scrap"], "defy": ["scrap", "ship"], "always": ["ship", "ship"]}
LOSS_TERMS = re.compile(r"\b(?:risks?|loss(?:es)?|minimax(?! regret))\b", re.IGNORECASE)


def get_text(report):
    return " ".join(report.text().split())


def make_payoff_report(rows, role="utility", **options):
    return Report(fd.Case(fd.Problem(fd.no_data(len(rows)), **{role: rows}, **options)))


def test_report_shows_expected_utility_and_keeps_risk_keys_as_losses():
    report = Report(fd.Case(PROBLEM, {"flat": "uniform"}, RULES))
    data = report.data()
    assert data["objective"] == "utility"
    assert data["problem"]["utility"]["bad"] == {"ship": "-6", "scrap": "1"}
    bayes, rule = data["priors"]["flat"]["bayes"], data["rules"]["follow"]
    assert (bayes["expected_utility"], bayes["risk"]) == ("63/20", "-63/20")
    assert rule["expected_utility"] == {"good": "37/5", "bad": "-11/10"}
    assert rule["prior_expected_utility"] == {"flat": "63/20"}
    assert data["minimax"]["expected_utility"] == "1"
    assert "greatest expected utility is 63/20" in get_text(report)
    assert "maximin value is 1," in get_text(report)
    assert "-63/20" not in report.text() and "-37/5" not in report.text()


@pytest.mark.parametrize("problem", [PROBLEM, INFINITE_UTILITY_PROBLEM], ids=["finite", "infinite"])
def test_report_of_utility_problem_has_no_loss_terms(problem):
    report = Report(fd.Case(problem, {"flat": "uniform", "sure": [1, 0]}, RULES))
    page = re.sub('src="[^"]*"', "", report.html())
    assert "Left out" not in page
    assert LOSS_TERMS.findall(page) == []


def test_plots_show_expected_utility():
    risk_axes = fd.plot_risks(PROBLEM, RULES)
    assert risk_axes.get_ylabel() == "Expected utility U(θ, δ)"
    assert list(risk_axes.lines[0].get_ydata()) == pytest.approx([7.4, -1.1])
    risk_set_axes = fd.plot_risk_set(PROBLEM, "uniform")
    points = {line.get_label(): line.get_xydata().tolist() for line in risk_set_axes.lines}
    assert risk_set_axes.get_xlabel() == "Expected utility at θ = good"
    assert points["a Bayes rule"] == [pytest.approx([7.4, -1.1])]
    assert points["maximin, value 1"] == [pytest.approx([1, 1])]
    assert points["admissible boundary"][0] == pytest.approx([9, -6])
    bayes_risk_axes = fd.plot_bayes_risk(PROBLEM)
    (curve,) = (
        line for line in bayes_risk_axes.lines if line.get_label() == "greatest expected utility"
    )
    assert curve.get_ydata()[[0, -1]].tolist() == pytest.approx([9, 1])
    assert bayes_risk_axes.get_ylim()[0] < 1 < 9 < bayes_risk_axes.get_ylim()[1]


def test_infinite_utility_is_drawn_below_the_finite_values():
    ax = fd.plot_risks(INFINITE_UTILITY_PROBLEM, RULES)
    ticks = {label.get_text(): label.get_position()[1] for label in ax.get_yticklabels()}
    assert min(ticks, key=ticks.get) == "-∞"


@pytest.mark.parametrize("problem", [PROBLEM, INFINITE_UTILITY_PROBLEM], ids=["finite", "infinite"])
def test_utility_problem_round_trips_as_utility(problem, tmp_path):
    path = tmp_path / "case.toml"
    fd.save(
        fd.Case(problem, variants={"costs": fd.Problem(MODEL, [[0, 2], [5, 0]]), "same": problem}),
        path,
    )
    assert "[utility]" in path.read_text()
    case = fd.load(path)
    assert str(case.problem) == str(case.variants["same"]) == str(problem)
    assert not case.variants["costs"].objective.maximizes


@pytest.mark.parametrize(
    ("problem", "subjects", "key", "true_value", "false_value"),
    [
        (PROBLEM, {"prior": "uniform"}, "expected_utility", "63/20", "-63/20"),
        (PROBLEM, {"prior": "uniform"}, "bayes_risk", "-63/20", "63/20"),
        (PROBLEM, {"prior": "uniform", "rule": "always"}, "expected_utility", 1.5, 3.15),
        (PROBLEM, {"rule": "always"}, "expected_utility", [9, -6], [-9, 6]),
        (PROBLEM, {"rule": "always"}, "expected_utility", {"at_most": 9}, {"above": -6}),
        (INFINITE_UTILITY_PROBLEM, {"rule": "always"}, "expected_utility", [9, "-inf"], [9, "inf"]),
        (PROBLEM, {}, "maximin_value", 1, -1),
        (PROBLEM, {"rule": ["scrap", "scrap"]}, "maximin", True, False),
        (
            PROBLEM,
            {"prior": "uniform", "x": "pass", "action": "ship"},
            "posterior_expected_utility",
            "54/11",
            "-54/11",
        ),
    ],
)
def test_claims_about_utility(problem, subjects, key, true_value, false_value):
    claims = [{**subjects, key: value} for value in (true_value, false_value)]
    result = fd.check(fd.Case(problem, rules=RULES, claims=claims))
    assert [claim.status for claim in result.claims] == ["holds", "fails"]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("Option,weak,strong\nsmall,3,4\nlarge,-2,9\nProb,0.6,0.4\n", []),
        ("State,small,large,p\nweak,3,-2,60%\nstrong,4,9,40%\n", []),
        (
            ",small,large,old\nweak,3,-2,8\nstrong,4,9,8\n",
            ["--loss-parameters=rows", "--exclude=old", "--prior=.6,.4"],
        ),
        (",weak,strong\nsmall,3,4\nlarge,-2,9\n", ["--loss-parameters=columns", "--prior=.6,.4"]),
    ],
)
def test_payoff_table_alone_is_a_problem(table, options, tmp_path):
    (path := tmp_path / "table.csv").write_text(table)
    result = CliRunner().invoke(main, ["report", "--utility", str(path), "--json", *options])
    assert result.exit_code == 0, result.stderr
    data = json.loads(result.stdout)
    assert "maximise" in data["tables"][0]
    summary = " ".join(data["summary"])
    assert "best action is small, with expected utility 17/5" in summary
    assert "value of perfect information is 2." in summary
    assert "maximin action is small, with worst utility 3." in summary
    assert "minimax regret actions are small, large, with worst regret 5." in summary
    assert "{small: 1/2, large: 1/2} has worst expected regret 5/2" in summary


@pytest.mark.parametrize("seed", range(8))
def test_criteria_without_data_match_brute_force(seed):
    generator = random.Random(seed)
    rows = [[generator.randint(-3, 3) for _ in range(4)] for _ in range(3)]
    data = make_payoff_report(rows).data()
    columns = list(zip(*rows, strict=True))
    minima = list(map(min, columns))
    regrets = [max(max(row) - row[j] for row in rows) for j in range(4)]
    maximin, regret = data["minimax"]["among_actions"], data["minimax_regret"]["among_actions"]
    assert maximin["utility"] == str(max(minima))
    assert maximin["actions"] == [str(j) for j in range(4) if minima[j] == max(minima)]
    assert regret["value"] == str(min(regrets))
    assert regret["actions"] == [str(j) for j in range(4) if regrets[j] == min(regrets)]
    information = Fraction(sum(map(max, rows)) - max(map(sum, columns)), 3)
    assert data["priors"]["uniform"]["value_of_perfect_information"] == str(information)


def test_randomised_minimax_is_reported_only_where_it_differs():
    matching = get_text(make_payoff_report([[0, 1], [1, 0]], "loss"))
    assert "minimax actions are 0, 1, with worst loss 1." in matching
    assert "{0: 1/2, 1: 1/2} has worst expected loss 1/2" in matching
    assert "With randomisation" not in get_text(make_payoff_report([[0, 1], [2, 3]], "loss"))


def test_undefined_regret_is_omitted():
    data = make_payoff_report([[0, 1], [math.inf, math.inf]], "loss").data()
    assert "the minimax regret action" in [entry["question"] for entry in data["omitted"]]


def test_rounded_input_is_noted_once():
    problem = fd.Problem(MODEL, [[0, 1 / 3], [5, 0]], ["ship", "scrap"])
    assert get_text(Report(fd.Case(problem, rules=RULES))).count("rounded to") == 1
    assert "rounded to" not in get_text(Report(fd.Case(PROBLEM, rules=RULES)))
