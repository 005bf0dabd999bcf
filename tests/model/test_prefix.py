"""What counts as a break in the prefix that a provider's cache needs."""

import pytest

from capdrill.core.model import Message, ModelRequest
from capdrill.model.prefix import first_break

MARK = {"cache_control": {"type": "ephemeral"}}
TOOLS = [{"name": "read"}, {"name": "write"}]


def text(words, **more):
    return {"type": "text", "text": words, **more}


def request(*history, system="Be brief.", tools=TOOLS):
    messages = [{"role": "user", "content": content} for content in history]
    return ModelRequest("m", (), received={"tools": tools, "system": system, "messages": messages})


def billed(checksum):
    return [text(f"x-anthropic-billing-header: cch={checksum};"), text("Be brief.")]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (request("one"), request("one", "two")),
        (request([text("one", **MARK)]), request("one", [text("two", **MARK)])),
        (request("one", system=billed(1)), request("one", "two", system=billed(2))),
        (request([text("one")]), request([text("one"), text("Today is Friday.")])),
        (request([text("one", **MARK), text("A passing hint")]), request("one", "two")),
    ],
    ids=["appended", "mark-moved", "billing", "new-date", "after-the-last-mark"],
)
def test_the_prefix_holds(earlier, later):
    assert first_break(earlier, later) is None


@pytest.mark.parametrize(
    ("later", "place"),
    [
        (request("Today is Thursday.", tools=TOOLS[::-1]), "tools"),
        (request("Today is Thursday.", system="Be briefer."), "system text"),
        (request("Today is Friday.", "two"), "history"),
        (request(), "history"),
    ],
)
def test_a_break_names_its_place(later, place):
    assert first_break(request("Today is Thursday."), later).place == place


def test_a_break_quotes_both_sides():
    found = first_break(request("Today is Thursday."), request("Today is Friday."))
    assert found.before == "user: Today is Thursday."
    assert found.after == "user: Today is Friday."


def test_the_id_of_an_item_does_not_reach_the_model():
    def with_id(name, arguments="{}"):
        call = {"type": "function_call", "id": name, "call_id": "c1", "arguments": arguments}
        return ModelRequest("m", (), received={"input": [call]})

    assert first_break(with_id("a"), with_id("b")) is None
    assert first_break(with_id("a"), with_id("a", '{"x": 1}')).place == "history"


def test_a_history_on_the_server_is_compared_as_the_model_gets_it():
    one, two = Message("user", "one"), Message("user", "two")
    earlier = ModelRequest("m", (one,), received={"input": "one"})
    body = {"previous_response_id": "resp_1", "input": "two"}
    assert first_break(earlier, ModelRequest("m", (one, two), received=body)) is None
    assert first_break(earlier, ModelRequest("m", (two,), received=body)).place == "history"
