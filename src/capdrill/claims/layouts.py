"""The claims in a table: which way round it is, whose each line is, and what its cells say.

A table is only text in cells here, whatever file it came from. It is turned so that each line is
one agent's. A fault in it leaves its claims unread, and refuses no other table.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from capdrill.claims import names
from capdrill.claims.cells import is_blank, is_ticked, is_value, read_cell, rows_of, tick
from capdrill.claims.claim import Claim, ClaimSheet, UnreadClaim
from capdrill.claims.names import Naming
from capdrill.claims.tables import Table
from capdrill.core.errors import InputError

# In place of an agent's name, where neither a table nor a heading above it has one.
_NOBODY = "(no agent)"

_AROUND_A_NAME = re.compile(
    r"^[\d.)\s]+|:$|\b(agent|adapter|backend|capabilities|features|integration|provider|support)\b",
    re.IGNORECASE,
)


class Entry(NamedTuple):
    """A cell, which keeps its line when the table is turned."""

    text: str
    line: int
    # Why its line is broken, if it is.
    fault: str = ""


# An agent's name, and each title with its cell.
AgentRecord: TypeAlias = tuple[Entry, list[tuple[str, Entry]]]


@dataclass(frozen=True)
class _Layout:
    """One way to read a table."""

    header: list[Entry]
    body: list[list[Entry]]
    # Which column holds the agents, and whether the titles are those of a table of claims.
    agent: int
    titled: bool

    def said_in(self, line: list[Entry], naming: Naming) -> list[tuple[str, Entry]]:
        """Each title with its cell. A column of features holds titles itself."""
        pairs = [
            (t.text, c)
            for n, (t, c) in enumerate(zip(self.header, line, strict=True))
            if n != self.agent
        ]
        listed = next((pair for pair in pairs if names.is_features(pair[0])), None)
        status = next((pair for pair in pairs if names.is_status(pair[0])), None)
        rest = [pair for pair in pairs if pair not in (listed, status)]
        if listed and status:
            return [*rest, (listed[1].text, status[1])]
        items = [item.strip() for item in re.split(r"[,;·]", listed[1].text)] if listed else []
        if listed and any(map(naming.column, items)):
            return [*rest, *((item, listed[1]._replace(text="yes")) for item in items if item)]
        return pairs


def table_sheets(tables: Iterable[Table], path: Path, naming: Naming) -> list[ClaimSheet]:
    """A sheet for each agent of each table that holds claims."""
    layouts = [layout for table in tables for layout in _layouts_of(table, naming)]
    records = ((line[it.agent], it.said_in(line, naming)) for it in layouts for line in it.body)
    return record_sheets(records, path, naming)


def record_sheets(records: Iterable[AgentRecord], path: Path, naming: Naming) -> list[ClaimSheet]:
    return [sheet for record in records if (sheet := _sheet(record, path, naming))]


def _layouts_of(table: Table, naming: Naming) -> list[_Layout]:
    """The reading that finds more agents and rows, then what only the other one finds.

    A table about something else has none.
    """
    layouts = [_agents_as_lines(table, naming), _agents_as_columns(table, naming)]
    best, other = sorted(layouts, key=lambda layout: _evidence(layout, naming), reverse=True)
    if not _evidence(best, naming):
        return []
    read = _lines_with_claims(best, best.body, naming)
    fault = "the table can be read both ways round. If it is two, put an empty line between them"
    missed = [
        [cell._replace(fault=fault) for cell in line]
        for line in other.body
        if _lines_with_claims(other, [line], naming) - read
    ]
    return [best, replace(other, body=missed)]


def _lines_with_claims(layout: _Layout, body: list[list[Entry]], naming: Naming) -> set[int]:
    """The numbers of the file's lines in which a known agent meets a known row."""
    return {
        cell.line
        for line in body
        if naming.knows(line[layout.agent].text)
        for title, cell in layout.said_in(line, naming)
        if naming.column(title) and is_value(cell.text, naming)
    }


def _cells(table: Table) -> list[list[Entry]]:
    width = len(table.header.cells)
    return [
        [Entry(text, line.number, line.fault) for text in (line.cells + [""] * width)[:width]]
        for line in (table.header, *table.body)
        if line is table.header or line.cells != table.header.cells
    ]


def _agents_as_lines(table: Table, naming: Naming) -> _Layout:
    header, *body = _cells(table)
    titled = names.agent_title(table.header.cells)
    heading = table.context[0] if table.context else ""  # "## Cancel" over Agent and Supported
    if naming.column(heading) and not names.is_chapter(heading):
        header = [c._replace(text=heading) if names.is_status(c.text) else c for c in header]

    def merit(at: int) -> tuple[bool, bool]:
        # A column of providers may say "Claude" too, so the title decides between such columns.
        known = any(naming.knows(line[at].text) for line in body)
        is_claim = naming.column(header[at].text) or names.is_remark(header[at].text)
        return known and not (at and is_claim), at == titled

    agent = max(range(len(header)), key=merit, default=0)
    if header and not any(merit(agent)) and naming.column(header[0].text):
        name = _agent_above(table, naming)
        lines = [[Entry(name, line[0].line), *line] for line in body]
        return _Layout([header[0]._replace(text=""), *header], lines, 0, True)
    if header and not any(merit(agent)) and header[0].text:  # such as a table of price plans
        body = [[line[0]._replace(text=_NOBODY), *line[1:]] for line in body]
    if header and names.is_models(header[agent].text):
        body = []
    return _Layout(header, body, agent, True)


