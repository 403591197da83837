"""Classes Γ of priors, for Γ-minimax: every prior, a convex hull, or bounds on each weight."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.denominators import clear_denominators, sum_numbers
from finitedecision.arithmetic.formatting import (
    format_exact_numbers,
    format_short_number,
    quote_value,
)
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_numbers
from finitedecision.arithmetic.precision import HasPrecision, track_precision
from finitedecision.arithmetic.scalars import (
    compare_numbers,
    convert_to_array,
    convert_to_exact_array,
    is_exact,
    round_to_mode,
)
from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR, UNIT_ROUNDOFF
from finitedecision.arithmetic.types import (
    BoolArray,
    FloatArray,
    IndexArray,
    Number,
    NumberArray,
    NumberLike,
    VectorLike,
)
from finitedecision.errors import InputError, LimitError
from finitedecision.problem.alignment import (
    align_vector,
    is_frame,
    is_labelled,
    read_frame_mappings,
    read_sequence,
)
from finitedecision.problem.binary import convert_to_exact_probabilities
from finitedecision.problem.models.finite import Model


@dataclass(frozen=True)
class PriorBounds:
    """Bounds on the weights of a prior, before they are aligned with a model."""

    lower: object
    upper: object


def _copy_bound(bound: object, name: str) -> object:
    """Copy `bound`, so that the caller cannot mutate it later."""
    if isinstance(bound, Mapping):
        return {label: copy.copy(value) for label, value in bound.items()}
    if isinstance(bound, str | np.ndarray) or is_labelled(bound) or not np.iterable(bound):
        return copy.copy(bound)
    return list(map(copy.copy, read_sequence(bound, f"the {name} bound of the prior")))


def prior_bounds(
    lower: NumberLike | VectorLike | None = 0, upper: NumberLike | VectorLike | None = 1
) -> PriorBounds:
    """Return the class of priors with lower(θ) ≤ π(θ) ≤ upper(θ).

    Parameters
    ----------
    lower, upper : number, sequence or mapping
        The bounds. A number applies to every parameter. A parameter that a mapping omits has the
        default bound, which is 0 for `lower` and 1 for `upper`.

    Returns
    -------
    PriorBounds
        A value for the argument `priors` of `minimax`, which validates the bounds.

    Raises
    ------
    InputError
        If a bound is an unordered collection, such as a set.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.no_data(2), fd.zero_one())
    >>> fd.minimax(problem, priors=fd.prior_bounds({0: "0.1"}, {0: "0.3"})).value
    Fraction(3, 10)
    """
    return PriorBounds(_copy_bound(lower, "lower"), _copy_bound(upper, "upper"))


class PriorClass(HasPrecision, ABC):
    """A polytope of priors. Its arrays contain `Fraction`s, also in float mode."""

    exact: bool

    @property
    @abstractmethod
    def interior_prior(self) -> NumberArray:
        """A member whose support contains the support of every member."""

    @property
    @abstractmethod
    def is_singleton(self) -> bool:
        """Whether the class contains exactly one prior."""

    @abstractmethod
    def find_worst_prior(self, risks: NumberArray) -> NumberArray:
        """Return a vertex that maximises the average of the finite `risks`."""

    @abstractmethod
    def convert_to_hull(self) -> PriorHull:
        """Return the class as the convex hull of a list of priors."""

    @abstractmethod
    def encode_certificate_data(self) -> dict[str, object] | None:
        """Return the class in the format of a certificate."""

    @cached_property
    def support_mask(self) -> BoolArray:
        """For each parameter, whether some member gives it positive weight."""
        return self.interior_prior.astype(bool)

    def compute_max_risk(self, risks: NumberArray) -> Number:
        """Return the maximum, over the class, of the average of `risks`."""
        if (risks[self.support_mask] == math.inf).any():
            return math.inf
        finite_risks = np.where(self.support_mask, risks, risks[self.support_mask][0])
        prior = self.find_worst_prior(finite_risks)
        prior_mask = prior.astype(bool)
        terms: NumberArray = (
            convert_to_array(prior[prior_mask], is_exact(risks)) * finite_risks[prior_mask]
        )
        return sum_numbers(terms)


@dataclass(frozen=True, eq=False)
class AllPriors(PriorClass):
    """All the priors on `size` parameters."""

    size: int

    exact = True

    @property
    def interior_prior(self) -> NumberArray:
        return np.full(self.size, Fraction(1, self.size))

    @property
    def is_singleton(self) -> bool:
        return self.size == 1

    @cached_property
    def support_mask(self) -> BoolArray:
        return np.ones(self.size, dtype=bool)

    def find_worst_prior(self, risks: NumberArray) -> NumberArray:
        prior = np.full(self.size, Fraction(0))
        prior[risks.argmax()] = Fraction(1)
        return prior

    def convert_to_hull(self) -> PriorHull:
        vertices = np.where(np.eye(self.size), np.array(Fraction(1)), np.array(Fraction(0)))
        return PriorHull.from_priors(vertices, True)

    def encode_certificate_data(self) -> None:
        return None


@dataclass(frozen=True, eq=False)
class PriorHull(PriorClass):
    """The convex hull of the rows of `priors`."""

    priors: NumberArray
    exact: bool
    offsets: NumberArray
    """For each prior, its Bayes risk minus its payoff: 0, or for regret the minimum Bayes risk."""
    matrix: Matrix
    """`priors`, in integers."""

    @staticmethod
    def from_priors(priors: NumberArray, exact: bool) -> PriorHull:
        """Return the hull of the rows of `priors`, with zero offsets."""
        return PriorHull(priors, exact, np.full(len(priors), Fraction(0)), Matrix.from_rows(priors))

    def select_priors(self, indices: IndexArray | BoolArray) -> PriorHull:
        """Return the hull of the priors at `indices`, with their offsets."""
        matrix = self.matrix.select_rows(indices)
        return PriorHull(self.priors[indices], self.exact, self.offsets[indices], matrix)

    @cached_property
    def support_mask(self) -> BoolArray:
        return np.asarray(self.matrix.support.any(axis=0))

    @property
    def interior_prior(self) -> NumberArray:
        return self.matrix.combine_rows(AllPriors(len(self.priors)).interior_prior).get_row(0)

    @property
    def is_singleton(self) -> bool:
        return bool((self.priors == self.priors[0]).all())

    def compute_payoffs(self, risks: NumberArray) -> NumberArray:
        """Return each prior's average of `risks` minus its offset, exactly."""
        is_infinite = risks == math.inf
        averages = self.matrix.multiply_vector(
            convert_to_exact_array(np.where(is_infinite, 0, risks))
        )
        payoffs: NumberArray = averages - self.offsets
        payoffs[self.matrix.support[:, is_infinite].any(axis=1)] = math.inf
        return payoffs

    @cached_property
    def _float_offsets(self) -> FloatArray:
        return self.offsets.astype(float)

    def find_worst_priors(self, risks: NumberArray, count: int) -> tuple[IndexArray, NumberArray]:
        """Return the indices and exact payoffs of about `count` worst priors, with all maxima."""
        indices = np.arange(len(self.priors))
        with suppress(OverflowError), np.errstate(all="ignore"):
            float_risks, offsets = risks.astype(float), self._float_offsets
            estimates: FloatArray = self.matrix.floats @ float_risks - offsets
            magnitude = abs(float_risks).max() + abs(offsets).max()
            margin = magnitude * 8 * (len(risks) + 16) * UNIT_ROUNDOFF + UNDERFLOW_ERROR
            is_lower = estimates < estimates.max() - margin
            if 2 * magnitude < math.inf:
                is_lower[estimates.argsort()[-count:]] = False
                indices = indices[~is_lower]
        return indices, self.select_priors(indices).compute_payoffs(risks)

    def find_worst_prior(self, risks: NumberArray) -> NumberArray:
        indices, payoffs = self.find_worst_priors(risks, 1)
        return np.asarray(self.priors[indices[payoffs.argmax()]])

    def compute_max_risk(self, risks: NumberArray) -> Number:
        """Return the maximum payoff of `risks` over the class."""
        max_payoff: Number = self.find_worst_priors(risks, 1)[1].max()
        return round_to_mode(max_payoff, is_exact(risks))

    def convert_to_hull(self) -> PriorHull:
        return self

    def encode_certificate_data(self) -> dict[str, object]:
        return {"hull": [format_exact_numbers(prior) for prior in self.priors]}


