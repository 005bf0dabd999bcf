"""Conversations on disk, and how a later process or a second one gets them back."""

import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from capdrill.fakes.engine.conversation import FakeConversation
from capdrill.fakes.engine.defects import Overridable
from capdrill.fakes.engine.personality import Failure, Json, Personality, write_json

FORMAT_VERSION = 1


class FakeStore(Overridable):
    def __init__(self, fake: Personality, read_only: bool = False) -> None:
        self.fake = fake
        self._read_only = read_only
        # How many messages each open conversation had on disk when this process last looked.
        self._seen: dict[FakeConversation, int] = {}

    # The files

    def folders(self, cwd: str) -> list[Path]:
        """A conversation must be in each of these to count as stored."""
        return [self.fake.folder / "sessions"]

    def save(self, conversation: FakeConversation) -> None:
        if self._read_only:
            return
        origin = {"version": self.fake.version, "folder": str(self.fake.folder)}
        record = {"format_version": FORMAT_VERSION, **origin, "conversation": vars(conversation)}
        for folder in self.folders(conversation.cwd):
            path = folder / file_name(conversation.id)
            write_json(path, record)
            # The file system's own clock is too coarse to tell which of two is the latest.
            os.utime(path, ns=(time.time_ns(),) * 2)

    def can_read(self, record: Json) -> bool:
        return bool(record["format_version"] == FORMAT_VERSION)

    def find(self, identifier: str, cwd: str) -> FakeConversation | None:
        return self._read(file_name(identifier), cwd)

    def newest_first(self, cwd: str) -> Iterator[FakeConversation]:
        paths = self.folders(cwd)[0].glob("*.json")
        for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True):
            if found := self._read(path.name, cwd):
                yield found

    def listed(self, only_in: str | None = None) -> list[FakeConversation]:
        everywhere = self.newest_first(os.path.realpath("."))
        return [each for each in everywhere if not only_in or each.cwd == only_in]

    def latest(self, cwd: str, anywhere: bool) -> FakeConversation | None:
        return next((each for each in self.newest_first(cwd) if anywhere or each.cwd == cwd), None)

    def _read(self, name: str, cwd: str) -> FakeConversation | None:
        paths = [folder / name for folder in self.folders(cwd)]
        if not all(path.exists() for path in paths):
            return None
        record = json.loads(paths[0].read_bytes())
        if not self.can_read(record):
            return None
        conversation = FakeConversation(self.fake, cwd)
        vars(conversation).update(record["conversation"])
        return conversation

    # Going on with a conversation

    def reopen(self, identifier: str, cwd: str) -> FakeConversation:
        found = self.find(identifier, cwd)
        return self.restore(found, cwd) if found else self.on_unknown_id(identifier, cwd)

    def on_unknown_id(self, identifier: str, cwd: str) -> FakeConversation:
        raise Failure(f"No conversation found with session ID: {identifier}")

    def reopen_latest(self, cwd: str, anywhere: bool) -> FakeConversation:
        found = self.latest(cwd, anywhere)
        return self.restore(found, cwd) if found else self.on_no_latest(cwd)

    def on_no_latest(self, cwd: str) -> FakeConversation:
        raise Failure("No conversation found to continue in this directory")

    def open_as(self, identifier: str, cwd: str) -> FakeConversation:
        """The conversation for an id that the caller chose."""
        found = self.find(identifier, cwd)
        if found and found.cwd == cwd:
            return self.on_id_in_use(found, cwd)
        return FakeConversation(self.fake, cwd, identifier)

    def on_id_in_use(self, conversation: FakeConversation, cwd: str) -> FakeConversation:
        return self.restore(conversation, cwd)

    def restore(self, conversation: FakeConversation, cwd: str) -> FakeConversation:
        """Make a stored conversation fit to go on with."""
        conversation.cwd = cwd
        if conversation.mode not in self.fake.modes:
            conversation.mode = self.fake.default_mode()
        self.close_open_calls(conversation)
        return conversation

    def close_open_calls(self, conversation: FakeConversation) -> None:
        for call in conversation.open_calls():
            conversation.answer(call["id"], "Interrupted. It may or may not have taken effect.")

    def fork(self, parent: FakeConversation) -> FakeConversation:
        clone = FakeConversation(self.fake, parent.cwd)
        vars(clone).update(vars(parent), id=clone.id, messages=list(parent.messages))
        return clone

    # Sharing a conversation with other processes

    def attach(self, conversation: FakeConversation) -> None:
        """Begin to work on a conversation, which others may add to from now on."""
        stored = self.find(conversation.id, conversation.cwd)
        self._seen.setdefault(conversation, len(stored.messages) if stored else 0)

    def caught_up(self, conversation: FakeConversation) -> FakeConversation:
        """The conversation with the turns that others have added between two of ours."""
        stored = self.find(conversation.id, conversation.cwd)
        if stored and len(stored.messages) > self._seen.get(conversation, 0):
            return stored
        return conversation

    def add_concurrent_turns(self, conversation: FakeConversation) -> None:
        """Take in the turns that others have added while ours ran."""
        if stored := self.find(conversation.id, conversation.cwd):
            conversation.messages += [m for m in stored.messages if m not in conversation.messages]
        self._seen[conversation] = len(conversation.messages)

    def save_finished_turn(self, conversation: FakeConversation) -> None:
        self.add_concurrent_turns(conversation)
        self.save(conversation)


def file_name(identifier: str) -> str:
    """An id comes from the caller, so it must not be able to name another path."""
    return re.sub(r"[^\w-]", lambda match: f"%{ord(match[0]):x}", identifier)[:80] + ".json"
