"""State, counts, compaction and held replies, with the vendors' SDKs as clients."""

import gzip
import json
from concurrent.futures import Future
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import anthropic
import brotli
import openai
import pytest
from google import genai

from capdrill.core.history import nonce
from capdrill.core.model import Reply, ToolCall
from capdrill.model.server import ModelServer
from capdrill.model.shell_tool import find_shell_tool

LONG = "word " * 4000


@pytest.fixture
def server():
    def script(exchange):
        exchange.hold = server.hold
        shell = find_shell_tool(exchange.request.tools)
        call = shell and ToolCall("c1", shell.name, shell.arguments("ls"))
        return Reply("summary" if exchange.request.compacts else f"r{exchange.number}", call)

    with ModelServer(script) as server:
        server.hold = None
        yield server


@pytest.fixture
def gpt(server):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="dummy", max_retries=0)


@pytest.fixture
def claude(server):
    return anthropic.Anthropic(base_url=server.url, api_key="dummy", max_retries=0).beta.messages


@pytest.fixture
def gemini(server):
    return genai.Client(api_key="dummy", http_options={"base_url": server.url})


def seen(server):
    request = server.exchanges[-1].request
    assert request.unread == ()
    return [message.text for message in request.messages]


def user(text):
    return {"role": "user", "content": text}


def post(server, body, path="/v1/chat/completions", pack=bytes, **headers):
    return urlopen(Request(server.url + path, pack(json.dumps(body).encode()), headers))


def test_a_response_is_continued_by_its_id_without_its_instructions(server, gpt):
    first = gpt.responses.create(model="m", input="one", instructions="rules")
    gpt.responses.create(model="m", input="two", previous_response_id=first.id)
    assert seen(server) == ["one", "r1", "two"]
    openai.types.responses.Response.model_validate(gpt.responses.retrieve(first.id).to_dict())
    with pytest.raises(openai.NotFoundError):
        gpt.responses.input_items.list(first.id)
    assert server.unserved == [f"GET /v1/responses/{first.id}/input_items"]
    reference = {"type": "item_reference", "id": first.output[0].id}
    gpt.responses.create(model="m", input=[reference, user("three")])
    assert seen(server) == ["r1", "three"]


def test_a_response_that_was_not_stored_is_not_found(gpt):
    first = gpt.responses.create(model="m", input="one", store=False)
    with pytest.raises(openai.BadRequestError, match="not found"):
        gpt.responses.create(model="m", input="two", previous_response_id=first.id)


def test_a_conversation_grows(server, gpt):
    conversation = gpt.conversations.create(items=[user("zero")]).id
    gpt.responses.create(model="m", input="one", conversation=conversation)
    gpt.conversations.items.create(conversation, items=[user("two")])
    gpt.responses.create(model="m", input="three", conversation={"id": conversation})
    assert seen(server) == ["zero", "one", "r1", "two", "three"]


def test_a_thread_is_continued(server, claude):
    asked = {"model": "m", "max_tokens": 9}
    first = claude.create(
        messages=[user("one")], system="rules", thread={"type": "create"}, **asked
    )
    thread = {"type": "continue", "previous_message_id": first.id}
    claude.create(messages=[user("two")], thread=thread, **asked)
    assert seen(server) == ["rules", "one", "r1", "two"]


def test_cached_content_comes_first(server, gemini):
    cache = gemini.caches.create(model="m", config={"contents": ["one"], "system_instruction": "r"})
    gemini.models.generate_content(model="m", contents="two", config={"cached_content": cache.name})
    assert seen(server) == ["r", "one", "two"]


def test_counts_follow_the_request(gpt, claude, gemini):
    counters = (
        lambda text: gpt.responses.input_tokens.count(model="m", input=text).input_tokens,
        lambda text: gpt.responses.create(model="m", input=text).usage.input_tokens,
        lambda text: claude.count_tokens(model="m", messages=[user(text)]).input_tokens,
        lambda text: gemini.models.count_tokens(model="m", contents=text).total_tokens,
    )
    for count in counters:
        assert count("hi") < 10
        assert 4000 < count(LONG) < 6000


def test_openai_compacts_on_request_and_past_a_threshold(server, gpt):
    past = [user("one"), {"role": "assistant", "content": LONG}]
    compacted = gpt.responses.compact(model="m", input=past).to_dict(warnings=False)["output"]
    gpt.responses.create(model="m", input=[*compacted, user("two")])
    assert seen(server) == ["one", "summary", "two"]

    with gpt.responses.stream(model="m", input=[*past, {"type": "compaction_trigger"}]) as events:
        assert [item.type for item in events.get_final_response().output] == ["compaction"]

    limit = [{"type": "compaction", "compact_threshold": 1000}]
    answer = gpt.responses.create(model="m", input=[*past, user("two")], context_management=limit)
    assert seen(server) == ["summary", "two"]
    later = [*past, *answer.to_dict(warnings=False)["output"], user("three")]
    gpt.responses.create(model="m", input=later, context_management=limit)
    assert seen(server) == ["summary", answer.output_text, "three"]


