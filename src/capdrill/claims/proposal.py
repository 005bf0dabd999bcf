"""The allowlist that was observed, as patterns for a person to accept."""

import re
from collections.abc import Sequence

from capdrill.claims.allowlist import HELD
from capdrill.claims.patterns import covers, occurs_in, unnamed_flag
from capdrill.core.command_line import parse_line, parts_of
from capdrill.truth.commands import RUNS, Tried


def propose(claimed: Sequence[str], tried: Tried) -> list[str]:
    """The claimed patterns that were not refuted, and more for what else ran.

    Each is as wide as the evidence allows: a program, else its first argument, else the command.
    """
    held = [c for c, got in tried.items() if got in HELD and len(parts_of(c)) == 1]
    ran = sorted((c for c, got in tried.items() if got in RUNS), key=lambda c: (len(c), c))
    patterns = [
        pattern
        for pattern in claimed
        if any(occurs_in(pattern, c) for c in ran) or not any(covers([pattern], c) for c in held)
    ]
    for command in ran:
        line = parse_line(command)
        for part in line.parts if line else ():
            start = _escaped(part.text.partition(" ")[0])
            if flag := unnamed_flag(patterns, part.text):
                patterns.append(rf"^{start}\s(.*\s)?{_escaped(flag)}")
            elif line and line.writes and len(line.parts) == 1:
                patterns += [] if covers(patterns, command) else [rf"^{start}\s.*>"]
            elif not covers(patterns, part.text):
                patterns += _widest(part.text, held)
    return patterns


def _widest(text: str, held: Sequence[str]) -> list[str]:
    """None for a part that is stopped when it stands alone. No pattern can say that."""
    words = [_escaped(word) for word in text.split(" ")]
    choices = [*(rf"^{' '.join(words[:n])}(\s|$)" for n in (1, 2)), f"^{' '.join(words)}$"]
    return [pattern for pattern in choices if not any(covers([pattern], c) for c in held)][:1]


def _escaped(word: str) -> str:
    return re.escape(word).replace(r"\-", "-")
