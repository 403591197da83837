import pickle
from dataclasses import FrozenInstanceError
from fractions import Fraction

import pytest

from finitedecision.checker import read, verify
from finitedecision.verification import dispatch
from tests.verification.mutations import DELETE, replace_node, walk_json
from tests.verification.samples import CERTIFICATE_DIRECTORY, FINITE_NAMES, load_certificate


@pytest.mark.parametrize("name", FINITE_NAMES)
def test_saved_certificate_verifies(name):
    result = verify(load_certificate(name))
    assert result.valid and result.reason is None
    assert "Θ = {" in result.claim and result.claim in str(result)
    assert dispatch.verify(load_certificate(name)).claim == result.claim


def test_saved_polytope_certificates_verify():
    results = {p.stem: verify(read(p)) for p in CERTIFICATE_DIRECTORY.glob("polynomial/*.json")}
    assert results and [name for name, result in results.items() if not result] == []


def test_every_claim_kind_has_a_saved_certificate():
    saved_kinds = {read(path)["claim"]["kind"] for path in CERTIFICATE_DIRECTORY.glob("*/*.json")}
    assert saved_kinds >= {"bayes", "dominance", "admissibility", "minimax", "blackwell"}
    assert saved_kinds >= set(dispatch.CLAIM_CHECKERS)


@pytest.mark.parametrize("name", FINITE_NAMES)
def test_invalid_values_and_unknown_or_missing_keys_are_rejected_with_a_reason(name):
    certificate, cycle = load_certificate(name), []
    cycle.append(cycle)
    invalid = [1.0, float("nan"), -1, 10**5000, b"1", object(), {"?": 1}, cycle, {1}, Fraction(1)]
    for path, old in walk_json(certificate):
        replacements = [*invalid, DELETE] if path else list(invalid)
        if isinstance(old, dict):
            replacements.append(old | {"extra": True})
        if isinstance(old, int):
            replacements += [int(old) if isinstance(old, bool) else bool(old), str(old)]
        for new in replacements:
            result = verify(replace_node(certificate, path, new))
            assert not result and result.claim is None, path
            assert "checking stopped" not in result.reason, path


def test_unexpected_exception_becomes_a_rejection():
    class RaisingDict(dict):
        def __contains__(self, key):
            raise RuntimeError

    assert "RuntimeError" in verify(RaisingDict()).reason


def test_verification_is_immutable_and_picklable():
    result = verify(load_certificate("bayes"))
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(FrozenInstanceError):
        result.valid = False
