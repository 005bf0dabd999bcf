"""What counts as shown to the client, over ACP and in a protocol that capdrill only searches."""

from functools import partial
from types import SimpleNamespace

import pytest

from capdrill.drill import Shown
from capdrill.surfaces.acp import AcpDriver


def shown(*messages, questions=(), acp=False, client=()):
    driver = SimpleNamespace(
        messages=lambda: list(enumerate(messages, 1)),
        questions=questions,
        context=SimpleNamespace(config=SimpleNamespace(client=client)),
    )
    driver.shows = partial(AcpDriver.shows, driver) if acp else lambda _: None
    world = SimpleNamespace(journal=SimpleNamespace(events=[]))
    return Shown(SimpleNamespace(driver=driver, world=world))


def update(kind, **fields):
    return {"method": "session/update", "params": {"update": {"sessionUpdate": kind, **fields}}}


def test_a_word_may_come_in_pieces():
    pieces = [{"type": "delta", "text": piece} for piece in ("a wo", "r", "d")]
    assert shown(*pieces).word("text_deltas", "word").event == 3
    assert shown(*pieces[:2]).word("text_deltas", "word") is None


def test_a_question_and_what_follows_the_end_do_not_count():
    seen = shown({"asks": "cat x"}, {"result": "cat x"}, questions=[1])
    assert seen.word("tool_calls", "cat x").event == 2
    seen.close(before=2)
    assert seen.word("tool_calls", "cat x") is None


@pytest.mark.parametrize(
    ("message", "counts"),
    [
        (update("agent_thought_chunk", content={"text": "word"}), True),
        (update("agent_message_chunk", content={"text": "word"}), False),
        ({"method": "_vendor/thought", "params": {"text": "word"}}, False),
    ],
)
def test_over_acp_a_thought_must_be_one(message, counts):
    assert bool(shown(message, acp=True).word("reasoning", "word")) is counts


def test_over_acp_a_call_needs_no_command_and_a_terminal_needs_a_client():
    call = update("tool_call", title="Terminal", content=[{"type": "terminal"}])
    assert shown(call, acp=True).word("tool_calls", "cat x")
    assert not shown(call, acp=True).word("tool_results", "word")
    assert shown(call, acp=True, client=["terminal"]).word("tool_results", "word")


@pytest.mark.parametrize(
    ("message", "counts"),
    [
        ({"item": {"type": "fileChange", "path": "/w/a.txt"}}, True),
        ({"type": "file.edited", "file": "a.txt"}, True),
        ({"result": {"filePath": "a.txt", "structuredPatch": [{"lines": ["+new"]}]}}, True),
        ({"type": "tool_use", "name": "apply_patch", "input": {"patch": "a.txt"}}, False),
        ({"type": "session.diff", "diff": [{"file": "b.txt"}]}, False),
    ],
)
def test_a_change_is_more_than_its_call(message, counts):
    assert bool(shown(message).change_of("a.txt")) is counts
