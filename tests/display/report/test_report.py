import itertools
import json
import math
import sys
from fractions import Fraction

import pytest

import finitedecision as fd
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.display.report import Report
from finitedecision.problem.losses.base import NamedLoss
from finitedecision.problem.losses.estimation import EstimationLoss
from tests.display.samples import (
    ParsedHtml,
    is_printable_text,
    load_example_case,
    make_markup_case,
    make_random_problem,
    make_screening_problem,
)
from tests.tables.sources import LOSS, load_tables


def get_normalized_text(report):
    return " ".join(report.text().split())


def round_trip_json(report):
    return json.loads(json.dumps(report.data(), allow_nan=False))


def list_omitted_questions(report):
    return [omission["question"] for omission in report.data()["omitted"]]


@pytest.fixture(scope="module")
def report():
    return Report(load_example_case())


@pytest.mark.parametrize(
    "phrase",
    [
        "P_π(x) 1/2 0 0 0 1/2",
        "3 null null null null null 4 0 0 0 0 1",
        "the Bayes risk is 0",
        "125 non-randomised Bayes rules",
        "{0} × A × A × A × {1}",
        "unique a.s. P_π, but not a.s. P_Θ",
        "P_θ ≪ P_π fails for θ in {1/4, 1/2, 3/4}",
        "but not a.s. P_Θ. P_θ ≪ P_π fails",
        "“zigzag” is Bayes for “ends”, yet inadmissible: (",
        "“proportion” dominates “zigzag”",
        "8 are admissible",
        "minimax value",
        "All 6 claims hold",
    ],
)
def test_example_text_contains_phrase(report, phrase):
    assert phrase in get_normalized_text(report)


def test_text_lines_have_at_most_100_columns(report):
    assert max(map(len, report.text().splitlines())) <= 100


def test_example_json_values(report):
    data = round_trip_json(report)
    prior_facts, zigzag = data["priors"]["ends"], data["rules"]["zigzag"]
    assert prior_facts["predictive"] == {"0": "1/2", "1": "0", "2": "0", "3": "0", "4": "1/2"}
    assert (
        prior_facts["posteriors"]["4"]["1"] == "1" and prior_facts["posteriors"]["2"]["1"] is None
    )
    bayes = prior_facts["bayes"]
    assert (bayes["risk"], bayes["count"], bayes["admissible_count"]) == ("0", "125", "8")
    assert (bayes["unique_predictive"], bayes["unique"]) == (True, False)
    assert bayes["optimal_actions"]["4"] == ["1"] and len(bayes["optimal_actions"]["2"]) == 5
    assert prior_facts["absolute_continuity"]["violations"]["1/2"] == ["1", "2", "3"]
    assert (zigzag["admissible"], zigzag["bayes_for"]) == (False, ["ends"])
    assert zigzag["risk"]["1/2"] == "1/4"  # Each estimate has absolute error 1/2.
    assert fd.dominates(report.case.problem, zigzag["dominated_by"], zigzag["rule"])
    assert data["exact"] and not data["omitted"] and all(c["holds"] for c in data["claims"])


def test_case_without_priors_uses_uniform_prior(empty_html_figures):
    report = Report(fd.Case(make_screening_problem()))
    data = round_trip_json(report)
    # The likelihood ratio is increasing, so the admissible rules are threshold rules.
    rules = [entry["rule"] for entry in data["admissible_rules"]["rules"]]
    assert rules == [["wait"] * k + ["treat"] * (3 - k) for k in (3, 2, 1, 0)]
    # Between the risks (1/5, 6/5) and (3/5, 3/10), the two are equal at 33/65.
    assert data["minimax"]["value"] == "33/65"
    assert data["priors"]["uniform"]["bayes"]["risk"] == "9/20"
    assert "No prior was given" in get_normalized_text(report)
    assert "with the Bayes line of the uniform prior" in ParsedHtml(report.html()).text


def test_main_results_have_valid_certificates(report):
    certificates = report.certificates()
    assert list(certificates) == ["prior-1", "rule-1", "rule-2", "minimax"]
    assert all(map(fd.verify, certificates.values()))
    assert [certificates[f"rule-{n}"]["claim"]["admissible"] for n in (1, 2)] == [False, True]


def test_float_report_has_no_certificates():
    problem = fd.Problem(fd.binomial(2, [0.3, 0.6], exact=False), fd.zero_one())
    assert Report(fd.Case(problem)).certificates() == {}


def compute_exact_risk(rows, loss, rule):
    mixtures = [entry if isinstance(entry, dict) else {entry: 1} for entry in rule]
    return [
        sum(
            p * Fraction(weight) * losses[int(action)]
            for p, mixture in zip(row, mixtures, strict=True)
            for action, weight in mixture.items()
        )
        for row, losses in zip(rows, loss, strict=True)
    ]


