"""JSON-RPC 2.0 in lines, on stdin and stdout."""

import json
import sys
import threading
from collections.abc import Callable, Iterator
from itertools import count
from queue import SimpleQueue

from capdrill.fakes.engine.personality import Json, Personality

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
AUTH_REQUIRED = -32000


class RpcError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Peer:
    def __init__(self, fake: Personality, bare: bool = False) -> None:
        self._fake, self._version = fake, {} if bare else {"jsonrpc": "2.0"}
        self._writing = threading.Lock()
        self._numbers = count(1)
        self._waiting: dict[int, tuple[Json, SimpleQueue[Json]]] = {}

    def incoming(self) -> Iterator[dict[str, Json]]:
        """Requests and notifications, until stdin ends. Answers go to whoever asked."""
        for line in filter(bytes.strip, sys.stdin.buffer):
            try:
                message = dict(json.loads(line))
            except (ValueError, TypeError):
                self.refuse(None, RpcError(PARSE_ERROR, "Parse error"))
                continue
            if "method" in message:
                yield message
            elif waiting := self._waiting.pop(message.get("id", 0), None):
                waiting[1].put(message.get("result"))

    def ask(self, method: str, params: Json) -> Json:
        """The client's result, or None for an error."""
        number = next(self._numbers)
        waiter: SimpleQueue[Json] = SimpleQueue()
        self._waiting[number] = params, waiter
        self._send(id=number, method=method, params=params)
        return waiter.get()

    def withdraw(self, is_about: Callable[[Json], bool]) -> None:
        """Stop waiting for the answers to some questions."""
        for number, (params, _) in list(self._waiting.items()):
            if is_about(params) and (waiting := self._waiting.pop(number, None)):
                waiting[1].put(None)

    def notify(self, method: str, params: Json) -> None:
        self._send(method=method, params=params)

    def answer(self, request: Json, result: Json) -> None:
        self._send(id=request, result=result)

    def refuse(self, request: Json, error: RpcError) -> None:
        self._send(id=request, error={"code": error.code, "message": str(error)})

    def _send(self, **fields: Json) -> None:
        message = self._fake.filtered("to_client", self._version | fields)
        with self._writing:
            print(json.dumps(message), flush=True)
