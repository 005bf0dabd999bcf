"""The one history that every part of a drill writes to, and the waits on it."""

import json
import threading
import time
from collections.abc import Callable

from capdrill.core import limits
from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json


class Journal:
    """Safe from any thread. Whoever changes what a wait looks at adds an event or calls wake()."""

    def __init__(self, is_busy: Callable[[], bool] = lambda: False) -> None:
        self.events: list[Event] = []
        self._is_busy = is_busy
        self._changed = threading.Condition()
        self._began = time.monotonic()
        self._bytes = self._calls = 0
        self._fault: str | None = None
        # The idle seconds that all waits have counted.
        self.idle = 0.0

    def add(self, kind: Kind, **data: Json) -> Event:
        size = len(json.dumps(data))
        with self._changed:
            event = Event(len(self.events) + 1, time.monotonic() - self._began, kind, data)
            self._bytes += size
            most = limits.EVENTS + self._calls * limits.EVENTS_FOR_CALL
            most_bytes = limits.EVIDENCE_BYTES + self._calls * limits.EVIDENCE_BYTES_FOR_CALL
            if event.seq > most:
                self.fail(f"the agent flooded the drill with more than {most} messages")
            elif self._bytes > most_bytes:
                size = most_bytes // limits.MIB
                self.fail(f"the agent flooded the drill with more than {size} MiB of evidence")
            else:
                self.events.append(event)
            self._changed.notify_all()
        return event

    def make_room_for_call(self) -> None:
        """What a drill asks for is no flood, however many commands the user brings."""
        self._calls += 1

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def fail(self, reason: str) -> None:
        """Nothing after this can be trusted: every wait gives up with the first such reason."""
        self._fault = self._fault or reason
        self.wake()

    @property
    def failed(self) -> bool:
        return self._fault is not None

    def check(self) -> None:
        if self._fault:
            raise Inconclusive(self._fault)

    def wait(self, happened: Callable[[], object], patience: float) -> bool:
        """Wait for something; False once the agent has sat idle for `patience` seconds.

        Time in which the agent runs, or waits for a core, does not count. So a slow or crowded
        machine makes a drill take longer, and never turns its answer into "no".
        """
        interval = min(max(patience / 10, 0.02), 0.1)
        began, idle = time.monotonic(), 0.0
        next_look, seen = began + interval, len(self.events)
        while True:
            with self._changed:
                self.check()
                if happened():
                    return True
                if idle >= patience:
                    return False
                self._changed.wait(max(next_look - time.monotonic(), 0))
            if (now := time.monotonic()) >= next_look:
                # An agent that waits for us to read its output looks idle, and is not.
                if len(self.events) == seen and not self._is_busy():
                    idle, self.idle = idle + interval, self.idle + interval
                next_look, seen = now + interval, len(self.events)
                if now - began > limits.BUSY_SECONDS + patience:
                    raise Inconclusive(f"the agent stayed busy for {limits.BUSY_SECONDS} s")
