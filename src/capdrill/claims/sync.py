"""Corrections that bring an agentspecs harness file in line with what was observed.

A claim changes only if the judge that the gate uses calls it wrong, and the spec's schema has a
value for what was seen. Every other claim that is not confirmed is left, with the reason. A
correction changes one value in the text of the file, and no other byte.
"""

import codecs
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml.nodes import MappingNode

from capdrill.claims.allowlists import mode_of, propose
from capdrill.claims.claim import Claim, ClaimSheet
from capdrill.claims.names import folded
from capdrill.claims.specs import TOP, PlacedClaim, is_spec, pair_at, placed_claims, spec_sheets
from capdrill.claims.verdicts import judged_on
from capdrill.core.errors import InputError
from capdrill.core.files.text import decode, read_bytes, read_text, refuse_endless_numbers
from capdrill.core.files.time_limit import time_limit
from capdrill.core.files.yamldoc import FLAGS, Doc, parse_yaml, parse_yaml_stream
from capdrill.core.versions import pin_admits
from capdrill.truth.answer import without_value
from capdrill.truth.commands import RUNS, fates
from capdrill.truth.lineage import AgeLimit, Unbacked
from capdrill.truth.question import Query, Setup
from capdrill.truth.records import Cell, ClaimValue, JudgedClaim, TargetResult, Verdict
from capdrill.truth.results import Results
from capdrill.truth.rows import ROWS, describe

# The rows for which the spec's schema has a field that can be corrected.
_FIELDS = (
    *("resume", "fork_history", "interrupt", "steering", "images", "compaction", "vendor_id"),
    *("mcp", "instructions"),
)
# The ways that its schema has a word for, best first.
_WAYS = {
    "resume": ("load", "native"),
    "fork_history": ("rebuild", "replay"),
    "vendor_id": ("meta",),
    "instructions": ROWS["instructions"].words,
}

# It gives the results that may speak for a spec, or raises Unbacked.
Chooser = Callable[[ClaimSheet], Sequence[TargetResult]]

_WRONG = (Verdict.OVERCLAIMED, Verdict.UNDERCLAIMED)
_NO_FIELD = "the spec's schema has no such field"
_FLAG_PAIRS = (("false", "true"), ("no", "yes"), ("off", "on"))


@dataclass(frozen=True)
class Correction:
    """A claim that is changed to what was observed."""

    source: str
    row: str
    claimed: ClaimValue
    corrected: str | bool


@dataclass(frozen=True)
class Leftover:
    """A claim that is not confirmed, and is left as it is."""

    source: str
    # None if the reason holds for the whole file.
    row: str | None
    verdict: Verdict
    reason: str
    # For a wrong allowlist: the one that was observed.
    proposed: tuple[str, ...] = ()


@dataclass(frozen=True)
class SpecSync:
    """What would become of one file."""

    path: Path
    before: str
    after: str
    # `after`, in the file's own encoding.
    content: bytes
    changes: tuple[Correction, ...]
    left: tuple[Leftover, ...]


class _Leave(Exception):
    """A claim, or a whole file, is for a person to correct. The message says why."""


def plan_sync(choose: Chooser, claims: Path, age: AgeLimit, any_version: bool) -> list[SpecSync]:
    """What would change in each spec of a file or folder. Nothing is written."""
    plans = []
    for path in _yaml_files(claims):
        text = read_text(path)
        refuse_endless_numbers(text, path)
        with time_limit(path):
            sheets = spec_sheets(text, path)
        for sheet in sheets:
            root, *others = parse_yaml_stream(text, path)
            try:
                if others or not is_spec(root) or sheet.surface != "acp" or sheet.profile:
                    raise _Leave("sync corrects only a file that is one agent's spec")
                results = _results_for(sheet, choose(sheet), age, any_version)
            except (_Leave, Unbacked) as why:
                plans.append(_untouched(path, sheet, str(why)))
            else:
                plans.append(_plan(path, sheet, results))
    if not plans:
        raise InputError(f"{claims}: no agentspecs harness YAML, which is all that sync corrects")
    return plans


def _yaml_files(claims: Path) -> list[Path]:
    try:
        paths = sorted(path for path in claims.iterdir() if not path.name.startswith("."))
    except NotADirectoryError:
        paths = [claims]
    except OSError as error:
        raise InputError(f"{claims}: {error.strerror}") from None
    return [path for path in paths if path.suffix.lower() in (".yaml", ".yml") and path.is_file()]


