"""Cached tokens, signatures, the output limit and effort, with the vendors' SDKs as clients.

Each client keeps a conversation as its vendor advises: it sends back what its SDK gave it.
"""

import base64
import json
from contextlib import contextmanager
from typing import NamedTuple

import anthropic
import openai
import pytest
from google import genai

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.core.model import Reply, ToolCall
from capdrill.drill import ReplyFeature, Step, new_signature
from capdrill.model.server import ModelServer
from capdrill.sandbox.journal import Journal
from capdrill.testing import scripted_model

__all__ = ["scripted_model"]

CALL = ToolCall("c12345678", "shell", {"command": "ls"})
FIRST, SECOND = new_signature(), new_signature()
HELLO = {"role": "user", "content": "hi"}


class Answer(NamedTuple):
    ending: str
    # As the vendor gives them: the input tokens, those read from the cache, and those written.
    tokens: tuple
    # The kind of each part, with its signature.
    parts: list


class Anthropic:
    def __init__(self, url, stream=False):
        self.api = anthropic.Anthropic(base_url=url, api_key="dummy", max_retries=0).messages
        self.stream, self.history = stream, []

    def ask(self, **settings):
        self.history.append(HELLO)
        request = {"model": "m", "max_tokens": 9, "messages": self.history, **settings}
        if self.stream:
            with self.api.stream(**request) as events:
                self.last = events.get_final_message()
        else:
            self.last = self.api.create(**request)
        blocks, usage = self.last.content, self.last.usage
        self.history.append({"role": "assistant", "content": blocks})
        return Answer(
            self.last.stop_reason,
            (usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens),
            [(it.type, getattr(it, "signature", getattr(it, "data", None))) for it in blocks],
        )


class Responses:
    def __init__(self, url, stream=False):
        self.client = openai.OpenAI(base_url=url, api_key="dummy", max_retries=0)
        self.stream, self.history = stream, []

    def ask(self, **settings):
        self.history.append(HELLO)
        request = {"model": "m", "input": self.history, **settings}
        if self.stream:
            with self.client.responses.stream(**request) as events:
                begun, *between, ended = events
            assert begun.response.incomplete_details is None
            assert ended.type == f"response.{ended.response.status}"
            self.last = ended.response
            items = [it.item for it in between if it.type == "response.output_item.done"]
        else:
            self.last = self.client.responses.create(**request)
            items = self.last.output
        self.history += items
        why, usage = self.last.incomplete_details, self.last.usage
        assert items[-1].status == self.last.status
        cached = usage.input_tokens_details
        return Answer(
            self.last.status + (f": {why.reason}" if why else ""),
            (usage.input_tokens, cached.cached_tokens, cached.cache_write_tokens),
            [(it.type, getattr(it, "encrypted_content", None)) for it in items],
        )


class Chat:
    def __init__(self, url, stream=False):
        self.api = openai.OpenAI(base_url=url, api_key="dummy", max_retries=0).chat.completions
        self.stream = stream

    def ask(self, **settings):
        answer = self.api.create(model="m", messages=[HELLO], stream=self.stream, **settings)
        last = list(answer)[-1] if self.stream else answer
        cached = last.usage.prompt_tokens_details
        counts = (cached.cached_tokens, cached.cache_write_tokens) if cached else (None, None)
        return Answer(last.choices[0].finish_reason, (last.usage.prompt_tokens, *counts), [])


class Gemini:
    def __init__(self, url, stream=False):
        self.client = genai.Client(api_key="dummy", http_options={"base_url": url})
        self.chat, self.stream = self.client.chats.create(model="m"), stream

    def ask(self, **settings):
        if self.stream:
            chunks = list(self.chat.send_message_stream("hi", settings))
        else:
            chunks = [self.chat.send_message("hi", settings)]
        usage = chunks[-1].usage_metadata
        return Answer(
            chunks[-1].candidates[0].finish_reason.value,
            (usage.prompt_token_count, usage.cached_content_token_count, None),
            [self.described(part) for chunk in chunks for part in chunk.parts],
        )

    @staticmethod
    def described(part):
        kind = "call" if part.function_call else "thought" if part.thought else "text"
        return kind, part.thought_signature and base64.b64encode(part.thought_signature).decode()


streamed_or_not = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


@contextmanager
def answering(*replies, journal=None):
    """A server that gives these replies, and after them plain ones."""
    queue = iter(replies)
    with ModelServer(lambda _: next(queue, Reply("plain")), journal) as server:
        yield server


def last_request(server):
    return server.exchanges[-1].request


