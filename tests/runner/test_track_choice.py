"""What `track` chooses to drill, against agents that are only a list of values."""

from dataclasses import replace
from itertools import groupby, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stores import run_of

from capdrill.matrix.history import Timeline
from capdrill.matrix.store_lists import RegistryListing
from capdrill.runner.job import RunOptions, tasks_for
from capdrill.runner.results import mark_of
from capdrill.runner.versions.choice import DatedRelease, Followed, next_releases
from capdrill.targets.catalog import find_setup
from capdrill.truth.records import Cell, Through

ROW = "initial_mode"


def versions_of(values):
    return [f"0.{minor}.0" for minor in range(5, 5 + len(values))]


def tracked(values, runs=(), every=False, pick=list, skipped=()):
    """A value may be a list, of what each try gives. `pick` is what ends before a kill."""
    versions, runs = versions_of(values), list(runs)
    while True:
        timeline = Timeline(tuple(runs), dict.fromkeys(versions, ""))
        if not (wanted := next_releases(timeline, ROW, versions, skipped, every=every)):
            return timeline
        for release in pick(wanted):
            value = values[versions.index(release.version)]
            tries = sum(run.version == release.version for run in runs)
            value = value[min(tries, len(value) - 1)] if isinstance(value, list) else value
            runs.append(run_of(release.version, {ROW: value}))
        assert len(runs) <= 3 * len(versions)


def changes(timeline):
    return [(s.old.version, s.new.version, s.between, s.repeated) for s in timeline.shifts(ROW)]


def test_a_row_that_never_changed_takes_the_two_ends_and_every_seventh_release():
    drilled = [run.version for run in tracked(["a"] * 20).runs]
    assert drilled == ["0.24.0", "0.5.0", "0.12.0", "0.19.0"]


@given(st.integers(1, 45), st.integers(0, 45), st.sets(st.integers(0, 44), max_size=9))
def test_no_seven_releases_in_a_row_are_undrilled_if_one_can_be_installed(count, earlier, broken):
    versions = versions_of(range(count))
    skipped = {version for at, version in enumerate(versions) if at in broken}
    before = tracked(["a"] * min(earlier, count), skipped=skipped)
    drilled = {run.version for run in tracked(["a"] * count, before.runs, skipped=skipped).runs}
    for start in range(count - 6):
        seven = {*versions[start : start + 7]}
        assert seven & drilled or seven <= skipped


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(7, 12)), min_size=1, max_size=4))
def test_each_value_that_lasts_for_seven_releases_is_found_with_both_its_ends(stretches):
    values = [value for value, length in stretches for _ in range(length)]
    pairs = groupby(zip(versions_of(values), values, strict=True), lambda pair: pair[1])
    firsts = [next(same)[0] for _, same in pairs]
    assert [span.drilled[0] for span in tracked(values).spans(ROW)] == firsts


@pytest.mark.parametrize("at", range(1, 11))
def test_one_change_among_eleven_releases_takes_six_of_them_at_most(at):
    timeline = tracked(["a"] * at + ["b"] * (11 - at))
    assert changes(timeline) == [(f"0.{at + 4}.0", f"0.{at + 5}.0", (), True)]
    assert len(timeline.results) <= 6


@given(st.lists(st.sampled_from("abcd"), min_size=1, max_size=30), st.booleans(), st.booleans())
def test_each_change_that_it_reports_is_real_and_it_misses_none_that_lasts(values, every, killed):
    timeline = tracked(values, every=every, pick=lambda wanted: wanted[-1 if killed else 0 :])
    pairs = pairwise(zip(versions_of(values), values, strict=True))
    real = [(old, new, (), True) for (old, was), (new, now) in pairs if was != now]
    assert set(changes(timeline)) <= set(real)
    if every or values == sorted(values):
        assert changes(timeline) == real


def test_each_new_release_is_drilled_even_if_a_kill_comes_between():
    before = tracked(["a"] * 10)
    after = tracked(["a"] * 11 + ["b", "a", "a"], before.runs, pick=lambda wanted: wanted[-1:])
    assert [result.version for result in after.results][3:] == versions_of(range(14))[10:]
    assert len(changes(after)) == 2


