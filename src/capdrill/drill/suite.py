"""The drills that capdrill ships and those in the user's folders, read without starting pytest."""

import contextlib
import inspect
import os
import re
import runpy
import sys
import traceback
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.text import read_bytes
from capdrill.core.places import CONFORMANCE, DRILLS
from capdrill.core.untrusted import one_line
from capdrill.drill.declaration import Drill, drill_of
from capdrill.surfaces.kit import Can
from capdrill.truth.rows import ROWS, Row


@dataclass(frozen=True)
class Suite:
    drills: tuple[Drill, ...]
    # The files of the modules that the user's drills import.
    imported: tuple[Path, ...] = ()

    def __getitem__(self, name: str) -> Drill:
        return next(drill for drill in self.drills if drill.name == name)

    @cached_property
    def rows(self) -> dict[str, Row]:
        declared = {name: row for drill in self.drills for name, row in drill.rows.items()}
        return ROWS | dict(sorted(declared.items()))

    def obstacle(self, row: str, features: Collection[Can], live: bool) -> str:
        """Why a target with these features cannot have a row, if it cannot."""
        drills = [drill for drill in self.drills if row in drill.rows]
        drills.sort(key=lambda drill: bool(drill.live_turns) != live)
        return drills[0].obstacle(row, features, live) if drills else "it has no drill"


@cache
def load_suite(*folders: str) -> Suite:
    """A folder may also be a single file."""
    shipped = (CONFORMANCE, DRILLS, DRILLS / "live")
    files = sorted(file for folder in shipped for file in folder.glob("test_*.py"))
    drills = [drill for file in files for drill in _drills_in(file, file.stem)]
    before = set(sys.modules)
    for folder in map(Path, folders):
        own = [drill for file in _own_files(folder) for drill in _own_drills_in(file)]
        if not own:
            raise InputError(f"{folder}: no drills. A drill is a test marked with @observes.")
        for drill in own:
            drills += [] if drill in drills else [drill]
    _require_one_drill_a_row(drills)
    _require_one_module_a_name(sys.modules.keys() - before, drills)
    modules = (getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - before)
    return Suite(tuple(drills), tuple(sorted(Path(file) for file in modules if file)))


def files_under(folder: Path) -> Iterator[Path]:
    """Without hidden files, caches, environments and capdrill's own results."""
    yield from [folder] if folder.is_file() else []
    seen: set[Path] = set()
    for place, folders, names in os.walk(folder, followlinks=True):
        skipped = "pyvenv.cfg" in names or {"matrix.json", "run.json"} <= {*names}
        if (skipped and seen) or Path(place).resolve() in seen:
            folders.clear()
            continue
        seen.add(Path(place).resolve())
        folders[:] = sorted(filter(_is_shown, folders))
        yield from (Path(place, name) for name in sorted(filter(_is_shown, names)))


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name not in ("__pycache__", "node_modules")


def _own_files(folder: Path) -> list[Path]:
    """Whatever their names. The user's other tests are not even imported."""
    if not folder.exists():
        raise InputError(f"--drills {folder}: there is no such folder")
    files = (file.resolve() for file in files_under(folder) if file.suffix == ".py")
    return [file for file in files if _may_hold_drills(read_bytes(file).replace(b"\0", b""))]


def _may_hold_drills(source: bytes) -> bool:
    """A drill may also be imported from elsewhere, by its name."""
    return bool(re.search(rb"observes|capdrill\.drill|import\s+(\([^)]*|.*)\btest_", source))


def _import_root(file: Path) -> Path:
    """As under pytest: its folder, or the one above its package."""
    return next(up for up in file.parents if not (up / "__init__.py").is_file())


def _own_drills_in(file: Path) -> list[Drill]:
    root = _import_root(file)
    if str(root) not in sys.path:
        sys.path.append(str(root))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return _drills_in(file, ".".join(file.with_suffix("").relative_to(root).parts))
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # pytest's skip is no Exception
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        cause = one_line(f"{type(error).__name__}: {error}", 400)
        raise InputError(f"{file}:{line or 1}: the drills cannot be loaded: {cause}") from None


def _drills_in(file: Path, module: str) -> list[Drill]:
    drills = []
    for name, member in runpy.run_path(str(file), run_name=module).items():
        if drill := drill_of(member):
            drills.append(drill)
        elif not (inspect.isfunction(member) and name.startswith("test")):
            continue
        elif "rig" in inspect.signature(member).parameters:
            line = member.__code__.co_firstlineno
            raise InputError(f"{file}:{line}: {name} takes the rig, and has no @observes")
    return drills


def _require_one_drill_a_row(drills: Sequence[Drill]) -> None:
    first: dict[object, Drill] = {}
    for drill in drills:
        if first.setdefault(drill.name, drill) is not drill and drill.built_in:
            raise InputError(f"{drill.file}: {first[drill.name].file} has a drill of that name too")
        for name, row in drill.rows.items():
            other = first.setdefault((name, bool(drill.live_turns) and drill.built_in), drill)
            if (other is not drill and other.built_in) or ROWS.get(name, row) != row:
                advice = f"Give yours a name of its own, such as acme.{name}"
                raise InputError(f"{drill.file}: {name} is a built-in row. {advice}.")
            if other is not drill:
                raise InputError(f"{drill.file}: the row {name} has a drill in {other.file} too")


def _require_one_module_a_name(modules: Collection[str], drills: Sequence[Drill]) -> None:
    """Python would give the drills of both folders whichever it had met first."""
    roots = sorted({_import_root(drill.file) for drill in drills if not drill.built_in})
    for name in sorted({module.partition(".")[0] for module in modules}):
        files = (root / path for root in roots for path in (f"{name}.py", f"{name}/__init__.py"))
        if len(found := [str(file) for file in files if file.is_file()]) > 1:
            raise InputError(f"{' and '.join(found)} are both imported as {name}: rename one")