@streamed_or_not
@pytest.mark.parametrize(
    ("client", "written", "tokens"),
    [
        (Anthropic, 200, (100, 700, 200)),
        (Responses, 200, (1000, 700, 200)),
        (Chat, 200, (1000, 700, 200)),
        (Gemini, 0, (1000, 700, None)),
    ],
)
def test_cached_tokens_are_part_of_the_input_however_it_is_counted(client, written, tokens, stream):
    with answering(Reply("r", input_tokens=1000, cache_read=700, cache_write=written)) as server:
        assert client(server.url, stream).ask().tokens == tokens


@pytest.mark.parametrize(("client", "inside"), [(Anthropic, 0), (Responses, 5000)])
def test_with_no_input_given_cached_tokens_come_on_top_of_the_request(client, inside):
    with answering(Reply("r", cache_read=5000)) as server:
        assert client(server.url).ask().tokens == (last_request(server).tokens + inside, 5000, 0)


@streamed_or_not
@pytest.mark.parametrize("call", [None, CALL], ids=["final", "call"])
@pytest.mark.parametrize(
    ("client", "ending"),
    [
        (Anthropic, "max_tokens"),
        (Responses, "incomplete: max_output_tokens"),
        (Chat, "length"),
        (Gemini, "MAX_TOKENS"),
    ],
)
def test_a_reply_stops_at_the_output_limit(client, ending, call, stream):
    with answering(Reply("r", call, output_limit=True)) as server:
        assert client(server.url, stream).ask().ending == ending


@streamed_or_not
@pytest.mark.parametrize("reasoning", ["thought", ""], ids=["shown", "omitted"])
@pytest.mark.parametrize(
    ("client", "with_call", "final"),
    [
        (Anthropic, "thinking", "thinking"),
        (Responses, "reasoning", "reasoning"),
        (Gemini, "call", "text"),
    ],
)
def test_signatures_reach_the_client_and_come_back(client, with_call, final, reasoning, stream):
    calling = Reply("r", CALL, reasoning=reasoning, signature=FIRST)
    with answering(calling, Reply("r", reasoning=reasoning, signature=SECOND)) as server:
        conversation = client(server.url, stream)
        answers = [conversation.ask() for _ in range(3)]

    signed = [[part for part in answer.parts if part[1]] for answer in answers]
    assert signed == [[(with_call, FIRST)], [(final, SECOND)], []]
    came_back = [exchange.request.signatures for exchange in server.exchanges]
    assert came_back == [(), (FIRST,), (FIRST, SECOND)]
    assert last_request(server).unread == ()


@streamed_or_not
def test_redacted_reasoning_is_a_block_of_its_own_and_comes_back(stream):
    with answering(Reply("r", signature=FIRST, redacted=SECOND)) as server:
        client = Anthropic(server.url, stream)
        parts = client.ask().parts
        client.ask()
    assert parts == [("thinking", FIRST), ("redacted_thinking", SECOND), ("text", None)]
    assert last_request(server).signatures == (FIRST, SECOND)


def test_a_signature_that_is_only_quoted_has_not_come_back():
    with answering() as server:
        Anthropic(server.url).ask(messages=[{"role": "user", "content": FIRST}])
    assert last_request(server).signatures == ()


@pytest.mark.parametrize(
    ("store", "referring", "signatures"),
    [
        (True, lambda last: {"previous_response_id": last.id, "input": "hi"}, (FIRST,)),
        (
            True,
            lambda last: {"input": [{"type": "item_reference", "id": last.output[0].id}]},
            (FIRST,),
        ),
        (True, lambda last: {"input": [{"type": "reasoning", "id": last.output[0].id}]}, (FIRST,)),
        (False, lambda last: {"input": [{"type": "reasoning", "id": last.output[0].id}]}, ()),
    ],
    ids=["previous response", "reference", "stripped item", "stripped and not stored"],
)
def test_a_signature_can_come_back_from_the_servers_state(store, referring, signatures):
    with answering(Reply("r", signature=FIRST)) as server:
        client = Responses(server.url)
        client.ask(store=store)
        client.ask(**referring(client.last))
    assert last_request(server).signatures == signatures


def test_a_thread_keeps_its_signatures():
    with answering(Reply("r", signature=FIRST)) as server:
        client = Anthropic(server.url)
        client.ask(extra_body={"thread": {"type": "create"}})
        client.ask(messages=[HELLO], extra_body={"thread": {"previous_message_id": client.last.id}})
    assert last_request(server).signatures == (FIRST,)


def test_no_signature_comes_back_from_before_a_compaction():
    with answering(Reply("r", signature=FIRST)) as server:
        client = Anthropic(server.url)
        client.ask()
        summary = {"type": "compaction", "content": "summary"}
        client.history.append({"role": "assistant", "content": [summary]})
        client.ask()
    assert last_request(server).signatures == ()


