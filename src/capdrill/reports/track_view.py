"""What a `track` did, in words and as JSON."""

from capdrill.core.jsondata import Json
from capdrill.reports.entries import Entry, Summary
from capdrill.reports.history_view import shift_json, shift_sections
from capdrill.reports.wording import counted
from capdrill.runner.track.result import Result, Tracked


def track_summary(result: Result) -> Summary:
    shifts = [shift for each in result.targets for shift in each.shifts]
    gaps = [Entry("unknown", f"{it}: {why}") for each in result.targets for it, why in each.gaps]
    work = [Entry(each.label, _work(each)) for each in result.targets if each.versions]
    drills = sum(each.drills for each in result.targets)
    if result.interrupted:
        headline = "Interrupted. The store has each drill that ended. `track` goes on from there."
    elif drills or gaps:
        headline = f"Ran {counted(drills, 'drill')}, and found {counted(len(shifts), 'change')}."
    else:
        headline = "The store is up to date."
    return Summary(headline, [*shift_sections(shifts), ("Not known", gaps), ("Tracked", work)])


def _work(tracked: Tracked) -> str:
    first, last = tracked.versions[0], tracked.versions[-1]
    releases = f"{counted(len(tracked.versions), 'release')}, from {first} to {last}"
    share = f". {counted(tracked.drills, 'drill')}, where all would take {tracked.drills_for_every}"
    return releases + (share if tracked.drills else "")


def track_json(result: Result) -> dict[str, Json]:
    targets = [
        {
            "target": each.label,
            "releases": list(each.versions),
            "drills": each.drills,
            "drills_for_every": each.drills_for_every,
            "changes": list(map(shift_json, each.shifts)),
            "unknown": [{"what": what, "reason": why} for what, why in each.gaps],
        }
        for each in result.targets
    ]
    return {"format_version": 1, "exit": result.exit, "targets": targets}
