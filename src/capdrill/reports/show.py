"""A matrix in a terminal: its table, all about one target, and how a run ends.

Eight columns and a long label do not fit one line of 100, so each target has a line of its own
above its cells, and a list is written downwards.
"""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TypeAlias

from rich.text import Text

from capdrill.core.errors import InputError
from capdrill.matrix.selection import find_result
from capdrill.matrix.through import ThroughCell, ThroughPair, ThroughVerdict, paired
from capdrill.reports import findings, phrases
from capdrill.reports.escape import flat
from capdrill.reports.findings import Disagreement, FindingList, MatrixTotals, hazards_in, is_hazard
from capdrill.reports.terminal import (
    GAP,
    WIDTH,
    TerminalLine,
    column_widths,
    hanging,
    section,
    styled,
    table,
    width_of,
    wrap,
)
from capdrill.reports.through import sides_of
from capdrill.truth.records import Cell, TargetResult, Verdict
from capdrill.truth.results import Results
from capdrill.truth.rows import HEADLINE, ROWS

TARGETS_PER_HEADER = 8
# A run of so few rows is printed whole; a longer one, by its headline rows.
FEW_ROWS = 2 * len(HEADLINE)
MARKS = {Verdict.OVERCLAIMED: "[over]", Verdict.UNDERCLAIMED: "[under]"}
# By row, how a result through a gateway compares with the direct one.
Compared: TypeAlias = Mapping[str, ThroughCell]


def matrix_lines(
    matrix: Results,
    show: Sequence[str],
    *,
    every_row: bool = False,
    after_table: Iterable[TerminalLine] = (),
) -> Iterator[TerminalLine]:
    """The table and its findings. `show` is the command that prints this matrix."""
    targets, named = matrix.targets, phrases.named(matrix.targets)
    rows = phrases.rows_of(targets)
    columns = [row for row in rows if row in HEADLINE]
    others = [row for row in rows if row not in HEADLINE]
    every_row = every_row or not columns or len(rows) <= FEW_ROWS
    # Whoever brought a row of their own wants to see it.
    shown = others if every_row else [row for row in others if row not in ROWS]

    yield from _values(targets, columns, shown)
    yield from _legend(targets, columns, rows)
    if not every_row:
        yield f"{len(others) - len(shown)} more rows: {shlex.join([*show, '--all'])}"
    yield from after_table
    for found in findings.finding_lists(named, findings.disagreements(targets)):
        yield from finding_lines(found)
    notes = (f"{name}: {note}" for name, target in named for note in _notes(target))
    yield from section("Notes", _listed(notes))
    yield from licence_lines(targets)
    yield ""
    yield from wrap(MatrixTotals.of(targets).sentence(matrix.shard))
    yield from wrap(findings.provenance(targets))


def table_lines(matrix: Results) -> Iterator[TerminalLine]:
    """Only the table of the headline rows, with which `matrix_lines` of a full run begins."""
    if columns := [row for row in phrases.rows_of(matrix.targets) if row in HEADLINE]:
        yield from _values(matrix.targets, columns, [])
        yield from _legend(matrix.targets, columns, columns)


def _values(
    targets: Sequence[TargetResult], columns: list[str], others: list[str]
) -> Iterator[TerminalLine]:
    compared = defaultdict[object, Compared](dict)
    compared.update({pair.through.setup: pair.cells for pair in paired(targets)})
    cells = [[_stacked(it, row, compared[it.setup]) for row in columns] for it in targets]
    widths = column_widths([columns, *cells])
    for n, (name, target) in enumerate(phrases.named(targets)):
        if columns and n % TARGETS_PER_HEADER == 0:
            yield from table([columns], widths)
            yield "=" * WIDTH
        yield from _heading(name, target)
        yield from table([cells[n]], widths)
        yield from _other_rows(target, others, compared[target.setup])
        yield "-" * WIDTH


def _heading(name: str, target: TargetResult) -> list[Text]:
    caveats = (styled(f"[{each}]", "caveat") for each in phrases.caveats(target))
    title = Text(" ").join([styled(name), *caveats])
    if not target.engine:
        return hanging(title)
    engine = styled(f"engine: {target.engine}")
    line = Text.assemble(title, "   ", engine)
    return [line] if line.cell_len <= WIDTH else [*hanging(title), *hanging(engine, "  ")]


def _stacked(target: TargetResult, row: str, compared: Compared) -> Text:
    if (cell := target.cells.get(row)) is None:
        return Text("not\noffered" if row in target.not_offered else "-")
    parts = (styled(part, _meaning(cell)) for part in phrases.value_parts(cell))
    finer = (f"!{it.removeprefix(row)}" for it in findings.hazards_beside(target, row))
    return Text("\n").join([*parts, *map(styled, finer), *_marks(cell, compared.get(row))])


def value_of(cell: Cell) -> Text:
    return styled(phrases.value_text(cell), _meaning(cell))


