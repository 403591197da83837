"""The search for the first problem and prior that refute a claim."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from typing import Any, overload

from finitedecision.arithmetic.formatting import escape_controls, quote_value
from finitedecision.claims.validation import describe_value
from finitedecision.containers.base import render_text
from finitedecision.errors import InputError
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem, TableProblem
from finitedecision.progress import track_progress
from finitedecision.search.evaluation import ChunkResults, ClaimEvaluator, Pair, evaluate_serially
from finitedecision.search.predicates import Predicate, require_predicate
from finitedecision.search.result import CounterexampleSearch, describe_pair
from finitedecision.search.spaces import PairPredicate, SmallProblems, small_problems
lazy from finitedecision.search.workers import evaluate_on_executor


def _describe_claim(claim: Predicate) -> str:
    if not inspect.isroutine(claim) or claim.__name__ == "<lambda>":
        return ""
    return escape_controls((inspect.getdoc(claim) or claim.__name__).splitlines()[0].rstrip("."))


def _parse_pairs(space: Iterable[object]) -> Iterator[Pair]:
    for number, item in enumerate(space, 1):
        name = f"item {number:,} of the space"
        if not isinstance(item, (tuple, list)) or len(item) != 2:
            raise InputError(f"{name} must be a pair (problem, prior), not {describe_value(item)}")
        problem, prior = item
        if not isinstance(problem, Problem):
            raise InputError(f"{name} must start with a Problem, not {describe_value(problem)}")
        prior = None if prior is None else problem.model.read_prior(prior, f"the prior of {name}")
        yield problem, prior


def _attach_pair(error: Exception, problem: Problem, prior: Prior | None) -> Exception:
    """Store the pair on which `error` was raised in its attributes and in a note."""
    vars(error).update(problem=problem, prior=prior)
    note = "The search raised this on the pair below: see the exception's .problem and .prior."
    error.add_note(render_text([note, *describe_pair(problem, prior)]))
    return error


def _find_first_failure[T](
    evaluator: ClaimEvaluator[T], results: ChunkResults[T]
) -> tuple[Problem | None, Prior | None, int, bool]:
    """Return the first counterexample, the number of pairs checked, and whether all were exact."""
    checked_count, exact = 0, True
    with closing(results), track_progress("Seeking a counterexample", "problems") as advance:
        for chunk, result in results:
            checked_count, exact = checked_count + result.checked_count, exact and result.exact
            if result.stop_index is not None:
                problem, prior = evaluator.decode_pair(chunk[result.stop_index])
                if result.error is not None:
                    raise _attach_pair(result.error, problem, prior)
                return problem, prior, checked_count, exact
            advance(len(chunk))
    return None, None, checked_count, exact


@overload
def find_counterexample(
    claim: PairPredicate, space: SmallProblems | None = None, *, executor: Executor | None = None
) -> CounterexampleSearch[TableProblem, Distribution]: ...
@overload
def find_counterexample(
    claim: Callable[[Any, Any], object],
    space: Iterable[Sequence[object]],
    *,
    executor: Executor | None = None,
) -> CounterexampleSearch: ...
def find_counterexample(
    claim: Predicate, space: Iterable[object] | None = None, *, executor: Executor | None = None
) -> CounterexampleSearch[Any, Any]:
    """Find the first (problem, prior) of `space` for which `claim(problem, prior)` is false.

    Parameters
    ----------
    claim : callable
        A function of `(problem, prior)` that returns a `bool` or a yes/no result.
    space : iterable of (problem, prior), optional
        The pairs, in search order. The default is `small_problems()`. A prior may be None.
    executor : concurrent.futures.Executor, optional
        Evaluates chunks of `space` in parallel. The result is that of a serial search.

    Returns
    -------
    CounterexampleSearch
        Truthy if a counterexample was found, which is then `.problem` and `.prior`.

    Raises
    ------
    InputError
        If an argument has the wrong type, or `claim` cannot be pickled for `executor`.
    Exception
        Any exception from `claim`, with the pair that caused it as `.problem` and `.prior`.

    Examples
    --------
    >>> import finitedecision as fd
    >>> def are_bayes_rules_admissible(problem, prior):
    ...     return all(fd.admissibility(problem, rule) for rule in fd.bayes_rules(problem, prior))
    >>> result = fd.find_counterexample(are_bayes_rules_admissible)
    >>> result.found, result.prior, len(result.problem.outcomes), len(result.problem.actions)
    (True, Distribution({0: 0, 1: 1}), 1, 2)
    """
    require_predicate(claim, "the claim")
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            "the executor must be a concurrent.futures.Executor, such as ProcessPoolExecutor() or "
            f"a Dask client's get_executor(), not {quote_value(executor)}"
        )
    space = small_problems() if space is None else space
    evaluator: ClaimEvaluator[Any]
    items: Iterator[object]
    if isinstance(space, SmallProblems):
        evaluator = ClaimEvaluator(claim, space.where, space.decode_pair)
        items, space_description = space.enumerate_codes(), space.description
    elif isinstance(space, Iterable) and not isinstance(space, (str, Mapping)):
        evaluator = ClaimEvaluator(claim, None, lambda pair: pair)
        items, space_description = _parse_pairs(space), "the space given"
    else:
        expected = "small_problems(…) or an iterable of pairs (problem, prior)"
        raise InputError(f"the space must be {expected}, not {describe_value(space)}")
    run = partial(evaluate_on_executor, executor) if executor is not None else evaluate_serially
    problem, prior, checked_count, exact = _find_first_failure(evaluator, run(evaluator, items))
    descriptions = _describe_claim(claim), space_description
    is_ordered = isinstance(space, SmallProblems)
    return CounterexampleSearch(problem, prior, checked_count, *descriptions, is_ordered, exact)
