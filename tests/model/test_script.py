"""The script's rules, with no agent and no server."""

from dataclasses import replace

import pytest

from capdrill.core.errors import Inconclusive
from capdrill.core.model import Message, ModelRequest, ReplyFeature, Tool
from capdrill.core.turn import Ending, Turn
from capdrill.model.provider import ModelExchange
from capdrill.model.script import Script, Step
from capdrill.sandbox.journal import Journal

SHELL = Tool("bash", {"properties": {"command": {"type": "string"}}, "required": ["command"]})


class Client:
    """It has taken the plain turn from which the script learns a turn's request."""

    def __init__(self, tools=(SHELL,)):
        self.journal, self.tools = Journal(), tools
        self.script = Script(self.journal)
        plan = self.script.begin()
        self.own(plan)
        heard = replace(self.script.sent[-1], heard=True)
        self.script.end(plan, Turn(plan.prompt, Ending.COMPLETED, (heard,)))

    def own(self, plan, *more):
        return self.send("You are a coding agent.", plan.prompt, more, self.tools)

    def side(self, plan):
        return self.send("Write a title.", plan.prompt, (), ())

    def send(self, system, prompt, more, tools):
        request = ModelRequest(
            "m", (Message("system", system), Message("user", prompt), *more), tools
        )
        number = len(self.script.sent) + 1
        exchange = ModelExchange(number, number, request)
        exchange.reply = self.script(exchange)
        return exchange


def result_of(exchange):
    return Message("tool", "done", answers=exchange.reply.call.id)


def test_a_side_request_that_quotes_the_prompt_takes_no_step():
    client = Client()
    plan = client.script.begin(Step(run="ls"))
    assert client.side(plan).reply.call is None
    assert client.own(plan).reply.call.arguments == {"command": "ls"}
    assert len({sent.token for sent in client.script.sent}) == 3


def test_the_next_step_waits_for_the_last_calls_result():
    client = Client()
    plan = client.script.begin(Step(run="ls"), Step(run="pwd"))
    first = client.own(plan)
    assert client.own(plan).reply.call is None
    second = client.own(plan, result_of(first))
    assert second.reply.call.arguments == {"command": "pwd"}
    assert client.own(plan, result_of(first), result_of(second)).reply.call is None


def test_a_steps_features_go_to_its_own_reply_alone():
    client = Client()
    plan = client.script.begin(Step(run="ls", signature="c2ln", cache_read=70, input_tokens=100))
    side, first = client.side(plan), client.own(plan)
    last = client.own(plan, result_of(first))
    assert [each.reply.signature for each in (side, first, last)] == ["", "c2ln", ""]
    sent = client.script.sent[first.number - 1]
    assert sent.given == {ReplyFeature.SIGNATURE, ReplyFeature.CACHE_READ}
    assert sent.tokens == 100


@pytest.mark.parametrize(
    ("steps", "withheld"),
    [
        ([Step(), Step(signature="c2ln")], ["signature"]),
        ([Step(signature="c2ln"), Step(signature="b3Ro")], ["signature"]),
        ([Step(signature="c2ln"), Step(run="ls")], []),
        ([Step(output_limit=True)] * 12, []),
    ],
)
def test_a_feature_is_withheld_if_its_step_is_left_and_no_repeat(steps, withheld):
    client = Client()
    plan = client.script.begin(*steps)
    client.own(plan)
    assert plan.withheld == withheld


def test_two_open_turns_each_get_their_own_steps():
    client = Client()
    held, failing = client.script.begin(Step(hold=True)), client.script.begin(Step(status=500))
    assert [client.own(failing).reply.status for _ in range(2)] == [500, 500]
    exchange = client.own(held)
    assert (exchange.reply.status, exchange.hold.done()) == (200, False)
    client.script.release(held)
    assert exchange.hold.done()


def test_a_turn_that_has_ended_takes_no_more_steps():
    client = Client()
    plan = client.script.begin(Step(run="ls"))
    client.script.end(plan, Turn(plan.prompt, Ending.CANCELLED))
    assert client.own(plan).reply.call is None


@pytest.mark.parametrize(("awaited", "status"), [(True, 400), (False, 200)])
def test_a_reviewer_is_held_once_and_then_refused(awaited, status):
    client = Client()
    plan = client.script.begin(Step(run="ls", tests_review=True))
    client.own(plan)
    side = client.side(plan)
    assert not side.hold.done()
    client.script.end_review(plan, plan.reviews[0], awaited)
    assert side.hold.done()
    assert client.side(plan).reply.status == status


@pytest.mark.parametrize(
    ("tools", "requests", "message"), [((), 1, "no shell tool"), ((SHELL,), 500, "requests in a")]
)
def test_an_agent_that_cannot_be_scripted_ends_the_drill(tools, requests, message):
    client = Client(tools)
    plan = client.script.begin(Step(run="ls"))
    for _ in range(requests):
        client.own(plan)
    with pytest.raises(Inconclusive, match=message):
        client.journal.wait(lambda: False, 0)
