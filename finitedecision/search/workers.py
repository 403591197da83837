"""Evaluation of a claim on an executor, in chunks whose results are yielded in order."""

import os
import platform
import threading
import traceback
import uuid
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from itertools import islice
from operator import length_hint
from time import perf_counter
from typing import NamedTuple

import cloudpickle

from finitedecision.errors import FiniteDecisionError, InputError
from finitedecision.search.evaluation import ChunkResult, ChunkResults, ClaimEvaluator

TARGET_CHUNK_SECONDS = 0.2
"""Long enough to amortize sending a chunk, and short enough to stop soon after a counterexample."""

CHUNK_TIMEOUT_SECONDS = 2.0
"""A running task cannot be cancelled, so a worker returns a partial chunk after this time."""

MAX_CHUNK_SIZE = 1_000
MAX_PENDING_CHUNKS = 256
_MIN_ELAPSED_SECONDS = 1e-9

_PICKLING_ERROR = (
    "the claim or its space cannot be sent to a worker ({}). Create locks, open files and "
    "connections inside the claim, install on every worker what it imports, or use no executor"
)


class _Payload[T]:
    """A value that is serialized with cloudpickle, which supports lambdas, when it is pickled.

    A thread gets the value itself. Serialization errors are deferred until `load_value`, since an
    error in an executor's own pickling can break the whole pool.
    """

    def __init__(self, value: T) -> None:
        self._value: T | None = value
        self._bytes_or_error: bytes | str | None = None

    def __getstate__(self) -> dict[str, object]:
        if self._bytes_or_error is None:
            try:
                self._bytes_or_error = cloudpickle.dumps(self._value)
            except Exception as error:
                self._bytes_or_error = f"{type(error).__name__}: {error}"
        return {"_value": None, "_bytes_or_error": self._bytes_or_error}

    def load_value(self) -> T:
        """Return the value. Raise `InputError` if it could not be pickled or unpickled."""
        if self._value is not None:
            return self._value
        if not isinstance(self._bytes_or_error, bytes):
            raise InputError(_PICKLING_ERROR.format(self._bytes_or_error))
        try:
            value: T = cloudpickle.loads(self._bytes_or_error)
        except Exception as error:
            raise InputError(_PICKLING_ERROR.format(f"{type(error).__name__}: {error}")) from error
        return value


class _WorkerResponse(NamedTuple):
    result: ChunkResult
    """The result without its error, which may not be picklable."""
    error: _Payload[Exception] | None
    traceback_text: str
    processed_count: int
    """The number of items of the chunk that `result` covers."""
    elapsed_seconds: float
    worker_id: tuple[str, int, int]

    def load_result(self) -> ChunkResult:
        """Return `result` with its error, or with the traceback of an unpicklable error."""
        if self.error is None:
            return self.result
        try:
            error = self.error.load_value()
        except InputError:
            message = f"a worker raised an exception that cannot be pickled:\n{self.traceback_text}"
            error = FiniteDecisionError(message)
        else:
            if error.__traceback__ is None:
                error.add_note(f"In the worker:\n{self.traceback_text}")
        return self.result._replace(error=error)


def _run_task[T](
    evaluator_payload: _Payload[ClaimEvaluator[T]], chunk_payload: _Payload[list[T]], task_id: str
) -> _WorkerResponse:
    """Evaluate a chunk on a worker. `task_id` prevents Dask from reusing a cancelled task."""
    evaluator, chunk = evaluator_payload.load_value(), chunk_payload.load_value()
    start_time, remaining_items = perf_counter(), iter(chunk)

    def iterate_until_timeout() -> Iterator[T]:
        for item in remaining_items:
            yield item
            if perf_counter() - start_time > CHUNK_TIMEOUT_SECONDS:
                return

    result = evaluator.evaluate_chunk(iterate_until_timeout())
    return _WorkerResponse(
        result._replace(error=None),
        None if result.error is None else _Payload(result.error),
        "" if result.error is None else "".join(traceback.format_exception(result.error)),
        len(chunk) - length_hint(remaining_items),
        perf_counter() - start_time,
        (platform.node(), os.getpid(), threading.get_ident()),
    )


class _AdaptiveSizes:
    """The chunk size and the number of pending chunks, inferred from the responses so far."""

    def __init__(self) -> None:
        self.max_pending, self.chunk_size = 4, 1
        self._processed_count = 0
        self._worker_ids: set[object] = set()

    def record_response(self, response: _WorkerResponse) -> None:
        """Update `max_pending` and `chunk_size` from the worker and the timing of `response`."""
        self._processed_count += response.processed_count
        if self.max_pending < MAX_PENDING_CHUNKS:
            self._worker_ids.add(response.worker_id)
            self.max_pending = 2 * len(self._worker_ids) + 2
        rate = response.processed_count / max(response.elapsed_seconds, _MIN_ELAPSED_SECONDS)
        # Pending items do not outnumber processed ones, which bounds the work after an early stop.
        size_limit = min(self._processed_count // self.max_pending, MAX_CHUNK_SIZE)
        self.chunk_size = max(1, min(int(rate * TARGET_CHUNK_SECONDS), size_limit))


class _ItemQueue[T]:
    """An iterator with pushback. Its exception is stored, to be raised after the earlier items."""

    def __init__(self, items: Iterator[T]) -> None:
        self._items = items
        self._requeued_items: list[T] = []
        self.error: Exception | None = None

    def pop_chunk(self, size: int) -> list[T]:
        chunk, self._requeued_items = self._requeued_items[:size], self._requeued_items[size:]
        try:
            for item in islice(self._items, size - len(chunk)):
                chunk.append(item)
        except Exception as error:
            self.error, self._items = error, iter(())
        return chunk

    def requeue_items(self, items: list[T]) -> None:
        self._requeued_items[:0] = items


def evaluate_on_executor[T](
    executor: Executor, evaluator: ClaimEvaluator[T], items: Iterator[T]
) -> ChunkResults[T]:
    """Yield chunks of `items` in order, with their results. Closing it cancels pending tasks."""
    payload, sizes, queue = _Payload(evaluator), _AdaptiveSizes(), _ItemQueue(items)
    tasks: deque[tuple[list[T], Future[_WorkerResponse]]] = deque()

    def cancel_pending_tasks() -> None:
        while tasks:
            chunk, future = tasks.pop()
            future.cancel()
            queue.requeue_items(chunk)

    try:
        while True:
            while len(tasks) < sizes.max_pending and (chunk := queue.pop_chunk(sizes.chunk_size)):
                future = executor.submit(_run_task, payload, _Payload(chunk), uuid.uuid4().hex)
                tasks.append((chunk, future))
            if not tasks:
                break
            response = tasks[0][1].result()
            chunk = tasks.popleft()[0]
            yield chunk[: response.processed_count], response.load_result()
            sizes.record_response(response)
            if response.processed_count < len(chunk):  # After a timeout, resubmit smaller chunks.
                cancel_pending_tasks()
                queue.requeue_items(chunk[response.processed_count :])
    finally:
        cancel_pending_tasks()
    if queue.error is not None:
        raise queue.error
