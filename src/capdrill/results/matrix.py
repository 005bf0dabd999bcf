"""The matrix as records. matrix_file reads and writes it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from capdrill.core.claims import JudgedClaim
from capdrill.core.errors import InputError, suggestion
from capdrill.core.names import DEFAULT_PROFILE, UNKNOWN_VERSION, Selector
from capdrill.core.rows import DEFAULT_MODE, Value

FULL_ISOLATION = ("namespace", "container")


@dataclass(frozen=True)
class Cell:
    """A value, or None and the reason why it is unknown."""

    value: Value | None
    reason: str = ""
    claims: tuple[JudgedClaim, ...] = ()
    # A folder, relative to the matrix.
    evidence: str = ""
    # A digest of the drill, which tells "the agent changed" from "the drill changed".
    drill: str = ""
    untried: tuple[str, ...] = ()
    # It is unknown because observations contradict each other, so no further one settles it.
    disputed: bool = False

    @property
    def has_unknown(self) -> bool:
        """True also for a grid in which one command is unknown."""
        if isinstance(self.value, dict):
            return not self.value or any(None in got.values() for got in self.value.values())
        return self.value is None


@dataclass(frozen=True)
class TargetResult:
    """One agent in one setup. A fact holds for all of these fields together."""

    id: str
    surface: str
    version: str
    profile: str = DEFAULT_PROFILE
    engine: str | None = None
    kind: str = "real"
    model: str = "scripted"
    isolation: str = "namespace"
    image: str = ""
    platform: str = ""
    root: bool | None = None
    observed_on: str = ""
    licence: str = ""
    terms: str = ""
    # A digest of how the target file configures and starts the agent, without its version.
    recipe: str = ""
    cells: Mapping[str, Cell] = field(default_factory=dict)
    # Rows that turned out not to apply, each with the reason. They have no cell.
    not_applicable: Mapping[str, str] = field(default_factory=dict)
    # In a shard: the rows that were dealt to the other shards.
    in_other_shards: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # From a user's own target file, which the gate does not see.
    aliases: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """The target as `capdrill run` takes it."""
        version = self.version if self.kind == "real" and self.version != UNKNOWN_VERSION else None
        return str(Selector(self.id, self.surface, version, self.profile))

    @property
    def setup(self) -> tuple[str, ...]:
        """What makes two entries different targets, and their order in the file."""
        who = self.id, self.surface, self.version, self.profile
        return (*who, self.platform, self.kind, self.model, str(self.root))

    @property
    def initial_mode(self) -> str | None:
        """The mode of a new session, or None if that is not known."""
        if cell := self.cells.get("initial_mode"):
            return cell.value if isinstance(cell.value, str) else None
        return DEFAULT_MODE if self.surface in ("cli", "tui") else None

    def matches(self, selector: Selector) -> bool:
        return (
            selector.name == self.id
            and selector.surface in (None, self.surface)
            and selector.version in (None, self.version)
            and selector.profile in (None, self.profile)
        )


@dataclass(frozen=True)
class Matrix:
    targets: tuple[TargetResult, ...]
    # (I, N) when this is shard I of N of a run, counted from 1.
    shard: tuple[int, int] | None = None

    @classmethod
    def of(cls, targets: Iterable[TargetResult], shard: tuple[int, int] | None = None) -> "Matrix":
        return cls(tuple(sorted(targets, key=lambda target: target.setup)), shard)

    def find(self, text: str) -> TargetResult:
        """The one target that a name selects. Left-out parts prefer their defaults."""
        selector = Selector.parse(text)
        found = [target for target in self.targets if target.matches(selector)]
        if not found:
            namesakes = [target.label for target in self.targets if target.id == selector.name]
            known = namesakes or {target.id for target in self.targets}
            hint = (
                suggestion(text if namesakes else selector.name, known) if known else "It is empty."
            )
            raise InputError(f"the matrix has no target {text!r}. {hint}")
        found = [target for target in found if target.surface == "acp"] or found
        found = [target for target in found if target.profile == DEFAULT_PROFILE] or found
        if len(found) > 1:
            labels = [f"{target.label} on {target.platform}" for target in found]
            raise InputError(f"{text!r} could be any of: {', '.join(labels)}")
        return found[0]
