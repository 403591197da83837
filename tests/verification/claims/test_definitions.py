"""Certificates of the library's results, and their mutants, against the definitions."""

import os
import pickle
from fractions import Fraction
from random import Random

import pytest

import finitedecision as fd
from finitedecision.solvers.admissibility import risk_set_certificate
from tests.oracles.claim_definitions import is_true_definition
from tests.verification.mutations import assert_only_true_mutants_verify, replace_node
from tests.verification.questions import QUESTIONS, ask_risk_set

EFFORT = int(os.environ.get("FINITEDECISION_TEST_EFFORT", "1"))


def assert_certificates_match_definition(ask_question, random):
    for index in range(8 * EFFORT):
        certificate = pickle.loads(pickle.dumps(ask_question(random))).certificate()
        assert fd.verify(certificate), (fd.verify(certificate), certificate)
        assert is_true_definition(certificate), certificate
        if index % 8 == 0:
            assert_only_true_mutants_verify(certificate, is_true_definition)


@pytest.mark.parametrize("kind", QUESTIONS)
def test_certificates_verify_and_false_mutants_do_not(kind):
    assert_certificates_match_definition(QUESTIONS[kind], Random(kind))


def test_risk_set_too_large_to_enumerate_proves_vertices_but_not_completeness(monkeypatch):
    monkeypatch.setattr(risk_set_certificate, "_MAX_ENUMERATION_COST", -1)
    assert_certificates_match_definition(ask_risk_set, Random(1))
    assert "is at least" in fd.verify(ask_risk_set(Random(1)).certificate()).claim


@pytest.mark.parametrize("key", ["admissible", "others", "vertices"])
def test_list_with_a_missing_vertex_is_rejected(key):
    problem = fd.Problem(fd.binomial(2, ["1/4", "1/2", "3/4"]), fd.zero_one())
    rule = ["1/4", "1/2", "3/4"]
    result = fd.supporting_priors(problem, rule) if key == "vertices" else fd.risk_set(problem)
    certificate = result.certificate()
    assert fd.verify(certificate)
    entries = certificate["claim"][key]
    for index in range(len(entries)):
        mutant = replace_node(certificate, ("claim", key), entries[:index] + entries[index + 1 :])
        assert fd.verify(mutant).reason.startswith(f"claim.{key}")


def test_unbiased_estimator_is_not_accepted_as_umvu_where_none_is():
    model = fd.Model([["1/2", "1/2", 0], [0, "1/2", "1/2"]])
    certificate = fd.unbiased_estimators(model, [0, 1]).certificate()
    assert "none has minimum variance" in fd.verify(certificate).claim
    certificate["claim"]["umvu"] = True
    del certificate["witness"]["obstruction"]
    assert "correlated" in fd.verify(certificate).reason
    certificate["witness"]["dependencies"] = []
    assert "dependency of outcome 2 is missing" in fd.verify(certificate).reason


def test_completeness_uses_another_prime_if_the_first_divides_the_determinant():
    prime = 2**31 - 19
    model = fd.Model([["1/2", "1/2"], [Fraction(1, prime + 2), Fraction(prime + 1, prime + 2)]])
    certificate = fd.is_complete(model).certificate()
    assert fd.verify(certificate) and certificate["witness"]["modulus"] < prime
    assert not fd.verify(replace_node(certificate, ("witness", "modulus"), prime))


def test_supporting_priors_with_infinite_losses_certify_only_full_support():
    problem = fd.Problem(fd.no_data(2), [[0, 1], [float("inf"), 1]])
    assert (
        "which has full support"
        in fd.verify(fd.supporting_priors(problem, [1]).certificate()).claim
    )
    with pytest.raises(fd.UnsupportedError, match="infinite losses"):
        fd.supporting_priors(problem, [0]).certificate()
