"""Claims in tables. A fault in a table leaves its claims unread, and refuses no other."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from capdrill.claims import titles, words
from capdrill.claims.cells import read_cell, rows_of
from capdrill.claims.grids import grids_in
from capdrill.claims.layouts import NOBODY, Cell, Layout, layout_of
from capdrill.claims.naming import Naming, column_key, stranger, usual_surface
from capdrill.claims.records import Claim, ClaimSheet, Unread
from capdrill.claims.surface_names import surface_called
from capdrill.core.errors import InputError


def table_sheets(text: str, path: Path, naming: Naming | None = None) -> list[ClaimSheet]:
    naming, sheets = naming or Naming(), list[ClaimSheet]()
    for grid in grids_in(text, path, naming):
        if layout := layout_of(grid, naming):
            sheets += filter(None, (_sheet(layout, line, path, naming) for line in layout.body))
    return sheets


def _sheet(layout: Layout, line: list[Cell], path: Path, naming: Naming) -> ClaimSheet | None:
    """Subheadings, totals and empty lines have none."""
    name, number, _ = line[layout.agent]
    pairs = layout.said_in(line, naming)
    said = [each for title, cell in pairs for each in _read(title, cell, path, naming)]
    claims = tuple(each for each in said if isinstance(each, Claim))
    unread = tuple(each for each in said if isinstance(each, Unread))
    if not said or words.folded(name) in ("total", "sum"):
        return None
    sheet = ClaimSheet("", f"{path.name}:{number}", claims, unread=unread, called=name)
    if name == NOBODY:
        return sheet
    try:
        return _about(sheet, _setup(pairs, naming), naming)
    except InputError as error:
        return replace(sheet, fault=str(error))


def _read(title: str, cell: Cell, path: Path, naming: Naming) -> Sequence[Claim | Unread]:
    source = f"{path.name}:{cell.line}"
    if cell.fault and (rows := rows_of(title, naming)):
        return [Unread(title, cell.text, source, rows, cell.fault)]
    if titles.part_of_setup(title, cell.text, naming.surfaces) or _is_remark(title, cell, naming):
        return []
    return read_cell(title, cell.text, naming, source)


def _is_remark(title: str, cell: Cell, naming: Naming) -> bool:
    """A tick is a claim under any title, such as CLI."""
    if naming.column(title) or words.is_ticked(cell.text):
        return False
    return titles.is_remark(title) or titles.agent_title([title]) is not None


def _setup(pairs: Sequence[tuple[str, Cell]], naming: Naming) -> dict[str, str]:
    setup: dict[str, str] = {}
    for title, (text, _, fault) in pairs:
        if fault or words.is_blank(text):
            continue
        if part := titles.part_of_setup(title, text, naming.surfaces):
            if setup.setdefault(part, text) != text:
                raise InputError(f"the {part} is given twice")
        elif column_key(title) not in naming.columns:
            words.known_name(title, ("version", "surface", "profile"), "the header", 0.85)
    return setup


def _about(sheet: ClaimSheet, setup: dict[str, str], naming: Naming) -> ClaimSheet:
    """The sheet with the target that its line names."""
    name = sheet.called
    if words.is_blank(name):
        raise InputError("the line names no agent")
    agents = naming.agents_called(name)
    selector = agents[0] if agents else stranger(name, naming.surfaces)
    surface = setup.get("surface") or selector.surface
    surface = surface and surface_called(surface, selector.name, naming.surfaces)
    least = setup.get("least version", "").strip(">=≥v+ ")
    pinned = setup.get("version") or selector.version or (f">={least}" if least else None)
    version, version_range = words.pin(pinned)
    shared = tuple(agent.name for agent in agents) if len(agents) > 1 else ()
    return replace(
        sheet,
        agent=name.lower() if shared else selector.name,
        surface=surface or ("acp" if shared else usual_surface(selector.name)),
        version=version,
        version_range=version_range,
        profile=setup.get("profile", "").lower() or selector.profile,
        could_be=shared,
    )
