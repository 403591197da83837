"""The results of `absolute_continuity` and `equal_almost_surely`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from finitedecision.arithmetic.formatting import format_label_text, quote_value
from finitedecision.arithmetic.types import BoolArray, Label
from finitedecision.containers.base import Block, Evidence, Result
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.containers.regions import Region
from finitedecision.errors import UnknownLabelError, UnsupportedError
from finitedecision.problem.models.continuous import FiniteOutcomeModel
from finitedecision.problem.spaces import ParameterSpace
from finitedecision.solvers.posterior.wording import explain_absolute_continuity, explain_agreement

type Measure = Literal["P_Θ", "P_π"]


class Violations(Mapping[Label, Labels]):
    """For each θ where P_θ ≪ P_π fails, the P_π-null outcomes in the support of P_θ."""

    def __init__(self, parameters: Labels, outcomes: Labels, mask: BoolArray) -> None:
        has_violation = np.asarray(mask.any(axis=1))
        self._parameters, self._outcomes = parameters.select_by_mask(has_violation), outcomes
        self._mask = mask[has_violation]

    def __getitem__(self, parameter: object) -> Labels:
        return self._outcomes.select_by_mask(self._mask[self._parameters.get_index(parameter)])

    def __iter__(self) -> Iterator[Label]:
        return iter(self._parameters)

    def __len__(self) -> int:
        return len(self._parameters)

    def __repr__(self) -> str:
        entry_texts = (f"{format_label_text(theta)}: {self[theta]!r}" for theta in self)
        return "{" + join_texts(entry_texts, len(self)) + "}"


@dataclass(frozen=True, eq=False, repr=False)
class ViolatedRegion(Region):
    """The θ where P_θ ≪ P_π fails. Indexing by θ gives the P_π-null outcomes in its support."""

    model: FiniteOutcomeModel | None = None
    """The model, or None if it has infinitely many outcomes."""
    null_mask: BoolArray | None = None

    def __getitem__(self, theta: object) -> Labels:
        if theta not in self:
            raise UnknownLabelError(f"P_θ ≪ P_π does not fail at θ = {quote_value(theta)}")
        if self.model is None or self.null_mask is None:
            raise UnsupportedError("every outcome but 0 is P_π-null, so they cannot be listed")
        return self.model.outcomes.select_by_mask(
            self.null_mask & self.model.restrict_to_points([theta]).support_mask
        )


@dataclass(frozen=True, eq=False, repr=False)
class ViolatedSet:
    """The θ where P_θ ≪ P_π fails, above one dimension. Indexing by θ gives the null outcomes."""

    model: FiniteOutcomeModel
    null_mask: BoolArray
    """The P_π-null outcomes that some θ reaches. There is at least one."""

    def _find_null_outcomes(self, theta: object) -> Labels:
        support_mask = self.model.restrict_to_points([theta]).support_mask
        return self.model.outcomes.select_by_mask(self.null_mask & support_mask)

    def __contains__(self, theta: object) -> bool:
        return theta in self.model.parameters and bool(self._find_null_outcomes(theta))

    def __getitem__(self, theta: object) -> Labels:
        if theta not in self:
            raise UnknownLabelError(f"P_θ ≪ P_π does not fail at θ = {quote_value(theta)}")
        return self._find_null_outcomes(theta)

    __iter__ = None  # Otherwise `__getitem__` would make the set look like a sequence.

    def __repr__(self) -> str:
        return f"{{θ: P_θ({self.model.outcomes.select_by_mask(self.null_mask)}) > 0}}"


@dataclass(frozen=True, eq=False, repr=False)
class _NullSetResult(Result):
    evidence_factory: Callable[[], Evidence] | None = field(default=None, kw_only=True)

    def _build_evidence(self) -> Evidence:
        return self.evidence_factory() if self.evidence_factory else super()._build_evidence()


@dataclass(frozen=True, eq=False, repr=False)
class AbsoluteContinuity(_NullSetResult):
    """The result of `absolute_continuity`. It is truthy if P_θ ≪ P_π for every θ."""

    parameters: ParameterSpace
    violations: Violations | ViolatedRegion | ViolatedSet
    """By θ, the P_π-null outcomes in the support of P_θ."""
    exact: bool

    def __bool__(self) -> bool:
        return not self.violations

    def build_explanation(self) -> list[Block]:
        return explain_absolute_continuity(self.parameters, self.violations)


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(_NullSetResult):
    """The result of `equal_almost_surely`. It is truthy if the rules agree almost surely."""

    equal: bool
    outcome: Label | None
    """An outcome where the rules differ, or None if they agree."""
    measure: Measure
    exact: bool
    has_rounded_tie: bool = False
    """Whether the rules are equal only within the tolerance."""
    has_linear_rules: bool = False

    def __bool__(self) -> bool:
        return self.equal

    def _is_tolerance_sensitive(self) -> bool:
        return self.has_rounded_tie

    def build_explanation(self) -> list[Block]:
        return [explain_agreement(self.equal, self.outcome, self.measure, self.has_linear_rules)]
