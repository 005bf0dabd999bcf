"""The restore packet: five lines that say whether a session can safely go on after a break."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import PurePath

from capdrill.core.jsondata import Json
from capdrill.restore.bounds import listing
from capdrill.restore.calls import UNKNOWN, RecordedCall
from capdrill.restore.ledger import Ledger
from capdrill.restore.records import Connection, Input, Line, PacketDoubt
from capdrill.restore.session import RecordedSession
from capdrill.restore.settings import NAMES
from capdrill.restore.workspace import workspace_line

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Packet:
    session: str | None
    # input, turn, workspace, calls and runtime, in this order.
    lines: Mapping[str, Line]
    # Why records are missing, if any are.
    gap: str | None
    other_sessions: tuple[str, ...]
    # For the text: what the id of each listed input names.
    ids_of: Mapping[str | None, str]

    @property
    def inspect(self) -> list[str]:
        gap = [f"The log is incomplete ({self.gap}): more may have happened."] if self.gap else []
        return gap + [doubt.inspect for line in self.lines.values() for doubt in line.doubts]

    @property
    def answer(self) -> str:
        return "review" if self.inspect else "resume"

    def to_json(self) -> dict[str, Json]:
        return {
            "format_version": FORMAT_VERSION,
            "answer": self.answer,
            "session": self.session,
            "other_sessions": list(self.other_sessions),
            "log_complete": self.gap is None,
            "inspect": self.inspect,
            **{name: {"state": line.state, **line.facts} for name, line in self.lines.items()},
        }


def packet_of(ledger: Ledger, now: Mapping[str, Json] | None, session_id: str | None) -> Packet:
    """The packet of one session, by default the last used. `now` is the workspace's state."""
    found = ledger.find(session_id)
    session = found or RecordedSession(None, Connection(""))
    others = [
        other for other in ledger.sessions.values() if other is not found and not other.parent
    ]
    # Unless one session was asked for, `resume` speaks for the whole log.
    elsewhere = () if session_id else tuple(_writes_elsewhere(others, ledger.forgotten_writes))
    elsewhere += tuple(_stray_writes(session, others))
    if acts := ledger.unanswered_acts(session if session_id else None):
        elsewhere += (
            f"Requests of the client got no answer: {listing(acts)}. Check their effects.",
        )
    worktree = (now or {}).get("worktree")
    elsewhere += tuple(_neighbours(session, others, worktree, alone=session_id is not None))
    lines = {
        "input": _input(session),
        "turn": _turn(session),
        "workspace": workspace_line(ledger.workspace_of(found), now),
        "calls": _calls(session, elsewhere),
        "runtime": _runtime(session),
    }
    gap = found.gaps.reason if found else ledger.gap
    ids_of = {sent.id: sent.id_of for sent in (*session.unfinished, session.last_accepted) if sent}
    return Packet(session.id, lines, gap, tuple(other.id for other in others if other.id), ids_of)


def _input(session: RecordedSession) -> Line:
    accepted = session.last_accepted
    uncertain = [sent for sent in session.unfinished if not sent.accepted]
    doubts = [PacketDoubt("unknown", _about_undelivered(sent)) for sent in uncertain]
    if not accepted and not uncertain:
        doubts.append(PacketDoubt("unknown", "The log shows no input."))
    facts = {
        "last_accepted": accepted.to_json() if accepted else None,
        "uncertain": [sent.to_json() for sent in uncertain],
    }
    return Line(facts, tuple(doubts))


def _about_undelivered(sent: Input) -> str:
    name = f"The input with {sent.id_of} id {sent.id}"
    if sent.refused:
        return f"{name} was not taken by the agent: send it again as a prompt."
    return f"{name} may not have arrived: look before sending it again."


def _turn(session: RecordedSession) -> Line:
    doubts = []
    if session.in_turn:
        doubts.append("The last turn has no end in the log: see how far its work got.")
    elif session.bad_ending:
        doubts.append(f"The last turn did not complete ({session.bad_ending}): see how far it got.")
    elif not session.last_turn:
        doubts.append("The log shows no completed turn.")
    if session.compaction.unfinished:
        doubts.append("A compaction did not end: check what the agent still remembers.")
    if session.unsaved:
        doubts.append(f"A resume may lack some or all of the conversation: {session.unsaved}.")
    if session.disturbed:
        doubts.append(f"Since the last completed turn, {session.disturbed}: check what remains.")
    if session.reopen_failure:
        doubts.append(f"The agent may no longer have this session: {session.reopen_failure}.")
    facts = {
        "last_completed": asdict(session.last_turn) if session.last_turn else None,
        "compaction": session.compaction.latest or None,
    }
    return Line(facts, tuple(PacketDoubt("unknown", doubt) for doubt in doubts))


