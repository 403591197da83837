"""The result of `compute_unconditional_p_value`."""

import math
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from typing import Literal

from finitedecision.arithmetic.formatting import format_exact_number, format_short_number
from finitedecision.containers.base import Block, Evidence, Result
from finitedecision.containers.tables import Table
from finitedecision.polynomials.maximization import MaximumBounds
from finitedecision.solvers.p_values.regions import Counts

type Method = Literal["barnard", "boschloo"]
type Alternative = Literal["two-sided", "less", "greater"]

_RELATIONS = {"two-sided": "≠", "less": "<", "greater": ">"}


@dataclass(frozen=True, eq=False, repr=False)
class UnconditionalPValue(Result):
    """Proved bounds on the p-value of a 2×2 table, maximised over the common probability θ."""

    counts: Counts
    method: Method
    alternative: Alternative
    pooled: bool
    statistic: float
    """The Wald statistic, or Fisher's one-sided p-value. It is NaN if a column is empty."""
    tails: tuple[MaximumBounds, ...]
    """The maximum probability of each tail. Only Boschloo's two-sided test has two."""
    exact: bool = True

    @property
    def lower(self) -> Fraction:
        """A lower bound on the p-value."""
        return self._combine_tails([Fraction(tail.lower) for tail in self.tails])

    @property
    def upper(self) -> Fraction:
        """An upper bound on the p-value."""
        return self._combine_tails([Fraction(tail.upper) for tail in self.tails])

    @staticmethod
    def _combine_tails(probabilities: list[Fraction]) -> Fraction:
        return min(len(probabilities) * min(probabilities), Fraction(1))

    @property
    def pvalue(self) -> float:
        """`upper`, rounded up to a float."""
        nearest = float(upper := self.upper)
        return nearest if nearest >= upper else math.nextafter(nearest, 1)

    @property
    def argmax(self) -> Fraction:
        """A common probability θ at which the p-value is at least `lower`."""
        return min(self.tails, key=lambda tail: tail.lower).argmax[0]

    @property
    def _cells(self) -> list[list[int]]:
        x0, x1, n0, n1 = self.counts
        return [[x0, x1], [n0 - x0, n1 - x1]]

    def build_explanation(self) -> list[Block]:
        name = "Boschloo's test"
        if self.method == "barnard":
            name = f"Barnard's test, with {'a pooled' if self.pooled else 'an unpooled'} variance,"
        value = format_short_number(self.lower)
        if self.lower != self.upper:
            decimal = Context(prec=9).divide(*self.lower.as_integer_ratio())
            value = f"≈{decimal:g}, proved to a relative 10⁻¹⁰"
        doubling = " It is twice the smaller one-sided p-value." if len(self.tails) > 1 else ""
        return [
            f"{name} of θ₀ = θ₁ against θ₀ {_RELATIONS[self.alternative]} θ₁ has the p-value "
            f"{value}.{doubling} Outcomes at least as extreme are most probable near "
            f"θ₀ = θ₁ = {float(self.argmax):.4g}.",
            Table(
                "count",
                ["successes", "failures"],
                ["sample 0", "sample 1"],
                lambda row, column: self._cells[row][column],
            ),
        ]

    def _build_evidence(self) -> Evidence:
        statistic = "pooled" if self.pooled else "unpooled"
        problem = {
            "table": self._cells,
            "statistic": statistic if self.method == "barnard" else "fisher",
            "alternative": self.alternative,
        }
        lower, upper = map(format_exact_number, (self.lower, self.upper))
        tails = [
            {
                "point": format_exact_number(tail.argmax[0]),
                "upper": format_exact_number(tail.upper),
                "proof": tail.witness,
            }
            for tail in self.tails
        ]
        return problem, {"kind": "p_value", "lower": lower, "upper": upper}, {"tails": tails}
