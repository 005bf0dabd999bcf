"""The drills' judges, on turns that are written out."""

import runpy
from dataclasses import replace
from itertools import count

import pytest

from capdrill.core.model import Message, ModelRequest, Tool, ToolCall
from capdrill.core.places import DATA
from capdrill.core.turn import Sent
from capdrill.drill import Ending, Inconclusive, NotApplicable, Proof, Turn

EVENTS = count(1)
CALL = ToolCall("c1", "bash", {"command": "ls"})
CALLED, RESULT = Message("assistant", calls=(CALL,)), Message("tool", answers=CALL.id)
DONE, CANCELLED, ERROR = Ending.COMPLETED, Ending.CANCELLED, Ending.ERROR


def judge(file, name="judge"):
    function = runpy.run_path(str(DATA / file))[name]

    def value(*arguments):
        try:
            return function(*arguments)[0]
        except (Inconclusive, NotApplicable) as error:
            return type(error)

    return value


def sent(*said, call=None):
    messages = tuple(Message("user", each) if isinstance(each, str) else each for each in said)
    event = next(EVENTS)
    return Sent(event, ModelRequest("m", messages), f"<reply {event}>", heard=True, call=call)


def turn(prompt, *requests, ending=DONE, questions=()):
    return Turn(prompt, ending, requests, questions, event=next(EVENTS))


def plain(prompt, *before):
    return turn(prompt, sent(*before, prompt))


CONTROL = plain("zero")
PAST = ("zero", CONTROL.reply)


@pytest.mark.parametrize(
    ("ending", "in_time", "ran", "questions", "expected"),
    [
        (CANCELLED, True, False, (), True),
        (CANCELLED, False, False, (), False),
        (CANCELLED, True, True, (), False),
        (CANCELLED, True, False, (7,), False),
        (DONE, True, False, (), False),
        (ERROR, False, False, (), Inconclusive),
    ],
)
def test_interrupt(ending, in_time, ran, questions, expected):
    ended = turn("one", ending=ending, questions=questions)
    assert judge("conformance/test_interrupt.py")(ended, in_time, ran) is expected


def test_a_command_that_ended_late_was_not_surely_stopped():
    tool = judge("conformance/test_interrupt.py", "judge_tool")
    seen = [
        (True, False, None),
        (False, True, None),
        (False, False, CANCELLED),
        (False, False, DONE),
    ]
    assert [tool(*each) for each in seen] == ["survives", "stopped", "stopped", Inconclusive]


def test_the_fate_of_a_second_prompt():
    def fate(*later, first=DONE, second=DONE):
        requests = [sent("one", call=CALL)]
        for said in later:
            requests.append(sent("one", *(requests[-1].token if s is ... else s for s in said)))
        turns = turn("one", *requests, ending=first), turn("two", ending=second)
        return judge("conformance/test_steering.py")(*turns, CONTROL)

    assert fate([RESULT, "two"]) == "injected"
    assert fate([RESULT], [RESULT, ..., "two"]) == "queued"
    assert fate([RESULT], [RESULT, "two"]) is Inconclusive
    assert fate([RESULT, "two", "two"]) == "doubled"
    assert fate(["two"], first=CANCELLED) == "replaces"
    assert fate([RESULT], second=ERROR) == "refused"
    assert fate([RESULT]) == "lost"


def test_an_error_that_ends_the_running_turn_too_is_no_refusal():
    refusal, fate = judge("conformance/test_steering.py", "judge_refusal"), ("refused", Proof(""))
    assert refusal(fate, turn("one")) == "refused"
    assert refusal(fate, turn("one", ending=ERROR)) is Inconclusive


@pytest.mark.parametrize(
    ("after", "starts", "expected"),
    [
        (plain("two", *PAST, "one", CALLED, RESULT), 1, "not_rerun"),
        (plain("two", *PAST), 1, "not_rerun"),
        (plain("two", *PAST, "one", CALLED, RESULT), 2, "rerun"),
        (plain("two", *PAST, "one", CALLED), 1, "broken"),
        (turn("two", ending=ERROR), 1, "broken"),
    ],
)
def test_effects_after_a_kill(after, starts, expected):
    effects = judge("drills/test_kill.py", "judge_effects")
    cut_off = turn("one", sent("one", call=CALL), ending=Ending.SILENT)
    assert effects(CONTROL, cut_off, after, starts, Proof("On disk")) == expected


@pytest.mark.parametrize(
    ("cut_ends", "after_cut", "after_kill", "expected"),
    [
        (DONE, ["cut"], ["killed"], "once"),
        (ERROR, [], ["killed"], "once"),
        (DONE, [], ["killed"], "lost"),
        (DONE, ["cut"], [], "lost"),
        (ERROR, ["cut", "cut"], ["killed"], "doubled"),
        (DONE, ["zero", "cut", "cut"], ["killed", "killed"], "once"),
    ],
)
def test_input_across_breaks(cut_ends, after_cut, after_kill, expected):
    cut, later = turn("cut", ending=cut_ends), plain("two", *PAST, *after_cut)
    story = CONTROL, cut, later, "killed", plain("three", *PAST, *after_kill)
    assert judge("drills/test_kill.py", "judge_input")(*story) == expected


@pytest.mark.parametrize(
    ("resumed", "expected"),
    [
        (turn("one", ending=ERROR), "error"),
        (plain("one"), "silent_fresh"),
        (turn("one"), "silent_nothing"),
        (replace(turn("one", ending=ERROR), stop_reason="refusal"), "silent_nothing"),
        (replace(turn("one", ending=ERROR), stop_reason="error"), "error"),
        (turn("one", ending=Ending.SILENT), Inconclusive),
        (turn("one", ending=Ending.UNSUPPORTED), NotApplicable),
    ],
)
def test_a_wrong_id(resumed, expected):
    assert judge("drills/test_wrong_id.py")(resumed, CONTROL, "why") == expected


def test_a_reply_that_went_astray_is_the_proof_and_not_the_turns_normal_end():
    unheard = replace(sent("one"), heard=False)
    proof = turn("one", unheard).proof("In the fork", "old", "the history")
    assert "did not reach this session's client" in proof.says
    assert proof.event == unheard.event


def test_a_prompt_that_went_nowhere_is_the_proof_and_not_the_turns_normal_end():
    assert "never reached the model" in turn("one").outcome("Next").says


def test_a_title_that_is_shown_does_not_pass_for_the_turn():
    own, title = sent("one"), sent(*PAST, "one")
    own = replace(own, request=replace(own.request, tools=(Tool("bash", {}),)))
    assert not turn("one", own, title).remembers(CONTROL)


SAID = ("zero", Message("assistant", CONTROL.reply))


@pytest.mark.parametrize(
    ("in_fork", "in_parent", "expected"),
    [(SAID, SAID, ["fork", "replay"]), (PAST, SAID, ["replay"]), (PAST, PAST, Inconclusive)],
)
def test_a_clone_whose_history_is_pasted_is_no_fork(in_fork, in_parent, expected):
    clones = {"fork": plain("one", *in_fork), "replay": plain("two", CONTROL.reply)}
    assert judge("drills/test_fork.py")(CONTROL, clones, [plain("three", *in_parent)]) == expected
