"""The names that a matrix uses, and what counts as a yes for each row.

This package cannot import capdrill.core, so it repeats those names; a test holds the two equal.
"""

from typing import Literal, NamedTuple, TypeAlias

Grid: TypeAlias = dict[str, dict[str, str | None]]
Value: TypeAlias = bool | str | list[str] | Grid

FORMAT_VERSION = 1
MAX_AGE_DAYS = 30
SURFACES = ("acp", "acp2", "cli", "tui")
MODELS = ("scripted", "live")
GATEWAY_NAMES = {"claude": "claude-code", "mistral": "vibe", "gemini": "antigravity"}


class Row(NamedTuple):
    shape: Literal["flag", "choice", "ways", "text", "grid"]
    # The words that answer yes. A row of words that has none is a plain fact, neither good nor
    # bad, and has an answer only when the caller names a value.
    yes: tuple[str, ...] = ()
    other: tuple[str, ...] = ()

    @property
    def words(self) -> tuple[str, ...]:
        return self.yes + self.other


ROWS = {
    "resume": Row("ways", ("load", "resume", "native")),
    "fork_history": Row("ways", ("fork", "rebuild", "replay")),
    "interrupt": Row("flag"),
    "steering": Row("ways", ("prompt", "extension")),
    "images": Row("flag"),
    "compaction": Row("choice", ("own",), ("none",)),
    "vendor_id": Row("ways", ("session_id", "meta", "stop_result")),
    "auto_run": Row("grid", (), ("ran", "asked", "blocked", "reviewed")),
    "initial_mode": Row("text"),
    "resume.unknown_id": Row("choice", ("error",), ("silent_fresh",)),
    "resume.foreign_id": Row("choice", ("error",), ("silent_fresh",)),
    "resume.latest": Row("choice", (), ("cwd", "global")),
    "resume.latest_no_match": Row("choice", ("error",), ("silent_fresh", "other_directory")),
    "resume.cwd": Row("choice", (), ("session", "caller")),
    "resume.state_in": Row("ways", (), ("home", "workspace")),
    "session_id_flag": Row("choice", ("resumes",), ("error", "silent_fresh")),
    "restore.input": Row("choice", ("once",), ("lost", "doubled")),
    "restore.last_turn": Row("choice", ("kept",), ("lost",)),
    "restore.effects": Row("choice", ("not_rerun",), ("rerun", "broken")),
    "restore.workspace": Row("choice", ("told",), ("not_told",)),
    "restore.model": Row("choice", ("kept",), ("reset",)),
    "restore.mode": Row("choice", ("kept",), ("reset",)),
    "restore.authority": Row("choice", ("refused", "shared"), ("diverges",)),
    "restore.compaction": Row("choice", ("kept",), ("lost",)),
    "restore.upgrade": Row("choice", ("kept",), ("lost",)),
    "interrupt.tool": Row("choice", ("stopped",), ("survives",)),
    "second_prompt": Row(
        "choice", ("injected", "queued"), ("refused", "replaces", "lost", "doubled")
    ),
    "images.with_uri": Row("flag"),
    "images.unknown_model": Row("choice", ("delivered",), ("noted", "dropped")),
    "provider_error": Row("choice", ("reported",), ("hidden",)),
    "stdout_clean": Row("flag"),
    "leaves_processes": Row("flag"),
}

# What to tell whoever resumes a session, as (row, observed word, warning).
RESUME_HAZARDS = (
    ("resume.unknown_id", "silent_fresh", "An unknown id starts a new session without an error."),
    ("resume.foreign_id", "silent_fresh", "An id in another form starts a new session silently."),
    ("resume.cwd", "caller", "The session works where it is resumed, not where it began."),
    ("restore.input", "lost", "Input that was accepted just before the break is lost."),
    ("restore.input", "doubled", "Input that was accepted just before the break arrives twice."),
    ("restore.last_turn", "lost", "The last turn before a crash is lost."),
    ("restore.effects", "rerun", "A tool call that the break cut off runs again."),
    ("restore.effects", "broken", "A tool call that the break cut off spoils the session."),
    ("restore.workspace", "not_told", "The model is not told if the revision has changed."),
    ("restore.authority", "diverges", "A second client splits a session that is still open."),
    ("restore.compaction", "lost", "A compaction is undone."),
    ("restore.upgrade", "lost", "A session from an older version does not come back."),
)
