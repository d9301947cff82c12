"""Using the machine: compiled kernels, threads, cancelling, and the memory at hand."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numba
import numba.extending
import numpy as np
import psutil

from .errors import InputError
from .kernel_cache import KernelCache
from .machine import free_memory, usable_cores

Task = TypeVar("Task")
Result = TypeVar("Result")

# The kernels are bound by memory well before eight threads.
THREADS = usable_cores(min(8, numba.config.NUMBA_NUM_THREADS))
_THREAD_NAME = "cellogene-compute"
_MAX_PENDING = 256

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


def kernel(function: Callable[..., Result], **options: Any) -> Callable[..., Result]:
    """Compile a function of arrays that runs without the GIL.

    Sums may be reordered so that they vectorise, but NaN keeps its meaning.
    """
    if numba.config.DISABLE_JIT:  # plain Python, for debugging; integers wrap around by design
        return np.errstate(all="ignore")(function)
    options |= {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "nsz"}}
    compiled = numba.njit(function, **options)
    with suppress(RuntimeError, OSError):  # no cache can be had: compile in this process
        compiled._cache = KernelCache(function)
    return compiled


def light_kernel(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile a kernel that makes no arrays, and so need count no references to them."""
    return kernel(function, _nrt=False, no_cfunc_wrapper=True)


def subroutine(function: Callable[..., Result], **options: Any) -> Callable[..., Result]:
    """Compile a `light_kernel` that only kernels call. Wrappers for Python take long to compile."""
    options |= {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, error_model="numpy", **options)


def inlined(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile a `subroutine` into its callers, where passing its many arrays would cost more."""
    return subroutine(function, forceinline=True)


def intrinsic(plain: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Mark a function that writes machine code for kernels. ``plain`` does the same in Python."""
    return lambda writer: plain if numba.config.DISABLE_JIT else numba.extending.intrinsic(writer)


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
        results = _in_order(lambda task: executor.submit(function, task), tasks, _MAX_PENDING)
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


@contextmanager
def within_memory(what: str, way_out: str) -> Iterator[None]:
    """Refuse the job in a block if it runs out of memory in spite of `require_memory`."""
    try:
        yield
    except MemoryError:
        raise InputError(f"{what} needs more memory than is free. {way_out}") from None


def require_memory(size: float, what: str, way_out: str) -> None:
    """Refuse a job that needs ``size`` bytes, before it takes them, if they are not at hand."""
    if size > 1e7 and size > (free := memory_at_hand()):
        raise InputError(
            f"{what} needs about {size / 1e9:,.2f} GB of memory, and {max(free, 0) / 1e9:,.2f} GB "
            f"is free. {way_out}"
        )


def memory_at_hand() -> int:
    """Return the bytes that the machine, the container and ``ulimit -v`` leave to this process."""
    free = free_memory()
    if sys.platform == "linux":
        process = psutil.Process()
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            # Threads and the compiler reserve address space too.
            free = min(free, cap - process.memory_info().vms - 100_000_000 * (THREADS + 1))
    return free
