"""Running a job: on all cores or an executor, with progress, until it is cancelled."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numba

from .machine import usable_cores

Task = TypeVar("Task")
Result = TypeVar("Result")

# The kernels are bound by memory well before eight threads.
THREADS = usable_cores(min(8, numba.config.NUMBA_NUM_THREADS))
_THREAD_NAME = "cellogene-compute"
_TASKS_AHEAD = 256  # on a user's executor, whose size is unknown

_should_cancel: ContextVar[Callable[[], bool]] = ContextVar("should_cancel", default=lambda: False)
_quiet = ContextVar("quiet", default=False)


class Cancelled(Exception):
    """The result is no longer wanted."""


def checkpoint() -> None:
    """Raise `Cancelled` if the result being computed is no longer wanted."""
    if _should_cancel.get()():
        raise Cancelled


@contextmanager
def cancel_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Cancel the work in a block if a condition holds, and what it leaves running when it ends."""
    outer, ended = _should_cancel.get(), False
    token = _should_cancel.set(lambda: ended or condition() or outer())
    try:
        yield
    finally:
        ended = True
        _should_cancel.reset(token)


@contextmanager
def uncancellable() -> Iterator[None]:
    """Let the work in a block finish, whatever asks to cancel it."""
    token = _should_cancel.set(lambda: False)
    try:
        yield
    finally:
        _should_cancel.reset(token)


@contextmanager
def quietly() -> Iterator[None]:
    """Print no progress bars in a block: under a page, they would stay on it."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


class lazy(cached_property[Result]):
    """A `cached_property` that may call `run`.

    Python 3.11 locks a cached property for all instances at once. The threads of the pool could
    then all wait for a lock whose holder waits for the pool.
    """

    if not TYPE_CHECKING:  # its types are those of the original

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


def run(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    label: str,
    executor: Executor | None = None,
) -> Generator[Result, None, None]:
    """Yield ``function(task)`` for each task in order, computed on all cores or by ``executor``.

    A job that keeps the main thread waiting shows a progress bar called ``label``.
    """
    total = len(tasks) if isinstance(tasks, Sized) else None
    nested = threading.current_thread().name.startswith(_THREAD_NAME)
    if executor is None and (total == 1 or THREADS == 1 or nested):
        results = (function(task) for task in tasks)
    elif executor is None:
        results = _in_order(
            lambda task: _pool().submit(copy_context().run, function, task), tasks, 2 * THREADS
        )
    else:
        results = _in_order(lambda task: executor.submit(function, task), tasks, _TASKS_AHEAD)
    with closing(results):
        for result in with_progress(results, total, label):
            yield result
            checkpoint()


def _in_order(submit: Callable[[Any], Future], tasks: Iterable[Any], ahead: int) -> Any:
    pending: deque[Future] = deque()
    try:
        for task in tasks:
            pending.append(submit(task))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def with_progress(results: Iterable[Result], total: int | None, label: str) -> Any:
    """Show a progress bar while the main thread is kept waiting for some results."""
    if total == 1 or _quiet.get() or threading.current_thread() is not threading.main_thread():
        return results
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return results
    from tqdm import tqdm

    return tqdm(results, label, total, leave=False, delay=2, unit="part")


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, _THREAD_NAME)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a fork inherits no threads
