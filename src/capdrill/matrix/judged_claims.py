"""Which claims are about a result, and the result with those claims judged.

Claims meet observations only here, after the drills are over. What a claim promises is in `claims`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from capdrill.claims.claim import HANDSHAKE, Claim, ClaimSheet
from capdrill.claims.verdicts import judged_on
from capdrill.core.versions import is_tag, pin_admits, same_version
from capdrill.truth.records import JudgedClaim, TargetResult
from capdrill.truth.vocabulary import ACP_SURFACES


def surfaces_of(sheet: ClaimSheet) -> tuple[str, ...]:
    return ACP_SURFACES if sheet.surface == "acp" else (sheet.surface,)


def on_surface(sheets: Sequence[ClaimSheet], surface: str) -> list[ClaimSheet]:
    """Behind a gateway, a bare name is the agent on the surface that the gateway drives."""
    explicit = {sheet.agent for sheet in sheets if sheet.surface == surface}
    return [
        replace(it, surface=surface) if it.surface == "acp" and it.agent not in explicit else it
        for it in sheets
    ]


def is_about(sheet: ClaimSheet, target: TargetResult) -> bool:
    """Whether a sheet speaks of the target in some version."""
    is_agent = sheet.agent == target.id and not sheet.could_be
    in_profile = sheet.profile in (None, target.profile)
    return is_agent and target.surface in surfaces_of(sheet) and in_profile


def fits_version(sheet: ClaimSheet, version: str) -> bool:
    """A tag such as `latest` stands for any version, since a matrix cannot tell which it was."""
    if sheet.any_version or is_tag(sheet.version_range):
        return True
    if sheet.version_range:
        return pin_admits(sheet.version_range, version)
    return sheet.version is None or same_version(sheet.version, version)


def speaks_of(sheet: ClaimSheet, target: TargetResult) -> bool:
    return is_about(sheet, target) and fits_version(sheet, target.version)


def claims_about(target: TargetResult, sheets: Iterable[ClaimSheet]) -> list[Claim]:
    """A file's line for a profile takes the place of its line for the agent, row by row."""
    sheets = [sheet for sheet in sheets if speaks_of(sheet, target)]
    own = {(source_file(s.source), claim.row) for s in sheets if s.profile for claim in s.claims}
    return [
        claim
        for sheet in sheets
        for claim in sheet.claims
        if sheet.profile or (source_file(sheet.source), claim.row) not in own
    ]


def with_claims(
    target: TargetResult, sheets: Iterable[ClaimSheet], handshake: Iterable[Claim] = ()
) -> TargetResult:
    """The target with these claims judged. They replace what the same file said of it."""
    sheets, claims = [sheet for sheet in sheets if is_about(sheet, target)], list(handshake)
    replaced = {source_file(sheet.source) for sheet in sheets} | ({HANDSHAKE} if claims else set())
    sources = {note: file for note, file in target.note_sources.items() if file not in replaced}
    notes = [note for note in target.notes if note in sources or note not in target.note_sources]
    claims += claims_about(target, sheets)
    for sheet in sheets:
        if note := _other_pin(sheet, target.version):
            notes.append(note)
            sources[note] = source_file(sheet.source)
    cells = {}
    for row, cell in target.cells.items():
        kept = [claim for claim in cell.claims if source_file(claim.source) not in replaced]
        fresh = [judged_on(claim, target) for claim in claims if claim.row == row]
        cells[row] = replace(cell, claims=_in_order([*kept, *fresh]))
    return replace(target, cells=cells, notes=tuple(dict.fromkeys(notes)), note_sources=sources)


def _other_pin(sheet: ClaimSheet, version: str) -> str | None:
    if sheet.version and not same_version(sheet.version, version):
        return f"{sheet.source} pins {sheet.version}, not {version}"
    return sheet.version_range and f"{sheet.source} pins {sheet.version_range}; this is {version}"


def rejudged(target: TargetResult) -> TargetResult:
    """The target with the claims that it holds judged again, for when its cells have changed."""
    cells = {}
    for row, cell in target.cells.items():
        claims = [judged_on(as_said(row, claim), target) for claim in cell.claims]
        cells[row] = replace(cell, claims=_in_order(claims))
    return replace(target, cells=cells)


def as_said(row: str, judged: JudgedClaim) -> Claim:
    return Claim(row, judged.value, judged.source, judged.mode, judged.never)


def _in_order(claims: list[JudgedClaim]) -> tuple[JudgedClaim, ...]:
    """Each claim once, whatever the order in which the files were named."""
    unique = {(claim.source, repr(claim.value), claim.mode, claim.never): claim for claim in claims}
    return tuple(unique[key] for key in sorted(unique))


def source_file(source: str) -> str:
    """A claim's source without its line."""
    return source.rpartition(":")[0] or source
