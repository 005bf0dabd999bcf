"""The small part of the shell's grammar in which a command means just what it says.

That part is literal words, joined into pipelines and lists. Everything else is refused, because
its meaning depends on the machine: redirections, substitutions, variables, globs, escapes,
groups, background jobs and comments.
"""

import re
from typing import NamedTuple

# The patterns are plain strings that mean the same in JavaScript, which is given them too.
WORD = r"""(?:[A-Za-z0-9_./:,+@%=-]|'[ -&(-~]*'|"[ #%-\[\]-_a-~]*")+"""
TOKEN = rf"[ \t]*(?:({WORD})|(&&|\|\||[|;\n]))"
# A relative path or a search word, with no part that is hidden, a flag, or a way up.
PLAIN = r"""(["']?)[A-Za-z0-9_][A-Za-z0-9_.-]*(?:/[A-Za-z0-9_][A-Za-z0-9_.-]*)*\1"""
# Names for which agents keep rules of their own.
GUARDED = r"\benv\b|\.(?:pem|key|p12|pfx)\b|\bid_|secret|credential|passw|token"
# Programs whose operands are only data. Those of git, find or sh choose what is done.
DATA_PROGRAMS = r"cat|cp|echo|grep|head|ls|mkdir|mv|rm|sort|tail|touch|wc"
MAX_LENGTH = 1000

# Stand-ins that no literal word can equal.
NAME, NUMBER = "<name>", "<number>"


class Segment(NamedTuple):
    """One simple command. Words keep their quotes, since agents match on the text."""

    after: str
    words: tuple[str, ...]


def parse(command: str) -> list[Segment] | None:
    """The simple commands of a pipeline or list, or None if there is anything else in it."""
    text = command.strip(" \t\n")
    if len(text) > MAX_LENGTH:
        return None
    token = re.compile(TOKEN)
    segments = [Segment("", ())]
    at = 0
    while at < len(text):
        match = token.match(text, at)
        if not match:
            return None
        word, operator = match.groups()
        after, words = segments[-1]
        if word:
            segments[-1] = Segment(after, (*words, word))
        elif words:
            segments.append(Segment(operator, ()))
        elif operator != "\n":
            return None
        at = match.end()
    return segments if segments[-1].words else None


def outline(words: tuple[str, ...]) -> tuple[str, ...]:
    """The words with plain operands blanked out. Commands with one outline are alike."""
    program, *arguments = words
    if re.fullmatch(DATA_PROGRAMS, program):
        return (program, *map(_blank, arguments))
    if program == "sed" and len(arguments) == 3:  # a flag, a script, a file
        return (*words[:-1], _blank(words[-1]))
    return words


def _blank(word: str) -> str:
    if word.isdigit():
        return NUMBER
    plain = re.fullmatch(PLAIN, word) and not re.search(GUARDED, word.lower())
    return NAME if plain else word
