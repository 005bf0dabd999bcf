"""It keeps other processes out of an open session."""

import fcntl
import os

from capdrill.fakes.engine.personality import Failure
from capdrill.fakes.engine.store import FakeStore, file_name

SHOWS = {"restore.authority": "refused"}
SHOWS_ON = {"cli": SHOWS}

# The conversations that this process has locked until it ends.
_held = set()


class SecondClientRefused(FakeStore):
    def attach(self, conversation):
        if conversation.id not in _held:
            path = self.fake.folder / f"{file_name(conversation.id)}.lock"
            lock = os.open(path, os.O_CREAT | os.O_RDWR)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(lock)
                raise Failure(f"Session {conversation.id} is open in another process") from None
            _held.add(conversation.id)
        super().attach(conversation)
