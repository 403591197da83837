"""Absolute error and quantile loss, whose Bayes actions are posterior quantiles."""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.formatting import format_short_number, quote_value
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_number
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import Number, NumberLike, Real
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.problem.losses.estimation import (
    EstimationLoss,
    ParameterFunction,
    RealActionLoss,
)
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.priors.densities import Marginal
lazy from finitedecision.arithmetic.closed_forms import Exact, is_infinite


class PiecewiseLinearLoss(RealActionLoss):
    """Absolute error or quantile loss on finitely many parameters, with real actions."""

    category = "real actions, absolute or quantile loss"

    @cached_property
    def knot_table(self) -> TableLoss:
        """The table on the values of g(θ). The loss is linear between them."""
        return self.restrict_actions(Labels(sorted(set(self.targets.tolist())), "action"))


class PiecewiseLinearError(EstimationLoss):
    """A penalty that is linear on each side of zero."""

    real_action_class = PiecewiseLinearLoss
    supports_continuous = True

    @property
    @abstractmethod
    def slopes(self) -> tuple[Fraction, Fraction]:
        """The penalty for each unit below the target, and for each unit above it."""

    def compute_penalties(self, errors: Matrix) -> Matrix:
        slopes, denominator = clear_denominators(convert_to_array(self.slopes, errors.exact))
        underestimates = errors.numerators * -slopes[0]
        overestimates = errors.numerators * slopes[1]
        return Matrix(np.maximum(underestimates, overestimates), errors.denominators * denominator)

    @property
    def level(self) -> Fraction:
        """The level of the posterior quantile that is the Bayes action."""
        return self.slopes[0] / (self.slopes[0] + self.slopes[1])

    def find_bayes_action(self, marginal: Marginal) -> Real:
        return marginal.compute_quantile(self.level) if marginal.is_proper else marginal.exact_mean

    def compute_expected_penalty(self, marginal: Marginal, action: Exact) -> Real:
        if is_infinite(mean := marginal.exact_mean):
            return mean
        (below, above), bias = self.slopes, action - mean
        shortfall = (
            marginal.compute_shortfall(action) if marginal.is_proper else max(bias, 0 * below)
        )
        return shortfall * (below + above) - bias * below


class AbsoluteError(PiecewiseLinearError):
    """ρ(e) = |e|."""

    kind, factory_name = "absolute", "absolute_error"
    title = "absolute error"
    slopes = (Fraction(1), Fraction(1))


@dataclass(frozen=True, eq=False)
class QuantileLoss(PiecewiseLinearError):
    """ρ(e) = max(−q·e, (1 − q)·e)."""

    q: Number

    kind, factory_name = "quantile", "quantile_loss"

    def __post_init__(self) -> None:
        super().__post_init__()
        level = read_number(self.q, "the quantile q")
        if not 0 < level < 1:
            raise InputError(
                f"the quantile q must be strictly between 0 and 1, not {quote_value(self.q)}"
            )
        vars(self).update(q=level)

    @property
    def title(self) -> str:
        return f"quantile loss with q = {format_short_number(self.q)}"

    @property
    def slopes(self) -> tuple[Fraction, Fraction]:
        return Fraction(self.q), 1 - Fraction(self.q)


@track_precision
def absolute_error(
    target: ParameterFunction | None = None, weight: ParameterFunction | None = None
) -> AbsoluteError:
    """Define the loss w(θ)·|a − g(θ)|. Its Bayes actions are the posterior medians.

    Parameters
    ----------
    target : callable, mapping, sequence or number, optional
        g(θ). The default is θ.
    weight : callable, mapping, sequence or number, optional
        w(θ), which must not be negative. The default is 1.

    Returns
    -------
    AbsoluteError
        The definition, to pass to `Problem`.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.no_data([0, 1]), fd.absolute_error())
    >>> print(fd.bayes_rules(problem, "uniform").optimal_actions(0))
    [0, 1]
    """
    return AbsoluteError(target=target, weight=weight)


@track_precision
def quantile_loss(
    q: NumberLike, target: ParameterFunction | None = None, weight: ParameterFunction | None = None
) -> QuantileLoss:
    """Define the loss w(θ)·q·(g(θ) − a) below the target, and w(θ)·(1 − q)·(a − g(θ)) above.

    Parameters
    ----------
    q : number
        The level of the quantile.
    target : callable, mapping, sequence or number, optional
        g(θ). The default is θ.
    weight : callable, mapping, sequence or number, optional
        w(θ), which must not be negative. The default is 1.

    Returns
    -------
    QuantileLoss
        The definition, to pass to `Problem`.

    Raises
    ------
    InputError
        If `q` is not strictly between 0 and 1.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.no_data([1, 2, 3]), fd.quantile_loss("90%"))
    >>> fd.bayes_rules(problem, "uniform").rule
    Rule(3)
    """
    return QuantileLoss(read_number(q, "the quantile q"), target=target, weight=weight)
