"""The interactive terminal: one process for each session, typed into and read off the screen.

A screen is redrawn in pieces and announces nothing. So the driver acts only on what has stayed
there while the agent sat idle, and a screen that it does not recognise is never an answer.
"""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from capdrill.core.errors import Inconclusive
from capdrill.core.files.yamldoc import Doc
from capdrill.core.history import Kind
from capdrill.core.turn import Ending
from capdrill.sandbox.terminal import Terminal
from capdrill.surfaces.kit import Can, Fields, read_argv
from capdrill.surfaces.kit.config import Argv
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.keys import IdSource, read_command, read_id_source, read_pattern
from capdrill.surfaces.kit.session import Delivery, Driver, Image, RefusedSession, Session
from capdrill.surfaces.kit.surface import given
from capdrill.surfaces.tui.screen import (
    Dialog,
    Permission,
    Prompt,
    Screens,
    ScreenState,
    dialog_on,
    replies_to,
    state_of,
    typed_on,
)

_FLAGS = ("resume", "allow")
T = TypeVar("T")
# Seconds of idleness: for a screen to count as drawn, and for a key to count as ignored.
STEADY, IGNORED = 0.2, 1.5
MOST_DIALOGS = 20
# A turn's deadline is the drill's, not the driver's.
UNTIL_THE_END = 3600


@dataclass(frozen=True, kw_only=True)
class Tui(Screens):
    quit: str
    interrupt: Argv = ("esc",)
    session_id: IdSource | None = None
    resume: Argv = ()
    # Flags for a start in which the client's consent is enough to run a command.
    allow: Argv = ()

    REQUIRED = ("ready", "working", "reply", "quit")
    KEYS = (*REQUIRED, *_FLAGS, "failed", "interrupt", "dialogs", "permission", "session_id")
    NOT_LIVE = "its screen could not be kept, and its dialogs would change your settings"

    @classmethod
    def read(cls, fields: Fields) -> Self:
        source = read_id_source(fields["session_id"]) if "session_id" in fields else None
        if source and not source.files:
            fields["session_id"].fail("a terminal has no output to search: add `files:`")
        dialogs = fields["dialogs"].items() if "dialogs" in fields else []
        asks = _answered(fields["permission"], "allow", "deny") if "permission" in fields else None
        return cls(
            command=read_command(fields),
            ready=_screen(fields["ready"], group_around="what is typed"),
            working=_screen(fields["working"]),
            reply=_screen(fields["reply"]),
            quit=fields["quit"].text().strip() or fields["quit"].fail("say what to type to leave"),
            failed=_screen(fields["failed"]) if "failed" in fields else "",
            interrupt=_keys(fields["interrupt"]) if "interrupt" in fields else cls.interrupt,
            dialogs=tuple(Dialog(s, *keys) for s, keys in (_answered(d, "press") for d in dialogs)),
            permission=Permission(asks[0], *asks[1]) if asks else None,
            session_id=source,
            **{key: read_argv(fields[key]) for key in _FLAGS if key in fields},
        )

    def features(self) -> set[Can]:
        """A screen has no exact end of turn, and no status."""
        by_keys = {Can.PERMIT: self.permission, Can.RESUME: self.resume and self.session_id}
        return given(by_keys) | {Can.CANCEL}

    def start(self, context: LaunchContext) -> Driver:
        from capdrill.surfaces.tui import TuiDriver

        return TuiDriver(context, self)


def _answered(doc: Doc, *answers: str) -> tuple[str, list[Argv]]:
    parts = doc.fields(("shows", *answers), required=("shows", *answers))
    return _screen(parts["shows"]), [_keys(parts[answer]) for answer in answers]


def _screen(doc: Doc, group_around: str = "") -> str:
    if read_pattern(doc, group_around).search(""):
        doc.fail("the pattern matches a blank screen")
    return doc.text()


def _keys(doc: Doc) -> Argv:
    return read_argv(doc) or doc.fail("name at least one key")


