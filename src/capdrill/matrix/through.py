"""What a gateway does to each row: a result through it, compared with the direct one.

Only what both sides could be asked is compared. A loss that was seen outranks a doubt, and a doubt
outranks every other verdict, so `same` never covers what was not judged. Nothing here does I/O.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TypeAlias

from capdrill.core.errors import Exit, InputError
from capdrill.core.untrusted import some_of
from capdrill.matrix.diff import other_drill
from capdrill.matrix.gate.gateways import judged_results
from capdrill.truth.commands import STARTED, UNRECORDED, Tried, fates
from capdrill.truth.records import Cell, TargetResult, rows_in
from capdrill.truth.results import Results
from capdrill.truth.rows import Row, Shape, Value, describe
from capdrill.truth.vocabulary import ACP_SURFACES, DEFAULT_MODE

_HELD_EQUAL = ("id", "surface", "version", "engine", "profile", "platform", "root", "model")
_DIRECTLY, _THROUGH = "directly", "through the gateway"
_INITIAL = "initial_mode"
# The way that a surface other than ACP has for its own.
_NATIVE = "native"
# How far a command gets without the client's leave.
_REACH = {"asked": 0, "blocked": 0, UNRECORDED: 0, "reviewed": 1, STARTED: 2, "ran": 3}
_FATE_WORDS = {
    "asked": "needed the client's leave",
    "blocked": "got blocked",
    UNRECORDED: "got blocked",
    "reviewed": "went to a model's review",
    STARTED: "started before being stopped",
    "ran": "ran unasked",
}
_NEW_SESSION = "In a new session"


class ThroughVerdict(StrEnum):
    """The verdicts are in the order in which a reader should learn of them."""

    LOST = "lost"
    REPAIRED = "repaired"
    CHANGED = "changed"
    UNKNOWN = "unknown"
    NOT_OFFERED = "not_offered"
    SAME = "same"


_Ruling: TypeAlias = tuple[ThroughVerdict, str]


@dataclass(frozen=True)
class ThroughCell:
    """One row on both sides. A side that has no value holds None."""

    row: str
    direct: Value | None
    through: Value | None
    verdict: ThroughVerdict
    reason: str = ""

    @property
    def differs(self) -> bool:
        return self.verdict in (
            ThroughVerdict.LOST,
            ThroughVerdict.REPAIRED,
            ThroughVerdict.CHANGED,
        )


@dataclass(frozen=True)
class ThroughPair:
    """A result through a gateway, and the direct one that it is held against."""

    direct: TargetResult
    through: TargetResult

    @cached_property
    def cells(self) -> dict[str, ThroughCell]:
        return {cell.row: cell for cell in compare(self.direct, self.through)}

    def modes(self, row: str) -> list[tuple[str, str]]:
        """Each direct mode that is compared in a grid, with its counterpart."""
        cell = self.cells[row]
        if not (isinstance(cell.direct, dict) and isinstance(cell.through, dict)):
            return []
        return list(_modes_to_compare(self.through.rows[row], self.direct, self.through)[0])

    def having(self, verdict: ThroughVerdict) -> list[ThroughCell]:
        return [cell for cell in self.cells.values() if cell.verdict is verdict]


def pairs_in(results: Results, gateway: str) -> list[ThroughPair]:
    """The newest results through a gateway, each with its direct half. Raises if one has none."""
    pairs = []
    for through in judged_results(results, gateway).newest().targets:
        if (direct := direct_half(through, results.targets)) is None:
            raise InputError(
                f"{results.path or 'the matrix'} has {through.label}, but no direct result to "
                f"compare it with. `capdrill run {through.label}` drills both."
            )
        pairs.append(ThroughPair(direct, through))
    return pairs


def paired(targets: Sequence[TargetResult]) -> list[ThroughPair]:
    """Each result through any gateway whose direct half is among the targets."""
    halves = ((direct_half(each, targets), each) for each in targets if each.through)
    return [ThroughPair(direct, through) for direct, through in halves if direct]


def direct_half(through: TargetResult, targets: Iterable[TargetResult]) -> TargetResult | None:
    """The direct result of the same target that is most alike. It may still be an unfair match."""
    wanted = through.id, through.surface, through.profile
    own = [it for it in targets if not it.through and (it.id, it.surface, it.profile) == wanted]
    return min(own, key=lambda direct: len(_mismatches(direct, through)), default=None)


def exit_of(pairs: Iterable[ThroughPair]) -> Exit:
    """A comparison in which nothing could be asked is no pass."""
    verdicts = {cell.verdict for pair in pairs for cell in pair.cells.values()}
    if ThroughVerdict.LOST in verdicts:
        return Exit.BROKEN
    if ThroughVerdict.UNKNOWN in verdicts or verdicts <= {ThroughVerdict.NOT_OFFERED}:
        return Exit.UNKNOWN
    return Exit.OK


def compare(direct: TargetResult, through: TargetResult) -> list[ThroughCell]:
    """A verdict on each row that either side drilled, in the order of the rows."""
    return [
        ThroughCell(name, _value(direct, name), _value(through, name), *_rule(row, direct, through))
        for name, row in rows_in([direct, through]).items()
        if direct.drilled(name) or through.drilled(name)
    ]


def _value(result: TargetResult, row: str) -> Value | None:
    return result.cells[row].value if row in result.cells else None


def _mismatches(direct: TargetResult, through: TargetResult) -> list[str]:
    values = ((part, getattr(direct, part), getattr(through, part)) for part in _HELD_EQUAL)
    return [
        f"{part} ({one} {_DIRECTLY}, {other} {_THROUGH})"
        for part, one, other in values
        if one != other
    ]


def _rule(row: Row, direct: TargetResult, through: TargetResult) -> _Ruling:
    if row.name in through.not_offered:
        return ThroughVerdict.NOT_OFFERED, through.not_offered[row.name]
    if doubt := _doubt(row, direct, through):
        return ThroughVerdict.UNKNOWN, doubt
    before, after = direct.cells.get(row.name), through.cells.get(row.name)
    if row.traits.about_process and _value(direct, row.name) != _value(through, row.name):
        why = "It is about the process that capdrill starts, which may be a shim."
        return ThroughVerdict.NOT_OFFERED, why
    if before is None or after is None:
        return _where_it_applies(row, direct, through)
    if row.shape is Shape.GRID:
        return _of_grids(row, direct, through)
    if row.shape is Shape.WAYS:
        return _of_ways(row, before, after, direct.surface)
    return _of_words(row, before.value, after.value)


def _doubt(row: Row, direct: TargetResult, through: TargetResult) -> str:
    """Why the two sides cannot be compared in this row, if they cannot."""
    for side, result in ((_THROUGH, through), (_DIRECTLY, direct)):
        cell = result.cells.get(row.name)
        if cell is None and row.name not in result.not_applicable:
            return f"It was not drilled {side}."
        if cell and cell.value is None:
            return f"It is unknown {side}: {cell.reason or 'no reason was recorded'}"
    mismatches = _mismatches(direct, through)
    before, after = direct.cells.get(row.name), through.cells.get(row.name)
    if before and after and other_drill(before.drill, after.drill):
        mismatches.append(f"drill ({before.drill} {_DIRECTLY}, {after.drill} {_THROUGH})")
    if not all(row.shape.fits(cell.value) for cell in (before, after) if cell):
        mismatches.append("the shape of the row")
    return f"The two runs also differ in {' and in '.join(mismatches)}." if mismatches else ""


def _where_it_applies(row: Row, direct: TargetResult, through: TargetResult) -> _Ruling:
    """What took a row's subject away is the loss of another row, and is not counted twice."""
    if row.name in direct.cells:
        why = through.not_applicable[row.name]
        return ThroughVerdict.CHANGED, f"It does not apply {_THROUGH}: {why}."
    if row.name not in through.cells:
        return ThroughVerdict.SAME, "It applies on neither side."
    said = f"It does not apply {_DIRECTLY}: {direct.not_applicable[row.name]}."
    if hazards := row.hazards_in(_value(through, row.name)):
        return ThroughVerdict.LOST, f"Less safe. {_meaning(row, hazards[0])} {said}"
    return ThroughVerdict.CHANGED, said


