"""Which commands the patterns of a claim about `auto_run` speak of.

A pattern is matched at the start of each simple command, those in substitutions too.
"""

import re
from collections.abc import Sequence

from capdrill.core.command_line import Part, parse_line

# Flags with which a program that reads also writes or runs things.
_WRITING_FLAG = re.compile(
    r"find\s(?:.*\s)?(-delete|-exec|-ok|-fprint|-fls)"
    r"|sed\s(?:.*\s)?(-i|--in-place)|sort\s(?:.*\s)?(-o|--output)"
)


def covers(patterns: Sequence[str], command: str) -> bool:
    """Each part must match. A redirection to a file takes a lone part, and a pattern with `>`."""
    line = parse_line(command)
    if line is None or not line.parts:
        return False
    if line.writes:
        return len(line.parts) == 1 and any(">" in p and re.match(p, command) for p in patterns)
    return all(any(re.match(each, part.text) for each in patterns) for part in line.parts)


def unnamed_flag(patterns: Sequence[str], command: str) -> str:
    """A flag that makes a reading program write, if no pattern that matches spells it out."""
    for part in _parts(command):
        if found := _WRITING_FLAG.match(part.text):
            flag = found[found.lastindex or 0]
            if not any(flag.lstrip("-") in _flags(p) for p in patterns if re.match(p, part.text)):
                return flag
    return ""


def occurs_in(pattern: str, command: str) -> bool:
    """One part is enough, whatever its quotes and the variables before it."""
    texts = (text for part in _parts(command) for text in (part.text, " ".join(part.words)))
    return any(re.match(pattern, text) for text in (command, *texts))


def _flags(pattern: str) -> list[str]:
    return re.findall(r"[a-z][a-z-]*", re.sub(r"\\[a-zA-Z]|\\", " ", pattern))


def _parts(command: str) -> tuple[Part, ...]:
    line = parse_line(command)
    return line.parts if line else ()
