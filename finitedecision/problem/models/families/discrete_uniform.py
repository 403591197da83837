"""The discrete uniform family."""

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_integer
from finitedecision.arithmetic.types import VectorLike
from finitedecision.containers.labels import Labels
from finitedecision.problem.models.base import Family
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.likelihoods import check_likelihood_size


class DiscreteUniform(Family):
    """One uniform draw from 1, …, θ."""

    name = "discrete_uniform"


def discrete_uniform(sizes: VectorLike) -> Model:
    """Return the model of one uniform draw from 1, …, θ.

    Parameters
    ----------
    sizes : sequence of int
        The parameters θ.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If `sizes` does not consist of distinct positive integers.
    LimitError
        If the likelihood has too many entries.

    Examples
    --------
    >>> discrete_uniform([2, 3]).distribution(2)
    Distribution({1: 1/2, 2: 1/2, 3: 0})
    """
    labels = Labels.from_input(sizes, "parameter")
    thetas = [read_integer(size, "a size", minimum=1, limit=limits.CELLS) for size in labels]
    check_likelihood_size(len(thetas), max(thetas), 1)
    support_mask = np.arange(max(thetas)) < np.array(thetas)[:, None]
    return Model.from_matrix(
        Matrix(support_mask.astype(int).astype(object)).normalize_rows(),
        Labels.from_input(thetas, "parameter"),
        Labels(range(1, max(thetas) + 1), "outcome"),
        family=DiscreteUniform(),
    )
