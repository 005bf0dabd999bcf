"""The adapter between the schedule and xdist, with workers that only note what they are sent."""

import threading
from unittest.mock import Mock

import pytest
from drilling import wrapped_fake

from capdrill.drill.suite import load_suite
from capdrill.runner.installs import Installs
from capdrill.runner.job import Job, RunOptions, Task
from capdrill.runner.schedule import Schedule
from capdrill.runner.workers import Dealer, XdistWorkers
from capdrill.targets.catalog import find_setup

PAUSE = 3


class Worker:
    shutting_down = False

    def __init__(self):
        self.sent, self.woken = [], threading.Event()
        self.send_runtest_some = self.sent.append

    def notify_inproc(self, event, node, indices):
        self.woken.set()

    def shutdown(self):
        self.shutting_down = True


@pytest.fixture
def installs():
    with Installs(RunOptions()) as installs:
        yield installs


def started(installs, target="fake:honest", on_outcome=None):
    """Two workers that have collected three drills."""
    job = Job(RunOptions(), [Task(target, "images", ["images"], repeat) for repeat in (1, 2, 3)])
    schedule = Schedule(job.tasks, load_suite(), cores=2, installing=installs.going)
    dealer = Dealer(job, schedule, installs, Mock(), on_outcome, None)
    adapter, workers = XdistWorkers(dealer), (Worker(), Worker())
    for worker in workers:
        adapter.add_node(worker)
        adapter.add_node_collection(worker, ["x", "y", "z", "pause"])
        adapter.schedule()
    return dealer, adapter, *workers


def test_a_worker_is_sent_one_drill_when_it_is_free(installs):
    _, adapter, slow, quick = started(installs)
    for done in (1, PAUSE, 2):
        adapter.mark_test_complete(quick, done)
    assert slow.sent == [[0, PAUSE]]
    assert quick.sent == [[1, PAUSE], [2, PAUSE]]
    assert quick.shutting_down
    assert not slow.shutting_down


def test_a_drill_whose_worker_dies_is_lost_and_the_others_go_on(installs):
    dealer, adapter, doomed, other = started(installs)
    adapter.remove_node(doomed)
    for done in (1, PAUSE, 2):
        adapter.mark_test_complete(other, done)
    assert other.sent == [[1, PAUSE], [2, PAUSE]]
    assert adapter.tests_finished
    assert dealer.report.why_missing == "the worker that ran this drill died"


def test_an_install_that_fails_wakes_the_controller_and_ends_the_job(
    installs, tmp_path, monkeypatch
):
    may_end, outcomes = threading.Event(), []

    def failure_of(*_):
        may_end.wait(30)
        return "no disk"

    monkeypatch.setattr("capdrill.runner.installs.needs_install", lambda *_: True)
    monkeypatch.setattr(Installs, "_failure_of", failure_of)
    setup = find_setup(str(wrapped_fake(tmp_path, install={"npm": "wrapped@1.0.0"})))
    installs.start(setup)
    _, adapter, first, last = started(installs, setup.argument, outcomes.append)
    assert not adapter.tests_finished

    may_end.set()
    assert last.woken.wait(30)
    adapter.remove_pending_tests_from_node(last, [])
    assert [outcome.reason for outcome in outcomes] == ["no disk"] * 3
    assert first.sent + last.sent == []
    assert adapter.tests_finished
