"""The writes and commands that an agent asks its client to carry out. The client settles them."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

from capdrill.core.jsondata import Json, dig
from capdrill.restore.bounds import identity, keep, short
from capdrill.restore.session import RecordedSession

WRITING = ("fs/write_text_file", "terminal/create")
_STOPPING = ("terminal/kill", "terminal/release")


@dataclass(frozen=True)
class _Work:
    session: RecordedSession
    # Request ids may be used again, so they cannot tell one call from another.
    serial: int


class Services:
    """Whatever drops out of these tables can no longer be settled, and so stays UNKNOWN."""

    def __init__(self) -> None:
        self._serials = count()
        # By process and request id: the method, its work, and the terminal that it names.
        self._requests: dict[tuple[str, str], tuple[str, _Work, str]] = {}
        self._terminals: dict[tuple[str, RecordedSession, str], _Work] = {}

    def ask(
        self, process: str, session: RecordedSession | None, message: Mapping[str, Json]
    ) -> None:
        """Take in any request of the agent: the next answer with its id belongs to no other."""
        key = process, identity(message.get("id"))
        if "id" in message:
            self._requests.pop(key, None)
        if not session:
            return
        method, params = str(message.get("method"))[:100], message.get("params")
        terminal = identity(dig(params, "terminalId"))
        work = self._terminals.get((process, session, terminal))
        if method in WRITING:
            work = _Work(session, next(self._serials))
            session.report_call(process, _call(method, key[1], params), work.serial)
        if work:
            keep(self._requests, key, (method, work, terminal))

    def answer(self, process: str, message: Mapping[str, Json]) -> None:
        request = self._requests.pop((process, identity(message.get("id"))), None)
        if not request:
            return
        method, work, terminal = request
        result, status = message.get("result"), None
        if message.get("error") is not None:
            status = "failed" if method in WRITING else None
        elif method == "fs/write_text_file":
            status = "completed"
        elif method == "terminal/create":
            terminal = identity(dig(result, "terminalId"))
            keep(self._terminals, (process, work.session, terminal), work)
        elif status := _ending(method, result):
            key = process, work.session, terminal
            if self._terminals.get(key) is not work:
                return
            del self._terminals[key]
        if status:
            work.session.report_call(process, {"status": status}, work.serial)


def _call(method: str, request_id: str, params: Json) -> dict[str, Json]:
    if method == "fs/write_text_file":
        title = f"Write {short(dig(params, 'path'))}"
        return {"toolCallId": f"fs-{request_id}", "title": title, "kind": "edit"}
    arguments = dig(params, "args")
    words = [dig(params, "command"), *(arguments[:20] if isinstance(arguments, list) else ())]
    title = " ".join(["Run", *filter(None, map(short, words))])
    return {"toolCallId": f"terminal-{request_id}", "title": title, "kind": "execute"}


def _ending(method: str, result: Json) -> str | None:
    """The status of a terminal's command, if this answer shows that it no longer runs."""
    ended = dig(result, "exitStatus") if method == "terminal/output" else result
    code = dig(ended, "exitCode")
    if code is not None or dig(ended, "signal"):
        return "completed" if code == 0 else "failed"
    return "failed" if method in (*_STOPPING, "terminal/wait_for_exit") else None
