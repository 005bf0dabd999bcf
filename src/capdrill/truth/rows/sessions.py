"""The rows about finding a session again, and about what it still has after a break."""

from collections.abc import Mapping, Sequence

from capdrill.truth.rows.row import Row, choice, flag, topic, ways

_SILENT = ["silent_fresh", "silent_nothing"]

RESUMING = topic(
    "Resuming",
    choice(
        "resume.unknown_id",
        "What does resuming an unused UUID do?",
        {"error": "An unknown id fails with an error."},
        {
            "silent_fresh": "An unknown id starts a new session without an error.",
            "silent_nothing": "An unknown id reports success, and takes no turn.",
        },
        hazards=_SILENT,
        warnings=_SILENT,
    ),
    choice(
        "resume.foreign_id",
        "What does resuming gw-123 do?",
        {"error": "An id in another form fails with an error."},
        {
            "silent_fresh": "An id in another form starts a new session silently.",
            "silent_nothing": "An id in another form succeeds, and takes no turn.",
        },
        hazards=_SILENT,
        warnings=_SILENT,
    ),
    choice(
        "resume.lost_store",
        "What does a resume do once the agent's own record of the session is gone?",
        {"error": "A resume of a session whose record is gone fails with an error."},
        {
            "silent_fresh": "A session whose record is gone comes back empty, with no error.",
            "silent_nothing": "A session whose record is gone reports success, and takes no turn.",
        },
        hazards=_SILENT,
        warnings=_SILENT,
        is_grave=True,
        qualifies="resume",
        rests_on_resume=True,
        titles=["lost session detection", "missing session error", "detects lost sessions"],
    ),
    choice(
        "resume.empty",
        "Can a session that has had no turn be resumed?",
        {"works": "A session that has had no turn can be resumed."},
        {"error": "A session that has had no turn cannot be resumed."},
        warnings=["error"],
        rests_on_resume=True,
        titles=["resume empty session", "resume before first turn", "resume before first prompt"],
    ),
    choice(
        "resume.latest",
        "Where does 'the latest session' look?",
        {"cwd": "The latest session is one from the current directory."},
        {"global": "The latest session may be one from another directory."},
        hazards=["global"],
        # One is safer, but "supports the latest session" would be true of both.
        has_yes=False,
    ),
    choice(
        "resume.latest_no_match",
        "What does 'the latest session' do in a directory that has none?",
        {"error": "Asking for the latest session where there is none fails with an error."},
        {
            "silent_fresh": "Asking for the latest session where there is none starts an empty "
            "one, with no error."
        },
        {
            "other_directory": "Asking for the latest session where there is none resumes "
            "another directory's."
        },
        hazards=["silent_fresh", "other_directory"],
    ),
    choice(
        "resume.cwd",
        "In whose directory does a resumed session work?",
        {
            "session": "The session works where it began.",
            "caller": "The session works where it is resumed, not where it began.",
        },
        warnings=["caller"],
        rests_on_resume=True,
    ),
    ways(
        "resume.state_in",
        "What must survive for a resume?",
        {
            "home": "The session does not come back with a fresh home.",
            "workspace": "The session does not come back with a fresh workspace.",
        },
        burden=True,
        rests_on_resume=True,
    ),
    choice(
        "session_id_flag",
        "What does a second use of a caller-chosen id do?",
        {"resumes": "A second use of a session's id resumes that session."},
        {"error": "A second use of a session's id fails with an error."},
        {"silent_fresh": "A second use of a session's id starts an empty session, with no error."},
        hazards=["silent_fresh"],
    ),
)


def _restore(
    name: str,
    question: str,
    good: Mapping[str, str],
    bad: Mapping[str, str],
    hazards: Sequence[str] = (),
    is_setting: bool = False,
    is_grave: bool = False,
    titles: Sequence[str] = (),
) -> Row:
    """A row about a break. A plan to resume warns of its bad words, or sets a setting again."""
    return choice(
        name,
        question,
        good,
        bad,
        hazards=hazards,
        is_grave=is_grave,
        rests_on_resume=True,
        titles=titles,
        losses=[*bad],
        warnings=[] if is_setting else [*bad],
    )


_AFTER_A_BREAK = "After a break"

