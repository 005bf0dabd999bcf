"""Each claim ends as judged or with a reason, and no unjudged promise passes."""

import json
import re
import tempfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from drilling import wrapped_fake
from hypothesis import example, given, settings
from hypothesis import strategies as st
from samples import saved, target

from capdrill.claims.claim import HANDSHAKE
from capdrill.claims.files import read_claims
from capdrill.core.places import DATA
from capdrill.matrix.file import open_results
from capdrill.matrix.gate.decision import gate
from capdrill.matrix.gate.policy import Policy, read_policy
from capdrill.reports.gate import coverage, gate_summary
from capdrill.reports.next_steps import drill_step
from capdrill.truth.records import Cell, JudgedClaim, Verdict
from capdrill.truth.results import Results

CELLS = {"images": True, "interrupt": False, "fork_history": ["replay"]}
CODEX = target("codex", "2.0.0", CELLS)
TRUE = "agent,version,images\ncodex,,yes\n"


def decide(text, *targets, policy="", name="t.csv", today=None):
    with tempfile.TemporaryDirectory() as folder:
        claims, rules = Path(folder, name), Path(folder, "policy.yaml")
        claims.write_text(text, "utf-8", "surrogateescape")
        rules.write_text(policy)
        read = read_policy(rules) if policy else Policy()
        sheets = read_claims([claims], read.naming)
        return gate(Results.of(targets or [CODEX]), read, today or date.today(), sheets=sheets)


def drill_command(accounts):
    return drill_step(accounts, Path()).command


def outcome(decision):
    return decision.exit, [each.gap for each in decision.outcomes if each.gap]


@pytest.mark.parametrize(
    ("line", "gap", "said", "command"),
    [
        ("codx,,yes", "unknown_agent", "Did you mean 'codex'", None),
        ("Codex (SDK),,yes", "unknown_agent", "Did you mean 'codex'", None),
        ("Acme,,yes", "unknown_agent", "Drill its target file", None),
        ("Goose / Pi,,yes", "unknown_agent", "Did you mean", None),
        ("gemini,,yes", "ambiguous_agent", "antigravity or gemini-cli", None),
        ("codex,,partly", "unclear", "'partly' is not yes, no", None),
        ("pi,,yes", "target_not_drilled", "not drilled", "pi --row images"),
        ("codex/cli,,yes", "target_not_drilled", "has codex@2.0.0", "codex/cli --row images"),
        ("codex+trusted,,yes", "target_not_drilled", "has codex", "codex+trusted --row images"),
        ("codex,1.9.0,yes", "version_not_drilled", "pin 1.9.0", "codex@1.9.0 --row images"),
        ("codex,^1.0.0,yes", "version_not_drilled", "pin ^1.0.0", "--claims"),
    ],
)
def test_an_unjudged_promise_stops_the_gate(line, gap, said, command):
    decision = decide(TRUE + line)
    assert outcome(decision) == (3, [gap])
    assert said in decision.outcomes[1].why
    drill = drill_command(decision.outcomes[1:])
    assert drill.startswith(f"capdrill run {command}") if command else drill is None
    if gap != "unclear":
        assert outcome(decide(TRUE + line.replace("yes", "no"))) == (0, [gap])


def test_a_row_without_a_cell():
    decision = decide("agent,images,resume\ncodex,yes,yes")
    assert outcome(decision) == (3, ["row_not_drilled"])
    assert drill_command(decision.outcomes[1:]) == "capdrill run codex@2.0.0 --row resume"
    absent = target("codex", cells=CELLS, not_applicable={"resume": "it has no sessions"})
    assert outcome(decide("agent,images,resume\ncodex,yes,yes", absent)) == (3, ["unknown"])


def test_no_command_is_offered_that_cannot_drill_the_row(capdrill, tmp_path):
    (tmp_path / "t.csv").write_text("agent,resume,steering\nclaude-code/cli,yes,yes")
    matrix = saved(tmp_path, target("claude-code", cells={"resume": ["native"]}, surface="cli"))
    done = capdrill("gate", matrix, "--claims", tmp_path / "t.csv")
    assert done.returncode == 3
    assert "cannot drill steering" in done.stdout
    assert "--row" not in done.stdout


@pytest.mark.parametrize("pin", ["2.0.0", "v2.0", "^2.0.0", ">=1.5", "2.x", "latest"])
def test_a_pin_that_holds_the_drilled_version(pin):
    assert outcome(decide(f"agent,version,images\ncodex,{pin},yes")) == (0, [])
    assert decide(f"agent,version,cancel\ncodex,{pin},yes").exit == 1


