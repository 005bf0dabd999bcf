"""Tells whether a table holds claims, and turns it so that each of its lines is one agent's."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from capdrill.claims import titles, words
from capdrill.claims.cells import is_value
from capdrill.claims.grids import Grid
from capdrill.claims.naming import Naming

# In place of an agent's name, where neither a table nor a heading above it has one.
NOBODY = "(no agent)"

_AROUND_A_NAME = re.compile(
    r"^[\d.)\s]+|:$|\b(agent|adapter|backend|capabilities|features|integration|provider|support)\b",
    re.IGNORECASE,
)


class Cell(NamedTuple):
    text: str
    line: int
    # Why its line is broken, if it is.
    fault: str = ""


@dataclass(frozen=True)
class Layout:
    """One way to read a grid."""

    header: list[Cell]
    body: list[list[Cell]]
    # Which column holds the agents, and whether the titles are those of a table of claims.
    agent: int
    titled: bool

    def said_in(self, line: list[Cell], naming: Naming) -> list[tuple[str, Cell]]:
        """Each title with its cell. A column of features holds titles itself."""
        pairs = [
            (t.text, c)
            for n, (t, c) in enumerate(zip(self.header, line, strict=True))
            if n != self.agent
        ]
        listed = next((pair for pair in pairs if titles.is_features(pair[0])), None)
        status = next((pair for pair in pairs if titles.is_status(pair[0])), None)
        rest = [pair for pair in pairs if pair not in (listed, status)]
        if listed and status:
            return [*rest, (listed[1].text, status[1])]
        names = [name.strip() for name in re.split(r"[,;·]", listed[1].text)] if listed else []
        if listed and any(map(naming.column, names)):
            return [*rest, *((name, listed[1]._replace(text="yes")) for name in names if name)]
        return pairs


def layout_of(grid: Grid, naming: Naming) -> Layout | None:
    """None for a table about something else."""
    layouts = _agents_as_lines(grid, naming), _agents_as_columns(grid, naming)
    evidence = [_evidence(layout, naming) for layout in layouts]
    return layouts[evidence.index(max(evidence))] if any(evidence) else None


def _cells(grid: Grid) -> list[list[Cell]]:
    width = len(grid.header.cells)
    return [
        [Cell(text, line.number, line.fault) for text in (line.cells + [""] * width)[:width]]
        for line in (grid.header, *grid.body)
        if line is grid.header or line.cells != grid.header.cells
    ]


def _agents_as_lines(grid: Grid, naming: Naming) -> Layout:
    header, *body = _cells(grid)
    titled = titles.agent_title(grid.header.cells)
    heading = grid.context[0] if grid.context else ""  # "## Cancel" over Agent and Supported
    if naming.column(heading) and not titles.is_chapter(heading):
        header = [c._replace(text=heading) if titles.is_status(c.text) else c for c in header]

    def merit(at: int) -> tuple[bool, bool]:
        # A column of providers may say "Claude" too, so the title decides between such columns.
        known = any(naming.knows(line[at].text) for line in body)
        is_claim = naming.column(header[at].text) or titles.is_remark(header[at].text)
        return known and not (at and is_claim), at == titled

    agent = max(range(len(header)), key=merit, default=0)
    if header and not any(merit(agent)) and naming.column(header[0].text):
        name = _agent_above(grid, naming)
        lines = [[Cell(name, line[0].line), *line] for line in body]
        return Layout([header[0]._replace(text=""), *header], lines, 0, True)
    if header and not any(merit(agent)) and header[0].text:  # such as a table of price plans
        body = [[line[0]._replace(text=NOBODY), *line[1:]] for line in body]
    is_models = bool(header) and titles.is_models(header[agent].text)
    return Layout(header, [] if is_models else body, agent, True)


def _agents_as_columns(grid: Grid, naming: Naming) -> Layout:
    columns = [list(column) for column in zip(*_cells(grid), strict=True)] or [[Cell("", 0)]]

    def merit(at: int) -> tuple[bool, bool, int]:
        title, *names = (cell.text for cell in columns[at])
        rows = sum(bool(naming.column(name)) for name in names)
        return not naming.knows(title), titles.is_features(title), rows

    features = max(range(len(columns)), key=merit)
    body = []
    for at, (title, *cells) in enumerate(columns):
        is_ticked = any(words.is_ticked(cell.text) for cell in cells)
        if at == features or titles.is_remark(title.text):
            continue
        if titles.is_status(title.text):
            body.append([title._replace(text=_agent_above(grid, naming)), *cells])
        elif naming.knows(title.text) or is_ticked or at > features:
            body.append([title, *cells])
    corner = columns[features][0].text
    return Layout(columns[features], body, 0, titles.is_key(corner) or not corner)


def _agent_above(grid: Grid, naming: Naming) -> str:
    """The nearest heading that mentions an agent. If it says more than a name, it is a stranger."""
    for heading in grid.context:
        name = heading if naming.knows(heading) else _AROUND_A_NAME.sub("", heading).strip()
        if naming.knows(name) or any(map(naming.knows, name.split())):
            return name
    return NOBODY


def _evidence(layout: Layout, naming: Naming) -> int:
    """How many agents and rows this reading finds."""
    agents = sum(naming.knows(line[layout.agent].text) for line in layout.body)
    said = [(title, c.text) for line in layout.body for title, c in layout.said_in(line, naming)]
    rows = {title for title, _ in said if naming.column(title)}
    if agents:
        is_ticked = any(words.tick(text) is not None for _, text in said)
        return 2 * agents + len(rows) if rows or is_ticked else 0
    if rows and not titles.is_agents(layout.header[layout.agent].text):
        rows &= {title for title, text in said if is_value(text, naming)}
    return len(rows) if layout.titled else 0
