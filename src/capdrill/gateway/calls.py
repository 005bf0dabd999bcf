"""What a check records: each call to the gateway, and the provider processes that it caused."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from capdrill.core.history import NONCE
from capdrill.core.jsondata import Json


class Violation(Exception):
    """The gateway broke the rule. The message says how."""


def asks_in(text: str) -> tuple[str, ...]:
    """Every prompt of the suite has a word that exists nowhere else."""
    return tuple(dict.fromkeys(word for word in NONCE.findall(text) if word.startswith("ask")))


@dataclass(frozen=True)
class Child:
    """One turn of a provider's CLI."""

    argv: tuple[str, ...]
    cwd: str
    # The prompts that it took in, and those that its conversation already held.
    asks: tuple[str, ...] = ()
    history: tuple[str, ...] = ()
    conversation: str | None = None
    images: int = 0
    reply: str | None = None
    error: str | None = None
    # Of a real CLI: the messages with a prompt or a reply in its request to the model.
    model_request: tuple[str, ...] = ()

    @property
    def opener(self) -> str | None:
        """The first prompt of its conversation, which identifies that. None if it failed."""
        return None if self.error else next(iter(self.history + self.asks), None)

    def was_given(self, *words: str) -> bool:
        """Whether its command line has these in this order. `--flag=value` counts as two."""
        rest = (part for word in self.argv[1:] for part in _split(word))
        return all(word in rest for word in words)


@dataclass(frozen=True)
class GatewayCall:
    """A tool call. One that started a job ends with the job's result."""

    tool: str
    arguments: Mapping[str, Json]
    failed: bool
    text: str
    fields: Mapping[str, Json] = field(default_factory=dict)
    children: tuple[Child, ...] = ()

    @property
    def refused(self) -> bool:
        """Gateways word a refusal in many ways, so it is an error with no child."""
        return self.failed and not self.children

    @property
    def child(self) -> Child | None:
        return self.children[-1] if self.children else None


# A step is a call, or what capdrill did between two calls.
Step = GatewayCall | str


def _split(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("-") else [word]
