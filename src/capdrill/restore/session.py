"""What a history shows of one session: its inputs, turns, and who holds it.

- An input waits from when it is sent until its turn ends. It is accepted once the agent shows that
  it has it: by an answer, or in v1 by output.
- Only a completed turn moves the checkpoint. Any other end is kept until one does.
- A turn whose process ends, or whose session another process opens, is abandoned.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from capdrill.core.jsondata import Json
from capdrill.restore.bounds import identity, keep, short
from capdrill.restore.calls import Calls, Key
from capdrill.restore.compaction import Compaction
from capdrill.restore.gaps import Gaps
from capdrill.restore.holders import Holders
from capdrill.restore.messages import Steered, as_call
from capdrill.restore.protocols.acp_words import Trouble
from capdrill.restore.records import Connection, Input, RecordedTurn
from capdrill.restore.settings import SessionSettings

COMPLETED = "end_turn"
KEPT_INPUTS = 50
KEPT_PROCESSES = 50

_OUTPUT = ("agent_message", "agent_thought", "tool_call", "plan")


@dataclass
class _TurnState:
    """All that the end of a turn resets."""

    running: bool = False
    cancelled: bool = False
    abandoned: bool = False
    # How many inputs had been sent when the agent announced the running turn.
    announced_after: int | None = None


class RecordedSession:
    def __init__(self, id: str | None, connection: Connection) -> None:
        self.id = id
        self.parent: RecordedSession | None = None
        # False while only the agent has named it: it may be a subagent's, not yet announced.
        self.claimed = False
        self.calls, self.settings, self.compaction = Calls(), SessionSettings(), Compaction()
        self.gaps = Gaps()

        # Who has it, and where.
        self.owner, self.holders = connection, Holders(connection)
        # The processes that it sent input to.
        self.processes: dict[str, None] = {}
        self.workspace: Mapping[str, Json] | None = None
        self.folder: str | None = None
        # The cwd that the latest reopening named, and who named it.
        self.reopened_in: tuple[Connection, str] | None = None
        # What the agent has said against a resume. See Trouble.
        self.reopen_failure: str | None = None
        self.unsaved: str | None = None
        self.disturbed: str | None = None

        # Its inputs, and the turn that is going on.
        self.inputs_sent = 0
        self.last_accepted: Input | None = None
        self.unfinished: list[Input] = []
        self._turn = _TurnState()
        self.background = 0
        # Places in the history: of its latest input, and of the last sign of its turn.
        self.began_at = self.active_at = 0

        # The last turn that completed, and how a later one ended otherwise.
        self.last_turn: RecordedTurn | None = None
        self.parties_then: Mapping[str, str | None] = {}
        self.bad_ending: str | None = None
        self._checkpoints: dict[str, str] = {}

    @property
    def running(self) -> bool:
        return self._turn.running

    @property
    def in_turn(self) -> bool:
        return self.running or any(sent.waiting for sent in self.unfinished)

    @property
    def broken_off(self) -> bool:
        """Whether its latest turn has no end of the agent's own, or a write may be unresolved."""
        unended = self.in_turn or self._turn.abandoned
        return unended or self.gaps.garbled or bool(self.calls.unresolved_writes())

    @property
    def root(self) -> "RecordedSession":
        """The session that answers for this one's calls."""
        session = self
        while session.parent:
            session = session.parent
        return session

    @property
    def stray(self) -> bool:
        return not self.claimed and not self.parent

    def adopt(self, child: "RecordedSession") -> None:
        root = self.root
        if child is not root and not child.inputs_sent:
            child.parent = root
            root.calls.absorb(child.calls, identity(child.id))
            child.calls = Calls()

    def report_call(
        self, process: str, fields: Mapping[str, Json], serial: int | None = None
    ) -> None:
        """`serial` stands in for the id of a call that the client carries out."""
        call_id = identity(fields.get("toolCallId")) if serial is None else f"#{serial}"
        self.root.calls.report(
            Key(process, identity(self.id) if self.parent else "", call_id), fields
        )

    def report_work(self, process: str, update: Mapping[str, Json]) -> None:
        """Take in an update, if it is about a call, or a terminal or task of the agent's own."""
        if call := as_call(update):
            self.report_call(process, call)

    def note(self, kind: Trouble, what: str | None) -> None:
        match kind:
            case Trouble.UNSAVED:
                self.unsaved = what or self.unsaved
            case Trouble.GONE:
                self.reopen_failure = what
            case Trouble.DISTURBED:
                self.disturbed = what

    def open(self, connection: Connection, folder: str | None = None) -> None:
        if folder is not None:
            self.reopened_in = connection, folder
        elif self.reopened_in:
            self.reopened_in = connection, self.reopened_in[1]
        if connection is not self.owner:
            self._abandon_turn(self.owner.process, "a restart")
        self.owner = connection
        self.holders.join(connection)
        self.reopen_failure = None
        self.settings.reopen()

    def release(self, connection: Connection, cause: str) -> None:
        self.holders.leave(connection)
        self.calls.cut(connection.process, cause)
        self._abandon_turn(connection.process, cause)

    def cancel(self, connection: Connection) -> None:
        self._turn.cancelled = self.in_turn
        self.root.calls.cut(connection.process, "a cancel", only_subagents=bool(self.parent))

    def send(self, connection: Connection, id: Json, text: str | None, at: str | None) -> Input:
        self._begin_work(connection.process)
        keep(self.processes, connection.process, None, KEPT_PROCESSES)
        self.holders.take_turn(connection)
        self.owner = connection
        self.settings.just_reopened = False
        self.inputs_sent += 1
        sent = Input(self.inputs_sent, short(id), text, at, connection.process)
        self.unfinished = [*self.unfinished[-KEPT_INPUTS:], sent]
        return sent

    def accept(self, sent: Input) -> None:
        sent.accepted = True
        if not self.last_accepted or self.last_accepted.number < sent.number:
            self.last_accepted = sent

    def steer(self, sent: Input, outcome: Steered) -> None:
        """Take in the answer to steering. Only input that joined a turn shares that turn's end."""
        if outcome in (Steered.REFUSED, Steered.UNCERTAIN):
            sent.waiting, sent.refused = False, outcome is Steered.REFUSED
            return
        turns = (other.accepted or not other.steering for other in self._waiting(sent.process))
        joined = outcome is Steered.TAKEN and (self.running or any(turns))
        self.accept(sent)
        if joined:
            self.unfinished = [other for other in self.unfinished if other is not sent]
        else:
            sent.opened_after = self.inputs_sent

    def end_turn(self, inputs: list[Input], ending: str, at: str | None) -> None:
        for sent in inputs:
            sent.waiting = False
        self._turn = _TurnState()
        self._lift_cut(inputs)
        if ending == COMPLETED:
            self._complete(inputs, at)
        else:
            self.bad_ending = ending

    def _complete(self, inputs: list[Input], at: str | None) -> None:
        for sent in inputs:
            self.accept(sent)
        last = inputs[-1] if inputs else None
        # In v1 nothing ends a turn that steering opened, but a later prompt runs only after it.
        for sent in self.unfinished:
            if last and sent.opened_after and sent.process == last.process:
                sent.waiting &= last.number <= sent.opened_after
        self.unfinished = [
            sent
            for sent in self.unfinished
            if sent.waiting or not last or sent.number > last.number
        ]
        source = next((name for name in ("cursor", "message") if name in self._checkpoints), None)
        input_id = last.id if last else None
        checkpoint = self._checkpoints[source] if source else input_id
        self.last_turn = RecordedTurn(input_id, checkpoint, source or "input", at)
        self._checkpoints.clear()
        self.parties_then = dict(self.owner.parties)
        self.bad_ending = self.disturbed = None
        self.gaps.turn_completed(last.number if last else 0)

    def update(self, process: str, update: Mapping[str, Json], at: str | None) -> None:
        """Take in a live session/update."""
        name = str(update.get("sessionUpdate"))
        if name.startswith(_OUTPUT) and (waiting := self._waiting(process)):
            # In v1, output is the only sign that the agent has taken a prompt.
            if self.owner.surface == "acp" and not waiting[0].steering:
                self.accept(waiting[0])
            self._turn.running |= waiting[0].accepted
        self.report_work(process, update)
        match name:
            case "tool_call" | "tool_call_update":
                self.compaction.report_call(update, at)
            case "agent_message" | "agent_message_chunk" if found := short(update.get("messageId")):
                self._checkpoints["message"] = found
            case "cursor_update" if found := short(update.get("cursorId")):
                self._checkpoints["cursor"] = found
            case "compaction_update":
                self.compaction.report(update.get("compactionId"), update.get("status"), at)
            case "notice" if update.get("severity") == "error":
                self.disturbed = f"the agent reported an error ({short(update.get('title'))})"
            case "state_update":
                self._change_state(process, update, at)

    def _change_state(self, process: str, update: Mapping[str, Json], at: str | None) -> None:
        if isinstance(background := update.get("background"), list):
            self.background = len(background)
        if update.get("state") != "idle":
            self._begin_work(process)
            self._turn.running = True
            if self._turn.announced_after is None:
                self._turn.announced_after = self.inputs_sent
        elif self.running:  # Otherwise it is a snapshot, which ends nothing.
            unstated = "cancelled" if self._turn.cancelled else "no stated ending"
            # A turn that steering opened is not the one that was already running.
            inserted = [
                sent
                for sent in self._waiting(process)
                if sent.accepted
                and (sent.opened_after is None or sent.number <= (self._turn.announced_after or 0))
            ]
            self.end_turn(inserted, short(update.get("stopReason")) or unstated, at)

    def _waiting(self, process: str) -> list[Input]:
        return [sent for sent in self.unfinished if sent.waiting and sent.process == process]

    def _lift_cut(self, ended: list[Input]) -> None:
        """A cut holds until another turn takes over. A queued prompt's end is not the turn's."""
        process = ended[0].process if ended else self.owner.process
        queued = [sent for sent in self._waiting(process) if sent.accepted or not sent.steering]
        if queued and (not ended or ended[0].number < queued[0].number):
            self.calls.lift_cut(process)

    def _begin_work(self, process: str) -> None:
        if not self._waiting(process) and not (self.running and process == self.owner.process):
            self.calls.lift_cut(process)
        if not self.in_turn and not self.bad_ending:
            self.calls.next_turn()
            self.compaction.abandon()

    def _abandon_turn(self, process: str, cause: str) -> None:
        waiting = self._waiting(process)
        if waiting or (self.running and process == self.owner.process):
            self.end_turn(waiting, f"cut off by {cause}", None)
            self._turn.abandoned = True