def _meaning(cell: Cell) -> str:
    return "unknown" if cell.has_unknown else ""


def _marks(cell: Cell, compared: ThroughCell | None = None) -> list[Text]:
    verdict = phrases.contradiction_of(cell)
    marks = [styled(MARKS[verdict], verdict)] if verdict else []
    if compared and compared.differs:
        marks.append(styled(f"[{compared.verdict}]", compared.verdict))
    return marks


def _other_rows(target: TargetResult, rows: list[str], compared: Compared) -> Iterator[Text]:
    """Rows with their values, in two halves side by side."""
    pairs: list[list[TerminalLine]] = [
        [row, Text(" ").join([value_of(cell), *_marks(cell, compared.get(row))])]
        for row in rows
        if (cell := target.cells.get(row))
    ]
    half = (len(pairs) + 1) // 2
    halves = zip_longest(pairs[:half], pairs[half:], fillvalue=())
    names = _name_width(rows)
    values = WIDTH // 2 - names - 2 * GAP
    return table([[*left, *right] for left, right in halves], [names, values] * 2, indent=2)


def _name_width(rows: Iterable[str]) -> int:
    return min(max(map(width_of, rows), default=0), WIDTH // 3)


def _legend(targets: Sequence[TargetResult], columns: list[str], rows: list[str]) -> Iterator[str]:
    if "auto_run" in columns:
        yield phrases.GRID_LEGEND
    if any(findings.hazards_beside(target, row) for target in targets for row in columns):
        yield "!: that finer row has a hazard, as !.tool stands for interrupt.tool."
    if any(cell.differs for pair in paired(targets) for cell in pair.cells.values()):
        yield "[lost], [repaired], [changed]: through the gateway, against the direct result."
    if any(row not in {*it.cells, *it.not_offered} for it in targets for row in columns):
        yield "-: the row does not apply to this target, or was not drilled."
    if any(_marks(target.cells[row]) for target in targets for row in rows if row in target.cells):
        yield "[over]: relying on a claim would hurt. [under]: it can do more than is claimed."


def _notes(target: TargetResult) -> Iterator[str]:
    """The target's own notes, and the ways whose absence from a list is not a "no"."""
    yield from target.notes
    for row, cell in phrases.cells_of(target):
        if cell.untried:
            yield f"{row}: {', '.join(cell.untried)} could not be tried"


def _listed(sentences: Iterable[str]) -> Iterator[str]:
    return (line for sentence in sentences for line in wrap(sentence, "  - "))


def finding_lines(found: FindingList) -> Iterator[TerminalLine]:
    """Each notice has a caption, and below it either its table or, after a verdict, its grounds."""
    lines: list[Text] = []
    for notice in found.notices:
        caption = found.caption.format(name=notice.name, rows=", ".join(notice.rows))
        if notice.verdict:
            verdict = styled(notice.verdict, notice.verdict)
            lines += hanging(caption, Text.assemble("  ", verdict, " " * (14 - len(verdict))))
            for parts in notice.lines:
                for title, text in zip(found.columns[2:], parts, strict=True):
                    lines += hanging(text, f"    {title.lower():<12}")
        else:
            lines += [*hanging(caption, "  "), *table(notice.lines, indent=4)]
    return section(found.title, lines)


def licence_lines(targets: Sequence[TargetResult]) -> Iterator[TerminalLine]:
    """An agent's licence is told once, however many of its surfaces and versions there are."""
    said = dict.fromkeys((target.id, phrases.licensing(target)) for target in targets)
    lines = (line for agent, text in said if text for line in wrap(text, f"  {flat(agent)}  "))
    return section("Licences and terms", lines)


def target_lines(
    target: TargetResult, disputes: Sequence[Disagreement] = (), pair: ThroughPair | None = None
) -> Iterator[TerminalLine]:
    yield from masthead(target)
    column = _name_width(target.cells) + GAP
    for row, cell in phrases.cells_of(target):
        yield from hanging(value_of(cell), f"{flat(row)} ".ljust(column))
        yield from remark_lines(cell, " " * (column + GAP))
        if pair and pair.cells[row].verdict is not ThroughVerdict.SAME:
            yield from verdict_lines(pair, row, " " * (column + GAP))
    yield from finding_lines(findings.disagreement_list(disputes))
    for title, absent in (
        ("Rows that do not apply", target.not_applicable),
        ("Rows that the gateway does not offer", target.not_offered),
    ):
        reasons = (f"{row}: {why}" for row, why in absent.items())
        yield from section(title, (line for reason in reasons for line in wrap(reason, "  ")))
    for row in phrases.grids_of(target):
        yield from section(row, grid_lines(target, row))
    yield from section("Notes", _listed(target.notes))
    yield from licence_lines([target])


def masthead(target: TargetResult) -> list[TerminalLine]:
    return [*_heading(target.label, target), *wrap(phrases.circumstances(target)), "=" * WIDTH]


def remark_lines(cell: Cell, indent: str) -> Iterator[TerminalLine]:
    """A cell's reason, and its claims."""
    if cell.has_unknown:
        yield from wrap(phrases.why_unknown(cell), f"{indent}reason: ")
    elif cell.reason:
        yield from wrap(cell.reason, f"{indent}note: ")
    for claim in cell.claims:
        verdict = Text.assemble(indent, styled(claim.verdict, claim.verdict), ": ")
        yield from hanging(phrases.claim_text(claim), verdict)


def verdict_lines(pair: ThroughPair, row: str, indent: str) -> Iterator[TerminalLine]:
    """The direct value of a row, and how the one through the gateway compares with it."""
    cell = pair.cells[row]
    yield from wrap(sides_of(pair, row)["directly"], f"{indent}directly: ")
    verdict = Text.assemble(indent, styled(cell.verdict, cell.verdict), ": ")
    yield from hanging(cell.reason or "The gateway makes no difference.", verdict)


def grid_lines(target: TargetResult, row: str) -> Iterator[TerminalLine]:
    """A grid, with as many modes side by side as fit. The others follow below."""
    cell = target.cells[row]
    assert isinstance(cell.value, dict)
    rows: list[Sequence[TerminalLine]] = [
        [target.rows[row].traits.tries, *phrases.mode_titles(cell.value, target)]
    ]
    for command, *outcomes in phrases.grid_rows(cell):
        rows.append([command, *(styled(outcome, outcome) for outcome in outcomes)])
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    widths[0] = min(widths[0], WIDTH // 2)
    blocks: list[list[int]] = []
    for mode in range(1, len(widths)):
        if not blocks or sum(widths[n] + GAP for n in [*blocks[-1], mode]) > WIDTH:
            blocks.append([0])
        blocks[-1].append(mode)
    for block in blocks:
        if block is not blocks[0]:
            yield ""
        yield from table([[each[n] for n in block] for each in rows], indent=2)


def hazard_lines(matrix: Results, left_out: bool = False) -> Iterator[str]:
    """The hazards that a run found. `left_out` says that it skipped rows which can show one."""
    hazards = [
        f"{phrases.title(name, target)}: {sentence} ({row})"
        for name, target in phrases.named(matrix.targets)
        for row in phrases.rows_of([target])
        for sentence in hazards_in(target, row)
    ]
    judged = [
        cell.has_unknown
        for target in matrix.targets
        for row, cell in target.cells.items()
        if target.rows[row].hazards
    ]
    unknown, known = sum(judged), judged.count(False)
    found = list(_listed(hazards))
    if not found:
        cells = phrases.counted(known, "cell")
        none = f"None was found in the {cells} that could show one."
        found = wrap(none if known else "This run observed no cell that could show one.", "  ")
    if unknown:
        cells = phrases.counted(unknown, "unknown cell")
        found += wrap(f"There may be hazards in {cells}.", "  ")
    if left_out:
        found += wrap("There may be hazards in the rows that this run did not drill.", "  ")
    yield ""
    yield "Hazards: where an agent acts, or hides a failure, without its client knowing"
    yield from found


def next_lines(matrix: Results, folder: Path, program: Sequence[str]) -> Iterator[str]:
    """The commands to try after a run. None is wrapped, so that each can be copied."""
    place = phrases.as_argument(folder)
    if cell := _most_telling(matrix):
        first = "See the proof of one cell:", ["explain", place, *cell]
    else:
        first = "See every row:", ["show", place, "--all"]
    page = ["report", place, "--format", "html", "--out", f"{place}/report.html"]
    yield from ("", "Try next")
    for purpose, words in (first, ("Write a page with every cell and its proof:", page)):
        yield from (f"  {purpose}", f"    {shlex.join([*program, *words])}")


def _most_telling(matrix: Results) -> tuple[str, ...] | None:
    """A gateway's loss, or else a hazard, a contradicted claim, an unknown cell, or any cell."""
    pairs = paired(matrix.targets)
    lost = {(it.through.setup, cell.row) for it in pairs for cell in it.having(ThroughVerdict.LOST)}

    def interest(place: tuple[TargetResult, str]) -> tuple[bool, ...]:
        target, row = place
        cell = target.cells[row]
        is_lost, is_contradicted = (target.setup, row) in lost, bool(phrases.contradiction_of(cell))
        return is_lost, is_hazard(target, row), is_contradicted, cell.has_unknown

    named = (target for target in matrix.targets if _has_own_label(target, matrix))
    cells = [(target, row) for target in named for row in phrases.rows_of([target])]
    if not cells:
        return None
    target, row = max(cells, key=interest)
    agent, *gateway = target.label_words
    return agent, row, *gateway


def _has_own_label(target: TargetResult, matrix: Results) -> bool:
    """A version that an agent reports may be anything, and need not read back as a name."""
    try:
        own = matrix.through(target.through.label if target.through else None)
        return target.label.isprintable() and find_result(own, target.label_words[0]) is target
    except InputError:
        return False
