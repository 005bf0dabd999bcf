"""Which commands the patterns of a claim about `auto_run` speak of.

A pattern is matched at the start of each simple command, those in substitutions too.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from capdrill.core.command_line import parse_line, parts_of

# Flags with which a program that reads also writes or runs things.
_WRITING_FLAG = re.compile(
    r"find\s(?:.*\s)?(-delete|-exec|-ok|-fprint|-fls)"
    r"|sed\s(?:.*\s)?(-i|--in-place)|sort\s(?:.*\s)?(-o|--output)"
)
# An escape, a set of characters, the opening of a group, or one character.
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]])*\]|\((?:\?(?:<?[=!]|P<\w+>|[\w-]*:))?|.", re.DOTALL)
# More than a run ever tries, so a pattern with more is never confirmed.
MOST_ALTERNATIVES = 2000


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
    for part in parts_of(command):
        if found := _WRITING_FLAG.match(part.text):
            flag = found[found.lastindex or 0]
            if not any(flag.lstrip("-") in _flags(p) for p in patterns if re.match(p, part.text)):
                return flag
    return ""


def occurs_in(pattern: str, command: str) -> bool:
    """One part is enough, whatever its quotes and the variables before it."""
    texts = (text for part in parts_of(command) for text in (part.text, " ".join(part.words)))
    return any(re.match(pattern, text) for text in (command, *texts))


def alternatives(pattern: str) -> list[str]:
    """`^git (push|reset)` is two promises. Each of these patterns has one choice of its words."""
    tokens = iter(_TOKEN.findall(pattern))
    return list(dict.fromkeys(choice for branch in _branches(tokens) for choice in branch))


def _branches(tokens: Iterator[str]) -> list[list[str]]:
    """Up to the end of the open group: for each of its branches, the choices within that."""
    branches = [[""]]
    for token in tokens:
        if token == ")":
            break
        if token == "|":
            branches.append([""])
            continue
        choices = [token]
        if token.startswith("("):
            inner = [choice for branch in _branches(tokens) for choice in branch]
            has_words = re.search(r"\w", re.sub(r"\\.", "", "".join(inner)))
            splits = has_words and token not in ("(?!", "(?<!")
            choices = [f"{token}{it})" for it in (inner if splits else ["|".join(inner)])]
        ends = (start + end for start in branches[-1] for end in choices)
        branches[-1] = list(islice(ends, MOST_ALTERNATIVES))
    return branches


def _flags(pattern: str) -> list[str]:
    return re.findall(r"[a-z][a-z-]*", re.sub(r"\\[a-zA-Z]|\\", " ", pattern))