def test_of_a_long_backlog_every_seventh_release_is_drilled():
    assert len(tracked(["a"] * 41, tracked(["a"] * 6).runs).runs) == 2 + 5


def test_a_value_that_does_not_repeat_is_no_change():
    timeline = tracked(["a"] * 7 + [["b", "a"]])
    assert changes(timeline) == []
    assert timeline.results[-1].cells[ROW].disputed


def test_an_unknown_is_tried_again_before_anything_is_made_of_it():
    assert len(tracked(["a"] * 7 + [[None, "a"]]).runs) == 3


def test_a_change_behind_releases_that_cannot_be_judged_says_so():
    assert changes(tracked(["a", "a", None, None, "b", "b"])) == [
        ("0.6.0", "0.9.0", ("0.7.0", "0.8.0"), True)
    ]


class TestWhichRunsCount:
    setup, options = find_setup("codex"), RunOptions()
    machine = {"platform": "linux-x86_64", "root": False}  # noqa: RUF012
    drill = options.suite["images"]
    own = Cell(True, drill=f"images@{drill.revision}")

    def lacking(self, *runs, retry=False, failures=0, rows=("images",), versions=(), **more):
        tasks = tasks_for(self.setup, self.options, self.options.suite, rows)
        days = dict.fromkeys(versions or sorted({run.version for run in runs}), "2026-01-01")
        followed = Followed(self.setup, tasks, list(days), days, **more)
        followed.failures["images"] = failures
        whole = followed.timeline(runs * 2, self.machine)
        return list(followed.lacking(whole, self.options, every=False, retry=retry))

    def run(self, cell=own, version="1.0.0", **other):
        usual = {"recipe": self.setup.recipe, "as_of": "2026-01-01"}
        return run_of(version, {"images": cell}, **usual | other)

    def test_its_own_run_leaves_nothing_to_do(self):
        assert self.lacking(self.run()) == []

    @pytest.mark.parametrize(
        "other",
        [
            {"recipe": "r2-edited"},
            {"as_of": ""},
            {"root": True},
            {"platform": "darwin-arm64"},
            {"model": "live"},
            {"profile": "strict"},
            {"cell": replace(own, drill="images@0")},
        ],
        ids=str,
    )
    def test_a_run_of_another_setup_or_drill_does_not_count(self, other):
        assert self.lacking(self.run(**other)) == [DatedRelease("1.0.0", "2026-01-01")]

    def test_an_unknown_that_was_tried_twice_waits_for_retry(self):
        unknown = self.run(replace(self.own, value=None))
        assert (len(self.lacking(unknown)), len(self.lacking(unknown, retry=True))) == (0, 1)

    def test_a_drill_that_keeps_failing_to_run_is_given_up(self):
        other = self.run(root=True)
        assert [len(self.lacking(other, failures=count)) for count in (2, 3)] == [1, 0]

    def test_a_run_that_another_target_files_has_replaced_does_not_count(self):
        assert self.lacking(self.run(), self.run(recipe="r2-edited", observed_at="10:00:00"))
        assert not self.lacking(self.run(observed_at="11:00:00"), self.run(recipe="r2-edited"))

    def test_a_change_that_an_older_target_file_shows_is_drilled_again(self):
        old = self.run(replace(self.own, value=False), "1.1.0", recipe="r2-old")
        lacking = self.lacking(self.run(), old, self.run(version="1.2.0"))
        assert [release.version for release in lacking] == ["1.1.0"]

    @pytest.mark.parametrize(
        "reason",
        [
            {"new": {"1.1.0"}},
            {"listing": RegistryListing(tags={"latest": "1.1.0"})},
            {"listing": RegistryListing(withdrawn=frozenset(["1.2.0"]))},
        ],
        ids=["a backport", "latest", "the newest that is offered"],
    )
    def test_a_release_that_may_be_installed_is_not_passed_over(self, reason):
        ends, versions = (self.run(), self.run(version="1.2.0")), ["1.0.0", "1.1.0", "1.2.0"]
        assert self.lacking(*ends, versions=versions) == []
        assert self.lacking(*ends, versions=versions, **reason) == [
            DatedRelease("1.1.0", "2026-01-01")
        ]

    def test_the_last_release_before_a_loss_gets_every_row(self):
        def run(version, interrupt, **cells):
            return replace(self.run(version=version), cells={"interrupt": Cell(interrupt), **cells})

        runs = run("1.0.0", True, images=self.own), run("1.1.0", True)
        lacking = self.lacking(*runs, run("1.2.0", False, images=self.own))
        assert [release.version for release in lacking] == ["1.1.0"]

    def test_a_new_initial_mode_gets_auto_run_on_both_sides(self):
        def run(version, **values):
            drills, setup = self.options.suite.drills, find_setup("codex")
            marks = {row: mark_of(d, self.options, setup) for d in drills for row in d.rows}
            cells = {row: Cell(value, drill=marks[row]) for row, value in values.items()}
            return replace(self.run(version=version), cells=cells)

        grid = {"ask": {"ls": "asked"}, "auto": {"ls": "ran"}}
        runs = [run("1.0.0", initial_mode="ask", auto_run=grid), run("1.1.0", initial_mode="ask")]
        runs += [
            run("1.2.0", initial_mode="auto"),
            run("1.3.0", initial_mode="auto", auto_run=grid),
        ]
        lacking = self.lacking(*runs, rows=["auto_run"])
        assert [release.version for release in lacking] == ["1.1.0", "1.2.0"]


