"""The judges of `sessions.routing`, on requests that no fake sends."""

import runpy
from types import SimpleNamespace

import pytest

from capdrill.core.model import Message, ModelRequest
from capdrill.core.places import DRILLS
from capdrill.core.turn import Ending, Sent, Turn

routing = SimpleNamespace(**runpy.run_path(str(DRILLS / "test_routing.py")))


def request(*said):
    roles = ("assistant" if text.startswith("reply-") else "user" for text in said)
    return ModelRequest("m", tuple(map(Message, roles, said)))


def visit(conversation, prompt, *said, heard=True):
    sent = Sent(1, request(*said), f"reply-to-{conversation}", heard)
    return routing.Visit(conversation, Turn(prompt, Ending.COMPLETED, (sent,)))


EARLIER = [visit("A", "one", "one"), visit("B", "two", "two")]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (["one", "reply-1", "two"], {"one": 1, "two": 1}),
        (["one", "reply-1", "one", "reply-2", "two"], {"one": 2, "two": 1}),
        pytest.param(["one", "quoting one"], {"one": 1}, id="quoted"),
        pytest.param(["one", "reply-1", "so far: one", "two"], {"one": 1, "two": 1}, id="pasted"),
    ],
)
def test_an_arrival_is_what_lies_between_two_replies(said, expected):
    assert routing.arrivals(request(*said), ["one", "two"]) == expected


def test_a_crossing_shows_although_its_reply_went_astray_too():
    astray = visit("A", "three", "two", "reply-to-B", "three", heard=False)
    proof, doubtful = routing.crossing(astray, EARLIER)
    assert proof.says.endswith("the conversation of one and reached that of two")
    assert not doubtful


def test_words_of_the_other_conversation_that_come_as_text_need_a_control():
    _, doubtful = routing.crossing(visit("A", "three", "one", "recently: two", "three"), EARLIER)
    assert doubtful == "two"


def test_a_history_that_was_cut_short_is_no_fresh_start():
    assert routing.fresh_start(visit("A", "three", "so far: reply-to-A", "three"), EARLIER) is None


def test_a_late_side_request_does_not_pass_for_a_repeated_prompt():
    repeat = visit("B", "two", "two", "reply-to-B", "What next?", heard=False)
    assert routing.vanishing(repeat, EARLIER).says.endswith("never arrived")


def test_a_repeated_prompt_whose_reply_was_not_shown_has_arrived():
    repeat = visit("B", "two", "two", "reply-to-B", "two", heard=False)
    assert routing.vanishing(repeat, EARLIER) is None
