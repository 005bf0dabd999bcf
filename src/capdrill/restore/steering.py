"""What an agent's answer to a steering request says became of the input."""

from enum import Enum, auto

from capdrill.core.jsondata import Json, dig


class Steered(Enum):
    TAKEN = auto()
    NEW_TURN = auto()
    REFUSED = auto()
    UNCERTAIN = auto()


def steered(result: Json) -> Steered:
    match dig(result, "outcome"):
        case "injected":
            return Steered.TAKEN
        case "startedNewTurn":
            return Steered.NEW_TURN
        case "failed" | "promptRequired":
            return Steered.REFUSED
        # An extension without outcomes refuses with an error, and else names what it made.
        case None if result in (None, {}) or dig(result, "messageId") or dig(result, "runId"):
            return Steered.TAKEN
    return Steered.UNCERTAIN
