"""Turns the bytes that cross the tap into events, and notes the workspace at each turn."""

import json
import threading
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from capdrill.core.history import Kind
from capdrill.core.jsondata import Json, dig, objects
from capdrill.restore.protocols import Translator
from capdrill.restore.session_log import MAX_RECORD, LogWriter
from capdrill.sandbox.git_state import workspace_state

KEPT_TEXT = 2000


class Recorder:
    def __init__(self, log: LogWriter, ignore: Collection[Path], argv: Sequence[str] = ()) -> None:
        self._translate, self._translating = Translator({"argv": [*argv]}), threading.Lock()
        self._log = log
        self._ignore = ignore
        self._unended = {Kind.TO_AGENT: bytearray(), Kind.FROM_AGENT: bytearray()}
        self._requests: dict[str, dict[str, Json]] = {}
        self._folders: dict[str, Path] = {}
        self._running: set[str] = set()
        # Sessions whose workspace is still to be read, each with the time of its turn's end.
        self._due: dict[str, int | None] = {}
        self._reading = False
        self._changed = threading.Condition()

    def feed(self, direction: Kind, chunk: bytes) -> None:
        """Record each line that this chunk ends."""
        line = self._unended[direction]
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            line += end
            self._record(direction, line)
            line.clear()
        if len(line) <= MAX_RECORD:
            line += rest

    def read_workspaces(self) -> None:
        """The body of a thread: git takes far longer than a message may wait."""
        while True:
            with self._changed:
                self._reading = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._due)
                session = next(iter(self._due))
                since_ns, self._reading = self._due.pop(session), True
            folder = self._folders.get(session, Path()).absolute()
            state = workspace_state(folder, ignore=self._ignore, since_ns=since_ns)
            self._log.append(Kind.WORKSPACE, session=session, path=str(folder), **state)

    def finish(self, timeout: float) -> None:
        for direction, line in self._unended.items():
            self._record(direction, line)
        with self._changed:
            self._changed.wait_for(lambda: not self._due and not self._reading, timeout)

    def _record(self, direction: Kind, line: bytearray) -> None:
        if len(line) > MAX_RECORD:
            self._log.append(Kind.GAP, reason="a message was too long to record")
            return
        try:
            message = json.loads(line.decode(errors="replace"))
            self._log.append(direction, message=message)
        except (RecursionError, ValueError):
            if text := line.strip()[:KEPT_TEXT].decode(errors="replace"):
                kind = Kind.KEYS if direction is Kind.TO_AGENT else Kind.STDOUT
                self._log.append(kind, text=text, cut=len(line) > KEPT_TEXT)
            return
        with self._translating:
            for kind, said in self._translate(direction, message):
                follow = self._follow_client if kind is Kind.TO_AGENT else self._follow_agent
                for part in objects(said if isinstance(said, list) else [said]):
                    follow(part)

    def _follow_client(self, message: dict[str, Json]) -> None:
        if "method" not in message:
            return
        session, cwd = dig(message, "params", "sessionId"), dig(message, "params", "cwd")
        if message["method"] == "session/prompt":
            self._requests[ascii(message.get("id"))] = {"session": session}
            self._note_workspace(session, None)
        elif message["method"] in ("session/new", "session/fork"):
            self._requests[ascii(message.get("id"))] = {"cwd": cwd}
        elif message["method"] in ("session/load", "session/resume"):
            self._note_folder(session, cwd)

    def _follow_agent(self, message: dict[str, Json]) -> None:
        if "method" not in message:
            request = self._requests.pop(ascii(message.get("id")), {})
            self._note_folder(dig(message, "result", "sessionId"), request.get("cwd"))
            if dig(message, "result", "stopReason"):
                self._note_workspace(request.get("session"), time.time_ns())
        elif dig(message, "params", "update", "sessionUpdate") == "state_update":
            session = str(dig(message, "params", "sessionId"))
            if dig(message, "params", "update", "state") != "idle":
                self._running.add(session)
            elif session in self._running:
                self._running.remove(session)
                self._note_workspace(session, time.time_ns())

    def _note_folder(self, session: Json, cwd: Json) -> None:
        if isinstance(session, str) and isinstance(cwd, str):
            self._folders[session] = Path(cwd)

    def _note_workspace(self, session: Json, turn_ended_ns: int | None) -> None:
        if isinstance(session, str):
            with self._changed:
                self._due[session] = turn_ended_ns
                self._changed.notify_all()
