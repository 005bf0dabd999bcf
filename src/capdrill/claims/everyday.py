"""The titles that people give to rows."""

from dataclasses import dataclass

from capdrill.truth.rows import ROWS


@dataclass(frozen=True)
class Column:
    """What a column is about. With a `way`, a tick promises that way and no other."""

    row: str
    way: str | None = None


_MCP = ("mcp", "mcp tools", "mcp servers", "mcp client", "mcp transports")

TITLES: dict[Column, tuple[str, ...]] = {
    Column("resume"): (
        *("resume", "resumption", "resumable", "resuming"),
        *("session continuity", "session continuation", "session restore"),
        *("continue session", "restore session"),
    ),
    Column("resume", "load"): ("load session", "session load", "session loading"),
    Column("fork_history", "fork"): ("fork", "forking"),
    Column("interrupt"): (
        *("cancel", "cancellation", "cancelation", "abort"),
        *("interrupt", "interruption", "interruptible"),
    ),
    Column("images"): (
        *("image", "image input", "input image", "image attachment", "image upload"),
        *("vision", "vision input", "multimodal input"),
    ),
    Column("steering"): ("steer", "steering", "mid-turn input"),
    Column("compaction"): ("compaction", "auto compact", "context compaction"),
    Column("mcp"): (*_MCP, "model context protocol"),
    **{
        Column("mcp", way): tuple(
            title
            for mcp in _MCP
            for name in names
            for title in (f"{mcp} {name}", f"{mcp} over {name}", f"{name} {mcp}")
        )
        for way, names in {"stdio": ["stdio"], "http": ["http", "streamable http"]}.items()
    },
    Column("instructions"): ("instruction file", "instructions file", "project instructions"),
    **{Column("instructions", file): (file,) for file in ROWS["instructions"].words},
    Column("resources"): ("file attachments", "embedded context", "embedded resources"),
    Column("model_choice"): (
        *("model selection", "model switching", "model override"),
        *("select model", "set model", "switch model"),
    ),
    Column("events", "text_deltas"): (
        *("streaming", "streaming deltas", "text deltas", "streaming output"),
        *("streaming text", "text streaming", "token streaming", "streaming responses"),
    ),
    Column("events", "reasoning"): ("reasoning", "thinking", "reasoning events", "thoughts"),
    Column("events", "tool_calls"): ("tool calls", "tool call events"),
    Column("events", "tool_results"): ("tool results", "tool output"),
    Column("events", "file_changes"): ("file changes", "file change events", "file diffs"),
    Column("usage"): ("token usage", "token counts", "usage reporting", "usage tracking"),
    Column("hooks"): ("lifecycle hooks",),
    Column("hooks.deny"): ("blocking hooks",),
    Column("sessions.parallel"): ("parallel sessions", "concurrent sessions"),
    Column("sessions.list"): ("list sessions", "session list", "session listing"),
    Column("provider_retry"): ("retry", "retries", "auto retry", "automatic retry", "retry on 429"),
}
