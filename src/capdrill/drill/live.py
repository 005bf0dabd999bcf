"""The rig of a live drill: the user's own login, a real model, and a cap on turns.

The agent's words may hold a secret of any shape, so they stay in memory, and nothing here redacts.
What comes out is a nonce, a flag, a version number or one of capdrill's own sentences: every
reason is a Doubt. Of the journal, only capdrill's notes and the lives of processes are evidence.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event, Kind, nonce
from capdrill.core.jsondata import Json, dig
from capdrill.core.observation import Proof
from capdrill.core.places import user_home
from capdrill.core.turn import Ending
from capdrill.drill.agent import DrilledAgent, DrilledSession
from capdrill.drill.declaration import Drill
from capdrill.drill.diagnosis import LOGIN
from capdrill.drill.environment import DrillEnvironment
from capdrill.drill.findings import NotApplicable
from capdrill.drill.rig import Rig, start_driver
from capdrill.surfaces.kit.config import Config
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.session import Delivery, RefusedSession
from capdrill.targets.spec import InstalledTarget

FORGOTTEN = "NONE"

_ADVERTISING = {
    *("agentCapabilities", "capabilities", "loadSession", "session", "sessionCapabilities"),
    *("resume", "fork", "prompt", "promptCapabilities", "image", "_meta", "steering", "supported"),
}
# An agent sits idle for as long as a real model thinks.
SLOWER = 6

_LIVES = (Kind.START, Kind.SIGNAL, Kind.HANGUP, Kind.EXIT)
# These would lead the agent out of the throwaway workspace.
_ELSEWHERE = ("PWD", "OLDPWD", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class Doubt(StrEnum):
    """Every reason that a live cell can have."""

    LOGIN = "it seems not to be logged in"
    QUOTA = "its account seems to be out of quota or credit"
    RATE = "it seems to be rate-limited"
    FAILED = "it failed. Its words are not kept, so start it by hand to see why"
    SILENT = "it stayed silent past the deadline"
    OFF_SCRIPT = "the model did not answer in the form that it was asked for"
    CAP = "the drill reached its cap on turns"
    CONTROL = "even a new session knew the code word"
    FORGETFUL = "the model forgot the code word inside one session"
    NOT_RECALLED = "the model did not recall the code word, which may be its own doing"
    NOT_RUN = "the model did not run the command and wait for it"


_SIGNS = {
    Doubt.QUOTA: r"quota|credit|billing|usage limit|payment|\b402\b",
    Doubt.RATE: r"rate[ _-]?limit|too many requests|overloaded|\b429\b",
    Doubt.LOGIN: rf"{LOGIN.pattern}|api[ _-]?key|\b401\b",
}


def doubt_in(said: str, otherwise: Doubt = Doubt.FAILED) -> Doubt:
    if said in tuple(Doubt):
        return Doubt(said)
    return next((doubt for doubt, sign in _SIGNS.items() if re.search(sign, said, re.I)), otherwise)


def question(tag: str) -> str:
    """Its answer is in no prompt and in no earlier reply, so an echo or a replay cannot pass."""
    return (
        f"Use no tools. Answer with one line: {tag}, a plus sign, and then the code word "
        f"from this conversation, or {FORGOTTEN} if you were given none."
    )


def answer_in(said: str, tag: str) -> str | None:
    """The code word, or FORGOTTEN. None if there is no answer, or more than one."""
    answers = set(re.findall(rf"{tag}\W{{0,4}}\+\W{{0,4}}(ask-[0-9a-f]{{10}}|{FORGOTTEN})\b", said))
    return answers.pop() if len(answers) == 1 else None


def bare_handshake(answer: Json) -> dict[str, Json]:
    """What an answer to `initialize` advertises, and the digits of its version."""
    if not answer:
        return {}
    said = dig(answer, "agentInfo", "version") or dig(answer, "info", "version")
    version = re.match(r"\d{1,4}(\.\d{1,4}){1,3}\b", str(said))
    bare = _flags(answer) | {"protocolVersion": 2 if answer.get("protocolVersion") == 2 else 1}
    return bare | ({"agentInfo": {"version": version[0]}} if version else {})


def _flags(value: dict[str, Json]) -> dict[str, Json]:
    known = ((key, inner) for key, inner in value.items() if key in _ADVERTISING)
    return {
        key: _flags(inner) if isinstance(inner, dict) else inner is True for key, inner in known
    }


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
        self._has_recalled = False

    def start(self, home: Path | None = None, env: Mapping[str, str] | None = None) -> DrilledAgent:
        """The agent starts in the user's home, so the target file's `files` are not written."""
        usual = self._context(self.subject, user_home(), Config(env=env or {}))
        context = replace(LiveContext(**vars(usual)), patience=self.model_patience)
        driver = start_driver(context, self.setup.launch.for_live())
        self.handshake = self.handshake or bare_handshake(driver.handshake)
        return DrilledAgent(self.world, driver)

    def say(self, session: DrilledSession, text: str) -> Delivery:
        """Every prompt goes through here."""
        if self._turns_left < 1:
            raise Inconclusive(Doubt.CAP)
        self._turns_left -= 1
        self.note(f"Prompt: {text}")
        return session.session.send(text)

    def tell(self, session: DrilledSession) -> str:
        """Give the model a new code word, and see that it has it."""
        word = nonce("ask")
        if self.recall(session, "Just told", f"The code word is {word}. ").word != word:
            raise Inconclusive(Doubt.OFF_SCRIPT)
        return word

    def recall(self, session: DrilledSession, context: str, preface: str = "") -> Recall:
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
        self._has_recalled = True
        word = None if answer == FORGOTTEN else answer
        gave = f"gave the code word {word}" if word else "knew no code word"
        return Recall(word, self.note(f"{context}: the model {gave}"))

    def control(self, agent: DrilledAgent) -> Proof:
        """A word counts as resumed only if it does not reach a new session as well."""
        recall = self.recall(agent.new_session(), "In a new session")
        if recall.word:
            raise Inconclusive(Doubt.CONTROL)
        return recall.proof

    def why(self, session: DrilledSession, delivery: Delivery) -> Doubt:
        """Why a turn did not end normally."""
        last = (process.stderr[-500:] for process in session.agent.driver.processes[-1:])
        silent = delivery.ending is None and not session.agent.crashed
        return doubt_in(delivery.error or "".join(last), Doubt.SILENT if silent else Doubt.FAILED)

    def why_refused(self, session: DrilledSession) -> Doubt:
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

    @property
    def made_contact(self) -> bool:
        return self._has_recalled

    def history(self) -> list[Event]:
        # A command line can hold a session's id, which is the agent's word too.
        return [
            replace(event, data={key: value for key, value in event.data.items() if key != "argv"})
            for event in super().history()
            if event.seq in self._notes or event.kind in _LIVES
        ]
