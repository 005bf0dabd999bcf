"""How a gate judges claims: each one in the user's files has a verdict, or a reason for none.

A promise that was not judged keeps the gate from passing, unless the policy leaves it out. A false
claim fails it only if it is among those that `Scope.split` says the gate was asked about.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from capdrill.claims.claim import HANDSHAKE, NONE, Claim, ClaimSheet, Remedy, UnreadClaim
from capdrill.claims.names import column_key
from capdrill.claims.verdicts import is_promise, judged_on
from capdrill.core.names import Selector
from capdrill.matrix.gate.findings import (
    ClaimOutcome,
    FindingKind,
    GateFinding,
    NotJudged,
    why_not_offered,
)
from capdrill.matrix.gate.policy import Policy, RequiredTarget
from capdrill.matrix.judged_claims import claims_about, fits_version, is_about, surfaces_of
from capdrill.matrix.selection import selects
from capdrill.targets.shipped import built_in_names
from capdrill.truth.records import DrilledSetup, JudgedClaim, TargetResult, Verdict, rows_in
from capdrill.truth.vocabulary import DEFAULT_PROFILE

# A target's setup -> a row -> why it has no cell, where there is more to say than usual.
Lacking = Mapping[DrilledSetup, Mapping[str, str]]

_WORST_FIRST = (Verdict.OVERCLAIMED, Verdict.UNDERCLAIMED, Verdict.CONFIRMED)


def wrong_claims(target: TargetResult, verdict: Verdict) -> Iterator[GateFinding]:
    """One finding for each cell that is overclaimed, or for each that is underclaimed."""
    kind = FindingKind.OVERCLAIM if verdict is Verdict.OVERCLAIMED else FindingKind.UNDERCLAIM
    for row, cell in target.cells.items():
        if claims := tuple(claim for claim in cell.claims if claim.verdict is verdict):
            yield GateFinding(kind, target=target, row=row, claims=claims)


def set_apart(overclaim: GateFinding) -> Iterator[GateFinding]:
    """False claims that the gate was not asked about are shown, and decide nothing."""
    for claim in overclaim.claims:
        kind, says = FindingKind.NOTE, "the matrix holds a false claim that you did not ask about"
        if claim.source == HANDSHAKE:
            kind, says = FindingKind.HANDSHAKE, ""
        yield GateFinding(kind, says, overclaim.target, overclaim.row, (claim,))


def undecided(target: TargetResult, row: str, *, promises: bool) -> tuple[JudgedClaim, ...]:
    """Of the claims that a cell does not decide: the promises, or else the others."""
    return tuple(
        claim
        for claim in target.cells[row].claims
        if claim.verdict is Verdict.UNKNOWN
        and is_promise(target.rows[row], claim.value) == promises
    )


def unjudged_claims(outcomes: Iterable[ClaimOutcome]) -> Iterator[GateFinding]:
    """One finding for the claims of each reason. An unknown cell is a finding by itself."""
    groups = defaultdict(list)
    for each in outcomes:
        if each.gap and not each.has_cell:
            sheet = each.sheet
            who = sheet.agent, sheet.surface, sheet.version_range
            whose = None if each.gap is NotJudged.NO_ROW else who
            groups[each.required, each.gap, each.why, each.wanted, whose].append(each)
    for (required, gap, why, *_), group in groups.items():
        kind = FindingKind.UNJUDGED if required else FindingKind.NOTE
        says = "capdrill has no row for these claims" if gap is NotJudged.NO_ROW else why
        yield GateFinding(kind, says, unjudged=tuple(group))


def claim_outcomes(
    sheets: Sequence[ClaimSheet],
    targets: Sequence[TargetResult],
    policy: Policy,
    lacking: Lacking | None = None,
) -> tuple[ClaimOutcome, ...]:
    """What became of each claim of the sheets, in their order."""
    judge = _ClaimJudge(sheets, targets, policy, lacking or {})
    return tuple(outcome for sheet in sheets for outcome in judge.outcomes(sheet))


class _ClaimJudge:
    def __init__(
        self,
        sheets: Sequence[ClaimSheet],
        targets: Sequence[TargetResult],
        policy: Policy,
        lacking: Lacking,
    ) -> None:
        self._targets, self._policy, self._lacking = targets, policy, lacking
        self._rows = {**policy.naming.rows, **rows_in(targets)}
        self._about = {t.setup: {id(c) for c in claims_about(t, sheets)} for t in targets}
        required = (each.target.name for each in policy.targets)
        self._agents = {*built_in_names(), *(target.id for target in targets), *required}

    def outcomes(self, sheet: ClaimSheet) -> Iterator[ClaimOutcome]:
        gap, why, meant = self._doubt_about_the_agent(sheet)
        renaming = None
        if gap in (NotJudged.AMBIGUOUS_AGENT, NotJudged.UNKNOWN_AGENT):
            drilled = [target.id for target in self._targets if target.id in meant]
            renaming = Remedy("agents", sheet.called or sheet.agent, [*drilled, *meant, NONE][0])
        names = (sheet.agent, *meant)
        said: list[Claim | UnreadClaim] = [*sheet.claims, *sheet.unread]
        for claim in said:
            remedies = renaming, claim.remedy if isinstance(claim, UnreadClaim) else None
            outcome = ClaimOutcome(
                sheet, claim, policy=self._policy, remedies=tuple(filter(None, remedies))
            )
            rows = (claim.row,) if isinstance(claim, Claim) else claim.rows
            asked = self._requirements(sheet, names, rows)
            if isinstance(claim, UnreadClaim) and not rows:
                excused = column_key(claim.column) in self._policy.naming.columns
                required = self._policy.needs_a_row and bool(asked) and not excused
                yield replace(outcome, gap=NotJudged.NO_ROW, required=required)
                continue
            required = bool(asked) and (
                isinstance(claim, UnreadClaim) or is_promise(self._rows[claim.row], claim.value)
            )
            if gap:
                yield replace(outcome, gap=gap, why=why, required=required)
            elif isinstance(claim, UnreadClaim):
                yield replace(outcome, gap=NotJudged.UNCLEAR, why=claim.why, required=required)
            else:
                yield self._judged(replace(outcome, required=required), claim, asked)

    def _doubt_about_the_agent(self, sheet: ClaimSheet) -> tuple[NotJudged | None, str, list[str]]:
        """Why it is not known whose claims these are, and the agents that may be meant."""
        name = sheet.agent
        if sheet.fault:
            return NotJudged.UNCLEAR, sheet.fault, []
        if not (name or sheet.enabled):
            return NotJudged.LEFT_OUT, "the policy maps its name to none", []
        if not name:
            return NotJudged.NO_AGENT, "neither the table nor a heading above it names an agent", []
        if sheet.could_be:
            why = f"{name!r} could be {' or '.join(sheet.could_be)}. Write one of those"
            why += ", or say which under `agents:` in a policy"
            return NotJudged.AMBIGUOUS_AGENT, why, list(sheet.could_be)
        if name in self._agents:
            return None, "", []
        meant = get_close_matches(name, self._agents, n=1, cutoff=0.75)
        meant = meant or sorted(agent for agent in self._agents if f"-{agent}-" in f"-{name}-")
        advice = "Drill its target file, or say which agent it is under `agents:` in a policy"
        advice = f"Did you mean {meant[0]!r}?" if meant else advice
        return NotJudged.UNKNOWN_AGENT, f"no agent is called {name!r}. {advice}", meant

    def _requirements(
        self, sheet: ClaimSheet, names: Sequence[str], rows: Sequence[str]
    ) -> list[Selector]:
        """The setups on which a claim must be judged. It has none if it is left out on purpose."""
        own = RequiredTarget(Selector(sheet.agent, sheet.surface, profile=sheet.profile))
        listed = [each for each in self._policy.targets if _covers(each.target, sheet, names)]
        if sheet.fault:  # it may be about any target
            listed = [*self._policy.targets] or [own]
        elif not self._policy.targets and sheet.enabled and sheet.agent:
            listed = [own]
        return [
            each.target
            for each in listed
            if not (only := each.rows or self._policy.rows) or not rows or {*only} & {*rows}
        ]

    def _judged(
        self, outcome: ClaimOutcome, claim: Claim, asked: Sequence[Selector]
    ) -> ClaimOutcome:
        sheet = outcome.sheet
        about = [target for target in self._targets if id(claim) in self._about[target.setup]]
        verdicts = {judged_on(claim, t).verdict for t in about if claim.row in t.cells}
        verdict = next((each for each in _WORST_FIRST if each in verdicts), None)
        gaps = (self._gap(outcome, claim, selector) for selector in asked)
        if verdict is not Verdict.OVERCLAIMED and (gap := next(filter(None, gaps), None)):
            return gap
        if verdict:
            return replace(outcome, verdict=verdict, required=False)
        why = "the policy leaves it out" if sheet.enabled else "its spec is switched off"
        return replace(outcome, gap=NotJudged.LEFT_OUT, why=why, required=False)

    def _gap(self, outcome: ClaimOutcome, claim: Claim, selector: Selector) -> ClaimOutcome | None:
        """The outcome, if the claim could not be judged on this setup."""
        sheet, namesakes = outcome.sheet, [t for t in self._targets if t.id == selector.name]
        through = next((target for target in self._targets if target.through), None)
        outcome = replace(outcome, namesake=next(iter(namesakes), None), through=through)
        missed = replace(
            outcome, wanted=replace(selector, version=sheet.version or selector.version)
        )
        found = [target for target in namesakes if selects(selector, target)]
        if not (found or self._policy.targets):  # ACP v2 can answer for v1
            profile = sheet.profile or DEFAULT_PROFILE
            found = [t for t in namesakes if is_about(sheet, t) and t.profile == profile]
        if not found:
            has = ", ".join(dict.fromkeys(target.label for target in namesakes))
            why = "it was not drilled" + (has and f". The matrix has {has}")
            return replace(missed, gap=NotJudged.NO_TARGET, why=why)
        if not (fitting := [target for target in found if fits_version(sheet, target.version)]):
            return replace(missed, gap=NotJudged.NO_VERSION, why=_other_versions(sheet, found))
        if not (own := [target for target in fitting if id(claim) in self._about[target.setup]]):
            return None  # the file has a line of its own for this profile
        missed = replace(outcome, wanted=Selector.parse(own[0].label_words[0]))
        if lacking := next((target for target in own if claim.row in target.not_offered), None):
            why = why_not_offered(lacking, claim.row)
            return replace(missed, gap=NotJudged.NOT_OFFERED, why=why)
        if not (drilled := [target for target in own if claim.row in target.cells]):
            if cause := own[0].not_applicable.get(claim.row):
                return replace(
                    missed, gap=NotJudged.UNKNOWN, why=f"the row does not apply: {cause}"
                )
            why = self._lacking.get(own[0].setup, {}).get(claim.row, "the row was not drilled")
            return replace(missed, gap=NotJudged.NO_CELL, why=why)
        rulings = [judged_on(claim, target) for target in drilled]
        if all(ruling.verdict is Verdict.UNKNOWN for ruling in rulings):
            why = rulings[0].note or drilled[0].cells[claim.row].reason
            return replace(missed, gap=NotJudged.UNKNOWN, why=why, has_cell=True)
        return None


def _covers(required: Selector, sheet: ClaimSheet, names: Sequence[str]) -> bool:
    return (
        required.name in names
        and (required.surface or "acp") in surfaces_of(sheet)
        and sheet.profile in (None, required.profile or DEFAULT_PROFILE)
        and (required.version is None or fits_version(sheet, required.version))
    )


def _other_versions(sheet: ClaimSheet, drilled: Sequence[TargetResult]) -> str:
    # People often mean the engine's version, which is not the one that is installed.
    labels = (t.version + (f" (with {t.engine})" if t.engine else "") for t in drilled)
    versions = ", ".join(dict.fromkeys(labels))
    why = f"the claims pin {sheet.version or sheet.version_range}, and the matrix has {versions}"
    broken = dict.fromkeys(
        claim.row
        for target in drilled
        for claim in sheet.claims
        if claim.row in target.cells and judged_on(claim, target).verdict is Verdict.OVERCLAIMED
    )
    return why + (f", where {', '.join(broken)} would be overclaimed" if broken else "")
