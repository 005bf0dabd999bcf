"""A store's changes in words and as JSON: all of its history, and what one `track` added."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rich.filesize import decimal

from capdrill.core.jsondata import Json
from capdrill.matrix.diff import NOT_APPLICABLE, NOT_OFFERED, Pair, Rank
from capdrill.matrix.history import Shift, Span, Timeline
from capdrill.matrix.walked import Walked
from capdrill.reports import phrases
from capdrill.reports.diff import change_details
from capdrill.reports.phrases import as_argument, counted
from capdrill.reports.summary import Summary, SummaryEntry
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import describe
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import label

if TYPE_CHECKING:  # the runner is slow to import
    from capdrill.runner.versions.track import Tracked, TrackResult

FORMAT_VERSION = 1
TITLES = {
    Rank.LESS_SAFE: "Less safe",
    Rank.LOST: "Lost",
    Rank.GAINED: "Gained",
    Rank.OTHER: "Other",
}
UNSEEN = "A fault that came and went between two drilled versions is not seen."

Section = tuple[str, Sequence[SummaryEntry]]


@dataclass(frozen=True)
class ChosenHistory:
    """The part of a timeline that was asked for."""

    timeline: Timeline
    rows: Sequence[str]
    shifts: Sequence[Shift]

    @property
    def newest(self) -> TargetResult:
        return self.timeline.results[-1]


def history_summary(
    shown: Sequence[ChosenHistory], store: Path, pins: Sequence[SummaryEntry], *, with_spans: bool
) -> Summary:
    if not shown:
        return Summary("Nothing in the store has been drilled yet.", [("The release to pin", pins)])
    shifts = [shift for each in shown for shift in each.shifts]
    believed = Counter(shift.rank for shift in shifts if shift.repeated)
    counts = [f"{believed[rank]} {TITLES[rank].lower()}" for rank in Rank if believed[rank]]
    once = sum(not shift.repeated for shift in shifts)
    headline = f"{counted(believed.total(), 'change')} in {counted(len(shown), 'target')}"
    headline += f": {', '.join(counts)}." if believed else "."
    headline += f" {once} more {'was' if once == 1 else 'were'} seen only once." if once else ""
    names = _names((each.timeline.walked, each.newest) for each in shown)
    named = [(names[each.timeline.walked.fixed(each.newest)], each) for each in shown]
    spans = [(name, list(_span_entries(each))) for name, each in named if with_spans]
    drilled = [SummaryEntry(name, _coverage(each)) for name, each in named]
    return Summary(
        headline,
        [
            ("The release to pin", pins),
            *_shift_sections(shifts, store, [each.timeline for each in shown]),
            *spans,
            ("Not known", [entry for name, each in named for entry in _unknown(name, each)]),
            ("What was drilled", [*drilled, SummaryEntry("note", UNSEEN)]),
        ],
    )


def _shift_sections(
    shifts: Iterable[Shift], store: Path | None = None, timelines: Sequence[Timeline] = ()
) -> Iterator[Section]:
    """Each agent's newest change comes first."""
    shifts = sorted(shifts, key=lambda shift: order(shift.versions[1]), reverse=True)
    shifts.sort(key=lambda shift: shift.walked.fixed(shift.new))
    peers = [result for timeline in timelines for result in timeline.results]
    series = [(each.walked, each.newest) for each in timelines]
    names = _names([*series, *((shift.walked, shift.new) for shift in shifts)])
    entries = [(it, _entry(names[it.walked.fixed(it.new)], it, store, peers)) for it in shifts]
    for rank, title in TITLES.items():
        yield title, [entry for shift, entry in entries if shift.repeated and shift.rank is rank]
    once = ((TITLES[shift.rank].lower(), entry) for shift, entry in entries if not shift.repeated)
    yield "Seen only once", [replace(it, title=f"{it.title} ({rank})") for rank, it in once]


def _entry(
    name: str, shift: Shift, store: Path | None, peers: Sequence[TargetResult]
) -> SummaryEntry:
    old, new = shift.old, shift.new
    details = change_details(shift.changes)
    if shift.directly:
        details.append(("directly", _directly(shift.directly, shift.row)))
    if old.engine or new.engine:
        same = f"{new.engine}, as before"
        changed = f"{old.engine or 'not recorded'} -> {new.engine or 'not recorded'}"
        details.append(("engine", same if old.engine == new.engine else changed))
    if shift.between:
        details.append(("or in", f"{_some(shift.between)}, of which nothing is known"))
    if others := "; ".join(shift.other_causes):
        details.append(("cause", f"perhaps not the {shift.walked}, since so did {others}"))
    proof = [("proof", _explain(shift, store, peers))] if store and shift.row in new.cells else []
    return SummaryEntry(f"{name} {shift.row}", when(shift), details, proof)


