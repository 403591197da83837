"""Bounds on the unconditional p-value of a 2×2 table."""

import math
from fractions import Fraction

from finitedecision.verification.arithmetic import ONE, ZERO, Row
from finitedecision.verification.budget import charge_divisions, charge_steps, charge_work
from finitedecision.verification.cells import Cell, HalfSpace
from finitedecision.verification.dispatch import register_claim
from finitedecision.verification.errors import require
from finitedecision.verification.expectations import (
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
    compute_pascal_row,
    parse_polynomial_likelihood,
)
from finitedecision.verification.formatting import format_fractions
from finitedecision.verification.multivariate import MultiPolynomial
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_fields,
    parse_fraction,
    parse_index,
    parse_list,
)
from finitedecision.verification.upper_bounds import require_upper_bound

MAX_TABLE_COUNT = 10_000
TEST_NAMES = {  # by the value of problem.statistic
    "pooled": "Barnard's test with a pooled variance",
    "unpooled": "Barnard's test with an unpooled variance",
    "fisher": "Boschloo's test",
}
TEST_RELATIONS = {"two-sided": "≠", "less": "<", "greater": ">"}


class TwoSampleTest:
    """Orders the outcomes (x0, x1) of Bin(n0, θ0) × Bin(n1, θ1), by visiting every one."""

    def __init__(self, n0: int, n1: int, statistic: str) -> None:
        self.n0, self.n1, self.statistic = n0, n1, statistic
        self.rows = [compute_pascal_row(n) for n in (n0, n1, n0 + n1)]

    def compute_scores(self, total: int, side: str) -> list[tuple[int, int, int, int]]:
        """For each outcome with this total: x0, its arrangements, and its score as a ratio.

        A lower score is more extreme. A zero denominator stands for an infinite score.
        """
        n0, n1, scores, tail = self.n0, self.n1, [], 0
        successes = range(max(total - n1, 0), min(total, n0) + 1)
        charge_steps(2 * len(successes))
        charge_work(len(successes), n0, n1)
        for x0 in reversed(successes) if side == "greater" else successes:
            x1 = total - x0
            count = self.rows[0][x0] * self.rows[1][x1]
            tail += count
            difference = x0 * n1 - x1 * n0
            sign = {"less": difference, "greater": -difference}.get(side, -abs(difference))
            variance = total * (n0 + n1 - total)  # Constant factors do not change the order.
            if self.statistic == "unpooled":
                variance = x0 * (n0 - x0) * n1**3 + x1 * (n1 - x1) * n0**3
            score = sign * abs(difference), variance if difference else 1
            if self.statistic == "fisher":
                score = tail, self.rows[2][total]
            scores.append((x0, count, *score))
        return scores

    def build_tail_function(self, x0: int, x1: int, side: str) -> ExpectationFunction:
        """Return the probability under θ0 = θ1 of a score at most that of (`x0`, `x1`)."""
        p, q = next(score[2:] for score in self.compute_scores(x0 + x1, side) if score[0] == x0)

        def is_at_most(a: int, b: int) -> bool:
            return a * q <= p * b if b or q else a < 0 or p > 0

        n, counts = self.n0 + self.n1, []
        for total in range(n + 1):
            scores = self.compute_scores(total, side)
            charge_work(2 * len(scores), q.bit_length(), q.bit_length() + n)
            counts.append(sum(count for _, count, a, b in scores if is_at_most(a, b)))
        charge_divisions(3 * n, 2 * n, n)
        denominator = math.lcm(*self.rows[2])
        values = [c * (denominator // size) for c, size in zip(counts, self.rows[2], strict=True)]
        one = MultiPolynomial.from_constant(1, 1)
        cell = Cell(1, [HalfSpace((ONE,), ZERO), HalfSpace((-ONE,), ONE)])
        piece = ExpectationPiece(cell, [ExpectationTerm(one, Row(values, denominator))], one)
        likelihood = parse_polynomial_likelihood([{"kind": "binomial", "n": n}], "problem.table")
        return ExpectationFunction(likelihood, [piece])


@register_claim("p_value")
def check_p_value(problem: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """Check a point and an upper bound for each tail. Boschloo's two-sided test has two tails."""
    table, raw_statistic, raw_side = parse_fields(
        problem, "problem", "table", "statistic", "alternative"
    )
    statistic = parse_choice(raw_statistic, "problem.statistic", *TEST_NAMES)
    alternative = parse_choice(raw_side, "problem.alternative", *TEST_RELATIONS)
    x0, x1, failures0, failures1 = (
        parse_index(count, f"problem.table[{i}][{j}]", 0, MAX_TABLE_COUNT)
        for i, row in enumerate(parse_list(table, "problem.table", 2))
        for j, count in enumerate(parse_list(row, f"problem.table[{i}]", 2))
    )
    _, raw_lower, raw_upper = parse_fields(claim, "claim", "kind", "lower", "upper")
    lower, upper = (
        parse_fraction(raw_lower, "claim.lower"),
        parse_fraction(raw_upper, "claim.upper"),
    )
    is_doubled = statistic == "fisher" and alternative == "two-sided"
    sides = ["less", "greater"] if is_doubled else [alternative]
    (raw_tails,) = parse_fields(witness, "witness", "tails")
    entries = parse_list(raw_tails, "witness.tails", len(sides))
    paths = [f"witness.tails[{i}]" for i in range(len(sides))]
    tails = [
        parse_fields(e, path, "point", "upper", "proof")
        for e, path in zip(entries, paths, strict=True)
    ]
    test, bounds = TwoSampleTest(x0 + failures0, x1 + failures1, statistic), list[Fraction]()
    for side, (raw_point, raw_bound, proof), path in zip(sides, tails, paths, strict=True):
        point = parse_fraction(raw_point, f"{path}.point")
        bounds.append(parse_fraction(raw_bound, f"{path}.upper"))
        function = test.build_tail_function(x0, x1, side)
        value = min(len(sides) * function.evaluate((point,), f"{path}.point"), 1)
        require(value >= lower, f"{path}.point", "the probability there is below claim.lower")
        require_upper_bound(function, bounds[-1], proof, f"{path}.proof")
    is_bounded = min(len(sides) * min(bounds), ONE) <= upper
    require(is_bounded, "claim.upper", "it is below the bound of the witness")
    low, high = format_fractions(lower), format_fractions(upper)
    return (
        f"For {x0} successes in Bin({test.n0}, θ₀) and {x1} in Bin({test.n1}, θ₁), the p-value of "
        f"{TEST_NAMES[statistic]}, for θ₀ = θ₁ against θ₀ {TEST_RELATIONS[alternative]} θ₁, is "
        + (f"{low}." if lower == upper else f"at least {low} and at most {high}.")
    )
