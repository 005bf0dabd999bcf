"""What the client is shown from some moment on. It is found by its words, in any protocol."""

import re
from collections import defaultdict
from collections.abc import Iterator

from capdrill.core.jsondata import Json, leaves
from capdrill.core.observation import Proof
from capdrill.core.untrusted import around
from capdrill.drill.agent import Agent

_CHANGE = re.compile(r"diff|patch|file.?(change|edit)", re.IGNORECASE)
# A call that is only repeated is no account of what it changed.
_ARGUMENTS = re.compile(r"(raw|tool)?_?input|arg(ument)?s|parameters", re.IGNORECASE)


class Shown:
    """A question shows a call too, but only to be answered, so it does not count."""

    def __init__(self, agent: Agent) -> None:
        self._driver, self._events = agent.driver, agent.world.journal.events
        self._start, self._end = len(self._events), float("inf")

    def close(self, before: int | None = None) -> None:
        """Nothing counts from that event on, or from now on."""
        self._end = before or len(self._events) + 1

    @property
    def messages(self) -> list[tuple[int, Json]]:
        return [
            (event, message)
            for event, message in self._driver.messages()
            if self._start < event < self._end and event not in self._driver.questions
        ]

    def word(self, kind: str, *words: str) -> Proof | None:
        """Any of the words, as an event of that kind. It may come in pieces."""
        texts: dict[tuple[str, ...], str] = defaultdict(str)
        for event, message, is_proof in self._about(kind):
            if is_proof:
                return Proof(f"The client was shown {kind}", event)
            for path, value in leaves(message):
                texts[path] += value if isinstance(value, str) else ""
                if word := next((word for word in words if word in texts[path]), None):
                    return Proof(f"The client was shown {kind}", event, around(texts[path], word))
        return None

    def change_of(self, file: str) -> Proof | None:
        for event, message, is_proof in self._about("file_changes"):
            found = [(path, str(value)) for path, value in leaves(message)]
            names = (
                name
                for path, value in found
                if not any(map(_ARGUMENTS.fullmatch, path))
                for name in (*path, value if path[-1:] == ("type",) else "")
            )
            if is_proof or (
                any(file in text for _, text in found) and any(map(_CHANGE.search, names))
            ):
                return Proof(f"The client was shown the change of {file}", event)
        return None

    def _about(self, kind: str) -> Iterator[tuple[int, Json, bool]]:
        for event, message in self.messages:
            kinds = self._driver.shows(message)
            if kinds is None or kind in kinds:
                yield event, message, bool(kinds and kinds[kind])
