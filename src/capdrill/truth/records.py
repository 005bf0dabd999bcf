"""What a matrix holds, as records. Their fields are the keys of matrix.json."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

from capdrill.truth import vocabulary
from capdrill.truth.rows import ROWS, Row, Starts, Value, describe

# A word, a flag, auto_run's patterns, or a bare count from a table.
ClaimValue: TypeAlias = bool | int | str | list[str]


Key = TypeVar("Key", bound=Hashable)


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    OVERCLAIMED = "overclaimed"
    UNDERCLAIMED = "underclaimed"
    UNKNOWN = "unknown"


class Resumes(StrEnum):
    """What the drills' controls found, where a session did not simply come back."""

    NEVER = "never"
    AT_TIMES = "at_times"


@dataclass(frozen=True)
class JudgedClaim:
    source: str
    value: ClaimValue
    verdict: Verdict
    note: str = ""
    # Of auto_run: the mode that it names, and whether its patterns are of what must never run.
    mode: str = ""
    never: bool = False

    @property
    def said(self) -> ClaimValue:
        """The value, with what narrows it."""
        scope = ["never"] if self.never else []
        if self.mode:
            scope.append(f"in mode {self.mode}")
        patterns = self.value if isinstance(self.value, list) else []
        return f"{', '.join(scope)}: {describe(patterns)}" if scope else self.value


@dataclass(frozen=True)
class Cell:
    """A value, or None and the reason why it is unknown."""

    value: Value | None
    reason: str = ""
    claims: tuple[JudgedClaim, ...] = ()
    # A folder, relative to the matrix.
    evidence: str = ""
    # The drill and its revision, which tell "the agent changed" from "the drill changed".
    drill: str = ""
    untried: tuple[str, ...] = ()
    # It is unknown because observations contradict each other, so no further one settles it.
    disputed: bool = False
    started: Starts = field(default_factory=dict)

    @property
    def has_unknown(self) -> bool:
        """True also for a grid in which one command is unknown."""
        if isinstance(self.value, dict):
            return not self.value or any(None in got.values() for got in self.value.values())
        return self.value is None


class DrilledSetup(NamedTuple):
    """What makes two results different targets. Each part is the result's field of that name.

    An engine is no part of it, since one version of an adapter can be installed with several.
    """

    id: str
    surface: str
    version: str
    profile: str
    platform: str
    kind: str
    model: str
    # As text, so that setups sort even where it was not recorded.
    root: str


_setup_parts = attrgetter(*DrilledSetup._fields)


@dataclass(frozen=True)
class TargetResult:
    """One agent in one setup. A fact holds for all of these fields together."""

    id: str
    surface: str
    version: str
    profile: str = vocabulary.DEFAULT_PROFILE
    engine: str | None = None
    kind: str = "real"
    model: str = "scripted"
    isolation: str = "namespace"
    image: str = ""
    platform: str = ""
    root: bool | None = None
    observed_on: str = ""
    # In a store: the time of that day in UTC, which tells the later of two target files.
    observed_at: str = ""
    # The day whose dependencies it was installed with. Empty: those of the day of the install.
    as_of: str = ""
    licence: str = ""
    terms: str = ""
    # A digest of how the target file configures and starts the agent, without its version.
    recipe: str = ""
    cells: Mapping[str, Cell] = field(default_factory=dict)
    # Rows that turned out not to apply, each with the reason. They have no cell.
    not_applicable: Mapping[str, str] = field(default_factory=dict)
    # In a store: the drill that found each of them not to apply.
    absent_by: Mapping[str, str] = field(default_factory=dict)
    resumes: Resumes | None = None
    # In a shard: the rows that were dealt to the other shards.
    in_other_shards: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # Those of the notes that a file of claims gave rise to, each with that file.
    note_sources: Mapping[str, str] = field(default_factory=dict)
    # From a user's own target file, which the gate does not see.
    aliases: tuple[str, ...] = ()
    # The arguments of `capdrill run` that drill it again, where its label is not enough.
    run_arguments: tuple[str, ...] = ()
    # What its rows mean. In the file, all targets share these.
    rows: Mapping[str, Row] = field(default_factory=lambda: ROWS, compare=False, repr=False)
    # Where it stands for several runs: each row's own `observed_on` and `as_of`. Never written.
    row_days: Mapping[str, tuple[str, str]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def label(self) -> str:
        """The target as `capdrill run` takes it."""
        typed = self.kind == "real" and self.version != vocabulary.UNKNOWN_VERSION
        return vocabulary.label(self.id, self.surface, self.version if typed else "", self.profile)

    @property
    def full_label(self) -> str:
        return vocabulary.label(self.id, self.surface, self.version, self.profile)

    @property
    def fake(self) -> bool:
        return self.kind == "fake" or self.id.startswith(vocabulary.FAKE_PREFIX)

    @property
    def setup(self) -> Any:  # MOVED: DrilledSetup
        return DrilledSetup._make(map(str, _setup_parts(self)))

    @property
    def lineage(self) -> tuple[str, ...]:
        """What all the versions of one target have in common."""
        return self.setup[:2] + self.setup[3:]

    def drilled(self, row: str) -> bool:
        return row in self.cells or row in self.not_applicable

    def dated_for(self, row: str) -> "TargetResult":
        days = self.row_days.get(row)
        return replace(self, observed_on=days[0], as_of=days[1]) if days else self

    @property
    def initial_mode(self) -> str | None:
        """The mode of a new session, or None if that is not known."""
        if cell := self.cells.get("initial_mode"):
            return cell.value if isinstance(cell.value, str) else None
        return vocabulary.DEFAULT_MODE if self.surface in vocabulary.COMMAND_LINES else None

    @property
    def row_names(self) -> set[str]:
        return {*self.cells, *self.not_applicable, *self.in_other_shards}

    def outdated(self, today: date, max_age_days: int) -> str:
        """Why it is too old or too new to rely on, if it is."""
        age = (today - date.fromisoformat(self.observed_on)).days
        if age < -1:  # one day ahead is another time zone
            return "which is in the future"
        return f"which is stale after {max_age_days} days" if age > max_age_days else ""


def grouped(
    results: Iterable[TargetResult], key: Callable[[TargetResult], Key]
) -> dict[Key, list[TargetResult]]:
    """The results by a key. Both the groups and their members keep their order."""
    groups: dict[Key, list[TargetResult]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return groups


def rows_in(targets: Iterable[TargetResult]) -> dict[str, Row]:
    """The table's rows, and after them those that only these results know."""
    rows = dict(ROWS)
    used = {
        (name, name not in target.cells or target.cells[name].value is None, target.rows[name])
        for target in targets
        for name in target.row_names
    }
    # If two descriptions differ in shape, one that has a value to show for it counts.
    for *_, row in sorted(used, key=lambda each: (*each[:2], repr(each))):
        known = rows.setdefault(row.name, row)
        rows[row.name] = known.joined(row) if known.shape is row.shape else known
    return rows


def surfaces_in(targets: Iterable[TargetResult]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*vocabulary.SURFACES, *sorted(each.surface for each in targets)]))
