"""Pickling, the wording for utilities, and refusals, for results with finitely many parameters."""

import math
import pickle
from fractions import Fraction

import pytest

import finitedecision as fd

LIKELIHOOD = [["4/5", "1/5"], ["1/5", "4/5"]]


UTILITY = [[10, 5], [0, 15]]


QUESTIONS = {
    "predictive": lambda problem: fd.predictive(problem, "uniform"),
    "absolute_continuity": lambda problem: fd.absolute_continuity(problem, "uniform"),
    "equal_almost_surely": lambda problem: fd.equal_almost_surely(problem, [0, 1], [1, 1]),
    "bayes_rules": lambda problem: fd.bayes_rules(problem, "uniform"),
    "posterior_risks": lambda problem: fd.bayes_rules(problem, "uniform").posterior_risks(),
    "supporting_priors": lambda problem: fd.supporting_priors(problem, [0, 1]),
    "bayes_path": lambda problem: fd.bayes_path(problem, [1, 0], [0, 1]),
    "compare": lambda problem: fd.compare(problem, [0, 1], [1, 0]),
    "dominates": lambda problem: fd.dominates(problem, [0, 1], [1, 0]),
    "admissible": lambda problem: fd.admissibility(problem, [0, 1]),
    "inadmissible": lambda problem: fd.admissibility(problem, [1, 0]),
    "risk_table": fd.risk_table,
    "risk_set": fd.risk_set,
    "most_powerful_test": lambda problem: fd.most_powerful_test(problem, 0, 1, "1/10"),
}


def copy_by_pickle(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("exact", [None, False])
@pytest.mark.parametrize("question", QUESTIONS)
def test_results_and_their_tables_pickle(question, exact):
    result = QUESTIONS[question](fd.Problem(fd.Model(LIKELIHOOD, exact=exact), utility=UTILITY))
    expected = str(result)  # Fills the cached attributes, which are pickled too.
    assert str(copy_by_pickle(result)) == expected
    for block in getattr(result, "build_blocks", list)():
        assert str(copy_by_pickle(block)) == str(block)


@pytest.mark.parametrize("loss", [fd.squared_error(), fd.absolute_error(), fd.kl_loss()])
def test_posterior_risks_of_named_losses_pickle_with_null_outcomes(loss):
    problem = fd.Problem(fd.binomial(2, [0, "1/2", 1]), loss)
    table = fd.bayes_rules(problem, ["1/2", 0, "1/2"]).posterior_risks()
    assert copy_by_pickle(table).to_html() == table.to_html() and 'class="null"' in table.to_html()


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("bayes_rules", [[8, 7], [2, 13]]),
        ("compare", [[9, 6], [12, 3]]),
        ("risk_table", [[10, 0], [9, 12], [6, 3], [5, 15]]),
        ("risk_set", [[10, 0], [9, 12], [5, 15]]),
    ],
)
def test_tables_of_a_utility_problem_hold_expected_utilities(question, expected):
    result = QUESTIONS[question](fd.Problem(fd.Model(LIKELIHOOD), utility=UTILITY))
    assert result.to_pandas().to_numpy().tolist() == expected
    assert "risk" not in str(result).lower() and "R(" not in str(result)


def test_a_utility_problem_prints_utilities_and_keeps_losses_in_attributes():
    problem = fd.Problem(fd.Model(LIKELIHOOD), utility=UTILITY)
    bayes = fd.bayes_rules(problem, "uniform")
    assert bayes.risk == Fraction(-21, 2) and "expected utility is 21/2" in bayes.build_blocks()[0]
    assert fd.risk_table(problem)[[0, 1]] == [-9, -12]
    assert "equal expected utility" in fd.compare(problem, [0, 1], [0, 1]).build_blocks()[0]
    verdict = fd.admissibility(problem, [1, 0])
    paragraph, _, table = verdict.build_blocks()
    assert "expected utility is nowhere smaller, and larger at" in paragraph
    rule_utility, dominating, gain = table.to_pandas().to_numpy().T
    assert (
        rule_utility.tolist() == [6, 3]
        and (dominating - rule_utility == gain).all()
        and gain.max() > 0
    )


@pytest.mark.parametrize("loss", [fd.squared_error(), fd.absolute_error(), fd.zero_one()])
@pytest.mark.parametrize("attribute", ["vertices", "admissible_vertices"])
def test_large_risk_set_raises_limit_error_before_enumeration(loss, attribute, monkeypatch):
    monkeypatch.delattr("finitedecision.solvers.admissibility.risk_set.enumerate_supported_sums")
    points = fd.grid(0, 1, 11)
    problem = fd.Problem(fd.binomial(10, points), loss, actions=points)
    with pytest.raises(fd.LimitError, match="admissible_rules"):
        getattr(fd.risk_set(problem), attribute)
    assert fd.admissibility(problem, next(fd.admissible_rules(problem)))


def test_remedies_for_infinite_losses_work():
    problem = fd.Problem(fd.Model(LIKELIHOOD), [[0, 1], [math.inf, 0]])
    with pytest.raises(fd.UnsupportedError, match="admissible_rules"):
        fd.risk_set(problem)
    assert set(map(tuple, fd.admissible_rules(problem))) == {(0, 0), (1, 1)}
    region = fd.supporting_priors(problem, [1, 1])
    with pytest.raises(fd.UnsupportedError, match="full_support"):
        _ = region.vertices
    assert region.full_support in region and [1, 0] not in region


def test_the_limit_on_prior_vertices_names_a_remedy_for_the_question(monkeypatch):
    monkeypatch.setattr("finitedecision.limits.PRIOR_VERTICES", 1)
    problem = fd.Problem(fd.Model(LIKELIHOOD), fd.zero_one())
    region = fd.supporting_priors(problem, [0, 1])
    with pytest.raises(fd.LimitError, match="prior in region"):
        _ = region.vertices
    expected = {rule for rule in fd.all_rules(problem) if fd.admissibility(problem, rule)}
    assert set(fd.admissible_rules(problem)) == expected  # The limit does not apply to it.
    assert "uniform" in region and fd.admissibility(problem, [0, 1])


def test_remedies_for_real_actions_work():
    problem = fd.Problem(fd.no_data([0, 1]), fd.absolute_error())
    bayes = fd.bayes_rules(problem, "uniform")
    for list_rules in (list, lambda rules: fd.risk_table(problem, rules)):
        with pytest.raises(fd.UnsupportedError, match=r"\.sample\(\)"):
            list_rules(bayes)
    assert bayes.sample(0) in bayes and bayes.optimal_actions(problem.outcomes[0]) == (0, 1)
    with pytest.raises(fd.UnsupportedError, match="pass the argument rules"):
        fd.risk_table(problem)
    assert fd.risk_table(problem, [[0]])[[0]] == [0, 1]


def test_remedy_for_kl_loss_works():
    exact, float_problem = (
        fd.bayes_rules(
            fd.Problem(fd.binomial(2, [0.25, 0.75], exact=mode), fd.kl_loss()), "uniform"
        )
        for mode in (None, False)
    )
    with pytest.raises(fd.UnsupportedError, match="exact=False"):
        exact.admissible_rules()
    assert set(float_problem.admissible_rules()) == set(exact)