def _agents_as_columns(table: Table, naming: Naming) -> _Layout:
    columns = [list(column) for column in zip(*_cells(table), strict=True)] or [[Entry("", 0)]]

    def merit(at: int) -> tuple[bool, bool, int]:
        title, *below = (cell.text for cell in columns[at])
        rows = sum(bool(naming.column(name)) for name in below)
        return not naming.knows(title), names.is_features(title), rows

    features = max(range(len(columns)), key=merit)
    body = []
    for at, (title, *cells) in enumerate(columns):
        has_ticks = any(is_ticked(cell.text) for cell in cells)
        if at == features or names.is_remark(title.text):
            continue
        if names.is_status(title.text):
            body.append([title._replace(text=_agent_above(table, naming)), *cells])
        elif naming.knows(title.text) or has_ticks or at > features:
            body.append([title, *cells])
    corner = columns[features][0].text
    return _Layout(columns[features], body, 0, names.is_key(corner) or not corner)


def _agent_above(table: Table, naming: Naming) -> str:
    """The nearest heading that mentions an agent. If it says more than a name, it is a stranger."""
    for heading in table.context:
        name = heading if naming.knows(heading) else _AROUND_A_NAME.sub("", heading).strip()
        if naming.knows(name) or any(map(naming.knows, name.split())):
            return name
    return _NOBODY


def _evidence(layout: _Layout, naming: Naming) -> int:
    """How many agents and rows this reading finds."""
    agents = sum(naming.knows(line[layout.agent].text) for line in layout.body)
    said = [(title, c.text) for line in layout.body for title, c in layout.said_in(line, naming)]
    rows = {title for title, _ in said if naming.column(title)}
    if agents:
        has_ticks = any(tick(text) is not None for _, text in said)
        return 2 * agents + len(rows) if rows or has_ticks else 0
    if rows and not names.is_agents(layout.header[layout.agent].text):
        rows &= {title for title, text in said if is_value(text, naming)}
    return len(rows) if layout.titled else 0


def _sheet(record: AgentRecord, path: Path, naming: Naming) -> ClaimSheet | None:
    """The sheet of one line. Subheadings, totals and empty lines have none."""
    (name, number, _), pairs = record
    said = [each for title, cell in pairs for each in _read(title, cell, path, naming)]
    if not said or names.folded(name) in ("total", "sum"):
        return None
    sheet = ClaimSheet("", f"{path.name}:{number}", called=name).saying(said)
    if name == _NOBODY:
        return sheet
    try:
        return _about(sheet, _setup(pairs, naming), naming)
    except InputError as error:
        return replace(sheet, fault=str(error))


def _read(title: str, cell: Entry, path: Path, naming: Naming) -> Sequence[Claim | UnreadClaim]:
    source = f"{path.name}:{cell.line}"
    if cell.fault and (rows := rows_of(title, naming)):
        return [UnreadClaim(title, cell.text, source, rows, cell.fault)]
    if names.part_of_setup(title, cell.text, naming.surfaces) or _is_remark(title, cell, naming):
        return []
    return read_cell(title, cell.text, naming, source)


def _is_remark(title: str, cell: Entry, naming: Naming) -> bool:
    """Whether a cell holds no claim. A tick is one under any title, such as CLI."""
    if naming.column(title) or is_ticked(cell.text):
        return False
    return names.is_remark(title) or names.agent_title([title]) is not None


def _setup(pairs: Sequence[tuple[str, Entry]], naming: Naming) -> dict[str, str]:
    setup: dict[str, str] = {}
    for title, (text, _, fault) in pairs:
        if fault or is_blank(text):
            continue
        if part := names.part_of_setup(title, text, naming.surfaces):
            if setup.setdefault(part, text) != text:
                raise InputError(f"the {part} is given twice")
        elif names.column_key(title) not in naming.columns:
            names.known_name(title, ("version", "surface", "profile"), "the header", 0.85)
    return setup


def _about(sheet: ClaimSheet, setup: dict[str, str], naming: Naming) -> ClaimSheet:
    """The sheet with the target that its line names."""
    name = sheet.called
    if is_blank(name):
        raise InputError("the line names no agent")
    agents = naming.agents_called(name)
    selector = agents[0] if agents else names.stranger(name, naming.surfaces)
    surface = setup.get("surface") or selector.surface
    surface = surface and names.surface_called(surface, selector.name, naming.surfaces)
    least = setup.get("least version", "").strip(">=≥v+ ")
    pinned = setup.get("version") or selector.version or (f">={least}" if least else None)
    version, version_range = names.pin(pinned)
    shared = tuple(agent.name for agent in agents) if len(agents) > 1 else ()
    return replace(
        sheet,
        agent=name.lower() if shared else selector.name,
        surface=surface or ("acp" if shared else names.usual_surface(selector.name)),
        version=version,
        version_range=version_range,
        profile=setup.get("profile", "").lower() or selector.profile,
        could_be=shared,
    )
