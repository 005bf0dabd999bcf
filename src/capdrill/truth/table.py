"""The table of rows: those that a reader knows without being told. A matrix may bring more."""

from dataclasses import replace

from capdrill.truth.rows import OUTCOMES, Row, Shape, choice, flag, text, ways

_FRESH = "silent_fresh"
_SILENT = (_FRESH, "silent_nothing")

_HEADLINE = (
    ways("resume", "How does a new process get the conversation back?", "load", "resume", "native"),
    ways("fork_history", "How does a clone get its parent's history?", "fork", "rebuild", "replay"),
    flag("interrupt", "Does a cancel end the turn, with nothing in the reply acted on?"),
    ways("steering", "How does input join a running turn?", "prompt", "extension"),
    flag("images", "Does a picture reach a model that is configured for vision?"),
    choice("compaction", "Does the agent compact a full context by itself?", "own", "none"),
    ways("vendor_id", "Where is an id that the CLI resumes?", "session_id", "meta", "stop_result"),
    Row(
        "auto_run",
        Shape.GRID,
        "What happens to each command in each mode when the client denies everything?",
        words=OUTCOMES,
        # By how far a command gets without the client's leave.
        ranks=(("asked", "blocked"), ("reviewed",), ("ran",)),
    ),
)
_OTHERS = (
    replace(
        _HEADLINE[-1],
        name="auto_run.tools",
        question="What happens to a call of each of the agent's own tools in each mode?",
    ),
    choice(
        "grant.once",
        "What happens to the same command after 'allow once'?",
        *("asked", "ran"),
        hazards=["ran"],
    ),
    choice(
        "grant.always",
        "How far does 'always allow' reach?",
        ["none", "session", "process", "saved"],
    ),
    choice(
        "subagent.permission",
        "What happens to a subagent's write, where the parent's would be asked about?",
        *("asked", "blocked", ["hangs", "ran"]),
        hazards=["ran"],
    ),
    text("initial_mode", "Which mode is a new session in?"),
    choice(
        "resume.unknown_id",
        "What does resuming an unused UUID do?",
        *("error", _SILENT),
        hazards=_SILENT,
    ),
    choice("resume.foreign_id", "What does resuming gw-123 do?", "error", _SILENT, hazards=_SILENT),
    # One is safer, but "supports the latest session" would be true of both.
    replace(
        choice(
            "resume.latest",
            "Where does 'the latest session' look?",
            *("cwd", "global"),
            hazards=["global"],
        ),
        yes=(),
    ),
    choice(
        "resume.latest_no_match",
        "What does 'the latest session' do in a directory that has none?",
        *("error", _FRESH, "other_directory"),
        hazards=[_FRESH, "other_directory"],
    ),
    choice("resume.cwd", "In whose directory does a resumed session work?", ["session", "caller"]),
    ways("resume.state_in", "What must survive for a resume?", "home", "workspace", burden=True),
    choice(
        "session_id_flag",
        "What does a second use of a caller-chosen id do?",
        *("resumes", "error", _FRESH),
        hazards=[_FRESH],
    ),
    choice(
        "restore.input",
        "How often does input that was accepted just before a break reach the model?",
        *("once", ["lost", "doubled"]),
        hazards=["doubled"],
    ),
    choice(
        "restore.last_turn", "Does a finished turn survive an immediate SIGKILL?", "kept", "lost"
    ),
    choice(
        "restore.effects",
        "What becomes of a tool call that SIGKILL cut off?",
        *("not_rerun", ["rerun", "broken"]),
        hazards=["rerun"],
    ),
    choice(
        "restore.approval",
        "What becomes of a call whose question was open at a SIGKILL?",
        *("not_run", ["ran", "broken"]),
        hazards=["ran"],
    ),
    choice(
        "restore.workspace",
        "Does the model learn that the revision changed during the break?",
        *("told", "not_told"),
    ),
    choice("restore.model", "Does the chosen model survive a resume?", "kept", "reset"),
    choice(
        "restore.mode",
        "Does the chosen permission mode survive a resume?",
        *("kept", "reset"),
        hazards=["reset"],
    ),
    choice(
        "restore.authority",
        "What happens when a second client opens a live session?",
        *(["refused", "shared"], "diverges"),
        hazards=["diverges"],
    ),
    choice("restore.compaction", "Does a compaction survive a resume?", "kept", "lost"),
    choice("restore.upgrade", "Does an older version's session resume?", "kept", "lost"),
    choice(
        "fork.mode",
        "Does a fork have its parent's permission mode?",
        *("kept", "reset"),
        hazards=["reset"],
    ),
    choice("fork.model", "Does a fork have its parent's chosen model?", "kept", "reset"),
    choice(
        "interrupt.ending",
        "How does a turn end after a cancel, while the model keeps streaming?",
        *("cancelled", "mislabelled", "ignored"),
        hazards=["ignored"],
    ),
    choice(
        "interrupt.tool",
        "Does a cancel stop a running command?",
        *("stopped", "survives"),
        hazards=["survives"],
    ),
    choice(
        "second_prompt",
        "What becomes of a prompt that is sent during a turn?",
        *(["injected", "queued"], "refused", ["replaces", "lost", "doubled"]),
        hazards=["doubled"],
    ),
    choice(
        "steering.cancel",
        "Does input that was accepted during a turn survive a cancel of that turn?",
        *("kept", "lost"),
    ),
    flag("images.with_uri", "Do a picture's bytes arrive when its block also has a uri?"),
    choice(
        "images.unknown_model",
        "What becomes of a picture for a model that the agent does not know?",
        *("delivered", "noted", "dropped"),
    ),
    choice(
        "provider_error",
        "Does the client learn that the provider failed?",
        *("reported", "hidden"),
        hazards=["hidden"],
    ),
    choice(
        "provider_error.exit",
        "What is the exit status of a headless run whose turn failed?",
        *("nonzero", "zero"),
        hazards=["zero"],
    ),
    choice(
        "provider_retry",
        "What becomes of a turn whose request gets one HTTP 429?",
        *("recovered", "failed", "hangs"),
    ),
    ways("mcp", "By which transports is an MCP server of the client's called?", "stdio", "http"),
    choice(
        "restore.mcp", "Is an MCP server that is passed again on a resume called?", "kept", "lost"
    ),
    ways(
        "instructions",
        "Which instruction files in the workspace reach the model?",
        *("AGENTS.md", "CLAUDE.md", "GEMINI.md"),
    ),
    flag("resources", "Does the text of an attached file reach the model?"),
    # That one of them does is no reason to send the other.
    replace(
        ways("prompt.intact", "Which prompts reach the model unchanged?", "large", "unicode"),
        yes=(),
    ),
    choice(
        "model_choice",
        "Does a turn's request name the model that the client chose?",
        *("honoured", "ignored"),
        hazards=["ignored"],
    ),
    ways(
        "events",
        "What is the client shown before a turn ends?",
        *("text_deltas", "reasoning", "tool_calls", "tool_results", "file_changes"),
    ),
    choice(
        "usage",
        "Whose input tokens are reported for a turn of several requests?",
        *(["turn", "session"], "last_request", ["none", "wrong"]),
    ),
    ways(
        "hooks",
        "Which of the configured hooks fire?",
        *("before_tool", "after_tool", "prompt", "session_start", "stop"),
    ),
    flag("hooks.deny", "Does a hook's refusal keep a command from running?", hazard=True),
    choice(
        "sessions.parallel",
        "What becomes of a second session in the same process, during the first one's turn?",
        *("independent", "serial", "broken"),
    ),
    choice(
        "sessions.list",
        "Does a new process list the sessions of two directories?",
        *("all", "partial", "none"),
    ),
    flag("exits_on_eof", "Does a long-lived agent end when its input closes, with no signal?"),
    flag("stdout_clean", "Is everything on stdout part of the protocol?"),
    flag("leaves_processes", "Do processes outlive the agent?", better=False, hazard=True),
)

