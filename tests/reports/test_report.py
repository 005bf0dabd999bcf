from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from report_samples import DAY, GRID, REPLY, saved_hostile_run, saved_run, targets
from samples import runs_in, saved, target

from capdrill.reports.cases import junit_xml, matrix_cases
from capdrill.reports.markdown import matrix_markdown
from capdrill.reports.page.matrix import matrix_html
from capdrill.truth.records import Cell
from capdrill.truth.rows import describe


def runs_of(folder, *results):
    return runs_in([saved(folder / str(n), each) for n, each in enumerate(results)])


def test_markdown(tmp_path, snapshot):
    older = target("alpha", "0.9.0", {"fork_history": ["fork"], "images": True}, observed_on=DAY)
    runs = runs_in([saved_run(tmp_path), saved(tmp_path / "old", older)])
    assert matrix_markdown(runs) == snapshot


def test_markdown_keeps_an_agents_text_as_text(tmp_path):
    text = matrix_markdown(runs_in([saved_hostile_run(tmp_path)]))
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert "&lt;img" in html
    assert not any(tag in html for tag in ("<img", "<a ", "</script", "<strong>b", "<h1>head"))


def test_junit(tmp_path, snapshot):
    saved_run(tmp_path)
    cases = matrix_cases(runs_in([tmp_path]))
    assert junit_xml(each for each in cases if each.name in ("resume", "fork_history")) == snapshot


def test_an_overclaim_fails_and_an_unknown_is_an_error(capdrill, tmp_path):
    done = capdrill("report", saved_run(tmp_path), "--format", "junit")
    root = ElementTree.fromstring(done.stdout)
    assert done.returncode == 0
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["12", "2", "4"]
    assert [case.get("name") for case in root.findall(".//failure/..")] == [
        "fork_history",
        "auto_run",
    ]
    assert [case.get("name") for case in root.findall(".//error/..")] == [
        "compaction",
        "auto_run",
        "resume",
        "images",
    ]


def test_junit_keeps_an_agents_text_as_text(tmp_path):
    xml = junit_xml(matrix_cases(runs_in([saved_hostile_run(tmp_path)])))
    root = ElementTree.fromstring(xml.encode())
    assert "<img" in root.find(".//failure").text
    assert root.find(".//img") is None


def test_the_page_holds_excerpts_and_no_local_path(tmp_path):
    page = matrix_html(runs_in([saved_run(tmp_path)]))
    assert f"<mark>{REPLY}</mark>" in page
    assert "Be helpful" not in page
    assert str(tmp_path) not in page


@pytest.mark.parametrize("format", ["html", "markdown", "junit", "allure"])
def test_an_empty_matrix(capdrill, tmp_path, format):
    done = capdrill("report", saved(tmp_path), "--format", format, "--out", tmp_path / "a/b")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "a/b").exists()


@pytest.mark.parametrize("grid", [{}, {"default": {}}, {"a": {"ls": "ran"}, "b": {"rm": "asked"}}])
def test_an_empty_or_ragged_grid(tmp_path, grid):
    runs = runs_of(tmp_path, target(cells={"auto_run": grid}))
    for text in (matrix_html(runs), matrix_markdown(runs), junit_xml(matrix_cases(runs))):
        assert (describe(grid).split(", ")[0] or "none") in text


def test_a_bad_matrix_leaves_the_last_report(capdrill, tmp_path):
    (tmp_path / "matrix.json").write_text('{"format_version": 99}')
    (out := tmp_path / "report.md").write_text("good")
    done = capdrill("report", tmp_path, "--format", "markdown", "--out", out)
    assert done.returncode == 2
    assert out.read_text() == "good"
    assert "format 99 is newer" in done.stderr


def test_a_report_never_replaces_its_matrix(capdrill, tmp_path):
    path = saved(tmp_path, *targets())
    before = path.read_bytes()
    assert capdrill("report", tmp_path, "--format", "html", "--out", path).returncode == 2
    assert capdrill("report", tmp_path, "--format", "html", "--out", tmp_path).returncode == 0
    assert path.read_bytes() == before
    assert (tmp_path / "report.html").is_file()


def test_versions_are_in_their_own_order(tmp_path):
    ordered = ["0.9.0", "0.10.0-rc.1", "0.10.0", "0.10.1", "1.0"]
    (history,) = runs_of(tmp_path, *(target(version=each) for each in sorted(ordered))).histories
    assert history.versions == ordered


def test_the_later_day_speaks_for_a_version(tmp_path):
    new = target(cells={"images": False}, observed_on="2026-12-02")
    runs = runs_of(tmp_path, new, target(cells={"images": True}, observed_on="2026-12-01"))
    assert runs.current == [new]
    assert runs.histories[0].found[-1].folder == tmp_path / "0"
    told = "| within 1.0.0, from 2026-12-01 to 2026-12-02 | yes | no **changed** | **lost**, not"
    assert told in matrix_markdown(runs)


def test_history_says_when_the_drill_changed_too(tmp_path):
    old = target(version="1", cells={"images": Cell(True, drill="aaaa")})
    new = target(version="2", cells={"images": Cell(False, drill="bbbb")})
    assert "no **changed** so did the drill" in matrix_markdown(runs_of(tmp_path, old, new))


def test_setups_have_no_history_in_common(tmp_path):
    others = [{}, {"surface": "cli"}, {"platform": "darwin-arm64"}, {"model": "live"}]
    runs = runs_of(tmp_path, *(target(**each) for each in others))
    assert [len(history.results) for history in runs.histories] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("row", "values", "changed"),
    [
        ("images", [True, None, True], []),
        ("images", [True, None, False], ["1.2"]),
        ("resume", [["load", "native"], Cell(["load"], untried=("native",))], []),
        ("auto_run", [GRID, GRID | {"default": {"cat a.txt": None}}], []),
        ("auto_run", [GRID, GRID | {"default": {"rm a.txt": "asked"}}], ["1.1"]),
    ],
)
def test_what_counts_as_a_change(tmp_path, row, values, changed):
    versions = [target(version=f"1.{n}", cells={row: value}) for n, value in enumerate(values)]
    shifts = runs_of(tmp_path, *versions).histories[0].shifts(row)
    assert [shift.new.version for shift in shifts] == changed


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        *(("report", kind) for kind in ("html", "markdown", "junit")),
        *(("export", kind) for kind in ("typescript", "schema")),
    ],
)
def test_a_report_replaces_only_an_earlier_report(command, kind, capdrill, tmp_path):
    out = tmp_path / "file"
    words = command, saved_run(tmp_path), "--format", kind, "--out", out
    assert [capdrill(*words).returncode for _ in range(2)] == [0, 0]
    out.write_text("my notes on capdrill")
    assert capdrill(*words).returncode == 2
    assert out.read_text() == "my notes on capdrill"
