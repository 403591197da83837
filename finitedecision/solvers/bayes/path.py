"""The result of `bayes_path`: the Bayes rules along a segment of priors."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

from finitedecision.arithmetic.formatting import format_short_number, quote_value
from finitedecision.arithmetic.parsing import is_computed_float, read_number
from finitedecision.arithmetic.scalars import convert_to_array, convert_to_float
from finitedecision.arithmetic.types import Number, NumberLike, ObjectArray
from finitedecision.containers.base import Block, Evidence, Result
from finitedecision.errors import InputError
from finitedecision.problem.binary import convert_to_exact_probabilities, convert_to_exact_problem
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import PriorLike
from finitedecision.problem.problem import Problem
from finitedecision.solvers.bayes.finite import find_finite_bayes_rules
from finitedecision.solvers.bayes.result import BayesRules
from finitedecision.solvers.registry import accepts
lazy from finitedecision.solvers.bayes.breakpoints import find_breakpoints
lazy from finitedecision.solvers.bayes.prior_set_certificate import build_path_evidence
lazy from finitedecision.solvers.bayes.wording import explain_path

type _PathProblem = Problem[Model, TableLoss | PiecewiseLinearLoss]


def read_path_weight(t: NumberLike) -> Number:
    """Parse `t` as the weight of the end of a path."""
    if not 0 <= (weight := read_number(t, "t")) <= 1:
        raise InputError(f"t must be between 0 and 1, not {quote_value(t)}")
    return weight


@dataclass(frozen=True, eq=False, repr=False)
class Segment:
    """An open interval of t on which the Bayes rules are constant or, for a mean, continuous."""

    path: BayesPath
    low: Number
    high: Number
    midpoint: Fraction
    """Exact in both modes, since `low` and `high` can round to one float."""

    @cached_property
    def bayes(self) -> BayesRules:
        """The Bayes rules of the prior at the midpoint."""
        return self.path.at(self.midpoint)

    def __repr__(self) -> str:
        low, high = map(format_short_number, (self.low, self.high))
        return f"Segment({low}, {high}, {self.bayes.rule!r})"


@dataclass(frozen=True, eq=False, repr=False)
class BayesPath(Result):
    """The Bayes rules of (1 − t)·start + t·end, for t from 0 to 1."""

    problem: _PathProblem
    start: Distribution
    end: Distribution
    exact: bool

    is_continuous = False
    """Whether the rule varies within a segment, as under squared error with real actions."""

    @cached_property
    def _exact_endpoints(self) -> tuple[ObjectArray, ObjectArray]:
        return convert_to_exact_probabilities(self.start.array), convert_to_exact_probabilities(
            self.end.array
        )

    @cached_property
    def _exact_breakpoints(self) -> list[Fraction]:
        problem = convert_to_exact_problem(self.problem)
        table = problem.loss if isinstance(problem.loss, TableLoss) else problem.loss.knot_table
        return find_breakpoints(problem.model.matrix, table, *self._exact_endpoints)

    @cached_property
    def breakpoints(self) -> tuple[Number, ...]:
        """The t strictly between 0 and 1 at which the set of Bayes rules changes."""
        if self.exact:
            return tuple(self._exact_breakpoints)
        return tuple(
            min(convert_to_float(t), math.nextafter(1, 0)) for t in self._exact_breakpoints
        )

    def _is_tolerance_sensitive(self) -> bool:
        """Test whether a breakpoint is within the tolerance of another, or of an endpoint."""
        tolerance = Fraction(self.problem.tolerance)
        return (
            any(t - s <= tolerance * t * (1 - s) for s, t in pairwise(self._exact_breakpoints))
            or len(set(self.breakpoints)) < len(self.breakpoints)
            or any(self.at(t).hangs_on_tolerance for t in (0, 1))
        )

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """The intervals between the breakpoints, each with `.low`, `.high` and `.bayes`."""
        knots = [Fraction(0), *self._exact_breakpoints, Fraction(1)]
        zero, one = convert_to_array([knots[0], knots[-1]], self.exact).tolist()
        intervals = zip(pairwise([zero, *self.breakpoints, one]), pairwise(knots), strict=True)
        return tuple(Segment(self, low, high, (s + t) / 2) for (low, high), (s, t) in intervals)

    def prior_at(self, t: NumberLike) -> Distribution:
        """Return the prior (1 − `t`)·start + `t`·end."""
        weight, (start, end) = read_path_weight(t), self._exact_endpoints
        exact = self.exact and not is_computed_float(weight)
        mixture = convert_to_array(start + (end - start) * Fraction(weight), exact)
        prior = Distribution.from_array(self.problem.parameters, mixture, "prior")
        return prior.attach_precision(self)

    def at(self, t: NumberLike) -> BayesRules:
        """Return the Bayes rules of the prior at `t`."""
        return find_finite_bayes_rules(self.problem, self.prior_at(t))

    def _build_evidence(self) -> Evidence:
        return build_path_evidence(self)

    def build_explanation(self) -> list[Block]:
        return explain_path(self)


@accepts(Model, TableLoss, PiecewiseLinearLoss)
def build_bayes_path(problem: _PathProblem, start: PriorLike, end: PriorLike) -> BayesPath:
    """Build the lazy path of Bayes rules from the prior `start` to the prior `end`."""
    start = problem.model.read_prior(start, "the start")
    end = problem.model.read_prior(end, "the end")
    problem = problem.match_mode(start, end)
    return BayesPath(problem, start, end, problem.exact)
