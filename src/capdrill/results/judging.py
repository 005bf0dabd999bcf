"""Claims meet observations here, after the drills are over."""

from collections.abc import Iterable
from dataclasses import replace

from capdrill.core.claims import HANDSHAKE, Claim, ClaimSheet, JudgedClaim
from capdrill.judges.verdicts import judge
from capdrill.results.matrix import TargetResult


def is_about(sheet: ClaimSheet, target: TargetResult) -> bool:
    surfaces = ("acp", "acp2") if sheet.surface == "acp" else (sheet.surface,)
    in_profile = sheet.profile in (None, target.profile)
    return sheet.agent == target.id and target.surface in surfaces and in_profile


def with_claims(
    target: TargetResult, sheets: Iterable[ClaimSheet], handshake: Iterable[Claim] = ()
) -> TargetResult:
    """The target with these claims judged. They replace what the same file said of it."""
    sheets, claims = [sheet for sheet in sheets if is_about(sheet, target)], list(handshake)
    replaced = {source_file(sheet.source) for sheet in sheets} | ({HANDSHAKE} if claims else set())
    notes = [
        note for note in target.notes if source_file(note.partition(" pins ")[0]) not in replaced
    ]
    own = {(source_file(s.source), claim.row) for s in sheets if s.profile for claim in s.claims}
    for sheet in sheets:
        file = source_file(sheet.source)
        claims += [c for c in sheet.claims if sheet.profile or (file, c.row) not in own]
        if sheet.version not in (None, target.version):
            notes.append(f"{sheet.source} pins {sheet.version}, not {target.version}")
        elif sheet.version_range:
            notes.append(f"{sheet.source} pins {sheet.version_range}; this is {target.version}")
    cells = {}
    for row, cell in target.cells.items():
        kept = [claim for claim in cell.claims if source_file(claim.source) not in replaced]
        fresh = [_judged(claim, target) for claim in claims if claim.row == row]
        cells[row] = replace(cell, claims=_in_order([*kept, *fresh]))
    return replace(target, cells=cells, notes=tuple(dict.fromkeys(notes)))


def rejudged(target: TargetResult) -> TargetResult:
    """The target with the claims that it holds judged again, for when its cells have changed."""
    cells = {}
    for row, cell in target.cells.items():
        claims = [_judged(Claim(row, old.value, old.source), target) for old in cell.claims]
        cells[row] = replace(cell, claims=_in_order(claims))
    return replace(target, cells=cells)


def _judged(claim: Claim, target: TargetResult) -> JudgedClaim:
    cell = target.cells[claim.row]
    return judge(
        claim,
        cell.value,
        untried=cell.untried,
        initial_mode=target.initial_mode,
        surface=target.surface,
    )


def _in_order(claims: list[JudgedClaim]) -> tuple[JudgedClaim, ...]:
    """Each claim once, whatever the order in which the files were named."""
    unique = {(claim.source, repr(claim.value)): claim for claim in claims}
    return tuple(unique[key] for key in sorted(unique))


def source_file(source: str) -> str:
    """A claim's source without its line."""
    return source.rpartition(":")[0] or source
