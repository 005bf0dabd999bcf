"""Claims in tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from capdrill.claims import titles, words
from capdrill.claims.cells import read_cell
from capdrill.claims.grids import Grid, grids_in
from capdrill.claims.layouts import NOBODY, Cell, Layout, layout_of
from capdrill.claims.naming import Naming, column_key, stranger, usual_surface
from capdrill.claims.records import Claim, ClaimSheet, Unread
from capdrill.claims.surface_names import surface_called
from capdrill.core.errors import InputError
from capdrill.core.names import Selector


def table_sheets(text: str, path: Path, naming: Naming | None = None) -> list[ClaimSheet]:
    naming, sheets = naming or Naming(), list[ClaimSheet]()
    for grid in grids_in(text, path, naming):
        if layout := layout_of(grid, naming):
            _check(grid, layout, path, naming)
            sheets += filter(None, (_sheet(layout, line, path, naming) for line in layout.body))
    return sheets


def _check(grid: Grid, layout: Layout, path: Path, naming: Naming) -> None:
    width = len(grid.header.cells)
    for line in grid.body:
        if any(line.cells[width:]):
            cause = f"{len(line.cells)} cells, but the header has {width}"
            raise InputError(f"{path}:{line.number}: {cause}")
    seen = set()
    for title, cells in layout.others():
        where, key = f"{path}:{title.line}", column_key(title.text)
        if naming.firm_column(title.text) or titles.part_of_setup(title.text):
            if key in seen and any(cells):
                raise InputError(f"{where}: the column {title.text!r} is given twice")
            seen |= {key} if any(cells) else set()
        elif key not in naming.columns and not naming.column(title.text):
            words.known_name(title.text, (*words.FIRM_NAMES, "version", "surface"), where, 0.88)


def _sheet(layout: Layout, line: list[Cell], path: Path, naming: Naming) -> ClaimSheet | None:
    """Subheadings, totals and empty lines have none."""
    name, number = line[layout.agent]
    if words.folded(name) in ("total", "sum"):
        return None
    try:
        agents = naming.agents_called(name)
    except InputError as error:
        raise InputError(f"{path}:{number}: {error}") from None
    said: list[Claim | Unread] = []
    setup: dict[str, str] = {}
    for title, (text, row_line) in layout.said_in(line, naming):
        if words.is_blank(text) or _is_remark(title, text, naming):
            continue
        if part := titles.part_of_setup(title, text, naming.surfaces):
            setup[part] = text
        else:
            places = f"{path.name}:{row_line}", f"{path}:{row_line}"
            said += read_cell(title, text, naming, *places, strict=bool(agents))
    claims = tuple(each for each in said if isinstance(each, Claim))
    unread = tuple(each for each in said if isinstance(each, Unread))
    if words.is_blank(name):
        if claims or any(each.rows and len(each.text.split()) == 1 for each in unread):
            raise InputError(f"{path}:{number}: the line names no agent")
        return None
    if not (claims or unread):
        return None
    if not (claims or any(each.rows for each in unread)):
        setup.clear()  # it decides nothing, so it may be in any words
    if name == NOBODY:
        return ClaimSheet("", f"{path.name}:{number}", claims, unread=unread)
    selector = agents[0] if agents else stranger(name, naming.surfaces)
    selector = _with_setup(selector, setup, naming.surfaces, f"{path}:{number}")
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
    if naming.column(title) or words.is_ticked(text):
        return False
    return titles.is_remark(title) or titles.agent_title([title]) is not None


def _with_setup(
    selector: Selector, setup: dict[str, str], surfaces: Sequence[str], where: str
) -> Selector:
    written = setup.get("surface") or selector.surface
    try:
        surface = written and surface_called(written, selector.name, surfaces)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    least = setup.get("least version", "").strip(">=≥v+ ")
    return replace(
        selector,
        surface=surface or None,
        version=setup.get("version") or selector.version or (f">={least}" if least else None),
        profile=setup.get("profile", "").lower() or selector.profile,
    )
