"""Tables as projects keep them."""

import pytest

from capdrill.claims.names import Naming
from capdrill.core.errors import InputError
from capdrill.truth.rows import ROWS, ways

CLAIMS = {
    "claude-code": {"resume": True, "fork_history": "fork"},
    "codex": {"resume": True, "fork_history": "no fork"},
}
LINES = """\
| Agent | Session resume | Fork |
|---|:-:|:-:|
| Claude Code | ✅ | ✅ |
| Codex CLI | ✅ | ❌ |
"""
COLUMNS = """\
| Feature | Claude | Codex |
|---|---|---|
| Resume | ✓ | ✓ |
| Forking | ✓ | ✗ |
"""
OTHERS = """\
# Gateway

It drives Claude, Codex, OpenCode
and offers fork, cancel, resume

| Option | Default | Meaning |
|---|---|---|
| resume | true | Reopen the last session |

| Flag | Default | Meaning |
|---|---|---|
| `--agent` | codex | Which one to start |
| `--resume` | false | Reopen the last session |

| Model | Vision |
|---|---|
| Grok | ✅ |

Write `<!--` to start a comment.

| Method | Description |
|---|---|
| cancel | Ends the turn |

| Agent | Install |
|---|---|
| Codex | `npm i -g codex` |

```sh
gateway list | grep codex | sort
```

<!--
| Agent | Cancel |
|---|---|
| Pi | ✅ |
-->
"""
HTML = """\
<table>
  <tr><th rowspan="2">Agent</th><th colspan="2">Sessions</th></tr>
  <tr><th>Resume</th><th>Fork</th></tr>

  <tr><td><a href="c.md">Claude Code</a></td><td colspan="2">&#x2705;</td></tr>
  <tr><td>Codex</td><td><img alt="yes" src="y.svg"></td><td>no</td></tr>
</table>
"""


def one(read, agent="Codex", column="Cancel", cell="✅", **options):
    (sheet,) = read(f"| Agent | {column} |\n|-|-|\n| {agent} | {cell} |", **options)
    return sheet


