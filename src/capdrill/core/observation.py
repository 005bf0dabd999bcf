"""What a drill concluded about one row, and why."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from capdrill.core.history import Json
from capdrill.core.rows import Value


@dataclass(frozen=True)
class Proof:
    """One step of the argument, tied to the event that shows it."""

    says: str
    event: int | None = None
    excerpt: str = ""

    def about(self, context: str) -> "Proof":
        return Proof(f"{context}: {self.says[:1].lower()}{self.says[1:]}", self.event, self.excerpt)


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

    def to_json(self) -> dict[str, Json]:
        return asdict(self)

    @classmethod
    def from_json(cls, record: Mapping[str, Json]) -> "Observation":
        return cls(
            record["row"],
            record["value"],
            record["reason"],
            tuple(Proof(**proof) for proof in record["proofs"]),
            record["applies"],
            tuple(record["untried"]),
        )