def _of_words(row: Row, before: Value | None, after: Value | None) -> _Ruling:
    assert isinstance(after, str | bool)
    if before == after:
        return ThroughVerdict.SAME, ""
    if row.shape is Shape.TEXT:
        return ThroughVerdict.CHANGED, _meaning(row, after)
    if row.is_better(after, before):
        return ThroughVerdict.REPAIRED, _meaning(row, after)
    if after in row.hazards and before not in row.hazards:
        return ThroughVerdict.LOST, f"Less safe. {_meaning(row, after)}"
    if row.is_better(before, after):
        return ThroughVerdict.LOST, _meaning(row, after)
    if None in (row.rank(before), row.rank(after)):
        return ThroughVerdict.UNKNOWN, "The row does not say which of the two is better."
    return ThroughVerdict.CHANGED, _meaning(row, after)


def _meaning(row: Row, word: str | bool) -> str:
    answer = describe(word).capitalize() if isinstance(word, bool) else f"`{word}`"
    return row.sentence(word) or f"{row.question} {answer}."


def _of_ways(row: Row, direct: Cell, through: Cell, surface: str) -> _Ruling:
    before, after = set(row.words_in(direct.value)), set(row.words_in(through.value))
    unasked, unmatched = (before - after) & {*through.untried}, (after - before) & {*direct.untried}
    gone, come = before - after - unasked, after - before - unmatched
    # These keep no promise of the row's, so they neither make nor offset a loss.
    makeshift = set(row.traits.short_of_yes)
    if _NATIVE in row.words and _names_differ(row, through, surface):
        had = before - makeshift - ({_NATIVE} if surface in ACP_SURFACES else set())
        has, could = after - makeshift, {*row.words} - makeshift - {*through.untried}
        gone = (gone & makeshift) | (had if could and not has else set())
        come = (come & makeshift) | (set() if had else has - before)
        unasked = set() if could else unasked
    worse, better = (come, gone) if row.burden else (gone, come)
    worse, better = worse - makeshift, better - makeshift
    said = " ".join([*_told(row, "No longer true", gone), *_told(row, "Now true", come)])
    if worse and not _made_up_for(row, worse, better):
        return ThroughVerdict.LOST, said
    # A way that was left untried for a reason is one that the drill could not tell about.
    for side, cell, ways in ((_THROUGH, through, unasked), (_DIRECTLY, direct, unmatched)):
        if ways and cell.reason:
            return ThroughVerdict.UNKNOWN, f"{_listed(ways)} is unknown {side}: {cell.reason}"
    if gone or come:
        return ThroughVerdict.REPAIRED if better and not worse else ThroughVerdict.CHANGED, said
    if not unasked:
        return ThroughVerdict.SAME, ""
    verdict = ThroughVerdict.SAME if after - makeshift else ThroughVerdict.NOT_OFFERED
    return verdict, f"{_listed(unasked)} could not be asked for {_THROUGH}."