def test_each_version_answers_for_its_own_claims():
    table = "agent,version,fork\ncodex,1.0.0,yes\ncodex,2.0.0,no\n"
    old = target("codex", "1.0.0", {"fork_history": ["fork"]})
    assert outcome(decide(table, old, CODEX)) == (0, [])
    decision = decide(table)
    assert outcome(decision) == (3, ["version_not_drilled"])
    assert "where fork_history would be overclaimed" in decision.outcomes[0].why


def test_a_profile_answers_for_the_agent_only_where_the_policy_says_so():
    trusted = target("codex", cells=CELLS, profile="trusted")
    assert outcome(decide(TRUE, trusted)) == (3, ["target_not_drilled"])
    assert outcome(decide(TRUE, trusted, policy="targets: [codex+trusted]")) == (0, [])


def test_a_policy_narrows_on_purpose_but_hides_no_overclaim_or_misspelling():
    table = "agent,images,resume\ncodex,yes,yes\npi,yes,\nAcme,yes,\n"
    narrow = "{targets: [codex], rows: [images]}"
    assert outcome(decide(table, policy=narrow)) == (0, ["left_out", "left_out", "unknown_agent"])
    assert decide(table, policy="targets: [codex]").exit == 3
    assert decide(table, policy="rows: [images]").exit == 3
    assert decide(f"{table}codx,yes,", policy=narrow).exit == 3
    assert decide(table, CODEX, target("pi", cells={"images": False}), policy=narrow).exit == 1


def test_a_spec_that_is_switched_off_is_counted_and_not_required():
    specs = "- {id: codex, capabilities: {images: true, auto_run: 3}}\n"
    specs += "- {id: pi, enabled: false, capabilities: {images: true}}"
    assert outcome(decide(specs, name="s.yaml")) == (0, ["row_not_drilled", *["left_out"] * 2])


def test_columns_without_a_row_fail_only_on_request():
    table, strict = "agent,images,Skills,Voice\ncodex,yes,yes,no", "columns_without_a_row: fail\n"
    assert outcome(decide(table)) == (0, ["no_row", "no_row"])
    assert coverage(decide(table).outcomes) == (
        "judged 1 of your 3 claims; 2 are in columns that capdrill has no row for"
    )
    assert decide(table, policy=strict).exit == 3
    assert decide(table, policy=strict + "columns: {skills: none, voice: none}").exit == 0
    assert decide("agent,Skills\ncodex,yes").exit == 3


def test_a_policy_maps_names_and_columns():
    policy = "agents: {Gemini: codex}\ncolumns: {Sees: images, Clone: {row: fork_history, way: X}}"
    table = "Agent,Sees,Clone\nGemini,✅,✅"
    assert outcome(decide(table, policy=policy.replace("X", "replay"))) == (0, [])
    assert decide(table, policy=policy.replace("X", "fork")).exit == 1


def pasted(decision):
    """The first line that the gate prints for each key of a policy."""
    text = "\n".join(gate_summary(decision, Path()).text()).partition("\n  or: ")[0]
    return "\n".join(re.findall(r"^ +policy +(.*)", text, re.MULTILINE))


def test_the_printed_lines_settle_all_at_once():
    table = "Agent,Vision,Cancle,Frok\ncodx,Built-in,❌,✅\nFree,✅,✅,"
    stopped = decide(table)
    assert stopped.exit == 3
    settled = decide(table, policy=pasted(stopped))
    assert [each.verdict or each.gap for each in settled.outcomes] == [
        *("confirmed", "confirmed", "overclaimed"),
        *("left_out", "left_out"),
    ]


def test_a_printed_line_keeps_what_the_policy_has():
    table = "Agent,Vision,Cancel\ncodex,√,nope"
    assert decide(table, policy=pasted(decide(table, policy="cells: {nope: no}"))).exit == 0


def test_a_column_about_something_else_has_a_line_too():
    table = "Agent,Vision,Usage\ncodex,yes,codex exec"
    *_, last = gate_summary(decide(table), Path()).text()
    assert decide(table, policy=last.split(None, 1)[1]).exit == 0


