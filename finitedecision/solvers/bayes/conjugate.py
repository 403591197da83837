"""The unique Bayes rule of a conjugate prior, under squared, absolute, quantile or KL loss."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np

from finitedecision.arithmetic.closed_forms import Exact, is_infinite
from finitedecision.arithmetic.polynomials import THETA, Polynomial
from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.types import BoolArray, NumberLike, Real
from finitedecision.containers.base import Evidence
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval
from finitedecision.containers.tables import Table
from finitedecision.containers.vectors import Vector
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.continuous import ContinuousLoss
from finitedecision.problem.losses.kl import KLDivergence
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearError
from finitedecision.problem.losses.squared import SquaredError
from finitedecision.problem.models.conjugate import (
    ConjugateModel,
    FiniteConjugateModel,
    SampleMeanModel,
)
from finitedecision.problem.models.families.exponential_family import ExponentialFamily
from finitedecision.problem.priors.conjugate_priors import Dirichlet, Normal
from finitedecision.problem.priors.densities import HALF, ContinuousPrior, Density
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.natural_conjugate import NaturalConjugate
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import ContinuousProblem, PolynomialProblem, Problem
from finitedecision.problem.rules.finite import Action, Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.problem.rules.posterior import PosteriorRule
from finitedecision.problem.rules.vector import VectorRule
from finitedecision.solvers.bayes.conjugate_actions import (
    compute_action_risk,
    find_bayes_action,
    has_conjugate_formula,
    is_mean_target,
)
from finitedecision.solvers.bayes.continuous_averages import compute_continuous_bayes_risk
from finitedecision.solvers.bayes.polynomial import integrate_bayes_rules
from finitedecision.solvers.bayes.result import BayesRules
from finitedecision.solvers.bayes.sample_means import SampleMeanRule
from finitedecision.solvers.bayes.wording import (
    tabulate_generalized_actions,
    tabulate_posterior_risks,
)
from finitedecision.solvers.risk.linear import (
    SampleMeanProblem,
    are_linear_rules_close,
    are_values_close,
)


class _ConjugateBayesRules[R: Rule | LinearRule](BayesRules[R]):
    """A Bayes rule that is unique, since each posterior risk has one minimiser."""

    problem: ContinuousProblem

    @cached_property
    def risk(self) -> Real:
        self._require_proper_prior()
        problem, prior = self.problem, self.prior
        is_linear = is_mean_target(problem) and isinstance(problem.loss.definition, SquaredError)
        if not (is_linear and isinstance(prior, ContinuousPrior)):
            return round_to_mode(
                compute_continuous_bayes_risk(problem, prior, self.rule), self.exact
            )
        # One draw has expected variance n₀·Var(μ), so the Bayes risk is n₀·Var(μ)/(n₀ + n).
        model = cast(ConjugateModel, problem.model)
        n0, variance = model.get_prior_size(prior), prior.copy_with_mode(True).variance()
        total_variance = sum(variance) if isinstance(variance, Vector) else variance
        return round_to_mode(total_variance * (n0 / (n0 + model.n)), self.exact)


class _CountBayesRules(_ConjugateBayesRules[Rule]):
    """The Bayes rule of a family with finitely many outcomes."""

    problem: Problem[FiniteConjugateModel, ContinuousLoss]
    prior: ContinuousPrior

    @cached_property
    def _actions(self) -> dict[tuple[Fraction, ...], Action]:
        """A cache of the actions, by the hyperparameters of the posterior."""
        return {}

    def find_action(self, posterior: ContinuousPrior) -> Action:
        """Return the action of least expected loss under `posterior`."""
        if (key := posterior.hyperparameters) not in self._actions:
            problem = self.problem
            action = find_bayes_action(problem, posterior)
            if isinstance(posterior, NaturalConjugate) and not is_mean_target(problem):
                _require_finite_risk(problem, posterior)
            action = tuple(round_to_mode(coordinate, self.exact) for coordinate in action)
            self._actions[key] = action if problem.loss.action_dimension else action[0]
        return self._actions[key]

    def _compute_action(self, x: object) -> Action:
        return self.find_action(self.problem.model.update_prior(self.prior, x))

    @cached_property
    def _support_mask(self) -> BoolArray:
        return self.problem.model.support_mask

    @cached_property
    def rule(self) -> Rule:
        outcomes, mask = self.problem.outcomes, self._support_mask
        # An outcome that no θ produces takes the action of the first possible one.
        indices = np.where(mask, np.arange(len(mask)), mask.argmax()).tolist()
        actions = [self._compute_action(outcomes[index]) for index in indices]
        if self.problem.loss.action_dimension:
            return VectorRule.from_vectors(outcomes, actions)
        return Rule.from_real_actions(outcomes, actions)

    @property
    def null_outcomes(self) -> Labels:
        if not self._has_null_outcomes:
            return super().null_outcomes
        return self.problem.outcomes.select_by_mask(~self._support_mask)

    @property
    def _has_null_outcomes(self) -> bool:
        model = self.problem.model
        return isinstance(model, ExponentialFamily) and bool(model.n) and not all(model.base)

    @property
    def count(self) -> int | float:
        return math.inf if self._has_null_outcomes else 1

    def __iter__(self) -> Iterator[Rule]:
        if self._has_null_outcomes:
            raise UnsupportedError(
                "every action is optimal at an outcome of probability 0, so the Bayes rules cannot "
                "be listed: use .rule"
            )
        return super().__iter__()

    def optimal_actions(self, x: object) -> Labels | Interval:
        if self._has_null_outcomes and x in self.null_outcomes:
            if isinstance(self.problem.loss.definition, KLDivergence):
                return Interval(0, math.inf, closed="neither")
            return Interval.from_reals(-math.inf, math.inf)
        return Labels([self._compute_action(x)], "action")

    def __contains__(self, rule: RuleLike) -> bool:
        if rule is self.rule:
            return True
        rule, actions = self.problem.rule(rule), list(self.rule)
        problem = self.problem.match_mode(rule)
        indices = np.flatnonzero(self._support_mask).tolist()
        entries = ((x, a) for x in indices for a in rule.get_mixture(x))
        return all(are_values_close(rule.actions[a], actions[x], problem) for x, a in entries)

    def posterior_risks(self) -> Table:
        def compute_risk(outcome_index: int, _: int) -> Real:
            posterior = self.problem.model.update_prior(
                self.prior, self.problem.outcomes[outcome_index]
            )
            action = cast("tuple[Exact, ...]", find_bayes_action(self.problem, posterior))
            return round_to_mode(compute_action_risk(self.problem, posterior, action), self.exact)

        if self.is_generalized:
            return tabulate_generalized_actions(self)
        return tabulate_posterior_risks(self, compute_risk)

    def _build_evidence(self) -> Evidence:
        is_squared_error = isinstance(self.problem.loss.definition, SquaredError)
        if not (isinstance(self.prior, Dirichlet) and is_squared_error):
            return super()._build_evidence()
        return integrate_bayes_rules(
            cast(PolynomialProblem, self.problem), self.prior
        )._build_evidence()


class _SampleMeanBayesRules(_ConjugateBayesRules[LinearRule]):
    """The Bayes rule of a model whose outcome is the sample mean."""

    problem: SampleMeanProblem

    @cached_property
    def _rule(self) -> SampleMeanRule:
        model, loss, prior = self.problem.model, self.problem.loss.definition, self.prior
        if isinstance(prior, Distribution):
            return LinearRule(Polynomial([prior.support[0]]).copy_with_mode(self.exact))
        assert isinstance(prior, Density)
        if isinstance(loss, PiecewiseLinearError):  # noqa: SIM102
            if not (isinstance(prior, Normal) and loss.level == HALF):
                return PosteriorRule(model, prior, loss.level, self.exact)
        line = model.compute_posterior_mean(prior, THETA * model.n, model.n)
        return LinearRule(line.copy_with_mode(self.exact))

    @property
    def rule(self) -> LinearRule:
        """The rule. If it is not a line with rational coefficients, it is a `PosteriorRule`."""
        return cast(LinearRule, self._rule)

    def optimal_actions(self, x: object) -> Labels:
        self.problem.model.compute_statistic(x)  # This raises an error if `x` is not an outcome.
        return Labels([self.rule(cast("NumberLike", x))], "action")

    def __contains__(self, rule: RuleLike) -> bool:
        expected = self._rule
        if rule == expected:
            return True
        actual = rule if isinstance(rule, PosteriorRule) else self.problem.rule(rule)
        problem = self.problem.match_mode(actual)
        if isinstance(actual, LinearRule) and isinstance(expected, LinearRule):
            return are_linear_rules_close(actual, expected, problem)
        if not all(are_values_close(actual(x), expected(x), problem) for x in range(3)):
            return False
        if isinstance(self.prior, Normal):  # Both rules are lines.
            return True
        raise UnsupportedError(
            "the rule agrees with the Bayes rule at x̄ = 0, 1 and 2, which does not decide the "
            "other outcomes: compare it with .optimal_actions(x)"
        )

    def posterior_risks(self) -> Table:
        raise UnsupportedError("there are infinitely many outcomes: use posterior_risk at one")


def _require_finite_risk(problem: ContinuousProblem, prior: NaturalConjugate) -> None:
    action = (Fraction(1),) * len(prior.kernel.mean)
    if is_infinite(compute_action_risk(problem, prior, action)):
        raise UnsupportedError(
            f"under {prior.inline()}, every estimate of θ = e^η has infinite expected "
            f"{problem.loss.title}: to estimate μ = E_θ[t(X)], give the loss "
            "target=model.compute_mean"
        )


def find_conjugate_rule(problem: ContinuousProblem, prior: Prior) -> BayesRules[Rule | LinearRule]:
    """Find the Bayes rule with real actions for a parsed `prior`."""
    model, loss = cast(ConjugateModel, problem.model), problem.loss
    if isinstance(model, SampleMeanModel):
        model.require_known_variance()
    if model.is_interior_point_mass(prior) and isinstance(loss.definition, SquaredError):
        loss.require_standard_squared_error("the Bayes rule")
    elif isinstance(prior, Distribution):
        remedy = f"give a {model.conjugate_class.__name__} prior"
        if isinstance(model, ExponentialFamily):
            remedy = f"use conjugate_prior(), or {model.finite_remedy}"
        raise UnsupportedError(
            f"in {model.name}(), bayes_rules() does not support the prior {prior.inline()}: "
            + remedy
        )
    elif not has_conjugate_formula(problem, prior):
        remedy = ""
        if isinstance(model, ExponentialFamily):
            remedy = f" other than model.compute_mean, or {model.finite_remedy}"
        raise UnsupportedError(
            f"under {prior.inline()}, bayes_rules() does not support this loss: use kl_loss(), or "
            "squared_error(), absolute_error() or quantile_loss() without a weight and without a "
            f"target{remedy}"
        )
    if isinstance(model, SampleMeanModel):
        return _SampleMeanBayesRules(problem, prior, problem.exact)
    bayes = _CountBayesRules(problem, prior, problem.exact)
    if isinstance(prior, NaturalConjugate) and loss.slopes:
        prior.list_mean_marginals()[0].require_one_dimension()
    if isinstance(prior, NaturalConjugate) and prior.is_proper:
        _require_finite_risk(problem, prior)
    return bayes
