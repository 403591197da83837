"""False claims on constrained rules and tests are refused."""

import pytest

import finitedecision as fd
from tests.verification.mutations import list_replacements, replace_node, walk_json

COIN = fd.binomial(2, ["1/4", "1/2", "3/4"])


def make_rule_certificate(model, prior, upper, among="all"):
    problem = fd.Problem(model, lambda t, a: (t - a) ** 2, ["1/5", "4/5"])
    constraint = fd.RiskConstraint(fd.Problem(model, lambda t, a: a, problem.actions), upper)
    return fd.minimize_risk(problem, prior, constraints=constraint, among=among).certificate()


def make_test_certificate(model, **options):
    return fd.most_powerful_test(model, "1/2", lambda t: t != 0.5, "1/4", **options).certificate()


def assert_refused(certificate, path, new):
    assert fd.verify(certificate)
    verdict = fd.verify(replace_node(certificate, path, new))
    assert not verdict and "checking stopped" not in str(verdict)


@pytest.mark.parametrize("model", [COIN, fd.binomial(2)])
@pytest.mark.parametrize("prior", [None, "uniform"])
@pytest.mark.parametrize("among", ["all", "nonrandomized"])
def test_false_claim_on_a_constrained_rule_is_refused(model, prior, among):
    certificate = make_rule_certificate(model, prior, "1/2", among)
    assert_refused(certificate, ("claim", "value"), "1/1000")
    assert_refused(certificate, ("claim", "lower"), "1")
    assert_refused(certificate, ("claim", "rule"), [1, 1, 1])
    for upper in "1/10", "1":
        assert_refused(certificate, ("claim", "constraints", 0, "upper"), upper)
    infeasible = make_rule_certificate(model, prior, "1/10", among)
    assert "no feasible rule" in fd.verify(infeasible).claim
    assert_refused(infeasible, ("claim", "constraints", 0, "upper"), "1/5")


def test_search_tree_is_no_proof_among_all_rules():
    assert_refused(
        make_rule_certificate(COIN, None, "1/2", "nonrandomized"), ("claim", "among"), "all"
    )


@pytest.mark.parametrize("model", [COIN, fd.binomial(2)])
def test_false_claim_on_a_test_is_refused(model):
    certificate = make_test_certificate(model)
    for key, new in ("power", "1/2"), ("power_bound", "1/5"), ("alpha", "1/5"), ("is_ump", True):
        assert_refused(certificate, ("claim", key), new)
    assert_refused(certificate, ("witness", "uniformity", "mean_power_bound"), "1")
    assert_refused(certificate, ("witness", "uniformity", "tests", 1, 0), ["1", "1", "1"])


def test_no_change_of_the_witness_proves_a_false_uniform_optimality():
    """The constant test is unbiased and has the same least power, but it is not optimal."""
    certificate = make_test_certificate(fd.binomial(2), unbiased=True)
    assert "It is uniformly most powerful" in fd.verify(certificate).claim
    constant = replace_node(certificate, ("claim", "rejection"), ["1/4"] * 3)
    upper = [{"excess": [[{"kind": "bisect", "degrees": [0], "tree": "."}]], "denominator": None}]
    constant = replace_node(
        constant, ("witness", "upper"), upper * len(constant["witness"]["upper"])
    )
    undecided = replace_node(constant, ("claim", "is_ump"), None)
    assert fd.verify(replace_node(undecided, ("witness", "uniformity"), None))
    for path, old in walk_json(constant["witness"]["uniformity"], ("witness", "uniformity")):
        for new in [old, *list_replacements(old)] if len(path) < 5 else ():
            verdict = fd.verify(replace_node(constant, path, new))
            assert not verdict and "checking stopped" not in str(verdict), (path, new)


def test_derivative_needs_two_opposite_constraints():
    certificate = make_test_certificate(fd.binomial(2), unbiased=True)
    site = ("witness", "uniformity", "equations", 1, 0)
    piece, _, direction, _ = certificate["witness"]["uniformity"]["equations"][1][0]
    assert direction
    assert_refused(certificate, (*site, 3), piece)
    assert_refused(certificate, (*site, 1), ["1/4"])
    assert_refused(certificate, ("witness", "uniformity", "outcomes"), [0, 1, 2])
