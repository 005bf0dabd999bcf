"""What there is to say of a matrix beside its values, for the terminal, Markdown and the page.

Contradicted claims, disagreements between surfaces and unknown cells are each a `FindingList`, and
every view lays out whatever `finding_lists` gives. None of the text is escaped yet.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from capdrill.matrix.through import ThroughVerdict
from capdrill.reports import phrases
from capdrill.reports.phrases import counted
from capdrill.truth.records import TargetResult, Verdict
from capdrill.truth.rows import ROWS, Grid, Shape, describe
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import COMMAND_LINES, DEFAULT_MODE, label

HAZARD_SIGN = "\N{WARNING SIGN}"
HAZARD_MEANING = "With such a value the agent acts, or hides a failure, without its client knowing."
# Each protocol has its own words for these ways, so only having none is a difference.
_BY_PROTOCOL = ("resume", "vendor_id", "steering")


@dataclass(frozen=True)
class Notice:
    """One finding: whom and which rows it is about, and a line or more under the list's columns."""

    name: str
    rows: Sequence[str]
    # Whose cells show it.
    results: Sequence[TargetResult]
    lines: Sequence[Sequence[str]]
    verdict: Verdict | ThroughVerdict | None = None


@dataclass(frozen=True)
class FindingList:
    # The page's anchor for it, and the state by which its filter finds the notices.
    key: str
    title: str
    # The titles of a notice's name, of its rows, and of the parts of its lines.
    columns: Sequence[str]
    notices: Sequence[Notice]
    # How a layout without columns introduces a notice.
    caption: str = "{name} {rows}"
    # A list that sets results side by side follows the values in a long report. Others lead it.
    compares: bool = False
    hint: str = ""

    @property
    def has_verdicts(self) -> bool:
        return any(notice.verdict for notice in self.notices)


@dataclass(frozen=True)
class MatrixTotals:
    targets: int
    cells: int
    unknown: int
    verdicts: Counter[Verdict]

    @classmethod
    def of(cls, targets: Sequence[TargetResult]) -> "MatrixTotals":
        cells = [cell for target in targets for cell in target.cells.values()]
        verdicts = Counter(claim.verdict for cell in cells for claim in cell.claims)
        return cls(len(targets), len(cells), sum(cell.has_unknown for cell in cells), verdicts)

    def sentence(self, shard: tuple[int, int] | None) -> str:
        claims = [f"{self.verdicts[each]} {each}" for each in Verdict if self.verdicts[each]]
        part = "Shard {} of {}: ".format(*shard) if shard else ""
        return (
            f"{part}{counted(self.targets, 'target')}, {counted(self.cells, 'cell')}, "
            f"{self.unknown} unknown. Claims: {', '.join(claims) or 'none'}."
        )


@dataclass(frozen=True)
class Side:
    target: TargetResult
    value: str

    @property
    def engine(self) -> str:
        """With no adapter before it, the agent is its own engine."""
        return self.target.engine or f"{self.target.id} {self.target.version}"


@dataclass(frozen=True)
class Disagreement:
    """The surfaces of one agent differ in a row: the adapter's doing, or the engine's?"""

    agent: str
    row: str
    sides: tuple[Side, ...]

    def by_value(self) -> dict[str, str]:
        """Each value, with the surfaces that gave it and their engines."""
        found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for side in self.sides:
            found[side.value][side.engine].append(side.target.surface)
        return {
            value: "; ".join(f"{', '.join(names)} ({engine})" for engine, names in where.items())
            for value, where in found.items()
        }


def is_hazard(target: TargetResult, row: str) -> bool:
    return row in target.cells and bool(target.rows[row].hazards_in(target.cells[row].value))


def hazards_beside(target: TargetResult, row: str) -> list[str]:
    """The finer rows whose hazards a cell's good value would otherwise hide."""
    if row not in target.cells or not target.cells[row].value:
        return []
    finer = (name for name, each in ROWS.items() if each.traits.qualifies == row)
    return [name for name in finer if is_hazard(target, name)]


def hazards_in(target: TargetResult, name: str) -> list[str]:
    """A clause for each hazard in a cell. One without a sentence quotes its row's question."""
    if name not in target.cells:
        return []
    row = target.rows[name]
    return [
        row.clause(value) or f'the answer to "{row.question or name}" is {describe(value)}'
        for value in row.hazards_in(target.cells[name].value)
    ]


def provenance(targets: Sequence[TargetResult]) -> str:
    days = sorted({target.observed_on for target in targets})
    if not days:
        return "Nothing was observed."
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    platforms = sorted({target.platform for target in targets})
    return f"Observed {when} ({', '.join(platforms)})."


