"""The traversal of rules, priors, mappings and sequences that all output formats share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.claims.codec.scalars import encode_key
from finitedecision.containers.vectors import Vector
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule

type Data[T] = T | str | list[Data[T]] | dict[str, Data[T]]
"""Nested lists and dictionaries of text and of scalars of type `T`."""


class Encoder[T](ABC):
    """Converts values to nested data. A subclass defines the notation of its format."""

    def encode(self, value: object) -> Data[T]:
        """Encode `value`. An override handles its own types first, then calls this method."""
        match value:
            case Rule():
                return self._encode_rule(value)
            case LinearRule():
                arguments = {"slope": value.slope, "intercept": value.intercept}
                return self._encode_arguments(arguments, value.exact)
            case ContinuousPrior():
                family = self._get_family_name(value)
                return {"family": family, **self._encode_arguments(value.arguments, value.exact)}
            case Vector() | Mapping():
                return self._encode_items(value.items())
            case list() | tuple():
                return [self._encode_nested_value(item) for item in value]
        return self._encode_other_value(value)

    def _get_family_name(self, prior: ContinuousPrior) -> str:
        return type(prior).__name__.lower()

    def _encode_nested_value(self, value: object) -> Data[T]:
        return self.encode(value)

    def _encode_items(self, items: Iterable[tuple[object, object]]) -> dict[str, Data[T]]:
        return {encode_key(key): self._encode_nested_value(value) for key, value in items}

    def _encode_arguments(self, arguments: Mapping[str, object], exact: bool) -> dict[str, Data[T]]:
        """Encode the numeric `arguments` of a prior or a linear rule."""
        return self._encode_items(arguments.items())

    def _encode_rule(self, rule: Rule) -> Data[T]:
        """Encode the action or the mixture of `rule` at each outcome."""
        encode_action = self.encode if rule.has_real_actions else format_label_text
        return [self.encode(e) if isinstance(e, dict) else encode_action(e) for e in rule]

    @abstractmethod
    def _encode_other_value(self, value: object) -> Data[T]:
        """Encode a `value` for which the format has no notation, or raise `InputError`."""