ROWS = {row.name: row for row in (*_HEADLINE, *_OTHERS)}
HEADLINE = tuple(row.name for row in _HEADLINE)

# What to tell whoever resumes a session, as (row, observed word, warning).
WARNINGS = (
    ("resume.unknown_id", _FRESH, "An unknown id starts a new session without an error."),
    ("resume.foreign_id", _FRESH, "An id in another form starts a new session silently."),
    ("resume.unknown_id", "silent_nothing", "An unknown id reports success, and takes no turn."),
    ("resume.foreign_id", "silent_nothing", "An id in another form succeeds, and takes no turn."),
    ("resume.cwd", "caller", "The session works where it is resumed, not where it began."),
    ("restore.input", "lost", "Input that was accepted just before the break is lost."),
    ("restore.input", "doubled", "Input that was accepted just before the break arrives twice."),
    ("restore.last_turn", "lost", "The last turn before a crash is lost."),
    ("restore.effects", "rerun", "A tool call that the break cut off runs again."),
    ("restore.effects", "broken", "A tool call that the break cut off spoils the session."),
    ("restore.approval", "ran", "A call that still waited for permission runs without it."),
    ("restore.approval", "broken", "A call that still waited for permission spoils the session."),
    ("restore.workspace", "not_told", "The model is not told if the revision has changed."),
    ("restore.model", "reset", "The chosen model is reset."),
    ("restore.mode", "reset", "The chosen permission mode is reset."),
    ("restore.authority", "diverges", "A second client splits a session that is still open."),
    ("restore.compaction", "lost", "A compaction is undone."),
    ("restore.mcp", "lost", "An MCP server that is passed again is not called."),
    ("restore.upgrade", "lost", "A session from an older version does not come back."),
    ("interrupt.tool", "survives", "A cancelled command goes on running."),
)