def is_dominating(first, second):
    return first != second and all(a <= b for a, b in zip(first, second, strict=True))


def test_inadmissible_bayes_rule_matches_brute_force():
    witness_count = 0
    for seed in range(30):
        problem, rows, loss = make_random_problem(seed, 3, 4, 3)
        risks = [
            compute_exact_risk(rows, loss, rule) for rule in itertools.product(range(3), repeat=4)
        ]
        min_risk = min(risk[0] for risk in risks)
        bayes = [risk for risk in risks if risk[0] == min_risk]
        facts = round_trip_json(Report(fd.Case(problem, {"first": [1, 0, 0]})))["priors"]["first"]
        witness = facts.get("inadmissible_bayes_rule")
        assert witness or not any(is_dominating(a, b) for a in bayes for b in bayes)
        if witness:
            witness_count += 1
            risk = compute_exact_risk(rows, loss, witness["rule"])
            assert risk[0] == min_risk and is_dominating(
                compute_exact_risk(rows, loss, witness["dominated_by"]), risk
            )
    assert witness_count > 10


@pytest.mark.parametrize("thetas", [fd.grid(0, 1, 5), None])
@pytest.mark.parametrize("n", [2, 4])
@pytest.mark.parametrize(
    ("loss", "actions"),
    [(fd.squared_error(), None), (fd.absolute_error(), None), (fd.squared_error(), [0, 0.5, 1, 2])],
)
def test_inadmissible_bayes_rule_is_found_for_estimation_losses(thetas, n, loss, actions):
    problem, prior = fd.Problem(fd.binomial(n, thetas), loss, actions), {0: "1/2", 1: "1/2"}
    witness = round_trip_json(Report(fd.Case(problem, {"p": prior})))["priors"]["p"][
        "inadmissible_bayes_rule"
    ]
    assert witness["rule"] in fd.bayes_rules(problem, prior)
    assert fd.dominates(problem, witness["dominated_by"], witness["rule"])


def test_large_problem_omits_search_and_truncates_output():
    points = fd.grid(0, 1, 5)
    problem = fd.Problem(fd.binomial(4000, points), fd.squared_error(), points)
    claims = [{"admissible_count": 1}, {"prior": "ends", "bayes_risk": 0}]
    report = Report(fd.Case(problem, {"ends": {0: "1/2", 1: "1/2"}}, claims=claims))
    data = round_trip_json(report)
    assert len(report.text().splitlines()) < 250 and len(json.dumps(data)) < 500_000
    assert data["priors"]["ends"]["bayes"]["count"] == str(5**3999)
    assert data["priors"]["ends"]["inadmissible_bayes_rule"]["admissible"] is False
    assert data["problem"]["likelihood"]["entries"] == 5 * 4001
    assert {"claim 1", "the list of admissible rules"} <= set(list_omitted_questions(report))
    assert [(claim["number"], claim["holds"]) for claim in data["claims"]] == [(2, True)]
    *_, claims_summary, omissions_summary = data["summary"]
    assert (
        "1 claim of 2 tested" in claims_summary
        and "the list of admissible rules" in omissions_summary
    )
    assert "{0} × A × A × … × A × A × {1}" in get_normalized_text(report)


@pytest.mark.parametrize(("n", "exact", "is_solved"), [(1000, None, True), (3000, False, False)])
def test_minimax_omission_depends_on_probability_range(n, exact, is_solved):
    points = fd.grid(0, 1, 11)
    problem = fd.Problem(fd.binomial(n, points, exact=exact), fd.squared_error(), points)
    assert (Report(fd.Case(problem)).data()["minimax"] is not None) == is_solved


def test_priors_after_the_first_20_are_omitted():
    priors = {f"p{k}": [Fraction(k, 30), 1 - Fraction(k, 30)] for k in range(30)}
    report = Report(fd.Case(make_screening_problem(), priors))
    assert len(report.data()["priors"]) == 20
    assert list_omitted_questions(report) == ["the priors after the first 20"]


def test_unsupported_question_is_recorded_as_omission():
    problem = fd.Problem(fd.normal_mean(4), fd.squared_error())
    priors, rules = {"p": fd.Normal(0, variance="1/4")}, {"half": fd.linear_rule("1/2")}
    report = Report(fd.Case(problem, priors, rules))
    data = round_trip_json(report)
    assert list_omitted_questions(report) == ["the minimax rule"] and data["minimax"] is None
    assert "Left out (the minimax rule)" in get_normalized_text(report)
    assert data["priors"]["p"]["bayes"]["rule"] == {"slope": "1/2", "intercept": "0"}
    assert data["rules"]["half"]["risk"][0]["coefficients"] == ["1/16", "0", "1/4"]


