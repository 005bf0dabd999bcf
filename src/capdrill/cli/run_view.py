"""What `capdrill run` prints of its results, early and at its end."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from capdrill.core.files.writing import json_text
from capdrill.matrix.file import matrix_json
from capdrill.matrix.through import paired
from capdrill.reports.phrases import as_argument
from capdrill.reports.show import FEW_ROWS, hazard_lines, matrix_lines, next_lines, table_lines
from capdrill.reports.terminal import TerminalLine, echo
from capdrill.reports.through import through_summary
from capdrill.runner.run import RunResult
from capdrill.truth.results import Results


class RunView:
    """A program that reads stdout finds only the final matrix there."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        # Taken now, since pytest replaces it while the drills run.
        self._terminal = sys.stdout if sys.stdout.isatty() and not as_json else None
        self._on_terminal: list[TerminalLine] = []

    def wants_headline(self, rows: int) -> bool:
        """A final table of few rows has them all, so an early one would be another table."""
        return rows > FEW_ROWS

    def headline(self, matrix: Results, is_whole: bool) -> None:
        if table := list(table_lines(matrix)):
            rows = (
                "The headline rows are in" if is_whole else "The headline is in, but for auto_run"
            )
            echo(["", f"{rows}. The others are still being drilled."], sys.stderr)
            echo(table, self._terminal or sys.stderr)
            self._on_terminal = table if self._terminal else []

    def matrix(self, matrix: Results, folder: Path) -> None:
        if self._as_json:
            print(json_text(matrix_json(matrix)), end="", flush=True)
            return
        show = [*program(), "show", as_argument(folder)]
        lines, shown = list(matrix_lines(matrix, show)), len(self._on_terminal)
        echo(lines[shown:] if lines[:shown] == self._on_terminal else lines)

    def ending(self, result: RunResult) -> None:
        lines: list[TerminalLine] = []
        if pairs := paired(result.matrix.targets):
            lines += ["", *through_summary(pairs, result.folder, program()).lines()]
        lines += [
            *hazard_lines(result.matrix, result.left_out_hazards),
            *next_lines(result.matrix, result.folder, program()),
        ]
        echo(lines, sys.stderr if self._as_json else sys.stdout)


def gate_command(result: RunResult, claims: Sequence[Path], policies: Sequence[Path]) -> str:
    """This command judges the run by the files that the run was given."""
    words = [*program(), "gate", as_argument(result.folder)]
    for flag, paths in (("--claims", claims), ("--policy", policies)):
        words += (word for path in paths for word in (flag, as_argument(path)))
    if len(gateways := {it.through.label for it in result.matrix.targets if it.through}) == 1:
        words += "--through", *gateways
    if any(target.fake for target in result.matrix.targets):
        words.append("--allow-fakes")
    return shlex.join(words)


def program() -> list[str]:
    """The words that start this capdrill in the shell that it was started from."""
    started = Path(sys.argv[0])
    if started.name != "capdrill":
        return [sys.executable, "-m", "capdrill"]
    on_path = shutil.which("capdrill")
    return ["capdrill" if on_path and started.resolve() == Path(on_path).resolve() else sys.argv[0]]
