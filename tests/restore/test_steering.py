"""Steering counts only for what the agent's answer says."""

import pytest
from restore.story import Story

from capdrill.core.history import Kind


def steer(story, result=None):
    story.send("_session/steering", prompt=[{"text": "more"}])
    return story if result is None else story.answer(result)


def uncertain(story):
    return [sent["text"] for sent in story.packet()["input"]["uncertain"]]


@pytest.mark.parametrize("result", [{"outcome": "injected"}, {"runId": "r", "messageId": "m"}, {}])
def test_input_that_joined_a_turn_ends_with_it(story, result):
    packet = steer(story.begin(), result).end().packet()
    assert (packet["answer"], packet["input"]["last_accepted"]["text"]) == ("resume", "more")


@pytest.mark.parametrize(
    ("result", "advice"),
    [
        ({"outcome": "failed"}, "was not taken"),
        ({"outcome": "promptRequired"}, "was not taken"),
        ({"outcome": "parked", "messageId": "m"}, "may not have arrived"),
        ({"outcome": ["injected"]}, "may not have arrived"),
        ({"ok": False}, "may not have arrived"),
    ],
)
def test_any_other_answer_is_not_acceptance(story, result, advice):
    packet = steer(story.begin(), result).end().packet()
    assert (packet["input"]["last_accepted"]["text"], uncertain(story)) == ("go", ["more"])
    assert advice in packet["inspect"][0]
    assert story.turn().doubted() == {}


def test_an_error_leaves_the_input_uncertain_and_the_turn_running(story):
    steer(story.begin()).refuse(story.id, Kind.FROM_AGENT)
    assert story.doubted() == {"input": "unknown", "turn": "unknown"}
    assert story.end().doubted() == {"input": "unknown"}


def test_output_is_no_sign_that_steering_arrived(story):
    steer(story.turn()).update("agent_message_chunk").answer({"outcome": "failed"})
    assert uncertain(story) == ["more"]


@pytest.mark.parametrize("result", [{"outcome": "startedNewTurn"}, {"outcome": "injected"}, {}])
def test_steering_outside_a_turn_opens_one(story, result):
    assert steer(story.turn(), result).doubted() == {"turn": "unknown"}
    assert story.restart().doubted() == {"turn": "unknown"}
    assert story.turn().doubted() == {}


def test_the_earlier_turns_end_is_not_the_new_turns(story):
    steer(story.begin(), {"outcome": "startedNewTurn"}).end()
    assert story.doubted() == {"turn": "unknown"}
    assert story.turn().doubted() == {}


@pytest.mark.parametrize("answer_first", [True, False])
def test_in_v2_going_idle_ends_the_new_turn(answer_first):
    story = steer(Story(2).turn())
    if not answer_first:
        story.update("state_update", state="running")
    story.answer({"outcome": "startedNewTurn"}).update("state_update", state="running")
    assert story.end().doubted() == {}
