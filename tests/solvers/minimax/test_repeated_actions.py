"""Minimax when actions have the same losses, so that the linear program omits some."""

from fractions import Fraction

import pytest

import finitedecision as fd

MODEL = fd.Model([[1, 0], ["1/2", "1/2"]])


@pytest.mark.parametrize("priors", [None, fd.prior_bounds("1/10"), [[1, 0], [0, 1]]])
@pytest.mark.parametrize(
    ("extra_losses", "is_unique"),
    [
        ([(0, 1)], False),
        ([(5, 5), (5, 5)], True),
        ([(0, 1 + Fraction(1, 10**40))], True),
    ],
)
def test_rule_is_unique_unless_it_uses_a_repeated_action(extra_losses, is_unique, priors):
    # With 0-1 loss the only minimax rule takes action 1 with probabilities 1/3 and 1.
    losses = list(zip(*extra_losses, (0, 1), (1, 0), strict=True))
    result = fd.minimax(fd.Problem(MODEL, losses), priors=priors)
    assert (result.value, list(result.prior)) == (Fraction(1, 3), [Fraction(1, 3), Fraction(2, 3)])
    assert (result.unique, result.prior_unique) == (is_unique, True)
    assert fd.verify(result.certificate())
