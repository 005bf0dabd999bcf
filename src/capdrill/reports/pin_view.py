"""The release to pin, in words and as JSON."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from capdrill.core.jsondata import Json
from capdrill.matrix.pinning import Pin, Shortfall
from capdrill.reports import wording
from capdrill.reports.diff_view import identity_json
from capdrill.reports.entries import Entry
from capdrill.truth.inference import Grounds

_SHOWN_REASONS = 6


def pin_entries(pins: Sequence[Pin]) -> list[Entry]:
    return list(map(_entry, pins))


def grounds_text(grounds: Grounds) -> str:
    versions = " and ".join(grounds.inferred_from)
    return f"between {versions}" if grounds.basis == "between" else f"carried from {versions}"


def grounds_json(row: str, grounds: Grounds) -> dict[str, Json]:
    return {"row": row, "basis": grounds.basis, "inferred_from": list(grounds.inferred_from)}


def _entry(pin: Pin) -> Entry:
    details = list(_shortfalls(pin.newer))
    if pin.result is None:
        agent = wording.agent_title(pin.timeline.results[-1])
        return Entry("nothing to pin", f"no release of {agent} is known to pass", details)
    setup = ", ".join(filter(None, (pin.result.engine, wording.setting(pin.result))))
    title = wording.title(f"{pin.result.full_label} ({setup})", pin.result)
    waived = [("waived", ", ".join(pin.waived))] if pin.waived else []
    return Entry("pin", title + ("" if pin.newer else ", the newest release"), waived + details)


def _shortfalls(newer: Sequence[Shortfall]) -> Iterator[tuple[str, str]]:
    runs = [(why, [each.version for each in same]) for why, same in groupby(newer, lambda s: s.why)]
    for why, versions in runs[:_SHOWN_REASONS]:
        span = f"{versions[-1]} to {versions[0]} ({len(versions)} releases)"
        yield "not", f"{span if versions[1:] else versions[0]}: {why}"
    if rest := sum(len(versions) for _, versions in runs[_SHOWN_REASONS:]):
        yield "not", f"{wording.counted(rest, 'earlier release')}, which --json lists"


def pin_json(pins: Sequence[Pin]) -> list[dict[str, Json]]:
    return [
        identity_json(pin.result or pin.timeline.results[-1])
        | ({} if pin.result else {"label": None, "version": None, "engine": None})
        | {
            "inferred": [],
            "waived": list(pin.waived),
            "newer": [
                {"version": each.version, "result": each.exit.result, "why": each.why}
                for each in pin.newer
            ],
        }
        for pin in pins
    ]
