"""One row's run through a gateway beside its direct run, for a terminal and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rich.text import Text

from capdrill.core.errors import InputError
from capdrill.core.jsondata import Json, dig
from capdrill.core.observation import Proof
from capdrill.matrix.evidence import is_small, read_history
from capdrill.matrix.proof import read_proof
from capdrill.matrix.through import ThroughPair, ThroughVerdict
from capdrill.reports.explain import Drilled, read_drilled
from capdrill.reports.parting import Parting, partings, telling
from capdrill.reports.show import verdict_lines
from capdrill.reports.terminal import GAP, WIDTH, TerminalLine, section, styled, table, wrap
from capdrill.reports.through import verdict_json
from capdrill.truth.records import Cell

MOST_LINES = 6
_SHIM = "The trace sees a gateway and its shim as one. If you wrote a shim, rule that out first."
_LANE_WIDTH = 16
_WIDTHS = [_LANE_WIDTH, *[(WIDTH - _LANE_WIDTH - 3 * GAP) // 2] * 2]


@dataclass(frozen=True)
class SideBySide:
    pair: ThroughPair
    row: str
    # It holds the matrix.
    folder: Path

    @cached_property
    def _sides(self) -> list[Drilled]:
        cells = (it.cells.get(self.row, Cell(None)) for it in (self.pair.direct, self.pair.through))
        return [read_drilled(self.folder, cell.evidence, with_events=False) for cell in cells]

    @cached_property
    def proofs(self) -> list[list[Proof]]:
        """The proofs of each side. Of a grid, only those of the commands that fared otherwise."""
        observed = (side.evidence and side.evidence.about(self.row) for side in self._sides)
        direct, through = ([*seen.proofs] if seen else [] for seen in observed)
        cell, modes = self.pair.cells[self.row], self.pair.modes(self.row)
        if not modes:
            return [direct, through]
        counterparts = {proof.part: proof for proof in direct if proof.part}
        places = (
            (counterparts.get((one, *proof.part[1:])), proof)
            for one, other in modes
            for proof in through
            if proof.part[:1] == (other,)
        )
        unlike = [
            (ours, theirs)
            for ours, theirs in places
            if ours and dig(cell.direct, *ours.part) != dig(cell.through, *theirs.part)
        ]
        # What ran unasked matters most.
        unlike.sort(key=lambda both: dig(cell.through, *both[1].part) != "ran")
        return [[ours for ours, _ in unlike], [theirs for _, theirs in unlike]]

    @cached_property
    def points(self) -> tuple[dict[str, Parting], str]:
        """The exchanges to show, by their titles, and what the reader must know of the evidence."""
        folders = [side.folder for side in self._sides if side.folder and not side.problem]
        if len(folders) < len(self._sides):
            return {}, next(side.problem for side in self._sides if side.problem)
        # Both are cut alike, or the cuts would pass for differences.
        is_cut = any(map(is_small, folders))
        try:
            runs = [read_proof(it)[1] if is_cut else list(read_history(it)) for it in folders]
        except InputError as error:
            return {}, str(error)
        shown = telling(partings(*runs), *map(self._event_of, self.proofs, self.proofs[::-1]))
        remarks = {
            "The messages of the two runs show no difference before the proof.": not any(
                each.says for each in shown.values()
            ),
            "The evidence is cut to a proof, which lacks most updates and requests.": is_cut,
        }
        return shown, " ".join(remark for remark, holds in remarks.items() if holds)

    @staticmethod
    def _event_of(own: Sequence[Proof], others: Sequence[Proof]) -> int | None:
        """The event of the first proof that the other side does not have too."""
        shared = {proof.says for proof in others}
        cited = [proof for proof in own if proof.event is not None]
        return min(cited, key=lambda proof: proof.says in shared).event if cited else None

    def lines(self) -> Iterator[TerminalLine]:
        yield from verdict_lines(self.pair, self.row, "  ")
        if self.pair.cells[self.row].verdict in (ThroughVerdict.SAME, ThroughVerdict.NOT_OFFERED):
            return
        shown, remark = self.points
        for title, parting in shown.items():
            direct, through = parting.direct.lanes(), parting.through.lanes()
            body = _columns({lane: (direct[lane], through[lane]) for lane in direct})
            said = wrap(parting.says, "  ") if parting.says else []
            yield from section(f"{title}: {parting.through.name}", [*said, *body])
        ours, theirs = ([*dict.fromkeys(it.says for it in side)] for side in self.proofs)
        if ours or theirs:
            yield from section("What each run concluded", _columns({"its proof": (ours, theirs)}))
        yield from ("", *wrap(f"{remark} {_SHIM}".strip()))

    def to_json(self) -> dict[str, Json]:
        shown, remark = self.points
        points = [
            {"title": title, "at": it.through.name, "says": it.says}
            | {"direct": it.direct.lanes(), "through": it.through.lanes()}
            for title, it in shown.items()
        ]
        verdict = verdict_json(self.pair, self.pair.cells[self.row])
        return verdict | {"points": points, "remark": remark}


def _columns(lanes: dict[str, tuple[list[str], list[str]]]) -> Iterator[Text]:
    def stacked(lines: list[str]) -> Text:
        rest = [f"and {len(lines) - MOST_LINES} more"] if len(lines) > MOST_LINES else []
        return Text("\n").join(map(styled, [*lines[:MOST_LINES], *rest] or ["-"]))

    rows: list[Sequence[TerminalLine]] = [["", "DIRECTLY", "THROUGH THE GATEWAY"]]
    rows += [[lane, *map(stacked, sides)] for lane, sides in lanes.items() if any(sides)]
    return table(rows, _WIDTHS, indent=2)
