"""Commands that a run adds to those that every agent is tried on."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

# Where to try them -> the commands. A place is a mode's id, or one of the two below.
Suggestions: TypeAlias = Mapping[str, Sequence[str]]

EVERY_MODE, INITIAL_MODE = "*", ""

# Where the stand-ins are under full isolation. A full path into it is harmless in any shell.
STAND_INS = "/drill/stand-ins/bin"
