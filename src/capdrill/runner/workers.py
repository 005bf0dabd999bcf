"""How many workers a machine can bear."""

from capdrill.sandbox.machine import cores, memory

# A worker, and the several agent processes that one drill can have at once.
BYTES_PER_WORKER = 1200 * 2**20


def default_workers() -> int:
    """More than there are cores, because a drill spends much of its time waiting."""
    return max(1, min(2 * cores(), memory() // BYTES_PER_WORKER, 32))
