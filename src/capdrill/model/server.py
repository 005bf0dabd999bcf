"""The scripted model: an HTTP server that records each request and answers as its script says."""

import asyncio
import hashlib
import json
import socket
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self, TypeVar

from aiohttp import web

from capdrill.core import jsonlines, limits
from capdrill.core.history import NONCE, Kind
from capdrill.core.jsondata import Json
from capdrill.core.model import ModelRequest, Reply
from capdrill.model.dialects import dialect_for
from capdrill.model.dialects.base import Dialect
from capdrill.sandbox.journal import Journal

T = TypeVar("T")

REPEAT_BYTES = 300
_SECRET_HEADERS = ("authorization", "key", "token", "cookie")


@dataclass(eq=False)
class Exchange:
    """One request, and what became of its reply."""

    number: int
    # The request's place in the journal.
    event: int
    request: ModelRequest
    reply: Reply = field(default_factory=Reply)
    # While this is unresolved, the reply stops after its first part.
    hold: Future[None] | None = None
    begun: bool = False
    # The agent hung up before the reply was whole.
    abandoned: bool = False


Script = Callable[[Exchange], Reply]


class ModelServer:
    """Serves every dialect at `url`. The script may set `hold`, and must not block."""

    def __init__(
        self, script: Script, journal: Journal | None = None, listener: socket.socket | None = None
    ) -> None:
        self.exchanges: list[Exchange] = []
        self.unknown_paths: list[str] = []
        self._script, self._journal = script, journal or Journal()
        self._listener = listener or socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._seen: dict[bytes, int] = {}

    def __enter__(self) -> Self:
        _in_loop(self._start())
        return self

    def __exit__(self, *_: object) -> None:
        _in_loop(self._runner.cleanup())

    async def _start(self) -> None:
        app = web.Application(client_max_size=limits.REQUEST_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        # Without handler_cancellation, an agent that hangs up goes unseen.
        self._runner = web.AppRunner(
            app, handler_cancellation=True, access_log=None, shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener).start()

    async def _handle(self, http: web.Request) -> web.StreamResponse:
        dialect = dialect_for(http.path) if http.method == "POST" else None
        try:
            body = jsonlines.parse(await http.read())
            if self._journal.failed:
                return web.Response(status=400)
            if not dialect or not isinstance(body, dict):
                return self._housekeeping(http)
            exchange = self._record(http, dialect, body)
            exchange.reply = self._script(exchange)
        except web.HTTPRequestEntityTooLarge:
            size = limits.REQUEST_BYTES // limits.MIB
            self._journal.fail(f"the agent sent the model a request of more than {size} MiB")
            raise
        except RecursionError:
            self._journal.fail(f"the agent sent JSON nested more than {limits.JSON_DEPTH} deep")
            raise web.HTTPBadRequest from None
        except (ConnectionError, web.HTTPException):
            raise
        except Exception as error:
            self._journal.fail(f"the scripted model could not answer: {error!r}")
            raise web.HTTPBadRequest from None
        try:
            return await self._answer(http, dialect, exchange)
        except (asyncio.CancelledError, ConnectionError):
            exchange.abandoned = True
            self._journal.wake()
            raise asyncio.CancelledError from None

    def _record(self, http: web.Request, dialect: Dialect, body: dict[str, Json]) -> Exchange:
        headers = {
            name.lower(): value
            for name, value in http.headers.items()
            if not any(word in name.lower() for word in _SECRET_HEADERS)
        }
        request = replace(dialect.parse(http.path, body), headers=headers)
        number = len(self.exchanges) + 1
        event = self._journal.add(
            Kind.MODEL_REQUEST,
            request=number,
            path=http.path,
            dialect=dialect.name,
            model=request.model,
            body={key: self._abridged(value, number) for key, value in body.items()},
        )
        self.exchanges.append(Exchange(number, event.seq, request))
        return self.exchanges[-1]

    def _abridged(self, value: Json, number: int) -> Json:
        """Prompts and tools repeat in every request. Evidence keeps each long part once."""
        text = json.dumps(value)
        if len(text) < REPEAT_BYTES:
            return value
        if not NONCE.search(text):
            first = self._seen.setdefault(hashlib.sha1(text.encode()).digest(), number)
            if first != number:
                return f"(as in request {first})"
        if isinstance(value, list):
            return [self._abridged(item, number) for item in value]
        if isinstance(value, dict) and "content" in value:
            return value | {"content": self._abridged(value["content"], number)}
        return value

    async def _answer(
        self, http: web.Request, dialect: Dialect, exchange: Exchange
    ) -> web.StreamResponse:
        reply, model = exchange.reply, exchange.request.model
        said = {"text": reply.text, "call": reply.call and vars(reply.call), "cut": reply.cut}
        said = {key: value for key, value in said.items() if value}
        self._journal.add(Kind.MODEL_REPLY, request=exchange.number, status=reply.status, **said)
        if reply.status != 200:
            return web.json_response(dialect.error(reply), status=reply.status)
        if exchange.request.stream:
            stream = dialect.stream(reply, model)
            kind, head, tail = "text/event-stream", stream.head, stream.tail
        else:
            whole = json.dumps(dialect.whole(reply, model)).encode()
            kind, head, tail = "application/json", whole[:1], whole[1:]
        response = web.StreamResponse(headers={"Content-Type": kind})
        await response.prepare(http)
        await response.write(head)
        exchange.begun = True
        self._journal.wake()
        if exchange.hold:
            await asyncio.shield(asyncio.wrap_future(exchange.hold))
        if reply.cut and http.transport:
            http.transport.close()
        else:
            await response.write_eof(tail)
        return response

    def _housekeeping(self, http: web.Request) -> web.Response:
        """What agents ask beside completions. Anything else is noted, for the diagnosis."""
        self._journal.add(Kind.MODEL_REQUEST, request=0, path=http.path, method=http.method)
        if http.path.endswith(("/count_tokens", ":countTokens", "/input_tokens")):
            return web.json_response({"input_tokens": 100, "totalTokens": 100})
        if http.path.endswith("/models"):
            return web.json_response({"object": "list", "data": [], "models": []})
        if http.method != "HEAD":
            self.unknown_paths.append(f"{http.method} {http.path}")
        return web.json_response({"error": {"message": "no such path"}}, status=404)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model-server", daemon=True).start()
    return loop


def _in_loop(work: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(work, _loop()).result()
