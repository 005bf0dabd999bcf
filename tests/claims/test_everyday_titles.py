"""Titles that are everyday words, and what is read under them."""

import json
from datetime import date

import pytest
from samples import target

from capdrill.claims.claim import Column
from capdrill.claims.names import Naming
from capdrill.matrix.gate.decision import gate
from capdrill.matrix.gate.policy import Policy
from capdrill.truth.results import Results
from capdrill.truth.rows import ROWS

SEEN = "| Agent | Vision |\n|-|-|\n| Codex | ✅ |\n\n"


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_no_title_of_a_row_is_taken_by_another(row):
    own = [row.name, *row.traits.aliases, *row.traits.titles]
    for way, titles in {None: own, **row.traits.way_titles}.items():
        for title in titles:
            assert Naming().column(title) == Column(row.name, way), title


def table(column, cell):
    return f"| Agent | Vision | {column} |\n|-|-|-|\n| Codex | ✅ | {cell} |"


def decide(sheets, *targets):
    drilled = targets or [target("codex", cells={"images": True})]
    return gate(Results.of(drilled), Policy(), date.today(), sheets=sheets)


@pytest.mark.parametrize(
    ("column", "cell", "claim", "counted"),
    [
        ("MCP servers", "✓", ("mcp", True), []),
        ("MCP (HTTP)", "✗", ("mcp", "no http"), []),
        ("MCP over stdio", "✓ (beta)", ("mcp", "stdio"), []),
        ("MCP", "✓ (beta)", ("mcp", True), []),
        ("MCP", "stdio/HTTP/SSE", ("mcp", ["http", "stdio"]), ["SSE"]),
        ("MCP", "✓ (Streamable HTTP, SSE)", ("mcp", "http"), ["sse"]),
        ("AGENTS.md", "yes", ("instructions", "AGENTS.md"), []),
        ("Instructions file", "`CLAUDE.md`, .rules", ("instructions", "CLAUDE.md"), [".rules"]),
        ("Embedded context", "✓", ("resources", True), []),
        ("Reasoning/Thinking", "✓", ("events", "reasoning"), []),
        ("Streaming deltas", "no", ("events", "no text_deltas"), []),
        ("Tool Results", "✓", ("events", "tool_results"), []),
        ("Token usage", "✓", ("usage", True), []),
        ("Usage", "session", ("usage", "session"), []),
        ("Hooks", "✓", ("hooks", True), []),
        ("Model selection", "✗", ("model_choice", False), []),
        ("List sessions", "✓", ("sessions.list", True), []),
        ("Session isolation", "✓", ("sessions.routing", True), []),
        ("Concurrent sessions", "✓", ("sessions.parallel", True), []),
        ("Retry", "✓", ("provider_retry", True), []),
        ("restore.mcp", "✓", ("restore.mcp", "kept"), []),
    ],
)
def test_titles_and_cells(read, column, cell, claim, counted):
    (sheet,) = read(table(column, cell))
    assert [(each.row, each.value) for each in sheet.claims[1:]] == [claim]
    assert [(each.text, each.rows) for each in sheet.unread] == [(it, ()) for it in counted]


@pytest.mark.parametrize(
    ("column", "cell", "gap"),
    [
        ("MCP", "✅", "row_not_drilled"),
        *(("MCP", cell, "unclear") for cell in ("⚠️", "Partial", "yse", "✅ ACP, ❌ CLI")),
        ("Token usgae", "✅", "unclear"),
    ],
)
def test_what_may_be_a_promise_does_not_pass_unjudged(read, column, cell, gap):
    decision = decide(read(table(column, cell)))
    assert (decision.exit, [each.gap for each in decision.outcomes]) == (3, [None, gap])


@pytest.mark.parametrize(
    ("title", "likeliest"),
    [
        ("MCP over SSE", "mcp"),
        ("Cancel running command", "interrupt.tool"),
        ("Model kept on resume", "restore.model"),
        ("Permission mode restored", "restore.mode"),
        ("Keeps permission mode on resume", "restore.mode"),
        ("MCP after a resume", "restore.mcp"),
        ("Fork keeps model", "fork.model"),
        ("resumeInAnotherDirectory", "resume.cwd"),
    ],
)
def test_a_title_in_a_rows_own_words_stops_the_gate_and_names_the_finer_row(read, title, likeliest):
    decision = decide(read(table(title, "✅")))
    assert (decision.exit, decision.outcomes[1].gap) == (3, "unclear")
    assert [remedy.meaning.row for remedy in decision.outcomes[1].remedies] == [likeliest]


