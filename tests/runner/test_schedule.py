"""The schedule's rules, one by one, and then under any order of events."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capdrill.drill.suite import Suite, load_suite
from capdrill.runner.job import RunOptions, Task, tasks_for
from capdrill.runner.schedule import Schedule, Stage
from capdrill.targets.catalog import find_setup

SUITE = load_suite()
EVERY_DRILL = tasks_for(find_setup("fake:honest"), RunOptions(), SUITE)


def tasks_of(targets, *drills):
    chosen = [task for task in EVERY_DRILL if task.drill in drills or not drills]
    return [replace(task, target=target) for target in targets for task in chosen]


def start_all(schedule):
    return list(iter(schedule.start_next, None))


def one_by_one(schedule):
    for task in iter(schedule.start_next, None):
        schedule.drill_ended(task)
        yield task


def fail_three(schedule):
    for task in [schedule.start_next() for _ in range(3)]:
        schedule.first_turn_ended(task, "it crashed")
        schedule.drill_ended(task)


def test_the_headline_comes_first_and_the_longest_drill_leads():
    schedule = Schedule(tasks_of("ab"), SUITE, cores=2)
    order = list(one_by_one(schedule))
    stages = list(map(schedule.stage_of, order))
    assert [order[0]] == tasks_of("a", "auto-run")
    assert stages == sorted(stages)
    assert set(stages) == {Stage.HEADLINE, Stage.REST}


def test_in_a_hurry_only_the_grid_of_the_headline_waits():
    schedule = Schedule(tasks_of("a"), SUITE, cores=2, hurries=True)
    second = [task.drill for task in tasks_of("a") if schedule.stage_of(task) is Stage.HEADLINE]
    assert second == ["auto-run"]
    assert schedule.stage_of(schedule.start_next()) is Stage.QUICK_HEADLINE


def test_a_drill_waits_for_its_own_install_only():
    schedule = Schedule(tasks_of("ab", "images"), SUITE, cores=2, installing="a")
    assert [task.target for task in start_all(schedule)] == ["b"]
    schedule.install_ended("a")
    assert [task.target for task in start_all(schedule)] == ["a"]


def test_a_failed_install_gives_its_drills_up_and_lets_later_stages_go_on():
    schedule = Schedule(tasks_of("ab", "images", "hooks"), SUITE, cores=2, installing="a")
    assert list(one_by_one(schedule)) == tasks_of("b", "images")
    schedule.install_ended("a", "no disk")
    assert schedule.give_up_hopeless() == [
        (task, "no disk") for drill in ("images", "hooks") for task in tasks_of("a", drill)
    ]
    assert list(one_by_one(schedule)) == tasks_of("b", "hooks")
    assert schedule.is_over


def test_other_drills_leave_the_headline_its_cores():
    schedule = Schedule(tasks_of("a", "images") + tasks_of("abc", "hooks"), SUITE, cores=2)
    headline, _ = start_all(schedule)
    schedule.drill_ended(headline)
    assert len(start_all(schedule)) == 2


def test_an_agent_that_takes_no_turn_in_three_drills_is_given_up():
    schedule = Schedule(tasks_of("a"), SUITE, cores=9)
    fail_three(schedule)
    reasons = [reason for _, reason in schedule.give_up_hopeless()]
    assert reasons == ["it crashed"] * (len(EVERY_DRILL) - 3)
    assert schedule.is_over


def test_a_drill_that_still_runs_may_show_that_the_agent_works():
    schedule = Schedule(tasks_of("a"), SUITE, cores=9)
    slow = schedule.start_next()
    fail_three(schedule)
    assert schedule.start_next() is None
    assert schedule.give_up_hopeless() == []
    schedule.first_turn_ended(slow)
    schedule.drill_ended(slow)
    assert len(list(one_by_one(schedule))) == len(EVERY_DRILL) - 4


@pytest.mark.parametrize(("built_in", "fails_fast"), [(False, True), (True, False)])
def test_failures_of_the_users_drills_or_of_a_track_end_nothing(built_in, fails_fast):
    suite = Suite(tuple(replace(drill, built_in=built_in) for drill in SUITE.drills))
    schedule = Schedule(tasks_of("a"), suite, cores=9, fails_fast=fails_fast)
    fail_three(schedule)
    assert schedule.give_up_hopeless() == []
    assert schedule.start_next()


@pytest.mark.parametrize(
    ("hurries", "tables"),
    [(True, [Stage.QUICK_HEADLINE, Stage.HEADLINE]), (False, [Stage.HEADLINE])],
)
def test_each_early_table_comes_once(hurries, tables):
    schedule = Schedule(tasks_of("a"), SUITE, cores=1, hurries=hurries)
    due = [schedule.take_due_table() for _ in one_by_one(schedule)]
    assert [stage for stage in due if stage is not None] == tables


def test_no_table_is_due_if_the_headline_ends_last():
    schedule = Schedule(tasks_of("a", "images", "hooks"), SUITE, cores=2, hurries=True)
    for task in reversed(start_all(schedule)):
        schedule.drill_ended(task)
        assert schedule.take_due_table() is None


@given(
    tasks=st.lists(st.sampled_from(tasks_of("abc")), unique=True, min_size=8, max_size=40),
    installing=st.sets(st.sampled_from("abc")),
    workers=st.integers(1, 5),
    cores=st.integers(1, 3),
    hurries=st.booleans(),
    random=st.randoms(use_true_random=False),
)
def test_whatever_happens_it_never_stalls_and_settles_each_task_once(
    tasks, installing, workers, cores, hurries, random
):
    schedule = Schedule(tasks, SUITE, cores=cores, installing=installing, hurries=hurries)
    stage_of, left, running, failed = schedule.stage_of, set(tasks), list[Task](), set()
    while True:
        for task, _ in schedule.give_up_hopeless():
            left.remove(task)
        while len(running) < workers and (task := schedule.start_next()):
            assert task.target not in installing | failed
            assert stage_of(task) == min(map(stage_of, left))
            assert len(running) < cores or all(stage_of(it) == stage_of(task) for it in running)
            left.remove(task)
            running.append(task)
        if (table := schedule.take_due_table()) is not None:
            assert all(stage_of(task) > table for task in (*left, *running))
        if schedule.is_over:
            break
        assert running or installing, "it waits for nothing"
        ended = random.choice([*running, *sorted(installing)])
        if isinstance(ended, Task):
            running.remove(ended)
            schedule.drill_ended(ended)
            if random.random() < 0.9:  # or else its worker died
                schedule.first_turn_ended(ended, random.choice(["", *["it crashed"] * 4]))
        else:
            installing.remove(ended)
            if obstacle := random.choice(["", "", "no disk"]):
                failed.add(ended)
            schedule.install_ended(ended, obstacle)
    assert not left
    assert not running
