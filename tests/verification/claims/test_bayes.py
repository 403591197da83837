import pytest

from tests.verification.mutations import assert_matches_brute_force
from tests.verification.samples import LOSS_KINDS, sample_bayes_claim


@pytest.mark.parametrize("loss_kind", LOSS_KINDS)
def test_bayes_verdicts_match_brute_force(loss_kind):
    assert_matches_brute_force(sample_bayes_claim, loss_kind)
