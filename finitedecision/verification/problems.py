"""Rules and estimation losses, for finite and continuous parameter spaces."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from finitedecision.verification.arithmetic import Ratio, Row
from finitedecision.verification.budget import (
    charge_memory,
    charge_steps,
)
from finitedecision.verification.errors import require
from finitedecision.verification.formatting import format_items, format_ratio
from finitedecision.verification.parsing import (
    parse_distribution,
    parse_fields,
    parse_kind,
    parse_list,
    parse_pairs,
    parse_ratio,
)

RULE_CLASSES = {  # by the value of claim.among
    "all": "all rules, randomised ones included",
    "nonrandomized": "the non-randomised rules",
}
POINT_MASS = Row([1], 1)


class Mixture(NamedTuple):
    """A rule's distribution of actions at one outcome. Index a of a table is stored as a/1."""

    actions: list[Ratio]
    probabilities: Row  # all positive


Rule = list[Mixture]


class DecisionProblem:
    """Parses and formats rules. Actions are real numbers unless a subclass overrides that."""

    def __init__(self, description: str, outcome_count: int, is_squared_error: bool) -> None:
        self.description, self.outcome_count = description, outcome_count
        self.is_squared_error = is_squared_error

    def parse_action(self, data: object, path: str) -> Ratio:
        return parse_ratio(data, path)

    def format_action(self, action: Ratio) -> str:
        return format_ratio(action)

    def parse_mixture(self, data: object, path: str, among: str) -> Mixture:
        if not isinstance(data, list):
            return Mixture([self.parse_action(data, path)], POINT_MASS)
        raw_actions, raw_probabilities = parse_pairs(data, path)
        numerators, denominator = parse_distribution(raw_probabilities, path, len(data))
        actions = list(compress([self.parse_action(a, path) for a in raw_actions], numerators))
        is_in_class = among == "all" or actions.count(actions[0]) == len(actions)
        require(is_in_class, path, "expected a non-randomised rule")
        return Mixture(actions, Row([p for p in numerators if p], denominator))

    def format_mixture(self, mixture: Mixture) -> str:
        actions, (numerators, denominator) = mixture
        if len(actions) == 1:
            return self.format_action(actions[0])

        def format_pair(i: int) -> str:
            return f"{self.format_action(actions[i])}: {format_ratio((numerators[i], denominator))}"

        return f"{{{format_items(range(len(actions)), format_pair)}}}"

    def parse_rule(self, data: object, path: str, among: str = "all") -> Rule:
        entries = parse_list(data, path, self.outcome_count)
        charge_steps(2 * len(entries))
        charge_memory(5 * len(entries))
        return [self.parse_mixture(entry, f"{path}[{x}]", among) for x, entry in enumerate(entries)]

    def format_rule(self, rule: Rule) -> str:
        return f"({format_items(rule, self.format_mixture)})"


@dataclass(frozen=True)
class EstimationLoss:
    """An unweighted function of the error a − g(θ): its square, or piecewise linear."""

    description: str
    is_squared: bool
    slopes: Row  # the loss per unit of underestimation, and of overestimation

    def evaluate_errors(self, errors: list[int], denominator: int) -> Row:
        """Return the loss of each error/`denominator`."""
        if self.is_squared:
            return Row([e * e for e in errors], denominator * denominator)
        (under_slope, over_slope), slope_denominator = self.slopes
        losses = [-under_slope * e if e < 0 else over_slope * e for e in errors]
        return Row(losses, denominator * slope_denominator)


def parse_estimation_loss(
    data: object, target_key: str, weight_key: str, *kinds: str
) -> tuple[EstimationLoss, object, object]:
    """Return a loss of one of `kinds`, and the unparsed values of the two keys."""
    path = "problem.loss"
    kind = parse_kind(data, path, *kinds)
    if kind != "quantile":
        _, target, weight = parse_fields(data, path, "kind", target_key, weight_key)
        description, slopes = f"{kind} error", Row([1, 1], 1)
    else:
        _, target, weight, raw_q = parse_fields(data, path, "kind", target_key, weight_key, "q")
        p, q = parse_ratio(raw_q, f"{path}.q")
        require(0 < p < q, f"{path}.q", "expected 0 < q < 1")
        description, slopes = f"the loss of the {format_ratio((p, q))} quantile", Row([p, q - p], q)
    loss = EstimationLoss(f"{description} and real actions", kind == "squared", slopes)
    return loss, target, weight