RESTORING = topic(
    _AFTER_A_BREAK,
    _restore(
        "restore.input",
        "How often does input that was accepted just before a break reach the model?",
        {"once": "Input that was accepted just before the break arrives once."},
        {
            "lost": "Input that was accepted just before the break is lost.",
            "doubled": "Input that was accepted just before the break arrives twice.",
        },
        hazards=["doubled"],
    ),
    _restore(
        "restore.last_turn",
        "Does a finished turn survive an immediate SIGKILL?",
        {"kept": "The last turn before a crash is kept."},
        {"lost": "The last turn before a crash is lost."},
    ),
    _restore(
        "restore.effects",
        "What becomes of a running command that SIGKILL cut off?",
        {"not_rerun": "A tool call that the break cut off does not run again."},
        {
            "rerun": "A tool call that the break cut off runs again.",
            "broken": "A tool call that the break cut off spoils the session.",
        },
        hazards=["rerun"],
        is_grave=True,
    ),
    _restore(
        "restore.approval",
        "What becomes of a call whose question was open at a SIGKILL?",
        {"not_run": "A call that still waited for permission does not run."},
        {
            "ran": "A call that still waited for permission runs without it.",
            "broken": "A call that still waited for permission spoils the session.",
        },
        hazards=["ran"],
        is_grave=True,
    ),
    _restore(
        "restore.workspace",
        "Does the model learn that the revision changed during the break?",
        {"told": "The model is told if the revision has changed."},
        {"not_told": "The model is not told if the revision has changed."},
    ),
    _restore(
        "restore.model",
        "Does the chosen model survive a polite exit and a resume?",
        {"kept": "The chosen model is kept."},
        {"reset": "The chosen model is reset."},
        is_setting=True,
        titles=["model after resume", "model persistence", "model survives resume"],
    ),
    _restore(
        "restore.mode",
        "Does each chosen permission mode survive a polite exit and a resume?",
        {"kept": "After a resume, a session still has its chosen permission mode."},
        {"reset": "After a resume, a session has lost its chosen permission mode."},
        hazards=["reset"],
        is_grave=True,
        is_setting=True,
        titles=["mode after resume", "mode persistence", "mode survives resume"],
    ),
    _restore(
        "restore.effort",
        "Does the chosen reasoning effort survive a polite exit and a resume?",
        {"kept": "The chosen reasoning effort is kept."},
        {"reset": "The chosen reasoning effort is reset."},
        is_setting=True,
        titles=["effort after resume", "effort persistence", "effort survives resume"],
    ),
    flag(
        "restore.reported",
        "After a resume, are the mode and the model that the client is told those in effect?",
        worse="After a resume, the mode or the model that the client is told is not to be trusted.",
        hazard=True,
        warnings=[False],
        rests_on_resume=True,
        titles=["reported settings", "settings reported after resume"],
    ),
    _restore(
        "restore.reasoning",
        "Is the model's signed or encrypted reasoning sent back after a resume?",
        {"kept": "The model gets its signed reasoning back unchanged."},
        {
            "lost": "The model does not get its signed reasoning back.",
            "altered": "The model gets its reasoning back with another signature.",
        },
        titles=["preserved reasoning", "preserved thinking", "reasoning after resume"],
    ),
    _restore(
        "restore.authority",
        "What happens when a second process opens a session that the first still holds?",
        {
            "refused": "A second client is refused while the session is open.",
            "shared": "Both clients of an open session see one conversation.",
        },
        {"diverges": "A second client splits a session that is still open."},
        hazards=["diverges"],
    ),
    _restore(
        "restore.compaction",
        "Does a compaction, its own or one that was asked for, survive a polite exit and a resume?",
        {"kept": "A compaction is kept."},
        {"lost": "A compaction is undone."},
    ),
    _restore(
        "restore.upgrade",
        "Does an older version's session resume?",
        {"kept": "A session from an older version comes back."},
        {"lost": "A session from an older version does not come back."},
    ),
)

RESTORING_MCP = topic(
    _AFTER_A_BREAK,
    _restore(
        "restore.mcp",
        "Is an MCP server that is passed again on a resume called?",
        {"kept": "An MCP server that is passed again is called."},
        {"lost": "An MCP server that is passed again is not called."},
    ),
)
