"""The memory and cores that are free for this process, also in a container or a batch job.

Linux limits those through control groups (cgroups), in version 1 or 2. A process belongs to one
group, and the limits of that group and of every group above it apply, each to all its members.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

MEMBERSHIP = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")


def free_memory() -> int:
    """Return the bytes that are free on the machine and in every cgroup of this process."""
    free = [psutil.virtual_memory().available]
    for group in _groups("memory"):
        stat = _statistics(group)
        if usage := _numbers(group / "memory.current"):  # version 2
            limits = _numbers(group / "memory.max") + _numbers(group / "memory.high")
            cached = stat.get("active_file", 0) + stat.get("inactive_file", 0)
        else:
            usage = _numbers(group / "memory.usage_in_bytes")
            limits = _numbers(group / "memory.limit_in_bytes")
            if "hierarchical_memory_limit" in stat:  # of groups that a container does not show
                limits.append(stat["hierarchical_memory_limit"])
            cached = stat.get("total_active_file", 0) + stat.get("total_inactive_file", 0)
        used = max(0, sum(usage) - cached)  # cached files are dropped when memory runs short
        free += [limit - used for limit in limits]
    return max(0, min(free))


def usable_cores(cores: int) -> int:
    """Return how many of some cores the CPU quotas of this process's cgroups can keep busy."""
    for group in _groups("cpu"):
        quota = _numbers(group / "cpu.max")  # version 2
        quota += _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        if len(quota) == 2:
            granted, period = quota
            cores = min(cores, math.ceil(granted / period))
    return cores


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroup and of those above it."""
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2 has one tree for all
            top = CGROUPS
        elif controller in controllers.split(","):
            top = CGROUPS / controllers
        else:
            continue
        names = [name for name in path.split("/") if name not in ("", "..")]
        # A container may be told its whole path, and yet be shown only its own part of the tree.
        while names and not _exists(top.joinpath(*names)):
            del names[0]
        for depth in range(len(names) + 1):
            yield top.joinpath(*names[:depth])


def _exists(folder: Path) -> bool:
    with suppress(PermissionError):
        return folder.is_dir()
    return True  # inside a group that is closed to this user


def _statistics(group: Path) -> dict[str, int]:
    lines = _read(group / "memory.stat").splitlines()
    return {name: int(value) for name, value in map(str.split, lines)}


def _numbers(file: Path) -> list[int]:
    """Return the numbers in a file, without the "max" or -1 that stands for no limit."""
    return [int(word) for word in _read(file).split() if word.isdigit()]


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8", "surrogateescape")
    except OSError:
        return ""