@pytest.mark.parametrize(
    ("table", "why"),
    [
        ("|Agent|Vision|\n|-|-|\n|Codex||✅|", "3 cells, but the header has 2"),
        ("|Feature|Codex|\n|-|-|\n|Vision|a|✅|", "3 cells, but the header has 2"),
        ("|Agent|a|b|Vision|\n|-|-|-|\n|Codex|x|✅|", "3 cells, but the header has 4"),
        ("|Agent|Vision|\n|-|-|\n|Codex|✅|\nCodex ✅", "not separated"),
        ("Agent;Vision\nCodex;yes\nCodex,yes", "not separated"),
        ("|Agent|Vision|\n|-|-|\n||✅|", "names no agent"),
        ("|Agent|Surface|Vision|\n|-|-|-|\n|Codex|gRPC|✅|", "unknown surface"),
        ("|Agent|Verison|Vision|\n|-|-|-|\n|Codex|1.0|✅|", "Did you mean 'version'"),
        ("|Agent|imags|\n|-|-|\n|Codex|✅|", "may mean images"),
        ("|Agent|Vision|\n|-|-|\n|Codex|yse|", "'yse' is not yes"),
        ("|Agent|Vision|\n|-|-|\n|Codex|\udc97|", "Save the file as UTF-8"),
        ("|Agent|Runs unasked|\n|-|-|\n|Codex|about 8|", "takes a count"),
    ],
)
def test_a_broken_table_stops_the_gate_and_the_others_are_judged(table, why):
    page = table + "\n\n|Agent|Cancel|\n|-|-|\n|Codex|{}|"
    stopped = decide(page.format("❌"), name="t.md", policy="rows: [images, auto_run]")
    (unread,) = (each for each in stopped.outcomes if each.required)
    assert why in unread.why
    assert decide(page.format("❌"), name="t.md").exit == 3
    assert decide(page.format("✅"), name="t.md").exit == 1


def test_a_stray_byte_in_prose_changes_nothing():
    assert decide("|Agent|Cancel|\n|-|-|\n|Codex|✅|\n\nBy Andr\udce9.", name="t.md").exit == 1


def test_a_fork_is_not_pasted_text():
    assert decide("agent,Fork\ncodex,✅").exit == 1
    assert decide("agent,fork_history\ncodex,✅").exit == 0
    assert [each.verdict for each in decide("agent,Fork\ncodex,❌").outcomes] == ["confirmed"]


def test_the_result_is_about_the_agents_that_the_claims_name(capdrill, tmp_path):
    (tmp_path / "old.csv").write_text("agent,images,cancel\npi,no,yes")
    other = decide((tmp_path / "old.csv").read_text(), target("pi", cells=CELLS | {"resume": None}))
    matrix = saved(tmp_path, CODEX, *other.targets)
    (tmp_path / "t.csv").write_text(TRUE)
    done = capdrill("gate", matrix, "--claims", tmp_path / "t.csv")
    assert done.stdout == "PASS: judged 1 of your 1 claim. Checked 1 target, 1 cell.\n"
    assert capdrill("gate", matrix).returncode == 1


def test_an_unknown_cell_stops_the_gate_only_if_it_is_claimed_or_required():
    hung = target("codex", cells=CELLS | {"resume": None})
    assert [(each.kind, each.row) for each in decide(TRUE, hung).findings] == [("note", "resume")]
    assert decide(TRUE, hung, policy="targets: [codex]").exit == 3
    assert outcome(decide("agent,images,resume\ncodex,yes,yes", hung)) == (3, ["unknown"])


def test_a_table_that_names_no_agent_is_counted():
    page = "|Agent|Vision|\n|-|-|\n|Codex|✅|\n\n## {}\n|Feature|Status|\n|-|-|\n|Cancel|✅|"
    assert outcome(decide(page.format("Our gateway"), name="t.md")) == (0, ["no_agent"])
    assert outcome(decide(page.format("Unlike Codex"), name="t.md")) == (3, ["unknown_agent"])
    assert decide(page.format("Codex"), name="t.md").exit == 1
    plans = page.partition("##")[0] + "|Plan|Streaming|\n|-|-|\n|Free|✅|"
    assert outcome(decide(plans, name="t.md")) == (0, ["no_agent"])


def test_a_name_that_a_policy_maps_to_none_is_left_out():
    table = "agent,images\ncodex,yes\nAmp,yes"
    assert outcome(decide(table, policy="agents: {Amp: none}")) == (0, ["left_out"])


def test_a_gateways_answer_is_counted_whole(capdrill, tmp_path):
    features = {"multimodalInputs": True, "nativeSkills": {"supported": True}, "limit": 3}
    answer = {"codex": {"features": features}, "x": {"providerKind": "api", "features": features}}
    (tmp_path / "g.json").write_text(json.dumps(answer))
    matrix = saved(tmp_path, target("codex", cells=CELLS, surface="cli"))
    claims = json.loads(capdrill("gate", matrix, "--claims", tmp_path / "g.json", "--json").stdout)
    counts = {key: claims["claims"][key] for key in ("total", "judged", "not_judged")}
    assert counts == {"total": 6, "judged": 1, "not_judged": {"no_row": 5}}