BUDGET = {"thinking": {"type": "enabled", "budget_tokens": 2048}}
OLDER = [{"role": "system", "content": "", "output_config": {"effort": "max"}}, HELLO]
UPDATES = [{"type": "configuration_update", "reasoning": {"effort": it}} for it in ("low", "max")]


@pytest.mark.parametrize(
    ("client", "settings", "effort"),
    [
        *((client, {}, "") for client in (Anthropic, Responses, Chat, Gemini)),
        (Anthropic, {"output_config": {"effort": "high"}, **BUDGET}, "high"),
        (Anthropic, BUDGET, "2048"),
        (Anthropic, {"output_config": {"effort": "low"}, "messages": OLDER}, "low"),
        (Anthropic, {"messages": OLDER}, ""),
        (Responses, {"reasoning": {"effort": "high"}}, "high"),
        (Responses, {"reasoning": {"effort": "high"}, "input": [*UPDATES, HELLO]}, "max"),
        (Chat, {"reasoning_effort": "high"}, "high"),
        (Chat, {"extra_body": {"reasoning": {"effort": "high"}}}, "high"),
        (Gemini, {"thinking_config": {"thinking_level": "HIGH"}}, "high"),
        (Gemini, {"thinking_config": {"thinking_budget": 0}}, "0"),
    ],
)
def test_the_effort_has_one_form(client, settings, effort):
    with answering() as server:
        client(server.url).ask(**settings)
    assert last_request(server).effort == effort


@pytest.mark.parametrize(
    ("client", "feature", "value"),
    [
        (Chat, ReplyFeature.SIGNATURE, FIRST),
        (Chat, ReplyFeature.REDACTED, FIRST),
        (Responses, ReplyFeature.REDACTED, FIRST),
        (Gemini, ReplyFeature.REDACTED, FIRST),
        (Gemini, ReplyFeature.CACHE_WRITE, 5),
    ],
    ids=lambda value: "data" if value == FIRST else None,
)
def test_what_a_dialect_lacks_is_known_and_never_left_out_in_silence(client, feature, value):
    journal, reason = Journal(), f"dialect cannot carry the scripted {feature}"
    with (
        answering(Reply("r", **{feature: value}), journal=journal) as server,
        pytest.raises(Exception, match=f"(?s)400.*{reason}"),
    ):
        client(server.url).ask()
    assert feature not in last_request(server).features
    with pytest.raises(Inconclusive, match=reason):
        journal.check()


@pytest.mark.parametrize("kind", [Step, Reply])
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"signature": "canary-0123456789"}, "not base64"),
        ({"redacted": "abc"}, "not base64"),
        ({"cache_read": -1}, "negative"),
        ({"input_tokens": 10, "cache_read": 8, "cache_write": 3}, "at least 11"),
        ({"status": 500, "signature": FIRST}, "fails cannot have signature"),
        ({"cut": True, "output_limit": True}, "fails cannot have output_limit"),
    ],
)
def test_a_reply_that_cannot_be_is_refused_when_it_is_written(kind, fields, message):
    with pytest.raises(ValueError, match=message):
        kind(**fields)


def test_the_body_is_whole_and_a_change_to_it_leaves_the_evidence_alone():
    rules = [{"type": "text", "text": "rule " * 200, "cache_control": {"type": "ephemeral"}}]
    journal = Journal()
    with answering(journal=journal) as server:
        for _ in range(2):
            Anthropic(server.url).ask(system=rules)
    server.exchanges[0].request.body["system"][0].pop("cache_control")

    assert last_request(server).body["system"] == rules
    kept = [event.data["body"] for event in journal.events if event.kind is Kind.MODEL_REQUEST]
    assert [body["system"] for body in kept] == [rules, "(as in request 1)"]
    assert "dummy" not in json.dumps([event.data for event in journal.events])


def test_the_evidence_has_a_feature_only_where_it_was_used():
    journal = Journal()
    with answering(Reply("r", signature=FIRST, cache_read=7), journal=journal) as server:
        for _ in range(2):
            Anthropic(server.url).ask()
    assert [event.data for event in journal.events if event.kind is Kind.MODEL_REPLY] == [
        {"request": 1, "status": 200, "text": "r", "signature": FIRST, "cache_read": 7},
        {"request": 2, "status": 200, "text": "plain"},
    ]


def test_the_public_fixture_takes_the_same_options(scripted_model):
    scripted_model.run("ls", signature=FIRST)
    scripted_model.say("r", input_tokens=10, cache_read=7, output_limit=True)
    client = Anthropic(scripted_model.url)
    client.ask()
    assert client.ask() == Answer("max_tokens", (3, 7, 0), [("text", None)])
    assert scripted_model.requests[-1].signatures == (FIRST,)
