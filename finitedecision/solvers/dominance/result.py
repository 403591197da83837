"""The results of `compare`, `dominates` and `risk_table`."""

from abc import abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, cast

import numpy as np
from numpy.typing import DTypeLike

from finitedecision.arithmetic.formatting import format_label_text, quote_value
from finitedecision.arithmetic.types import Label, NumberArray
from finitedecision.containers.base import Block, Evidence, Result
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Region
from finitedecision.containers.vectors import Vector
from finitedecision.errors import UnknownLabelError, UnsupportedError
from finitedecision.problem.problem import FiniteProblem, PolynomialProblem, Problem, is_polynomial
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.risk.finite import compute_risk_vector
from finitedecision.solvers.risk.result import RiskFunction
lazy from finitedecision.containers.piecewise import PiecewisePolynomial
lazy from finitedecision.solvers.dominance import certificate, wording
lazy from finitedecision.solvers.risk.polynomial import compute_polynomial_risk

type Risk = Vector | PiecewisePolynomial | RiskFunction
type ParameterSet = Labels | Region | tuple[Label, ...]
type Relation = Literal["dominates", "dominated", "equal", "incomparable"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison[R = Risk, S = ParameterSet](Result):
    """The relation of the risk of rule `a` to that of rule `b`.

    On a finite Θ, a risk `R` is a `Vector` and a set of parameters `S` is `Labels`. On an
    interval, they are a `PiecewisePolynomial` and a `Region`. On a box or a simplex, they are a
    `RiskFunction` and a tuple of witness points, which is empty only if the set is.
    """

    problem: Problem
    a: Rule | LinearRule
    b: Rule | LinearRule
    better_at: S
    """The parameters where `a` has the smaller risk."""
    worse_at: S
    """The parameters where `a` has the larger risk."""
    exact: bool

    @property
    @abstractmethod
    def risks(self) -> tuple[R, R]:
        """The risks of `a` and of `b`."""

    @property
    @abstractmethod
    def difference(self) -> R:
        """R(θ, a) − R(θ, b). It is 0 where both risks are infinite."""

    @property
    def relation(self) -> Relation:
        """The relation of `a` to `b` in the dominance order."""
        if self.better_at:
            return "incomparable" if self.worse_at else "dominates"
        return "dominated" if self.worse_at else "equal"

    def build_explanation(self) -> list[Block]:
        return wording.explain_comparison(self)

    def _build_evidence(self) -> Evidence:
        return certificate.build_dominance_evidence(self)


@dataclass(frozen=True, eq=False, repr=False)
class Dominance[S = ParameterSet](Result):
    """Whether one rule dominates another. It is truthy if so."""

    comparison: Comparison[Risk, S]
    exact: bool

    @property
    def relation(self) -> Relation:
        """The relation that `compare` returns."""
        return self.comparison.relation

    @property
    def better_at(self) -> S:
        """The parameters where the first rule has the smaller risk."""
        return self.comparison.better_at

    @property
    def worse_at(self) -> S:
        """The parameters where the first rule has the larger risk."""
        return self.comparison.worse_at

    def __bool__(self) -> bool:
        return self.relation == "dominates"

    def _is_tolerance_sensitive(self) -> bool:
        return self.comparison.hangs_on_tolerance

    def build_explanation(self) -> list[Block]:
        return self.comparison.build_explanation()

    def _build_evidence(self) -> Evidence:
        return self.comparison._build_evidence()


@dataclass(frozen=True, eq=False, repr=False)
class RiskTable[R = Vector](Result):
    """A read-only mapping from rules, or their names, to their risks."""

    problem: FiniteProblem | PolynomialProblem
    names: tuple[Label, ...]
    rules: tuple[Rule, ...]
    exact: bool

    def compute_risk(self, rule: Rule) -> R:
        """Return the risk of the parsed `rule`."""
        if is_polynomial(self.problem):
            return cast("R", compute_polynomial_risk(self.problem, rule))
        return cast("R", compute_risk_vector(cast("FiniteProblem", self.problem), rule))

    @cached_property
    def _risks(self) -> tuple[R, ...]:
        return tuple(map(self.compute_risk, self.rules))

    @property
    def risks(self) -> tuple[R, ...]:
        """The risk of each rule."""
        return self._risks

    @cached_property
    def labels(self) -> list[str]:
        """The name of each rule, or its actions, as text."""
        return [n.inline() if isinstance(n, Rule) else format_label_text(n) for n in self.names]

    @cached_property
    def _rules_by_name(self) -> dict[Label, Rule]:
        return dict(zip(self.names, self.rules, strict=True))

    def _find_rule(self, key: object) -> Rule | None:
        if isinstance(key, str) or (isinstance(key, Hashable) and key in self._rules_by_name):
            return self._rules_by_name.get(key)
        rule = self.problem.rule(cast("RuleLike", key))
        return rule if rule in self.rules else None

    def __contains__(self, key: object) -> bool:
        return self._find_rule(key) is not None

    def __getitem__(self, key: Label | RuleLike) -> R:
        if (rule := self._find_rule(key)) is None:
            raise UnknownLabelError(f"the rule {quote_value(key)} is not in this table")
        return self.compute_risk(rule)

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.names)

    def keys(self) -> tuple[Label, ...]:
        """Return the names, or the rules if they have none."""
        return self.names

    def values(self) -> tuple[R, ...]:
        """Return the risks."""
        return self.risks

    def items(self) -> list[tuple[Label, R]]:
        """Return the pairs of a key and its risk."""
        return list(zip(self.names, self.risks, strict=True))

    def to_numpy(self, dtype: DTypeLike = float) -> NumberArray:
        """Convert to an array with a row for each rule. `dtype=object` keeps exact values."""
        if is_polynomial(self.problem):
            raise UnsupportedError(
                f"on Θ = {self.problem.parameters} a risk is a function, not an array: call each "
                "of values() at the parameters of interest"
            )
        return np.array([cast(Vector, risk).array for risk in self.risks]).astype(dtype)

    def build_explanation(self) -> list[Block]:
        return [wording.tabulate_risks(self)]