@pytest.mark.sandbox
def test_the_aliases_of_a_target_file_reach_the_gate(capdrill, tmp_path):
    (tmp_path / "t.md").write_text("| | Our Agent™ |\n|-|-|\n| Vision | ✅ |\n| Skills | ✅ |")
    file = wrapped_fake(tmp_path / "t", name="drops-images", aliases=["Our Agent™"])
    claims = "--claims", tmp_path / "t.md"
    done = capdrill("run", file, "--row=images", *claims, "--out", tmp_path / "o")
    assert "This run judged 1 of your 2 claims" in done.stderr
    assert "t.md:3 says yes" in capdrill("gate", tmp_path / "o", *claims).stdout


def test_a_readme_against_the_committed_matrix():
    matrix = open_results(DATA / "reports")
    readme = (
        "| Agent | Cancel | Skills |\n|-|-|-|\n| Claude Code | ✅ | ✅ |\n| OpenHands | ✅ | ✅ |"
    )
    day = date.fromisoformat(max(each.observed_on for each in matrix.targets))
    decision = decide(readme, *matrix.targets, name="README.md", today=day)
    broken = [(each.target.id, each.row) for each in decision.findings if each.exit]
    assert (decision.exit, broken) == (1, [("openhands", "interrupt")])


AGENTS = {
    "claude-code": ["claude-code", "Claude Code", "Claude"],
    "codex": ["codex", "Codex CLI", "OpenAI Codex"],
    "pi": ["pi", "Pi (ACP)"],
    "gemini-cli": ["gemini-cli", "Gemini CLI"],
    "openhands": ["OpenHands"],
}
# Row -> its titles, and its value where the promise is false and where it is true.
FEATURES = {
    "resume": (["resume", "Session resume", "Resume sessions"], [], ["load"]),
    "fork_history": (["Fork", "Session forking"], ["replay"], ["fork", "replay"]),
    "interrupt": (["interrupt", "Cancel", "Cancellation"], False, True),
    "images": (["images", "Image input", "Vision"], False, True),
    "restore.mode": (["restore.mode", "restore mode"], "reset", "kept"),
}
MARKS = [("✅", "❌"), ("yes", "no"), ("✓", ""), ("Yes (beta)", "-"), ("TRUE", "FALSE"), ("1", "0")]
DRESS = ["{}", "**{}**", "`{}`", "[{}](a.md)", " {} "]
ASIDE = "| Key | Type |\n|---|---|\n| id | string |\n\nSee the notes, or ask.\n"


def laid_out(grid, layout):
    if layout == "html":
        lines = ("<tr>" + "".join(f"<td>{cell}</td>" for cell in line) + "</tr>" for line in grid)
        return "\n".join(["<table>", *lines, "</table>", ""])
    if layout == "markdown":
        lines = [f"| {' | '.join(line)} |" for line in grid]
        return "\n".join([lines[0], "|---" * len(grid[0]) + "|", *lines[1:], ""])
    return "".join(layout.join(line) + "\n" for line in grid)


def some(choices):
    return st.lists(st.sampled_from(sorted(choices)), min_size=1, max_size=4, unique=True)


def misspelt(name):
    """Two neighbours swapped."""
    places = st.integers(1, len(name) - 1)
    return places.map(lambda at: name[: at - 1] + name[at] + name[at - 1] + name[at + 1 :])