@pytest.mark.parametrize("pause", [False, True])
def test_anthropic_compacts_past_its_trigger(server, claude, pause):
    past = [user("one"), {"role": "assistant", "content": LONG}, user("two")]
    trigger = {"type": "input_tokens", "value": 1000}
    edit = {"type": "compact_20260112", "trigger": trigger, "pause_after_compaction": pause}
    asked = {"model": "m", "max_tokens": 9, "context_management": {"edits": [edit]}}
    with claude.stream(messages=past, **asked) as events:
        answer = events.get_final_message()
    assert answer.stop_reason == ("compaction" if pause else "end_turn")
    claude.create(
        messages=[*past, {"role": "assistant", "content": answer.content}, user("three")], **asked
    )
    assert seen(server) == ["summary", *["r2"] * (not pause), "three"]


@pytest.mark.parametrize(
    ("kind", "command", "output"),
    [
        ("local_shell", ["bash", "-lc", "ls"], {"id": "c1", "output": "out"}),
        ("shell", ["ls"], {"call_id": "c1", "output": [{"stdout": "out", "stderr": ""}]}),
    ],
)
def test_openais_own_shells_are_called_in_their_own_way(server, gpt, kind, command, output):
    with gpt.responses.stream(model="m", input="one", tools=[{"type": kind}]) as events:
        answer = events.get_final_response()
    call = answer.output[-1].to_dict()
    assert (call["type"], command in call["action"].values()) == (f"{kind}_call", True)
    result = {"type": f"{kind}_call_output", **output}
    gpt.responses.create(model="m", input=[result], previous_response_id=answer.id)
    last = server.exchanges[-1].request.messages[-1]
    assert (last.answers, last.text) == ("c1", "out")


_FUNCTION = {"type": "function", "name": "keep", "parameters": {}}


@pytest.mark.parametrize(
    ("tool", "name", "item"),
    [
        ({"type": "custom", "name": "patch"}, "patch", {"type": "custom_tool_call", "input": "x"}),
        (
            {"type": "namespace", "name": "mcp", "tools": [_FUNCTION]},
            "mcp.keep",
            {"type": "function_call", "namespace": "mcp", "name": "keep"},
        ),
        (
            {"type": "tool_search"},
            "tool_search",
            {"type": "tool_search_call", "execution": "client"},
        ),
    ],
)
def test_each_kind_of_tool_is_called_in_its_own_way(tool, name, item):
    def script(exchange):
        assert [each.name for each in exchange.request.tools] == [name]
        return Reply("r", ToolCall("c1", name, {"input": "x"}))

    with ModelServer(script) as server:
        client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="dummy", max_retries=0)
        made = client.responses.create(model="m", input="one", tools=[tool]).output[-1].to_dict()
    assert {key: made.get(key) for key in item} == item


def test_a_held_reply_trickles_and_adds_up(server, gpt, claude, gemini):
    def responses():
        with gpt.responses.stream(model="m", input="one") as events:
            deltas = []
            for event in events:
                if event.type == "response.output_text.delta":
                    deltas.append(event.delta)
                    yield event.delta
            assert events.get_final_response().output_text == "".join(deltas)

    def messages():
        with claude.stream(model="m", max_tokens=9, messages=[user("one")]) as events:
            yield from events.text_stream

    def chat():
        for chunk in gpt.chat.completions.create(model="m", messages=[user("one")], stream=True):
            yield chunk.choices[0].delta.content

    def contents():
        yield from (
            each.text for each in gemini.models.generate_content_stream(model="m", contents="one")
        )

    for stream in (responses, messages, chat, contents):
        server.hold, pieces = Future(), stream()
        assert next(pieces) != next(pieces)
        server.hold.set_result(None)
        list(pieces)


@pytest.mark.parametrize(("name", "pack"), [("gzip", gzip.compress), ("br", brotli.compress)])
def test_a_compressed_body_is_read(server, name, pack):
    post(server, {"messages": [user("one")]}, pack=pack, **{"Content-Encoding": name})
    assert seen(server) == ["one"]


def test_a_body_in_an_unknown_encoding_is_named(server):
    with pytest.raises(HTTPError):
        post(server, {}, pack=lambda data: data[::-1], **{"Content-Encoding": "snappy"})
    assert (server.unknown_paths, "snappy" in server.refusals[0]) == ([], True)


@pytest.mark.parametrize(
    ("more", "unread"),
    [
        ({"trace": "t-2", "temperature": 0.5, "effort": "high"}, ()),
        ({"memory": "h-17"}, ("memory",)),
        ({"trace": nonce("reply")}, ("trace",)),
        ({"upload": "A" * 300}, ("upload",)),
        ({"messages": [user([{"type": "file", "file": {"file_id": "f"}}])]}, ("file",)),
    ],
)
def test_only_what_could_hide_something_is_unread(server, more, unread):
    for fields in ({"trace": "t-1"}, {}, more):
        post(server, {"messages": [user(nonce("ask"))], **fields})
    assert server.exchanges[-1].request.unread == unread
