import pytest

from capdrill.core.history import nonce
from capdrill.core.model import Message, ModelRequest, Tool
from capdrill.model.requests import features_of, is_turn_request


def look(system="You are an agent.\nBe brief.", tools="bash read", frame="{}", **fields):
    prompt = Message("user", frame.format(f"Please note {nonce('ask')}."))
    offered = tuple(Tool(name, {}) for name in tools.split())
    fields = {"model": "big", "headers": {"x-id": nonce("ask")[4:]}} | fields
    return features_of(
        ModelRequest(messages=(Message("system", system), prompt), tools=offered, **fields)
    )


@pytest.mark.parametrize(
    "difference",
    [
        {"model": "small"},
        {"system": "Write a title."},
        {"frame": "Summarise this:\n{}"},
        {"headers": {"x-id": "xyz-123"}},
    ],
    ids=str,
)
def test_a_side_request_that_carries_tools_is_known_by_any_one_difference(difference):
    turns, sides = [look()], [look(**difference)]
    assert is_turn_request(look(), turns, sides)
    assert not is_turn_request(look(**difference), turns, sides)


def test_a_reviewer_is_no_turn_even_the_first_time():
    assert not is_turn_request(look(system="Judge this command.", tools=""), [look()], [])


@pytest.mark.parametrize("mode", [{"tools": ""}, {"system": "Only plan."}], ids=str)
def test_a_mode_may_change_the_tools_or_the_system_prompt(mode):
    assert is_turn_request(
        look(**mode), [look()], [look(system="Write a title.", tools="", model="s")]
    )