def without_pipes(table, delimiter):
    lines = (line.strip("| ") for line in table.splitlines() if "---" not in line)
    return "\n".join(line.replace(" | ", delimiter) for line in lines) + "\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("t.md", table) for table in (LINES, COLUMNS, HTML)),
        *(("t.md", f"{OTHERS}\n{table}\n{OTHERS}") for table in (LINES, COLUMNS, HTML)),
        *(("t.csv", without_pipes(table, ",")) for table in (LINES, COLUMNS)),
        *(("t.txt", without_pipes(table, " | ")) for table in (LINES, COLUMNS)),
        ("t.csv", without_pipes(COLUMNS.replace("Feature", "What"), ";")),
        ("t.csv", "agent,resume\nclaude,y\ncodex,y\nfeature,claude,codex\nfork,y,n\n"),
        ("t.csv", "agent,resume\nclaude,y\ncodex,y\n\n,claude,codex\nfork,y,n\n"),
        ("t.csv", "agent,resume\nclaude,y\ncodex,y\n\n,Fork\npi,\nclaude,y\ncodex,n\n"),
        (
            "t.csv",
            "agent,feature,supported\nclaude,resume,y\nclaude,fork,y\ncodex,resume,y\ncodex,fork,n",
        ),
        ("t.md", "".join(f"> {line}\n" for line in LINES.splitlines())),
        ("t.md", f"```\n{LINES}```"),
        ("t.md", f"<details><summary>More</summary>\n{COLUMNS}</details>"),
        ("t.md", LINES.replace("| Codex", "\nAnd also:\n\n| Codex")),
        ("t.md", f"```\n<!--\n<script>\n```\n\n{HTML}\n`-->`"),
        ("t.md", f"```\n<!--\n```\n\n{LINES}\n`-->`"),
        ("t.md", f"```csv\n{without_pipes(LINES, ',')}```"),
        ("t.md", f"```\n{without_pipes(LINES, '   ')}```"),
        ("t.md", LINES.replace("|", "│").replace("-", "─").replace(":", "─")),
        ("t.mdx", "<Tabs>\n" + "".join(f"    {line}\n" for line in LINES.splitlines())),
        (
            "t.rst",
            LINES.replace("|---|:-:|:-:|", "+===+===+===+").replace("✅ |\n", "✅ |\n+-+-+-+\n"),
        ),
        ("t.md", LINES.replace("|:-:|:-:|", "|")),
        ("t.md", LINES.replace("| Codex", "<!-- | Pi | ✅ | ✅ | -->\n| Codex")),
        ("t.md", LINES.replace("| Codex", "| **Others** |\n| Codex")),
        ("t.md", LINES.replace("Claude Code", "![logo](c.png) [**Claude Code**](c.md)[^1]")),
        ("t.md", LINES.replace("Codex CLI", "[Codex CLI][codex]<sup>2</sup> 🆕")),
        ("t.md", LINES.replace("Session resume", "Session<br>resume (beta)")),
        ("t.md", LINES.replace("✅", ":white_check_mark:").replace("❌", "Not yet")),
        ("t.md", LINES.replace("✅", "✔️ since May").replace("❌", "No (see below)")),
        ("t.md", COLUMNS.replace("Feature", "").replace("| Fork", "| **More** | | |\n| Fork")),
        (
            "t.md",
            "| Area | Capability | Notes | Claude | Codex |\n|-|-|-|-|-|\n"
            "| Sessions | Resume | by id | yes | yes |\n| | Fork | | yes | no |",
        ),
        (
            "t.md",
            "| # | Provider | Agent | Resume | Fork |\n|-|-|-|-|-|\n"
            "| | Anthropic | Claude | yes | yes |\n| | OpenAI | Codex | yes | no |",
        ),
        (
            "t.md",
            "## Claude Code\n| Feature | Supported |\n|-|-|\n| Resume | ✅ |\n| Fork | ✅ |\n\n"
            "## Codex\n| Feature | Supported |\n|-|-|\n| Resume | ✅ |\n| Fork | ❌ |\n",
        ),
        (
            "t.md",
            "Claude Code\n===\n### Sessions\n| Feature | Status |\n|-|-|\n| Resume | ✅ |\n"
            "| Fork | ✅ |\n\n**Codex**\n\n| Resume | Fork |\n|-|-|\n| ✅ | ❌ |\n",
        ),
        (
            "t.md",
            "## 1. Codex agent\n```sh\n# Pi\n```\n| Resume | Fork |\n|-|-|\n| ✅ | ❌ |\n\n"
            "<h2>Claude</h2>\n\n| Resume | Fork |\n|-|-|\n| ✅ | ✅ |\n",
        ),
        (
            "t.md",
            "## Fork\n| Agent | Supported |\n|-|-|\n| Codex | ❌ |\n\n## More\n"
            "| Agent | Feature | Supported |\n|-|-|-|\n| Codex | Resume | ✅ |\n\n"
            "| Agent | Capabilities |\n|-|-|\n| Claude (default) | resume, fork |\n",
        ),
        (
            "t.md",
            "| # | Claude | Feature | Priority | Codex |\n|-|-|-|-|-|\n"
            "| 1 | ✅ | Resume by ID | 1 | ✅ |\n| 2 | ✅ | **Fork** | 2 | ❌ |\n",
        ),
        ("t.md", f"<table><tr><td>\n\n{LINES}\n</td></tr></table> <![x[ y ]]>"),
        (
            "t.html",
            "<table><tr><th>Agent<th>Resume<tr><td>Claude<td>yes<tr><td>Codex<td>yes</table>"
            "<table><tr><th>Agent<th>Fork<tr><td>Claude<td>yes<tr><td>Codex<td>no</table>",
        ),
    ],
)
def test_every_layout_gives_the_same_claims(read, name, text):
    found = {}
    for sheet in read(text, name):
        found.setdefault(sheet.agent, {}).update({each.row: each.value for each in sheet.claims})
        assert not sheet.unread
    assert found == CLAIMS


def test_a_claim_has_the_line_of_its_own_cell(read):
    assert [claim.source for claim in read(COLUMNS)[1].claims] == ["t.md:3", "t.md:4"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Pi (RPC)", ("pi", "rpc", None, None)),
        ("Open Hands", ("openhands", "acp", None, None)),
        ("Gemini CLI", ("gemini-cli", "acp", None, None)),
        ("Codex CLI", ("codex", "acp", None, None)),
        ("codex/cli", ("codex", "cli", None, None)),
        ("Claude Code (TUI)", ("claude-code", "tui", None, None)),
        ("Claude Code v0.71.0", ("claude-code", "acp", "0.71.0", None)),
        ("Mistral Vibe@3.0.2+no-logging", ("vibe", "acp", "3.0.2", "no-logging")),
        ("agy", ("antigravity", "cli", None, None)),
        ("Codex (cloud)", ("codex-(cloud)", "acp", None, None)),
    ],
)
def test_names_of_agents(read, written, meant):
    sheet = one(read, written)
    assert (sheet.agent, sheet.surface, sheet.version, sheet.profile) == meant