@pytest.mark.parametrize(
    "problem",
    [
        fd.Problem(fd.Model([[1]]), [[0]]),
        fd.Problem(fd.no_data(2), [["inf", 0], [0, "inf"]]),
        fd.Problem(fd.binomial(0), fd.squared_error()),
        fd.Problem(fd.poisson(2), fd.squared_error()),
        fd.Problem(fd.multinomial(2, categories=3), fd.squared_error()),
        fd.Problem(fd.binomial(2, [0, "1/2"]), fd.kl_loss()),
        fd.Problem(fd.no_data(2), [["1e400", 0], [0, 1]]),
    ],
)
def test_all_formats_render_edge_case_problems(problem):
    report = Report(fd.Case(problem))
    assert "1. The problem" in report.text() and round_trip_json(report)["format"] == 1
    assert ParsedHtml(report.html()).find_tags("h2") and report.latex().endswith("\\end{document}")


def test_float_input_is_reported_as_inexact():
    probability = math.exp(-1)
    model = fd.Model([[probability, 1 - probability], [0.5, 0.5]])
    report = Report(fd.Case(fd.Problem(model, fd.zero_one())))
    data = round_trip_json(report)
    assert "tolerance" in report.text() and not data["exact"]
    assert data["priors"]["uniform"]["bayes"]["risk"] == pytest.approx((probability + 0.5) / 2)


def test_failing_claim_shows_actual_value():
    claims = [{"text": "It is free", "prior": "uniform", "bayes_risk": 0}]
    text = get_normalized_text(Report(fd.Case(make_screening_problem(), claims=claims)))
    assert "Claim 1 FAILS: It is free" in text and "found 9/20" in text


def test_labels_names_and_titles_are_escaped():
    report = Report(make_markup_case())
    page = ParsedHtml(report.html())
    assert is_printable_text(report.text()) and is_printable_text(page.text)
    assert not page.find_tags("script") and "<script>x</script>" in page.text
    assert len(page.find_tags("img")) == 5
    source = report.latex()
    assert source.isascii() and "$\\frac{$" not in source


def test_html_page_is_self_contained(report):
    page = ParsedHtml(report.html())
    assert len(page.find_tags("img")) == 4
    targets = [
        value for _, tag in page.tags for key, value in tag.items() if key in ("src", "href")
    ]
    assert all(target.startswith(("data:", "#")) for target in targets)


def test_html_without_matplotlib_names_the_extra(report, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    page = ParsedHtml(report.html())
    assert (
        "finitedecision[plot]" in page.text
        and page.find_tags("table")
        and not page.find_tags("img")
    )


@pytest.mark.parametrize(
    ("weights", "expected"),
    [("uniform", "the uniform prior"), (["1/4", "3/4"], "the prior “uniform”")],
)
def test_prior_named_uniform_is_quoted_only_if_not_uniform(weights, expected):
    summary = Report(fd.Case(make_screening_problem(), {"uniform": weights})).data()["summary"]
    assert summary[0].startswith(f"Under {expected} the Bayes risk")


def test_prior_in_table_is_reported_with_the_uniform_prior(tmp_path):
    likelihood = ",pass,fail,Prevalence\ngood,0.8,0.2,0.9\nbad,0.3,0.7,0.1\n"
    text = get_normalized_text(Report(load_tables(tmp_path, likelihood, LOSS)))
    assert "Under the prior “Prevalence” the Bayes risk is 1/2" in text
    assert "Under the uniform prior the Bayes risk is 19/20" in text
    assert "“uniform”" not in text and "No prior was given" not in text


def test_new_named_loss_is_reported_under_its_title(monkeypatch, empty_html_figures):
    monkeypatch.setitem(NamedLoss.registry, "quartic", None)  # The key is removed at teardown.

    class QuarticError(EstimationLoss):
        kind, title = "quartic", "quartic error"

        def compute_penalties(self, errors):
            return Matrix(errors.numerators**4, errors.denominators**4)

    problem = fd.Problem(fd.binomial(1, [0, "1/2"]), QuarticError(), [0, "1/2"])
    report = Report(fd.Case(problem))
    for output in (report.text(), report.html(), report.latex()):
        assert "quartic error" in output
    # The Bayes rule errs only at θ = 1/2 and x = 0, with probability 1/4 and loss 1/16.
    assert report.data()["priors"]["uniform"]["bayes"]["risk"] == "1/64"
