"""A session's tool calls. Only the process that began a call can settle it, and only uncut."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from capdrill.core.jsondata import Json
from capdrill.restore.bounds import identity, keep, short

UNKNOWN = "UNKNOWN"
READING_KINDS = ("read", "search", "think", "fetch")
SHOWN_SETTLED = 20
KEPT_CALLS = 200
KEPT_CUTS = 20

_VAGUE_KINDS = (None, "other")


class Key(NamedTuple):
    process: str
    # Empty for the session's own calls. An id is unique only within one session.
    subagent: str
    id: str


@dataclass(frozen=True)
class RecordedCall:
    id: str | None
    turn: int
    title: str | None = None
    kind: str | None = None
    status: str = UNKNOWN
    cut_by: str | None = None
    announced: bool = False
    started: bool = False

    @property
    def effect(self) -> str:
        """A command, or a tool of no stated kind, may write, so it counts as a write."""
        return "read" if self.kind in READING_KINDS else "write"

    def differs_from(self, fields: Mapping[str, Json]) -> bool:
        """Whether a report with this open call's id is of another call, not a refinement."""
        kind, title = short(fields.get("kind")), short(fields.get("title"))
        again = self.announced and fields.get("sessionUpdate") == "tool_call"
        stated = self.kind not in _VAGUE_KINDS
        if self.effect == "write" and kind in READING_KINDS:
            return stated or again
        # While its arguments still stream in, a call may be announced again with a fuller title.
        retitled = self.started and title not in (None, self.title)
        return again and (retitled or (stated and kind not in (None, self.kind)))

    def to_json(self) -> dict[str, Json]:
        return {
            name: getattr(self, name)
            for name in ("id", "title", "kind", "effect", "status", "cut_by")
        }


class Calls:
    def __init__(self) -> None:
        self._unsettled: dict[Key, RecordedCall] = {}
        self._settled: dict[Key, RecordedCall] = {}
        self._turn = 0
        # Unsettled calls whose id was used again, as some models do. Nothing can settle them.
        self._orphans: list[RecordedCall] = []
        # Unsettled calls that there was no room to keep.
        self.overflow = 0
        # Cuts that also hit calls yet to be seen, by process and whether only subagents are hit.
        self._cuts: dict[tuple[str, bool], str] = {}

    def near_the_break(self) -> list[RecordedCall]:
        settled = [call for call in self._settled.values() if call.turn == self._turn]
        return [*settled[-SHOWN_SETTLED:], *self._orphans, *self._unsettled.values()]

    def unresolved_writes(self) -> int:
        calls = *self._orphans, *self._unsettled.values()
        return self.overflow + sum(call.effect == "write" for call in calls)

    def report(self, key: Key, fields: Mapping[str, Json]) -> None:
        """Take in a tool_call or a tool_call_update."""
        status, announced = fields.get("status"), fields.get("sessionUpdate") == "tool_call"
        if announced:
            self._settled.pop(key, None)
        elif key in self._settled and status is None:
            return
        if earlier := self._unsettled.get(key):
            stale = announced and (earlier.cut_by or earlier.turn != self._turn)
            if stale or (earlier.effect == "write" and earlier.differs_from(fields)):
                self._orphans.append(self._unsettled.pop(key))
        call = self._unsettled.get(key) or self._settled.pop(key, None)
        call = call or RecordedCall(short(fields.get("toolCallId")), self._turn)
        cut_by = call.cut_by or ("a cancel" if status == "cancelled" else None)
        if call.status == UNKNOWN or status != call.status:
            cut_by = cut_by or self.cut_in_force(key.process, bool(key.subagent))
        call = replace(
            call,
            title=short(fields.get("title")) or call.title,
            kind=short(fields.get("kind")) or call.kind,
            status=status if status in ("completed", "failed") and not cut_by else UNKNOWN,
            cut_by=cut_by,
            announced=call.announced or announced,
            started=call.started or status == "in_progress",
        )
        self._store(key, call)

    def cut(self, process: str, cause: str, only_subagents: bool = False) -> None:
        """Agents report a cut call as failed while its command runs on, so nothing settles it.

        A call's first report can cross the cut on the wire, so the cut holds until it is lifted.
        """
        scope = process, only_subagents
        keep(self._cuts, scope, self._cuts.get(scope, cause), KEPT_CUTS)
        for key, call in self._unsettled.items():
            if key.process == process and (key.subagent or not only_subagents):
                self._unsettled[key] = replace(call, cut_by=call.cut_by or cause)

    def cut_one(self, process: str, call_id: Json) -> None:
        for key, call in self._unsettled.items():
            if (key.process, key.id) == (process, identity(call_id)):
                self._unsettled[key] = replace(call, cut_by=call.cut_by or "a cancel")

    def cut_in_force(self, process: str, subagent: bool = False) -> str | None:
        return self._cuts.get((process, False)) or self._cuts.get((process, subagent))

    def lift_cut(self, process: str) -> None:
        for only_subagents in (False, True):
            self._cuts.pop((process, only_subagents), None)

    def absorb(self, other: "Calls", subagent: str) -> None:
        """Take over the calls of a session that turns out to be a subagent's."""
        for key, call in (*other._settled.items(), *other._unsettled.items()):
            moved = key._replace(subagent=key.subagent or subagent)
            if moved in self._unsettled:
                self._orphans.append(self._unsettled.pop(moved))
            self._store(moved, replace(call, turn=self._turn))
        room = max(KEPT_CALLS - len(self._unsettled) - len(self._orphans), 0)
        self._orphans += other._orphans[:room]
        self.overflow += other.overflow + len(other._orphans[room:])

    def next_turn(self) -> None:
        """A new turn follows a completed one. Of the past, only unresolved writes still matter."""
        self._turn += 1
        self._orphans = [call for call in self._orphans if call.effect == "write"]
        self._unsettled = {
            key: call for key, call in self._unsettled.items() if call.effect == "write"
        }

    def _store(self, key: Key, call: RecordedCall) -> None:
        if call.status != UNKNOWN:
            self._unsettled.pop(key, None)
            keep(self._settled, key, call, KEPT_CALLS)
        elif key in self._unsettled or len(self._unsettled) + len(self._orphans) < KEPT_CALLS:
            self._unsettled[key] = call
        else:
            self.overflow += 1
