"""How a defect gets into the honest agent, or into the honest relay.

A defect is a file in fakes/defects/ or fakes/gateways/ with subclasses of the honest classes. They
override public methods, and call `super()` for the honest behaviour, so any can be on together.

A test may switch a defect while the process runs. So an object takes on a defect's class when a
method is next called, and never sheds it: an override whose defect is off passes the call on.
"""

import threading
from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

_PACKAGE = Path(__file__).parents[2]
# As core.places has it, which an installed fake cannot import.
_DATA = _PACKAGE.parents[1] if _PACKAGE.parent.name == "src" else _PACKAGE / "_data"
FOLDER = _DATA / "fakes" / "defects"
GATEWAY_FOLDER = FOLDER.with_name("gateways")

# No two threads may load a defect, or mix it in. Reentrant, since a signal handler calls methods.
_mixing = threading.RLock()


class Switchboard:
    """Which defects are on: those of the personality, then those that a file names just now."""

    def __init__(self) -> None:
        self.folder = FOLDER
        self.always: Sequence[str] = ()
        self.file: Path | None = None
        self.known: Collection[str] = ()

    def written(self) -> list[str]:
        try:
            return self.file.read_text("utf-8-sig", errors="replace").split() if self.file else []
        except FileNotFoundError:
            return []

    def on(self) -> list[str]:
        names = [*self.always, *(name for name in self.written() if name in self.known)]
        with _mixing:
            return [each for name in names for each in (*load(name, self.folder).includes, name)]


SWITCHES = Switchboard()


def is_on(name: str) -> bool:
    """A defect that waits can ask this, to stop when it is switched off."""
    return name in SWITCHES.on()


class Overridable:
    """A class of the honest agent whose public methods a defect may override."""

    if not TYPE_CHECKING:  # or mypy would accept any attribute

        def __getattribute__(self, name: str) -> Any:
            if _is_public_method(type(self), name):
                _mix_in_defects(self)
            return super().__getattribute__(name)


def _mix_in_defects(part: object) -> None:
    with _mixing:
        for defect in SWITCHES.on():
            for faulty in load(defect, SWITCHES.folder).classes:
                if isinstance(part, faulty.__bases__) and not isinstance(part, faulty):
                    part.__class__ = type(faulty.__name__, (faulty, type(part)), {})


class LoadedDefect(NamedTuple):
    classes: list[type]
    # The other defects that it switches on.
    includes: Sequence[str]


@cache
def load(name: str, folder: Path) -> LoadedDefect:
    """Run a defect's file. Raises TypeError if it has a method that overrides nothing."""
    path = folder / f"{name.replace('-', '_')}.py"
    module: dict[str, Any] = {"__name__": name}
    exec(compile(path.read_bytes(), path, "exec"), module)
    classes = [it for it in module.values() if isinstance(it, type) and it.__module__ == name]
    for faulty in classes:
        [honest] = faulty.__bases__
        for method in [each for each in vars(faulty) if _is_public_method(faulty, each)]:
            if not (issubclass(honest, Overridable) and _is_public_method(honest, method)):
                raise TypeError(f"{path}: {honest.__name__} has no {method}() to override")
            setattr(faulty, method, _while_on(name, faulty, method))
    return LoadedDefect(classes, module.get("INCLUDES", ()))


def _while_on(defect: str, faulty: Any, method: str) -> Callable[..., object]:
    override = getattr(faulty, method)

    def switched(self: object, *arguments: object, **keywords: object) -> object:
        if is_on(defect):
            return override(self, *arguments, **keywords)
        return getattr(super(faulty, self), method)(*arguments, **keywords)

    return switched


def _is_public_method(owner: type, name: str) -> bool:
    return not name.startswith("_") and isinstance(getattr(owner, name, None), FunctionType)