def _directly(pair: Pair, row: str) -> str:
    before, after = (
        phrases.value_text(each.cells[row]) if row in each.cells else NOT_APPLICABLE
        for each in (pair.old, pair.new)
    )
    return f"{before} on both sides" if before == after else f"{before} -> {after}"


def _explain(shift: Shift, store: Path, peers: Sequence[TargetResult]) -> str:
    """The command that shows the new side of a change, and no other result of that version."""
    new = shift.new
    namesakes = [each for each in peers if (each.id, each.version) == (new.id, new.version)]
    agent = label(new.id, new.surface, new.version, new.profile)
    command = ["capdrill", "explain", as_argument(store), agent, shift.row]
    if new.through:
        command += ["--through", str(new.through)]
    if any(each.platform != new.platform for each in namesakes):
        command += ["--platform", new.platform]
    if new.engine and any(each.engine != new.engine for each in namesakes):
        command += ["--engine", new.engine]
    return shlex.join(command)


def when(shift: Shift) -> str:
    """A version is named as the cause only if the release before it was drilled."""
    old, new = shift.old, shift.new
    before, after = shift.versions
    whose = f"{shift.walked.owner(new)} " if new.through else ""
    if before != after:
        if shift.between == ():
            return f"in {whose}{after}, after {before}"
        return f"after {whose}{before}, by {after}"
    if old.engine != new.engine:
        return f"in {whose}{after}, with another engine"
    days = f", from {old.observed_on} to {new.observed_on}"
    return f"within {whose}{after}{days if old.observed_on < new.observed_on else ''}"


def _span_entries(shown: ChosenHistory) -> Iterator[SummaryEntry]:
    timeline = shown.timeline
    for row in shown.rows:
        spans = [("drilled", _span_text(span, timeline)) for span in timeline.spans(row)]
        yield SummaryEntry(row, timeline.rows[row].question, spans)


def _span_text(span: Span, timeline: Timeline) -> str:
    first, last = order(span.drilled[0]), order(span.drilled[-1])
    within = sum(first <= order(version) <= last for version in timeline.versions)
    others = f" (and not {gaps} between them)" if (gaps := within - len(span.drilled)) else ""
    engines = f" with {', '.join(_engines(span))}" if _shares_a_version(span, timeline) else ""
    absent = NOT_OFFERED if span.row in span.results[0].not_offered else NOT_APPLICABLE
    value = describe(span.value) if span.applies else absent
    return f"{', '.join(span.drilled)}{engines}{others}: {value}"


def _unknown(name: str, shown: ChosenHistory) -> Iterator[SummaryEntry]:
    for row in shown.rows:
        for span in filter(lambda span: span.unknown, shown.timeline.spans(row)):
            reasons = dict.fromkeys(phrases.why_unknown(each.cells[row]) for each in span.results)
            details = [("reason", reason) for reason in list(reasons)[:3]]
            yield SummaryEntry(f"{name} {row}", f"in {_some(span.drilled)}", details)


def _coverage(shown: ChosenHistory) -> str:
    timeline = shown.timeline
    results = ((timeline.version_of(result), result) for result in timeline.results)
    cells = {(version, row) for version, it in results for row in shown.rows if it.drilled(row)}
    drilled = sorted({version for version, _ in cells}, key=order)
    later = [version for version in timeline.versions if order(version) > order(drilled[-1])]
    whose = f" of {timeline.walked.owner(shown.newest)}" if shown.newest.through else ""
    text = f"{counted(len(drilled), 'version')}{whose} from {drilled[0]} to {drilled[-1]}"
    if drilled[0] in timeline.releases:
        every = (len(timeline.versions) - len(later)) * len(shown.rows)
        text += f", and {len(cells)} of the {every} cells of the releases up to there"
    return f"{text}. Newer, and not drilled: {_some(later)}" if later else text


def _names(series: Iterable[tuple[Walked, TargetResult]]) -> dict[object, str]:
    """By what stays fixed. The machine is named only where two would have one name."""
    found = {walked.fixed(result): (walked, result) for walked, result in series}
    uses = Counter(walked.label(result) for walked, result in found.values())
    return {
        fixed: series_title(walked, result, with_setting=uses[walked.label(result)] > 1)
        for fixed, (walked, result) in found.items()
    }


def series_title(walked: Walked, result: TargetResult, *, with_setting: bool = True) -> str:
    _, engine = walked.fixed(result)
    setting = ", ".join(filter(None, [engine, phrases.setting(result)]))
    name = walked.label(result)
    return phrases.title(f"{name} ({setting})" if with_setting else name, result)


def _some(versions: Sequence[str]) -> str:
    many = f"{len(versions)} releases from {versions[0]} to {versions[-1]}"
    return many if len(versions) > 4 else ", ".join(versions)


