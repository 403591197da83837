"""The [model] section of a case file. The keys of a family are the arguments of its factory."""

from collections.abc import Callable, Mapping
from typing import Any

from finitedecision.claims.codec.case_encoder import encode_case_data, encode_distribution
from finitedecision.claims.codec.decoding import decode_distribution
from finitedecision.claims.codec.floats import encode_float_likelihood, restore_float_model
from finitedecision.claims.codec.scalars import decode_entries, encode_label, encode_number
from finitedecision.claims.codec.spaces import encode_space
from finitedecision.claims.validation import (
    Section,
    make_unknown_name_error,
    parse_boolean,
    require_keys,
)
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.polynomials.printing import FormulaPrinter
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.problem.alignment import align_vector
from finitedecision.problem.builders import garble, iid, product
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.composite import ProductModel
from finitedecision.problem.models.exponential_sample import ExponentialSample
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.models.registry import load_factories
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.spaces import is_continuous_space
from finitedecision.serialization.factories import find_factory, list_arguments
from finitedecision.serialization.formulas import decode_formula
from finitedecision.serialization.inline_tables import (
    decode_labels,
    encode_labels,
    encode_matrix,
    require_inline_table,
)
from finitedecision.serialization.table_loader import FILE_OPTIONS, TableLoader

_COMBINATORS: dict[str, Callable[..., BaseModel]] = {f.__name__: f for f in (iid, product, garble)}
_OPERAND_KEYS = ("model", "a", "b")
"""The arguments of a combinator that are models."""

_PARAMETER_ARGUMENTS = ("parameters", "thetas", "sizes")
"""The names that a factory may have for the key `parameters`."""

_LIKELIHOOD_OPTIONS = ("parameters", "outcomes", "exact", "normalize", *FILE_OPTIONS)


def _decode_option(key: str, data: object, context: str) -> object:
    if key in ("exact", "normalize", "shared_parameter"):
        return parse_boolean(data, f"[{context}]: {key}")
    return decode_labels(data, key) if key in ("parameters", "outcomes") else data


def _decode_likelihood(data: object, loader: TableLoader, context: str) -> Model:
    if isinstance(data, dict) and "likelihood" not in data:
        factories = (load_factories() | _COMBINATORS).values()
        family_keys = [key for factory in factories for key in list_arguments(factory)[0]]
        keys = ("likelihood", "formula", "family", *_LIKELIHOOD_OPTIONS, *family_keys)
        require_keys(data, f"[{context}]", (), keys)
        raise InputError(f"[{context}] needs the key 'likelihood', 'formula' or 'family'")
    section = require_keys(data, f"[{context}]", ("likelihood",), ("family", *_LIKELIHOOD_OPTIONS))
    options: dict[str, Any] = {key: _decode_option(key, section[key], context) for key in section}
    likelihood = options.pop("likelihood")
    if is_continuous_space(options.get("parameters")):
        raise InputError(f"[{context}] has a continuous Θ, so it needs 'formula', not 'likelihood'")
    if isinstance(likelihood, str):
        return loader.load_model(likelihood, options)
    require_inline_table(section, "likelihood", "the likelihood", options.get("parameters"))
    model = Model(likelihood, **options)
    return restore_float_model(model, likelihood) if options.get("exact") is False else model


def _decode_formula_model(data: Section, context: str) -> BaseModel:
    require_keys(
        data, f"[{context}]", ("formula", "parameters"), ("outcomes", "exact", "normalize")
    )
    options: dict[str, Any] = {key: _decode_option(key, data[key], context) for key in data}
    likelihood, options["outcomes"] = decode_formula(
        options.pop("formula"), options.get("outcomes"), "outcome", "x", "the likelihood"
    )
    model: BaseModel = Model(likelihood, **options)
    return model


def _label_by_outcome(arguments: dict[str, object]) -> None:
    """Move the labels of `outcomes` into the arguments `statistic` and `base`."""
    labels = Labels.from_input(arguments.pop("outcomes"), "outcome")
    values = align_vector(decode_entries(arguments["statistic"], labels), labels, "the statistic")
    arguments["statistic"] = dict(zip(labels, values, strict=True))
    arguments["base"] = decode_entries(arguments["base"], labels)