@pytest.mark.parametrize(
    "other",
    [
        "| Tool | Usage |\n|-|-|\n| grep | grep WORD |",
        "| Option | Values |\n|-|-|\n| `--mode` | ask | auto |",
        "| Agent | Install |\n|-|-|\n| Codex | `curl x | sh` |",
    ],
)
def test_tables_about_other_things_are_passed_over(read, other):
    assert len(decide(read(SEEN + other)).outcomes) == 1


@pytest.mark.parametrize(("heading", "gap"), [("Usage", "no_row"), ("MCP", "row_not_drilled")])
def test_a_chapter_of_a_manual_names_no_row(read, heading, gap):
    sheets = read(f"{SEEN}## {heading}\n| Agent | Status |\n|-|-|\n| Codex | ✅ |")
    assert decide(sheets).outcomes[1].gap == gap


def test_a_table_of_features_is_judged_on_each_agents_surface(read):
    sheets = read(
        "| Feature | Codex | Pi (RPC) |\n|-|-|-|\n| Status | GA | alpha |\n"
        "| Tool calls | ✓ | ✓ |\n| File attachments | ✓ | |\n| Token usage | ✓ | ✓ |"
    )
    cells = {"events": ["tool_calls"], "resources": True, "usage": "last_request"}
    pi = target("pi", cells={"events": [], "usage": "turn"}, surface="rpc")
    decision = decide(sheets, target("codex", cells=cells), pi)
    assert [each.verdict or each.gap for each in decision.outcomes] == [
        *("confirmed", "confirmed", "overclaimed", "no_row"),
        *("overclaimed", "confirmed", "no_row"),
    ]
    assert "only the last request" in decision.targets[0].cells["usage"].claims[0].note


@pytest.mark.parametrize(
    ("rest", "claims", "counted"),
    [
        ("acp: {mcp: lend, model: x}", [("mcp", True)], []),
        ("acp: {mcp: own}", [], ["mcp (own)"]),
        ("acp: {mcp: {servers: [a]}}", [], ["mcp (a mapping)"]),
        ("instructions_file: ./AGENTS.md", [("instructions", "AGENTS.md")], []),
        ("instructions_file: agents.md", [], ["instructions_file (agents.md)"]),
        ("instructions_file: ''\ninstructions: Be brief.", [], []),
        ("  modes: [a, b]\nacp: {modes: [b, a]}", [("initial_mode", ["a", "b"])], []),
        ("  modes: []\nacp: {modes: [a]}", [("initial_mode", []), ("initial_mode", ["a"])], []),
        ("  modes: true", [], ["modes"]),
        ("  skills: [a]\n  voice: {a: [b]}", [], ["skills", "voice"]),
        ("  restore.mode: kept\n  hooks: []", [("restore.mode", "kept"), ("hooks", False)], []),
        ("  mcp: [http, sse]", [("mcp", "http")], ["mcp (sse)"]),
    ],
)
def test_a_specs_keys(read, rest, claims, counted):
    (sheet,) = read(f"id: codex\ncapabilities:\n  auto_run: 3\n{rest}\n", "a.yaml")
    assert [(each.row, each.value) for each in sheet.claims[1:]] == claims
    assert [(each.column, each.rows) for each in sheet.unread] == [(it, ()) for it in counted]


def test_a_known_agents_spec_is_found_by_an_everyday_key_alone(read):
    (sheet,) = read("agents:\n  codex:\n    capabilities: {streaming: true}", "a.yaml")
    assert (sheet.agent, sheet.claims[-1].value) == ("codex", "text_deltas")


def test_a_gateway_promises_to_pass_servers_in_its_controls(read):
    features = {"mcpServerConfiguration": {"supported": True}}
    provider = {"features": features, "controls": {"mcpServers": {"supported": False}}}
    (sheet,) = read(json.dumps({"codex": provider}), "g.json")
    assert [(each.row, each.value) for each in sheet.claims] == [("mcp", False)]
    assert [each.column for each in sheet.unread] == ["mcpServerConfiguration"]
