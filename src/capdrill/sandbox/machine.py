"""The cores and memory that this process may really use, and what it has used of them."""

import contextlib
import ctypes
import math
import os
import re
import resource
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

PR_SET_PDEATHSIG = 1

# Looked up early, because a child that has just been forked must not load a library.
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def cores(root: Path = Path("/")) -> int:
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    shares = (
        _numbers(group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us")
        for group in _control_groups("cpu", root)
    )
    return min([usable, *(math.ceil(share[0] / share[1]) for share in shares if len(share) == 2)])


def memory(root: Path = Path("/")) -> int:
    """In bytes."""
    limits = (
        limit
        for group in _control_groups("memory", root)
        for limit in _numbers(group / "memory.max", group / "memory.limit_in_bytes")
    )
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits])


def cpu_seconds(who: int = resource.RUSAGE_SELF) -> float:
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


def peak_memory() -> int:
    """In bytes. On Linux, getrusage would count the parent's memory from before the exec."""
    if peak := re.search(r"VmHWM:\s*(\d+)", _text(Path("/proc/self/status"))):
        return int(peak[1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def die_with_parent() -> None:
    """Even if the parent ends by SIGKILL. Only Linux offers this."""
    if _prctl:
        _prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def _control_groups(controller: str, root: Path) -> Iterator[Path]:
    """This process's group and all above it, in either version of cgroups."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            top = root / "sys/fs/cgroup" / (controller if controllers else "")
            yield from (top / each for each in (group, *group.parents))


def _numbers(*files: Path) -> list[int]:
    """A limit that is not set reads max or -1, and so is left out."""
    return [int(word) for file in files for word in _text(file).split() if word.isdigit()]


def _text(file: Path) -> str:
    with contextlib.suppress(OSError):
        return file.read_text()
    return ""
