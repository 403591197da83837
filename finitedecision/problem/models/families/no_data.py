"""The uninformative family."""

from typing import overload

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.types import LabelsLike
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import get_ring
from finitedecision.problem.models.base import Family
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import ExplicitModel, PolynomialModel
from finitedecision.problem.spaces import PolytopeSpace, is_continuous_space, read_space


class NoData(Family):
    """One outcome, which has probability 1 under every parameter."""

    name = "no_data"


@overload
def no_data(parameters: Interval | PolytopeSpace) -> PolynomialModel: ...  # type: ignore[overload-overlap]
@overload
def no_data(parameters: int | LabelsLike) -> Model: ...
@track_precision
def no_data(parameters: int | LabelsLike | PolytopeSpace) -> Model | PolynomialModel:
    """Return the uninformative model, whose only outcome is 0.

    Parameters
    ----------
    parameters : int, sequence, Interval, Box or Simplex
        The labels of the parameters, their number, or a continuous Θ.

    Returns
    -------
    Model or ContinuousModel

    Raises
    ------
    InputError
        If there are no parameters, or two labels are equal.

    Examples
    --------
    >>> no_data(["rain", "sun"]).outcomes
    (0,)
    """
    outcomes = Labels.from_count(1, "outcome")
    if is_continuous_space(parameters):
        space = read_space(parameters, force_exact=False)
        space.require_dimension_within_limit()
        likelihood = PolynomialLikelihood.from_polynomials([get_ring(space.dimension).constant(1)])
        return ExplicitModel(space, outcomes, likelihood, "No data", NoData(), exact=space.exact)
    if isinstance(parameters, (int, np.integer)) and not isinstance(parameters, bool):
        labels = Labels(
            Labels.from_input(range(parameters), "parameter"), "parameter", is_default=True
        )
    else:
        labels = Labels.from_input(parameters, "parameter")
    matrix = Matrix(make_constant_array((len(labels), 1), 1, True))
    return Model.from_matrix(matrix, labels, outcomes, family=NoData())
