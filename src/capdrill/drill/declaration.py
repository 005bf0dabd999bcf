"""The mark that makes a pytest function a drill, and says what it needs."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

from capdrill.core.errors import suggestion
from capdrill.core.places import CONFORMANCE, DRILLS
from capdrill.surfaces.kit import Can
from capdrill.truth.rows import ROWS, Row

Function = TypeVar("Function", bound=Callable[..., None])
Needs: TypeAlias = Can | Collection[Can]


@dataclass(frozen=True)
class Drill:
    """All that is known of a drill without running it. `observes` explains the fields."""

    name: str
    story: str
    rows: Mapping[str, Row]
    # By row: without these, a target does not have the row.
    needs: Mapping[str, frozenset[Can]]
    revision: int
    cost: int
    breaks: bool
    repeats_errors: bool
    target_keys: tuple[str, ...]
    live_turns: int
    file: Path
    built_in: bool
    function: str

    def uses(self, feature: Can) -> bool:
        return any(feature in needs for needs in self.needs.values())

    @property
    def turns_stand_alone(self) -> bool:
        """A shipped drill that needs a conversation to go on says so. A user's need not."""
        return self.built_in and not (self.uses(Can.RESUME) or self.uses(Can.FORK))

    def obstacle(self, row: str, features: Collection[Can], live: bool) -> str:
        """Why it cannot observe this row with these features, if it cannot."""
        if bool(self.live_turns) != live:
            return "its drill needs --live" if self.live_turns else "its drill is not for --live"
        lacking = [can.value for can in Can if can in self.needs[row] and can not in features]
        return f"there is no means to {', or to '.join(lacking)}" if lacking else ""


def observes(
    *rows: Row | str,
    needs: Needs = (),
    row_needs: Mapping[str, Needs] | None = None,
    revision: int = 1,
    cost: int = 1,
    breaks: bool = False,
    live_turns: int = 0,
    repeats_errors: bool = False,
    target_keys: Collection[str] = (),
) -> Callable[[Function], Function]:
    """Marks a test as the drill of some rows: its own, or shipped ones by their names.

    `needs` holds for all of them, and `row_needs` adds to it for some. `revision` rises when the
    same agent could get another value. `cost` is roughly the number of agent starts. With `breaks`,
    the evidence gets a restore packet. `live_turns` caps the prompts of a drill for a real model.
    A drill with `repeats_errors` provokes errors and sees each twice itself, so it runs only once.
    `target_keys` are the keys of a target file that only this drill uses. No recipe covers them, so
    a change to one makes it another drill.
    """
    own, more = {row.name: row for row in map(_row, rows)}, row_needs or {}
    if not own or more.keys() - own.keys():
        raise ValueError("@observes needs at least one row, and all that `row_needs` names")
    if not all(type(number) is int and number > 0 for number in (revision, cost)):
        raise ValueError("`revision` and `cost` are whole numbers from 1")
    by_row = {name: _features(needs) | _features(more.get(name, ())) for name in own}

    def mark(function: Function) -> Function:
        _require_plain_test(function)
        file = Path(inspect.getfile(inspect.unwrap(function))).resolve()
        built_in = any(file.is_relative_to(folder.resolve()) for folder in (CONFORMANCE, DRILLS))
        name = function.__name__.removeprefix("test_").replace("_", "-")
        vars(function)["capdrill_drill"] = Drill(
            # A row has one drill, so its name cannot collide, as a function's could.
            name=name if built_in else f"own-{next(iter(own))}",
            story=" ".join((inspect.getdoc(function) or "").split()),
            rows=own,
            needs=by_row,
            revision=revision,
            cost=cost,
            breaks=breaks,
            repeats_errors=repeats_errors,
            target_keys=tuple(target_keys),
            live_turns=live_turns,
            file=file,
            built_in=built_in,
            function=function.__name__,
        )
        return function

    return mark


def drill_of(function: object) -> Drill | None:
    drill = getattr(function, "capdrill_drill", None) if inspect.isfunction(function) else None
    return drill if isinstance(drill, Drill) else None


def _row(row: Row | str) -> Row:
    if isinstance(row, Row):
        return row
    if not isinstance(row, str):
        raise TypeError('@observes takes rows, such as flag("acme.notes", "A question?")')
    if row not in ROWS:
        raise ValueError(f"unknown row {row!r}: declare it with flag(). {suggestion(row, ROWS)}")
    return ROWS[row]


def _features(needs: Needs) -> frozenset[Can]:
    found = frozenset([needs] if isinstance(needs, Can | str) else needs)
    if not all(isinstance(each, Can) for each in found):
        raise TypeError(f"`needs` takes members of Can, such as Can.RESUME, not {needs!r}")
    return found


def _require_plain_test(function: Callable[..., None]) -> None:
    """pytest would pass over any other kind, or never run its body."""
    faults = {
        "its name must start with test_": not function.__name__.startswith("test"),
        "it must stand at the top level of its file": "." in function.__qualname__,
        "it must take `rig`": "rig" not in inspect.signature(function).parameters,
        "it cannot be async": inspect.iscoroutinefunction(function),
        "it cannot yield": inspect.isgeneratorfunction(function),
        "it has two @observes; give one all the rows": drill_of(function),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise TypeError(f"{function.__name__} cannot be a drill: {fault}")
