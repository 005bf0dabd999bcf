"""Every reader takes rows, words and surfaces that it knows only from the matrix."""

import json

import jsonschema
import pytest
from samples import saved, target

from capdrill import truth
from capdrill.drill import choice, flag, ways
from capdrill.export.mcp_tools import ProviderToolCapabilities
from capdrill.matrix.file import open_results
from capdrill.truth.rows import ROWS

OWN = (
    flag("acme.notes", "Does the last line arrive?"),
    choice("acme.secrets", "What of a secret?", "masked", "refused", "sent", hazards=["sent"]),
    ways("acme.files", "Which files arrive?", "pdf", "csv"),
)
GOOD = {"acme.notes": True, "acme.secrets": "masked", "acme.files": ["csv", "pdf"]}
BAD = {"acme.notes": False, "acme.secrets": "sent", "acme.files": []}


def run_with(folder, cells, **fields):
    folder.mkdir()
    rows = ROWS | {row.name: row for row in OWN}
    return saved(folder, target(cells=cells, rows=rows, **fields))


@pytest.fixture
def good(tmp_path):
    return run_with(tmp_path / "good", GOOD)


@pytest.fixture
def bad(tmp_path):
    return run_with(tmp_path / "bad", BAD)


@pytest.fixture
def later(tmp_path):
    """As a later release might write it."""
    path = run_with(tmp_path / "later", GOOD | {"images": True}, surface="app-server")
    document = json.loads(path.read_text())
    document["rows"]["acme.cost"] = {"shape": "number", "unit": "tokens"}
    document["targets"][0]["cells"] |= {
        "acme.cost": {"value": 7},
        "undescribed": {"value": "so", "since": "1.0"},
        "resume.unknown_id": {"value": "teleported"},
        "resume": {"value": ["load", "teleport"]},
    }
    path.write_text(json.dumps(document))
    return path


def test_gate_and_diff_rank_a_change(capdrill, good, bad):
    assert capdrill("gate", good, "--baseline", good).returncode == 0
    done = capdrill("gate", bad, "--baseline", good)
    assert done.returncode == 1
    assert all(row in done.stdout for row in BAD)
    changes = json.loads(capdrill("diff", good, bad, "--json").stdout)["changes"]
    kinds = {change["row"]: change["rank"] for change in changes}
    assert kinds == {"acme.secrets": "less_safe", "acme.notes": "lost", "acme.files": "lost"}


def test_a_table_and_a_policy_can_name_the_row(capdrill, tmp_path, good, bad):
    (table := tmp_path / "table.csv").write_text("Agent,acme.notes,acme.secrets\nalpha,yes,masked")
    assert capdrill("gate", good, "--claims", table).returncode == 0
    assert capdrill("gate", bad, "--claims", table).returncode == 1
    (policy := tmp_path / "policy.yaml").write_text(
        "targets: [{target: alpha, rows: [acme.files]}]"
    )
    assert capdrill("gate", good, "--policy", policy).returncode == 0
    short = run_with(tmp_path / "short", {"acme.notes": True})
    assert capdrill("gate", short, "--policy", policy).returncode in (2, 3)


@pytest.mark.parametrize("kind", ["html", "markdown", "junit"])
def test_a_report_shows_all_of_it(capdrill, later, kind):
    out = later.with_name("report")
    assert capdrill("report", later, "--format", kind, "--out", out).returncode == 0
    words = ("acme.secrets", "masked", "undescribed", "teleported", "app-server", "acme.cost")
    assert [word for word in words if word not in out.read_text()] == []


def test_a_merge_keeps_what_the_rows_mean(capdrill, tmp_path, good):
    other = run_with(tmp_path / "other", {"images": True})
    assert capdrill("merge", other, good, "--out", tmp_path / "all").returncode == 0
    assert open_results(tmp_path / "all").rows["acme.secrets"] == OWN[1]


def test_the_exported_schema_has_the_row(capdrill, good):
    schema = json.loads(capdrill("export", good, "--format", "schema").stdout)
    jsonschema.validate(json.loads(good.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(good.read_text().replace(": true", ': "yes"')), schema)


def test_a_gateway_gets_an_answer_or_an_unknown(later, bad):
    agent = truth.load(later).agent("alpha", surface="app-server")
    assert all(agent.supports(row).yes for row in (*GOOD, "images", "resume"))
    assert all(truth.load(bad).supports("alpha", row).no for row in BAD)
    unranked = ("acme.cost", "undescribed", "resume.unknown_id")
    assert all(agent.supports(row).unknown for row in unranked)
    assert agent.supports("resume.unknown_id", "teleported").yes
    reply = ProviderToolCapabilities(cli="alpha").answer(truth.load(later))
    assert reply["surfaces"]["app-server"]["acme.notes"]["supported"] is True


@pytest.mark.sandbox
def test_typescript_agrees(capdrill, run_typescript, later):
    capdrill("export", later, "--format", "typescript", "--out", later.with_name("matrix.ts"))
    rows = [*open_results(later).targets[0].cells]
    asks = [(row,) for row in rows] + [("acme.secrets", "sent"), ("resume", "teleport")]
    asks += [("undescribed", "so")]
    lines = ['import { load } from "./matrix.js";']
    lines += ['const agent = load().agent("alpha", { surface: "app-server" });']
    lines += [f"console.log(agent.supports({json.dumps(ask)[1:-1]}).reason);" for ask in asks]
    later.with_name("ask.ts").write_text("\n".join(lines))
    agent = truth.load(later).agent("alpha", surface="app-server")
    expected = [agent.supports(*ask).reason for ask in asks]
    assert run_typescript(later.with_name("ask.ts")).splitlines() == expected


def test_a_new_word_changes_no_table_and_counts_as_no_refusal(capdrill, tmp_path):
    rows = {name: ROWS[name].with_words(["partly"]) for name in ("compaction", "restore.mode")}
    cells = {"compaction": "own", "restore.mode": "kept", "auto_run": {"plan": {"ls": "deferred"}}}
    path = saved(tmp_path, target(cells=cells, rows=ROWS | rows))
    (table := tmp_path / "table.csv").write_text("Agent,compaction,restore.mode\nalpha,yes,yes")
    assert capdrill("gate", path, "--claims", table).returncode == 0
    assert "plan unknown" in capdrill("show", path).stdout
