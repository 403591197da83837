"""Models that are built from other models."""

from typing import overload

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_flag
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.tolerances import SMALLEST_FLOAT
from finitedecision.arithmetic.types import LabelsLike, TableLike
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.alignment import align_table, align_vector, describe_row
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.composite import (
    ProductModel,
    build_garbling,
    build_shared_product,
)
from finitedecision.problem.models.continuous import ContinuousModel
from finitedecision.problem.models.exponential_sample import ExponentialSample
from finitedecision.problem.models.families.exponential_family import ExponentialFamily
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.likelihoods import (
    check_likelihood_size,
    multiply_independent_rows,
    multiply_labels,
    read_draw_count,
)
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.probabilities import read_probabilities
from finitedecision.problem.problem import Problem, get_model


def get_finite_model(subject: object) -> Model:
    """Return the model of `subject`, a model or a problem, which must have a finite Θ."""
    model = get_model(subject)
    if isinstance(model, ContinuousModel):
        raise UnsupportedError(
            f"this requires a finite Θ, but Θ = {model.parameters}: {model.finite_remedy}"
        )
    assert isinstance(model, Model)
    return model


def align_models(a: object, b: object) -> tuple[Model, Model]:
    """Return the models of `a` and `b` in one mode, with the parameters in the order of `a`."""
    model_a, model_b = get_finite_model(a), get_finite_model(b)
    model_a, model_b = model_a.match_mode(model_b), model_b.match_mode(model_a)
    row_by_parameter = {label: row for row, label in enumerate(model_b.parameters)}
    rows = align_vector(row_by_parameter, model_a.parameters, "the second model")
    matrix = model_b.matrix.select_rows(np.array(rows))
    model = Model.from_matrix(
        matrix, model_a.parameters, model_b.outcomes, model_b.force_exact, model_b.family
    )
    return model_a, model.attach_precision(model_b)


def _get_composable_model(subject: object) -> Model | PolynomialModel:
    """Return the model of `subject`, which must be finite or have a polynomial likelihood."""
    model = get_model(subject)
    return model if isinstance(model, PolynomialModel) else get_finite_model(model)


def _build_joint_model(models: list[Model], template: Model) -> Model:
    """Return the model of one independent observation from each of the aligned `models`."""
    ones = Matrix(make_constant_array((len(template.parameters), 1), 1, template.exact))
    matrix = multiply_independent_rows([ones, *(model.matrix for model in models)])
    outcomes = multiply_labels([model.outcomes for model in models], "outcome")
    force_exact = any(model.force_exact for model in (template, *models))
    return Model.from_matrix(matrix, template.parameters, outcomes, force_exact)


def _build_separate_model(a: Model, b: Model) -> Model:
    """Return the model of independent observations from `a` and `b`, with Θ = Θ_a × Θ_b."""
    a, b = a.match_mode(b), b.match_mode(a)
    row_count = len(a.parameters) * len(b.parameters)
    check_likelihood_size(row_count, len(a.outcomes) * len(b.outcomes), 1)
    i, j = np.divmod(np.arange(row_count), len(b.parameters))
    matrix = multiply_independent_rows([a.matrix.select_rows(i), b.matrix.select_rows(j)])
    parameters = multiply_labels([a.parameters, b.parameters], "parameter")
    outcomes = multiply_labels([a.outcomes, b.outcomes], "outcome")
    return Model.from_matrix(matrix, parameters, outcomes, a.force_exact or b.force_exact)


type _Subject[M: BaseModel] = M | Problem[M]


@overload
def product(a: _Subject[Model], b: _Subject[Model], *, shared_parameter: bool = True) -> Model: ...
@overload
def product(
    a: _Subject[PolynomialModel], b: _Subject[PolynomialModel], *, shared_parameter: bool = True
) -> PolynomialModel: ...
@track_precision
def product(a: object, b: object, *, shared_parameter: bool = True) -> Model | PolynomialModel:
    """Return the model of two independent observations.

    Parameters
    ----------
    a, b : Model, ContinuousModel or Problem
        Two finite models, or two models whose likelihoods are polynomials in θ.
    shared_parameter : bool, default True
        Whether the models have one θ; their parameters must then be the same, in any order.
        Otherwise θ = (θ_a, θ_b) ranges over the product of the two parameter spaces.

    Returns
    -------
    Model or ContinuousModel
        Its outcomes are pairs. Shared parameters are in the order of `a`.

    Raises
    ------
    InputError
        If the parameter is shared and the parameter spaces differ.
    UnsupportedError
        If only one parameter space is finite, or a likelihood is not polynomial.
    LimitError
        If the likelihood has too many entries or digits.

    Examples
    --------
    >>> import finitedecision as fd
    >>> product(fd.binomial(1, ["1/2"]), fd.binomial(2, ["1/2"])).distribution("1/2")[1, 1]
    Fraction(1, 4)
    >>> product(fd.binomial(1), fd.binomial(2), shared_parameter=False).parameters
    [0, 1] × [0, 1]
    """
    is_shared = read_flag(shared_parameter, "shared_parameter")
    model_a, model_b = _get_composable_model(a), _get_composable_model(b)
    if isinstance(model_a, PolynomialModel) and isinstance(model_b, PolynomialModel):
        if not is_shared:
            return ProductModel.from_models(model_a, model_b)
        if model_a.parameters != model_b.parameters:
            raise InputError(
                f"a has Θ = {model_a.parameters} and b has Θ = {model_b.parameters}: give both "
                "one parameter space, or pass shared_parameter=False"
            )
        return build_shared_product([model_a, model_b], model_a)
    if not is_shared:
        return _build_separate_model(get_finite_model(a), get_finite_model(b))
    model_a, model_b = align_models(a, b)
    return _build_joint_model([model_a, model_b], model_a)


