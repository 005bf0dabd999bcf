"""Drills share starts, and no value may depend on that."""

import json
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from drilling import record, values, wrapped_fake
from hypothesis import given
from hypothesis import strategies as st

from capdrill.drill import Step
from capdrill.drill.suite import load_suite
from capdrill.runner.chains import FROM_ONE_PAST, IN_ONE_PROCESS, chained
from capdrill.runner.job import Job, Options, Task, tasks_for
from capdrill.runner.order import in_order
from capdrill.runner.rigs import Rigs
from capdrill.runner.scheduling import WholeChains
from capdrill.targets.catalog import find_setup

SUITE = load_suite()
TASKS = tasks_for(find_setup("fake:honest"), Options(), SUITE, repeat=2)
CHAIN = "compaction,images,provider_error"


@pytest.fixture
def chain_of():
    """One worker's rigs, and a task for each of two drills that follow one another."""
    with ExitStack() as stack:

        def make(one, other):
            first = Task("fake:honest", one, list(SUITE[one].rows)[:1])
            second = Task("fake:honest", other, list(SUITE[other].rows)[:1], after=one)
            rigs = Rigs(Job(Options(), [first, second]))
            return stack.enter_context(closing(rigs)), first, second

        yield make


def drills(out):
    return {drill["drill"]: drill for drill in record(out)["drills"]}


def test_the_chains_name_drills_and_each_once():
    names = [name for chain in (*IN_ONE_PROCESS, FROM_ONE_PAST) for name in chain]
    assert len(set(names)) == len(names)
    assert set(names) <= {drill.name for drill in SUITE.drills}


@given(st.lists(st.sampled_from(TASKS), unique_by=lambda task: task.key))
def test_any_tasks_are_dealt_once_and_right_after_their_predecessor(tasks):
    order = in_order(chained(tasks, Options()), SUITE)
    assert sorted(task.key for task in order) == sorted(task.key for task in tasks)
    for before, task in zip([None, *order], order, strict=False):
        assert not task.after or before.key == (task.target, task.after, task.repeat)


@pytest.mark.parametrize("options", [Options(sharing=False), Options(live=True)])
def test_nothing_is_chained_on_request_or_with_a_real_model(options):
    assert chained(TASKS, options) == [[task] for task in TASKS]


class Worker:
    shutting_down = False

    def __init__(self):
        self.sent = []
        self.send_runtest_some = self.sent.append

    def shutdown(self):
        self.shutting_down = True


def test_a_worker_is_sent_one_whole_chain_when_it_is_free():
    links = {"v": "", "w": "v", "x": "", "y": "", "z": "y"}
    tasks = [Task("a", name, (), after=after) for name, after in links.items()]
    config = SimpleNamespace(getvalue={"tx": ["2*popen"]}.get, getoption=lambda _: None)
    scheduler, slow, quick, pause = WholeChains(config, None, tasks), Worker(), Worker(), 5
    for worker in (slow, quick):
        worker.gateway = SimpleNamespace(id="worker")
        scheduler.add_node(worker)
        scheduler.add_node_collection(worker, [*links, "pause"])
    scheduler.schedule()
    scheduler.mark_test_complete(slow, 0)
    for done in (2, pause, 3, 4):
        scheduler.mark_test_complete(quick, done)
    assert (slow.sent, quick.sent) == ([[0, 1, pause]], [[2, pause], [3, 4, pause]])
    assert (slow.shutting_down, quick.shutting_down) == (False, True)


def cancel(session):
    running = session.begin(Step(hold=True))
    running.held()
    session.cancel()
    running.finish()


def switch_mode(session):
    session.set_mode(next(mode for mode in session.modes if mode != session.mode))


@pytest.mark.parametrize(
    ("deed", "kept"),
    [
        (lambda session: session.ask(), "session"),
        (switch_mode, "process"),
        (lambda session: session.set_model(session.other_models[0]), "process"),
        (lambda session: session.agent.reopen(session.id), "process"),
        (cancel, "nothing"),
        (lambda session: session.attempt(Step(status=400)), "nothing"),
        (lambda session: session.begin(Step(hold=True)).held(), "nothing"),
        (lambda session: session.kill(), "nothing"),
        (lambda session: session.stop(), "nothing"),
    ],
    ids=["turn", "mode", "model", "reopen", "cancel", "error", "open-turn", "kill", "stop"],
)
def test_what_a_drill_hands_on(deed, kept, chain_of):
    rigs, first, second = chain_of("compaction", "images")
    earlier, _ = rigs.open(first, SUITE["compaction"]).conversation()
    deed(earlier)
    rigs.finish(first)
    later, _ = rigs.open(second, SUITE["images"]).conversation()
    same = {"session": later is earlier, "process": later.agent is earlier.agent, "nothing": True}
    assert next(what for what in same if same[what]) == kept