@dataclass(frozen=True, eq=False)
class BoundedPriors(PriorClass):
    """The priors π with `lower` ≤ π ≤ `upper`."""

    lower: NumberArray
    upper: NumberArray
    exact: bool

    @property
    def interior_prior(self) -> NumberArray:
        widths = self.upper - self.lower
        return np.asarray(self.lower + widths * ((1 - sum(self.lower)) / (sum(widths) or 1)))

    @property
    def is_singleton(self) -> bool:
        return 1 in (sum(self.lower), sum(self.upper)) or int((self.lower < self.upper).sum()) < 2

    def find_worst_prior(self, risks: NumberArray) -> NumberArray:
        """Solve the fractional knapsack problem greedily, in descending order of `risks`."""
        prior, remainder = self.lower.copy(), 1 - sum(self.lower)
        for index in np.argsort(-risks):
            increment = min(remainder, self.upper[index] - prior[index])
            prior[index] += increment
            remainder -= increment
        return prior

    def convert_to_hull(self) -> PriorHull:
        parameter_count = len(self.lower)
        numerators, denominator = clear_denominators(np.concatenate([self.lower, self.upper]))
        lower, upper = numerators.reshape(2, -1)
        widths, remainder = (upper - lower).tolist(), denominator - lower.sum()
        max_count = min(limits.PRIOR_VERTICES, limits.CELLS // parameter_count)
        vertices = list(islice(_enumerate_vertices(widths, remainder), max_count + 1))
        if len(vertices) > max_count:
            raise LimitError(
                f"Γ-minimax regret needs the vertices of prior_bounds, and their number is past "
                f"the limit of {max_count:,}. Pass priors as a list, or omit regret=True."
            )
        is_upper = np.zeros((len(vertices), parameter_count), dtype=bool)
        for row, (upper_indices, _) in enumerate(vertices):
            is_upper[row, upper_indices] = True
        dtype = np.int64 if denominator < 2**63 else object
        priors = np.where(is_upper, self.upper, self.lower)
        integers = np.where(is_upper, upper.astype(dtype), lower.astype(dtype))
        for row, (_, free_index) in enumerate(vertices):
            if free_index is not None:
                integers[row, free_index] += denominator - integers[row].sum()
                priors[row, free_index] = Fraction(integers.item(row, free_index), denominator)
        matrix = Matrix(integers, np.full(len(priors), denominator, dtype=object))
        return PriorHull(priors, self.exact, np.full(len(priors), Fraction(0)), matrix)

    def encode_certificate_data(self) -> dict[str, object]:
        return {
            "lower": format_exact_numbers(self.lower),
            "upper": format_exact_numbers(self.upper),
        }


def _enumerate_vertices(
    widths: list[int], target: int
) -> Iterator[tuple[tuple[int, ...], int | None]]:
    """Yield each vertex of {0 ≤ y ≤ widths, Σ y = target} once, by depth-first search.

    A vertex is given by the indices at their upper bound, and the index, if any, that is strictly
    between its bounds. Indices are assigned by decreasing width, so the subset sums of the later
    ones have no gap above the free index's width, and every subtree that is entered has a vertex.
    """
    indices = sorted((i for i, width in enumerate(widths) if width), key=lambda i: -widths[i])
    stack: list[tuple[int, int, int, tuple[int, ...], int | None]]
    stack = [(0, target, sum(widths), (), None)]
    while stack:
        depth, residual, capacity, upper_indices, free_index = stack.pop()
        if free_index is None and residual in (0, capacity):
            yield (upper_indices + tuple(indices[depth:]) if residual else upper_indices), None
        elif 0 < residual < capacity:
            if depth == len(indices) or (
                free_index is not None and residual <= widths[indices[-1]] == widths[free_index]
            ):
                yield upper_indices, free_index
                continue
            index = indices[depth]
            width = widths[index]
            stack.append((depth + 1, residual, capacity - width, upper_indices, free_index))
            extended_indices = (*upper_indices, index)
            stack.append(
                (depth + 1, residual - width, capacity - width, extended_indices, free_index)
            )
            if free_index is None and (residual % width or width > widths[indices[-1]]):
                stack.append((depth + 1, residual, capacity, upper_indices, index))


def _read_bound(raw_bound: object, model: Model, name: str, default: int) -> NumberArray:
    """Parse the bound called `name` as a probability for each parameter of `model`."""
    parameters, context = model.parameters, f"the {name} bound of the prior"
    raw_bound = default if raw_bound is None else raw_bound
    if isinstance(raw_bound, str) or not np.iterable(raw_bound):
        raw_bound = [raw_bound] * len(parameters)

    def describe_entry(index: int) -> str:
        return f"{context}, at the parameter {quote_value(parameters[index])}"

    entries = align_vector(raw_bound, parameters, context, default)
    bound = read_numbers(entries, describe_entry, exact=model.force_exact or None)
    for index, value in enumerate(bound):
        if not 0 <= value <= 1:
            raise InputError(f"{describe_entry(index)}, is not a probability")
    return bound


def _read_bounds(bounds: PriorBounds, model: Model) -> BoundedPriors:
    """Parse `bounds`, and check that some prior on the parameters of `model` satisfies them."""
    lower = _read_bound(bounds.lower, model, "lower", 0)
    upper = _read_bound(bounds.upper, model, "upper", 1)
    for label, min_weight, max_weight in zip(model.parameters, lower, upper, strict=True):
        if compare_numbers(min_weight, max_weight) > 0:
            raise InputError(
                f"the lower bound is above the upper at the parameter {quote_value(label)}"
            )
    for name, bound, infeasible_sign in (("lower", lower, 1), ("upper", upper, -1)):
        if compare_numbers(sum_numbers(bound), 1) == infeasible_sign:
            sum_text = format_short_number(sum_numbers(bound))
            raise InputError(
                f"no prior satisfies these bounds: the {name} bounds sum to {sum_text}"
            )
    exact = is_exact(lower) and is_exact(upper)
    lower, upper = convert_to_exact_array(lower), convert_to_exact_array(upper)
    # Remove any infeasibility that is within the tolerance.
    lower = lower / max(sum(lower), 1)
    upper = upper / min(sum(upper), 1)
    return BoundedPriors(lower, np.maximum(upper, lower), exact)


def _list_priors(priors: object, model: Model) -> list[tuple[str, object]]:
    """Return the pair (error context, prior) for each entry of a list, a mapping or a frame."""
    if is_frame(priors):
        priors = read_frame_mappings(
            priors, "priors", None, model.parameters, ("prior", "parameter")
        )
    if is_labelled(priors):
        # A mapping to numbers is one prior, and not a class of priors.
        items = [(f"the prior {quote_value(name)}", prior) for name, prior in priors.items()]
        is_class = all(p == "uniform" if isinstance(p, str) else np.iterable(p) for _, p in items)
        return items if is_class else []
    entries = () if isinstance(priors, str) else read_sequence(priors, "priors")
    return [(f"prior {i + 1} of the list", prior) for i, prior in enumerate(entries)]


@track_precision
def read_prior_class(priors: object, model: Model) -> PriorClass:
    """Parse `priors` as Γ: None, `PriorBounds`, or a list, a mapping or a frame of priors."""
    if priors is None:
        return AllPriors(len(model.parameters))
    if isinstance(priors, PriorBounds):
        return _read_bounds(priors, model)
    members = [model.read_prior(prior, context) for context, prior in _list_priors(priors, model)]
    if not members:
        raise InputError(
            "priors must be a list of one or more priors, or prior_bounds(lower, upper)"
        )
    rows = np.array([convert_to_exact_probabilities(prior.array) for prior in members])
    return PriorHull.from_priors(rows, all(prior.exact for prior in members))
