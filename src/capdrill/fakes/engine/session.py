"""An open session of a server: one turn at a time, and what becomes of input meanwhile."""

import threading
from abc import ABC, abstractmethod

from capdrill.fakes.engine.calls import CallRecord
from capdrill.fakes.engine.conversation import Content, FakeConversation
from capdrill.fakes.engine.defects import Overridable
from capdrill.fakes.engine.store import FakeStore
from capdrill.fakes.engine.turn import Audience, FakeTurn


class ClientPrompt(Audience, ABC):
    """One input, as a protocol shows it. It begins a turn or joins one, and ends with that."""

    content: Content

    def began(self) -> None: ...
    def joined(self) -> None: ...
    @abstractmethod
    def end(self, reason: str) -> None: ...
    @abstractmethod
    def fail(self, message: str) -> None: ...


class FakeSession(Overridable):
    def __init__(self, store: FakeStore, conversation: FakeConversation, argv: list[str]) -> None:
        self.conversation = conversation
        self.lock = threading.Condition()
        self.turn: FakeTurn | None = None
        # The prompt that began the running turn, then those that joined it.
        self.running: list[ClientPrompt] = []
        self.queue: list[ClientPrompt] = []
        self._store = store
        self._argv = argv

    def prompt(self, prompt: ClientPrompt) -> None:
        with self.lock:
            if self.turn:
                self.on_second_prompt(prompt, self.turn)
            else:
                self._start(prompt)

    def on_second_prompt(self, prompt: ClientPrompt, turn: FakeTurn) -> None:
        self.queue.append(prompt)

    def steer(self, prompt: ClientPrompt) -> bool:
        """True if the input joined a running turn; otherwise it gets a turn of its own."""
        with self.lock:
            if not self.turn:
                self._start(prompt)
            elif self.join(prompt, self.turn):
                return True
            else:
                self.queue.append(prompt)
            return False

    def join(self, prompt: ClientPrompt, turn: FakeTurn) -> bool:
        if not turn.join(prompt.content):
            return False
        prompt.joined()
        self.running.append(prompt)
        return True

    def on_cancel(self) -> None:
        self.stop()

    def stop(self) -> None:
        with self.lock:
            while self.queue:
                self.queue.pop().end("cancelled")
            if self.turn:
                self.turn.cancel()

    def wait_until_idle(self) -> None:
        with self.lock:
            self.lock.wait_for(lambda: not self.turn)

    def answer(self, prompt: ClientPrompt, turn: FakeTurn, error: str | None) -> None:
        """Tell the client how the turn that had this prompt has ended."""
        if error:
            prompt.fail(error)
        else:
            prompt.end(turn.stop_reason())

    def _start(self, prompt: ClientPrompt) -> None:
        self.conversation = self._store.caught_up(self.conversation)
        prompt.began()
        self.turn = FakeTurn(self._store, self.conversation, prompt)
        self.running = [prompt]
        threading.Thread(target=self._run, args=[self.turn, prompt], daemon=True).start()

    def _run(self, turn: FakeTurn, prompt: ClientPrompt) -> None:
        record = CallRecord(turn.fake, "turn", self._argv)
        record.note_prompt(prompt.content)
        record.note_conversation(self.conversation)
        error = None
        try:
            turn.run(prompt.content)
        except Exception as failure:  # Whatever went wrong, the client must get an answer.
            error = str(failure)
        record.note(reply=turn.reply, error=error)
        with self.lock:
            self.turn = None
            # The input that began the turn ends last.
            for each in reversed(self.running):
                self.answer(each, turn, error)
            if self.queue:
                self._start(self.queue.pop(0))
            self.lock.notify_all()
