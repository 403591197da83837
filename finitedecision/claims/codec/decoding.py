"""Decoding of priors, rules and targets from case-file data."""

import inspect
from annotationlib import Format
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeGuard, cast

from finitedecision import limits
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import is_number_text
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.claims.codec.floats import (
    is_float_mode,
    restore_float_prior,
    restore_float_rule,
)
from finitedecision.claims.codec.scalars import decode_entries, decode_keys, decode_label
from finitedecision.claims.validation import (
    Section,
    make_unknown_name_error,
    prefix_errors,
    require_keys,
)
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.polynomials.formulas import Formula
from finitedecision.problem.alignment import align_vector
from finitedecision.problem.functions import evaluate_function
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.priors import conjugate_priors  # noqa: F401 (fills the registry)
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.mixtures import Mixture
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule, linear_rule
from finitedecision.problem.rules.parsing import RuleLike
lazy from finitedecision.api.posterior import conjugate_prior

CONJUGATE_FAMILY = "conjugate"
"""The family of a model's own conjugate prior, whose keys are `n0` and `t0`."""

MIXTURE_FAMILY = "mixture"

MEAN_TARGET = "mean"
"""The target μ = E_θ[t(X)] of an exponential family."""


def has_family_key(data: object) -> TypeGuard[Section]:
    """Return whether `data` is a table such as `{ family = "beta", a = 1, b = 1 }`."""
    name = data.get("family") if isinstance(data, Mapping) else None
    return isinstance(name, str) and not is_number_text(name)


def _remove_mode_key(data: object) -> object:
    if isinstance(data, Mapping) and is_float_mode(data):
        return {key: value for key, value in data.items() if key != "exact"}
    return data


def _decode_family(data: Section, model: BaseModel | None, context: str) -> ContinuousPrior:
    name = str(data["family"]).lower()
    prior_type = ContinuousPrior.registry.get(name)
    if prior_type is None and name != CONJUGATE_FAMILY:
        choices = [*ContinuousPrior.registry, CONJUGATE_FAMILY, MIXTURE_FAMILY]
        raise InputError(f"{context}: {make_unknown_name_error('family', data['family'], choices)}")
    signature = inspect.signature(prior_type or conjugate_prior, annotation_format=Format.STRING)
    keys = {k: x.default is x.empty for k, x in signature.parameters.items() if k != "model"}
    require_keys(_remove_mode_key(data), context, ("family", *filter(keys.get, keys)), keys)
    arguments: dict[str, Any] = {key: data[key] for key in keys if key in data}
    raw_model: Any = model  # `conjugate_prior` rejects a model that has no conjugate family.
    with prefix_errors(context):
        prior = prior_type(**arguments) if prior_type else conjugate_prior(raw_model, **arguments)
    return prior.copy_with_mode(False) if is_float_mode(data) else prior


def _decode_mixture(data: Section, model: BaseModel | None, context: str) -> Mixture:
    require_keys(data, context, ("family", "weights", "components"))
    weights, components = data["weights"], data["components"]
    if not (
        isinstance(weights, list)
        and isinstance(components, list)
        and len(weights) == len(components)
    ):
        raise InputError(f"{context}: weights and components must be lists of the same length")
    priors = [
        _decode_raw_prior(item, model, f"component {index} of {context}")
        for index, item in enumerate(components)
    ]
    with prefix_errors(context):
        return Mixture(list(zip(weights, priors, strict=True)))


def decode_tuple_keys(data: object, context: str) -> object:
    """Replace each key such as "(0, 1/2)" by its tuple, if `data` is a mapping."""
    if not isinstance(data, Mapping):
        return data
    keys = [
        Formula(key, (), f"a key of {context}")()
        if str(key).startswith("(") and isinstance(key, str)
        else key
        for key in data
    ]
    if len(set(keys)) < len(keys):
        raise InputError(f"{context} names a point twice")
    return dict(zip(keys, data.values(), strict=True))


def _decode_raw_prior(data: object, model: BaseModel | None, context: str) -> object:
    """Decode `data` to an argument of `model.read_prior`."""
    prior = decode_distribution(data, model, context)
    if model is None or isinstance(model.parameters, Labels):
        return decode_entries(prior, model and model.parameters)
    if isinstance(prior, list):  # Independent priors on the factors of a product.
        return tuple(_decode_raw_prior(x, model, f"{context}[{i}]") for i, x in enumerate(prior))
    return decode_tuple_keys(prior, context)


def decode_distribution(data: object, model: BaseModel | None, context: str) -> object:
    """Decode a table with a `family`, or with `points` and `weights`. Pass other data through."""
    if isinstance(data, Mapping) and isinstance(data.get("points"), list):
        require_keys(_remove_mode_key(data), context, ("points", "weights"))
        points = Labels.from_input(list(map(decode_label, data["points"])), "point")
        weights = list(align_vector(data["weights"], points, context))
        if not is_float_mode(data):
            return dict(zip(points, weights, strict=True))
        with prefix_errors(context):
            return restore_float_prior(Distribution(weights, points), weights)
    if not has_family_key(data):
        return data
    is_mixture = str(data["family"]).lower() == MIXTURE_FAMILY
    return (_decode_mixture if is_mixture else _decode_family)(data, model, context)


