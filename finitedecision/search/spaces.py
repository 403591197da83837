"""The search space of all small problems and their priors."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import islice

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.formatting import format_short_number, quote_value
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_integer, read_numbers
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.types import BoolArray, Number
from finitedecision.containers.base import Block, Displayable
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.errors import InputError
from finitedecision.problem.entries import read_matrix
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import Problem, TableProblem
from finitedecision.problem.spaces import FiniteSpace
from finitedecision.search.orbits import Code, Column, Columns, enumerate_codes
from finitedecision.search.predicates import accepts_arguments, convert_to_bool, require_predicate

type PairPredicate = Callable[[TableProblem, Distribution], object]

_make_labels = cache(Labels.from_count)
# A model accepts a prior without validation if both have the same parameter space object.
_make_space = cache(partial(FiniteSpace.from_count, axis_name="parameter"))


@lru_cache(maxsize=64)
def _build_model(columns: Columns) -> Model:
    numerators = np.array(list(zip(*columns, strict=True)), dtype=object)
    parameters, outcomes = _make_space(len(numerators)), _make_labels(len(columns), "outcome")
    return Model.from_matrix(Matrix(numerators, numerators.sum(axis=1)), parameters, outcomes)


@lru_cache(maxsize=4096)
def _build_prior(numerators: Column) -> Distribution:
    return Distribution.from_weights(
        _make_space(len(numerators)), np.array(numerators, dtype=object)
    )


@lru_cache(maxsize=64)
def _build_problem(space: SmallProblems, model: Columns, loss: Columns) -> TableProblem:
    values, infinite_mask = space._loss_row
    ranks = np.array(list(zip(*loss, strict=True)))
    denominators = make_constant_array(len(ranks), values.denominators[0], values.exact)
    matrix = Matrix(values.numerators[0][ranks], denominators)
    table = TableLoss(_make_labels(len(loss), "action"), matrix, infinite_mask[0][ranks])
    return Problem.from_parts(_build_model(model), table)


@dataclass(frozen=True, eq=False, repr=False)
class SmallProblems(Displayable):
    """Every (problem, prior) within some bounds. Each iteration restarts from the smallest pair.

    The attributes are the validated arguments of `small_problems`.
    """

    parameters: int
    outcomes: int
    actions: int
    denominator: int
    losses: tuple[Number, ...]
    where: PairPredicate | None

    @cached_property
    def _loss_row(self) -> tuple[Matrix, BoolArray]:
        ranks = _make_labels(len(self.losses), "loss")
        return read_matrix([self.losses], str, ranks, None, infinity_sign=True)

    def enumerate_codes(self) -> Iterator[Code]:
        """Yield the integer code of each pair, without applying `where`."""
        max_shape = self.parameters, self.outcomes, self.actions
        return enumerate_codes(max_shape, self.denominator, len(self.losses))

    def decode_pair(self, code: Code) -> tuple[TableProblem, Distribution]:
        """Build the problem and the prior that `code` encodes."""
        model, loss, prior = code
        return _build_problem(self, model, loss), _build_prior(prior)

    def __iter__(self) -> Iterator[tuple[TableProblem, Distribution]]:
        for pair in map(self.decode_pair, self.enumerate_codes()):
            if self.where is None or convert_to_bool(self.where(*pair), "where"):
                yield pair

    @property
    def description(self) -> str:
        """A noun phrase that describes the space."""
        counts = {"parameter": self.parameters, "outcome": self.outcomes, "action": self.actions}
        sizes = [f"{count} {axis}{'s' if count > 1 else ''}" for axis, count in counts.items()]
        probabilities = f"multiples of 1/d for one d ≤ {self.denominator}"
        losses = join_texts(map(format_short_number, self.losses), len(self.losses))
        return (
            f"the problems and priors with at most {sizes[0]}, {sizes[1]} and {sizes[2]}, losses "
            f"in {{{losses}}}, and probabilities "
            f"that are all {probabilities if self.denominator > 1 else '0 or 1'}"
            + ("" if self.where is None else ", as far as `where` accepts them")
        )

    def build_blocks(self) -> list[Block]:
        return [f"The space of {self.description}: smallest first, once up to relabelling."]


def _parse_losses(losses: Iterable[object]) -> tuple[Number, ...]:
    if isinstance(losses, (str, bytes, Mapping)) or not np.iterable(losses):
        raise InputError(
            f"losses must be a list of the values of the loss, not {quote_value(losses)}"
        )
    raw_values = list(islice(losses, limits.SEARCH_BOUND + 1))
    if not raw_values:
        raise InputError("losses must contain at least one value")
    limits.require_within_limit(len(raw_values), limits.SEARCH_BOUND, "values in losses")
    return tuple(
        sorted(set(read_numbers(raw_values, "losses[{}]".format, infinity_sign=True).tolist()))
    )


def _call_without_prior(where: Callable[..., object], problem: Problem, _: Distribution) -> object:
    return where(problem)


def small_problems(
    parameters: int = 3,
    outcomes: int = 3,
    actions: int = 3,
    denominator: int = 4,
    losses: Iterable[object] = (0, 1, 2),
    where: PairPredicate | Callable[[TableProblem], object] | None = None,
) -> SmallProblems:
    """Return the space of every (problem, prior) within the bounds, once up to relabelling.

    Parameters
    ----------
    parameters, outcomes, actions : int
        Upper bounds on the numbers of parameters, outcomes and actions.
    denominator : int
        In each pair, all probabilities of the likelihood and of the prior are multiples of 1/d for
        one d ≤ `denominator`. Zero is allowed.
    losses : iterable of numbers
        The values that a loss may take.
    where : callable, optional
        `where(problem, prior)` or `where(problem)` selects the pairs for which it is true. It gets
        one labelling of each pair, so it should not depend on the labels.

    Returns
    -------
    SmallProblems
        A lazy iterable of pairs, ordered by parameters + outcomes + actions, then by the least d.

    Raises
    ------
    InputError
        If a bound is not a positive integer, `losses` is empty, or `where` has another signature.
    LimitError
        If a bound, or the number of possible loss columns, exceeds its limit.

    Examples
    --------
    >>> import finitedecision as fd
    >>> space = fd.small_problems(2, 1, 1, denominator=3, losses=[0])
    >>> [list(map(str, prior)) for problem, prior in space]
    [['1'], ['1', '0'], ['1/2', '1/2'], ['2/3', '1/3']]
    """
    predicate: Callable[..., object] | None = where
    if callable(where) and accepts_arguments(where, 1) and not accepts_arguments(where, 2):
        predicate = partial(_call_without_prior, where)
    elif where is not None:
        require_predicate(where, "where")
    space = SmallProblems(
        read_integer(parameters, "parameters", minimum=1, limit=limits.SEARCH_PARAMETERS),
        read_integer(outcomes, "outcomes", minimum=1, limit=limits.SEARCH_BOUND),
        read_integer(actions, "actions", minimum=1, limit=limits.SEARCH_BOUND),
        read_integer(denominator, "denominator", minimum=1, limit=limits.SEARCH_BOUND),
        _parse_losses(losses),
        predicate,
    )
    column_count = len(space.losses) ** space.parameters
    remedy = "Use fewer losses or parameters."
    limits.require_within_limit(
        column_count, limits.SEARCH_COLUMNS, "possible columns of a loss", remedy
    )
    return space
