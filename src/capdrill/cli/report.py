import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.options import gateway_named
from capdrill.core.files.outputs import require_report
from capdrill.core.files.writing import write_atomically
from capdrill.matrix.file import open_results
from capdrill.matrix.runs import Runs
from capdrill.reports import page
from capdrill.reports.cases import junit_xml, matrix_cases, write_allure
from capdrill.reports.markdown import matrix_markdown
from capdrill.reports.page.matrix import matrix_html
from capdrill.truth.results import Results


class ReportFormat(StrEnum):
    HTML = "html"
    MARKDOWN = "markdown"
    JUNIT = "junit"
    ALLURE = "allure"


FILE_NAMES = {
    ReportFormat.HTML: "report.html",
    ReportFormat.MARKDOWN: "report.md",
    ReportFormat.JUNIT: "junit.xml",
}
MARKS = {
    ReportFormat.HTML: [page.MARK],
    ReportFormat.MARKDOWN: ["# Capability matrix\n", " cell"],
    ReportFormat.JUNIT: ['<testsuites name="capdrill"'],
}
ALLURE_FOLDER = Path("allure-results")


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="MATRIX...", help="Matrices, their folders, or stores, in any mix."),
    ],
    format: Annotated[ReportFormat, typer.Option(case_sensitive=False, help="The kind of report.")],
    place: Annotated[
        str | None,
        typer.Option(
            "--out",
            metavar="PATH",
            help="Where to write. Default: standard output; allure-results/ for Allure.",
        ),
    ] = None,
    through: Annotated[
        str | None,
        typer.Option(metavar="GATEWAY", help="Of the gateways, show only this one."),
    ] = None,
) -> None:
    """Write matrices and stores as an HTML page, Markdown, JUnit XML or Allure results."""
    sources: Iterable[Results] = map(open_results, paths)
    if (gateway := gateway_named(through)) is not None:
        sources = _with_only(gateway, list(sources))
    runs, out = Runs.of(sources), Path(place) if place else None
    match format:
        case ReportFormat.ALLURE:
            write_allure(matrix_cases(runs), out or ALLURE_FOLDER)
            print(f"Wrote {out or ALLURE_FOLDER}", file=sys.stderr)
            return
        case ReportFormat.HTML:
            text = matrix_html(runs)
        case ReportFormat.MARKDOWN:
            text = matrix_markdown(runs)
        case ReportFormat.JUNIT:
            text = junit_xml(matrix_cases(runs))
    if out is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
        return
    if out.is_dir() or str(place).endswith("/"):
        out /= FILE_NAMES[format]
    require_report(out, *MARKS[format])
    write_atomically(out, text)
    print(f"Wrote {out}", file=sys.stderr)


def _with_only(gateway: str, sources: Sequence[Results]) -> Iterator[Results]:
    """The direct results stay, since those through the gateway are held against them."""
    Results.of(run for each in sources for run in each.runs()).through(gateway)  # or it raises
    for each in sources:
        own = (run for run in each.runs() if run.is_through(None) or run.is_through(gateway))
        yield Results.of(own, each.shard, sparse=each.sparse, path=each.path)
