"""Encoding as case-file data, which the functions of `decoding` restore."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from numbers import Rational

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.formatting import format_label_text, quote_value
from finitedecision.arithmetic.parsing import parse_number
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.types import Number
from finitedecision.claims.codec.decoding import CONJUGATE_FAMILY, MIXTURE_FAMILY
from finitedecision.claims.codec.encoder import Encoder
from finitedecision.claims.codec.floats import is_float_mode
from finitedecision.claims.codec.scalars import (
    encode_key,
    encode_label,
    encode_number,
    encode_probabilities,
    encode_unrounded_numbers,
)
from finitedecision.claims.codec.spaces import encode_space
from finitedecision.containers.regions import Interval
from finitedecision.errors import InputError
from finitedecision.polynomials.formulas import Formula
from finitedecision.problem.alignment import is_labelled
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.mixtures import Mixture
from finitedecision.problem.priors.polytope import PolytopePrior
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.spaces import ProductSpace


def _encode_real_action(action: Number | tuple[Number, ...]) -> object:
    return list(map(encode_number, action)) if isinstance(action, tuple) else encode_number(action)


@dataclass(frozen=True)
class _CaseEncoder(Encoder[object]):
    depth: int = 0

    def encode(self, value: object) -> object:
        limits.require_within_limit(self.depth, limits.NESTING, "levels of nesting")
        if isinstance(value, (np.ndarray, np.generic)):
            value = value.tolist()
        if isinstance(value, (bool, date, Decimal, str)) or is_float_mode(value):
            return value
        if isinstance(value, (Rational, float)):
            return encode_number(parse_number(value))
        if isinstance(value, PolytopePrior):
            return encode_distribution(value)
        if isinstance(value, (Interval, ProductSpace)):
            return encode_space(value)
        if isinstance(value, Formula):
            return value.text
        if isinstance(value, Polynomial):
            return {"polynomial": encode_case_data(value.coefficients)}
        return super().encode(list(value) if isinstance(value, (set, frozenset, range)) else value)

    def _get_family_name(self, prior: ContinuousPrior) -> str:
        return getattr(prior, "kind", CONJUGATE_FAMILY)

    def _encode_nested_value(self, value: object) -> object:
        return _CaseEncoder(self.depth + 1).encode(value)

    def _encode_arguments(self, arguments: Mapping[str, object], exact: bool) -> dict[str, object]:
        data = {
            k: v if isinstance(v, bool) else encode_unrounded_numbers(v)
            for k, v in arguments.items()
        }
        return data if exact else data | {"exact": False}

    def _encode_rule(self, rule: Rule) -> object:
        actions = None if rule.has_real_actions else rule.actions
        entries: list[object] = []
        for choice in rule:
            if isinstance(choice, dict):
                keys = (encode_key(action, actions) for action in choice)
                entries.append(dict(zip(keys, encode_probabilities(choice.values()), strict=True)))
            else:
                entries.append(
                    _encode_real_action(choice) if actions is None else encode_label(choice)
                )
        return entries if rule.exact else {"actions": entries, "exact": False}

    def _encode_other_value(self, value: object) -> object:
        if is_labelled(value):
            return self._encode_items(value.items())
        raise InputError(f"a claim is data, and cannot contain {quote_value(value)}")


encode_case_data = _CaseEncoder().encode
"""Encode a claim, or any value in one: a number, a rule, a prior, a polynomial or a collection."""


def encode_distribution(prior: object) -> object:
    """Encode a continuous prior, or a finite one together with its points."""
    if isinstance(prior, Mixture):
        weights, components = zip(*prior.components, strict=True)
        data = {
            "weights": encode_probabilities(weights),
            "components": encode_distribution(components),
        }
        return {"family": MIXTURE_FAMILY, **data}
    if isinstance(prior, PolytopePrior):
        if prior.definition is None:
            raise InputError(
                f"a case file cannot store the derived distribution {prior.inline()}: store the "
                "prior that it was computed from"
            )
        return encode_distribution(prior.definition)
    if isinstance(prior, tuple):
        return list(map(encode_distribution, prior))
    if is_labelled(prior) and not isinstance(prior, Distribution):
        prior = Distribution(dict(prior.items()))
    if not isinstance(prior, Distribution):
        return encode_case_data(prior)
    masses = encode_probabilities(prior)
    if prior.exact and not any(isinstance(point, (tuple, float)) for point in prior.labels):
        return dict(zip(map(format_label_text, prior.labels), masses, strict=True))
    data = {"points": list(map(encode_label, prior.labels)), "weights": masses}
    return data if prior.exact else data | {"exact": False}
