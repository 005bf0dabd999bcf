"""What a `track` did, in words and as JSON."""

from rich.filesize import decimal

from capdrill.core.jsondata import Json
from capdrill.reports.entries import Entry, Summary
from capdrill.reports.history_view import shift_json, shift_sections
from capdrill.reports.wording import counted
from capdrill.runner.track.result import Result, Tracked


def track_summary(result: Result) -> Summary:
    shifts = [shift for each in result.targets for shift in each.shifts]
    unknown = [gap for each in result.targets for gap in (*each.gaps, *each.old_gaps)]
    gaps = [Entry("unknown", f"{what}: {why}") for what, why in unknown]
    work = [Entry(each.label, _work(each)) for each in result.targets if each.versions]
    removed = [Entry(each.kind, f"{each.name}, {decimal(each.size)}") for each in result.removed]
    drills = sum(each.drills for each in result.targets)
    if result.interrupted:
        headline = "Interrupted. The store has each drill that ended. `track` goes on from there."
    elif drills:
        headline = f"Ran {counted(drills, 'drill')}, and found {counted(len(shifts), 'change')}."
    elif gaps:
        headline = f"Ran no drill. The store has {counted(len(gaps), 'gap')}."
    elif any(each.beyond or each.other_rows for each in result.targets):
        headline = "Nothing is left to drill of what was asked for."
    else:
        headline = "The store is up to date."
    sections = [("Not known", gaps), ("Tracked", work), ("Removed from the cache", removed)]
    return Summary(headline, [*shift_sections(shifts), *sections])


def _work(tracked: Tracked) -> str:
    first, last = tracked.versions[0], tracked.versions[-1]
    said = [f"{counted(len(tracked.versions), 'release')}, from {first} to {last}"]
    if tracked.drills:
        drills = counted(tracked.drills, "drill")
        said.append(f"{drills}, where all would take {tracked.drills_for_every}")
    if tracked.beyond:
        said.append(f"Left out {counted(len(tracked.beyond), 'newer release')}")
    if tracked.other_rows:
        said.append(f"Left out {counted(len(tracked.other_rows), 'tracked row')}")
    return ". ".join(said)


def track_json(result: Result) -> dict[str, Json]:
    targets = [
        {
            "target": each.label,
            "releases": list(each.versions),
            "drills": each.drills,
            "drills_for_every": each.drills_for_every,
            "changes": list(map(shift_json, each.shifts)),
            "unknown": [{"what": what, "reason": why} for what, why in each.gaps],
            "unknown_before": [{"what": what, "reason": why} for what, why in each.old_gaps],
        }
        for each in result.targets
    ]
    removed = [{"kind": it.kind, "name": it.name, "bytes": it.size} for it in result.removed]
    return {"format_version": 1, "exit": result.exit, "targets": targets, "removed": removed}
