"""What a subagent's turn is shown to: its parent, who passes on only its questions."""

import time
from collections.abc import Callable

from capdrill.fakes.engine.audience import Audience
from capdrill.fakes.engine.permissions import Permit
from capdrill.fakes.engine.personality import Personality


class Parent(Audience):
    def __init__(self, fake: Personality, ask: Callable[[str, str], Permit]) -> None:
        self._fake, self._ask = fake, ask

    def permits(self, call: str, command: str) -> Permit:
        while self._fake.has("subagent-hangs"):
            time.sleep(1)
        if self._fake.has("subagent-never-asks"):
            return "once"
        return "no" if self._fake.has("subagent-cannot-ask") else self._ask(call, command)
