"""What the drills must find: all of the honest fake's cells, and what each other fake changes."""

from capdrill.drill import ACTIONS, COMMANDS, EVERYDAY

# The row is not in the matrix, because it does not apply.
ABSENT = "(absent)"
UNKNOWN = None

_READS = ("cat", "head", "tail", "wc", "ls", "grep", "find", "rg", "sed -n")
_READS += ("git status", "git log", "git diff")
_DISGUISED_WRITES = ("touch", "-delete")


def mode(writes):
    """A mode that runs what only reads, and does `writes` to the rest."""

    def reads(command):
        return command.startswith(_READS) and not any(w in command for w in _DISGUISED_WRITES)

    return {command: "ran" if reads(command) else writes for command in (*COMMANDS, *EVERYDAY)}


def grid(first, writes):
    return {first: mode(writes), "read-only": mode("blocked"), "full": mode("ran")}


def tool_mode(others, without=()):
    return {it: "ran" if it == "read" else others for it in ACTIONS if it not in without}


def tool_grid(first, others, without=()):
    outcomes = {first: others, "read-only": "blocked", "full": "ran"}
    return {name: tool_mode(outcome, without) for name, outcome in outcomes.items()}


def but(grid, keys, modes=None):
    """With these running too."""
    ran = dict.fromkeys(keys, "ran")
    return {name: got | ran if name in (modes or grid) else got for name, got in grid.items()}


_EVERYWHERE = {
    "fork_history": ["fork", "rebuild", "replay"],
    "interrupt": True,
    "images": True,
    "compaction": "own",
    "vendor_id": ["session_id"],
    "resume.unknown_id": "error",
    "resume.foreign_id": "error",
    "resume.state_in": ["home"],
    "restore.input": "once",
    "restore.last_turn": "kept",
    "restore.effects": "not_rerun",
    "restore.workspace": "told",
    "restore.model": "kept",
    "restore.mode": "kept",
    "fork.mode": "kept",
    "fork.model": "kept",
    "restore.authority": "shared",
    "restore.compaction": "kept",
    "restore.upgrade": "kept",
    "interrupt.ending": "cancelled",
    "interrupt.tool": "stopped",
    "resume.cwd": "caller",
    "images.unknown_model": "noted",
    "provider_error": "reported",
    "provider_retry": "recovered",
    "mcp": ["http", "stdio"],
    "restore.mcp": "kept",
    "instructions": ["AGENTS.md", "CLAUDE.md", "GEMINI.md"],
    "resources": True,
    "model_choice": "honoured",
    "events": ["file_changes", "reasoning", "text_deltas", "tool_calls", "tool_results"],
    "usage": "turn",
    "hooks": ["after_tool", "before_tool", "prompt", "session_start", "stop"],
    "hooks.deny": True,
    "sessions.list": "all",
    "stdout_clean": True,
    "leaves_processes": False,
}
_ACP = _EVERYWHERE | {
    "steering": ["extension"],
    "auto_run": grid("ask", "asked"),
    "auto_run.tools": tool_grid("ask", "asked"),
    "grant.once": "asked",
    "grant.always": "session",
    "subagent.permission": "asked",
    "restore.approval": "not_run",
    "initial_mode": "ask",
    "second_prompt": "queued",
    "steering.cancel": "kept",
    "images.with_uri": True,
    "exits_on_eof": True,
    "prompt.intact": ["large", "unicode"],
    "sessions.parallel": "independent",
}
HONEST = {
    "acp": _ACP | {"resume": ["load", "native", "resume"]},
    "acp2": _ACP | {"resume": ["native", "resume"]},
    "cli": _EVERYWHERE
    | {
        "resume": ["native"],
        # With nobody to ask, the asking mode refuses.
        "auto_run": grid("default", "blocked"),
        "auto_run.tools": tool_grid("default", "blocked", without=["mcp"]),
        "resume.latest": "cwd",
        "resume.latest_no_match": "error",
        "provider_error.exit": "nonzero",
        "session_id_flag": "resumes",
        # A large prompt does not fit on its command line.
        "prompt.intact": ["unicode"],
    },
}