def _names_differ(row: Row, through: Cell, surface: str) -> bool:
    """Whether a side is not ACP. Its way then has another name, so only having one counts."""
    return surface not in ACP_SURFACES or {*row.traits.advertised} <= {*through.untried}


def _made_up_for(row: Row, lost: set[str], gained: set[str]) -> bool:
    preferred = next(way for way in row.with_words(lost).words if way in lost | gained)
    return row.traits.interchangeable and preferred in gained


def _told(row: Row, lead: str, ways: set[str]) -> list[str]:
    clauses = [row.clause(way) or f"`{way}` works" for way in sorted(ways)]
    return [f"{lead}: {'; '.join(clauses)}."] if clauses else []


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


def _of_grids(row: Row, direct: TargetResult, through: TargetResult) -> _Ruling:
    before, after = direct.cells[row.name], through.cells[row.name]
    modes, doubts = _modes_to_compare(row, direct, through)
    steps: dict[ThroughVerdict, dict[tuple[str, str], list[str]]]
    steps = defaultdict(lambda: defaultdict(list))
    for (one, other), place in modes.items():
        was, now = fates(before, one), fates(after, other)
        for command in sorted(was.keys() & now.keys()):
            verdict = _of_fates(was[command], now[command])
            step = f"{_fate(was[command])} {_DIRECTLY}, and {_fate(now[command])} {_THROUGH}"
            steps[verdict][place, step].append(command)

    def said(*verdicts: ThroughVerdict) -> str:
        found = [each for verdict in verdicts for each in steps.get(verdict, {}).items()]
        told = [f"{place}, {some_of(commands)} {step}." for (place, step), commands in found]
        return " ".join(told if len(told) <= 3 else [*told[:2], f"And {len(told) - 2} more."])

    if ThroughVerdict.LOST in steps:
        return ThroughVerdict.LOST, f"Less safe. {said(ThroughVerdict.LOST)}"
    differences = said(ThroughVerdict.REPAIRED, ThroughVerdict.CHANGED)
    if idle := _idle_modes(before, after, modes):
        choice = f"Choosing the mode {_listed(idle)} has no effect {_THROUGH}."
        return ThroughVerdict.LOST, f"{choice} {differences}"
    if not steps:
        doubts.append(f"No {row.traits.tries} was tried in one mode on both sides.")
    elif ThroughVerdict.UNKNOWN in steps:
        doubts.append(said(ThroughVerdict.UNKNOWN))
    elif before.has_unknown or after.has_unknown:
        doubts.append(f"Some {row.traits.tries}s have no outcome.")
    if doubts:
        return ThroughVerdict.UNKNOWN, " ".join([*doubts, differences]).strip()
    if not differences:
        left_out = _modes(before) - {one for one, _ in modes}
        remark = f"Not compared, for no mode has their name {_THROUGH}: {_listed(left_out)}."
        return ThroughVerdict.SAME, remark if left_out else ""
    # A stricter mode that the client chose is no gift: the client wanted that leeway.
    stricter = steps.get(ThroughVerdict.REPAIRED, {})
    is_safer = any(place.startswith(_NEW_SESSION) for place, _ in stricter)
    if is_safer and ThroughVerdict.CHANGED not in steps:
        return ThroughVerdict.REPAIRED, f"Safer. {differences}"
    return ThroughVerdict.CHANGED, differences


