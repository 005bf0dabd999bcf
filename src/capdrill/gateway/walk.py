"""The moves of the state machine, made on a gateway and judged by its three invariants.

A move is plain data that picks from what exists by position, so that any part of a walk is a walk.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, partial
from typing import Literal, TypeVar

from capdrill.core.errors import Inconclusive
from capdrill.gateway import judges
from capdrill.gateway.bench import Bench
from capdrill.gateway.calls import GatewayCall, Step, Violation
from capdrill.gateway.config import USUAL, GatewayConfig
from capdrill.gateway.findings import CheckVerdict, Finding
from capdrill.gateway.judges import Conversation
from capdrill.gateway.providers import GatewayProvider
from capdrill.gateway.trial import Trial

T = TypeVar("T")


class Invariant(StrEnum):
    CONVERSATION = "a turn reaches no other conversation"
    ONCE = "a turn arrives exactly once"
    IDS = "no gateway id reaches a provider"


@dataclass(frozen=True)
class Move:
    verb: Literal[
        "create", "set_active", "request", "resume", "resume_record", "latest", "delete", "restart"
    ]
    # Which directory, conversation or record.
    pick: int = 0
    # For create: make it active. For resume: say the last prompt again.
    flag: bool = False


@dataclass(frozen=True)
class Fault:
    reason: str
    moves: tuple[Move, ...]
    steps: tuple[Step, ...]


class Walk:
    """One provider's walk. It goes on after a fault, so that a shallow one hides no deeper one."""

    def __init__(
        self,
        bench: Bench,
        provider: GatewayProvider,
        restart: Callable[[GatewayConfig | None], None],
    ) -> None:
        # A synchronous call may wait out the gateway's polling interval; a job need not.
        has_jobs = f"{provider.name}_request_async" in bench.client.tools
        mode = "async" if has_jobs and "async" in bench.options.modes else bench.options.modes[0]
        self.trial = Trial(bench, provider, mode, restart)
        self.faults: dict[Invariant, Fault] = {}
        # The invariants that a move has put to the test.
        self.tested: set[Invariant] = set()
        # Why the walk could not go on.
        self.doubt = ""
        self._directories = (bench.directory(), bench.directory())
        self._moves: list[Move] = []
        self._conversations: list[Conversation] = []
        self._newest: dict[str, Conversation] = {}
        self._last_prompt: dict[Conversation, str] = {}
        self._created: list[str] = []

    def make(self, move: Move) -> None:
        if self.doubt:
            return
        try:
            if not self._moves:
                self.trial.begin()
            self._moves.append(move)
            getattr(self, f"_{move.verb}")(move)
        except Inconclusive as doubt:
            self.doubt = str(doubt)

    def _create(self, move: Move) -> None:
        self._created.append(self.trial.create_record(active=move.flag))

    def _set_active(self, move: Move) -> None:
        if record := self._record(move):
            self.trial.call("session_set_active", cli=self.trial.provider.name, sessionId=record)

    def _delete(self, move: Move) -> None:
        if record := self._record(move):
            self.trial.call("session_delete", sessionId=record)

    def _restart(self, _: Move) -> None:
        self.trial.restart()

    def _request(self, move: Move) -> None:
        self._conversations.append(self.trial.open(workingDir=self._directories[move.pick % 2]))
        call = self.trial.story[-1]
        assert isinstance(call, GatewayCall)
        self._judge(call, None)

    def _resume(self, move: Move) -> None:
        if conversation := _picked(self._conversations, move):
            again = move.flag and self._last_prompt.get(conversation)
            call = self.trial.resume(conversation, **({"prompt": again} if again else {}))
            self._last_prompt[conversation] = call.arguments["prompt"]
            self._judge(call, conversation)

    def _resume_record(self, move: Move) -> None:
        if record := _picked(self._created, move):
            self.tested.add(Invariant.IDS)
            self._judge(self.trial.request(sessionId=record, workingDir=self._directories[0]), None)

    def _latest(self, move: Move) -> None:
        directory = self._directories[move.pick % 2]
        if conversation := self._newest.get(directory):
            self._judge(self.trial.latest(workingDir=directory), conversation)

    def _record(self, move: Move) -> str | None:
        """In an order that is the same each time, unlike the gateway's own list."""
        listed = self.trial.records()
        known = [*self._created, *(conversation.id for conversation in self._conversations)]
        return _picked([record for record in known if record in listed], move)

    def _judge(self, call: GatewayCall, named: Conversation | None) -> None:
        provider = self.trial.provider
        with self._upholding(Invariant.IDS):
            for record in self._created:
                judges.keeps_id(call, provider, record)
        with self._upholding(Invariant.ONCE):
            judges.runs_once(call)
        if named and call.child:
            with self._upholding(Invariant.ONCE):
                judges.arrives(call, provider, named)
            with self._upholding(Invariant.CONVERSATION):
                judges.stays_in(call, provider, named)
            if call.child.opener == named.opener:
                self.tested |= {Invariant.CONVERSATION, Invariant.ONCE}
        for child in call.children:
            if child.opener and child.conversation:
                self._newest[child.cwd] = Conversation(child.conversation, child.opener, child.cwd)

    @contextlib.contextmanager
    def _upholding(self, invariant: Invariant) -> Iterator[None]:
        try:
            yield
        except judges.ProvidersFault:
            pass  # such as a CLI whose "latest" ignores the directory
        except Violation as violation:
            fault = Fault(str(violation), tuple(self._moves), tuple(self.trial.story))
            self.faults.setdefault(invariant, fault)


