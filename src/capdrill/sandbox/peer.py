"""JSON-RPC over a process's stdio. It repairs nothing and hides nothing: both would be evidence."""

import itertools
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass

from capdrill.core import jsonlines
from capdrill.core.errors import CannotStart, Inconclusive
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.untrusted import one_line
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.process import Command, Process
from capdrill.sandbox.sandbox import Sandbox

METHOD_NOT_FOUND = -32601
INTERNAL_ERROR = -32603
NO_SUCH_PROGRAM = 127


@dataclass
class Request:
    """A request that was sent. `answer` is the event of its response, once that has come."""

    method: str
    on_answer: Callable[["Request"], object] | None = None
    answer: Event | None = None

    @property
    def result(self) -> Json:
        return dig(self.answer and self.answer.data["message"], "result")

    @property
    def error(self) -> Json:
        return dig(self.answer and self.answer.data["message"], "error")

    @property
    def succeeded(self) -> bool:
        return self.answer is not None and self.error is None

    @property
    def complaint(self) -> str:
        if self.answer is None:
            return f"{self.method} got no answer"
        detail = f" {json.dumps(data)}" if (data := dig(self.error, "data")) else ""
        return one_line(f"{self.method}: {dig(self.error, 'message') or self.error}{detail}", 300)


class Peer:
    """`on_message` gets each request and notification, and must see that a request is answered.

    A `bare` protocol leaves out the key "jsonrpc".
    """

    def __init__(
        self,
        sandbox: Sandbox,
        journal: Journal,
        command: Command,
        on_message: Callable[[dict[str, Json], Event], None],
        bare: bool = False,
    ) -> None:
        self._version = {} if bare else {"jsonrpc": "2.0"}
        self._name, self._journal, self._on_message = command.name, journal, on_message
        self._ids = itertools.count(1)
        self._calls: dict[int, Request] = {}
        self._stray_line = ""
        self._started = threading.Event()
        self.process = Process(sandbox, journal, command, self._receive)
        self._started.set()

    def begin(
        self, method: str, params: Json, on_answer: Callable[[Request], object] | None = None
    ) -> Request:
        call = self._calls[number := next(self._ids)] = Request(method, on_answer)
        self._send({"id": number, "method": method, "params": params})
        return call

    def request(self, method: str, params: Json, patience: float) -> Request:
        """The call, answered or not. A process that ends first is inconclusive."""
        call = self.begin(method, params)
        self.wait(method, lambda: call.answer, patience)
        return call

    def wait(self, method: str, answered: Callable[[], object], patience: float) -> None:
        self._journal.wait(lambda: answered() or self.process.ended, patience)
        if self.process.ended and not answered():
            failure = CannotStart if self.process.status == NO_SUCH_PROGRAM else Inconclusive
            raise failure(f"during {method}, {self.last_words()}")

    def last_words(self) -> str:
        """A program that never became a server may have said why on stdout."""
        printed = f"; it printed: {one_line(self._stray_line)}" if self._stray_line else ""
        return self.process.last_words() + printed

    def notify(self, method: str, params: Json) -> None:
        self._send({"method": method, "params": params})

    def respond(self, request: dict[str, Json], result: Json) -> None:
        self._send({"id": request["id"], "result": result})

    def refuse(self, request: dict[str, Json], code: int, message: str) -> None:
        self._send({"id": request["id"], "error": {"code": code, "message": message}})

    def _send(self, message: dict[str, Json]) -> None:
        message = self._version | message
        self._journal.add(Kind.TO_AGENT, process=self._name, message=message)
        self._started.wait()
        self.process.write(json.dumps(message).encode() + b"\n")

    def _receive(self, line: str) -> None:
        parsed = jsonlines.parse(line)
        batch = objects(parsed if isinstance(parsed, list) else [parsed])
        messages = [message for message in batch if _is_rpc(message, bare=not self._version)]
        if not messages and line.strip():
            self._stray_line = line[:4000]
            self._journal.add(Kind.STDOUT, process=self._name, text=self._stray_line)
        for message in messages:
            event = self._journal.add(Kind.FROM_AGENT, process=self._name, message=message)
            if "method" in message:
                self._on_message(message, event)
            elif type(message["id"]) is int and (call := self._calls.pop(message["id"], None)):
                call.answer = event
                if call.on_answer:
                    call.on_answer(call)
            self._journal.wake()


def _is_rpc(message: dict[str, Json], bare: bool) -> bool:
    if "method" in message:
        return isinstance(message["method"], str) and (bare or "jsonrpc" in message)
    return "id" in message and ("result" in message or "error" in message)
