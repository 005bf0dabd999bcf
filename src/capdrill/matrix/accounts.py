"""What became of each claim in the user's files: a verdict, or the reason why there is none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from enum import StrEnum

from capdrill.claims.naming import column_key
from capdrill.claims.records import Claim, ClaimSheet, Remedy, Unread
from capdrill.claims.verdicts import is_promise, judged_on
from capdrill.claims.words import NONE
from capdrill.core.names import Selector
from capdrill.matrix.judging import claims_about, fits_version, is_about, surfaces_of
from capdrill.matrix.policy import Policy, Requirement, selects
from capdrill.targets.catalog import built_in_names
from capdrill.truth.records import TargetResult, Verdict, rows_in
from capdrill.truth.vocabulary import DEFAULT_PROFILE

# A target's setup -> a row -> why it has no cell, where there is more to say than usual.
Lacking = Mapping[tuple[str, ...], Mapping[str, str]]

_WORST_FIRST = (Verdict.OVERCLAIMED, Verdict.UNDERCLAIMED, Verdict.CONFIRMED)


class Gap(StrEnum):
    NO_ROW = "no_row"
    AMBIGUOUS_AGENT = "ambiguous_agent"
    UNKNOWN_AGENT = "unknown_agent"
    NO_AGENT = "no_agent"
    UNCLEAR = "unclear"
    NO_TARGET = "target_not_drilled"
    NO_VERSION = "version_not_drilled"
    NO_CELL = "row_not_drilled"
    UNKNOWN = "unknown"
    LEFT_OUT = "left_out"


@dataclass(frozen=True)
class Account:
    sheet: ClaimSheet
    claim: Claim | Unread
    # One of these two is set.
    verdict: Verdict | None = None
    gap: Gap | None = None
    why: str = ""
    # The gate cannot pass while it stays unjudged.
    required: bool = False
    # The run that would judge it.
    wanted: Selector | None = None
    # A result of the same agent, which knows how it is run.
    namesake: TargetResult | None = None
    # It is unjudged though its cell is there.
    has_cell: bool = False
    # The policy whose names its file was read with, and what it would have to add.
    policy: Policy = field(default_factory=Policy)
    remedies: tuple[Remedy, ...] = ()

    @property
    def column(self) -> str:
        return self.claim.row if isinstance(self.claim, Claim) else self.claim.column


def accounts(
    sheets: Sequence[ClaimSheet],
    targets: Sequence[TargetResult],
    policy: Policy,
    lacking: Lacking | None = None,
) -> tuple[Account, ...]:
    books = _Books(sheets, targets, policy, lacking or {})
    return tuple(account for sheet in sheets for account in books.of(sheet))


class _Books:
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

    def of(self, sheet: ClaimSheet) -> Iterator[Account]:
        gap, why, meant = self._doubt_about_the_agent(sheet)
        renaming = None
        if gap in (Gap.AMBIGUOUS_AGENT, Gap.UNKNOWN_AGENT):
            drilled = [target.id for target in self._targets if target.id in meant]
            renaming = Remedy("agents", sheet.called or sheet.agent, [*drilled, *meant, NONE][0])
        names = (sheet.agent, *meant)
        said: list[Claim | Unread] = [*sheet.claims, *sheet.unread]
        for claim in said:
            remedies = renaming, claim.remedy if isinstance(claim, Unread) else None
            account = Account(
                sheet, claim, policy=self._policy, remedies=tuple(filter(None, remedies))
            )
            rows = (claim.row,) if isinstance(claim, Claim) else claim.rows
            asked = self._requirements(sheet, names, rows)
            if isinstance(claim, Unread) and not rows:
                excused = column_key(claim.column) in self._policy.naming.columns
                required = self._policy.needs_a_row and bool(asked) and not excused
                yield replace(account, gap=Gap.NO_ROW, required=required)
                continue
            required = bool(asked) and (
                isinstance(claim, Unread) or is_promise(self._rows[claim.row], claim.value)
            )
            if gap:
                yield replace(account, gap=gap, why=why, required=required)
            elif isinstance(claim, Unread):
                yield replace(account, gap=Gap.UNCLEAR, why=claim.why, required=required)
            else:
                yield self._outcome(replace(account, required=required), claim, asked)

    def _doubt_about_the_agent(self, sheet: ClaimSheet) -> tuple[Gap | None, str, list[str]]:
        """With the agents that may be meant."""
        name = sheet.agent
        if sheet.fault:
            return Gap.UNCLEAR, sheet.fault, []
        if not name:
            return Gap.NO_AGENT, "neither the table nor a heading above it names an agent", []
        if sheet.could_be:
            why = f"{name!r} could be {' or '.join(sheet.could_be)}. Write one of those"
            why += ", or say which under `agents:` in a policy"
            return Gap.AMBIGUOUS_AGENT, why, list(sheet.could_be)
        if name in self._agents:
            return None, "", []
        meant = get_close_matches(name, self._agents, n=1, cutoff=0.75)
        meant = meant or sorted(agent for agent in self._agents if f"-{agent}-" in f"-{name}-")
        advice = "Drill its target file, or say which agent it is under `agents:` in a policy"
        advice = f"Did you mean {meant[0]!r}?" if meant else advice
        return Gap.UNKNOWN_AGENT, f"no agent is called {name!r}. {advice}", meant

    def _requirements(
        self, sheet: ClaimSheet, names: Sequence[str], rows: Sequence[str]
    ) -> list[Selector]:
        """The setups on which a claim must be judged. None where it is left out on purpose."""
        own = Requirement(Selector(sheet.agent, sheet.surface, profile=sheet.profile))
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

    def _outcome(self, account: Account, claim: Claim, asked: Sequence[Selector]) -> Account:
        sheet = account.sheet
        about = [target for target in self._targets if id(claim) in self._about[target.setup]]
        verdicts = {judged_on(claim, t).verdict for t in about if claim.row in t.cells}
        verdict = next((each for each in _WORST_FIRST if each in verdicts), None)
        gaps = (self._gap(account, claim, selector) for selector in asked)
        if verdict is not Verdict.OVERCLAIMED and (gap := next(filter(None, gaps), None)):
            return gap
        if verdict:
            return replace(account, verdict=verdict, required=False)
        why = "the policy leaves it out" if sheet.enabled else "its spec is switched off"
        return replace(account, gap=Gap.LEFT_OUT, why=why, required=False)

    def _gap(self, account: Account, claim: Claim, selector: Selector) -> Account | None:
        sheet, namesakes = account.sheet, [t for t in self._targets if t.id == selector.name]
        account = replace(account, namesake=next(iter(namesakes), None))
        missed = replace(
            account, wanted=replace(selector, version=sheet.version or selector.version)
        )
        found = [target for target in namesakes if selects(selector, target)]
        if not (found or self._policy.targets):  # ACP v2 can answer for v1
            profile = sheet.profile or DEFAULT_PROFILE
            found = [t for t in namesakes if is_about(sheet, t) and t.profile == profile]
        if not found:
            has = ", ".join(dict.fromkeys(target.label for target in namesakes))
            why = "it was not drilled" + (has and f". The matrix has {has}")
            return replace(missed, gap=Gap.NO_TARGET, why=why)
        if not (fitting := [target for target in found if fits_version(sheet, target.version)]):
            return replace(missed, gap=Gap.NO_VERSION, why=_other_versions(sheet, found))
        if not (own := [target for target in fitting if id(claim) in self._about[target.setup]]):
            return None  # the file has a line of its own for this profile
        missed = replace(account, wanted=Selector.parse(own[0].label))
        if not (drilled := [target for target in own if claim.row in target.cells]):
            if cause := own[0].not_applicable.get(claim.row):
                return replace(missed, gap=Gap.UNKNOWN, why=f"the row does not apply: {cause}")
            why = self._lacking.get(own[0].setup, {}).get(claim.row, "the row was not drilled")
            return replace(missed, gap=Gap.NO_CELL, why=why)
        rulings = [judged_on(claim, target) for target in drilled]
        if all(ruling.verdict is Verdict.UNKNOWN for ruling in rulings):
            why = rulings[0].note or drilled[0].cells[claim.row].reason
            return replace(missed, gap=Gap.UNKNOWN, why=why, has_cell=True)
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
