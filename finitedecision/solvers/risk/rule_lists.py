"""Enumeration of non-randomised rules, and parsing of users' collections of rules."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.types import BoolArray, Label
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule


def generate_rules(
    outcomes: Labels, actions: Labels, mask: BoolArray | None = None
) -> Iterator[Rule]:
    """Generate the non-randomised rules in lexicographic order.

    `mask`, indexed by outcome and action, restricts the actions; by default all are allowed.
    """
    if mask is None:
        mask = np.ones((len(outcomes), len(actions)), dtype=bool)
    factors = [np.flatnonzero(row).tolist() for row in mask]
    return (Rule(outcomes, actions, action_indices) for action_indices in product(*factors))


def parse_rule_list(
    problem: Problem, rules: object, max_count: int, description: str
) -> tuple[tuple[Label, ...], tuple[Rule, ...]]:
    """Parse an iterable of rules, or a mapping by name, into the names and the rules.

    A rule without a name is its own name. `description` names the rules in the `LimitError`
    for more than `max_count` of them.
    """
    if isinstance(rules, (Rule, str)) or not isinstance(rules, Iterable):
        raise InputError(
            f"rules must be a list of rules, or a mapping by name, not {quote_value(rules)}"
        )
    if isinstance(count := getattr(rules, "count", None), int):  # The size of a `BayesRules`.
        limits.require_within_limit(count, max_count, description, "Iterate over them instead.")
    if isinstance(rules, Mapping):
        raw_rules = [(rule, f"the rule {quote_value(name)}") for name, rule in rules.items()]
    else:
        numbered_rules = enumerate(islice(rules, max_count + 1), start=1)
        raw_rules = [(rule, f"rule {number} of the list") for number, rule in numbered_rules]
    limits.require_within_limit(
        len(raw_rules), max_count, description, "Pass the rules in batches."
    )
    if not raw_rules:
        raise InputError("there must be at least one rule")
    parsed_rules = tuple(problem.rule(rule, error_context) for rule, error_context in raw_rules)
    return tuple(rules) if isinstance(rules, Mapping) else parsed_rules, parsed_rules