def decode_prior(data: object, problem: Problem, context: str) -> Prior:
    """Decode a prior on the parameters of `problem`."""
    return bind_prior(_decode_raw_prior(data, problem.model, context), problem.model, context)


def bind_prior(raw_prior: object, model: BaseModel, context: str) -> Prior:
    """Validate `raw_prior` for `model`. A float-mode `Distribution` is not rounded again."""
    prior = model.read_generalized_prior(raw_prior, context)
    if isinstance(raw_prior, Distribution) and isinstance(prior, Distribution):
        is_float_prior = not (raw_prior.exact or model.force_exact)
        if is_float_prior and prior.labels == raw_prior.labels:
            return Distribution.from_array(prior.labels, raw_prior.array, "prior")
    return prior


def _find_formula_key(data: Mapping[object, object], problem: Problem) -> str | None:
    """Return the only key of `data`, if it introduces a formula and is not an outcome."""
    keys = (key for key in ("formula", "probability") if list(data) == [key])
    return next((key for key in keys if key not in (problem.outcomes or ())), None)


def _tabulate_rule_formula(key: str, text: object, problem: Problem, context: str) -> list[object]:
    """Evaluate a formula for the action at `x`, or for the probability of the action `a` at `x`."""
    outcomes, actions = problem.outcomes or Labels(()), problem.actions
    if not isinstance(text, str):
        raise InputError(f"{context}: {key} must be text, not {quote_value(text)}")
    value_count = len(outcomes) * (1 if key == "formula" else len(actions or ()))
    limits.require_within_limit(value_count, limits.DRAWS, f"values of the formula of {context}")
    if key == "formula":
        return list(evaluate_function(Formula(text, ("x",), context), context, outcomes))
    if actions is None:
        raise InputError(f"{context}: probability needs finitely many actions; use formula")
    formula = Formula(text, ("x", "a"), context)

    @cache  # `read_rule` parses each distinct object once.
    def make_mixture(*row: object) -> dict[object, object]:
        return {a: int(p) if p is True else p for a, p in zip(actions, row, strict=True) if p}

    rows = evaluate_function(lambda x: tuple(formula(x, a) for a in actions), context, outcomes)
    return [make_mixture(*row) for row in cast("list[tuple[object, ...]]", rows)]


def decode_rule(data: object, problem: Problem, context: str) -> Rule | LinearRule:
    """Decode a rule for `problem`."""

    def decode_choice(entry: object) -> object:
        if problem.actions is None:
            return decode_tuple_keys(decode_label(entry), context)
        return decode_entries(decode_label(entry), problem.actions)

    if isinstance(data, (Mapping, list)) and problem.outcomes is None:
        description = f"{context}, which is linear in this model,"
        arguments: Any = require_keys(
            _remove_mode_key(data), description, ("slope",), ("intercept",)
        )
        with prefix_errors(context):
            line = linear_rule(**arguments).line
        data = LinearRule(line.copy_with_mode(False) if is_float_mode(data) else line)
    elif isinstance(data, Mapping) and (key := _find_formula_key(data, problem)):
        data = _tabulate_rule_formula(key, data[key], problem, context)
    elif isinstance(data, list):
        data = list(map(decode_choice, data))
    elif isinstance(data, Mapping):
        if is_float_mode(data) and isinstance(entries := data.get("actions"), list):
            require_keys(data, context, ("actions", "exact"))
            rule = problem.rule(list(map(decode_choice, entries)), context)
            data = restore_float_rule(rule, entries)
        else:
            data = {x: decode_choice(e) for x, e in decode_keys(data, problem.outcomes).items()}
    return problem.rule(cast(RuleLike, data), context)


def decode_polynomial(data: object, context: str) -> Polynomial | None:
    """Decode `{ polynomial = [c0, c1, …] }`, in ascending powers. Return None for other data."""
    coefficients = data.get("polynomial") if isinstance(data, Mapping) else None
    if not isinstance(coefficients, list):
        return None
    require_keys(data, context, ("polynomial",))
    limits.require_within_limit(
        len(coefficients) - 1, 4 * limits.DEGREE, f"the degree of {context}"
    )
    if not coefficients:
        raise InputError(f"{context}: a polynomial needs at least one coefficient")
    return Polynomial(coefficients)


def decode_parameter_function(data: object, model: BaseModel, context: str) -> object:
    """Decode a function of θ: a constant, values by parameter, a polynomial or a formula."""
    if isinstance(data, str) and data == MEAN_TARGET and hasattr(model, "compute_mean"):
        return model.compute_mean
    if isinstance(data, str) and not is_number_text(data):
        return Formula(data, ("theta",), context)
    polynomial = decode_polynomial(data, context)
    return decode_entries(data, model.parameters) if polynomial is None else polynomial
