import asyncio
import http.client
import json
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

import pytest

from capdrill.core import limits
from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind, nonce
from capdrill.core.model import Reply
from capdrill.model import hosting
from capdrill.model.server import ModelServer
from capdrill.sandbox.journal import Journal


def post(server, body, path="/v1/chat/completions"):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=30)
    connection.request("POST", path, body if isinstance(body, str) else json.dumps(body))
    return closing(connection)


def test_a_client_that_hangs_up_on_a_held_reply_is_noticed():
    def script(exchange):
        exchange.hold = Future()
        return Reply("hello")

    journal = Journal()
    with ModelServer(script, journal) as server:
        with post(server, {"stream": True}) as connection:
            assert b"hello" in connection.getresponse().readline()
            assert not server.exchanges[0].abandoned
        assert journal.wait(lambda: server.exchanges[0].abandoned, 10)


def test_a_cut_reply_is_a_broken_connection():
    with (
        ModelServer(lambda _: Reply("hello", cut=True)) as server,
        post(server, {"stream": True}) as connection,
        pytest.raises(http.client.IncompleteRead) as cut,
    ):
        connection.getresponse().read()
    assert b"hello" in cut.value.partial


def test_an_unknown_path_is_noted_for_the_diagnosis():
    with ModelServer(lambda _: Reply()) as server, post(server, {}, "/api/generate") as connection:
        assert connection.getresponse().status == 404
    assert server.unknown_paths == ["POST /api/generate"]


def test_evidence_keeps_a_repeated_part_once_but_every_nonce():
    journal, rules, prompt = Journal(), "rule " * 200, nonce("ask") + " padding" * 100
    messages = [{"role": "system", "content": rules}, {"role": "user", "content": prompt}]
    with ModelServer(lambda _: Reply("ok"), journal) as server:
        for _ in range(2):
            with post(server, {"messages": messages}) as connection:
                connection.getresponse().read()

    first, second = (e.data["body"] for e in journal.events if e.kind is Kind.MODEL_REQUEST)
    assert first["messages"] == messages
    assert second["messages"] == ["(as in request 1)", messages[1]]
    assert server.exchanges[1].request.has(rules)


def test_nesting_past_the_limit_ends_the_drill():
    journal, depth = Journal(), limits.JSON_DEPTH + 1
    body = '{"a":' * depth + "1" + "}" * depth
    with ModelServer(lambda _: Reply(), journal) as server, post(server, body) as connection:
        assert connection.getresponse().status == 400
    with pytest.raises(Inconclusive, match="nested"):
        journal.check()


def test_servers_that_start_at_once_share_one_loop(monkeypatch):
    made, make = [], asyncio.new_event_loop

    def slowly():
        made.append(loop := make())
        time.sleep(0.05)
        return loop

    def serve(_):
        with ModelServer(lambda exchange: Reply("Hello")) as server, post(server, {}) as client:
            return client.getresponse().status

    monkeypatch.setattr(asyncio, "new_event_loop", slowly)
    hosting._loop.cache_clear()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(serve, range(4))) == [200] * 4
    assert len(made) == 1