def test_a_chain_needs_one_start_and_the_flag_one_each(capdrill, tmp_path):
    shared, alone = tmp_path / "shared", tmp_path / "alone"
    capdrill("run", "fake:honest", "--row", CHAIN, "--out", shared)
    capdrill(
        "run", "fake:honest", "--row", CHAIN, "--no-sharing", "--reuse", shared, "--out", alone
    )
    assert values(shared) == values(alone)
    assert None not in values(shared).values()
    assert drills(shared)["provider-error"]["after"] == ["compaction", "images"]
    assert [drill["processes"] for drill in drills(shared).values()] == [1, 0, 0]
    assert [drill["agent_cpu"] > 0 for drill in drills(shared).values()] == [False, False, True]
    assert [(it["processes"], it["after"]) for it in drills(alone).values()] == [(1, [])] * 3


def test_a_worse_value_comes_from_a_sandbox_of_its_own(capdrill, tmp_path):
    capdrill("run", "fake:drops-images", "--row", "compaction,images", "--out", tmp_path)
    images = drills(tmp_path)["images"]
    assert (values(tmp_path)["images"], images["after"], images["drilled_again"]) == (False, [], 1)


@pytest.mark.parametrize(("value", "reason"), [(False, ""), (True, "only a part was tried")])
def test_what_an_earlier_drill_broke_does_not_show_in_the_next(value, reason, chain_of):
    def look(rig):
        rig.conversation()
        if (rig.workspace / "broken").exists():
            return rig.record(value, row="images", reason=reason)
        rig.record(True, row="images")

    rigs, first, second = chain_of("compaction", "images")
    rig = rigs.open(first, SUITE["compaction"])
    rig.conversation()
    rig.write(rig.workspace / "broken", "")
    rigs.finish(first)
    assert rigs.open(second, SUITE["images"]) is rig
    outcome, _ = rigs.perform(second, SUITE["images"], look)
    assert [(it.value, it.reason) for it in outcome.evidence.observations] == [(True, "")]


def test_each_copy_of_the_past_is_as_the_first_conversation_left_it(chain_of):
    rigs, first, second = chain_of("wrong-id", "resume-cwd")
    rig = rigs.open(first, SUITE["wrong-id"])
    session, turn = rig.past()
    _, later = rig.restore(session, turn)
    rig.write(rig.workspace / "later", "")
    rigs.finish(first)
    assert rigs.open(second, SUITE["resume-cwd"]).past() == (session, turn)
    assert not (rig.workspace / "later").exists()
    assert not rig.restore(session, turn)[1].knows_of(later)


def test_a_past_that_cannot_be_copied_is_not_handed_on(monkeypatch, chain_of):
    def fail(*_):
        raise OSError("File name too long")

    monkeypatch.setattr("capdrill.drill.handover.copy_of", fail)
    rigs, first, second = chain_of("wrong-id", "resume-cwd")
    rig = rigs.open(first, SUITE["wrong-id"])
    assert rig.past()[1].worked
    rigs.finish(first)
    assert rigs.open(second, SUITE["resume-cwd"]) is not rig


@pytest.mark.parametrize(("flags", "seen"), [([], ["a", "b"]), (["--no-sharing"], [])])
def test_a_compile_cache_is_one_targets_own(capdrill, tmp_path, flags, seen):
    """Each agent leaves its name in the cache, and tells the evidence which names it finds."""
    script = 'at=$NODE_COMPILE_CACHE; [ "$at" ] && touch "$at/{}" && echo has $(ls "$at") >&2'
    files = [wrapped_fake(tmp_path / it, script.replace("{}", it), id=it) for it in "ab"]
    capdrill("run", *files, "--row", "interrupt", *flags, "--out", tmp_path / "out")
    histories = sorted(tmp_path.glob("out/evidence/*/interrupt/history.jsonl"))
    events = [json.loads(line) for file in histories for line in file.read_text().splitlines()]
    said = [event["text"].strip() for event in events if event.get("kind") == "stderr"]
    assert (len(histories), said) == (2, [f"has {name}" for name in seen])