class TuiSession(Session):
    def __init__(self, driver: "TuiDriver", terminal: Terminal) -> None:
        super().__init__(None)
        self._driver, self._terminal = driver, terminal
        self._launch, self._journal = driver.launch, driver.context.journal
        self._prompt, self._interrupted = Prompt(), False
        self.exposed = {"session_id": []}

    def open(self) -> bool:
        """Answer dialogs until the input box is there. False if the agent exits first."""
        terminal = self._terminal

        def shown() -> Argv | bool:
            if terminal.ended:
                return True
            return self._dialog() or self._typed() is not None

        for _ in range(MOST_DIALOGS):
            keys = self._steady(shown, self._driver.context.patience)
            terminal.keep_screen()
            if keys is True:
                return not terminal.ended
            if not keys:
                break
            self._answer(keys, shown)
        raise Inconclusive(
            f"its input box never showed: {terminal.last_words()}. "
            "Check `ready:` and `dialogs:` in the target file"
        )

    def send(self, text: str, image: Image | None = None) -> Delivery:
        self._prompt, self._interrupted = Prompt(text, self._terminal.text), False
        self._journal.add(Kind.TURN, **self._note())
        self._enter(text)
        delivery = Delivery()
        threading.Thread(target=self._follow, args=(delivery,), daemon=True).start()
        return delivery

    def cancel(self) -> None:
        # The control: a turn can be seen to stop only if it was seen to run.
        running = self._journal.wait(lambda: self._state() is ScreenState.WORKING, IGNORED)
        self._terminal.keep_screen()
        if not running:
            raise Inconclusive("the screen showed no running turn; check `working:`")
        self._press(self._launch.interrupt)

    def quit(self) -> None:
        if not self._terminal.ended and self._state() not in (
            ScreenState.COVERED,
            ScreenState.ASKING,
        ):
            self._enter(self._launch.quit)
            self._journal.wait(lambda: self._terminal.ended, IGNORED)

    def _enter(self, text: str) -> None:
        terminal, last_word = self._terminal, text.split()[-1]

        def in_box() -> bool:
            return not terminal.ended and last_word in (self._typed() or "")

        terminal.press(text)
        # An Enter on the heels of the text is taken for part of a paste.
        self._steady(lambda: in_box() or terminal.ended, self._driver.context.patience)
        for _ in range(3 if in_box() else 0):
            terminal.press("enter")
            if self._journal.wait(lambda: not in_box(), IGNORED):
                return
        terminal.keep_screen()
        raise Inconclusive(f"the input box did not take what was typed: {terminal.last_words()}")

    def _follow(self, delivery: Delivery) -> None:
        with contextlib.suppress(Inconclusive):  # the drill is over, or will hear of it itself
            while (ending := self._next()) is None:
                pass
            self.heard += replies_to(self._prompt, self._terminal.text, self._launch)
            screen = self._terminal.keep_screen()
            if ending is Ending.COMPLETED:
                self._journal.wait(self._learn_id, IGNORED)
            error = self._terminal.last_words() if ending in (Ending.ERROR, Ending.CRASHED) else ""
            delivery.end(ending, error, screen.seq)
            self._journal.add(Kind.TURN_END, **self._note(), ending=ending)

    def _next(self) -> Ending | None:
        """Wait for the turn's end, or for the screen to want an answer or change its state."""
        before = self._state()
        self._journal.wait(
            lambda: self._ending() or self._asks() or self._dialog() or self._state() is not before,
            UNTIL_THE_END,
        )
        asks, screen = self._asks(), self._terminal.keep_screen()
        if asks and (permission := self._launch.permission):
            self._driver.questions.append(screen.seq)
            if self._steady(self._asks, IGNORED):
                keys = permission.allow if self._driver.allowing else permission.deny
                self._answer(keys, self._asks)
        elif keys := self._steady(self._dialog, 0):
            self._answer(keys, self._dialog)
        return self._steady(self._ending, 0)

    def _ending(self) -> Ending | None:
        if self._terminal.ended:
            return Ending.CRASHED
        state = self._state()
        if self._interrupted and state in (
            ScreenState.WAITING,
            ScreenState.REPLIED,
            ScreenState.FAILED,
        ):
            return Ending.CANCELLED
        return {ScreenState.REPLIED: Ending.COMPLETED, ScreenState.FAILED: Ending.ERROR}.get(state)

    def _learn_id(self) -> bool:
        """From the one file that holds this prompt, since other sessions write theirs too."""
        source = self._launch.session_id
        if source and not self.id:
            self.id = next(source.ids_in_files(self._driver.context.home, self._prompt.text), None)
        return bool(self.id or not source)

    def _steady(self, look: Callable[[], T], patience: float) -> T:
        """What `look` finds, once that has stopped changing. Nothing, if patience runs out."""
        while True:
            appeared = self._journal.wait(look, patience)
            seen = look()
            if not (appeared or seen) or (seen and not self._changes(look, seen, STEADY)):
                return seen

    def _changes(self, look: Callable[[], T], seen: T, seconds: float) -> bool:
        return self._journal.wait(lambda: look() != seen, seconds)

    def _answer(self, keys: Argv, look: Callable[[], object]) -> None:
        seen = look()
        self._press(keys)
        self._changes(look, seen, IGNORED)

    def _press(self, keys: Argv) -> None:
        self._interrupted |= keys == self._launch.interrupt
        for key in keys:
            self._terminal.press(key)

    def _state(self) -> ScreenState:
        return state_of(self._prompt, self._terminal.text, self._launch)

    def _asks(self) -> bool:
        return not self._terminal.ended and self._state() is ScreenState.ASKING

    def _dialog(self) -> Argv:
        return () if self._terminal.ended else dialog_on(self._terminal.text, self._launch)

    def _typed(self) -> str | None:
        return typed_on(self._terminal.text, self._launch)

    def _note(self) -> dict[str, str]:
        process, prompt = self._terminal.name, self._prompt.text
        return {"process": process, "session": self.id or "", "prompt": prompt}


class TuiDriver(Driver):
    def __init__(self, context: LaunchContext, launch: Tui) -> None:
        super().__init__(context)
        self.launch = launch
        self._sessions: list[TuiSession] = []

    def new_session(self, cwd: Path) -> Session:
        session = self._open(cwd)
        if isinstance(session, RefusedSession):
            raise Inconclusive(session.refusal.error)
        return session

    def reopen(self, session_id: str, way: str, cwd: Path) -> Session:
        return self._open(cwd, self.launch.resume, session_id)

    def stop(self, patience: float) -> None:
        for session in self._sessions:
            with contextlib.suppress(Inconclusive):  # a signal will end it
                session.quit()
        super().stop(patience)

    def _open(self, cwd: Path, flags: Argv = (), session_id: str = "") -> Session:
        context, words = self.context, self.launch.command
        options = context.config.args + (self.launch.allow if self.allowing else ())
        command = context.command(words, cwd, {"id": session_id}, session=flags, options=options)
        terminal = Terminal(context.sandbox, context.journal, command)
        self.processes.append(terminal)
        if (session := TuiSession(self, terminal)).open():
            self._sessions.append(session)
            return session
        # Leaving with 0 may be what a wrong key in a dialog asked for, so it is no refusal.
        ending = Ending.ERROR if terminal.status in range(1, 126) else Ending.CRASHED
        event = terminal.keep_screen().seq
        return RefusedSession(Delivery().end(ending, terminal.last_words(), event))


SURFACE = Tui
