"""The logbook: what a drill has done to its agents, in the order in which it did so.

It only grows. What the runner and the controls ask of a drill's past is derived from its entries,
so there is no flag for anyone to set. It is not evidence: the journal has the bytes behind it.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from capdrill.core.turn import Ending, Turn
from capdrill.surfaces.kit.session import Driver, RefusedSession, Session


@dataclass(frozen=True)
class FinishedTurn:
    driver: Driver
    session: Session
    turn: Turn
    # The script had the model fail, so an error is no mishap.
    meant_to_fail: bool


@dataclass(frozen=True)
class _PlainTurn:
    idle_seconds: float
    unread_kinds: frozenset[str]


class Logbook:
    def __init__(self) -> None:
        self._drivers: list[Driver] = []
        self._sessions: list[Session] = []
        self._turns: list[FinishedTurn] = []
        self._plain_turns: list[_PlainTurn] = []

    def add_agent(self, driver: Driver) -> None:
        self._drivers.append(driver)

    def add_session(self, session: Session) -> None:
        self._sessions.append(session)

    def add_turn(self, finished: FinishedTurn) -> None:
        self._turns.append(finished)

    def add_plain_turn(self, idle_seconds: float, unread_kinds: Iterable[str]) -> None:
        """A turn without steps is a control: it shows what is usual for this agent."""
        self._plain_turns.append(_PlainTurn(idle_seconds, frozenset(unread_kinds)))

    @property
    def processes(self) -> int:
        return sum(len(driver.processes) for driver in self._drivers)

    @property
    def sessions(self) -> int:
        """The sessions that were opened. Many an adapter starts its engine again for each."""
        return sum(not isinstance(session, RefusedSession) for session in self._sessions)

    def live_pids(self, but: Driver | None = None) -> list[int]:
        drivers = (driver for driver in self._drivers if driver is not but)
        return [each.pid for driver in drivers for each in driver.processes if not each.ended]

    @property
    def made_contact(self) -> bool:
        """Whether a reply of the model has reached the client yet."""
        return any(each.turn.answer for each in self._sound_turns)

    @property
    def last_turn(self) -> Turn | None:
        return next((each.turn for each in reversed(self._sound_turns)), None)

    def last_answered(self, driver: Driver) -> FinishedTurn | None:
        own = (each for each in reversed(self._sound_turns) if each.driver is driver)
        return next((each for each in own if each.turn.answer), None)

    def answered_outside(self, session: Session | None) -> list[Turn]:
        others = (each for each in self._sound_turns if each.session is not session)
        return [each.turn for each in others if each.turn.answer]

    @property
    def errors(self) -> set[tuple[int | None, str]]:
        """The event and the words of each error that ended a turn, unless it was scripted."""
        turns = (each.turn for each in self._turns if not each.meant_to_fail)
        return {(turn.event, turn.error) for turn in turns if turn.ending is Ending.ERROR}

    @property
    def lag(self) -> float:
        """The longest that the agent idled in a plain turn. One that sleeps needs longer pauses."""
        return max((plain.idle_seconds for plain in self._plain_turns), default=0.0)

    @property
    def unexplained(self) -> str | None:
        """The first message that capdrill could not interpret, and that no plain turn had too."""
        usual = {kind for plain in self._plain_turns for kind in plain.unread_kinds}
        unread = (each for driver in self._drivers for each in driver.unread)
        return next((text for kind, text in unread if kind not in usual), None)

    @property
    def _sound_turns(self) -> list[FinishedTurn]:
        """A crash is never an answer, and nor is a rejected command line."""
        broken = (Ending.CRASHED, Ending.NOT_UNDERSTOOD)
        return [each for each in self._turns if each.turn.ending not in broken]
