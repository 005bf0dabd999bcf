"""The search for the first version in which something changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Boundary:
    last_good: str
    first_bad: str
    # Versions between the two that could not be judged. The change may be in any of them.
    undecided: tuple[str, ...]


def search(versions: Sequence[str], is_good: Callable[[str], bool | None]) -> Boundary:
    """The first version is good and the last is bad. `is_good` gives None where it cannot tell."""
    good, bad, skipped = 0, len(versions) - 1, set[int]()
    while untried := [at for at in range(good + 1, bad) if at not in skipped]:
        at = untried[len(untried) // 2]
        match is_good(versions[at]):
            case None:
                skipped.add(at)
            case True:
                good = at
            case False:
                bad = at
    return Boundary(versions[good], versions[bad], tuple(versions[good + 1 : bad]))
