"""The --format option of the commands that print a summary."""

from enum import StrEnum
from typing import Annotated

import typer

from capdrill.reports.summary import Summary
from capdrill.reports.terminal import echo


class Layout(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"


LayoutOption = Annotated[
    Layout, typer.Option("--format", case_sensitive=False, help="Markdown suits a CI summary.")
]


def print_summary(summary: Summary, layout: Layout) -> None:
    echo(summary.markdown() if layout is Layout.MARKDOWN else summary.lines())
