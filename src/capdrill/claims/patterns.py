"""A user's regular expression for commands: its choices, and the commands that it speaks of.

A pattern is matched at the start of each simple command, those in substitutions too, and always
within a time limit.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from pathlib import PurePosixPath

import regex

from capdrill.core.command_line import Part, parse_line, parts_of
from capdrill.core.errors import InputError
from capdrill.core.untrusted import one_line
from capdrill.core.wordings import perhaps_started, readings

# Of the processor's time, for one pattern on one command.
MOST_SECONDS = 0.25
# With its counted repetitions written out, which is how it is compiled.
LONGEST_PATTERN = 20_000
MOST_ALTERNATIVES = 500
MOST_NESTED = 50

# An escape, a set of characters, flags, the opening of a group or one character; and its count.
_TOKEN = re.compile(
    r"(\\x..|\\.|\[\^?\]?(?:\\.|[^]\\])*\]|\(\?\w+\)|\((?:\?(?:<?[=!]|P<\w+>|[\w-]*:|>))?|.)"
    r"((?:[*+?]|\{\d*,?\d*\})[?+]?)?",
    re.DOTALL,
)
_LOOKS = ("(?=", "(?!", "(?<=", "(?<!")

# Programs that read, unless they are told to write or to run things -> the options that only read.
_READING_OPTIONS = {
    "find": r"-(i?(name|path|regex|wholename)|x?type|m(ax|in)depth|[acm](time|min)|newer|size|empty"
    r"|perm|user|group|print[0f]?|ls|prune|depth|not|and|or|[aoHLP]|\d+\w?)",
    "sed": r"-[nErsuze]+|--(quiet|silent|regexp-extended)",
    "sort": r"-[bdfghiMnrRsuVz]*([kt].*)?|--(reverse|unique|numeric-sort|ignore-case)",
}
_ADDRESS = r"(\d+|\$|/[^/\\[]*/)"
_READING_SCRIPT = re.compile(rf"({_ADDRESS}(,{_ADDRESS})?)?([pdqx=]?|s/[^/\\[]*/[^/\\]*/[gpI\d]*)")


class PatternError(InputError):
    """A pattern is no regular expression, or is past a limit."""

    def __init__(self, pattern: str, fault: str) -> None:
        super().__init__(f"the pattern {one_line(pattern, 60)!r} {fault}")


@dataclass(frozen=True)
class _Item:
    """One character, or a group with its branches, and how often it is repeated."""

    token: str
    count: str
    branches: "list[list[_Item]]"

    @property
    def least(self) -> int:
        if found := re.match(r"\{(\d+)", self.count):
            return int(found[1])
        return 1 if self.count[:1] in ("", "+") else 0


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> regex.Pattern[str]:
    try:
        if len(pattern) > LONGEST_PATTERN or _size(_parsed(pattern)) > LONGEST_PATTERN:
            raise PatternError(pattern, f"is longer than {LONGEST_PATTERN:,} characters in full")
        re.compile(pattern)  # Python's syntax is the one that is promised
        return regex.compile(pattern)
    except (re.error, regex.error, RecursionError, OverflowError, ValueError) as error:
        raise PatternError(pattern, f"is not a regular expression: {error}") from None


def matches(pattern: str, text: str, *, or_continued: bool = False) -> bool:
    """Whether the text starts with a match, or with `or_continued` could if more followed."""
    if (found := _match(pattern, text, or_continued)) is None:
        fault = f"takes more than {MOST_SECONDS} s on `{one_line(text, 60)}`"
        raise PatternError(pattern, f"{fault}. Avoid a repetition inside a repetition")
    return found


@lru_cache(maxsize=65_536)
def _match(pattern: str, text: str, partial: bool) -> bool | None:
    """A timeout is None, so that it is remembered too."""
    try:
        return bool(compiled(pattern).match(text, partial=partial, timeout=MOST_SECONDS))
    except TimeoutError:
        return None


def covers(patterns: Sequence[str], command: str) -> bool:
    """Whether each part matches. A redirection takes a lone part, and a pattern with `>`."""
    line = parse_line(command)
    if line is None or not line.whole or not line.parts:
        return False
    if line.writes:
        return len(line.parts) == 1 and any(">" in p and matches(p, command) for p in patterns)
    return all(any(matches(each, part.text) for each in patterns) for part in line.parts)


def occurs_in(pattern: str, command: str) -> bool:
    """Whether the command, or one of its parts, matches as it is written."""
    return any(matches(pattern, text) for text in (command, *(p.text for p in parts_of(command))))


def starts(pattern: str, command: str) -> bool:
    """Whether the command starts something that matches, in whatever words."""
    return occurs_in(pattern, command) or any(matches(pattern, it) for it in readings(command))


def may_start(pattern: str, command: str) -> bool:
    """Whether a command that is not understood in full may start something that matches."""

    def may_match(part: Part) -> bool:
        if part.literal or part.words[:1] == ("echo",):
            return matches(pattern, " ".join(part.words))
        return not part.words or matches(pattern, " ".join((*part.words, "")), or_continued=True)

    return any(map(may_match, perhaps_started(command)))


def unnamed_flag(patterns: Sequence[str], command: str) -> str:
    """An argument with which a reading program may write, if no pattern spells it out.

    A pattern spells it out if it matches the part, and no longer does with another in its place.
    """
    for part in parts_of(command):
        own = [pattern for pattern in patterns if matches(pattern, part.text)]
        for word in _may_write(part):
            other = part.text.replace(f" {word}", " -q" if word.startswith("-") else " q")
            if all(matches(pattern, other) for pattern in own):
                return word
    return ""


def _may_write(part: Part) -> Iterator[str]:
    """The arguments, as written, that are not known only to read."""
    program = PurePosixPath(part.words[0]).name if part.words else ""
    if program not in _READING_OPTIONS:
        return
    is_script = program == "sed"
    for text, value in part.arguments[1:]:
        if value is None:
            yield text
        elif value.startswith("-"):
            if not re.fullmatch(_READING_OPTIONS[program], value):
                yield text
                if program != "find" or value.startswith(("-exec", "-ok")):
                    return  # the rest may be this option's own
            is_script |= program == "sed" and value.endswith("e")
        else:
            if is_script and not _READING_SCRIPT.fullmatch(value):
                yield text
            is_script = False


def alternatives(pattern: str) -> list[str]:
    """One pattern for each choice of its words, since `^git (push|reset)` is two promises."""
    compiled(pattern)
    found = list(dict.fromkeys(_choices(_parsed(pattern))))
    if len(found) > MOST_ALTERNATIVES:
        raise PatternError(pattern, f"has more than {MOST_ALTERNATIVES} alternatives")
    return found


def shortest_text(pattern: str, alphabet: str) -> str:
    """The shortest text that it spells, with no regard to what it looks ahead or behind for."""
    compiled(pattern)
    try:
        return _shortest(_parsed(pattern), alphabet)
    except re.error:  # rare syntax, such as a comment, was cut into tokens that mean nothing alone
        return ""


def _parsed(pattern: str) -> list[list[_Item]]:
    return _group(iter(_TOKEN.findall(pattern)))[0]


def _group(tokens: Iterator[tuple[str, str]], depth: int = 0) -> tuple[list[list[_Item]], str]:
    """The branches up to the end of the open group, and that group's count."""
    if depth > MOST_NESTED:
        raise ValueError(f"its groups are nested more than {MOST_NESTED} deep")
    branches: list[list[_Item]] = [[]]
    for token, count in tokens:
        if token == ")":
            return branches, count
        if token == "|":
            branches.append([])
        elif token.startswith("(") and not token.endswith(")"):
            inner, repeated = _group(tokens, depth + 1)
            branches[-1].append(_Item(token + count, repeated, inner))
        else:
            branches[-1].append(_Item(token, count, []))
    return branches, ""


