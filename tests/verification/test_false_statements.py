"""Edits of valid certificates that would make the statement false or ambiguous."""

import pytest

import finitedecision as fd
from tests.verification.mutations import replace_node


@pytest.mark.parametrize(
    ("rule", "bounds"), [([0, 0], ["0", "1/2", "both"]), ([1, 1], ["1/8", "1", "both"])]
)
def test_risk_is_not_taken_for_regret_where_a_curved_target_leaves_the_actions(rule, bounds):
    problem = fd.Problem(fd.binomial(1), fd.squared_error(lambda t: t * t), fd.Interval(0, 1))
    certificate = fd.compute_worst_risk(problem, rule, regret=True).certificate()
    assert "the worst regret" in fd.verify(certificate).claim
    mutant = replace_node(certificate, ("problem", "loss", "action_bounds"), bounds)
    assert fd.verify(mutant).reason == "witness.argmax: the target leaves the actions"


@pytest.mark.parametrize(
    ("model", "theta", "null_outcomes"),
    [
        (fd.binomial(2), 0, "{1, 2}"),
        (fd.multinomial(1, categories=3), (1, 0, 0), '{"(0, 0, 1)", "(0, 1, 0)"}'),
        (
            fd.product(fd.binomial(1), fd.binomial(1), shared_parameter=False),
            (0, 0),
            '{"(0, 1)", "(1, 0)", "(1, 1)"}',
        ),
    ],
)
def test_outcomes_of_a_named_family_do_not_depend_on_the_labels(model, theta, null_outcomes):
    certificate = fd.absolute_continuity(model, {theta: 1}).certificate()
    certificate["problem"]["outcomes"].reverse()
    assert f"P_π-null are {null_outcomes}." in fd.verify(certificate).claim


@pytest.mark.parametrize("indices", [[2, 1, 0], [0, 1]])
def test_multinomial_outcomes_must_be_complete_and_in_order(indices):
    model = fd.multinomial(1, [[0, "1/2", "1/2"]])
    certificate = fd.is_sufficient(model, [0, 0, 0]).certificate()
    problem = certificate["problem"]
    problem["outcomes"] = [problem["outcomes"][x] for x in indices]
    problem["likelihood"] = [[row[x] for x in indices] for row in problem["likelihood"]]
    certificate["claim"]["statistic"] = [0] * len(indices)
    assert "in lexicographic order" in fd.verify(certificate).reason


def test_prior_atom_at_a_pole_of_the_target_is_rejected():
    problem = fd.Problem(fd.binomial(1), fd.absolute_error(), fd.Interval(0, "3/4"))
    certificate = fd.bayes_rules(problem, {0: "1/2", "1/3": "1/2"}).certificate()
    certificate["problem"]["loss"]["pieces"][0]["denominator"] = [[[1], "1"]]
    assert fd.verify(certificate).reason == "claim.prior[0]: the target has a pole at this point"


@pytest.mark.parametrize(
    ("superset", "is_valid"),
    [
        ([["0", "2/3", "both"]], True),
        ([[None, "2/3", "both"]], True),
        ([["0", "2/3", "right"]], False),
        ([["1/9", "2/3", "both"]], False),
        ([], False),
    ],
)
def test_coverage_is_not_stated_for_an_empty_class_of_sets(superset, is_valid):
    certificate = fd.compute_coverage(fd.binomial(1), [(0, "2/3"), ("1/3", 1)]).certificate()
    certificate["problem"]["supersets"] = [superset, certificate["problem"]["sets"][1]]
    reason = None if is_valid else "problem.supersets[0]: it does not contain the set"
    assert fd.verify(certificate).reason == reason
