"""The points on a segment of priors at which the Bayes rules change.

At each outcome, the term of the Bayes risk is linear along the segment for every action. The rules
change at the vertices of the lower envelope of those lines, the dual of a lower convex hull.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, pairwise

from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import NumberArray, ObjectArray
from finitedecision.optimize.hulls import find_lower_hull
from finitedecision.problem.losses.table import TableLoss
from finitedecision.solvers.risk.best_actions import compute_infinite_risk_mask


def _generate_envelope_vertices(lines: list[tuple[int, int]]) -> Iterator[Fraction]:
    """Yield the t in (0, 1) at which the minimum changes. `lines` are sorted values at 0 and 1."""
    bounds = accumulate((end for _, end in lines), min, initial=math.inf)
    pareto_front = [line for line, bound in zip(lines, bounds, strict=False) if line[1] < bound]
    for (start_a, end_a), (start_b, end_b) in pairwise(find_lower_hull(pareto_front)):
        yield Fraction(start_b - start_a, start_b - start_a + end_a - end_b)


def find_breakpoints(
    likelihood: Matrix, loss: TableLoss, start: ObjectArray, end: ObjectArray
) -> list[Fraction]:
    """Find the sorted breakpoints in (0, 1) of the exact priors (1 − t)·`start` + t·`end`."""
    is_finite = ~compute_infinite_risk_mask(likelihood, loss, (start + end).astype(bool))
    if not is_finite.any(axis=1).all():
        return []
    losses = Matrix(loss.matrix.numerators, likelihood.denominators * loss.matrix.denominators)
    start_factors, start_denominator = losses.compute_row_factors(start)
    end_factors, end_denominator = losses.compute_row_factors(end)

    def sum_losses(factors: NumberArray) -> NumberArray:
        weighted_losses = losses.numerators * factors[:, None]
        return multiply_matrices(likelihood.numerators.T, weighted_losses)

    start_terms = sum_losses(start_factors * end_denominator)
    end_terms = sum_losses(end_factors * start_denominator)
    breakpoints: set[Fraction] = set()
    for start_row, end_row, mask in zip(start_terms, end_terms, is_finite, strict=True):
        lines = sorted(zip(start_row[mask].tolist(), end_row[mask].tolist(), strict=True))
        breakpoints.update(_generate_envelope_vertices(lines))
    return sorted(breakpoints, key=lambda t: (float(t), t))