def finding_lists(
    named: Sequence[tuple[str, TargetResult]], disputes: Iterable[Disagreement]
) -> list[FindingList]:
    """The lists that have something in them, about results that each come with their name."""
    lists = [_contradictions(named), disagreement_list(disputes), _gaps(named)]
    return [each for each in lists if each.notices]


def _contradictions(named: Sequence[tuple[str, TargetResult]]) -> FindingList:
    """Overclaims come first, because relying on those would hurt."""
    notices = [
        Notice(
            name, [row], [result], [(phrases.claim_text(claim), phrases.value_text(cell))], verdict
        )
        for verdict in phrases.CONTRADICTED
        for name, result in named
        for row, cell in phrases.cells_of(result)
        for claim in cell.claims
        if claim.verdict is verdict
    ]
    columns = "Target", "Row", "Claim", "Observed"
    return FindingList("contradicted", "Contradicted claims", columns, notices)


def _gaps(named: Sequence[tuple[str, TargetResult]]) -> FindingList:
    """The rows of a target that are unknown for one reason make one notice."""
    notices = []
    for name, result in named:
        rows = defaultdict(list)
        for row, cell in phrases.cells_of(result):
            if cell.has_unknown:
                rows[phrases.why_unknown(cell)].append(row)
        notices += [Notice(name, own, [result], [(reason,)]) for reason, own in rows.items()]
    columns = "Target", "Rows", "Reason"
    return FindingList("unknown", "Unknown cells", columns, notices, caption="{name}: {rows}")


def disagreement_list(disputes: Iterable[Disagreement]) -> FindingList:
    notices = [
        Notice(it.agent, [it.row], [side.target for side in it.sides], [*it.by_value().items()])
        for it in disputes
    ]
    return FindingList(
        "disagreements",
        "Where surfaces disagree",
        ("Agent", "Row", "Value", "Surfaces, with their engines"),
        notices,
        compares=True,
        hint="If one engine gives two values, the cause lies in the surface or its adapter.",
    )


def disagreements(targets: Iterable[TargetResult]) -> list[Disagreement]:
    """The disagreements among the newest version on each surface."""
    return [each for group in _siblings(targets).values() for each in _within([*group.values()])]


def disagreements_of(target: TargetResult, targets: Iterable[TargetResult]) -> list[Disagreement]:
    """The disagreements in which this version takes a side."""
    if target.through:
        return []
    group = _siblings(targets).get(_kinship(target), {}) | {target.surface: target}
    found = _within([*group.values()])
    return [each for each in found if any(side.target is target for side in each.sides)]


def _kinship(target: TargetResult) -> tuple[object, ...]:
    return target.id, target.profile, target.platform, target.root, target.kind, target.model


def _siblings(targets: Iterable[TargetResult]) -> dict[object, dict[str, TargetResult]]:
    """A result through a gateway is none of them: what it differs in is the gateway's doing."""
    groups: dict[object, dict[str, TargetResult]] = defaultdict(dict)
    for target in (each for each in targets if not each.through):
        group = groups[_kinship(target)]
        known = group.setdefault(target.surface, target)
        if order(target.version) > order(known.version):
            group[target.surface] = target
    return groups


def _within(group: Sequence[TargetResult]) -> Iterator[Disagreement]:
    for row in phrases.rows_of(group) if len(group) > 1 else ():
        known = [each for each in group if row in each.cells and each.cells[row].value is not None]
        if any(_differ(row, *pair) for pair in combinations(known, 2)):
            sides = tuple(Side(each, phrases.value_text(each.cells[row])) for each in known)
            yield Disagreement(label(group[0].id, None, None, group[0].profile), row, sides)


def _differ(row: str, one: TargetResult, other: TargetResult) -> bool:
    first, second = one.cells[row], other.cells[row]
    if isinstance(first.value, dict) and isinstance(second.value, dict):
        ours, theirs = _ran(one, first.value), _ran(other, second.value)
        return any(ours[key] != theirs[key] for key in ours.keys() & theirs.keys())
    if isinstance(first.value, list) and isinstance(second.value, list):
        untried = {*first.untried, *second.untried}
        if row in _BY_PROTOCOL:
            lacking = [cell for cell in (first, second) if not cell.value]
            return len(lacking) == 1 and not lacking[0].untried
        return bool((set(first.value) ^ set(second.value)) - untried)
    # A mode's name is the protocol's own too.
    return one.rows[row].shape is not Shape.TEXT and first.value != second.value


def _ran(target: TargetResult, grid: Grid) -> dict[tuple[str, str], bool]:
    """A command line cannot ask, and its "default" is no mode's name."""
    return {
        (mode, command): outcome == "ran"
        for mode, outcomes in grid.items()
        if not (mode == DEFAULT_MODE and target.surface in COMMAND_LINES)
        for command, outcome in outcomes.items()
        if outcome is not None
    }
