"""What a minimax result on an interval, a box or a simplex computes on demand."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.types import Real
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.likelihood import BinomialFactor
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
lazy from finitedecision.polynomials.maximization import bound_maximum
lazy from finitedecision.polynomials.signs import decide_nonnegative_polynomial
lazy from finitedecision.solvers.risk.functions import build_risk_function

type Atoms = Mapping[Point, Fraction]
"""A prior on finitely many points."""


@dataclass(frozen=True, eq=False)
class PolynomialAnalysis:
    """The proved bounds and their witnesses: the `MinimaxAnalysis` for a polynomial problem."""

    problem: PolynomialProblem
    regret: bool
    relative_gap: Fraction
    atoms: Atoms | None
    """The prior, or None if it has a density on all of Θ."""
    lower: Fraction
    upper: Fraction
    proof: object
    """The witness of `upper`, as JSON data."""

    def evaluate_rule(self, rule: Rule) -> Real:
        """Return a proved upper bound. It is the supremum if that is a small rational."""
        function = build_risk_function(self.problem, rule, regret=self.regret)
        upper = bound_maximum(function, self.relative_gap / 16).upper
        return round_to_mode(upper, self.problem.exact and rule.exact)

    def is_rule_unique(self) -> bool:
        """A minimax rule is Bayes for a least favourable prior, and a posterior mean is unique."""
        loss = self.problem.loss
        if (
            isinstance(loss, PolynomialEstimationLoss)
            and not loss.slopes
            and (self._has_full_marginal(loss) or self._has_interior_mass(loss))
        ):
            return True
        raise self._refuse_uniqueness("the minimax rule")

    def _has_full_marginal(self, loss: PolynomialEstimationLoss) -> bool:
        """Return whether the prior is least favourable, and has weighted mass at each outcome."""
        if self.atoms is None or self.lower != self.upper:
            return self.atoms is None
        points = [point for point in self.atoms if loss.find_piece(point).weight.evaluate(point)]
        model = self.problem.model
        return bool(points) and bool(
            (
                model.tabulate_coordinates(points).matrix.support.any(axis=0) == model.support_mask
            ).all()
        )

    def _has_interior_mass(self, loss: PolynomialEstimationLoss) -> bool:
        """Return whether a least favourable prior of a binomial must have mass inside (0, 1).

        With a continuous loss one exists. A prior on {0, 1} has Bayes risk 0, given any data.
        """
        factor, *other_factors = self.problem.model.polynomial_likelihood.factors
        piece, *other_pieces = loss.pieces
        if other_factors or other_pieces or not isinstance(factor, BinomialFactor):
            return False
        closure = piece.cell.closure
        polynomials = [piece.weight.numerator, piece.weight.denominator]
        polynomials += [target.denominator for target in piece.targets]
        return (
            self.lower > 0
            and (loss.action_bounds is None or loss.is_standard)
            and all(
                decide_nonnegative_polynomial(p, closure, strict=True).holds for p in polynomials
            )
        )

    def is_prior_unique(self) -> bool:
        if self.atoms is None:
            return False  # Only finitely many moments of the density matter.
        raise self._refuse_uniqueness("the least favourable prior")

    def _refuse_uniqueness(self, subject: str) -> UnsupportedError:
        return UnsupportedError(
            f"cannot decide whether {subject} is unique on Θ = {self.problem.parameters}: "
            f"{self.problem.model.finite_remedy}"
        )

    def is_tolerance_sensitive(self) -> bool:
        return False
