"""Short reports of titled sections, said once and laid out for a terminal or as Markdown."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from capdrill.core.untrusted import printable
from capdrill.matrix.evidence import Evidence
from capdrill.reports.escape import flat, markdown_code, markdown_text
from capdrill.reports.terminal import wrap
from capdrill.truth.records import TargetResult

_LABEL_WIDTH = 10


@dataclass(frozen=True)
class Entry:
    tag: str
    title: str
    # Each of these is a label and its text.
    details: Sequence[tuple[str, str]] = ()
    commands: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Summary:
    headline: str
    sections: Sequence[tuple[str, Sequence[Entry]]]

    def text(self) -> Iterator[str]:
        yield flat(self.headline)  # one line, for a script or a CI log to show
        for title, entries in self.sections:
            if entries:
                yield from ("", title)
            for entry in entries:
                yield from wrap(entry.title, f"  {entry.tag}: ")
                for label, text in entry.details:
                    yield from wrap(text, f"    {label:<{_LABEL_WIDTH}}")
                for label, command in entry.commands:  # never wrapped, so that it can be pasted
                    yield f"    {label:<{_LABEL_WIDTH}}{printable(command)}"

    def markdown(self) -> Iterator[str]:
        yield f"## {markdown_text(self.headline)}"
        for title, entries in self.sections:
            if entries:
                yield from ("", f"### {title}", "")
            for entry in entries:
                yield f"- **{entry.tag}:** {markdown_text(entry.title)}"
                for label, text in entry.details:
                    yield f"  - {label}: {markdown_text(text)}"
                for label, command in entry.commands:
                    yield f"  - {label}: {markdown_code(command)}"


def repeat_options(target: TargetResult, evidence: Evidence | None) -> Sequence[str]:
    """For the run that observes a cell again. The evidence knows options that a matrix does not."""
    live = ["--live"] if target.model == "live" else []
    return (evidence and evidence.repeat) or target.run_arguments or [target.label, *live]


def as_argument(path: Path) -> str:
    """A path that begins with a dash would be read as a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)


def run_command(options: Sequence[str], rows: Sequence[str]) -> str:
    chosen = [word for row in rows for word in ("--row", row)] if len(rows) <= 4 else []
    return shlex.join(["capdrill", "run", *options, *chosen])