def _engines(span: Span) -> list[str]:
    return list(dict.fromkeys(result.engine or "an unrecorded engine" for result in span.results))


def _shares_a_version(span: Span, timeline: Timeline) -> bool:
    """Whether another span has one of its versions, so that only the engine tells them apart."""
    results = (each for each in timeline.results if each.drilled(span.row))
    return sum(timeline.version_of(each) in span.drilled for each in results) > len(span.results)


def history_json(shown: Sequence[ChosenHistory]) -> dict[str, Json]:
    return {"format_version": FORMAT_VERSION, "targets": list(map(_target_json, shown))}


def _target_json(shown: ChosenHistory) -> dict[str, Json]:
    timeline = shown.timeline
    spans = {row: timeline.spans(row) for row in shown.rows}
    through, of_gateway = shown.newest.through, timeline.walked is Walked.GATEWAY
    fields = "id", "surface", "profile", "platform", "root", "kind", "model"
    return {field: getattr(shown.newest, field) for field in fields} | {
        "over": timeline.walked,
        # Only the one that stays fixed has a version.
        "version": shown.newest.version if of_gateway else None,
        "engine": shown.newest.engine if of_gateway else None,
        "through": through and asdict(through) | ({"version": None} if of_gateway else {}),
        "releases": timeline.versions,
        "rows": {
            row: [_span_json(span, timeline) for span in found if not span.unknown]
            for row, found in spans.items()
        },
        "unknown": [
            {"row": row, "version": timeline.version_of(it), "reason": it.cells[row].reason}
            for row, found in spans.items()
            for span in found
            for it in (span.results if span.unknown else ())
        ],
        "changes": list(map(_shift_json, shown.shifts)),
    }


def _span_json(span: Span, timeline: Timeline) -> dict[str, Json]:
    ends = {"first": span.drilled[0], "last": span.drilled[-1]}
    engines = {"engines": _engines(span)} if _shares_a_version(span, timeline) else {}
    lack = "offered" if span.row in span.results[0].not_offered else "applies"
    absent = {} if span.applies else {lack: False}
    return {**ends, "value": span.value, "drilled": span.drilled, **engines, **absent}


def _shift_json(shift: Shift) -> dict[str, Json]:
    def value(result: TargetResult) -> Json:
        return result.cells[shift.row].value if shift.row in result.cells else None

    def side(it: TargetResult) -> dict[str, Json]:
        return {"version": shift.walked.version(it), "engine": it.engine, "value": value(it)}

    direct = shift.directly
    return {
        "row": shift.row,
        "rank": shift.rank,
        "before": side(shift.old),
        "after": side(shift.new),
        "between": None if shift.between is None else list(shift.between),
        "repeated": shift.repeated,
        "setup_changes": shift.other_causes,
        **(
            {"directly": {"before": value(direct.old), "after": value(direct.new)}}
            if direct
            else {}
        ),
    }


def track_summary(result: "TrackResult") -> Summary:
    shifts = [shift for each in result.targets for shift in each.shifts]
    unknown = [gap for each in result.targets for gap in (*each.gaps, *each.old_gaps)]
    gaps = [SummaryEntry("unknown", f"{what}: {why}") for what, why in unknown]
    work = [SummaryEntry(each.label, _work(each)) for each in result.targets if each.versions]
    removed = [
        SummaryEntry(each.kind, f"{each.name}, {decimal(each.size)}") for each in result.removed
    ]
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
    return Summary(headline, [*_shift_sections(shifts), *sections])


def _work(tracked: "Tracked") -> str:
    first, last = tracked.versions[0], tracked.versions[-1]
    whose = f" of {tracked.owner}" if tracked.owner else ""
    said = [f"{counted(len(tracked.versions), 'release')}{whose}, from {first} to {last}"]
    if tracked.drills:
        drills = counted(tracked.drills, "drill")
        said.append(f"{drills}, where all would take {tracked.drills_for_every}")
    if tracked.beyond:
        said.append(f"Left out {counted(len(tracked.beyond), 'newer release')}")
    if tracked.other_rows:
        said.append(f"Left out {counted(len(tracked.other_rows), 'tracked row')}")
    return ". ".join(said)


def track_json(result: "TrackResult") -> dict[str, Json]:
    targets = [
        {
            "target": each.label,
            "over": each.walked,
            "releases": list(each.versions),
            "drills": each.drills,
            "drills_for_every": each.drills_for_every,
            "changes": list(map(_shift_json, each.shifts)),
            "unknown": [{"what": what, "reason": why} for what, why in each.gaps],
            "unknown_before": [{"what": what, "reason": why} for what, why in each.old_gaps],
        }
        for each in result.targets
    ]
    removed = [{"kind": it.kind, "name": it.name, "bytes": it.size} for it in result.removed]
    return {"format_version": 1, "exit": result.exit, "targets": targets, "removed": removed}
