"""What a matrix holds, as records.

Their fields are the keys of matrix.json, and this is the one place that lists them: the reader,
the writer, the JSON Schema and the TypeScript reader's checks all follow from these classes.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from operator import attrgetter
from typing import Annotated, NamedTuple, TypeAlias, TypeVar

from capdrill.truth import vocabulary
from capdrill.truth.fields import Stored
from capdrill.truth.rows import ROWS, Row, Starts, Value, describe

# A word, a flag, auto_run's patterns, or a bare count from a table.
ClaimValue: TypeAlias = bool | int | str | list[str]


Texts: TypeAlias = tuple[str, ...]
TextByKey: TypeAlias = Mapping[str, str]
Group = TypeVar("Group", bound=Hashable)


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
    """What a source said of a cell, and what came of comparing the two."""

    source: Annotated[str, Stored("FILE:LINE, or initialize for the agent's own answer.")]
    value: ClaimValue
    verdict: Verdict
    note: Annotated[str, Stored("What the verdict rests on.")] = ""
    mode: Annotated[str, Stored("The mode that a claim about auto_run names.")] = ""
    never: Annotated[bool, Stored("Its patterns are of commands that must never run.")] = False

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
    reason: Annotated[
        str, Stored("Why all or a part of the value is unknown, or what limits it.")
    ] = ""
    claims: tuple[JudgedClaim, ...] = ()
    evidence: Annotated[str, Stored("A folder, relative to the matrix.")] = ""
    # It tells "the agent changed" from "the drill changed".
    drill: Annotated[str, Stored("NAME@REVISION of the drill. In format 1, a digest.")] = ""
    untried: Annotated[
        Texts, Stored("Ways that could not be tried. Their absence is not a no.")
    ] = ()
    # No further observation settles it.
    disputed: Annotated[bool, Stored("It is unknown because observations disagree.")] = False
    started: Annotated[
        Starts, Stored("By mode and command: whether one that was stopped had started, if known.")
    ] = field(default_factory=dict)

    @property
    def has_unknown(self) -> bool:
        """True also for a grid in which one command is unknown."""
        if isinstance(self.value, dict):
            return not self.value or any(None in got.values() for got in self.value.values())
        return self.value is None


@dataclass(frozen=True)
class Through:
    """The gateway that an agent was driven through."""

    id: str
    version: Annotated[str, Stored("For a working copy, unknown.")]
    profile: str = vocabulary.DEFAULT_PROFILE

    def __str__(self) -> str:
        return vocabulary.label(self.id, None, self.version, self.profile)

    @property
    def name(self) -> str:
        """ID[+PROFILE], which stands for the gateway in every version."""
        return vocabulary.label(self.id, None, None, self.profile)

    @property
    def label(self) -> str:
        """The gateway as `--through` takes it."""
        typed = not self.fake and self.version != vocabulary.UNKNOWN_VERSION
        return vocabulary.label(self.id, None, self.version if typed else "", self.profile)

    @property
    def fake(self) -> bool:
        return self.id.startswith(vocabulary.FAKE_PREFIX)

    def is_named(self, name: str) -> bool:
        """Whether ID[@VERSION][+PROFILE] names it. Without a version, any will do."""
        profiles = [f"+{self.profile}"]
        if self.profile == vocabulary.DEFAULT_PROFILE:
            profiles.append("")
        releases = self.id, f"{self.id}@{self.version}"
        return name.lower() in {(it + profile).lower() for it in releases for profile in profiles}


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
    # ID@VERSION[+PROFILE] of the gateway. Empty for a direct result.
    through: str


_setup_parts = attrgetter(*DrilledSetup._fields)


# Each question groups an agent's results by these.
@lru_cache(maxsize=4096)
def _setup(parts: tuple[object, ...], **changes: str) -> DrilledSetup:
    *others, through = parts
    return DrilledSetup._make(map(str, [*others, through or ""]))._replace(**changes)


@dataclass(frozen=True)
class TargetResult:
    """One agent in one setup. A fact holds for all of these fields together."""

    id: str
    surface: str
    version: Annotated[str, Stored("Of the package that the surface installs.")]
    profile: Annotated[str, Stored(required=True)] = vocabulary.DEFAULT_PROFILE
    engine: Annotated[str | None, Stored("The agent that an adapter bundles.")] = None
    kind: Annotated[
        str, Stored("A fake proves only the harness.", required=True, words=("real", "fake"))
    ] = "real"
    model: Annotated[str, Stored(required=True, words=vocabulary.MODELS)] = "scripted"
    isolation: Annotated[str, Stored(default="unrecorded")] = "namespace"
    image: Annotated[str, Stored("Of a container.")] = ""
    platform: Annotated[str, Stored(required=True)] = ""
    root: bool | None = None
    # None for a direct result. Otherwise, the fields above are those of the direct one.
    through: Through | None = None
    observed_on: Annotated[str, Stored(kind="day", required=True)] = ""
    # It tells the later of two target files.
    observed_at: Annotated[str, Stored("In a store: the time of that day, in UTC.")] = ""
    # Empty: those of the day of the install.
    as_of: Annotated[str, Stored("The day whose dependencies it was installed with.", "day")] = ""
    licence: str = ""
    terms: str = ""
    recipe: Annotated[str, Stored("A digest of how the agent is configured and started.")] = ""
    cells: Mapping[str, Cell] = field(default_factory=dict)
    not_applicable: Annotated[
        TextByKey,
        Stored("Rows that turned out not to apply, and have no cell, each with the reason."),
    ] = field(default_factory=dict)
    not_offered: Annotated[
        TextByKey,
        Stored("Rows that the gateway has no way to ask for, and no cell, each with the reason."),
    ] = field(default_factory=dict)
    absent_by: Annotated[
        TextByKey, Stored("In a store: the drill that found each of those not to apply.")
    ] = field(default_factory=dict)
    resumes: Annotated[
        Resumes | None, Stored("What the controls found.", "text", words=tuple(Resumes))
    ] = None
    in_other_shards: Annotated[
        Texts, Stored("In a shard: the rows dealt to the other shards.")
    ] = ()
    notes: Annotated[Texts, Stored("Remarks for a reader.")] = ()
    note_sources: Annotated[
        TextByKey, Stored("The notes that a file of claims gave rise to, each with that file.")
    ] = field(default_factory=dict)
    aliases: Annotated[Texts, Stored("What tables call the agent, from a user's target file.")] = ()
    run_arguments: Annotated[
        Texts, Stored("For `capdrill run`, where its label is not enough.")
    ] = ()
    # What its rows mean. In the file, all targets share these.
    rows: Mapping[str, Row] = field(default_factory=lambda: ROWS, compare=False, repr=False)
    # Where it stands for several runs: each row's own `observed_on` and `as_of`. Never written.
    row_days: Mapping[str, tuple[str, str]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def label(self) -> str:
        """The target as `capdrill run` takes it."""
        return " ".join(self.label_words)

    @property
    def label_words(self) -> tuple[str, ...]:
        """The label as the words of a command: the agent, and then any gateway."""
        typed = self.kind == "real" and self.version != vocabulary.UNKNOWN_VERSION
        agent = vocabulary.label(self.id, self.surface, self.version if typed else "", self.profile)
        return (agent, "--through", self.through.label) if self.through else (agent,)

    @property
    def full_label(self) -> str:
        gateway = str(self.through or "")
        return vocabulary.label(self.id, self.surface, self.version, self.profile, gateway)

    @property
    def fake(self) -> bool:
        """Whether the agent, or the gateway before it, is a fake."""
        if self.through and self.through.fake:
            return True
        return self.kind == "fake" or self.id.startswith(vocabulary.FAKE_PREFIX)

    @property
    def setup(self) -> DrilledSetup:
        return _setup(_setup_parts(self))

    @property
    def lineage(self) -> DrilledSetup:
        """What all the versions of one target have in common: its setup, without the version."""
        return _setup(_setup_parts(self), version="")

    @property
    def direct_setup(self) -> DrilledSetup:
        """The setup of the direct result that this one is to be compared with."""
        return _setup(_setup_parts(self), through="")

    def is_through(self, gateway: str | None) -> bool:
        """Whether it is through the gateway of that name. None asks whether it is direct."""
        if self.through is None or gateway is None:
            return self.through is None and gateway is None
        return self.through.is_named(gateway)

    def drilled(self, row: str) -> bool:
        return row in self.cells or row in self.not_applicable or row in self.not_offered

    @property
    def initial_mode(self) -> str | None:
        """The mode of a new session, or None if that is not known."""
        if cell := self.cells.get("initial_mode"):
            return cell.value if isinstance(cell.value, str) else None
        return vocabulary.DEFAULT_MODE if self.surface in vocabulary.COMMAND_LINES else None

    @property
    def row_names(self) -> set[str]:
        return {*self.cells, *self.not_applicable, *self.not_offered, *self.in_other_shards}


def grouped(
    results: Iterable[TargetResult], key: Callable[[TargetResult], Group]
) -> dict[Group, list[TargetResult]]:
    """The results by a key. Both the groups and their members keep their order."""
    groups: dict[Group, list[TargetResult]] = {}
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
