"""JSON lines that each have a `type`, to and from a process that holds one session."""

import json
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from capdrill.core import jsonlines
from capdrill.core.errors import CannotStart, Inconclusive, NotUnderstood
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json, dig
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.sandbox.peer import NO_SUCH_PROGRAM
from capdrill.sandbox.process import Process
from capdrill.surfaces.kit.session import Delivery, Driver, Refusal, RefusedSession, Session
from capdrill.surfaces.kit.usage_error import usage_complaint


class Channel:
    """`opening` has the flags that say which session, and `named` the id in them."""

    def __init__(
        self,
        driver: Driver,
        words: Sequence[str],
        cwd: Path,
        opening: Sequence[str],
        named: str,
        on_message: Callable[[dict[str, Json], Event], None],
        on_exit: Callable[[], None],
    ) -> None:
        self._context = context = driver.context
        self.named, self._on_message = named, on_message
        self._stray: list[str] = []
        self._started = threading.Event()
        values = {"id": named, "system_prompt": driver.system_text}
        command = context.command(words, cwd, values, session=opening, options=context.config.args)
        self.name = command.name
        self.process = Process(
            context.sandbox, context.journal, command, self._receive, lambda _: on_exit()
        )
        driver.processes.append(self.process)
        self._started.set()

    def send(self, **message: Json) -> None:
        self._started.wait()
        self._context.journal.add(Kind.TO_AGENT, process=self.name, message=message)
        self.process.write(json.dumps(message).encode() + b"\n")

    def wait(self, what: str, answered: Callable[[], object]) -> None:
        self._context.journal.wait(lambda: answered() or self.process.ended, self._context.patience)
        if answered():
            return
        if not self.process.ended:
            raise Inconclusive(f"{what} got no answer; {self.last_words()}")
        if self.process.status == NO_SUCH_PROGRAM:
            raise CannotStart(f"during {what}, {self.last_words()}")
        if said := usage_complaint("\n".join([self.process.stderr, *self._stray]), self.named):
            raise NotUnderstood(f"the agent rejected its command line: {one_line(said)}")
        failure = Refusal if self.refused else Inconclusive
        raise failure(f"during {what}, {self.last_words()}")

    @property
    def refused(self) -> bool:
        return bool(self.process.status) and not self.process.crashed

    def last_words(self) -> str:
        printed = f"; it printed: {one_line(self._stray[-1])}" if self._stray else ""
        return self.process.last_words() + printed

    def _receive(self, line: str) -> None:
        self._started.wait()
        journal, message = self._context.journal, jsonlines.parse(line)
        if isinstance(dig(message, "type"), str):
            event = journal.add(Kind.FROM_AGENT, process=self.name, message=message)
            self._on_message(message, event)
            journal.wake()
        elif line.strip():
            self._stray = [*self._stray[-20:], line[:4000]]
            journal.add(Kind.STDOUT, process=self.name, text=line[:4000])


def or_refused(opened: Callable[[], Session]) -> Session:
    try:
        return opened()
    except Refusal as refusal:
        return RefusedSession(Delivery().end(Ending.ERROR, str(refusal)))
