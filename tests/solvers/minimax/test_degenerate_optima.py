"""Minimax on a continuous Θ where many rules are optimal, or the target is 0/0 at a vertex."""

from fractions import Fraction

import pytest

import finitedecision as fd

TRINOMIAL = fd.multinomial(1, categories=3)


def compute_distance(theta, action):
    return sum((theta[k] - (k == action)) ** 2 for k in range(3))


@pytest.mark.parametrize(
    ("model", "utility", "action_count", "expected"),
    [
        # At θ = 0 no action has a utility above 3/10, which the action 0 guarantees.
        (fd.binomial(3), lambda t, a: t if a else 0.3, 2, Fraction(-3, 10)),
        # At the centre all actions tie, and the uniform mixture has a constant utility.
        (fd.multinomial(2, categories=3), lambda t, a: t[a], 3, Fraction(-1, 3)),
        # Repeating the outcome with an added probability of 1/2 has the constant risk 2/3.
        (TRINOMIAL, lambda t, a: -compute_distance(t, a), 3, Fraction(2, 3)),
    ],
)
def test_bounds_are_equal_at_a_rational_value(model, utility, action_count, expected):
    result = fd.minimax(fd.Problem(model, utility=utility, actions=range(action_count)))
    assert result.lower == result.value == expected
    assert fd.verify(result.certificate())


def test_target_may_be_indeterminate_at_a_vertex():
    # Near that vertex the outcome is uninformative, and the target takes each value in [0, 1].
    problem = fd.Problem(TRINOMIAL, fd.squared_error(target=lambda t: t[0] / (t[0] + t[1])))
    result = fd.minimax(problem, relative_gap="1/10")
    assert result.lower <= Fraction(1, 4) <= result.value


def test_multinomial_value_is_exact_when_most_targets_are_zero():
    # The rule (x + √n/k)/(n + √n) has the constant risk (1 − 1/k)/(1 + √n)².
    # A weight selects the exchange method.
    result = fd.minimax(fd.Problem(fd.multinomial(1, categories=5), fd.squared_error(weight=2)))
    assert result.lower == result.value == Fraction(2, 5)
