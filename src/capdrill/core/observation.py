"""What a drill concluded about one row, and why."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace

from capdrill.core.jsondata import Json
from capdrill.truth.rows import Starts, Value


@dataclass(frozen=True)
class Proof:
    """One step of the argument, tied to the event that shows it."""

    says: str
    event: int | None = None
    excerpt: str = ""
    # In a grid: the mode and the command that it is about.
    part: tuple[str, ...] = ()

    def about(self, context: str) -> "Proof":
        says = self.says if self.says[1:2].isupper() else self.says[:1].lower() + self.says[1:]
        return replace(self, says=f"{context}: {says}")


@dataclass(frozen=True)
class Observation:
    """A value; or no value and a reason, which is unknown unless the row does not apply."""

    row: str
    value: Value | None
    reason: str = ""
    proofs: tuple[Proof, ...] = ()
    applies: bool = True
    # Words of a list row that this setup gave no means to try. Their absence is not a "no".
    untried: tuple[str, ...] = ()
    # It does not apply because the control found that no session comes back.
    never_resumes: bool = False
    started: Starts = field(default_factory=dict)
    # It does not apply because a gateway gives no means to ask.
    not_offered: bool = False

    def to_json(self) -> dict[str, Json]:
        return asdict(self)

    @classmethod
    def from_json(cls, record: Mapping[str, Json]) -> "Observation":
        return cls(
            record["row"],
            record["value"],
            record["reason"],
            tuple(Proof(**p | {"part": tuple(p["part"])}) for p in record["proofs"]),
            record["applies"],
            tuple(record["untried"]),
            record.get("never_resumes", False),
            record.get("started", {}),
            record.get("not_offered", False),
        )
