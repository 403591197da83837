"""The form of an admissible rule for the binomial on [0, 1] under squared error (Johnson, 1971).

The rule δ is 0 up to an outcome r, 1 from an outcome s on, and between them the posterior mean for
a measure ν. With k = s − r − 1 and c_j = ∫θ^j (1 − θ)^(k − j) dν, that means
c_{j+1}/c_j = δ/(1 − δ) at x = r + 1 + j.
"""

import operator
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from flint import fmpq

from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint


class JohnsonViolation(NamedTuple):
    """The reason why a rule does not have Johnson's form."""

    kind: Literal["randomized", "out_of_range", "decreasing", "invalid_moments"]
    outcome: int = 0
    """For a decreasing rule, the first x with δ(x) > δ(x + 1)."""


class JohnsonForm(NamedTuple):
    """A nondecreasing rule with `values` in [0, 1]."""

    values: list[Fraction]

    @property
    def r(self) -> int:
        """The last outcome at which the rule is 0, or -1."""
        return self.values.count(Fraction(0)) - 1

    @property
    def s(self) -> int:
        """The first outcome at which the rule is 1, or n + 1."""
        return len(self.values) - self.values.count(Fraction(1))

    @property
    def interior_values(self) -> list[fmpq]:
        """The values strictly between 0 and 1."""
        return list(map(convert_to_flint, self.values[self.r + 1 : self.s]))

    def compute_odds_moments(self) -> list[fmpq]:
        """Return c₀, …, c_k with c₀ = 1, which are moments of the odds θ/(1 − θ)."""
        odds = (value / (1 - value) for value in self.interior_values)
        return list(accumulate(odds, operator.mul, initial=fmpq(1)))

    def compute_moments(self) -> list[Fraction]:
        """Return ∫θ^i dν for i = 0, …, k, with ν normalised to a probability."""
        row, moments = self.compute_odds_moments(), []
        while row:  # Since θ + (1 − θ) = 1, adding adjacent entries lowers the degree.
            moments.append(row[-1])
            row = [left + right for left, right in pairwise(row)]
        return [convert_from_flint(moment / moments[-1]) for moment in reversed(moments)]
