"""LINEX loss, which is exponential on one side of the target and nearly linear on the other."""

from dataclasses import dataclass

import numpy as np

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_number
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.types import Number, NumberLike
from finitedecision.errors import InputError
from finitedecision.problem.losses.estimation import EstimationLoss, ParameterFunction

_MAX_EXPONENT = 700  # exp overflows just above this.
_SERIES_RADIUS = 1e-3  # Below this, expm1(z) − z cancels, and four Taylor terms are accurate.


@dataclass(frozen=True, eq=False)
class LinexLoss(EstimationLoss):
    """ρ(e) = exp(c·e) − c·e − 1."""

    c: Number

    kind, factory_name = "linex", "linex_loss"

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(c=read_number(self.c, "c of LINEX loss"))
        if not self.c:
            raise InputError("c of LINEX loss must not be 0")

    @property
    def title(self) -> str:
        return f"LINEX loss with c = {format_short_number(self.c)}"

    def compute_penalties(self, errors: Matrix) -> Matrix:
        z = errors.floats * float(self.c)
        if z.max() > _MAX_EXPONENT:
            raise InputError(f"{self.title} overflows: c·(a − g(θ)) exceeds {_MAX_EXPONENT}")
        series = z * z * np.polyval([1 / 120, 1 / 24, 1 / 6, 1 / 2], z)
        return Matrix(np.where(abs(z) < _SERIES_RADIUS, series, np.expm1(z) - z))


@track_precision
def linex_loss(
    c: NumberLike, target: ParameterFunction | None = None, weight: ParameterFunction | None = None
) -> LinexLoss:
    """Define the loss w(θ)·(exp(c·e) − c·e − 1), where e = a − g(θ).

    It requires finitely many parameters and actions, and selects float mode.

    Parameters
    ----------
    c : number
        The asymmetry. With c > 0 an overestimate has a larger loss than an underestimate.
    target : callable, mapping, sequence or number, optional
        g(θ). The default is θ.
    weight : callable, mapping, sequence or number, optional
        w(θ), which must not be negative. The default is 1.

    Returns
    -------
    LinexLoss
        The definition, to pass to `Problem`.

    Raises
    ------
    InputError
        If `c` is 0.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.no_data([0, 1]), fd.linex_loss(2), actions=fd.grid(0, 1, 5))
    >>> fd.bayes_rules(problem, "uniform").rule
    Rule(1/4)
    """
    return LinexLoss(read_number(c, "c of LINEX loss"), target=target, weight=weight)
