from random import Random

import pytest

from finitedecision.checker import verify
from tests.verification.mutations import assert_only_true_mutants_verify
from tests.verification.samples import sample_blackwell_certificate


@pytest.mark.parametrize("verdict", [True, False])
def test_blackwell_verdicts_match_brute_force(verdict):
    random = Random(verdict)
    for _ in range(8):
        certificate = sample_blackwell_certificate(random, verdict)
        assert verify(certificate)
        assert_only_true_mutants_verify(certificate)
