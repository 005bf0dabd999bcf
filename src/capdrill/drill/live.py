"""The rig of a live drill: the user's own login, a real model, and a cap on turns.

The agent's words may hold a secret, so they stay in memory. Of the journal, only capdrill's own
notes and the lives of processes become evidence, and every reason is a Doubt.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event, Kind, nonce
from capdrill.core.observation import Proof
from capdrill.core.places import user_home
from capdrill.core.turn import Ending
from capdrill.drill.agent import Agent
from capdrill.drill.conversation import Conversation
from capdrill.drill.declaration import Drill
from capdrill.drill.environment import DrillEnvironment
from capdrill.drill.findings import NotApplicable
from capdrill.drill.live_answers import (
    FORGOTTEN,
    Doubt,
    answer_in,
    bare_handshake,
    doubt_in,
    question,
)
from capdrill.drill.rig import Rig, start_driver
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.session import Delivery, RefusedSession
from capdrill.targets.spec import InstalledTarget

# An agent sits idle for as long as a real model thinks.
SLOWER = 6

_LIVES = (Kind.START, Kind.SIGNAL, Kind.HANGUP, Kind.EXIT)
# These would lead the agent out of the throwaway workspace.
_ELSEWHERE = ("PWD", "OLDPWD", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class LiveContext(LaunchContext):
    def environment(self) -> dict[str, str]:
        """The user's own, where a login may be. The target file's `env` is not applied."""
        own = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
        return own | {
            "PATH": os.pathsep.join([*map(str, self.installed.path), *os.get_exec_path()])
        }


@dataclass(frozen=True)
class Recall:
    # None if the model said that it was given no code word.
    word: str | None
    proof: Proof


class LiveRig(Rig):
    def __init__(
        self, world: DrillEnvironment, drill: Drill, wanted: Sequence[str], subject: InstalledTarget
    ) -> None:
        super().__init__(world, drill.rows, wanted, subject)
        self.model_patience = world.patience * SLOWER
        self._turns_left = drill.live_turns
        self._notes: set[int] = set()

    def start(self, home: Path | None = None) -> Agent:
        """In the user's home, where the target file's `files` are never written."""
        usual = self._context(self.subject, user_home())
        context = replace(LiveContext(**vars(usual)), patience=self.model_patience)
        driver = start_driver(context, self.setup.launch.for_live())
        self.handshake = self.handshake or bare_handshake(driver.handshake)
        return Agent(self.world, driver)

    def say(self, session: Conversation, text: str) -> Delivery:
        """Every prompt goes through here."""
        if self._turns_left < 1:
            raise Inconclusive(Doubt.CAP)
        self._turns_left -= 1
        self.note(f"Prompt: {text}")
        return session.session.send(text)

    def tell(self, session: Conversation) -> str:
        """Give the model a new code word, and see that it has it."""
        word = nonce("ask")
        if self.recall(session, "Just told", f"The code word is {word}. ").word != word:
            raise Inconclusive(Doubt.OFF_SCRIPT)
        return word

    def recall(self, session: Conversation, context: str, preface: str = "") -> Recall:
        tag, heard = nonce("canary"), session.session.heard
        start, delivery = len(heard), self.say(session, preface + question(tag))
        self.world.wait(lambda: delivery.ending or session.agent.crashed, self.model_patience)
        if delivery.ending is not Ending.COMPLETED:
            raise Inconclusive(self.why(session, delivery))
        # The reply's last words may trail the end of the turn.
        self.world.wait(lambda: answer_in("".join(heard[start:]), tag), 1)
        said = "".join(heard[start:])
        if (answer := answer_in(said, tag)) is None:
            raise Inconclusive(doubt_in(said[-500:], Doubt.OFF_SCRIPT))
        self.world.made_contact = True
        word = None if answer == FORGOTTEN else answer
        gave = f"gave the code word {word}" if word else "knew no code word"
        return Recall(word, self.note(f"{context}: the model {gave}"))

    def control(self, agent: Agent) -> Proof:
        """A word counts as resumed only if it does not reach a new session as well."""
        recall = self.recall(agent.new_session(), "In a new session")
        if recall.word:
            raise Inconclusive(Doubt.CONTROL)
        return recall.proof

    def why(self, session: Conversation, delivery: Delivery) -> Doubt:
        """A turn did not end normally."""
        last = (process.stderr[-500:] for process in session.agent.driver.processes[-1:])
        silent = delivery.ending is None and not session.agent.crashed
        return doubt_in(delivery.error or "".join(last), Doubt.SILENT if silent else Doubt.FAILED)

    def why_refused(self, session: Conversation) -> Doubt:
        assert isinstance(session.session, RefusedSession)
        return doubt_in(session.session.refusal.error)

    def note(self, text: str) -> Proof:
        """`text` is kept, so it must hold nothing that the agent said."""
        event = self.world.journal.add(Kind.STEP, text=text)
        self._notes.add(event.seq)
        return Proof(text, event.seq)

    def give_up(self, why: Inconclusive | NotApplicable) -> None:
        kind = NotApplicable if isinstance(why, NotApplicable) else Inconclusive
        super().give_up(kind(doubt_in(str(why)).value))

    def history(self) -> list[Event]:
        # A command line can hold a session's id, which is the agent's word too.
        return [
            replace(event, data={key: value for key, value in event.data.items() if key != "argv"})
            for event in super().history()
            if event.seq in self._notes or event.kind in _LIVES
        ]
