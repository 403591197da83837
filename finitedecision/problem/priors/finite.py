"""Distributions on finitely many labels: priors, posteriors and predictive distributions."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import accumulate
from typing import Any, cast

import numpy as np

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.denominators import sum_numbers
from finitedecision.arithmetic.float_formats import FLOAT64, FLOAT_FORMATS
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import is_computed_float, read_flag, read_number
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import (
    compare_numbers,
    convert_to_array,
    divide_arrays,
    is_exact,
)
from finitedecision.arithmetic.types import LabelsLike, Number, NumberArray, NumberLike, VectorLike
from finitedecision.containers.base import Displayable, Result
from finitedecision.containers.labels import Labels, is_numeric_key, list_labels
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError
from finitedecision.problem.alignment import Labelled, is_labelled, read_sequence
from finitedecision.problem.spaces import read_probability_vector
lazy from finitedecision.arithmetic.closed_forms import sum_exact


class Selection(Labels):
    """The modes, the medians or a credible set of a `Distribution`."""

    hangs_on_tolerance: bool = False
    """Whether these labels depend on a tie or a zero that exact input might not have."""

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (tuple(self), self.axis_name), vars(self)


class Distribution(Vector):
    """A probability distribution on finitely many labels.

    Parameters
    ----------
    weights : mapping, Series or sequence
        The probabilities.
    labels : sequence, optional
        The labels. The default is the keys of `weights`, or 0, 1, … if it has none.
    exact : bool, optional
        False selects float mode, and True reads computed floats at their binary value.
    normalize : bool, default False
        Whether to divide `weights` by their sum.

    Raises
    ------
    InputError
        If `weights` is not a probability vector, or does not match `labels`.

    Examples
    --------
    >>> import finitedecision as fd
    >>> prior = fd.Distribution({0: 1, "1/2": 2, 1: 1}, normalize=True)
    >>> prior.mean(), prior.variance()
    (Fraction(1, 2), Fraction(1, 8))
    """

    @track_precision
    def __init__(
        self,
        weights: VectorLike,
        labels: LabelsLike | None = None,
        *,
        exact: bool | None = None,
        normalize: bool = False,
    ) -> None:
        context = "the distribution"
        if is_labelled(weights):
            labels = list(list_labels(weights.keys())) if labels is None else labels
        else:
            weights = read_sequence(weights, context)
            labels = Labels.from_count(len(weights), "label") if labels is None else labels
        labels = Labels.from_input(labels, "label")
        normalize = read_flag(normalize, "normalize")
        array = read_probability_vector(weights, labels, context, exact, normalize)
        super().__init__(labels, array, "probability")

    @staticmethod
    def from_array(labels: Labels, array: NumberArray, name: str = "probability") -> Distribution:
        """Return the distribution with the probabilities `array`, without validation."""
        distribution = Distribution.__new__(Distribution)
        Vector.__init__(distribution, labels, array, name)
        return distribution

    @staticmethod
    def from_weights(labels: Labels, weights: NumberArray, name: str = "prior") -> Distribution:
        """Return the distribution proportional to `weights`, which are integers or floats."""
        return Distribution.from_array(labels, divide_arrays(weights, weights.sum()), name)

    @property
    def support(self) -> Labels:
        """The labels that have positive probability."""
        return self.labels.select_by_mask(self.array.astype(bool))

    def _read_label_values(self, keys: tuple[Any, ...] = ()) -> NumberArray:
        """Return the labels, or one coordinate of them that is `keys`, as an array of numbers."""
        keys = keys or self.labels.keys
        for label, key in zip(self.labels, keys, strict=True):
            if not is_numeric_key(key):
                raise InputError(
                    f"the {self.labels.axis_name} {quote_value(label)} is not a number"
                )
        if self.labels.force_exact:
            keys = tuple(map(Fraction, keys))
        return convert_to_array(keys, self.exact and not any(map(is_computed_float, keys)))

    def _compute_expectation(self, values: NumberArray) -> Number:
        terms = convert_to_array(self.array, is_exact(values)) * values
        return cast(Number, sum_exact(terms)) if is_exact(values) else sum_numbers(terms)

    def _compute_variance(self, values: NumberArray) -> Number:
        if is_exact(values):
            return self._compute_expectation(values**2) - self._compute_expectation(values) ** 2
        return self._compute_expectation((values - self._compute_expectation(values)) ** 2)

    def _summarize_labels(self, function: Callable[[NumberArray], Number], name: str) -> Any:
        """Apply `function` to the labels, or to each coordinate if they are tuples."""
        points = [flatten_value(key) for key in self.labels.keys if isinstance(key, tuple)]
        if len(points) < len(self) or len(set(map(len, points))) > 1:
            return function(self._read_label_values())
        values = [function(self._read_label_values(keys)) for keys in zip(*points, strict=True)]
        array = convert_to_array(values, not any(isinstance(value, float) for value in values))
        return Vector(Labels.from_count(len(values), "coordinate"), array, name)

    def mean(self) -> Number:
        """Return the mean of the labels, which are numbers. For tuples, it is a vector."""
        mean: Number = self._summarize_labels(self._compute_expectation, "mean")
        return mean

    def variance(self) -> Number:
        """Return the variance of the labels, which are numbers. For tuples, it is a vector."""
        variance: Number = self._summarize_labels(self._compute_variance, "variance")
        return variance

    def cdf(self, value: NumberLike) -> Number:
        """Return the probability of the labels that are at most `value`."""
        mask = self._read_label_values() <= read_number(value, "the value")
        return self._compute_expectation(convert_to_array(map(Fraction, mask.tolist()), self.exact))

    def _select_labels(self, indices: Iterable[int], has_float_tie: bool) -> Selection:
        """Return the labels at `indices`, flagged on `has_float_tie` or on possible underflow."""
        selection = Selection(self.labels.select_by_index(indices), self.labels.axis_name)
        vars(selection)["hangs_on_tolerance"] = has_float_tie or self.hangs_on_tolerance
        return selection

    def medians(self) -> Selection:
        """Return the labels that are medians, in ascending order."""
        order = np.argsort(self._read_label_values()).tolist()
        cdf = accumulate(self.array[order].tolist(), initial=0)
        signs = [compare_numbers(mass, Fraction(1, 2), self.precision.tolerance) for mass in cdf]
        indices = [index for k, index in enumerate(order) if signs[k] <= 0 <= signs[k + 1]]
        return self._select_labels(indices, not self.exact and len(indices) > 1)

    def modes(self) -> Selection:
        """Return the labels of maximum probability."""
        max_mass, tolerance = max(self), self.precision.tolerance
        indices = [i for i, p in enumerate(self) if not compare_numbers(p, max_mass, tolerance)]
        return self._select_labels(indices, not self.exact and len(indices) > 1)

    def credible_set(self, mass: NumberLike) -> Selection:
        """Return the most probable labels whose total is at least `mass`, including ties."""
        target_mass, tolerance = read_mass(mass, "the mass"), self.precision.tolerance
        if has_float_mass := is_computed_float(target_mass):
            tolerance = max(tolerance, FLOAT_FORMATS.get(type(mass), FLOAT64).tolerance)
        probabilities: list[Number] = self.array.tolist()
        order = np.flatnonzero(self.array).tolist()
        order.sort(key=probabilities.__getitem__, reverse=True)
        if target_mass == 1:
            return self._select_labels(order, False)
        partial_sums = accumulate(probabilities[index] for index in order[:-1])
        signs = (compare_numbers(p, target_mass, tolerance) for p in partial_sums)
        rank, sign = next(((k, s) for k, s in enumerate(signs) if s >= 0), (len(order) - 1, 1))
        threshold = probabilities[order[rank]]
        indices = [i for i in order if compare_numbers(probabilities[i], threshold, tolerance) >= 0]
        has_mass_tie = sign == 0 and (has_float_mass or not self.exact)
        has_threshold_tie = len(indices) > rank + 1 and not self.exact
        return self._select_labels(indices, has_mass_tie or has_threshold_tie)


def read_mass(value: object, context: str) -> Number:
    """Parse `value` as a probability in (0, 1]. `context` names it in an error message."""
    mass = read_number(value, context)
    if not 0 < mass <= 1:
        raise InputError(f"{context} must be above 0 and at most 1, not {quote_value(value)}")
    return mass


class TabulablePrior(Result):
    """A prior that is defined on every finite parameter space."""

    @abstractmethod
    def tabulate_masses(self, parameters: Labels, context: str, force_exact: bool) -> Distribution:
        """Return this prior on `parameters`. `context` names it in an error message."""


def read_finite_prior(
    prior: object, parameters: Labels, force_exact: bool, context: str
) -> Distribution:
    """Parse `prior` as a distribution on `parameters`. `context` names it in an error message."""
    if isinstance(prior, Distribution):
        if prior.labels is parameters and (prior.exact or not force_exact):
            return prior
        has_default_labels = prior.labels.is_default and len(prior) == len(parameters)
        if has_default_labels and all(parameters.find_index(i) in (None, i) for i in prior.labels):
            prior = prior.array  # No index is the label of another parameter: align by position.
    if isinstance(prior, TabulablePrior):
        return prior.tabulate_masses(parameters, context, force_exact)
    if isinstance(prior, Displayable) and not isinstance(prior, Vector):
        raise InputError(
            f"{context} is a {type(prior).__name__}, but this model has finitely many parameters: "
            "give a weight for each, or omit the model's thetas for a continuous prior"
        )
    if isinstance(prior, str):
        if prior != "uniform":
            raise InputError(
                f'{context} is {quote_value(prior)}: the only named prior here is "uniform"'
            )
        array = np.full(len(parameters), Fraction(1, len(parameters)), dtype=object)
    else:
        array = read_probability_vector(prior, parameters, context, force_exact or None)
    return Distribution.from_array(parameters, array, "prior")


def read_numeric_distribution(
    weights: Labelled, axis_name: str, context: str, force_exact: bool
) -> Distribution:
    """Parse `weights` as a distribution on its keys, which are numbers or tuples of numbers."""
    if isinstance(weights, Distribution) and any(isinstance(p, ExactReal) for p in weights):
        return weights  # Only a posterior has irrational masses, and it is valid.
    keys = Labels.from_input(list(list_labels(weights.keys())), axis_name).keys
    if not all(isinstance(key, tuple) for key in keys):
        keys = tuple(read_number(key, f"a point of {context}") for key in keys)
    points = Labels(keys, axis_name)
    exact = force_exact or (False if any(map(is_computed_float, keys)) else None)
    array = read_probability_vector(weights, points, context, exact)
    return Distribution.from_array(points, array, "prior")
