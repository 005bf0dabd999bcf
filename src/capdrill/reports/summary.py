"""A command's answer as titled sections, said once and laid out for a terminal or as Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.text import Text

from capdrill.core.untrusted import printable
from capdrill.reports.escape import flat, markdown_code, markdown_text
from capdrill.reports.terminal import TerminalLine, hanging, styled, wrap

_LABEL_WIDTH = 10


@dataclass(frozen=True)
class SummaryEntry:
    # What kind of thing it is. A verdict has a colour.
    tag: str
    title: str
    # Each of these is a label and its text.
    details: Sequence[tuple[str, str]] = ()
    commands: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Summary:
    headline: str
    sections: Sequence[tuple[str, Sequence[SummaryEntry]]]

    def text(self) -> Iterator[str]:
        return map(str, self.lines())

    def lines(self) -> Iterator[TerminalLine]:
        yield flat(self.headline)  # one line, for a script or a CI log to show
        for title, entries in self.sections:
            if entries:
                yield from ("", title)
            for entry in entries:
                tag = Text.assemble("  ", styled(entry.tag, entry.tag), ": ")
                yield from hanging(entry.title, tag)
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
