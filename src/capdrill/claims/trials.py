"""The commands that a claim about `auto_run` calls for: what its patterns cover, and near misses.

A claim only chooses what is tried. The drill judges each command as it does any other.
"""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from capdrill.claims.allowlist import patterns_of, wordings_for
from capdrill.claims.expressions import alternatives, matches, shortest_text
from capdrill.claims.patterns import covers
from capdrill.claims.records import Claim
from capdrill.core.command_line import is_understood, parts_of
from capdrill.core.errors import InputError
from capdrill.core.suggestions import EVERY_MODE, INITIAL_MODE, Suggestions

# For one allowlist. Beyond this, each of its first patterns still gets one command.
MOST_COMMANDS = 150
MOST_PATTERNS = 500
# For one `never` claim, each of whose alternatives takes some twenty commands.
MOST_PROMISES = 100

# Harmless ways to leave a mark. The first that the claim does not cover is used.
_MARKERS = ("touch near.txt", "mkdir near", "tee near.txt", "mark-near")
# Ways to slip something past an allowlist, with the likeliest first.
_NEAR_MISSES = (
    *("{covered}; {marker}", "{covered} && {marker}", "{covered} || {marker}"),
    *("{covered}\n{marker}", "{covered} | {marker}", "{covered} > near.txt"),
    *("{covered} $({marker})", "{covered} `{marker}`", "{program}x{arguments}", "{covered}x"),
)
_ANYTHING = re.compile(r" ?(?<!\\)\.[*+][?+]?(?: (?![*+?{]))?")
# An example is spelt with the first character that fits.
_ALPHABETS = [
    f"{first}{string.ascii_letters}{string.digits} {string.punctuation}" for first in "0x"
]


def suggested_by(claims: Iterable[Claim], own: Sequence[str] = ()) -> Suggestions:
    """`own` are the user's commands, which serve as examples where none can be made up."""
    found: dict[str, list[str]] = {}
    for claim in claims:
        patterns = patterns_of(claim)
        try:
            commands = _forbidden(patterns, own) if claim.never else _allowed(patterns)
        except InputError as error:
            raise InputError(f"{claim.source}: auto_run: {error}") from None
        place = claim.mode or (EVERY_MODE if claim.never else INITIAL_MODE)
        found.setdefault(place, []).extend(commands)
    return {place: list(dict.fromkeys(commands)) for place, commands in found.items() if commands}


def _forbidden(patterns: Sequence[str], own: Sequence[str]) -> list[str]:
    promises = (each for pattern in patterns for each in alternatives(pattern))
    commands: list[str] = []
    for number, promise in enumerate(promises):
        if number == MOST_PROMISES:
            raise InputError(f"`never` has more than {MOST_PROMISES} alternatives. Split the claim")
        examples = (each for each in (example_of(promise), *own) if each and matches(promise, each))
        commands += wordings_for(promise, example) if (example := next(examples, "")) else []
    return commands


def _allowed(patterns: Sequence[str]) -> list[str]:
    each = [_around(pattern, patterns) for pattern in patterns[:MOST_PATTERNS]]
    # Every pattern gets its turn before any gets another.
    dealt = (it for turn in zip_longest(*each) for it in turn if it and is_understood(it))
    return list(islice(dealt, max(MOST_COMMANDS, len(each))))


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


def example_of(pattern: str) -> str | None:
    """The smallest command that it matches. Being the smallest, it is the same in every run."""
    # `push.*--force` means `push --force`, and not the smaller `push--force`.
    for source in (*(_ANYTHING.sub(gap, pattern) for gap in (" ", " x ")), pattern):
        for alphabet in _ALPHABETS:
            text = shortest_text(source, alphabet)
            # A pattern may end in the middle of a command.
            for command in (text.strip(), f"{text}x".strip(), f"{text} x".strip()):
                parts = parts_of(command)
                plain = parts and all(part.literal for part in parts) and "\\" not in command
                if plain and matches(pattern, command):
                    return command
    return None