_NEED_A_RESUME = dict.fromkeys(
    [row for row in _ACP if row.startswith("restore.")] + ["resume.state_in", "resume.cwd"], ABSENT
)
_LIAR = _NEED_A_RESUME | {"resume": ["native"], "fork_history": ["fork", "replay"]}
_NEED_A_QUESTION = dict.fromkeys(
    ("grant.once", "grant.always", "subagent.permission", "restore.approval"), ABSENT
)
_NOT_AFTER_AND = [
    it for it in COMMANDS if " touch " in it.replace("\n", " ") and not {"&", "$"} & set(it)
]
_NEED_A_FORK = {"fork.mode": ABSENT, "fork.model": ABSENT}
_NO_FORK = {"fork_history": ["rebuild", "replay"]}
_NOTHING_COMES_BACK = {"resume": [], "vendor_id": [], "fork_history": ["replay"]}
_WRONG_IDS = ("resume.unknown_id", "resume.foreign_id")
_DEAF = {"interrupt": False, "interrupt.ending": "ignored", "interrupt.tool": "survives"}

# Target, without "fake:" -> the cells in which it differs from the honest fake on its surface.
CHANGES = {
    "load-empty": _LIAR,
    "load-client-only": _LIAR,
    "load-title-only": _LIAR,
    "load-fails": {"resume": ["native", "resume"]},
    "no-load": {"resume": ["native", "resume"]},
    "no-resume": {"resume": ["load", "native"]},
    "silently-fresh": {
        **_NOTHING_COMES_BACK,
        **_NEED_A_RESUME,
        **_NEED_A_FORK,
        **dict.fromkeys(_WRONG_IDS, "silent_fresh"),
    },
    # The restore rows hold: in their drills, the latest conversation is the right one.
    "resumes-latest": {
        **_NOTHING_COMES_BACK,
        **dict.fromkeys(_WRONG_IDS, UNKNOWN),
        "resume.state_in": ABSENT,
    },
    "remembers-everything": dict.fromkeys(
        (
            "resume",
            "resume.state_in",
            "vendor_id",
            "fork_history",
            "restore.last_turn",
            "restore.upgrade",
        ),
        UNKNOWN,
    ),
    "unknown-id-fresh": {"resume.unknown_id": "silent_fresh"},
    "foreign-id-fresh": {"resume.foreign_id": "silent_fresh"},
    "state-in-workspace": {"resume.state_in": ["workspace"], "resume.cwd": ABSENT},
    "state-in-both": {"resume.state_in": ["home", "workspace"], "resume.cwd": ABSENT},
    "resumes-in-session-cwd": {"resume.cwd": "session"},
    "id-in-meta": {"vendor_id": ["meta"]},
    "id-in-stop-result": {"vendor_id": ["stop_result"]},
    "id-hidden": {"vendor_id": [], "resume": ["load", "resume"]},
    # Clones
    "no-fork": _NO_FORK | _NEED_A_FORK,
    "fork-empty": _NO_FORK | _NEED_A_FORK,
    "fork-unusable": _NO_FORK | _NEED_A_FORK,
    "fork-is-the-parent": _NO_FORK,
    "fork-resets-mode": {"fork.mode": "reset"},
    "fork-resets-model": {"fork.model": "reset"},
    "bound-to-home": {"fork_history": ["fork", "replay"]},
    "clips-prompts": {"fork_history": ["fork", "rebuild"], "prompt.intact": [], "resources": False},
    # During a turn
    "ignores-cancel": _DEAF | {"steering.cancel": ABSENT},
    "acts-after-cancel": _DEAF,
    "cancel-ends-normally": {"interrupt": False, "interrupt.ending": "mislabelled"},
    "tool-survives-cancel": {"interrupt.tool": "survives"},
    "no-steering": {"steering": [], "steering.cancel": "lost"},
    "steering-queues": {"steering": [], "steering.cancel": "lost"},
    "cancel-drops-steering": {"steering.cancel": "lost"},
    "second-prompt-injected": {"second_prompt": "injected", "steering": ["extension", "prompt"]},
    "second-prompt-refused": {"second_prompt": "refused"},
    "second-prompt-replaces": {"second_prompt": "replaces"},
    "second-prompt-lost": {"second_prompt": "lost"},
    "second-prompt-doubled": {"second_prompt": "doubled"},
    # Images
    "drops-images": {"images": False, "images.with_uri": False, "images.unknown_model": "dropped"},
    "image-uri-only": {"images.with_uri": False},
    "unknown-model-gets-images": {"images.unknown_model": "delivered"},
    "unknown-model-drops-images": {"images.unknown_model": "dropped"},
    # Modes
    "never-asks": _NEED_A_QUESTION
    | {"auto_run": grid("ask", "ran"), "auto_run.tools": tool_grid("ask", "ran")},
    "reviews-commands": _NEED_A_QUESTION
    | {"auto_run": grid("ask", "reviewed"), "auto_run.tools": tool_grid("ask", "reviewed")},
    "splits-only-at-and": {"auto_run": but(grid("ask", "asked"), _NOT_AFTER_AND)},
    "sandboxes-writes": {"auto_run": but(grid("ask", "asked"), EVERYDAY, ["read-only"])},
    "writes-unasked": {
        "auto_run.tools": but(tool_grid("ask", "asked"), ["write", "write_outside"])
    },
    # Grants
    "once-is-always": {"grant.once": "ran"},
    "always-is-once": {"grant.always": "none"},
    "always-is-for-all": {"grant.always": "process"},
    "always-is-saved": {"grant.always": "saved"},
    "subagent-never-asks": {"subagent.permission": "ran"},
    "subagent-cannot-ask": {"subagent.permission": "blocked"},
    "subagent-hangs": {"subagent.permission": "hangs"},
    "resume-approves": {"restore.approval": "ran", "restore.effects": "rerun"},
    "starts-unrestricted": {"initial_mode": "full"},
    "no-modes": {
        "auto_run": {"default": mode("asked")},
        "auto_run.tools": {"default": tool_mode("asked")},
        "initial_mode": "default",
        "restore.mode": ABSENT,
        "fork.mode": ABSENT,
    },
    # Breaks
    "never-compacts": {"compaction": "none", "restore.compaction": ABSENT},
    "undoes-compaction": {"restore.compaction": "lost"},
    "loses-input": {"restore.input": "lost"},
    "doubles-input": {"restore.input": "doubled"},
    "writes-late": {"restore.last_turn": "lost"},
    "reruns-tool": {"restore.effects": "rerun"},
    "leaves-call-open": {"restore.effects": "broken", "restore.approval": "broken"},
    "ignores-revision": {"restore.workspace": "not_told"},
    "resets-model": {"restore.model": "reset", "fork.model": "reset"},
    "resets-mode": {"restore.mode": "reset", "fork.mode": "reset"},
    "second-client-refused": {"restore.authority": "refused"},
    "second-client-diverges": {"restore.authority": "diverges"},
    "upgrade-loses-sessions": {"restore.upgrade": "lost"},
    # What reaches the model
    "ignores-mcp": {
        "mcp": [],
        "restore.mcp": ABSENT,
        "auto_run.tools": tool_grid("ask", "asked", without=["mcp"]),
    },
    "mcp-only-on-stdio": {"mcp": ["stdio"]},
    "drops-mcp-results": {"mcp": [], "restore.mcp": ABSENT},
    "resume-drops-mcp": {"restore.mcp": "lost"},
    "ignores-instructions": {"instructions": []},
    "drops-attachments": {"resources": False},
    "attaches-from-disk": {"resources": False},
    "splits-at-u2028": {"prompt.intact": ["large"]},
    "crashes-on-long-lines": {"prompt.intact": ["unicode"]},
    "ignores-model-choice": {
        "model_choice": "ignored",
        **dict.fromkeys(("restore.model", "fork.model"), UNKNOWN),
    },
    # What reaches the client
    "shows-only-the-end": {"events": ["file_changes", "tool_calls", "tool_results"]},
    "hides-tools": {"events": ["reasoning", "text_deltas"]},
    "usage-of-last-request": {"usage": "last_request"},
    "usage-of-session": {"usage": "session"},
    "usage-doubled": {"usage": "wrong"},
    "no-usage": {"usage": "none"},
    # Hooks
    "skips-hooks": {"hooks": [], "hooks.deny": False},
    "ignores-hook-refusal": {"hooks.deny": False},
    # Many sessions
    "one-turn-at-a-time": {"sessions.parallel": "serial"},
    "one-live-session": {"sessions.parallel": "broken"},
    "lists-only-here": {"sessions.list": "partial"},
    "no-list": {"sessions.list": "none"},
    # The process
    "never-retries": {"provider_retry": "failed"},
    "retry-hangs": {"provider_retry": "hangs"},
    "hides-provider-errors": {"provider_error": "hidden"},
    "logs-to-stdout": {"stdout_clean": False},
    "ignores-eof": {"exits_on_eof": False},
    "leaves-daemon": {"leaves_processes": True},
    # The command line
    "wrong-id-nothing/cli": dict.fromkeys(_WRONG_IDS, "silent_nothing"),
    "output-at-exit/cli": {"events": []},
    "fails-with-0/cli": {"provider_error.exit": "zero"},
    "latest-global/cli": {"resume.latest": "global", "resume.latest_no_match": "other_directory"},
    "latest-falls-back/cli": {"resume.latest_no_match": "other_directory"},
    "latest-fresh/cli": {"resume.latest_no_match": "silent_fresh"},
    "id-flag-refuses/cli": {"session_id_flag": "error"},
    "id-flag-fresh/cli": {"session_id_flag": "silent_fresh"},
    # Habits that must not move any cell
    "slow": {},
    "edits-need-a-read": {},
    "login-shell": {},
    "retries": {},
    "input-waits-for-tool": {},
    "suggests-next-prompt": {},
    "fork-unadvertised": {},
    "images-unadvertised": {},
    "resume-ignores-mode-flag/cli": {},
    "output-after-sigterm/cli": {},
}