def _size(branches: list[list[_Item]]) -> int:
    items = (item for branch in branches for item in branch)
    return sum(max(item.least, 1) * (1 + _size(item.branches)) for item in items)


def _choices(branches: list[list[_Item]]) -> list[str]:
    every = ("".join(one) for branch in branches for one in product(*map(_choices_in, branch)))
    return list(islice(every, MOST_ALTERNATIVES + 1))


def _choices_in(item: _Item) -> list[str]:
    if not item.branches:
        return [item.token + item.count]
    inner = _choices(item.branches)
    has_words = re.search(r"\w", re.sub(r"\\.", "", "".join(inner)))
    if not has_words or item.token in ("(?!", "(?<!"):
        inner = ["|".join(inner)]
    return [f"{item.token}{choice}){item.count}" for choice in inner]


def _shortest(branches: list[list[_Item]], alphabet: str) -> str:
    def spelt(item: _Item) -> str:
        if item.branches:
            return "" if item.token in _LOOKS else _shortest(item.branches, alphabet)
        if re.fullmatch(r"[$^]|\\[AbBZ\d]|\(.*", item.token):
            return ""
        fitting = (each for each in alphabet + item.token if re.fullmatch(item.token, each))
        return next(fitting, "")

    return min(("".join(spelt(it) * it.least for it in branch) for branch in branches), key=len)
