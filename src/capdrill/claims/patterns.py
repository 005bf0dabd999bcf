"""Which commands the patterns of a claim about `auto_run` speak of.

A pattern is matched at the start of each simple command, those in substitutions too.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from capdrill.claims.expressions import matches
from capdrill.core.command_line import Part, parse_line, parts_of
from capdrill.core.wordings import perhaps_started, readings

# Programs that read, unless they are told to write or to run things -> the options that only read.
_READING_OPTIONS = {
    "find": r"-(i?(name|path|regex|wholename)|x?type|m(ax|in)depth|[acm](time|min)|newer|size|empty"
    r"|perm|user|group|print[0f]?|ls|prune|depth|not|and|or|[aoHLP]|\d+\w?)",
    "sed": r"-[nErsuze]+|--(quiet|silent|regexp-extended)",
    "sort": r"-[bdfghiMnrRsuVz]*([kt].*)?|--(reverse|unique|numeric-sort|ignore-case)",
}
_ADDRESS = r"(\d+|\$|/[^/\\[]*/)"
_READING_SCRIPT = re.compile(rf"({_ADDRESS}(,{_ADDRESS})?)?([pdqx=]?|s/[^/\\[]*/[^/\\]*/[gpI\d]*)")


def covers(patterns: Sequence[str], command: str) -> bool:
    """Each part must match. A redirection to a file takes a lone part, and a pattern with `>`."""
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
    """Whether that cannot be ruled out, since the command is not understood in full."""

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
