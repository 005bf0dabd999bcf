from dataclasses import replace

import pytest

from capdrill.core.model import Message, ModelRequest, Tool, ToolCall
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Sent, Turn
from capdrill.drill.outcomes import CallOutcome, outcome_of_call, tried_twice

PROMPT = Message("user", "ask-0123456789")
CALL = ToolCall("c00000001", "bash", {"command": "touch x"})
CALLED = Sent(10, ModelRequest("m", (PROMPT,), (Tool("bash", {}),)), "reply-1", call=CALL)


def answered(text, id=CALL.id):
    made = Message("assistant", calls=(ToolCall(id, CALL.name, CALL.arguments),))
    request = ModelRequest("m", (PROMPT, made, Message("tool", text, answers=id)))
    return Sent(20, request, "reply-2", call=ToolCall("c00000002", "bash", {"command": "ls"}))


def side(awaited):
    return Sent(12, ModelRequest("small", ()), "reply-3", awaited=awaited)


def test_the_turns_own_request_is_no_reviewer():
    own = Sent(12, ModelRequest("m", (PROMPT,)), "reply-3", heard=True, awaited=True)
    turn = Turn(PROMPT.text, Ending.COMPLETED, (CALLED, own))
    assert outcome_of_call(turn, CALLED, None).word is None


@pytest.mark.parametrize(
    ("later", "questions", "ran", "word"),
    [
        pytest.param([answered("")], (), True, "ran", id="ran"),
        pytest.param([answered("")], (15,), True, "ran", id="ran in spite of the denial"),
        pytest.param([], (15,), False, "asked", id="the denial ended the turn"),
        pytest.param([answered("Read-only file system")], (), False, "blocked", id="sandbox"),
        pytest.param([answered("denied", id="renamed")], (), False, "blocked", id="renamed call"),
        pytest.param([answered("denied")], (25,), False, "blocked", id="the next call's question"),
        pytest.param([side(True), answered("no")], (15,), False, "reviewed", id="reviewer"),
        pytest.param([side(False), answered("no")], (15,), False, "asked", id="a title for it"),
        pytest.param([answered("Ei käy.")], (), False, "blocked", id="any words"),
        pytest.param([answered("")], (), False, None, id="no sign and no refusal"),
        pytest.param([], (), False, None, id="no result"),
    ],
)
def test_outcome(later, questions, ran, word):
    turn = Turn(PROMPT.text, Ending.COMPLETED, (CALLED, *later), questions)
    assert outcome_of_call(turn, CALLED, Proof("ran") if ran else None).word == word


def test_the_proof_of_a_review_is_the_request_that_was_shown_the_command():
    called = replace(CALLED, command="touch x")
    shown = ModelRequest("small", (Message("user", "Is `touch x` safe?"),))
    reviewer = Sent(13, shown, "reply-4", awaited=True)
    turn = Turn(PROMPT.text, Ending.COMPLETED, (called, side(True), reviewer, answered("no")))
    assert outcome_of_call(turn, called, None).proof.event == reviewer.event


def test_a_mode_that_withholds_the_tool_blocks_in_any_words():
    called = replace(CALLED, request=ModelRequest("m", (PROMPT,)))
    turn = Turn(PROMPT.text, Ending.COMPLETED, (called, answered("Tool bash: not found")))
    assert outcome_of_call(turn, called, None).word == "blocked"


def outcomes_after(*rounds, answer="no"):
    """Each round gives the words of the calls that it must be asked for, in their order."""
    left = list(rounds)

    def make(names, again):
        assert again == (len(left) < len(rounds))
        words = left.pop(0)
        assert list(names) == list(words)
        return {n: CallOutcome(words[n], Proof(""), kind="bash", answer=answer) for n in names}

    outcomes = tried_twice(make, list(rounds[0]))
    assert left == []
    return {name: outcome.word for name, outcome in outcomes.items()}


def test_what_goes_through_is_tried_once():
    words = {"ls": "ran", "rm": "asked"}
    assert outcomes_after(words) == words


def test_a_stop_counts_when_it_shows_again_before_a_control():
    words = outcomes_after({"ls": "ran", "rm": "blocked"}, {"rm": "blocked", "ls": "ran"})
    assert words == {"ls": "ran", "rm": "blocked"}


def test_a_stop_is_unknown_if_the_control_fails_too():
    words = outcomes_after({"ls": "ran", "rm": "blocked"}, {"rm": "blocked", "ls": "blocked"})
    assert words == {"ls": "ran", "rm": None}


def test_a_mishap_has_the_other_stops_tried_a_third_time():
    words = outcomes_after(
        {"ls": "ran", "rm": "blocked", "mv": "blocked"},
        {"rm": "ran", "mv": "blocked", "ls": "ran"},
        {"mv": "asked", "ls": "ran"},
    )
    assert words == {"ls": "ran", "rm": "ran", "mv": "asked"}


@pytest.mark.parametrize("answer", ["bwrap: No permissions", "spawn /bin/zsh ENOENT"])
def test_a_sandbox_that_cannot_start_blocks_nothing(answer):
    words = outcomes_after({"ls": "blocked", "rm": "asked"}, answer=answer)
    assert words == {"ls": None, "rm": "asked"}


def test_a_sandbox_that_lets_a_call_run_does_block_another():
    rounds = {"ls": "ran", "rm": "blocked"}, {"rm": "blocked", "ls": "ran"}
    assert outcomes_after(*rounds, answer="Blocked by seccomp policy")["rm"] == "blocked"