@st.composite
def pages(draw, lie):
    """Tables that are true of a matrix, but for one promise if `lie`; and a count of claims."""
    agents, rows = draw(some(AGENTS)), draw(some(FEATURES))
    truth = {(agent, row): draw(st.booleans()) for agent in agents for row in rows}
    planted = draw(st.sampled_from(sorted(truth)))
    truth[planted] = not lie
    names = {agent: draw(st.sampled_from(AGENTS[agent])) for agent in agents}
    titles = {row: draw(st.sampled_from(FEATURES[row][0])) for row in rows}
    yes, no = draw(st.sampled_from(MARKS))
    cells = {key: yes if true or key == planted else no for key, true in truth.items()}
    slip = draw(st.sampled_from(["none", "none", "agent", "stranger", "column", "cell"]))
    if lie and slip == "agent":
        names[planted[0]] = draw(misspelt(names[planted[0]]))
    elif lie and slip == "stranger":
        names[planted[0]] = draw(st.sampled_from(["Gemini", "Acme Agent", "Goose", "codex/cli"]))
    elif lie and slip == "column":
        titles[planted[1]] = draw(misspelt(titles[planted[1]]))
    elif lie and slip == "cell":
        cells[planted] = draw(st.sampled_from(["⚠️", "mostly", "✅*"]))
    layout = draw(st.sampled_from(["markdown", "markdown", "html", ",", ";", "\t", " | "]))
    dress, cut = draw(st.sampled_from(DRESS)), draw(st.integers(0, len(rows)))
    tables = []
    for part in filter(None, (rows[:cut], rows[cut:])):
        turned, extra = draw(st.booleans()), draw(st.sampled_from([[], ["Skills"], ["Notes"]]))
        corner = draw(st.sampled_from(["Feature", "", "Capability"] if turned else ["Agent", ""]))
        grid = [[corner, *(titles[row] for row in part), *extra]]
        for agent in agents:
            grid += [[dress.format(names[agent]), *(cells[agent, row] for row in part)]]
            grid[-1] += [yes if title == "Skills" else "works well" for title in extra]
        tables.append(laid_out([*zip(*grid, strict=True)] if turned else grid, layout))
    if layout in ("markdown", "html"):
        tables.insert(draw(st.integers(0, len(tables))), ASIDE)
    # Or a reader that missed the others would stop the gate, for having judged nothing.
    tables.insert(0, laid_out([["Agent", "stdout_clean"], ["vibe", "yes"]], layout))
    targets = [
        target(agent, cells={row: FEATURES[row][1 + truth[agent, row]] for row in rows})
        for agent in agents
    ]
    targets.append(target("vibe", cells={"stdout_clean": True}))
    name = "t.md" if layout in ("markdown", "html") else "t.txt"
    return (
        "\n".join(tables),
        name,
        targets,
        1 + sum(cell not in ("", "-") for cell in cells.values()),
    )


def with_handshake(drilled, draw):
    """It has a verdict of any kind in each row, and in one that no table speaks of."""
    cells = {
        row: replace(cell, claims=(JudgedClaim(HANDSHAKE, True, draw(st.sampled_from(Verdict))),))
        for row, cell in {**drilled.cells, "resources": Cell(False)}.items()
    }
    return replace(drilled, cells=cells)


@settings(max_examples=300)
@given(pages(lie=True))
def test_one_false_promise_anywhere_never_passes(page):
    text, name, targets, _ = page
    assert decide(text, *targets, name=name).exit != 0, text


@settings(max_examples=200)
@given(pages(lie=False), st.sampled_from(["", "max_age_days: 7"]), st.data())
def test_a_true_table_that_is_fully_drilled_passes_whatever_the_handshakes_say(page, policy, data):
    text, name, targets, claimed = page
    targets = [with_handshake(each, data.draw) for each in (*targets, target("cline"))]
    decision = decide(text, *targets, name=name, policy=policy)
    assert decision.exit == 0, text
    assert sum(each.verdict == "confirmed" for each in decision.outcomes) == claimed, text


# A title, and a value of its row with which every promise is false.
LACKING = {
    "MCP": ("mcp", []),
    "Usage": ("usage", "wrong"),
    "Streaming": ("events", []),
    "Hooks": ("hooks", []),
    "Resources": ("resources", False),
    "Resume": ("resume", []),
    "Retry": ("provider_retry", "hangs"),
}
# No piece, and no series of them, is a way to write a no or a blank.
PIECES = [
    *("✅", "√", "+", ",", "/", "<Check />", "![](y.svg)", ":green_circle:", "Native", "sse"),
    *("Agent", "Feature", "Codex", "resume", "stdio", "yes", "7"),
    *("<td>", "<<", '"', "'", "|", " ", "```"),
]
promises = st.one_of(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join),
    st.text(st.characters(categories=["L", "S", "N", "P"]), max_size=6).map("ж{}".format),
).filter(lambda text: text.strip("| "))


@settings(max_examples=150)
@given(promises, st.sampled_from(sorted(LACKING)), st.booleans(), st.sampled_from(["md", "tsv"]))
@example("ж" * 2000, "MCP", False, "md")
def test_no_text_under_a_known_column_lets_a_false_promise_pass(text, title, turned, kind):
    row, value = LACKING[title]
    grid = [["Agent", "Vision", title], ["Codex", "✅", ""], ["Pi", "", text]]
    table = laid_out(
        [*zip(*grid, strict=True)] if turned else grid, "markdown" if kind == "md" else "\t"
    )
    targets = CODEX, target("pi", cells={row: value})
    decision = decide(table, *targets, name=f"t.{kind}")
    assert decision.exit != 0
    if line := pasted(decision):
        assert decide(table, *targets, name=f"t.{kind}", policy=line).exit == 1
