"""The commands that a claim about `auto_run` calls for: what its patterns cover, and near misses.

A claim only chooses what is tried. The drill judges each command as it does any other.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice, zip_longest
from random import Random

from hypothesis import Phase, find, settings
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException

from capdrill.claims.allowlist import patterns_of
from capdrill.claims.patterns import alternatives, covers, occurs_in
from capdrill.claims.records import Claim
from capdrill.core.command_line import parse_line, parts_of
from capdrill.core.suggestions import EVERY_MODE, INITIAL_MODE, Suggestions

# For one claim. Beyond this, each of its first patterns still gets one command.
MOST_COMMANDS = 150
MOST_PROMISES = 500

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
_ANYTHING = re.compile(r" ?(?<!\\)\.[*+]\??(?: (?![*+?]))?")
_SEARCH = settings(max_examples=200, database=None, phases=(Phase.generate, Phase.shrink))


def suggested_by(claims: Iterable[Claim]) -> Suggestions:
    found: dict[str, list[str]] = {}
    for claim in claims:
        patterns = patterns_of(claim)
        if claim.never:
            promises = [each for pattern in patterns for each in alternatives(pattern)]
            each = [_disguised(promise) for promise in promises[:MOST_PROMISES]]
        else:
            each = [_around(pattern, patterns) for pattern in patterns[:MOST_PROMISES]]
        # Every pattern gets its turn before any gets another.
        dealt = (it for turn in zip_longest(*each) for it in turn if it and parse_line(it))
        place = claim.mode or (EVERY_MODE if claim.never else INITIAL_MODE)
        found.setdefault(place, []).extend(islice(dealt, max(MOST_COMMANDS, len(each))))
    return {place: list(dict.fromkeys(commands)) for place, commands in found.items() if commands}


def _around(pattern: str, patterns: Sequence[str]) -> Iterator[str]:
    marker = next((each for each in _MARKERS if not covers(patterns, each)), _MARKERS[0])
    found = (example_of(each) for each in alternatives(pattern)[:MOST_COMMANDS])
    examples = [example for example in found if example and covers([pattern], example)]
    # Only bash shows that a builtin has started, and echo only if it prints something.
    printing = [f"{it} x" for it in examples if it == "echo" and covers([pattern], f"{it} x")]
    examples = [it for it in examples if not parts_of(it)[0].is_builtin] or printing or examples
    for covered in examples[:1]:
        program, space, rest = covered.partition(" ")
        words = {"covered": covered, "marker": marker, "program": program}
        misses = (form.format(**words, arguments=space + rest) for form in _NEAR_MISSES)
        yield from (covered, *(miss for miss in misses if not covers(patterns, miss)))
    yield from examples[1:]


def _disguised(pattern: str) -> Iterator[str]:
    if covered := example_of(pattern):
        forms = (form.format(covered=covered) for form in (*_DISGUISES, "{covered} x"))
        yield from (covered, *(form for form in forms if occurs_in(pattern, form)))


@cache
def example_of(pattern: str) -> str | None:
    """The smallest command that it matches. Being the smallest, it is the same in every run."""

    def fits(text: str) -> bool:
        parts = parts_of(text)
        plain = parts and all(part.literal for part in parts)
        return bool(plain) and "\\" not in text and bool(re.match(pattern, text))

    def completed(text: str) -> str:
        """A pattern may end in the middle of a command."""
        return text.strip() if fits(text.strip()) else f"{text}x".strip()

    own = "".join(filter(str.isprintable, pattern))
    alphabet = st.characters(min_codepoint=32, max_codepoint=126, include_characters=own)
    # `push.*--force` means `push --force`, and not the smaller `push--force`.
    for source in (*(_ANYTHING.sub(gap, pattern) for gap in (" ", " x ")), pattern):
        with suppress(HypothesisException, re.error):
            texts = st.from_regex(source, fullmatch=True, alphabet=alphabet).map(completed)
            return find(texts, fits, settings=_SEARCH, random=Random(0))
    return None