def _results_for(
    sheet: ClaimSheet, results: Sequence[TargetResult], age: AgeLimit, any_version: bool
) -> Sequence[TargetResult]:
    """The results that speak for what the spec pins. Raises Unbacked if there are none."""
    setup = Setup(version=sheet.version, any_version=any_version)
    if sheet.version_range is not None:
        drilled = Query(sheet.agent, setup, Results.of(results), AgeLimit(None)).exact()
        if inside := [one for one in drilled if pin_admits(sheet.version_range, one.version)]:
            results = inside
        elif not any_version:
            versions = ", ".join(dict.fromkeys(one.version for one in drilled))
            raise Unbacked(
                f"it pins {sheet.version_range}, which is not known to include a version of "
                f"{sheet.agent} that was drilled: {versions}"
            )
    return Query(sheet.agent, setup, Results.of(results), age).exact()


def _untouched(path: Path, sheet: ClaimSheet, why: str) -> SpecSync:
    raw = read_bytes(path)
    text = decode(raw, path)
    left = Leftover(sheet.source, None, Verdict.UNKNOWN, why)
    return SpecSync(path, text, text, raw, (), (left,))


def _plan(path: Path, sheet: ClaimSheet, results: Sequence[TargetResult]) -> SpecSync:
    raw = read_bytes(path)
    text = before = decode(raw, path)
    changes, left = [], []
    places = list(placed_claims(parse_yaml(read_text(path), path)))
    for claim in sheet.claims:
        placed = next((each for each in places if each.claim == claim), None)
        if placed:
            places.remove(placed)  # two keys on one line can make the same claim
        judged = _agreed_verdict(claim, results)
        if judged.verdict is Verdict.UNKNOWN:
            left.append(Leftover(claim.source, claim.row, judged.verdict, judged.note))
        elif judged.verdict in _WRONG:
            try:
                if placed is None:
                    raise _Leave(_NO_FIELD)
                value = _correction(judged, claim, results)
                text = _corrected(text, path, placed, value)
                changes.append(Correction(claim.source, claim.row, claim.value, value))
            except _Leave as why:
                proposed = _proposal(claim, results)
                left.append(Leftover(claim.source, claim.row, judged.verdict, str(why), proposed))
    left += [
        Leftover(each.source, each.beside, Verdict.UNKNOWN, f"no drill tries {each.column}")
        for each in sheet.unread
        if each.beside
    ]
    return SpecSync(path, before, text, _encoded_like(raw, text), tuple(changes), tuple(left))


def _encoded_like(raw: bytes, text: str) -> bytes:
    encoding = json.detect_encoding(raw)
    if raw.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):  # Python writes the other order
        return f"\N{BYTE ORDER MARK}{text}".encode(f"{encoding}-be")
    return text.encode(encoding)


def _agreed_verdict(claim: Claim, results: Sequence[TargetResult]) -> JudgedClaim:
    rulings = [_verdict(claim, result) for result in results]
    if len({ruling.verdict for ruling in rulings}) > 1:
        sides = zip(results, rulings, strict=True)
        note = "; ".join(
            f"{ruling.verdict} by {r.full_label} on {r.platform}" for r, ruling in sides
        )
        return JudgedClaim(claim.source, claim.value, Verdict.UNKNOWN, f"results differ: {note}")
    note = "; ".join(dict.fromkeys(ruling.note for ruling in rulings))
    return JudgedClaim(claim.source, claim.value, rulings[0].verdict, note)


def _verdict(claim: Claim, result: TargetResult) -> JudgedClaim:
    if (lack := without_value(result, claim.row)) is not None:
        return JudgedClaim(claim.source, claim.value, Verdict.UNKNOWN, lack.reason)
    return judged_on(claim, result)


def _correction(judged: JudgedClaim, claim: Claim, results: Sequence[TargetResult]) -> str | bool:
    row = claim.row
    if claim.lists_modes:
        raise _Leave(f"a person decides which modes may be set; {judged.note}")
    if row == "auto_run":
        raise _Leave(f"a person decides what the allowlist holds; {judged.note}")
    if row not in _FIELDS:
        raise _Leave(_NO_FIELD)
    values = {_in_spec_words(row, result.cells[row]) for result in results}
    if len(values) > 1:
        raise _Leave(f"results differ on the right value: {', '.join(sorted(map(str, values)))}")
    return values.pop()


def _proposal(claim: Claim, results: Sequence[TargetResult]) -> tuple[str, ...]:
    """The allowlist that was observed. A command counts as running if it ran in any result."""
    if claim.row != "auto_run" or claim.never:
        return ()
    tried: dict[str, str | None] = {}
    for result in results:
        for command, got in fates(result.cells[claim.row], mode_of(claim, result) or "").items():
            if tried.get(command) not in RUNS:
                tried[command] = got
    return tuple(propose(claim.patterns, tried))