class TestThroughAGateway:
    """The walk is over the releases of acpx, before one release of codex."""

    setup, options = find_setup("codex@1.0.0 --through acpx"), RunOptions()

    def lacking(self, *runs, retry=False):
        tasks = tasks_for(self.setup, self.options, self.options.suite, ["images"])
        followed = Followed(self.setup, tasks, ["0.1.0", "0.2.0"], {"1.0.0": "2026-01-01"})
        whole = followed.timeline(runs, TestWhichRunsCount.machine)
        found = followed.lacking(whole, self.options, every=False, retry=retry)
        return [task.target for tasks in found.values() for task in tasks]

    def run(self, gateway, value=True, version="1.0.0", **other):
        setup = self.setup if gateway else self.setup.direct
        usual = {"recipe": setup.recipe, "as_of": "2026-01-01"}
        cells = {"images": replace(TestWhichRunsCount.own, value=value)}
        return run_of(version, cells, through=gateway and Through("acpx", gateway), **usual | other)

    def test_all_releases_share_one_direct_half(self):
        both = self.run("0.1.0"), self.run("0.2.0")
        assert self.lacking(*both) == ["codex@1.0.0"]
        assert self.lacking(*both, self.run(None)) == []

    @pytest.mark.parametrize("other", [{"engine": "core 2"}, {"version": "1.1.0"}, {"value": None}])
    def test_a_direct_result_that_cannot_be_compared_is_no_half(self, other):
        runs = self.run("0.1.0"), self.run("0.2.0"), self.run(None, **other)
        assert self.lacking(*runs) == ["codex@1.0.0"]

    def test_a_half_that_stayed_unknown_waits_for_retry(self):
        runs = self.run("0.1.0"), self.run("0.2.0"), *[self.run(None, None)] * 2
        assert self.lacking(*runs) == []
        assert self.lacking(*runs, retry=True) == ["codex@1.0.0"]

    def test_a_loss_must_show_twice(self):
        runs = *[self.run("0.1.0", False)] * 2, self.run("0.2.0", False), self.run(None)
        assert self.lacking(*runs) == ["codex@1.0.0 --through acpx@0.2.0"]

    @pytest.mark.parametrize("other", [{"engine": "core 0"}, {"version": "0.9.0"}])
    def test_a_run_with_another_agent_does_not_count(self, other):
        earlier = self.run("0.1.0", observed_on="2026-12-01", **other)
        runs = earlier, self.run("0.2.0"), self.run(None)
        assert self.lacking(*runs) == ["codex@1.0.0 --through acpx@0.1.0"]

    def test_a_release_that_does_not_offer_the_row_is_drilled_like_any_other(self):
        absent = {
            "not_offered": {"images": "no"},
            "absent_by": {"images": TestWhichRunsCount.own.drill},
        }
        old = replace(self.run("0.1.0"), cells={}, **absent)
        assert self.lacking(*[old, self.run("0.2.0")] * 2, self.run(None)) == []
