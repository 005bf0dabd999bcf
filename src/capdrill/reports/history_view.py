"""A store's history in words: the drift report. And as JSON."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from capdrill.core.jsondata import Json
from capdrill.matrix.diff import NOT_APPLICABLE, Rank
from capdrill.matrix.spans import Shift, Span, Timeline
from capdrill.reports import wording
from capdrill.reports.diff_view import change_details
from capdrill.reports.entries import Entry, Summary, as_argument
from capdrill.reports.wording import counted
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import describe
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import label

FORMAT_VERSION = 1
TITLES = {
    Rank.LESS_SAFE: "Less safe",
    Rank.LOST: "Lost",
    Rank.GAINED: "Gained",
    Rank.OTHER: "Other",
}
UNSEEN = "A fault that came and went between two drilled versions is not seen."

Section = tuple[str, Sequence[Entry]]


@dataclass(frozen=True)
class Shown:
    """The part of a timeline that was asked for."""

    timeline: Timeline
    rows: Sequence[str]
    shifts: Sequence[Shift]

    @property
    def newest(self) -> TargetResult:
        return self.timeline.results[-1]


def history_summary(
    shown: Sequence[Shown], store: Path, pins: Sequence[Entry], *, with_spans: bool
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
    names = _names(each.newest for each in shown)
    named = [(names[each.newest.lineage], each) for each in shown]
    spans = [(name, list(_span_entries(each))) for name, each in named if with_spans]
    drilled = [Entry(name, _coverage(each)) for name, each in named]
    return Summary(
        headline,
        [
            ("The release to pin", pins),
            *shift_sections(shifts, store, [it for each in shown for it in each.timeline.results]),
            *spans,
            ("Not known", [entry for name, each in named for entry in _unknown(name, each)]),
            ("What was drilled", [*drilled, Entry("note", UNSEEN)]),
        ],
    )


def shift_sections(
    shifts: Iterable[Shift], store: Path | None = None, peers: Sequence[TargetResult] = ()
) -> Iterator[Section]:
    """Each agent's newest change comes first."""
    shifts = sorted(shifts, key=lambda shift: order(shift.new.version), reverse=True)
    shifts.sort(key=lambda shift: shift.new.lineage)
    names = _names([*peers, *(shift.new for shift in shifts)])
    entries = [(shift, _entry(names[shift.new.lineage], shift, store, peers)) for shift in shifts]
    for rank, title in TITLES.items():
        yield title, [entry for shift, entry in entries if shift.repeated and shift.rank is rank]
    once = ((TITLES[shift.rank].lower(), entry) for shift, entry in entries if not shift.repeated)
    yield "Seen only once", [replace(it, title=f"{it.title} ({rank})") for rank, it in once]


def _entry(name: str, shift: Shift, store: Path | None, peers: Sequence[TargetResult]) -> Entry:
    old, new, pair = shift.old, shift.new, shift.changes[0].pair
    details = change_details(shift.changes)
    if old.engine or new.engine:
        same = f"{new.engine}, as before"
        changed = f"{old.engine or 'not recorded'} -> {new.engine or 'not recorded'}"
        details.append(("engine", same if old.engine == new.engine else changed))
    if shift.between:
        details.append(("or in", f"{_some(shift.between)}, of which nothing is known"))
    if setup := pair.setup_changes(shift.row):
        details.append(("cause", f"perhaps not the agent, since so did {'; '.join(setup)}"))
    proof = [("proof", _explain(shift, store, peers))] if store and shift.row in new.cells else []
    return Entry(f"{name} {shift.row}", _when(shift), details, proof)


def _explain(shift: Shift, store: Path, peers: Sequence[TargetResult]) -> str:
    """The command that shows the new side of a change, and no other result of that version."""
    new = shift.new
    namesakes = [each for each in peers if (each.id, each.version) == (new.id, new.version)]
    command = ["capdrill", "explain", as_argument(store), new.full_label, shift.row]
    if any(each.platform != new.platform for each in namesakes):
        command += ["--platform", new.platform]
    if new.engine and any(each.engine != new.engine for each in namesakes):
        command += ["--engine", new.engine]
    return shlex.join(command)


def _when(shift: Shift) -> str:
    old, new = shift.old.version, shift.new.version
    if old == new:
        return f"in {new}, with another engine"
    return f"in {new}, after {old}" if shift.between == () else f"after {old}, by {new}"


def _span_entries(shown: Shown) -> Iterator[Entry]:
    timeline = shown.timeline
    for row in shown.rows:
        spans = [("drilled", _span_text(span, timeline)) for span in timeline.spans(row)]
        yield Entry(row, timeline.rows[row].question, spans)


