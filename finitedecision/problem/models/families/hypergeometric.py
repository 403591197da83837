"""The hypergeometric family."""

import math
from dataclasses import dataclass

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.problem.models.base import Family
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.likelihoods import check_likelihood_size, read_draw_count


@dataclass(frozen=True)
class Hypergeometric(Family):
    """The number of marked items in `draws` draws without replacement from `population` items."""

    population: int
    draws: int

    name = "hypergeometric"


def hypergeometric(population: int, draws: int) -> Model:
    """Return the model of the number of marked items in a sample without replacement.

    Parameters
    ----------
    population : int
        The number of items. The parameter θ, from 0 to `population`, is the number of marked ones.
    draws : int
        The sample size.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If an argument is not a non-negative integer, or `draws` exceeds `population`.
    LimitError
        If the likelihood has too many entries or digits.

    Examples
    --------
    >>> hypergeometric(4, 2).distribution(2)
    Distribution({0: 1/6, 1: 2/3, 2: 1/6})
    """
    population = read_draw_count(population, "the population")
    draws = read_draw_count(draws, "draws")
    if draws > population:
        raise InputError(f"cannot take {draws} draws from a population of {population}")
    entry_digits = min(draws * math.log10(population + 1), 0.3 * population)
    check_likelihood_size(population + 1, draws + 1, entry_digits)
    pascal_triangle = np.zeros((population + 1, draws + 1), dtype=object)
    pascal_triangle[:, 0] = 1
    for row in range(population):
        pascal_triangle[row + 1, 1:] = pascal_triangle[row, 1:] + pascal_triangle[row, :-1]
    return Model.from_matrix(
        Matrix(pascal_triangle * pascal_triangle[::-1, ::-1]).normalize_rows(),
        Labels(range(population + 1), "parameter"),
        Labels(range(draws + 1), "outcome"),
        family=Hypergeometric(population, draws),
    )