def findings_of(bench: Bench, walks: Sequence[Walk]) -> list[Finding]:
    """For each provider and invariant: the shortest fault, or what kept the walks from telling."""
    findings = []
    for invariant in Invariant:
        shortened: list[Fault] = []
        for provider in bench.options.providers:
            own = [walk for walk in walks if walk.trial.provider == provider]
            verdict, reason, steps = CheckVerdict.HOLDS, "", tuple[Step, ...]()
            if faults := [walk.faults[invariant] for walk in own if invariant in walk.faults]:
                replay = cache(partial(_replay, bench, provider, invariant))
                # Providers often share a fault, so the last one's walk is a good start.
                start = replay(shortened[-1].moves) if shortened else None
                fault = _shortest(start or min(faults, key=lambda each: len(each.moves)), replay)
                shortened.append(fault)
                verdict, reason, steps = CheckVerdict.VIOLATED, fault.reason, fault.steps
            elif stuck := next((walk for walk in own if walk.doubt), None):
                verdict, reason, steps = CheckVerdict.UNKNOWN, stuck.doubt, tuple(stuck.trial.story)
            elif not any(invariant in walk.tested for walk in own):
                verdict, reason = CheckVerdict.UNKNOWN, "no walk put it to the test"
            who = provider.name, own[0].trial.mode
            findings.append(Finding(invariant.value, *who, verdict, reason, str(USUAL), steps))
    return findings


def _shortest(fault: Fault, replay: Callable[[tuple[Move, ...]], Fault | None]) -> Fault:
    """Hypothesis's own shrinker takes hundreds of replays, and each of these starts processes."""
    while True:
        candidates = (moves for moves in _simpler(fault.moves) if moves != fault.moves)
        if not (simpler := next(filter(None, map(replay, candidates)), None)):
            return fault
        fault = simpler


def _simpler(moves: tuple[Move, ...]) -> Iterator[tuple[Move, ...]]:
    """The last move, which shows the fault, always stays."""
    before, last = moves[:-1], moves[-1]
    for verb in ("restart", "latest", "resume", "delete", "set_active", "create"):
        yield (*(move for move in before if move.verb != verb), last)
    for at in reversed(range(len(before))):
        yield moves[:at] + moves[at + 1 :]
    # A plain request can start a conversation too, and needs no record made for it.
    plain = (*(Move("request") if move.verb == "resume_record" else move for move in before), last)
    yield tuple(replace(move, pick=0) for move in plain)


def _replay(
    bench: Bench, provider: GatewayProvider, invariant: Invariant, moves: Sequence[Move]
) -> Fault | None:
    walk = Walk(bench, provider, lambda _: bench.restart(USUAL))
    for move in moves:
        walk.make(move)
        if invariant in walk.faults:
            break
    return walk.faults.get(invariant)


def _picked(choices: Sequence[T], move: Move) -> T | None:
    return choices[move.pick % len(choices)] if choices else None
