"""The mark that makes a pytest function a drill."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from capdrill.core.rows import row_named
from capdrill.system.fingerprint import digest, of_code

# The packages that act for a drill and read its value, and so are part of what it means.
METHOD = ("core", "dialects", "judges", "drivers", "rig")

Function = TypeVar("Function", bound=Callable[..., None])


@dataclass(frozen=True)
class Drill:
    name: str
    story: str
    rows: tuple[str, ...]
    # Roughly how many agent starts it is worth. The longest drills run first.
    cost: int
    # It crosses a break, so its evidence gets a restore packet.
    breaks: bool
    file: Path
    digest: str
    # The most prompts that it sends to a real model. Zero for a drill of the scripted one.
    live_turns: int


def observes(
    *rows: str, cost: int = 1, breaks: bool = False, live_turns: int = 0
) -> Callable[[Function], Function]:
    def mark(function: Function) -> Function:
        file = Path(function.__code__.co_filename)
        vars(function)["drill"] = Drill(
            name=function.__name__.removeprefix("test_").replace("_", "-"),
            story=" ".join((inspect.getdoc(function) or "").split()),
            rows=tuple(row_named(row).name for row in rows),
            cost=cost,
            breaks=breaks,
            file=file,
            digest=digest(file.read_bytes(), of_code(*METHOD))[:12],
            live_turns=live_turns,
        )
        return function

    return mark


def drill_of(function: object) -> Drill | None:
    drill = getattr(function, "drill", None)
    return drill if isinstance(drill, Drill) else None
