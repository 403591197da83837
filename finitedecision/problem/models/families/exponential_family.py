"""Exponential families on finitely many outcomes, with a scalar or a vector statistic."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeIs, cast, overload

import numpy as np
from flint import arb

from finitedecision import limits
from finitedecision.arithmetic.calls import is_sequence
from finitedecision.arithmetic.closed_forms import Constant, Exact, make_symbol
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_integer, read_number, read_numbers
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.reals import Certified, convert_to_ball
from finitedecision.arithmetic.scalars import convert_to_array, is_exact
from finitedecision.arithmetic.types import BoolArray, Number, NumberArray, Real, VectorLike
from finitedecision.containers.labels import Labels, list_labels
from finitedecision.errors import FiniteDecisionError, InputError
from finitedecision.polynomials.cells import Cell, make_axis_bound
from finitedecision.problem.alignment import align_vector, is_labelled, read_sequence
from finitedecision.problem.functions import evaluate_function
from finitedecision.problem.models.conjugate import FiniteConjugateModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.likelihoods import (
    compute_monomial_likelihood,
    read_homogeneous_points,
)
from finitedecision.problem.priors.densities import (
    ContinuousPrior,
    ImproperPriorError,
    ProperPriorRequiredError,
)
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.natural_conjugate import NaturalConjugate
from finitedecision.problem.spaces import IntervalSpace, ParameterSpace
lazy from finitedecision.polynomials.tracing import trace_function
lazy from finitedecision.problem.priors.partition import Mean, PartitionFunction
lazy from finitedecision.problem.priors.partition_integrals import ConjugateKernel

type _OutcomeValues = VectorLike | Iterable[Sequence[int]] | Callable[..., object]
type _Statistic = Fraction | NumberArray

_POSITIVE_NUMBERS = IntervalSpace.from_bounds(Fraction(0), math.inf, includes_low=False)


@dataclass(frozen=True, repr=False)
class _PositiveOrthant(ParameterSpace):
    """The tuples of `dimension` positive numbers."""

    dimension: int

    def __contains__(self, point: object) -> bool:
        is_tuple = isinstance(point, (tuple, list)) and len(point) == self.dimension
        return is_tuple and all(map(_POSITIVE_NUMBERS.contains, cast("list[object]", point)))

    def __repr__(self) -> str:
        return " × ".join([str(_POSITIVE_NUMBERS)] * self.dimension)


@dataclass(frozen=True)
class MeanFunction:
    """The function θ ↦ E_θ[t(X)]. Unlike a bound method, it equals that of a copy of the model."""

    partition: PartitionFunction = field(repr=False)
    is_vector: bool = field(repr=False)

    def __call__(self, theta: Any) -> Any:
        coordinates = theta if self.is_vector else [theta]
        mean = self.partition.evaluate_mean(
            [read_number(x, "θ") if isinstance(x, str) else x for x in coordinates]
        )
        return tuple(mean) if self.is_vector else mean[0]


def _list_coordinates(value: object) -> Any:
    return tuple(np.atleast_1d(cast(Any, value)).tolist())


@dataclass(frozen=True, repr=False)
class ExponentialFamily(FiniteConjugateModel[NaturalConjugate, _Statistic]):
    """One draw from P_θ(x) ∝ base(x)·θ^statistic(x), with θ > 0 in each coordinate."""

    draw_outcomes: Labels
    statistic: tuple[int, ...] | tuple[tuple[int, ...], ...]
    base: tuple[Number, ...]

    name = "exponential_family"
    conjugate_class = NaturalConjugate

    @cached_property
    def outcomes(self) -> Labels:
        """The sample space."""
        return self.draw_outcomes

    @property
    def is_vector(self) -> bool:
        """Whether the statistic and θ are tuples."""
        return isinstance(self.statistic[0], tuple)

    @cached_property
    def partition(self) -> PartitionFunction:
        """Z(θ), the sum of base(x)·θ^statistic(x) over the outcomes of one draw."""
        exponents = map(_list_coordinates, self.statistic)
        return PartitionFunction.from_terms(zip(exponents, map(Fraction, self.base), strict=True))

    @property
    def parameters(self) -> ParameterSpace:
        return _PositiveOrthant(self.partition.dimension) if self.is_vector else _POSITIVE_NUMBERS

    @property
    def arguments(self) -> dict[str, object]:
        return {
            "statistic": dict(zip(self.draw_outcomes, self.statistic, strict=True)),
            "base": dict(zip(self.draw_outcomes, self.base, strict=True)),
        }

    @cached_property
    def support_mask(self) -> BoolArray:
        return np.array(self.base, dtype=bool)

    def inline(self) -> str:
        return f"P_θ(x) ∝ base(x)·θ^t(x) on the outcomes {self.outcomes}"

    def _read_coordinates(self, point: object, context: str) -> Sequence[Any]:
        if not self.is_vector:
            return [point]
        coordinates = Labels.from_count(self.partition.dimension, "coordinate")
        return list(align_vector(point, coordinates, context))

    @property
    def compute_mean(self) -> MeanFunction:
        """The function θ ↦ μ = E_θ[t(X)] of one draw. As the `target` of a loss, it estimates μ."""
        return MeanFunction(self.partition, self.is_vector)

    def tabulate_likelihood(self, thetas: object, exact: bool | None) -> Model:
        if self.is_vector:
            rows = (
                self._read_coordinates(t, "a parameter") for t in read_sequence(thetas, "thetas")
            )
            parameters = Labels.from_input([tuple(row) for row in rows], "parameter")
            axes = [
                [read_number(x, "a parameter") for x in a] for a in zip(*parameters, strict=True)
            ]
        else:
            parameters = Labels.from_numbers(thetas, "parameter")
            axes = [list(parameters)]
        if (min_theta := min(map(min, axes))) <= 0:
            raise InputError(f"the parameter {quote_value(min_theta)} must be positive: θ is e^η")
        base, statistic = np.array(self.base), np.array(self.statistic).reshape(len(self.base), -1)
        mode = exact if is_exact(base) else False
        blocks = [read_homogeneous_points(Labels(axis, "parameter"), mode) for axis in axes]
        if not all(block.exact for block in blocks):
            blocks = [block.convert_to_float_mode() for block in blocks]
        points = Matrix(np.hstack([block.numerators for block in blocks]))
        exponents = np.column_stack([e for t in statistic.T for e in (t - t.min(), t.max() - t)])
        matrix = compute_monomial_likelihood(points, exponents, base)
        return Model.from_matrix(matrix, parameters, self.outcomes, bool(exact), self)

    def is_conjugate(self, prior: ContinuousPrior) -> TypeIs[NaturalConjugate]:
        if not (isinstance(prior, NaturalConjugate) and prior.is_vector == self.is_vector):
            return False
        partition, _, mean = prior.kernel
        is_same_dimension = len(mean) == self.partition.dimension
        return partition == self.partition or (
            is_same_dimension and self.partition.is_interior_mean(mean)
        )

    def read_generalized_prior(
        self, prior: object, context: str = "the prior"
    ) -> NaturalConjugate | Distribution:
        prior = super().read_generalized_prior(prior, context)
        if isinstance(prior, Distribution) or prior.kernel.partition == self.partition:
            return prior
        return self.make_prior(prior.kernel.size, prior.exact_mean).copy_with_mode(prior.exact)

    def read_prior_mean(self, t0: object, improper: bool) -> tuple[_Statistic, bool]:
        values = read_numbers(self._read_coordinates(t0, "t0"), lambda _: "t0")
        mean, partition = tuple(map(Fraction, values.tolist())), self.partition
        is_allowed = improper and partition.find_boundary_distances(mean) is not None
        if not (is_allowed or partition.is_interior_mean(mean)):
            hull, text = "the convex hull of the statistic", quote_value(mean)
            if not self.is_vector:
                hull, text = f"{list(partition.ranges[0])}, {hull}", quote_value(mean[0])
            remedy = ": omit each coordinate that is an affine function of the others"
            raise ImproperPriorError(
                f"t0 = {text} is not in the interior of {hull}, so the prior would be improper"
                + (remedy if self.is_vector and not partition.is_minimal else "")
            )
        return convert_to_array(mean, True) if self.is_vector else mean[0], is_exact(values)

    def list_draws(self, x: object) -> list[object]:
        """Return the draws in `x`, which is one outcome or a sequence of outcomes."""
        is_sample = isinstance(x, (list, tuple, range, np.ndarray)) and x not in self.outcomes
        return list(read_sequence(x, "the draws")) if is_sample else [x]

    def count_draws(self, x: object) -> int:
        return len(self.list_draws(x))

    def compute_statistic(self, x: object) -> _Statistic:
        indices = [self.draw_outcomes.get_index(draw) for draw in self.list_draws(x)]
        for index in indices:
            if not self.base[index]:
                raise InputError(
                    f"there is no posterior at the outcome {quote_value(self.draw_outcomes[index])}"
                    ": it has probability 0"
                )
        total = np.array(self.statistic)[indices].sum(axis=0).tolist()
        return convert_to_array(map(Fraction, total), True) if self.is_vector else Fraction(total)

    def get_prior_size(self, prior: NaturalConjugate) -> Fraction:
        return prior.kernel.size

    def make_prior(self, n0: Fraction, t0: _Statistic) -> NaturalConjugate:
        return NaturalConjugate.from_family(
            self.partition, self.is_vector, n0, _list_coordinates(t0)
        )

    def compute_predictive_masses(self, prior: NaturalConjugate) -> list[Any]:
        masses: list[Real] = []
        for x, is_possible in zip(self.outcomes, self.support_mask, strict=True):
            draws = map(self.draw_outcomes.get_index, self.list_draws(x))
            mass: Real = math.prod((Fraction(self.base[i]) for i in draws), start=Fraction(1))
            if is_possible and self.n:
                total = tuple(map(int, _list_coordinates(self.compute_statistic(x))))
                mass = prior.kernel.compute_expectation(total, self.n) * mass
            masses.append(mass)
        return masses

    def is_mean_function(self, target: object) -> bool:
        """Return whether the function `target` equals μ at every θ."""
        if target == self.compute_mean or not callable(target):
            return callable(target)
        dimension = self.partition.dimension
        bounds = (
            make_axis_bound(dimension, j, *side, True)
            for j in range(dimension)
            for side in ((0, 1), (1, -1))
        )
        cell = cast(Cell, Cell.from_box([(0, 1)] * dimension).intersect(bounds))

        def convert_to_odds(point: Sequence[Any]) -> object:
            odds = tuple(p / (1 - p) for p in point)
            return odds if self.is_vector else odds[0]

        try:
            actual, (expected,) = (
                trace_function(function, cell, convert_to_odds, "the target")
                for function in (target, self.compute_mean)
            )
        except FiniteDecisionError:
            return False
        return all(
            len(piece.components) == dimension
            and not any(a - b for a, b in zip(piece.components, expected.components, strict=True))
            for piece in actual
        )

    def find_parameter(self, mean: _Statistic) -> tuple[Real, ...]:
        if not self.partition.is_interior_mean(coordinates := _list_coordinates(mean)):
            raise ProperPriorRequiredError(
                "the posterior mean of μ is not interior to the convex hull of the statistic, so "
                "no θ has it: use a proper prior"
            )
        return self.partition.find_parameter(coordinates)

    def compute_log_score(self, mean: _Statistic, theta: Sequence[Exact]) -> Real:
        return Certified(_enclose_log_score, self.partition, _list_coordinates(mean), *theta)

    def compute_negentropy(self, prior: NaturalConjugate) -> Real:
        return make_symbol(Constant(ConjugateKernel.enclose_negentropy, (prior.kernel,)))


def _enclose_log_score(partition: PartitionFunction, mean: Mean, *theta: Exact) -> arb:
    eta = [convert_to_ball(coordinate).log() for coordinate in theta]
    products = (x * convert_to_ball(m) for x, m in zip(eta, mean, strict=True))
    return sum(products, -partition.enclose_logarithm(eta)[0])


def _read_statistic(value: object, context: str) -> int | tuple[int, ...]:
    if is_sequence(value):
        return tuple(
            read_integer(t, context, minimum=None, limit=limits.DRAWS)
            for t in read_sequence(value, context)
        )
    return read_integer(value, context, minimum=None, limit=limits.DRAWS)


@overload
def exponential_family(
    statistic: _OutcomeValues,
    base: _OutcomeValues,
    thetas: None = None,
    *,
    exact: bool | None = None,
) -> ExponentialFamily: ...
@overload
def exponential_family(
    statistic: _OutcomeValues,
    base: _OutcomeValues,
    thetas: VectorLike,
    *,
    exact: bool | None = None,
) -> Model: ...
@track_precision
def exponential_family(
    statistic: _OutcomeValues,
    base: _OutcomeValues,
    thetas: VectorLike | None = None,
    *,
    exact: bool | None = None,
) -> ExponentialFamily | Model:
    """Return the model of one draw from P_θ(x) ∝ base(x)·θ^t(x).

    Parameters
    ----------
    statistic : sequence, mapping or callable
        t(x), by outcome: integers, or tuples of integers of one length. θ has the same shape.
    base : sequence or mapping of numbers
        The non-negative base measure, by outcome.
    thetas : sequence, optional
        The positive parameters θ = e^η. By default each coordinate ranges over (0, ∞).
    exact : bool, optional
        False selects float mode, and True reads computed floats at their binary value.

    Returns
    -------
    Model or ExponentialFamily
        A finite `Model` if `thetas` is given.

    Raises
    ------
    InputError
        If `statistic` is not an integer, `base` is negative or identically zero, or a parameter
        is not positive.
    LimitError
        If `statistic` or the likelihood is too large.

    Examples
    --------
    >>> exponential_family([0, 1, 2], [1, 2, 1], [1, 3]).distribution(3)
    Distribution({0: 1/16, 1: 3/8, 2: 9/16})
    """
    if labelled_inputs := [data for data in (statistic, base) if is_labelled(data)]:
        outcomes = Labels.from_input(list(list_labels(labelled_inputs[0].keys())), "outcome")
    else:
        statistic = read_sequence(statistic, "the statistic")
        outcomes = Labels.from_input(range(len(statistic)), "outcome")
    raw_statistic, raw_base = (
        evaluate_function(data, name, outcomes)
        if callable(data)
        else align_vector(data, outcomes, name)
        for data, name in ((statistic, "the statistic"), (base, "the base"))
    )
    statistic_values: Any = tuple(
        _read_statistic(t, f"the statistic at {quote_value(x)}")
        for x, t in zip(outcomes, raw_statistic, strict=True)
    )
    if len(set(map(np.shape, statistic_values))) > 1 or () in statistic_values:
        raise InputError("the statistic must be all integers, or all tuples of one positive length")
    weights = read_numbers(
        raw_base, lambda i: f"the base at {quote_value(outcomes[i])}", exact=exact
    )
    if weights.min() < 0 or not weights.any():
        outcome = quote_value(outcomes[int(weights.argmin())])
        raise InputError(
            f"the base must not be negative, nor zero everywhere: see the outcome {outcome}"
        )
    family = ExponentialFamily(1, outcomes, statistic_values, tuple(weights.tolist()))
    if thetas is None:
        return replace(family, exact=is_exact(weights), force_exact=bool(exact))
    return family.tabulate_likelihood(thetas, exact)
