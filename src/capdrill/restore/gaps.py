"""What is missing from the record of one session, and what a later turn makes up for.

- One torn line between turns hides no tool call, so a completed turn heals it. No other loss heals.
- A line that may have been a message garbles the session for good.
- Plain text on the wire counts until an input that was sent after it has completed its turn.
"""

from dataclasses import dataclass

NO_MESSAGE = "a line between client and agent is not a message"


@dataclass
class Gaps:
    lost: str | None = None
    garbled: bool = False
    # How many inputs preceded the last line of plain text.
    chatter_after: int | None = None
    _heals: bool = False

    @property
    def reason(self) -> str | None:
        return self.lost or (None if self.chatter_after is None else NO_MESSAGE)

    def lose(self, reason: str, torn_between_turns: bool = False) -> None:
        self._heals = torn_between_turns and (self._heals or not self.lost)
        self.lost = reason

    def garble(self, reason: str) -> None:
        self.garbled = True
        self.lose(reason)

    def turn_completed(self, last_input: int) -> None:
        if self._heals:
            self.lost = None
        if self.chatter_after is not None and last_input > self.chatter_after:
            self.chatter_after = None
