"""The results of `admissibility` and `risk_set`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.types import Number
from finitedecision.containers.base import Block, Evidence, Result
from finitedecision.containers.vectors import Vector
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem, TableProblem, has_finite_loss
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.solvers.admissibility.johnson_form import JohnsonForm, JohnsonViolation
from finitedecision.solvers.admissibility.rule_class import RuleClass
lazy from finitedecision.solvers.admissibility import certificate, wording
lazy from finitedecision.solvers.admissibility.limit_priors import LimitPrior
lazy from finitedecision.solvers.admissibility.nonrandomized import (
    find_undominated_rule,
    has_few_rules,
)
lazy from finitedecision.solvers.admissibility.risk_set import VertexEnumerator
lazy from finitedecision.solvers.admissibility.risk_set_certificate import build_risk_set_evidence


@dataclass(frozen=True, eq=False, repr=False)
class Admissibility[R: Rule | LinearRule = Rule, P: Prior | LimitPrior = Prior | LimitPrior](
    Result
):
    """The result of `admissibility`. It is truthy if no rule of the class dominates `rule`."""

    problem: Problem
    rule: R
    among: RuleClass
    dominated_by: R | None
    """A rule that dominates `rule`, or None if `rule` is admissible."""
    priors: tuple[P, ...] | None
    """The prior, or sequence of priors, that proves admissibility, if there is one."""
    exact: bool
    has_near_tie: bool
    """Whether a comparison of floats was within the tolerance."""
    johnson_evidence: JohnsonForm | JohnsonViolation | None = None
    """For the binomial on [0, 1], the form of `rule`, or the condition that it violates."""
    steps: Sequence[object] | None = None
    """On a continuous Θ, the stepwise proof of `priors` in the format of a certificate."""

    @property
    def admissible(self) -> bool:
        """Whether no rule of the class dominates `rule`."""
        return self.dominated_by is None

    @property
    def _johnson_form(self) -> JohnsonForm | None:
        return self.johnson_evidence if isinstance(self.johnson_evidence, JohnsonForm) else None

    @property
    def r(self) -> int | None:
        """For an admissible rule on [0, 1], the last outcome at which it is 0, or -1."""
        return None if self._johnson_form is None else self._johnson_form.r

    @property
    def s(self) -> int | None:
        """For an admissible rule on [0, 1], the first outcome at which it is 1, or n + 1."""
        return None if self._johnson_form is None else self._johnson_form.s

    @cached_property
    def moments(self) -> tuple[Number, ...] | None:
        """For an admissible rule on [0, 1], ∫θ^i dν for i < s − r, with ν as in Johnson's form."""
        if self._johnson_form is None:
            return None
        return tuple(round_to_mode(m, self.exact) for m in self._johnson_form.compute_moments())

    def __bool__(self) -> bool:
        return self.admissible

    def simplify_witness(self) -> Self:
        """In a small problem, replace a non-randomised `dominated_by` with an undominated rule."""
        problem, rule = self.problem, self.dominated_by
        is_nonrandomized = isinstance(rule, Rule) and not rule.randomized
        if is_nonrandomized and has_finite_loss(problem, TableLoss) and has_few_rules(problem):
            return replace(self, dominated_by=find_undominated_rule(problem, rule))  # type: ignore[arg-type]
        return self

    def _is_tolerance_sensitive(self) -> bool:
        return self.has_near_tie

    def build_explanation(self) -> list[Block]:
        return wording.explain_admissibility(self)

    def _build_evidence(self) -> Evidence:
        return certificate.build_evidence(self)


@dataclass(frozen=True, repr=False, slots=True)
class RiskVertex:
    """A vertex of the risk set, with a non-randomised rule that attains it."""

    rule: Rule
    risk: Vector
    """The risk of `rule`, which is the vertex."""

    def __hash__(self) -> int:
        return hash(self.rule)

    def __repr__(self) -> str:
        return f"RiskVertex(risk={self.risk.inline()}, rule={self.rule.inline()})"


@dataclass(frozen=True, eq=False, repr=False)
class RiskSet(Result):
    """The polytope of the risks of all rules. Vertices are in lexicographic order of risk."""

    problem: TableProblem
    exact: bool

    @cached_property
    def _enumerator(self) -> VertexEnumerator:
        return VertexEnumerator(self.problem)

    @cached_property
    def vertices(self) -> tuple[RiskVertex, ...]:
        """Every vertex."""
        return tuple(map(RiskVertex, *self._enumerator.list_vertices(is_admissible=False)))

    @cached_property
    def admissible_vertices(self) -> tuple[RiskVertex, ...]:
        """The vertices that no rule dominates."""
        return tuple(map(RiskVertex, *self._enumerator.list_vertices(is_admissible=True)))

    def build_explanation(self) -> list[Block]:
        is_listed = "admissible_vertices" in vars(self) or self._enumerator.is_small
        return wording.explain_risk_set(self.problem, self.admissible_vertices if is_listed else ())

    def _build_evidence(self) -> Evidence:
        return build_risk_set_evidence(self)