def _calls(session: RecordedSession, elsewhere: tuple[str, ...]) -> Line:
    calls = session.calls.near_the_break()
    doubts = [_about_unknown(call) for call in calls if call.status == UNKNOWN]
    if session.calls.overflow:
        doubts.append("More calls have no result than can be listed.")
    if session.background:
        doubts.append("The agent reported work that was still running in the background.")
    if session.inputs_sent and not session.owner.surface:
        doubts.append("The log has no handshake, so it may not show the tool calls.")
    facts = {"near_the_break": [call.to_json() for call in calls]}
    return Line(facts, tuple(PacketDoubt("unknown", doubt) for doubt in (*doubts, *elsewhere)))


def _about_unknown(call: RecordedCall) -> str:
    fate = f"was cut off by {call.cut_by}" if call.cut_by else "has no result"
    advice = "check its effects before it is repeated" if call.effect == "write" else "repeat it"
    return f"The {call.effect} {call.id} ({call.title or 'untitled'}) {fate}: {advice}."


def _writes_elsewhere(others: list[RecordedSession], forgotten: int) -> Iterator[str]:
    if unresolved := [other.id for other in others if other.calls.unresolved_writes()]:
        yield f"Other sessions have unresolved writes: {listing(unresolved)}. Use --session."
    if forgotten:
        yield "Sessions too old to list have unresolved writes."


def _stray_writes(session: RecordedSession, others: list[RecordedSession]) -> Iterator[str]:
    strays = [other for other in others if other.stray and other.owner.process in session.processes]
    if unresolved := [other.id for other in strays if other.calls.unresolved_writes()]:
        yield f"Sessions that may be its subagents have unresolved writes: {listing(unresolved)}."


def _neighbours(
    session: RecordedSession, others: list[RecordedSession], worktree: Json, alone: bool
) -> Iterator[str]:
    broken = (other for other in others if other.broken_off and _may_share(other, worktree))
    if ids := [other.id for other in broken if not (alone and _is_past(other, session))]:
        advice = "" if alone else " --session passes over those that ended earlier."
        yield f"Other sessions in this workspace have a turn in doubt: {listing(ids)}.{advice}"


def _is_past(other: RecordedSession, session: RecordedSession) -> bool:
    """Whether it broke off before this session's last turn began."""
    if other.in_turn:  # it still runs, or its tap was killed at a time that the log cannot show
        return not other.owner.alive and other.active_at < session.owner.started_at
    return other.active_at < session.began_at


def _may_share(session: RecordedSession, worktree: Json) -> bool:
    recorded = session.workspace or {}
    if isinstance(recorded.get("worktree"), str) and isinstance(worktree, str):
        theirs = PurePath(recorded["worktree"])
    else:
        theirs = PurePath(str(recorded.get("path") or session.folder or ""))
    if not (isinstance(worktree, str) and theirs.is_absolute()):
        return True
    return theirs.is_relative_to(worktree) or PurePath(worktree).is_relative_to(theirs)


def _runtime(session: RecordedSession) -> Line:
    settings, parties = session.settings, session.owner.parties
    values = {
        name: None if name in settings.asked else settings.current.get(name) for name in NAMES
    }
    doubts = []
    for name in dict.fromkeys([*NAMES, *settings.current, *sorted(settings.asked)]):
        value, expected = settings.current.get(name), settings.expected.get(name)
        if name in settings.asked:
            doubts.append(
                PacketDoubt("unknown", f"A change of {name} got no answer: set it again.")
            )
        elif value is None:
            doubts.append(PacketDoubt("unknown", f"The agent has not stated its {name}."))
        elif value != expected:
            reset = f"The {name} was {expected}, and is {value} since the session was reopened."
            doubts.append(PacketDoubt("changed", f"{reset} Set it again."))
    if not parties.get("provider"):
        doubts.append(PacketDoubt("unknown", "The log does not name the agent."))
    for name, was in session.parties_then.items():
        # An account is announced some time after the start, so its absence is not a change.
        if (is_now := parties.get(name)) != was and (name != "account" or (was and is_now)):
            change = f"The {name} was {was or 'unstated'} and is now {is_now or 'unstated'}."
            doubts.append(PacketDoubt("changed", change))
    if session.holders.alive > 1:
        doubts.append(
            PacketDoubt("unknown", "More than one client has this session open: close one.")
        )
    elif session.holders.diverged:
        doubts.append(
            PacketDoubt("unknown", "Two clients sent input without seeing each other's turns.")
        )
    named = {name: parties.get(name) for name in ("provider", "endpoint", "account", "client")}
    return Line(named | values, tuple(doubts))