def _span_text(span: Span, timeline: Timeline) -> str:
    first, last = order(span.drilled[0]), order(span.drilled[-1])
    within = sum(first <= order(version) <= last for version in timeline.versions)
    others = f" (and not {gaps} between them)" if (gaps := within - len(span.drilled)) else ""
    engines = f" with {', '.join(_engines(span))}" if _shares_a_version(span, timeline) else ""
    value = describe(span.value) if span.applies else NOT_APPLICABLE
    return f"{', '.join(span.drilled)}{engines}{others}: {value}"


def _unknown(name: str, shown: Shown) -> Iterator[Entry]:
    for row in shown.rows:
        for span in filter(lambda span: span.unknown, shown.timeline.spans(row)):
            reasons = dict.fromkeys(wording.why_unknown(each.cells[row]) for each in span.results)
            details = [("reason", reason) for reason in list(reasons)[:3]]
            yield Entry(f"{name} {row}", f"in {_some(span.drilled)}", details)


def _coverage(shown: Shown) -> str:
    timeline = shown.timeline
    cells = {(r.version, row) for r in timeline.results for row in shown.rows if r.drilled(row)}
    drilled = sorted({version for version, _ in cells}, key=order)
    later = [version for version in timeline.versions if order(version) > order(drilled[-1])]
    text = f"{counted(len(drilled), 'version')} from {drilled[0]} to {drilled[-1]}"
    if drilled[0] in timeline.releases:
        every = (len(timeline.versions) - len(later)) * len(shown.rows)
        text += f", and {len(cells)} of the {every} cells of the releases up to there"
    return f"{text}. Newer, and not drilled: {_some(later)}" if later else text


def _names(results: Iterable[TargetResult]) -> dict[tuple[str, ...], str]:
    """By lineage. The machine is named only where two would have one name."""
    found = {each.lineage: each for each in results}
    short = {key: label(it.id, it.surface, None, it.profile) for key, it in found.items()}
    uses = Counter(short.values())
    return {
        key: wording.title(name, found[key]) if uses[name] == 1 else wording.agent_title(found[key])
        for key, name in short.items()
    }


def _some(versions: Sequence[str]) -> str:
    many = f"{len(versions)} releases from {versions[0]} to {versions[-1]}"
    return many if len(versions) > 4 else ", ".join(versions)


def _engines(span: Span) -> list[str]:
    return list(dict.fromkeys(result.engine or "an unrecorded engine" for result in span.results))


def _shares_a_version(span: Span, timeline: Timeline) -> bool:
    """With another span, so that only the engine tells them apart."""
    results = (each for each in timeline.results if each.drilled(span.row))
    return sum(each.version in span.drilled for each in results) > len(span.results)


def history_json(shown: Sequence[Shown]) -> dict[str, Json]:
    return {"format_version": FORMAT_VERSION, "targets": list(map(_target_json, shown))}


def _target_json(shown: Shown) -> dict[str, Json]:
    timeline = shown.timeline
    spans = {row: timeline.spans(row) for row in shown.rows}
    fields = "id", "surface", "profile", "platform", "root", "kind", "model"
    return {field: getattr(shown.newest, field) for field in fields} | {
        "releases": timeline.versions,
        "rows": {
            row: [_span_json(span, timeline) for span in found if not span.unknown]
            for row, found in spans.items()
        },
        "unknown": [
            {"row": row, "version": result.version, "reason": result.cells[row].reason}
            for row, found in spans.items()
            for span in found
            for result in (span.results if span.unknown else ())
        ],
        "changes": list(map(shift_json, shown.shifts)),
    }


def _span_json(span: Span, timeline: Timeline) -> dict[str, Json]:
    ends = {"first": span.drilled[0], "last": span.drilled[-1]}
    engines = {"engines": _engines(span)} if _shares_a_version(span, timeline) else {}
    absent = {} if span.applies else {"applies": False}
    return {**ends, "value": span.value, "drilled": span.drilled, **engines, **absent}


def shift_json(shift: Shift) -> dict[str, Json]:
    def side(result: TargetResult) -> dict[str, Json]:
        value = result.cells[shift.row].value if shift.row in result.cells else None
        return {"version": result.version, "engine": result.engine, "value": value}

    return {
        "row": shift.row,
        "rank": shift.rank,
        "before": side(shift.old),
        "after": side(shift.new),
        "between": None if shift.between is None else list(shift.between),
        "repeated": shift.repeated,
        "setup_changes": shift.changes[0].pair.setup_changes(shift.row),
    }