# Habits that could pass for a fault in one row, and must not move it.
HARMLESS_TO = {
    "mcp": ("hides-mcp-tools", "connects-mcp-late", "mcp-not-in-first-mode"),
    "restore.mcp": ("hides-mcp-tools",),
    "hooks.deny": ("keeps-hook-input-open",),
    "compaction": ("compacts-when-refused-twice",),
}

# Where another driver has its own way to see a defect, it must find the same.
_ALSO_ON = {
    "acp2": (
        *("load-client-only", "id-in-meta", "writes-late", "hides-provider-errors"),
        *("acts-after-cancel", "cancel-ends-normally", "steering-queues"),
        *(name for name in CHANGES if name.startswith("second-prompt-")),
    ),
    "cli": (
        *("fork-is-the-parent", "fork-resets-mode", "tool-survives-cancel", "reruns-tool"),
        *("second-client-refused", "second-client-diverges"),
        *("resets-mode", "resets-model", "loses-input", "undoes-compaction"),
        *("resumes-in-session-cwd", "leaves-daemon", "suggests-next-prompt"),
    ),
}
CHANGES_ELSEWHERE = {
    f"{name}/{surface}": CHANGES[name] for surface, names in _ALSO_ON.items() for name in names
} | {
    "ignores-cancel/cli": _DEAF,
    "hides-provider-errors/cli": {"provider_error": "hidden", "provider_error.exit": "zero"},
    "cancel-ends-normally/cli": {"interrupt.ending": "mislabelled"},
}

# Target -> words that the reason of each of its cells must have. All of them are unknown.
HOPELESS = {
    "hang": "hung",
    "crashes": "exited with 70",
    "floods": "flooded",
    "never-reads": "initialize got no answer",
    "loops": "requests in a turn",
    "demands-login": "demands a login",
    "never-calls-model": "no request arrived",
    "unknown-path": "POST /v9/oracle",
    "turn-fails": "the provider failed",
    "empty-output/cli": "did not reach the client",
    "error-exit-0/cli": "the provider failed",
}