@pytest.mark.parametrize("written", ["gemini", "**Gemini**", "gemini/cli", "Gemini 0.72.0"])
def test_gemini_alone_is_either(read, written):
    assert one(read, written).could_be == ("antigravity", "gemini-cli")


def test_a_users_alias_comes_before_a_built_in_one(read):
    assert one(read, "Codex CLI", naming=Naming(aliases={"ours": ["codex cli"]})).agent == "ours"


@pytest.mark.parametrize(
    ("column", "cell", "claim"),
    [
        ("Cancel / interrupt", "Yes", ("interrupt", True)),
        ("Image support", "❌", ("images", False)),
        ("Resume (`session/load`)", "✅", ("resume", "load")),
        ("session/resume", "✅", ("resume", "resume")),
        ("Interrupt a running turn", "<sup>✅</sup>", ("interrupt", True)),
        ("Resume", "✅ (native)", ("resume", "native")),
        ("Resume", "✅ (replay)", ("resume", True)),
        ("Resume", "✅ `resume`", ("resume", True)),
        ("Fork", "none", ("fork_history", "no fork")),
        ("fork_history", "✅", ("fork_history", True)),
        ("Auto-compaction", "✅", ("compaction", "own")),
        ("restore.mode", "❌", ("restore.mode", "reset")),
        ("runs unasked", r"^ls\s*.*(a\|b)_*", ("auto_run", [r"^ls\s*.*(a|b)_*"])),
    ],
)
def test_columns_and_cells(read, column, cell, claim):
    (found,) = one(read, column=column, cell=cell).claims
    assert (found.row, found.value) == claim


@pytest.mark.parametrize(
    ("column", "cell", "rows"),
    [
        *(("Cancel", cell, ("interrupt",)) for cell in ("⚠️", "Partial", "x", "✅ ACP, ❌ CLI")),
        *(("Cancel", cell, ("interrupt",)) for cell in ("![](tick.png)", "<Check />")),
        *(("MCP", cell, ("mcp",)) for cell in ("+", "Native", "sse", "❌ √", "stdio, mostly")),
        ("Usage", "`codex exec`", ("usage",)),
        ("MCP: OAuth", "✅", ("mcp",)),
        ("AGENTS.md / CLAUDE.md", "✅", ("instructions",)),
        ("Cancle", "✅", ("interrupt",)),
        ("Resume (keeps the mode)", "✅", ("restore.mode", "restore.reported", "resume")),
        ("Resume & fork", "✅", ("resume", "fork_history")),
        *(
            (column, "✅", ())
            for column in (
                "Attachments",
                "Skills",
                "Completion",
                "About",
                "Books",
                "Context usage",
                "Image generation",
                "Usage limits",
                "Think tank",
            )
        ),
    ],
)
def test_what_cannot_be_read_is_kept_with_the_rows_that_it_may_promise(read, column, cell, rows):
    sheet = one(read, column=column, cell=cell)
    assert (sheet.claims, [each.rows for each in sheet.unread]) == ((), [rows])


@pytest.mark.parametrize(
    ("title", "cell", "pin"),
    [
        ("Version", "v0.71.0", ("0.71.0", None)),
        ("Tested with", "`0.71.0`", ("0.71.0", None)),
        ("Version", "0.71+", (None, ">=0.71")),
        ("Min version", "0.71", (None, ">=0.71")),
        ("Version", "0.71.x", (None, "0.71.x")),
    ],
)
def test_versions_where_agents_are_columns(read, title, cell, pin):
    sheet = read(f"{COLUMNS}| {title} | {cell} | |")[0]
    assert (sheet.version, sheet.version_range) == pin


def test_a_picture_without_words_is_known_by_its_source(read):
    naming = Naming(cells={"![](y.svg)": "yes", "<cross />": "no"})
    assert one(read, cell="![](y.svg)", naming=naming).claims[0].value is True
    assert one(read, cell="<Cross />", naming=naming).claims[0].value is False


