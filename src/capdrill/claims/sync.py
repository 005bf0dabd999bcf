"""Corrections that bring an agentspecs harness file in line with what was observed.

A claim changes only if the judge that the gate uses calls it wrong, and the spec's schema has a
value for what was seen. Every other claim that is not confirmed is left, with the reason.
"""

import codecs
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from capdrill.claims.allowlists import mode_of, propose
from capdrill.claims.claim import Claim, ClaimSheet
from capdrill.claims.specs import PlacedClaim, is_spec, placed_claims, spec_sheets
from capdrill.claims.splice import CannotSplice, find, with_value
from capdrill.claims.verdicts import judged_on
from capdrill.core.errors import InputError
from capdrill.core.files.text import decode, read_bytes, read_text, refuse_endless_numbers
from capdrill.core.files.time_limit import time_limit
from capdrill.core.files.yamldoc import FLAGS, parse_yaml, parse_yaml_stream
from capdrill.core.versions import pin_admits
from capdrill.truth.answer import Answer
from capdrill.truth.commands import RUNS, fates
from capdrill.truth.lineage import Unbacked
from capdrill.truth.lookup import Question, Setup, Trust, fitting, observed
from capdrill.truth.records import Cell, ClaimValue, JudgedClaim, TargetResult, Verdict
from capdrill.truth.rows import ROWS, describe

# The rows for which the spec's schema has a field that can be corrected.
FIELDS = (
    *("resume", "fork_history", "interrupt", "steering", "images", "compaction", "vendor_id"),
    *("mcp", "instructions"),
)
# The ways that its schema has a word for, best first.
WAYS = {
    "resume": ("load", "native"),
    "fork_history": ("rebuild", "replay"),
    "vendor_id": ("meta",),
    "instructions": ROWS["instructions"].words,
}

# It gives the results that may speak for a spec, or raises Unbacked.
Chooser = Callable[[ClaimSheet], Sequence[TargetResult]]

WRONG = (Verdict.OVERCLAIMED, Verdict.UNDERCLAIMED)
_NO_FIELD = "the spec's schema has no such field"


@dataclass(frozen=True)
class Change:
    source: str
    row: str
    claimed: ClaimValue
    corrected: str | bool


@dataclass(frozen=True)
class Leftover:
    source: str
    # None if the reason holds for the whole file.
    row: str | None
    verdict: Verdict
    reason: str
    # For a wrong allowlist: the one that was observed.
    proposed: tuple[str, ...] = ()


@dataclass(frozen=True)
class SpecSync:
    path: Path
    before: str
    after: str
    # `after`, in the file's own encoding.
    content: bytes
    changes: tuple[Change, ...]
    left: tuple[Leftover, ...]


class _Leave(Exception):
    """This wrong claim is for a person to correct. The message says why."""


def plan_sync(choose: Chooser, claims: Path, trust: Trust, any_version: bool) -> list[SpecSync]:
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
                found = _results_for(sheet, choose(sheet), trust, any_version)
            except Unbacked as error:
                found = str(error)
            if others or not is_spec(root) or sheet.surface != "acp" or sheet.profile:
                found = "sync corrects only a file that is one agent's spec"
            plans.append(_plan(path, sheet, found))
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
    sheet: ClaimSheet, results: Sequence[TargetResult], trust: Trust, any_version: bool
) -> list[TargetResult] | str:
    """The results that speak for what the spec pins, or the reason why there are none."""
    setup = Setup(version=sheet.version, any_version=any_version)
    if sheet.version_range is not None:
        drilled = fitting(Question(sheet.agent, setup, results, trust._replace(max_age_days=None)))
        if isinstance(drilled, str):
            return drilled
        if inside := [one for one in drilled if pin_admits(sheet.version_range, one.version)]:
            results = inside
        elif not any_version:
            versions = ", ".join(dict.fromkeys(one.version for one in drilled))
            return (
                f"it pins {sheet.version_range}, which is not known to include a version of "
                f"{sheet.agent} that was drilled: {versions}"
            )
    return fitting(Question(sheet.agent, setup, results, trust))


def _plan(path: Path, sheet: ClaimSheet, results: list[TargetResult] | str) -> SpecSync:
    raw = read_bytes(path)
    text = before = decode(raw, path)
    if isinstance(results, str):
        whole = Leftover(sheet.source, None, Verdict.UNKNOWN, results)
        return SpecSync(path, before, before, raw, (), (whole,))
    changes, left = [], []
    places = list(placed_claims(parse_yaml(read_text(path), path)))
    for claim in sheet.claims:
        placed = next((each for each in places if each.claim == claim), None)
        if placed:
            places.remove(placed)  # two keys on one line can make the same claim
        judged = _agreed_verdict(claim, results)
        if judged.verdict is Verdict.UNKNOWN:
            left.append(Leftover(claim.source, claim.row, judged.verdict, judged.note))
        elif judged.verdict in WRONG:
            try:
                if placed is None:
                    raise _Leave(_NO_FIELD)
                value = _correction(judged, claim, results)
                text = _corrected(text, path, placed, value)
                changes.append(Change(claim.source, claim.row, claim.value, value))
            except (_Leave, CannotSplice) as why:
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


def _agreed_verdict(claim: Claim, results: list[TargetResult]) -> JudgedClaim:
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
    if isinstance(value := observed(result, claim.row), Answer):
        return JudgedClaim(claim.source, claim.value, Verdict.UNKNOWN, value.reason)
    return judged_on(claim, result)


def _correction(judged: JudgedClaim, claim: Claim, results: list[TargetResult]) -> str | bool:
    row = claim.row
    if claim.lists_modes:
        raise _Leave(f"a person decides which modes may be set; {judged.note}")
    if row == "auto_run":
        raise _Leave(f"a person decides what the allowlist holds; {judged.note}")
    if row not in FIELDS:
        raise _Leave(_NO_FIELD)
    values = {_in_spec_words(row, result.cells[row]) for result in results}
    if len(values) > 1:
        raise _Leave(f"results differ on the right value: {', '.join(sorted(map(str, values)))}")
    return values.pop()


def _proposal(claim: Claim, results: list[TargetResult]) -> tuple[str, ...]:
    """Where results differ, a command counts as running if it ran in any."""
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
    if not value and cell.untried:
        untried = describe(sorted(cell.untried))
        raise _Leave(
            f"the right value is not known: no way worked, but {untried} could not be tried"
        )
    if row == "steering":
        return bool(value)
    if row == "mcp":
        return "lend" if value else "none"
    if row == "instructions" and not value:
        raise _Leave("it reads none of the files that are tried, but may read another")
    if not value:
        return "none"
    if way := next((way for way in WAYS[row] if way in value), None):
        return way
    raise _Leave(f"the spec's schema cannot express what was observed: {describe(value)}")


def _corrected(text: str, path: Path, placed: PlacedClaim, value: str | bool) -> str:
    text = with_value(text, path, placed.section, placed.key, value)
    root = parse_yaml(text, path)
    if placed.claim.row != "resume" or not any(key.lower() == "acp" for key in root.entries()):
        return text
    # The spec is valid only if acp.load_session is true exactly when resume is not none.
    written = find(root, "acp", "load_session")
    loads = written is not None and FLAGS.get(written.text().strip().lower(), False)
    if loads == (value != "none"):
        return text
    if value == "native":
        raise _Leave(
            "the spec's schema cannot express what was observed: it allows native only with "
            "acp.load_session, and load did not work or could not be tried"
        )
    return with_value(text, path, "acp", "load_session", not loads)
