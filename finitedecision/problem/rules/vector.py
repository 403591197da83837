"""Rules whose actions are tuples of numbers."""

from collections.abc import Sequence
from functools import cached_property

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.formatting import format_exact_numbers, quote_value
from finitedecision.arithmetic.parsing import is_computed_float, read_number
from finitedecision.arithmetic.types import Number
from finitedecision.containers.labels import Labels
from finitedecision.containers.vectors import Vector
from finitedecision.problem.alignment import align_vector, is_labelled
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import list_rule_entries, read_rule


class VectorRule(Rule):
    """A rule whose actions are tuples of numbers."""

    @staticmethod
    def from_vectors(outcomes: Labels, vectors: Sequence[tuple[Number, ...]]) -> VectorRule:
        """Create the rule that takes the action `vectors[i]` at the outcome with index i."""
        indices: dict[tuple[Number, ...], int] = {}
        action_indices = [indices.setdefault(vector, len(indices)) for vector in vectors]
        return VectorRule(outcomes, Labels(indices, "action"), action_indices)

    def encode_actions(self) -> Sequence[object]:
        return [format_exact_numbers(action) for action in self.actions]

    @cached_property
    def exact(self) -> bool:
        coordinates = (coordinate for action in self.actions for coordinate in action)
        return super().exact and not any(map(is_computed_float, coordinates))


def read_vector_rule(
    rule: object, outcomes: Labels, coordinates: Labels, force_exact: bool, context: str
) -> Rule:
    """Read a rule that takes a number for each of `coordinates`. Nested tuples are flattened."""
    if (
        isinstance(rule, VectorRule)
        and rule.outcomes is outcomes
        and len(rule.actions[0]) == len(coordinates)
    ):
        return rule

    def read_point(action: object) -> tuple[Number, ...]:
        location = f"{context}, in the action {quote_value(action)}"
        cells = align_vector(
            flatten_value(action) if type(action) is tuple else action, coordinates, location
        )
        return tuple(read_number(cell, location, force_exact=force_exact) for cell in cells)

    def read_entry(entry: object) -> object:
        if not is_labelled(entry) or (isinstance(entry, Vector) and entry.labels.is_default):
            return read_point(entry)
        return {read_point(action): probability for action, probability in entry.items()}

    entries = list(map(read_entry, list_rule_entries(rule, outcomes, None, context)))
    base_rule = read_rule(entries, outcomes, None, force_exact=force_exact, context=context)
    return VectorRule(outcomes, base_rule.actions, base_rule.action_indices, base_rule.mixtures)
