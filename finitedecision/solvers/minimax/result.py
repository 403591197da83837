"""The result of `minimax`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from finitedecision.arithmetic.types import Number, Real
from finitedecision.containers.base import Block, Evidence, Result
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.minimax import certificate, wording


class MinimaxAnalysis(Protocol):
    """The computations that depend on the solution method, and that run only on demand."""

    def evaluate_rule(self, rule: Rule) -> Real: ...

    def is_rule_unique(self) -> bool: ...

    def is_prior_unique(self) -> bool: ...

    def is_tolerance_sensitive(self) -> bool: ...


@dataclass(frozen=True, eq=False, repr=False)
class Minimax[P: Prior = Prior](Result):
    """The result of `minimax`: a rule and a prior. On a finite Θ the rule is undominated."""

    problem: Problem
    among: RuleClass
    regret: bool
    rule: Rule
    value: Number
    """The maximum risk, or regret, of `rule`. On a continuous Θ it may be an upper bound."""
    prior: P
    """A least favourable prior."""
    lower: Number
    """The lower bound on the minimax value that `prior` proves."""
    exact: bool
    analysis: MinimaxAnalysis

    def worst_risk(self, rule: RuleLike) -> Real:
        """Return the maximum risk of `rule`, with the same `regret` and class Γ of priors.

        On a continuous Θ it may be an upper bound, within the relative gap of this result.
        """
        return self.analysis.evaluate_rule(self.problem.rule(rule))

    @cached_property
    def unique(self) -> bool:
        """Whether every minimax rule of the class equals `rule` a.s. P_Θ."""
        return self.analysis.is_rule_unique()

    @cached_property
    def prior_unique(self) -> bool:
        """Whether `prior` is the only least favourable prior."""
        return self.analysis.is_prior_unique()

    def _is_tolerance_sensitive(self) -> bool:
        return self.analysis.is_tolerance_sensitive()

    def build_explanation(self) -> list[Block]:
        return wording.explain_minimax(self)

    def _build_evidence(self) -> Evidence:
        return certificate.build_evidence(self)
