"""Evaluation of a claim on a chunk of a search space."""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple

from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem
from finitedecision.search.predicates import Predicate, convert_to_bool

type Pair = tuple[Problem, Prior | None]


class ChunkResult(NamedTuple):
    """The result for one chunk. `stop_index` locates the counterexample, or the `error`."""

    checked_count: int
    exact: bool
    stop_index: int | None = None
    error: Exception | None = None


type ChunkResults[T] = Generator[tuple[list[T], ChunkResult]]


class ClaimEvaluator[T](NamedTuple):
    """A claim, the filter on pairs, and the function that converts an item of a chunk to a pair."""

    claim: Predicate
    where: Predicate | None
    decode_pair: Callable[[T], Pair]

    def evaluate_chunk(self, chunk: Iterable[T]) -> ChunkResult:
        """Evaluate the items in order, until the claim is false or a predicate raises."""
        checked_count, exact = 0, True
        for index, item in enumerate(chunk):
            problem, prior = self.decode_pair(item)
            try:
                if self.where is None or convert_to_bool(self.where(problem, prior), "where"):
                    checked_count += 1
                    exact = exact and problem.exact and (prior is None or prior.exact)
                    if not convert_to_bool(self.claim(problem, prior), "the claim"):
                        return ChunkResult(checked_count, exact, index)
            except Exception as error:
                return ChunkResult(checked_count, exact, index, error)
        return ChunkResult(checked_count, exact)


def evaluate_serially[T](evaluator: ClaimEvaluator[T], items: Iterator[T]) -> ChunkResults[T]:
    """Yield each of `items` as a chunk of one, with its result."""
    for item in items:
        yield [item], evaluator.evaluate_chunk((item,))
