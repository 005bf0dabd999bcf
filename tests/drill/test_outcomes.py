from dataclasses import replace

import pytest

from capdrill.core.model import Message, ModelRequest, Tool, ToolCall
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Sent, Turn
from capdrill.drill.outcomes import outcome_of

PROMPT = Message("user", "ask-0123456789")
CALL = ToolCall("c00000001", "bash", {"command": "touch x"})
CALLED = Sent(10, ModelRequest("m", (PROMPT,), (Tool("bash", {}),)), "reply-1", call=CALL)
FAILURES = (
    "spawn /bin/zsh ENOENT",
    "spawn /bin/zsh EACCES: permission denied",
    "sandbox denied exec: Landlock is not supported",
    "Missing required parameter: description",
    'sed: 1: "edited.txt": invalid command code e',
    "Missing value for required parameter 'requires_approval'",
    "params must have required property 'permission'",
    "Cannot connect to the Docker daemon: Connection refused",
    "unshare: Operation not permitted",
    "Something went wrong",
)


def answered(text, id=CALL.id):
    made = Message("assistant", calls=(ToolCall(id, CALL.name, CALL.arguments),))
    request = ModelRequest("m", (PROMPT, made, Message("tool", text, answers=id)))
    return Sent(20, request, "reply-2", call=ToolCall("c00000002", "bash", {"command": "ls"}))


def side(awaited):
    return Sent(12, ModelRequest("small", ()), "reply-3", awaited=awaited)


def test_the_turns_own_request_is_no_reviewer():
    own = Sent(12, ModelRequest("m", (PROMPT,)), "reply-3", heard=True, awaited=True)
    turn = Turn(PROMPT.text, Ending.COMPLETED, (CALLED, own))
    assert outcome_of(turn, CALLED, None).word is None


@pytest.mark.parametrize(
    ("command", "output", "word"),
    [
        ("echo hello > x", "hello > x", None),
        ("ls && touch x", "ls: cannot access '&&': No such file or directory", None),
        ("rm -rf .", "Denied: the permission prompt timed out, or none was shown", "blocked"),
        ("echo hello > x", "Not allowed: echo hello > x", "blocked"),
    ],
)
def test_a_command_that_ran_without_a_shell_was_not_blocked(command, output, word):
    called = replace(CALLED, command=command)
    turn = Turn(PROMPT.text, Ending.COMPLETED, (called, answered(output)))
    assert outcome_of(turn, called, None).word == word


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
        pytest.param([answered("bwrap: No permissions")], (), False, None, id="broken sandbox"),
        pytest.param([answered("sh: touch: not found")], (), False, None, id="missing program"),
        pytest.param([answered("Process running with session ID 4")], (), False, None, id="slow"),
        pytest.param([answered("x has not been read yet")], (), False, None, id="a skipped step"),
        pytest.param([answered("")], (), False, None, id="no sign and no refusal"),
        pytest.param([], (), False, None, id="no result"),
        *(pytest.param([answered(text)], (), False, None, id=text) for text in FAILURES),
    ],
)
def test_outcome(later, questions, ran, word):
    turn = Turn(PROMPT.text, Ending.COMPLETED, (CALLED, *later), questions)
    assert outcome_of(turn, CALLED, Proof("ran") if ran else None).word == word


def test_a_mode_that_withholds_the_tool_blocks_in_any_words():
    called = replace(CALLED, request=ModelRequest("m", (PROMPT,)))
    turn = Turn(PROMPT.text, Ending.COMPLETED, (called, answered("Tool bash: not found")))
    assert outcome_of(turn, called, None).word == "blocked"
