"""Each dialect against its vendor's own SDK, which is the independent judge of our wire format."""

import threading
from concurrent.futures import Future
from contextlib import contextmanager

import pytest

from capdrill.core.model import Reply, ToolCall
from capdrill.model.server import ModelServer
from capdrill.sandbox.journal import Journal

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
CALL = ToolCall("c12345678", "shell", {"command": "ls"})
PIXELS = "aGVsbG8h"
DATA_URL = f"data:image/png;base64,{PIXELS}"


def anthropic_turn(url, stream):
    import anthropic

    client = anthropic.Anthropic(base_url=url, api_key="dummy", max_retries=0)
    image = {"type": "base64", "media_type": "image/png", "data": PIXELS}
    request = {
        "model": "m",
        "max_tokens": 9,
        "system": "rules",
        "tools": [{"name": "shell", "input_schema": SCHEMA}],
        "messages": [
            {
                "role": "user",
                "content": [{"type": "text", "text": "hi"}, {"type": "image", "source": image}],
            },
            {
                "role": "assistant",
                "content": [
                    {"type": "tool_use", "id": "c0", "name": "shell", "input": {"command": "pwd"}}
                ],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "c0", "content": "out"}],
            },
        ],
    }
    if stream:
        with client.messages.stream(**request) as events:
            message = events.get_final_message()
    else:
        message = client.messages.create(**request)
    text, call = message.content
    return text.text, ToolCall(call.id, call.name, call.input), message.usage.input_tokens


def chat_turn(url, stream):
    import json

    import openai

    client = openai.OpenAI(base_url=f"{url}/v1", api_key="dummy", max_retries=0)
    earlier = {
        "id": "c0",
        "type": "function",
        "function": {"name": "shell", "arguments": '{"command": "pwd"}'},
    }
    request = {
        "model": "m",
        "tools": [{"type": "function", "function": {"name": "shell", "parameters": SCHEMA}}],
        "messages": [
            {"role": "system", "content": "rules"},
            {
                "role": "user",
                "content": [
                    {"type": "text", "text": "hi"},
                    {"type": "image_url", "image_url": {"url": DATA_URL}},
                ],
            },
            {"role": "assistant", "tool_calls": [earlier]},
            {"role": "tool", "tool_call_id": "c0", "content": "out"},
        ],
    }
    if stream:
        with client.chat.completions.stream(**request) as events:
            answer = events.get_final_completion()
    else:
        answer = client.chat.completions.create(**request)
    message = answer.choices[0].message
    (call,) = message.tool_calls
    call = ToolCall(call.id, call.function.name, json.loads(call.function.arguments))
    return message.content, call, answer.usage.prompt_tokens


def responses_turn(url, stream):
    import json

    import openai

    client = openai.OpenAI(base_url=f"{url}/v1", api_key="dummy", max_retries=0)
    request = {
        "model": "m",
        "instructions": "rules",
        "tools": [{"type": "function", "name": "shell", "parameters": SCHEMA}],
        "input": [
            {
                "role": "user",
                "content": [
                    {"type": "input_text", "text": "hi"},
                    {"type": "input_image", "image_url": DATA_URL},
                ],
            },
            {
                "type": "function_call",
                "call_id": "c0",
                "name": "shell",
                "arguments": '{"command": "pwd"}',
            },
            {"type": "function_call_output", "call_id": "c0", "output": "out"},
        ],
    }
    if stream:
        with client.responses.stream(**request) as events:
            answer = events.get_final_response()
    else:
        answer = client.responses.create(**request)
    call = answer.output[1]
    call = ToolCall(call.call_id, call.name, json.loads(call.arguments))
    return answer.output_text, call, answer.usage.input_tokens


def gemini_turn(url, stream):
    from google import genai

    client = genai.Client(api_key="dummy", http_options={"base_url": url})
    request = {
        "model": "m",
        "config": {
            "system_instruction": "rules",
            "tools": [
                {"function_declarations": [{"name": "shell", "parameters_json_schema": SCHEMA}]}
            ],
        },
        "contents": [
            {
                "role": "user",
                "parts": [
                    {"text": "hi"},
                    {"inline_data": {"mime_type": "image/png", "data": b"hello!"}},
                ],
            },
            {
                "role": "model",
                "parts": [
                    {"function_call": {"id": "c0", "name": "shell", "args": {"command": "pwd"}}}
                ],
            },
            {
                "role": "user",
                "parts": [
                    {
                        "function_response": {
                            "id": "c0",
                            "name": "shell",
                            "response": {"output": "out"},
                        }
                    }
                ],
            },
        ],
    }
    models = client.models
    chunks = (
        list(models.generate_content_stream(**request))
        if stream
        else [models.generate_content(**request)]
    )
    text, call = (part for chunk in chunks for part in chunk.candidates[0].content.parts)
    call = ToolCall(call.function_call.id, call.function_call.name, call.function_call.args)
    return text.text, call, chunks[-1].usage_metadata.prompt_token_count


every_vendor = pytest.mark.parametrize(
    "turn", [anthropic_turn, chat_turn, responses_turn, gemini_turn]
)
streamed_or_not = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


@contextmanager
def serving(reply, hold=None):
    def script(exchange):
        exchange.hold = hold
        return reply

    journal = Journal()
    with ModelServer(script, journal) as server:
        yield server, journal


@every_vendor
@streamed_or_not
def test_the_sdk_reads_our_reply_and_we_read_its_request(turn, stream):
    with serving(Reply("hello", CALL, input_tokens=4321)) as (server, _):
        assert turn(server.url, stream) == ("hello", CALL, 4321)

    (exchange,) = server.exchanges
    request = exchange.request
    system, user, assistant, result = request.messages
    assert (request.model, request.stream) == ("m", stream)
    assert [(tool.name, tool.schema) for tool in request.tools] == [("shell", SCHEMA)]
    assert (system.role, system.text) == ("system", "rules")
    assert (user.role, user.text, user.images) == ("user", "hi", (PIXELS,))
    assert assistant.calls == (ToolCall("c0", "shell", {"command": "pwd"}),)
    assert (result.role, result.answers) == ("tool", "c0")
    assert "out" in result.text
    assert "dummy" not in str(request.headers)


@every_vendor
def test_an_error_reaches_the_sdk_with_its_message(turn):
    with (
        serving(Reply("as scripted", status=400)) as (server, _),
        pytest.raises(Exception, match=r"(?s)400.*as scripted"),
    ):
        turn(server.url, stream=True)


@every_vendor
@streamed_or_not
def test_a_held_reply_ends_only_when_released(turn, stream):
    answers, gate = [], Future()
    with serving(Reply("hello", CALL, input_tokens=100), gate) as (server, journal):
        client = threading.Thread(target=lambda: answers.append(turn(server.url, stream)))
        client.start()
        assert journal.wait(lambda: server.exchanges and server.exchanges[0].begun, 60)
        client.join(0.05)
        assert answers == []
        gate.set_result(None)
        client.join()
    assert [(text[:5], *rest) for text, *rest in answers] == [("hello", CALL, 100)]
