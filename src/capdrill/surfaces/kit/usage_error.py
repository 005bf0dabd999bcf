"""Tells a CLI that did not understand its command line from one that understood it and said no."""

import re

from capdrill.core.history import NONCE

# The words of clap, commander, yargs, argparse, click, cobra, Go's flag and getopt.
_COMPLAINT = re.compile(
    r"\b(unknown|unrecogni[sz]ed|unexpected( extra)?|no such|illegal|too many)"
    r" (shorthand )?(argument|option|flag|(sub)?command)s?\b"
    r"|invalid (option|choice)\b|which wasn't expected|flag provided but not defined"
    r"|cannot be used with|not allowed with argument"
    r"|required arguments were not provided|arguments are required",
    re.IGNORECASE,
)
_HELP = re.compile(r"^(options|flags):$", re.IGNORECASE | re.MULTILINE)


def usage_complaint(output: str, session_id: str = "") -> str | None:
    """What a CLI said, if that is about how it was called. Some then exit with 0.

    A parser may also be what turns down a session's id, which is an answer about that session.
    """
    # Once the model has replied, such words come from a tool.
    if any(word.startswith("reply") for word in NONCE.findall(output)):
        return None
    for line in output.splitlines():
        if _COMPLAINT.search(line):
            return line.strip()
    if _HELP.search(output) and not (session_id and session_id in output):
        return "it printed its help"
    return None
