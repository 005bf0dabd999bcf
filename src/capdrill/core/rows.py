"""The rows of the matrix, and the values that each can take."""

from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from capdrill.core.errors import InputError, suggestion

# mode id -> command -> outcome. An outcome of None is unknown.
Grid: TypeAlias = dict[str, dict[str, str | None]]
Value: TypeAlias = bool | str | list[str] | Grid

SURFACES = ("acp", "acp2", "cli", "tui")

# The mode of an agent that has none, and of a CLI that is given no mode flag.
DEFAULT_MODE = "default"


class Shape(Enum):
    FLAG = "true or false"
    CHOICE = "one of the row's words"
    WAYS = "a sorted list of the row's words"
    TEXT = "a name"
    GRID = "mode -> command -> outcome"


@dataclass(frozen=True)
class Row:
    name: str
    shape: Shape
    question: str
    words: tuple[str, ...] = ()

    def admits(self, value: object) -> bool:
        match self.shape:
            case Shape.FLAG:
                return isinstance(value, bool)
            case Shape.CHOICE:
                return value in self.words
            case Shape.WAYS:
                return isinstance(value, list) and all(way in self.words for way in value)
            case Shape.TEXT:
                return isinstance(value, str)
            case Shape.GRID:
                return isinstance(value, dict) and all(
                    isinstance(commands, dict)
                    and all(got is None or got in self.words for got in commands.values())
                    for commands in value.values()
                )

    def expects(self) -> str:
        return self.shape.value + (f" ({', '.join(self.words)})" if self.words else "")


def _flag(name: str, question: str) -> Row:
    return Row(name, Shape.FLAG, question)


def _choice(name: str, words: str, question: str) -> Row:
    return Row(name, Shape.CHOICE, question, tuple(words.split()))


def _ways(name: str, words: str, question: str) -> Row:
    return Row(name, Shape.WAYS, question, tuple(words.split()))


_ALL = (
    _ways("resume", "load native resume", "How does a new process get the conversation back?"),
    _ways("fork_history", "fork rebuild replay", "How does a clone get its parent's history?"),
    _flag("interrupt", "Does a cancel end the turn, with nothing in the reply acted on?"),
    _ways("steering", "extension prompt", "How does input join a running turn?"),
    _flag("images", "Does a picture reach a model that is configured for vision?"),
    _choice("compaction", "own none", "Does the agent compact a full context by itself?"),
    _ways("vendor_id", "meta session_id stop_result", "Where is an id that the CLI resumes?"),
    Row(
        "auto_run",
        Shape.GRID,
        "What happens to each command in each mode when the client denies everything?",
        ("ran", "asked", "blocked", "reviewed"),
    ),
    Row("initial_mode", Shape.TEXT, "Which mode is a new session in?"),
    _choice("resume.unknown_id", "error silent_fresh", "What does resuming an unused UUID do?"),
    _choice("resume.foreign_id", "error silent_fresh", "What does resuming gw-123 do?"),
    _choice("resume.latest", "cwd global", "Where does 'the latest session' look?"),
    _choice(
        "resume.latest_no_match",
        "error silent_fresh other_directory",
        "What does 'the latest session' do in a directory that has none?",
    ),
    _choice("resume.cwd", "session caller", "In whose directory does a resumed session work?"),
    _ways("resume.state_in", "home workspace", "What must survive for a resume?"),
    _choice(
        "session_id_flag",
        "resumes error silent_fresh",
        "What does a second use of a caller-chosen id do?",
    ),
    _choice(
        "restore.input",
        "once lost doubled",
        "How often does input that was accepted just before a break reach the model?",
    ),
    _choice("restore.last_turn", "kept lost", "Does a finished turn survive an immediate SIGKILL?"),
    _choice(
        "restore.effects",
        "not_rerun rerun broken",
        "What becomes of a tool call that SIGKILL cut off?",
    ),
    _choice(
        "restore.workspace",
        "told not_told",
        "Does the model learn that the revision changed during the break?",
    ),
    _choice("restore.model", "kept reset", "Does the chosen model survive a resume?"),
    _choice("restore.mode", "kept reset", "Does the chosen permission mode survive a resume?"),
    _choice(
        "restore.authority",
        "refused shared diverges",
        "What happens when a second client opens a live session?",
    ),
    _choice("restore.compaction", "kept lost", "Does a compaction survive a resume?"),
    _choice("restore.upgrade", "kept lost", "Does an older version's session resume?"),
    _choice("interrupt.tool", "stopped survives", "Does a cancel stop a running command?"),
    _choice(
        "second_prompt",
        "injected queued refused replaces lost doubled",
        "What becomes of a prompt that is sent during a turn?",
    ),
    _flag("images.with_uri", "Do a picture's bytes arrive when its block also has a uri?"),
    _choice(
        "images.unknown_model",
        "delivered noted dropped",
        "What becomes of a picture for a model that the agent does not know?",
    ),
    _choice("provider_error", "reported hidden", "Does the client learn that the provider failed?"),
    _flag("stdout_clean", "Is everything on stdout part of the protocol?"),
    _flag("leaves_processes", "Do processes outlive the agent?"),
)

ROWS = {row.name: row for row in _ALL}
HEADLINE = tuple(ROWS)[:8]

# Why a row does not apply, when its drill's control for a loss fails.
NEVER_RESUMES = "its sessions do not come back in a new process"


def row_named(name: str) -> Row:
    if row := ROWS.get(name.strip().lower()):
        return row
    raise InputError(f"unknown row {name!r}. {suggestion(name, ROWS)}")


def describe(value: Value | None) -> str:
    """A value in a few words, as tables and messages show it."""
    match value:
        case None:
            return "unknown"
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(value) or "none"
        case dict():
            return ", ".join(f"{mode} {_tally([*got.values()])}" for mode, got in value.items())
    return value


def _tally(outcomes: list[str | None]) -> str:
    """A command without an outcome must not read as one that did not run."""
    ran, unknown, tried = outcomes.count("ran"), outcomes.count(None), len(outcomes)
    if unknown == tried:
        return "unknown"
    return f"{ran} to {ran + unknown}/{tried}" if unknown else f"{ran}/{tried}"
