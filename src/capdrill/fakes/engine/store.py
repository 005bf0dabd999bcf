"""Conversations on disk, and all that can go wrong between one process and the next."""

import fcntl
import json
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from capdrill.fakes.engine.conversation import Conversation
from capdrill.fakes.engine.personality import UUID, Failure, Personality, write_json

LATE_SECONDS = 0.25


class Store:
    def __init__(self, fake: Personality, read_only: bool = False) -> None:
        self._fake, self._read_only = fake, read_only
        self._locks: dict[str, int] = {}

    def save(self, conversation: Conversation) -> None:
        if self._read_only:
            return
        origin = {"version": self._fake.version, "folder": str(self._fake.folder)}
        for folder in self._folders(conversation.cwd):
            path = folder / _file_name(conversation.id)
            write_json(path, {"format_version": 1, **origin, "conversation": vars(conversation)})
            # The file system's own clock is too coarse to tell which of two is the latest.
            os.utime(path, ns=(time.time_ns(),) * 2)

    def save_finished_turn(self, conversation: Conversation) -> None:
        stored = self.find(conversation.id, conversation.cwd)
        if stored and not self._fake.has("second-client-diverges"):
            # Another process may have taken a turn while this one ran.
            conversation.messages += [m for m in stored.messages if m not in conversation.messages]
        if self._fake.has("writes-late"):
            # Not a daemon thread, so a clean exit waits for it.
            timer = threading.Timer(LATE_SECONDS, self.save, [conversation])
            timer.daemon = False
            timer.start()
        else:
            self.save(conversation)

    def find(self, identifier: str, cwd: str) -> Conversation | None:
        return self._read(self._folders(cwd)[0] / _file_name(identifier), cwd)

    def newest_first(self, cwd: str) -> Iterator[Conversation]:
        paths = self._folders(cwd)[0].glob("*.json")
        for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True):
            if found := self._read(path, cwd):
                yield found

    def listed(self, only_in: str | None = None) -> list[Conversation]:
        here = os.path.realpath(".")
        only_in = only_in or (here if self._fake.has("lists-only-here") else None)
        return [each for each in self.newest_first(here) if only_in in (None, each.cwd)]

    def latest(self, cwd: str, anywhere: bool) -> Conversation | None:
        return next((each for each in self.newest_first(cwd) if anywhere or each.cwd == cwd), None)

    def reopen(self, identifier: str, cwd: str) -> Conversation:
        """The conversation that a caller asks for by its id."""
        fake = self._fake
        if fake.has("resumes-latest"):
            found = self.latest(cwd, anywhere=True)
        else:
            found = self.find(identifier, cwd)
        if found:
            return self.restore(found, cwd)
        lenient = "unknown-id-fresh" if UUID.fullmatch(identifier) else "foreign-id-fresh"
        if fake.has(lenient) or fake.has("silently-fresh"):
            return Conversation(fake, cwd)
        if fake.has("wrong-id-nothing"):
            sys.exit(0)
        raise Failure(f"No conversation found with session ID: {identifier}")

    def restore(self, conversation: Conversation, cwd: str) -> Conversation:
        """Make a stored conversation fit to go on with."""
        fake = self._fake
        if fake.has("silently-fresh"):
            return Conversation(fake, cwd)
        if not fake.has("resumes-in-session-cwd"):
            conversation.cwd = cwd
        if fake.has("resets-model"):
            conversation.model = fake.default_model
        if fake.has("resets-mode") or conversation.mode not in fake.modes:
            conversation.mode = fake.default_mode
        if fake.has("undoes-compaction"):
            conversation.summary, conversation.summarised = "", 0
        messages = conversation.messages
        if messages and messages[-1]["role"] == "user":
            if fake.has("loses-input"):
                messages.pop()
            elif fake.has("doubles-input"):
                messages.append(messages[-1])
        if not any(map(fake.has, ("reruns-tool", "resume-approves", "leaves-call-open"))):
            for call in conversation.open_calls():
                conversation.answer(call, "Interrupted. It may or may not have taken effect.")
        return conversation

    def hold(self, identifier: str) -> None:
        """An agent that allows one client keeps other processes out until this one ends."""
        if identifier in self._locks or not self._fake.has("second-client-refused"):
            return
        path = self._fake.folder / f"{_file_name(identifier)}.lock"
        lock = os.open(path, os.O_CREAT | os.O_RDWR)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            raise Failure(f"Session {identifier} is open in another process") from None
        self._locks[identifier] = lock

    def _folders(self, cwd: str) -> list[Path]:
        """A conversation must be in each of these to count as stored."""
        home, workspace = self._fake.folder / "sessions", Path(cwd, ".fake-sessions")
        if self._fake.has("state-in-workspace"):
            return [workspace]
        return [home, workspace] if self._fake.has("state-in-both") else [home]

    def _read(self, path: Path, cwd: str) -> Conversation | None:
        fake = self._fake
        if not all((folder / path.name).exists() for folder in self._folders(cwd)):
            return None
        record = json.loads(path.read_bytes())
        if fake.has("upgrade-loses-sessions") and record["version"] != fake.version:
            return None
        if fake.has("bound-to-home") and record["folder"] != str(fake.folder):
            return None
        conversation = Conversation(fake, cwd)
        vars(conversation).update(record["conversation"])
        return conversation


def _file_name(identifier: str) -> str:
    """An id comes from the caller, so it must not be able to name another path."""
    return re.sub(r"[^\w-]", lambda match: f"%{ord(match[0]):x}", identifier)[:80] + ".json"