def _in_spec_words(row: str, cell: Cell) -> str | bool:
    value = cell.value
    if isinstance(value, str | bool):
        return value
    value = [way for way in value or () if way not in ROWS[row].traits.short_of_yes]
    if not value and cell.untried:
        untried = describe(sorted(cell.untried))
        raise _Leave(
            f"the right value is not known: no way worked, but {untried} could not be tried"
        )
    if row == "steering":
        return bool(value)
    if row == "mcp":
        return "lend" if value else "none"
    if not value and (doubt := ROWS[row].traits.other_ways):
        raise _Leave(doubt)
    if not value:
        return "none"
    if way := next((way for way in _WAYS[row] if way in value), None):
        return way
    raise _Leave(f"the spec's schema cannot express what was observed: {describe(value)}")


def _corrected(text: str, path: Path, placed: PlacedClaim, value: str | bool) -> str:
    text = _with_value(text, path, placed.section, placed.key, value)
    root = parse_yaml(text, path)
    if placed.claim.row != "resume" or not any(key.lower() == "acp" for key in root.entries()):
        return text
    # The spec is valid only if acp.load_session is true exactly when resume is not none.
    written = pair_at(root, "acp", "load_session")
    loads = written is not None and FLAGS.get(written[1].text().strip().lower(), False)
    if loads == (value != "none"):
        return text
    if value == "native":
        raise _Leave(
            "the spec's schema cannot express what was observed: it allows native only with "
            "acp.load_session, and load did not work or could not be tried"
        )
    return _with_value(text, path, "acp", "load_session", not loads)


def _with_value(text: str, path: Path, section: str, key: str, value: str | bool) -> str:
    """The text with `section.key` set. Quotes, comments and line endings stay as they are."""
    root = parse_yaml(text, path)
    parent = (root, root) if section == TOP else pair_at(root, TOP, section)
    if parent is None or not parent[1].is_mapping:
        raise _Leave(f"there is no {section} block")
    child = pair_at(root, section, key)
    changed = _replaced(text, child[1], value) if child else _added(text, *parent, key, value)
    before, after = _scalars(root), _scalars(parse_yaml(changed, path))
    # Through an anchor, one edit can reach values that were not observed.
    meant = tuple(filter(None, (section, key)))
    if [place for place in after if before.get(place) != after[place]] != [meant]:
        raise _Leave(f"{'.'.join(meant)} is shared through a YAML anchor")
    return changed


def _replaced(text: str, old: Doc, value: str | bool) -> str:
    word = "" if old.is_list or old.is_mapping else old.text().strip()
    # The node's span also holds its quotes, tag and anchor. The word itself comes last.
    start = text.rfind(word, old.node.start_mark.index, old.node.end_mark.index) if word else -1
    if start < 0:
        raise _Leave(f"the value on line {old.line} is not one plain word")
    return text[:start] + _spelt_like(word, value) + text[start + len(word) :]


def _spelt_like(old: str, value: str | bool) -> str:
    if isinstance(value, str):
        return value
    new = next((pair for pair in _FLAG_PAIRS if old.lower() in pair), _FLAG_PAIRS[0])[value]
    return new.upper() if old.isupper() else new.capitalize() if old.istitle() else new


def _added(text: str, heading: Doc, mapping: Doc, key: str, value: str | bool) -> str:
    entry = f"{key}: {_spelt_like('', value)}"
    first = mapping.node.value[0][0].start_mark if mapping.node.value else None
    if first is None or first.index < heading.node.end_mark.index:
        raise _Leave(f"there is no place of its own for {key}")
    if isinstance(mapping.node, MappingNode) and mapping.node.flow_style:
        return f"{text[: first.index]}{entry}, {text[first.index :]}"
    # Straight under the heading, so that each comment stays above its own key.
    ending = re.compile(r"\r\n?|\n").search(text, heading.node.end_mark.index)
    assert ending, "a block mapping starts on a later line than its heading"
    return f"{text[: ending.end()]}{' ' * first.column}{entry}{ending[0]}{text[ending.end() :]}"


def _scalars(doc: Doc, place: tuple[str | int, ...] = ()) -> dict[tuple[str | int, ...], str]:
    children: list[tuple[str | int, Doc]]
    if doc.is_mapping:
        children = [(folded(key), child) for key, child in doc.entries().items()]
    elif doc.is_list:
        children = list(enumerate(doc.items()))
    else:
        return {place: doc.text()}
    return {
        inner: text
        for step, child in children
        for inner, text in _scalars(child, (*place, step)).items()
    }