def _decode_family(section: Section, loader: TableLoader, context: str) -> BaseModel:
    factories = load_factories() | _COMBINATORS
    factory = find_factory(section["family"], factories)
    if factory is None:
        raise make_unknown_name_error("family", section["family"], factories)
    required_names, optional_names = list_arguments(factory)
    all_names = required_names + optional_names
    keys = {n: "parameters" if n in _PARAMETER_ARGUMENTS else n for n in all_names}
    if "parameters" not in section:  # The factory's own name for the parameters is accepted too.
        section = {keys.get(key, key): data for key, data in section.items()}
    label_keys = ["outcomes"] if {"statistic", "base"} <= keys.keys() else []
    required_keys = ["family", *(keys[name] for name in required_names)]
    optional_keys = [keys[name] for name in optional_names] + label_keys
    require_keys(section, f"[{context}]", required_keys, optional_keys)
    names_by_key = {key: name for name, key in keys.items()}
    arguments: dict[str, object] = {}
    for key, data in section.items():
        if factory not in _COMBINATORS.values():
            data = decode_distribution(data, None, f"the {key}")
        elif key in _OPERAND_KEYS:
            data = decode_model(data, loader, f"{context}.{key}")
        if key != "family":
            arguments[names_by_key.get(key, key)] = _decode_option(key, data, context)
    if label_keys and "outcomes" in arguments:
        _label_by_outcome(arguments)
    return factory(**arguments)


def decode_model(data: object, loader: TableLoader, context: str = "model") -> BaseModel:
    """Return the model that the section `data` defines."""
    keys = [k for k in ("family", "likelihood", "formula") if isinstance(data, dict) and k in data]
    if len(keys) > 1:
        raise InputError(f"[{context}] has both {keys[0]!r} and {keys[1]!r}: give only one")
    if isinstance(data, dict) and "family" in data:
        return _decode_family(data, loader, context)
    if isinstance(data, dict) and "formula" in data:
        return _decode_formula_model(data, context)
    return _decode_likelihood(data, loader, context)


def _encode_argument(value: object) -> object:
    if isinstance(value, Mapping):  # The values by outcome, whose labels are saved separately.
        return [
            list(map(encode_number, x)) if isinstance(x, tuple) else encode_number(x)
            for x in value.values()
        ]
    return (
        encode_distribution(value) if isinstance(value, Distribution) else encode_case_data(value)
    )


def _encode_formula_model(model: PolynomialModel) -> dict[str, object]:
    space, likelihood = model.parameters, model.polynomial_likelihood
    printer = FormulaPrinter(space.cell, space.convert_coordinates)
    formulas = [
        printer.format_formula([(space.cell, RationalFunction(p, likelihood.denominator))])
        for p in likelihood.numerators
    ]
    labels = encode_labels(outcomes=model.outcomes)
    return {"parameters": encode_space(space), **labels, "formula": formulas}


def encode_model(model: BaseModel) -> dict[str, object]:
    """Return the section for `model`: its family if that restores it, or else its likelihood."""
    mode_entry = {"exact": model.exact} if model.force_exact or not model.exact else {}
    if isinstance(model, ProductModel):
        a, b = (encode_model(factor.match_mode(model)) for factor in model.models)
        return {"family": "product", "shared_parameter": False, "a": a, "b": b}
    if isinstance(model, ExponentialSample):
        return {"family": "iid", "model": encode_model(model.draw), "n": model.n}
    family = model.family
    required_keys, optional_keys = (
        list_arguments(load_factories()[family.name]) if family else ([], [])
    )
    if family is None or (mode_entry and "exact" not in optional_keys):
        if isinstance(model, PolynomialModel):
            return mode_entry | _encode_formula_model(model)
        assert isinstance(model, Model)
        rows = (encode_matrix if model.exact else encode_float_likelihood)(model.matrix)
        labels = encode_labels(parameters=model.parameters, outcomes=model.outcomes)
        return {**mode_entry, **labels, "likelihood": rows}
    section = {key: _encode_argument(value) for key, value in family.to_dict().items()}
    if any(isinstance(value, Mapping) for value in family.arguments.values()):
        section |= encode_labels(outcomes=model.outcomes)
    if isinstance(model, Model) and {*required_keys, *optional_keys} & {*_PARAMETER_ARGUMENTS}:
        is_count = model.parameters.is_default and "parameters" in required_keys
        parameters = list(map(encode_label, model.parameters))
        section["parameters"] = len(parameters) if is_count else parameters
    elif isinstance(model, PolynomialModel) and family is not model:
        section["parameters"] = encode_space(model.parameters)
    return section | mode_entry
