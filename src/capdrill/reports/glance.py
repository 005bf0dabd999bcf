"""A matrix on one screen: the headline, the hazards that matter most, and the way to the rest."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.text import Text

from capdrill.matrix.through import ThroughVerdict, paired
from capdrill.reports import findings, phrases
from capdrill.reports.findings import MatrixTotals
from capdrill.reports.phrases import counted
from capdrill.reports.show import matrix_lines
from capdrill.reports.terminal import WIDTH, TerminalLine, hanging, section, styled, wrap
from capdrill.truth.records import TargetResult, Verdict
from capdrill.truth.results import Results
from capdrill.truth.rows import HEADLINE, describe

SCREEN = 48
MOST_TARGETS = 18
MOST_HAZARDS = 6
_NAME_WIDTH = WIDTH - sum(len(row) + 1 for row in HEADLINE)


def glance_lines(matrix: Results, show: Sequence[str]) -> list[TerminalLine]:
    """`show` is the command that prints this matrix. One that fits is printed in full."""
    hazards = list(_hazards(matrix))
    if len(matrix.targets) <= MOST_TARGETS:
        whole = [*matrix_lines(matrix, show, after_table=hazards)]
        if len(whole) <= SCREEN or not {*HEADLINE} & {*phrases.rows_of(matrix.targets)}:
            return whole
    shown = _one_for_each_agent(matrix.targets)
    lines = [*_table(shown, matrix), *hazards, ""]
    lines += wrap(MatrixTotals.of(matrix.targets).sentence(matrix.shard))
    more = len(matrix.targets) - len(shown)
    rest = f"{counted(more, 'more target')}, and every" if more else "Every"
    return [
        *lines,
        f"{rest} row, hazard and claim: {shlex.join([*show, '--all'])}",
        f"All about one target: {shlex.join([*show, shown[0][1].label_words[0]])}",
    ]


def _one_for_each_agent(targets: Sequence[TargetResult]) -> list[tuple[str, TargetResult]]:
    named = phrases.named(targets)
    if len(named) > MOST_TARGETS:
        named = [pair for n, pair in enumerate(named) if not n or pair[1].id != named[n - 1][1].id]
    return named[:MOST_TARGETS]


def _table(shown: Sequence[tuple[str, TargetResult]], matrix: Results) -> Iterator[TerminalLine]:
    pairs = paired(matrix.targets)
    lost = {(it.through.setup, cell.row) for it in pairs for cell in it.having(ThroughVerdict.LOST)}
    yield " ".join([" " * _NAME_WIDTH, *HEADLINE])
    yield "=" * WIDTH
    for name, target in shown:
        title = styled(phrases.title(name, target))
        if title.cell_len > _NAME_WIDTH:
            yield from hanging(title)
            title = Text()
        for at, row in enumerate(HEADLINE):
            start = _NAME_WIDTH + 1 + sum(len(each) + 1 for each in [*HEADLINE][:at])
            word = "lost" if (target.setup, row) in lost else _in_a_word(target, row)
            title += Text(" " * max(1, start - title.cell_len)) + styled(word, word)
        yield title
    yield "!: a finer row has a hazard. *: overclaimed. auto_run: ran unasked in the first mode."


def _in_a_word(target: TargetResult, row: str) -> str:
    if not (cell := target.cells.get(row)):
        return "-"
    meaning, value = target.rows[row], cell.value
    if isinstance(value, dict):
        tried = list(value.get(str(target.initial_mode), next(iter(value.values()), {})).values())
        word = f"{tried.count('ran')}/{len(tried)}" if tried and all(tried) else "?"
    elif value is None or isinstance(value, bool):
        word = "?" if value is None else describe(value)
    else:
        best = next((it for it in meaning.yes if it in meaning.words_in(value)), None)
        # A yes by replay is no fork, so the way is named where the column has room for each.
        has_room = all(len(it) + len("!*") < len(row) for it in meaning.yes)
        unknown = set(cell.untried) & set(meaning.yes)
        word = (best if has_room else "yes") if best else "?" if unknown else "no"
    is_false = phrases.contradiction_of(cell) is Verdict.OVERCLAIMED
    return word + ("!" if findings.hazards_beside(target, row) else "") + ("*" if is_false else "")


def _hazards(matrix: Results) -> Iterator[TerminalLine]:
    """Those by which an agent acts without leave come first, and then the most widespread."""
    found: dict[tuple[bool, str], list[str]] = defaultdict(list)
    for target in matrix.targets:
        for row in phrases.rows_of([target]):
            for sentence in findings.hazards_in(target, row):
                key = not target.rows[row].traits.is_grave, f"{sentence} ({row})"
                found[key].append(phrases.title(phrases.lineage_name(target), target))
    lines: list[TerminalLine] = []
    for key in sorted(found, key=lambda it: (it[0], -len(found[it])))[:MOST_HAZARDS]:
        lines += [*wrap(key[1], "  - "), *wrap(_some_of(list(dict.fromkeys(found[key]))), "      ")]
    title = f"Hazards: {MOST_HAZARDS} of {len(found)}" if len(found) > MOST_HAZARDS else "Hazards"
    return section(title, lines)


def _some_of(names: Sequence[str]) -> str:
    """As many as fit a line."""
    count = max(1, sum(len(", ".join(names[: n + 1])) < WIDTH - 20 for n in range(len(names[:20]))))
    return ", ".join(names[:count]) + (f" and {len(names) - count} more" if names[count:] else "")
