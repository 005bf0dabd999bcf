"""The scripted model: an HTTP server that records each request and answers as its script says."""

import asyncio
import json
import re
import secrets
import socket
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from aiohttp import web

from capdrill.core import jsonlines, limits
from capdrill.core.history import Kind
from capdrill.core.model import Reply
from capdrill.model.answers import AnswerQueues
from capdrill.model.control import PREFIX, ModelControl
from capdrill.model.dialects import dialect_for
from capdrill.model.dialects.base import RATE_LIMITED, SHOWN, Dialect, Refused, Stream
from capdrill.model.hosting import serving
from capdrill.model.provider import ModelExchange, Provider, Script
from capdrill.sandbox.journal import Journal

TRICKLE_SECONDS = 0.5
_SECRET_HEADER = re.compile("authorization|key|token|cookie")


class ModelServer:
    """Serves every dialect at `url`. The script may set `hold`, and must not block.

    A script that is AnswerQueues can be written and read over HTTP, at the same address.
    """

    def __init__(
        self, script: Script, journal: Journal | None = None, listener: socket.socket | None = None
    ) -> None:
        self._control = ModelControl(script) if isinstance(script, AnswerQueues) else None
        self.unknown_paths: list[str] = []
        self._journal = journal or Journal()
        self._provider = Provider(script, self._journal)
        self.exchanges = self._provider.exchanges
        self._listener = listener or socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        # Why requests were turned down that the script never saw.
        self.refusals: list[str] = []
        self._open = ExitStack()

    @property
    def unserved(self) -> list[str]:
        """The unknown paths at which a client looked for something that it had left here."""
        stored = self._provider.stored.keys()
        return [
            path
            for path in self.unknown_paths
            if stored & {*path.split("/")} or "/cachedContents/" in path
        ]

    def __enter__(self) -> Self:
        self._open.enter_context(serving(self._listener, self._handle))
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    async def _handle(self, http: web.Request) -> web.StreamResponse:
        if self._control and http.path.startswith(PREFIX):
            return await self._control(http)
        speaks = dialect_for(http.path) if http.method == "POST" else None
        dialect = speaks(http.path, http.query, {}, self._provider.stored) if speaks else None
        try:
            body = jsonlines.parse(await http.read())
            if self._journal.failed:
                return web.Response(status=400)
            if not dialect:
                return self._housekeeping(http)
            if not isinstance(body, dict):
                encoding = http.headers.get("Content-Encoding", "none")
                raise Refused(f"The body is no JSON object. Its Content-Encoding: {encoding}")
            dialect.body = body
            if not dialect.is_for(dialect.REPLY):
                return self._serve(http, dialect)
            exchange = self._provider.ask(dialect, _without_secrets(http.headers))
        except Refused as error:
            assert dialect
            self._journal.add(Kind.MODEL_REQUEST, request=0, path=http.path, refused=str(error))
            self.refusals.append(str(error))
            return web.json_response(dialect.error(Reply(str(error), status=400)), status=400)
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

    async def _answer(
        self, http: web.Request, dialect: Dialect, exchange: ModelExchange
    ) -> web.StreamResponse:
        request, reply = exchange.request, exchange.reply
        if reply.status != 200:
            headers = {"Retry-After": "1"} if reply.status == RATE_LIMITED else {}
            return web.json_response(dialect.error(reply), status=reply.status, headers=headers)
        pieces = ["" if request.compacts else reply.text]
        reply = replace(reply, text=pieces[0], input_tokens=reply.tokens_for(request))
        dialect.keep(request, reply)

        def so_far() -> Stream:
            if request.stream:
                return dialect.stream(replace(reply, text="".join(pieces)), pieces)
            whole = json.dumps(dialect.whole(reply)).encode()
            return Stream(whole[:1], whole[1:], "application/json")

        stream = so_far()
        response = web.StreamResponse(headers={"Content-Type": stream.content_type})
        await response.prepare(http)
        await response.write(stream.head)
        exchange.begun = True
        self._journal.wake()
        released = [asyncio.wrap_future(exchange.hold)] if exchange.hold else []
        while released and not (await asyncio.wait(released, timeout=TRICKLE_SECONDS))[0]:
            # Some agents look for a cancel only between chunks, and cut off a model that repeats.
            if reply.text:
                pieces.append(f" {secrets.token_hex(3)}")
                written, stream = len(stream.head), so_far()
                await response.write(stream.head[written:])
        if reply.cut and http.transport:
            http.transport.close()
        else:
            await response.write_eof(stream.tail)
        return response

    def _serve(self, http: web.Request, dialect: Dialect) -> web.Response:
        self._journal.add(Kind.MODEL_REQUEST, request=0, path=http.path, method=http.method)
        if dialect.is_for(dialect.COUNT):
            return web.json_response(dialect.count(self._provider.count(dialect.parse())))
        return web.json_response(dialect.store())

    def _housekeeping(self, http: web.Request) -> web.Response:
        """What agents ask beside completions. Anything else is noted, for the diagnosis."""
        self._journal.add(Kind.MODEL_REQUEST, request=0, path=http.path, method=http.method)
        if http.path.endswith("/models"):
            return web.json_response({"object": "list", "data": [], "models": []})
        shown = self._provider.stored.get(SHOWN + http.path.rpartition("/")[2])
        if shown and http.method == "GET":
            return web.json_response(shown)
        if "Upgrade" in http.headers:  # on this status, clients go over to HTTP at once
            return web.Response(status=426)
        if http.method != "HEAD":
            self.unknown_paths.append(f"{http.method} {http.path}")
        return web.json_response({"error": {"message": "no such path"}}, status=404)


def _without_secrets(headers: Mapping[str, str]) -> dict[str, str]:
    lowered = {name.lower(): value for name, value in headers.items()}
    return {name: lowered[name] for name in lowered if not _SECRET_HEADER.search(name)}
