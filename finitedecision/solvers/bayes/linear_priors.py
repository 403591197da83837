"""The single prior, if any, for which a linear rule is Bayes."""

from dataclasses import dataclass

from finitedecision.arithmetic.polynomials import THETA
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior, PriorLike
from finitedecision.problem.problem import ContinuousProblem
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.bayes.result import SupportingPriors
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.linear import (
    SampleMeanProblem,
    are_values_close,
    find_linear_rule_prior,
    is_near_admissibility_boundary,
    parse_linear_rule,
)


@dataclass(frozen=True, eq=False, repr=False)
class _LinearSupportingPriors(SupportingPriors):
    problem: SampleMeanProblem
    rule: LinearRule
    prior: Prior | None

    @property
    def vertices(self) -> tuple[Prior, ...]:
        return () if self.prior is None else (self.prior,)

    @property
    def example(self) -> Prior | None:
        return self.prior

    @property
    def full_support(self) -> Prior | None:
        return None if isinstance(self.prior, Distribution) else self.prior

    def __contains__(self, prior: PriorLike) -> bool:
        prior = self.problem.model.read_prior(prior)
        if self.prior is None or type(prior) is not type(self.prior):
            return False
        actual, expected = ((p.mean(), p.variance()) for p in (prior, self.prior))
        return are_values_close(actual, expected, self.problem.match_mode(prior))

    def _is_tolerance_sensitive(self) -> bool:
        return is_near_admissibility_boundary(self.problem, self.rule)


@accepts(SampleMeanModel)
def find_linear_supporting_priors(problem: ContinuousProblem, rule: RuleLike) -> SupportingPriors:
    """Find the prior whose posterior mean is `rule`."""
    problem, linear_rule = parse_linear_rule(problem, rule, "the prior of a rule")
    model, prior = problem.model, None
    if linear_rule.line != THETA or model.draw_variance == 0:
        model.require_known_variance()
        prior = find_linear_rule_prior(problem, linear_rule)
    if linear_rule.intercept == model.parameters.low:
        prior = model.read_prior({0: 1})  # Under Poisson(0), x̄ = 0 with probability 1.
    return _LinearSupportingPriors(problem, linear_rule, problem.exact, prior)
