"""The result of a counterexample search."""

from dataclasses import dataclass
from functools import cached_property

from finitedecision.claims.case import Case
from finitedecision.containers.base import Block, Result
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem
lazy from finitedecision.search import facts


def describe_pair(problem: Problem, prior: Prior | None) -> list[Block]:
    """Return the blocks that display `problem` and `prior`."""
    return [
        *problem.build_blocks(),
        *([] if prior is None else [f"The prior is {prior.inline()}."]),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class CounterexampleSearch[ProblemT: Problem = Problem, PriorT: Prior = Prior](Result):
    """The result of `find_counterexample`. It is truthy exactly when a counterexample was found."""

    problem: ProblemT | None
    prior: PriorT | None
    checked: int
    """The number of pairs on which the claim was evaluated, the counterexample included."""
    claim_description: str
    """The first line of the claim's docstring, or its name; empty for a lambda."""
    space_description: str
    is_ordered_by_size: bool
    """Whether the space is known to yield the smallest problems first."""
    exact: bool

    @property
    def found(self) -> bool:
        """Whether the claim is false for `problem` and `prior`."""
        return self.problem is not None

    def __bool__(self) -> bool:
        return self.found

    @cached_property
    def case(self) -> Case | None:
        """The counterexample as `save` writes it, with checked claims about it; or None."""
        if self.problem is None:
            return None
        priors = {} if self.prior is None else {facts.PRIOR_NAME: self.prior}
        claims = facts.list_checked_claims(self.problem, self.prior)
        return Case(self.problem, priors, None, claims, "A counterexample", self._summary)

    @property
    def _summary(self) -> str:
        claim = f"the claim “{self.claim_description}”" if self.claim_description else "the claim"
        space, count = self.space_description, f"{self.checked:,} checked"
        if self.found:
            rank = "a smallest" if self.is_ordered_by_size else "the first"
            return f"This refutes {claim}. It is {rank} counterexample in {space} ({count})."
        if not self.checked:
            return f"Nothing is known of {claim}: there was no pair to check in {space}."
        return (
            f"No counterexample to {claim} was found in {space} ({count}). "
            "It may still fail on other problems."
        )

    def build_explanation(self) -> list[Block]:
        witness = [] if self.problem is None else describe_pair(self.problem, self.prior)
        return [self._summary, *witness]
