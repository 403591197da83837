"""The priors of a stepwise proof of admissibility on a continuous Θ."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction

from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.scalars import convert_to_array, round_to_mode
from finitedecision.arithmetic.types import Label, Number
from finitedecision.containers.base import Block, Result
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.containers.tables import Table
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.spaces import PolytopeSpace
lazy from finitedecision.solvers.admissibility.polytope.linearization import Step


@dataclass(frozen=True, eq=False, repr=False)
class LimitPrior(Result):
    """A limit of priors whose points move along curves θ(s), as s decreases to 0.

    The mass on each curve is its weight, divided by the leading term in s of the change in risk
    there. So it can reach outcomes that have probability 0 at the limit point itself.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(1, fd.Interval(0, "1/2")), fd.squared_error())
    >>> fd.admissibility(problem, [0, 0]).priors[-1].items()
    [(Fraction(0, 1), Fraction(1, 1))]
    """

    space: PolytopeSpace
    curves: tuple[tuple[Point, ...], ...]
    """For each curve, the coefficient of each power of s in the coordinates of θ(s)."""
    weights: tuple[Number, ...]
    exact: bool

    def items(self) -> list[tuple[Label, Number]]:
        """Return the limit point of each curve, with its weight."""
        pairs = zip(self.curves, self.weights, strict=True)
        return [(self.space.convert_coordinates(curve[0]), weight) for curve, weight in pairs]

    def _format_curve(self, curve: tuple[Point, ...]) -> str:
        coordinates = [Polynomial(column) for column in zip(*curve, strict=True)]
        return format_label_text(self.space.convert_coordinates(coordinates)).replace("θ", "s")

    def inline(self) -> str:
        """Format the curves on one line."""
        curves = join_texts(map(self._format_curve, self.curves), len(self.curves))
        return f"the limit of priors on θ = {curves} as s → 0"

    def build_explanation(self) -> list[Block]:
        labels = list(map(self._format_curve, self.curves))
        return [Table("θ as s → 0", labels, ["weight"], lambda row, _: self.weights[row])]


def convert_to_prior(step: Step, space: PolytopeSpace, exact: bool) -> Distribution | LimitPrior:
    """Return the prior of `step`, which is finite unless one of its curves moves."""
    weights: dict[tuple[Point, ...], Fraction] = defaultdict(Fraction)
    for atom, weight in zip(step.atoms, step.weights, strict=True):
        weights[atom.curve.coefficients] += weight
    curves = tuple(sorted(weights))
    values = [round_to_mode(weights[curve], exact) for curve in curves]
    if any(len(curve) > 1 for curve in curves):
        return LimitPrior(space, curves, tuple(values), exact)
    labels = Labels((space.convert_coordinates(point) for (point,) in curves), "parameter")
    return Distribution.from_array(labels, convert_to_array(values, exact), "prior")
