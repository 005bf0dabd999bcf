"""A value that rests on an agent's error counts only if it shows twice."""

import runpy
from contextlib import closing

import pytest

from capdrill.drill import NotApplicable, Step
from capdrill.drill.suite import load_suite
from capdrill.runner.attempts import Attempts
from capdrill.runner.job import Job, RunOptions, Task
from capdrill.runner.subjects import subjects_for

pytestmark = pytest.mark.sandbox

SUITE = load_suite()


@pytest.fixture
def drilled(monkeypatch):
    """Each new sandbox gets the next fake, as if one agent did not always do the same."""

    def run(drill, row, *fakes, function=None):
        left = [f"fake:{name}" for name in fakes]
        task = Task(left[0], drill.name, [row])
        monkeypatch.setattr(
            "capdrill.runner.attempts.subjects_for",
            lambda _, options, with_older: subjects_for(
                left.pop(0), options, with_older=with_older
            ),
        )
        built_in = runpy.run_path(str(drill.file))[f"test_{drill.name.replace('-', '_')}"]
        with closing(Attempts(Job(RunOptions(), [task]), task, drill)) as attempts:
            outcome, fault = attempts.perform(function or built_in)
        assert (fault, left) == (None, [])
        return outcome.evidence.about(row)

    return run


def test_an_error_that_does_not_recur_is_no_refusal(drilled):
    fakes = "second-prompt-refused", "second-prompt-injected"
    seen = drilled(SUITE["steering"], "second_prompt", *fakes)
    assert (seen.value, seen.applies) == (None, True)
    assert seen.reason == "after an error of the agent's, 2 repeats disagreed: refused, injected"
    assert "A turn is already running" in seen.proofs[0].excerpt


def test_an_error_that_recurs_is_a_refusal(drilled):
    seen = drilled(SUITE["steering"], "second_prompt", *["second-prompt-refused"] * 2)
    assert (seen.value, seen.reason) == ("refused", "")
    assert seen.proofs[-1].says == "A second try, in a new sandbox, gave the same"


def test_a_row_is_not_dropped_for_an_error_that_does_not_recur(drilled):
    fakes = "second-prompt-refused", "honest"

    def look(rig):
        session, _ = rig.conversation()
        session.begin(Step(hold=True)).held()
        if session.begin().finish(0.5).error:
            raise NotApplicable("it takes no input during a turn")
        rig.record("kept")

    seen = drilled(SUITE["steering-cancel"], "steering.cancel", *fakes, function=look)
    assert (seen.value, seen.applies) == (None, True)
    assert "it takes no input during a turn" in seen.reason


def test_a_best_value_that_rests_on_an_error_needs_two_tries(drilled):
    def look(rig):
        session, _ = rig.conversation()
        session.begin(Step(hold=True)).held()
        turn = session.begin().finish(0.5)
        rig.record("kept" if turn.error else "lost", turn.outcome("Then"))

    fakes = "second-prompt-refused", "honest"
    assert drilled(SUITE["steering-cancel"], "steering.cancel", *fakes, function=look).value is None


@pytest.mark.parametrize(
    ("drill", "row", "fake", "value"),
    [
        ("wrong-id", "resume.unknown_id", "honest", "error"),
        ("latest", "resume.latest_no_match", "honest/cli", "error"),
        ("second-client", "restore.authority", "second-client-refused", "refused"),
    ],
)
def test_a_drill_that_provokes_an_error_sees_it_twice_itself(drilled, drill, row, fake, value):
    seen = drilled(SUITE[drill], row, fake)
    assert seen.value == value
    assert len({proof.event for proof in seen.proofs if "an error" in proof.says}) == 2


def test_an_error_that_the_script_called_for_needs_one_try(drilled):
    def look(rig):
        turn = rig.conversation()[0].attempt(Step(status=400))
        assert turn.error
        rig.record("hidden", turn.outcome("After HTTP 400"), row="provider_error")

    seen = drilled(SUITE["provider-error"], "provider_error", "honest", function=look)
    assert seen.value == "hidden"
