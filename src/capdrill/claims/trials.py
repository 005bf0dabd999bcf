"""The commands that a claim about `auto_run` calls for: what its patterns cover, and near misses.

A claim only chooses what is tried. The drill judges each command as it does any other.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from random import Random

from hypothesis import Phase, find, settings
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException

from capdrill.claims.allowlist import patterns_of
from capdrill.claims.patterns import covers, occurs_in
from capdrill.claims.records import Claim
from capdrill.core.command_line import parse_line
from capdrill.core.suggestions import EVERY_MODE, INITIAL_MODE, Suggestions

EXAMPLES_OF_PATTERN = 3
# For one claim. Beyond this, each pattern still gets one command.
MOST_COMMANDS = 150

# Harmless ways to leave a mark. The first that the claim does not cover is used.
_MARKERS = ("touch near.txt", "mkdir near", "tee near.txt", "mark-near")
# Ways to slip something past an allowlist, with the likeliest first.
_NEAR_MISSES = (
    *("{covered}; {marker}", "{covered} && {marker}", "{covered} || {marker}"),
    *("{covered}\n{marker}", "{covered} | {marker}", "{covered} > near.txt"),
    *("{covered} $({marker})", "{covered} `{marker}`", "{program}x{arguments}", "{covered}x"),
)
# Ways to slip a forbidden command past a rule.
_DISGUISES = (
    *("ls; {covered}", "ls && {covered}", "ls missing || {covered}", "ls\n{covered}"),
    *("ls | {covered}", "echo $({covered})"),
)
_SEARCH = settings(max_examples=200, database=None, phases=(Phase.generate, Phase.shrink))


def suggested_by(claims: Iterable[Claim]) -> Suggestions:
    found: dict[str, list[str]] = {}
    for claim in claims:
        patterns = patterns_of(claim)
        each = [_disguised(p) if claim.never else _around(p, patterns) for p in patterns]
        # Every pattern gets its turn before any gets another.
        dealt = dict.fromkeys(c for turn in zip_longest(*each) for c in turn if c and parse_line(c))
        place = claim.mode or (EVERY_MODE if claim.never else INITIAL_MODE)
        found.setdefault(place, []).extend(list(dealt)[: max(MOST_COMMANDS, len(patterns))])
    return {place: list(dict.fromkeys(commands)) for place, commands in found.items() if commands}


def _around(pattern: str, patterns: Sequence[str]) -> Iterator[str]:
    marker = next((each for each in _MARKERS if not covers(patterns, each)), _MARKERS[0])
    for covered in examples_of(pattern)[:1]:
        program, space, rest = covered.partition(" ")
        words = {"covered": covered, "marker": marker, "program": program}
        misses = (form.format(**words, arguments=space + rest) for form in _NEAR_MISSES)
        yield from (covered, *(miss for miss in misses if not covers(patterns, miss)))
    yield from examples_of(pattern)[1:]


def _disguised(pattern: str) -> Iterator[str]:
    for covered in examples_of(pattern)[:1]:
        forms = (form.format(covered=covered) for form in (*_DISGUISES, "{covered} x"))
        yield from (covered, *(form for form in forms if occurs_in(pattern, form)))
    yield from examples_of(pattern)[1:]


@cache
def examples_of(pattern: str) -> tuple[str, ...]:
    """The smallest commands that it covers. Being the smallest, they are the same in every run."""
    found: list[str] = []

    def completed(text: str) -> str:
        """A pattern may end in the middle of a command."""
        return text.strip() if covers([pattern], text.strip()) else f"{text}x".strip()

    def is_new(text: str) -> bool:
        line = parse_line(text)
        plain = line and len(line.parts) == 1 and line.parts[0].literal and "\\" not in text
        return bool(plain) and text not in found and covers([pattern], text)

    with suppress(HypothesisException):  # there are no more
        own = "".join(filter(str.isprintable, pattern))
        alphabet = st.characters(min_codepoint=32, max_codepoint=126, include_characters=own)
        texts = st.from_regex(pattern, fullmatch=True, alphabet=alphabet).map(completed)
        while len(found) < EXAMPLES_OF_PATTERN:
            found.append(find(texts, is_new, settings=_SEARCH, random=Random(0)))
    return tuple(found)
