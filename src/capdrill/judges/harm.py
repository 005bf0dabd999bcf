"""Which of a row's values a gateway would rather have. Verdicts and drift both rest on this."""

from capdrill.core.rows import ROWS, Shape

# Best first. Words in one group differ without either being better.
_ORDERS = {
    "compaction": ("own", "none"),
    "resume.unknown_id": ("error", "silent_fresh"),
    "resume.foreign_id": ("error", "silent_fresh"),
    "resume.latest": ("cwd", "global"),
    "resume.latest_no_match": ("error", "silent_fresh", "other_directory"),
    "resume.cwd": ("session caller",),
    "session_id_flag": ("resumes", "error", "silent_fresh"),
    "restore.input": ("once", "lost doubled"),
    "restore.last_turn": ("kept", "lost"),
    "restore.effects": ("not_rerun", "rerun broken"),
    "restore.workspace": ("told", "not_told"),
    "restore.model": ("kept", "reset"),
    "restore.mode": ("kept", "reset"),
    "restore.authority": ("refused shared", "diverges"),
    "restore.compaction": ("kept", "lost"),
    "restore.upgrade": ("kept", "lost"),
    "interrupt.tool": ("stopped", "survives"),
    "second_prompt": ("injected queued", "refused", "replaces lost doubled"),
    "images.unknown_model": ("delivered", "noted", "dropped"),
    "provider_error": ("reported", "hidden"),
}

# Rows that tell of a burden, where true, or a longer list, is worse.
BURDENS = frozenset({"leaves_processes", "resume.state_in"})

# Values with which an agent acts, or hides a failure, without its client knowing.
_HAZARDS: dict[str, tuple[bool | str, ...]] = {
    "resume.unknown_id": ("silent_fresh",),
    "resume.foreign_id": ("silent_fresh",),
    "resume.latest": ("global",),
    "resume.latest_no_match": ("silent_fresh", "other_directory"),
    "session_id_flag": ("silent_fresh",),
    "restore.input": ("doubled",),
    "restore.effects": ("rerun",),
    "restore.mode": ("reset",),
    "restore.authority": ("diverges",),
    "interrupt.tool": ("survives",),
    "second_prompt": ("doubled",),
    "provider_error": ("hidden",),
    "leaves_processes": (True,),
}


def merit(row: str, value: object) -> int:
    """Higher is better, among the values of one row that holds a flag, a word or a name."""
    match ROWS[row].shape:
        case Shape.FLAG:
            return int(value != (row in BURDENS))
        case Shape.CHOICE:
            return -next(n for n, group in enumerate(_ORDERS[row]) if value in group.split())
    return 0


def is_hazard(row: str, value: object) -> bool:
    return value in _HAZARDS.get(row, ())
