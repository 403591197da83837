"""The certificates of absolute continuity and of almost sure equality. They need no witness."""

import numpy as np

from finitedecision.arithmetic.formatting import (
    format_exact_number,
    format_exact_numbers,
    format_label_text,
)
from finitedecision.arithmetic.types import BoolArray, Label
from finitedecision.containers.base import Evidence
from finitedecision.errors import UnsupportedError
from finitedecision.problem.linear_certificate import encode_linear_model
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.polytope import PolytopePrior
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.rules.finite import Rule


def _encode_prior(model: Model | PolynomialModel, prior: Prior) -> object:
    if not isinstance(prior, Distribution):
        if isinstance(prior, PolytopePrior) and not prior.has_density:
            raise UnsupportedError(
                "null sets have a certificate for a prior with a density component or a mapping "
                f"of points, not for {prior.inline()}"
            )
        return "density"
    weights = format_exact_numbers(prior.array)
    if isinstance(model, Model):
        return weights
    points = (model.parameters.read_coordinates(theta, "the prior") for theta in prior.labels)
    return {"points": [format_exact_numbers(x) for x in points], "weights": weights}


def build_continuity_evidence(
    model: Model | PolynomialModel, prior: Prior, outcome_mask: BoolArray
) -> Evidence:
    """Serialise the outcomes that are possible, but not in the support `outcome_mask` of P_π."""
    claim = {
        "kind": "absolute_continuity",
        "prior": _encode_prior(model, prior),
        "null_outcomes": np.flatnonzero(model.support_mask & ~outcome_mask).tolist(),
    }
    return encode_linear_model(model), claim, {}


def build_agreement_evidence(
    model: Model | PolynomialModel, a: Rule, b: Rule, prior: Prior | None, is_equal: bool
) -> Evidence:
    """Serialise the rules `a` and `b` over the union of their actions."""
    index_by_key: dict[Label, int] = {}

    def encode_entry(rule: Rule, outcome_index: int) -> object:
        pairs = [
            [
                index_by_key.setdefault(rule.actions.keys[i], len(index_by_key)),
                format_exact_number(p),
            ]
            for i, p in rule.get_mixture(outcome_index).items()
        ]
        return pairs if len(pairs) > 1 else pairs[0][0]

    entries_a, entries_b = ([encode_entry(rule, x) for x in range(len(rule))] for rule in (a, b))
    claim = {
        "kind": "agreement",
        "actions": list(map(format_label_text, index_by_key)),
        "a": entries_a,
        "b": entries_b,
        "prior": None if prior is None else _encode_prior(model, prior),
        "equal": is_equal,
    }
    return encode_linear_model(model), claim, {}
