"""Claims in tables, whose agents may be lines or columns.

A table of the second kind is turned, so that all the rest sees an agent on each line.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from capdrill.core.claims import Claim, ClaimSheet, Unread
from capdrill.core.errors import InputError, suggestion
from capdrill.core.names import Selector
from capdrill.core.rows import SURFACES
from capdrill.inputs.claims import titles, words
from capdrill.inputs.claims.cells import is_value, read_cell
from capdrill.inputs.claims.grids import Grid, grids_in
from capdrill.inputs.claims.naming import Naming, column_key, stranger, usual_surface


class _Cell(NamedTuple):
    text: str
    line: int


@dataclass(frozen=True)
class _Layout:
    """One way to read a grid."""

    header: list[_Cell]
    body: list[list[_Cell]]
    # Which column holds the agents, and whether a title says so.
    agent: int
    titled: bool

    def others(self) -> Iterator[tuple[_Cell, list[str]]]:
        for at, title in enumerate(self.header):
            if at != self.agent:
                yield title, [line[at].text for line in self.body]


def table_sheets(text: str, path: Path, naming: Naming | None = None) -> list[ClaimSheet]:
    naming, sheets = naming or Naming(), list[ClaimSheet]()
    for grid in grids_in(text, path, naming):
        layouts = _agents_as_lines(grid, naming), _agents_as_columns(grid, naming)
        layout = max(layouts, key=lambda layout: _evidence(layout, naming))
        if _evidence(layout, naming):
            _check(grid, layout, path, naming)
            sheets += filter(None, (_sheet(layout, line, path, naming) for line in layout.body))
        elif _ticks_a_row(grid, naming):
            words.warn(f"{path}:{grid.header.number}", "this table names no agent")
    return sheets


def _cells(grid: Grid) -> list[list[_Cell]]:
    width = len(grid.header.cells)
    return [
        [_Cell(text, line.number) for text in (line.cells + [""] * width)[:width]]
        for line in (grid.header, *grid.body)
        if line is grid.header or line.cells != grid.header.cells
    ]


def _agents_as_lines(grid: Grid, naming: Naming) -> _Layout:
    header, *body = _cells(grid)
    titled = titles.agent_title(grid.header.cells)

    def merit(at: int) -> tuple[bool, bool]:
        # A column of providers may say "Claude" too, so the title decides between such columns.
        known = any(naming.knows(line[at].text) for line in body)
        is_claim = naming.column(header[at].text) or titles.is_remark(header[at].text)
        return known and not (at and is_claim), at == titled

    agent = max(range(len(header)), key=merit, default=0)
    is_titled = agent == titled or not (header and naming.column(header[0].text))
    return _Layout(header, body, agent, is_titled)


def _agents_as_columns(grid: Grid, naming: Naming) -> _Layout:
    columns = [list(column) for column in zip(*_cells(grid), strict=True)] or [[_Cell("", 0)]]

    def merit(at: int) -> tuple[int, bool]:
        title, *names = (cell.text for cell in columns[at])
        rows = sum(bool(naming.column(name)) and not is_value(name) for name in names)
        return rows, bool(title) and titles.is_corner(title)

    agents = [at for at, column in enumerate(columns) if naming.knows(column[0].text)]
    features = max(range(max(agents[0] if agents else len(columns), 1)), key=merit)
    body = []
    for title, *cells in columns[features + 1 :]:
        if titles.is_status(title.text) and naming.knows(grid.heading):
            body.append([title._replace(text=grid.heading), *cells])
        elif not (titles.is_remark(title.text) or titles.is_status(title.text)):
            body.append([title, *cells])
    corner = columns[features][0].text
    titled = titles.is_corner(corner) or titles.agent_title([corner]) is not None
    return _Layout(columns[features], body, 0, titled)


def _evidence(layout: _Layout, naming: Naming) -> int:
    """How many agents and rows this reading finds. Zero for a table about something else."""
    agents = sum(naming.knows(line[layout.agent].text) for line in layout.body)
    rows = [cells for title, cells in layout.others() if naming.column(title.text)]
    if agents:
        ticks = (words.tick(cell) for _, cells in layout.others() for cell in cells)
        return 2 * agents + len(rows) if rows or set(ticks) - {None} else 0
    valued = [cells for cells in rows if any(map(is_value, cells))]
    is_named = titles.agent_title([cell.text for cell in layout.header]) == layout.agent
    named_lines = is_named and len({cell.line for cell in layout.header}) == 1
    return len(rows if named_lines else valued) if layout.titled and layout.body else 0


def _ticks_a_row(grid: Grid, naming: Naming) -> bool:
    lines = [line.cells for line in (grid.header, *grid.body)]
    names = [*grid.header.cells, *(cell for cells in lines for cell in cells[:1])]
    return any(map(naming.column, names)) and any(words.tick(c) for cells in lines for c in cells)


def _check(grid: Grid, layout: _Layout, path: Path, naming: Naming) -> None:
    width = len(grid.header.cells)
    for line in grid.body:
        if any(line.cells[width:]):
            cause = f"{len(line.cells)} cells, but the header has {width}"
            raise InputError(f"{path}:{line.number}: {cause}")
    seen = set()
    for title, cells in layout.others():
        where, key = f"{path}:{title.line}", column_key(title.text)
        if naming.column(title.text) or titles.part_of_setup(title.text):
            if key in seen and any(cells):
                raise InputError(f"{where}: the column {title.text!r} is given twice")
            seen |= {key} if any(cells) else set()
        elif key not in naming.columns:
            words.known_name(title.text, (*words.ROW_NAMES, "version", "surface"), where, 0.88)


def _sheet(layout: _Layout, line: list[_Cell], path: Path, naming: Naming) -> ClaimSheet | None:
    """Subheadings, totals and empty lines have none."""
    name, number = line[layout.agent]
    if words.folded(name) in ("total", "sum"):
        return None
    try:
        agents = naming.agents_called(name)
    except InputError as error:
        raise InputError(f"{path}:{number}: {error}") from None
    said: list[Claim | Unread | None] = []
    setup: dict[str, str] = {}
    for at, ((title, _), (text, row_line)) in enumerate(zip(layout.header, line, strict=True)):
        if at == layout.agent or words.is_blank(text) or _is_remark(title, text, naming):
            continue
        part = titles.part_of_setup(title)
        if part and (part != "protocol" or text.lower() in SURFACES):
            setup[part] = text
        else:
            places = f"{path.name}:{row_line}", f"{path}:{row_line}"
            said.append(read_cell(title, text, naming, *places, strict=bool(agents)))
    claims = tuple(each for each in said if isinstance(each, Claim))
    unread = tuple(each for each in said if isinstance(each, Unread))
    if words.is_blank(name):
        if claims:
            raise InputError(f"{path}:{number}: the line names no agent")
        return None
    if not (claims or unread):
        return None
    selector = _with_setup(agents[0] if agents else stranger(name), setup, f"{path}:{number}")
    version, version_range = words.pin(selector.version)
    shared = tuple(agent.name for agent in agents) if len(agents) > 1 else ()
    return ClaimSheet(
        name.lower() if shared else selector.name,
        f"{path.name}:{number}",
        claims,
        selector.surface or ("acp" if shared else usual_surface(selector.name)),
        version,
        version_range=version_range,
        profile=selector.profile,
        unread=unread,
        could_be=shared,
    )


def _is_remark(title: str, text: str, naming: Naming) -> bool:
    """A tick is a claim under any title, such as CLI."""
    if naming.column(title) or (words.tick(text) is not None and not text.isdecimal()):
        return False
    return titles.is_remark(title) or titles.agent_title([title]) is not None


def _with_setup(selector: Selector, setup: dict[str, str], where: str) -> Selector:
    surface = (setup.get("surface") or setup.get("protocol") or selector.surface or "").lower()
    if surface and surface not in SURFACES:
        raise InputError(f"{where}: unknown surface {surface!r}. {suggestion(surface, SURFACES)}")
    least = setup.get("least version", "").strip(">=≥v+ ")
    return replace(
        selector,
        surface=surface or None,
        version=setup.get("version") or selector.version or (f">={least}" if least else None),
        profile=setup.get("profile", "").lower() or selector.profile,
    )
