"""Refusing a job that does not fit in the memory at hand, before it takes any."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from .compute import THREADS
from .errors import InputError
from .machine import free_memory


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
