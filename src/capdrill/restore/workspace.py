"""How a workspace differs from what it was, and what about it git cannot vouch for."""

from collections.abc import Iterator, Mapping

from capdrill.core.jsondata import Json
from capdrill.restore.bounds import listing, short
from capdrill.restore.records import Line, PacketDoubt

State = Mapping[str, Json]

_PLACE = ("repository", "worktree", "revision", "branch")
# What `git status` does not tell, by the key under which it is recorded.
_UNSEEN = {"staged": "The staged content", "unwatched": "What git was told not to watch"}


def workspace_line(then: State | None, now: State | None) -> Line:
    doubts = [
        PacketDoubt("unknown", f"The workspace's state {when} is unknown: {_why_unknown(state)}.")
        for when, state in (("then", then), ("now", now))
        if not state or not isinstance(state.get("dirty"), dict)
    ]
    files: list[str] = []
    if then and now and not doubts:
        files = _differing(then["dirty"], now["dirty"])
        doubts += (PacketDoubt("changed", change) for change in _changes(then, now, files))
        doubts += _beyond_the_status(then, now)
    facts = {"then": _summary(then), "now": _summary(now), "changed_files": files}
    return Line(facts, tuple(doubts))


def _changes(then: State, now: State, files: list[str]) -> Iterator[str]:
    for key in _PLACE:
        if then.get(key) != now.get(key):
            was, is_now = (short(state.get(key)) or "none" for state in (then, now))
            yield f"The {key} was {was} and is now {is_now}."
    if files:
        yield f"Files differ from then: {listing(files)}."
    elif then.get("unlisted") != now.get("unlisted"):
        yield "Dirty files beyond those listed differ from then."
    elif then.get("executable", now.get("executable")) != now.get("executable"):
        yield "Other dirty files are executable than then."
    if None not in (stashes := (then.get("stash"), now.get("stash"))) and stashes[0] != stashes[1]:
        yield "The stash differs from then."
    if isinstance(late := then.get("late"), list) and late:
        yield f"Written just after the turn ended: {listing(late)}."


def _beyond_the_status(then: State, now: State) -> Iterator[PacketDoubt]:
    if unfinished := now.get("unfinished"):
        yield PacketDoubt(
            "unknown", f"Git is in the middle of {listing(unfinished)}: end it first."
        )
    elif isinstance(unfinished := then.get("unfinished"), list) and unfinished:
        yield PacketDoubt(
            "changed", f"Git was in the middle of {listing(unfinished)}, and is no more."
        )
    if now.get("locked"):
        yield PacketDoubt(
            "unknown", "The repository is locked: a git command is running, or was killed."
        )
    for key, what in _UNSEEN.items():
        before, after = then.get(key), now.get(key) or {}
        if not isinstance(before, dict):  # an earlier release's tap did not look
            if after:
                yield PacketDoubt(
                    "unknown", f"{what} was not recorded then: {listing(sorted(after))}."
                )
        elif names := _differing(before, after):
            yield PacketDoubt("changed", f"{what} differs from then: {listing(names)}.")


def _differing(before: State, after: State) -> list[str]:
    return sorted(name for name in {*before, *after} if before.get(name) != after.get(name))


def _why_unknown(state: State | None) -> str:
    return (short(state.get("reason")) if state else None) or "it was not recorded"


def _summary(state: State | None) -> dict[str, Json] | None:
    if not state or not isinstance(state.get("dirty"), dict):
        return None
    return {key: state.get(key) for key in _PLACE} | {"dirty": sorted(state["dirty"])}
