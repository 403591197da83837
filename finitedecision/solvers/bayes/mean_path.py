"""The Bayes rules of squared error along a segment of priors."""

from dataclasses import dataclass
from fractions import Fraction
from typing import cast

from finitedecision.arithmetic.types import NumberLike
from finitedecision.containers.base import Block, Evidence
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.losses.vector import VectorSquaredLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.types import Prior, PriorLike
from finitedecision.problem.problem import Problem, is_polynomial
from finitedecision.problem.rules.finite import build_rules_table
from finitedecision.solvers.bayes.continuous import find_continuous_bayes_rules
from finitedecision.solvers.bayes.path import BayesPath, read_path_weight
from finitedecision.solvers.bayes.result import BayesRules
from finitedecision.solvers.registry import accepts
lazy from finitedecision.problem.priors.mixtures import Mixture


@dataclass(frozen=True, eq=False, repr=False)
class _MeanPath(BayesPath):
    """Each posterior mean is a ratio of two affine functions of t, so there is no breakpoint."""

    is_continuous = True

    @property
    def _exact_breakpoints(self) -> list[Fraction]:
        return []

    def prior_at(self, t: NumberLike) -> Prior:  # type: ignore[override]
        if isinstance(self.problem.model, Model):
            return super().prior_at(t)
        weight = read_path_weight(t)
        return self.problem.model.read_prior(
            Mixture([(1 - weight, self.start), (weight, self.end)])
        )

    def at(self, t: NumberLike) -> BayesRules:
        if is_polynomial(self.problem):
            return cast(BayesRules, find_continuous_bayes_rules(self.problem, self.prior_at(t)))
        return super().at(t)

    def _build_evidence(self) -> Evidence:
        raise UnsupportedError(
            "under squared error with real actions, a path has no certificate: use "
            ".at(t).certificate()"
        )

    def build_explanation(self) -> list[Block]:
        return [
            f"On Θ = {self.problem.parameters}, as the prior moves from {self.start.inline()} at "
            f"t = 0 to {self.end.inline()} at t = 1, the Bayes rule has no breakpoint: each action "
            "is a ratio of two affine functions of t, and so is monotone in between.",
            build_rules_table({f"t = {t}": self.at(t).rule for t in ("0", "1/2", "1")}),
        ]


@accepts(Model, SquaredLoss, VectorSquaredLoss)
@accepts(PolynomialModel, PolynomialEstimationLoss)
def build_mean_path(problem: Problem, start: PriorLike, end: PriorLike) -> BayesPath:
    """Build the path of posterior means from the prior `start` to the prior `end`."""
    if is_polynomial(problem) and (problem.loss.slopes or problem.loss.action_bounds):
        raise UnsupportedError(
            "on a continuous Θ, bayes_path() requires squared error with all real actions: use "
            f"that, or {problem.model.finite_remedy}"
        )
    priors = problem.model.read_prior(start, "the start"), problem.model.read_prior(end, "the end")
    problem = problem.match_mode(*priors)
    return _MeanPath(problem, *priors, problem.exact)  # type: ignore[arg-type]