@overload
def iid(model: _Subject[Model], n: int) -> Model: ...
@overload
def iid(model: _Subject[PolynomialModel], n: int) -> PolynomialModel: ...
@overload
def iid(model: _Subject[ExponentialFamily], n: int) -> ExponentialFamily: ...
@track_precision
def iid(model: object, n: int) -> Model | PolynomialModel | ExponentialFamily:
    """Return the model of `n` independent draws from `model`.

    Parameters
    ----------
    model : Model, ContinuousModel or Problem
        The model of one draw.
    n : int
        The number of draws.

    Returns
    -------
    Model or ContinuousModel
        Its outcomes are tuples of length `n`.

    Raises
    ------
    InputError
        If `n` is not a non-negative integer.
    UnsupportedError
        If Θ is continuous, and `model` is neither polynomial nor an `exponential_family`.
    LimitError
        If the likelihood has too many entries or digits.

    Examples
    --------
    >>> import finitedecision as fd
    >>> iid(fd.binomial(1, ["1/3"]), 2).distribution("1/3")[1, 0]
    Fraction(2, 9)
    """
    if type(family := get_model(model)) is ExponentialFamily:
        return ExponentialSample.from_draw(family, read_draw_count(n))
    factor, draw_count = _get_composable_model(model), read_draw_count(n)
    if isinstance(factor, PolynomialModel):
        return build_shared_product([factor] * draw_count, factor)
    return _build_joint_model([factor] * draw_count, factor)


@overload
def garble(
    model: _Subject[Model], kernel: TableLike, outcomes: LabelsLike | None = None
) -> Model: ...
@overload
def garble(
    model: _Subject[PolynomialModel], kernel: TableLike, outcomes: LabelsLike | None = None
) -> PolynomialModel: ...
@track_precision
def garble(
    model: object, kernel: TableLike, outcomes: LabelsLike | None = None
) -> Model | PolynomialModel:
    """Return the garbling of `model` by a Markov kernel.

    Parameters
    ----------
    model : Model, ContinuousModel or Problem
        The model of x.
    kernel : table
        ``kernel[x][y]`` is the probability that the outcome x is reported as y.
    outcomes : sequence, optional
        The labels y. The default is the column labels of `kernel`, or 0, 1, … if it has none.

    Returns
    -------
    Model or ContinuousModel
        The model of y.

    Raises
    ------
    InputError
        If `kernel` does not have a probability vector for each outcome of `model`.
    UnsupportedError
        If Θ is continuous and the likelihood is not polynomial.

    Examples
    --------
    >>> import finitedecision as fd
    >>> garble(fd.binomial(1, [0, 1]), [[0.9, 0.1], [0.1, 0.9]]).distribution(1)
    Distribution({0: 1/10, 1: 9/10})
    """
    source_model = _get_composable_model(model)
    labels = None if outcomes is None else Labels.from_input(outcomes, "outcome")
    rows, columns, cells = align_table(
        kernel, "the kernel", source_model.outcomes, labels, ("outcome", "outcome"), fill_value=0
    )
    exact = (source_model.force_exact or None) if source_model.exact else False
    transitions = read_probabilities(
        cells, lambda i: describe_row("the kernel", rows[i]), columns, exact
    )
    source_model = source_model.match_mode(transitions)
    if isinstance(source_model, PolynomialModel):
        return build_garbling(source_model, transitions, columns)
    check_likelihood_size(len(source_model.parameters), len(columns), 1)
    matrix = source_model.matrix @ transitions
    if not matrix.exact:  # Clamp an underflowed positive probability to SMALLEST_FLOAT.
        support_mask = source_model.matrix.support.astype(float) @ transitions.support > 0
        matrix = Matrix(np.maximum(matrix.numerators, support_mask * SMALLEST_FLOAT))
    return Model.from_matrix(matrix, source_model.parameters, columns, source_model.force_exact)