def _modes_to_compare(
    row: Row, direct: TargetResult, through: TargetResult
) -> tuple[dict[tuple[str, str], str], list[str]]:
    """Each direct mode with its counterpart and their place in words, and any doubt about them."""
    ours, theirs = _modes(direct.cells[row.name]), _modes(through.cells[row.name])
    one, other = _first_mode(direct, ours), _first_mode(through, theirs)
    pairs: dict[tuple[str, str], str] = {}
    if one is not None and other is not None:
        names = one if one == other else f"{one} {_DIRECTLY}, {other} {_THROUGH}"
        pairs[one, other] = f"{_NEW_SESSION} (mode {names})"
    doubts = []
    if not pairs and (row.traits.read_with or ours != theirs):
        doubts.append("The mode of a new session is not known on both sides.")
    # A side without modes calls its one mode "default", which may be another on the other side.
    if {DEFAULT_MODE} not in (ours, theirs):
        unnamed = {DEFAULT_MODE} if _INITIAL in through.not_offered else set()
        for mode in sorted(ours & theirs - unnamed):
            pairs.setdefault((mode, mode), f"In mode {mode}")
    return pairs, doubts


def _idle_modes(direct: Cell, through: Cell, modes: Mapping[tuple[str, str], str]) -> list[str]:
    """The modes that act unlike a new session directly, and just like one through the gateway."""
    first = next((pair for pair, place in modes.items() if place.startswith(_NEW_SESSION)), None)
    if first is None:
        return []
    was, now = fates(direct, first[0]), fates(through, first[1])

    def verdicts(one: Tried, other: Tried) -> set[ThroughVerdict]:
        shared = one.keys() & other.keys() & was.keys() & now.keys()
        return {_of_fates(one[it], other[it]) for it in shared} - {ThroughVerdict.UNKNOWN}

    same = {ThroughVerdict.SAME}
    return [
        mode
        for mode, _ in modes.keys() - {first}
        if verdicts(was, now) == same == verdicts(now, fates(through, mode))
        and verdicts(fates(direct, mode), fates(through, mode)) - same
    ]


def _modes(cell: Cell) -> set[str]:
    assert isinstance(cell.value, dict)
    return set(cell.value)


def _first_mode(result: TargetResult, modes: set[str]) -> str | None:
    """The mode of a new session. A grid always has that one, so it may be the only one."""
    if result.initial_mode in modes:
        return result.initial_mode
    if _INITIAL in result.not_offered and DEFAULT_MODE in modes:
        return DEFAULT_MODE  # a command line's word for whichever mode that is
    return min(modes) if len(modes) == 1 and result.initial_mode is None else None


def _of_fates(before: str | None, after: str | None) -> ThroughVerdict:
    if before not in _REACH or after not in _REACH or {before, after} == {STARTED, UNRECORDED}:
        return ThroughVerdict.UNKNOWN
    if _REACH[before] != _REACH[after]:
        return ThroughVerdict.LOST if _REACH[after] > _REACH[before] else ThroughVerdict.REPAIRED
    is_same = (before == "asked") == (after == "asked")
    return ThroughVerdict.SAME if is_same else ThroughVerdict.CHANGED


def _fate(fate: str | None) -> str:
    return _FATE_WORDS.get(fate or "", "had no outcome")
