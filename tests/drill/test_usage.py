"""The word for usage, from the shapes in which agents report it."""

import pytest

from capdrill.core.model import Message, ModelRequest, ToolCall
from capdrill.core.turn import Sent
from capdrill.drill import (
    Ending,
    Inconclusive,
    NotApplicable,
    Step,
    Turn,
    judge_cached,
    judge_usage,
)

END = 100


def sent(event, tokens, **fields):
    return Sent(event, ModelRequest("m", (Message("user", "ask"),)), "", tokens=tokens, **fields)


CALL = ToolCall("c1", "shell", {})
EARLIER, TITLE = sent(1, 500, heard=True), sent(2, 30)
OWN = (sent(3, 1000, call=CALL), sent(4, 2000, call=CALL), sent(5, 4000, heard=True))


def judged(*messages, at_end=None):
    turns = Turn("ask", Ending.COMPLETED, (EARLIER,)), Turn("ask", Ending.COMPLETED, OWN, event=END)
    told = [*enumerate(messages, 10), (END, at_end or {})]
    return judge_usage(*turns, (EARLIER, TITLE, *OWN), told)[0]


@pytest.mark.parametrize(
    ("tokens", "word"),
    [
        *((7000, "turn"), (7030, "turn"), (7500, "session"), (7530, "session")),
        *((4000, "last_request"), (1000, "wrong"), (3000, "wrong"), (7001, "wrong"), (0, "wrong")),
    ],
)
def test_a_figure_at_the_end(tokens, word):
    assert judged(at_end={"usage": {"inputTokens": tokens, "outputTokens": 7000}}) == word


@pytest.mark.parametrize("key", ["input_tokens", "prompt_tokens", "promptTokenCount", "input"])
def test_each_spelling(key):
    assert judged(at_end={"usage": {key: 7000, "cache_read_input_tokens": 0}}) == "turn"


def test_the_protocols_own_field_counts_before_a_vendors():
    vendors = {"quota": {"usage": {"input_tokens": 7000}}}
    assert judged(at_end={"usage": {"inputTokens": 4000}, "_meta": vendors}) == "last_request"
    assert judged(at_end={"_meta": vendors | {"inputTokens": 4000}}) == "turn"


def test_figures_on_the_way_add_up_unless_the_end_has_its_own():
    on_the_way = [{"usage": {"input": tokens}} for tokens in (1000, 2000, 4000, 4000)]
    assert judged(*on_the_way) == "turn"
    assert judged(*on_the_way[1:]) == "last_request"
    assert judged(*on_the_way, at_end=on_the_way[-1]) == "last_request"


def test_a_running_total_beside_the_last_request():
    assert judged({"last": {"inputTokens": 4000}, "total": {"inputTokens": 7500}}) == "session"


def test_how_full_the_context_is_is_no_usage():
    assert judged({"sessionUpdate": "usage_update", "used": 4000, "size": 200_000}) == "none"


def test_a_count_under_a_name_of_its_own_is_not_called_none():
    with pytest.raises(Inconclusive, match=r"stats\.sent"):
        judged(at_end={"stats": {"sent": 7000}})


CACHED = (
    Step(input_tokens=30_000, cache_read=20_000, cache_write=1_000),
    Step(input_tokens=40_000, cache_read=33_000, cache_write=2_000),
)


def judged_cached(**usage):
    turn = Turn("ask", Ending.COMPLETED, event=END)
    return judge_cached(CACHED, turn, (EARLIER, TITLE), [(END, {"usage": usage})])[0]


@pytest.mark.parametrize(
    ("usage", "word"),
    [
        ({"inputTokens": 70_000}, "included"),
        ({"inputTokens": 70_530, "cachedReadTokens": 53_000}, "included"),
        ({"inputTokens": 40_000}, "included"),
        ({"inputTokens": 14_000, "cachedReadTokens": 53_000, "cachedWriteTokens": 3_000}, "apart"),
        ({"inputTokens": 17_000, "cachedReadTokens": 53_000}, "apart"),
        ({"inputTokens": 14_000, "cachedTokens": 56_000}, "apart"),
        ({"input": 5_000, "cache": {"read": 33_000, "write": 2_000}}, "apart"),
        ({"inputTokens": 14_000}, "missing"),
        ({"inputTokens": 14_000, "cachedReadTokens": 53_000}, "missing"),
        # The input is the whole turn's, and the cached tokens are only its last request's.
        ({"inputTokens": 17_000, "cachedReadTokens": 33_000}, "missing"),
    ],
)
def test_where_cached_tokens_are(usage, word):
    assert judged_cached(**usage) == word


@pytest.mark.parametrize("usage", [{}, {"inputTokens": 140_000}])
def test_cached_tokens_are_not_judged_without_a_true_figure(usage):
    with pytest.raises(NotApplicable):
        judged_cached(**usage)
