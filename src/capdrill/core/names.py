"""How targets and rows are named on a command line."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from capdrill.core.errors import InputError, suggestion
from capdrill.truth.records import TargetResult
from capdrill.truth.rows import Row
from capdrill.truth.vocabulary import agent_id, label

_SELECTOR = re.compile(
    r"(?P<name>[^/@+\s]+)(?:/(?P<surface>[^/@+]+))?(?:@(?P<version>[^/@+]+))?"
    r"(?:\+(?P<profile>[^/@+]+))?"
)


@dataclass(frozen=True)
class Selector:
    """NAME[/SURFACE][@VERSION][+PROFILE]. A part that was left out is None."""

    name: str
    surface: str | None = None
    version: str | None = None
    profile: str | None = None

    @classmethod
    def parse(cls, text: str, surfaces: Collection[str] | None = None) -> "Selector":
        match = _SELECTOR.fullmatch(text.strip())
        if not match:
            raise InputError(f"{text!r} is not a target: write NAME[/SURFACE][@VERSION][+PROFILE]")
        surface = match["surface"] and match["surface"].lower()
        if surface and surfaces is not None and surface not in surfaces:
            hint = suggestion(surface, surfaces)
            raise InputError(f"unknown surface {surface!r} in {text!r}. {hint}")
        profile = match["profile"] and match["profile"].lower()
        return cls(agent_id(match["name"]), surface, match["version"], profile)

    def matches(self, target: TargetResult) -> bool:
        return (
            self.name == target.id
            and self.surface in (None, target.surface)
            and self.version in (None, target.version)
            and self.profile in (None, target.profile)
        )

    def __str__(self) -> str:
        return label(self.name, self.surface, self.version, self.profile)


def row_named(name: str, rows: Mapping[str, Row]) -> Row:
    if row := rows.get(name) or rows.get(name.strip().lower()):
        return row
    raise InputError(f"unknown row {name!r}. {suggestion(name, rows)}")
