"""The words of a title, and the rows that are put in the same words."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from unicodedata import normalize

from capdrill.claims.claim import Column
from capdrill.truth.rows import Row

_SMALL_WORDS = "a after an and by for from in is of on or over session the to with"


def words_of(name: str) -> list[str]:
    """In lower case. A capital after a small letter begins a word, as in supportsImageInput."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", normalize("NFKC", name))
    return re.findall(r"[^\W_]+", apart.casefold())


@cache
def _stems(text: str) -> frozenset[str]:
    """Its words without their endings, so that "restored" is "restore"."""
    return frozenset(re.sub(r"(?<=\w{4})(es?|ed|ing)$|s$", "", word) for word in words_of(text))


def likeliest_first(
    title: str,
    alike: Sequence[Column],
    known: Iterable[tuple[str, Column]],
    rows: Mapping[str, Row],
) -> list[Column]:
    """The columns that a title is like, and those that say more of what it says.

    "Mode after a resume" holds `resume`, but the question of `restore.mode` has two of its words.
    One word alone, as in "Image generation", is no likeness.
    """
    words = _stems(title)

    def about(column: Column) -> frozenset[str]:
        row = rows[column.row]
        further_ways = (word for word in words if re.fullmatch(row.traits.undrilled, word))
        named = row.name, *row.traits.titles, column.way or "", *further_ways
        return _stems(" ".join([row.question, *named])) - _stems(_SMALL_WORDS)

    def shared(column: Column) -> int:
        return len(words & about(column))

    held = {column: _stems(name) for name, column in known if words >= _stems(name)}
    akin = [it for it in map(Column, rows) if any(name <= about(it) for name in held.values())]
    named = [*alike, *held]
    best = max([1, *map(shared, named)])
    # Of two rows with as many of its words, the one that says less else is nearer.
    finer = [it for it in akin if shared(it) > best]
    finer.sort(key=lambda it: (-shared(it), len(about(it))))
    if not (alike or finer or best > 1):
        return []
    return sorted(dict.fromkeys([*finer[:3], *named]), key=shared, reverse=True)
