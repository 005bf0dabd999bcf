"""An open session: one turn at a time, and what becomes of input that arrives meanwhile."""

import threading
from abc import ABC, abstractmethod
from contextlib import nullcontext

from capdrill.fakes.engine.audience import Audience
from capdrill.fakes.engine.calls import CallRecord
from capdrill.fakes.engine.conversation import Content, Conversation
from capdrill.fakes.engine.personality import Json, Personality
from capdrill.fakes.engine.store import Store
from capdrill.fakes.engine.turn import Turn

_ONE_TURN = threading.Lock()


class Exchange(Audience, ABC):
    """One input, as a protocol shows it. It begins a turn or joins one, and ends with that."""

    content: Content

    def began(self) -> None: ...
    def joined(self) -> None: ...
    @abstractmethod
    def end(self, reason: str, meta: Json = None) -> None: ...
    @abstractmethod
    def fail(self, message: str) -> None: ...


class Session:
    def __init__(
        self, fake: Personality, store: Store, conversation: Conversation, argv: list[str]
    ) -> None:
        self.conversation = conversation
        self._fake = fake
        self._store = store
        self._argv = argv
        self._lock = threading.Condition()
        self._turn: Turn | None = None
        # The prompt that began the running turn, then those that joined it.
        self._running: list[Exchange] = []
        self._queue: list[Exchange] = []
        self._stored = self._stored_length()

    def prompt(self, exchange: Exchange) -> None:
        fake = self._fake
        with self._lock:
            if not self._turn:
                self._start(exchange)
            elif fake.has("second-prompt-refused"):
                exchange.fail("A turn is already running")
            elif fake.has("second-prompt-lost"):
                exchange.joined()
                self._running.append(exchange)
            elif fake.has("second-prompt-injected"):
                self.steer(exchange)
            else:
                if fake.has("second-prompt-replaces"):
                    self._turn.cancel()
                if fake.has("second-prompt-doubled"):
                    self._turn.join(exchange.content)
                self._queue.append(exchange)

    def steer(self, exchange: Exchange) -> bool:
        """True if the input joined a running turn; otherwise it gets a turn of its own."""
        with self._lock:
            if not self._turn:
                self._start(exchange)
            elif not self._fake.has("steering-queues") and self._turn.join(exchange.content):
                exchange.joined()
                self._running.append(exchange)
                return True
            else:
                self._queue.append(exchange)
            return False

    def cancel(self) -> None:
        with self._lock:
            if self._fake.has("ignores-cancel"):
                return
            if self._fake.has("acts-after-cancel"):
                for exchange in self._running:
                    exchange.end("cancelled")
            else:
                self.stop()

    def stop(self) -> None:
        with self._lock:
            while self._queue:
                self._queue.pop().end("cancelled")
            if self._turn:
                self._turn.cancel()

    def abandon(self) -> None:
        """Its running turn is never answered."""
        with self._lock:
            self._running = []
            self.stop()

    def wait_until_idle(self) -> None:
        with self._lock:
            self._lock.wait_for(lambda: not self._turn)

    def _start(self, exchange: Exchange) -> None:
        self._catch_up()
        exchange.began()
        self._turn = Turn(self._fake, self._store, self.conversation, exchange)
        self._running = [exchange]
        threading.Thread(target=self._run, args=[self._turn, exchange], daemon=True).start()

    def _run(self, turn: Turn, exchange: Exchange) -> None:
        record = CallRecord(self._fake, "turn", self._argv)
        record.note(surface=self._fake.surface)
        record.note_prompt(exchange.content)
        record.note_conversation(self.conversation)
        error = None
        try:
            with _ONE_TURN if self._fake.has("one-turn-at-a-time") else nullcontext():
                turn.run(exchange.content)
        except Exception as failure:  # Whatever went wrong, the client must get an answer.
            error = str(failure)
        record.note(reply=turn.reply, error=error)
        cancelled = turn.cancelled and not self._fake.has("cancel-ends-normally")
        meta = {"threadId": self.conversation.id} if self._fake.has("id-in-stop-result") else None
        with self._lock:
            self._turn, self._stored = None, len(self.conversation.messages)
            # The input that began the turn ends last.
            for each in reversed(self._running):
                if turn.passed_over(each.content):
                    self._queue.insert(0, each)
                elif error:
                    each.fail(error)
                else:
                    each.end("cancelled" if cancelled else "end_turn", meta)
            if self._queue:
                self._start(self._queue.pop(0))
            self._lock.notify_all()

    def _catch_up(self) -> None:
        """Take in the turns that another process has added since this one last looked."""
        stored = self._store.find(self.conversation.id, self.conversation.cwd)
        grown = stored and len(stored.messages) > self._stored
        if stored and grown and not self._fake.has("second-client-diverges"):
            self.conversation = stored

    def _stored_length(self) -> int:
        stored = self._store.find(self.conversation.id, self.conversation.cwd)
        return len(stored.messages) if stored else 0
