"""Bit-for-bit round trips of float-mode values.

Parsing rounds a float to a nearby simple fraction, and normalizes a distribution, which would
change saved values. So a table with `exact = false` is first parsed normally, for validation, and
its decimals are then restored as they were written.
"""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import parse_number
from finitedecision.arithmetic.scalars import convert_to_array, convert_to_float
from finitedecision.arithmetic.types import FloatArray, Number, NumberArray
from finitedecision.claims.codec.scalars import decode_keys, decode_label, encode_probabilities
from finitedecision.containers.labels import Labels
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.rules.finite import Rule

SUM_TOLERANCE = 1e-12
"""The largest deviation from 1 of a sum of probabilities that is attributed to rounding."""

_MIN_NORMAL_FLOAT = float(np.finfo(float).tiny)


def is_float_mode(data: object) -> bool:
    """Return whether `data` is a table with `exact = false`."""
    return isinstance(data, Mapping) and data.get("exact") is False


def _find_underflows(matrix: Matrix) -> list[list[int]]:
    """Return the row and column of each positive entry below the smallest normal float."""
    return list(np.argwhere(matrix.support & (matrix.numerators < _MIN_NORMAL_FLOAT)).tolist())


def encode_float_likelihood(matrix: Matrix) -> list[list[object]]:
    """Encode the rows of `matrix`. An entry that underflows is computed from its logarithm."""
    rows = list(map(encode_probabilities, matrix.numerators.tolist()))
    for i, j in _find_underflows(matrix):
        exponent = -matrix.logs[i, j] / math.log(10)
        limits.require_within_limit(exponent, limits.EXPONENT, "the size of an exponent")
        rows[i][j] = Decimal(matrix.logs[i, j]).exp()
    return rows


def _parse_raw_number(data: object) -> Number:
    """Parse a decimal as a float, and an integer or a fraction exactly."""
    if isinstance(data, (float, Decimal)):
        return convert_to_float(data)
    number: Number = parse_number(data)
    return convert_to_float(number) if isinstance(data, str) and re.search("[.e]", data) else number


def _restore_probabilities(fallback: NumberArray, raw_values: Sequence[object]) -> FloatArray:
    """Return `raw_values` as floats if they sum to 1 within `SUM_TOLERANCE`, else `fallback`."""
    floats = convert_to_array(map(_parse_raw_number, raw_values), False)
    return floats if abs(floats.sum() - 1) < SUM_TOLERANCE else convert_to_array(fallback, False)


def restore_float_model(model: Model, rows: object) -> Model:
    """Return `model` with the unrounded entries of `rows`, from which it was parsed."""
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        return model
    matrix = Matrix(np.stack(list(map(_restore_probabilities, model.matrix.numerators, rows))))
    logs = matrix.logs.copy()
    for i, j in _find_underflows(matrix):
        if isinstance(rows[i][j], Decimal) and matrix.get_entry(i, j) == convert_to_float(
            rows[i][j]
        ):
            logs[i, j] = rows[i][j].ln()
    return Model.from_matrix(Matrix(matrix.numerators, logs=logs), model.parameters, model.outcomes)


def restore_float_prior(prior: Distribution, weights: Sequence[object]) -> Distribution:
    """Return `prior` with the unrounded `weights`, which are in the order of its labels."""
    probabilities = _restore_probabilities(prior.array, weights)
    return Distribution.from_array(prior.labels, probabilities, "prior")


def restore_float_rule(rule: Rule, entries: Sequence[object]) -> Rule:
    """Return `rule` with the unrounded numbers of `entries`, from which it was parsed."""
    is_real = rule.has_real_actions
    real_actions: dict[Number, int] = {}

    def get_action_index(action: object) -> int:
        if is_real:
            return real_actions.setdefault(_parse_raw_number(action), len(real_actions))
        return rule.actions.get_index(action)

    mixtures = {}
    for outcome, entry in enumerate(map(decode_label, entries)):
        mixture = decode_keys(entry, rule.actions) if isinstance(entry, Mapping) else {entry: 1}
        mixtures[outcome] = {get_action_index(a): _parse_raw_number(p) for a, p in mixture.items()}
    actions = Labels(real_actions, "action") if is_real else rule.actions
    indices = rule.action_indices
    return type(rule)(rule.outcomes, actions, indices, mixtures, has_real_actions=is_real)