def test_a_file_of_another_kind_is_refused_as_that(read):
    with pytest.raises(InputError, match=r"reads no claims from a \.ts file"):
        read("export const agents = [\n  { id: 'codex', resume: true },\n];", "agents.ts")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("<table><tr><td>" * 3000, "nested more than 32"),
        ("<table>" + "<td colspan=100 rowspan=100>" * 21, "more than 200000 cells"),
        ("<table><td>&#" + "9" * 5000, "more than 1000 digits"),
        ("\n" * 5_000_000, "larger than 4 MiB"),
    ],
    ids=["deep", "wide", "number", "large"],
)
def test_a_page_past_a_limit_is_refused(read, text, limit):
    with pytest.raises(InputError, match=limit):
        read(text, "t.html")


def test_a_line_without_ticks_is_no_new_header(read):
    (sheet,) = read("|Area|Feature|Codex|\n|-|-|-|\n| |Fork|partly|\n| |Cancel|✅|")
    assert (sheet.claims[0].row, sheet.unread[0].rows) == ("interrupt", ("fork_history",))


@pytest.mark.parametrize("line", ["Provider | Claude | OpenAI", "Tools | 12 | MCP", " | resume | "])
def test_a_feature_that_sounds_like_a_title_is_no_new_header(read, line):
    sheets = read(COLUMNS.replace("| Forking", f"| {line} |\n| Forking"))
    assert {each.agent: {c.row: c.value for c in each.claims} for each in sheets} == CLAIMS


@pytest.mark.parametrize(
    "text",
    [
        "agent,skills\ncodex,yes\nWho,cancel\npi,yes",
        "agent,skills,voice\ncodex,yes,no\nprovider,cancel\npi,yes",
        "feature,codex,goose\nskills,yes,no\nAgent,pi\ncancel,yes",
        "owner,agent\nus,codex\nFeature,pi\ncancel,yes",
        "feature,codex\nskills,yes\nWhat,pi\ncancel,yes",
    ],
)
def test_a_line_that_may_be_a_header_leaves_the_claims_below_it_unread(read, text):
    unread = [(sheet.agent, each) for sheet in read(text, "t.csv") for each in sheet.unread]
    (doubt,) = [each for agent, each in unread if each.rows and agent == "pi"]
    assert doubt.rows == ("interrupt",)
    assert doubt.why.startswith("line 3 may be a header")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (",codex\ncancel,yes\nAgent,Notes\npi,yes\ngoose,no", "t.csv"),
        ("|Feature|codex|\n|-|-|\n|cancel|yes|\n|Who|Tools|\n|-|-|\n|pi|no|\n|goose|yes|", "t.md"),
    ],
)
def test_a_table_that_reads_both_ways_round_loses_no_promise(read, text, name):
    unread = [(sheet.agent, each) for sheet in read(text, name) for each in sheet.unread]
    (doubt,) = [each for agent, each in unread if each.rows and agent == "codex"]
    assert doubt.rows == ("interrupt",)
    assert "both ways round" in doubt.why


def test_an_empty_line_or_a_policy_settles_whether_a_line_is_a_header(read):
    text = "feature,codex,goose\nskills,yes,no\nModel,pi,own\ncancel,yes,"
    apart = read(text.replace("Model", "\nModel"), "t.csv")
    mapped = read(text, "t.csv", Naming(columns={"model": None}))
    assert [sheet.agent for sheet in apart if sheet.claims] == ["pi"]
    assert [sheet.agent for sheet in mapped] == ["codex", "goose"]
    assert mapped[0].claims[0].row == "interrupt"


def test_an_agent_whose_name_says_agent_starts_no_table(read):
    sheets = read("agent,resume\ncodex,load\nAcme Agent,resume\npi,load", "t.csv")
    assert [sheet.agent for sheet in sheets] == ["codex", "acme-agent", "pi"]


def test_a_row_of_ones_own_may_have_titles_but_takes_none_away(read):
    own = ways("acme.notes", "Which?", "short", titles=["Memos", "Cancel"])
    naming = Naming(rows=ROWS | {own.name: own})
    assert one(read, column="Memo", naming=naming).claims[0].row == "acme.notes"
    assert one(read, column="Cancel", naming=naming).claims[0].row == "interrupt"
