"""An agent's HTTP server in a sandbox: starting it, calling it, and reading its events."""

import itertools
import json
import re
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPResponse

from capdrill.core import jsonlines, limits
from capdrill.core.errors import CannotStart, Inconclusive
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json, dig
from capdrill.core.untrusted import one_line
from capdrill.sandbox.peer import NO_SUCH_PROGRAM
from capdrill.sandbox.process import Command, Process
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.session import quoted

_ADDRESS = re.compile(r"http://(?:127\.0\.0\.1|localhost|0\.0\.0\.0):(\d{1,5})\b")


@dataclass(frozen=True)
class Response:
    route: str
    # 0: the connection broke.
    status: int
    # The JSON, or else the text.
    body: Json
    event: int | None = None

    @property
    def misunderstood(self) -> bool:
        """A route that does not exist gets the web page, with 200."""
        is_page = isinstance(self.body, str) and bool(self.body)
        return self.status in (400, 401, 403, 405, 415, 422) or is_page

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300 and not self.misunderstood

    @property
    def complaint(self) -> str:
        how = f"HTTP {self.status}" if self.status else "the connection broke:"
        return f"{self.route}: {how} {quoted(self.body)}"


class Server:
    def __init__(self, context: LaunchContext, command: Command, login: str) -> None:
        self._context, self._name, self._printed = context, command.name, ""
        self._numbers = itertools.count(1)
        self._headers = {"Content-Type": "application/json"}
        if login:
            self._headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        self.process = Process(context.sandbox, context.journal, command, self._on_line)

    def await_address(self) -> None:
        def address() -> re.Match[str] | None:
            return _ADDRESS.search(self._printed + self.process.stderr)

        self._wait("its start", address)
        found = address()
        assert found
        self._port = int(found[1])

    def call(self, route: str, body: Json = None) -> Response:
        responses: list[Response] = []
        self.begin(route, body, responses.append)
        self._wait(route, lambda: responses)
        return responses[0]

    def begin(self, route: str, body: Json, then: Callable[[Response], object]) -> None:
        """`route` is like "POST /session". `then` is called on another thread."""
        number = next(self._numbers)
        self._note(Kind.TO_AGENT, {"http": route, "call": number, "body": body})

        def exchange() -> None:
            try:
                with self._open(route, body) as reply:
                    status, data = reply.status, reply.read(limits.LINE_BYTES)
            except (OSError, HTTPException, OverflowError) as error:
                then(Response(route, 0, {"error": repr(error)}))
                return
            parsed = jsonlines.parse(data)
            said = data[:300].decode(errors="replace") if parsed is None else parsed
            answer = {"http": f"{status} for {route}", "call": number, "body": said}
            then(Response(route, status, said, self._note(Kind.FROM_AGENT, answer).seq))

        self._in_background(exchange)

    def listen(self, route: str, on_event: Callable[[Json, Event], object]) -> None:
        """Returns once the stream has begun, so that no later event is missed."""
        first: list[Json] = []

        def read() -> None:
            with suppress(OSError, HTTPException, OverflowError), self._open(route, None) as stream:
                kind = stream.getheader("Content-Type", "")
                if "event-stream" not in kind:
                    first.append(f"HTTP {stream.status} with {kind or 'no content type'}")
                    return
                for message in _events_in(stream):
                    # A heartbeat would make an idle agent look active.
                    if dig(message, "type") != "server.heartbeat":
                        on_event(message, self._note(Kind.FROM_AGENT, message))
                    first[:] = [None]
            first.append("the stream ended")

        self._note(Kind.TO_AGENT, {"http": route})
        self._in_background(read)
        self._wait(route, lambda: first)
        if first[0]:
            raise Inconclusive(f"{route} gave no events: {one_line(first[0])}")

    @contextmanager
    def _open(self, route: str, body: Json) -> Iterator[HTTPResponse]:
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            connection.sock = self._context.sandbox.connect(self._port)
            method, path = route.split(" ", 1)
            data = None if body is None else json.dumps(body).encode()
            connection.request(method, path, data, self._headers)
            with connection.getresponse() as response:
                yield response

    def _in_background(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._context.journal.fail(f"capdrill could not follow the server: {error!r}")
            finally:
                self._context.journal.wake()

        threading.Thread(target=guarded, name=self._name, daemon=True).start()

    def _wait(self, what: str, happened: Callable[[], object]) -> None:
        context = self._context
        context.journal.wait(lambda: happened() or self.process.ended, context.patience)
        if not happened():
            failure = CannotStart if self.process.status == NO_SUCH_PROGRAM else Inconclusive
            printed = f"; it printed: {one_line(self._printed[-300:])}" if self._printed else ""
            raise failure(f"no answer during {what}: {self.process.last_words()}{printed}")

    def _note(self, kind: Kind, message: Json) -> Event:
        return self._context.journal.add(kind, process=self._name, message=message)

    def _on_line(self, line: str) -> None:
        self._printed = f"{self._printed[-4000:]}{line[:4000]}\n"
        self._context.journal.add(Kind.STDOUT, process=self._name, text=line[:4000])


def _events_in(stream: HTTPResponse) -> Iterator[Json]:
    data = b""
    while line := stream.readline(limits.LINE_BYTES):
        if line.startswith(b"data:") and len(data) < limits.LINE_BYTES:
            data += line[5:]
        elif data and not line.strip():
            yield jsonlines.parse(data) or data[:300].decode(errors="replace")
            data = b""
