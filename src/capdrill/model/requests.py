"""Tells a turn's own request from side requests, with no hints about the agent.

Titles, summaries and reviewers quote the prompt and may carry tools. After a turn, its own
request is known for certain: it is the one whose reply reached the client. A later request is
taken for a turn's if it resembles those more than it resembles the others.
"""

import re
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from capdrill.core.history import NONCE
from capdrill.core.model import ModelRequest


class RequestFeatures(NamedTuple):
    tools: frozenset[str]
    system: frozenset[str]
    model: frozenset[str]
    headers: frozenset[str]
    last_input: frozenset[str]


def features_of(request: ModelRequest) -> RequestFeatures:
    system = (m.text for m in request.messages if m.role == "system")
    inputs = [m.text for m in request.messages if m.role == "user"]
    return RequestFeatures(
        frozenset(tool.name for tool in request.tools),
        frozenset(line for text in system for line in text.splitlines()),
        frozenset([request.model]),
        # Ids differ every time, but some vendors mark side requests by a prefix.
        frozenset(k + re.sub(r"[\da-f-]", "", v[:12]) for k, v in request.headers.items()),
        frozenset(NONCE.sub("", "".join(inputs[-1:])).splitlines()),
    )


def is_turn_request(
    features: RequestFeatures, turns: Sequence[RequestFeatures], sides: Sequence[RequestFeatures]
) -> bool:
    related = [turn for turn in turns if _related(features, turn)]
    return bool(related) and _nearest(features, related) >= _nearest(features, sides)


def _related(features: RequestFeatures, turn: RequestFeatures) -> bool:
    """A mode may change the tools or the system prompt, but a reviewer has its own of both."""
    same_tools = bool(turn.tools) and _overlap(features.tools, turn.tools) >= 0.5
    return same_tools or _overlap(features.system, turn.system) >= 0.5


def _nearest(features: RequestFeatures, others: Sequence[RequestFeatures]) -> float:
    return max((sum(map(_overlap, features, other)) for other in others), default=0)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if one or other else 1


class Recogniser:
    """Remembers what the latest turns' own requests looked like, and what the others did."""

    def __init__(self) -> None:
        self.turns: deque[RequestFeatures] = deque(maxlen=8)
        self.sides: deque[RequestFeatures] = deque(maxlen=16)

    def is_turn(self, request: ModelRequest) -> bool:
        return is_turn_request(features_of(request), self.turns, self.sides)


class Rehearsal(NamedTuple):
    """What agents' requests looked like in a few plain turns, for turns that are not seen."""

    turns: Sequence[RequestFeatures] = ()
    sides: Sequence[RequestFeatures] = ()

    def is_side(self, request: ModelRequest) -> bool:
        """A request of a client that was not rehearsed, such as a test's own, is a turn's."""
        features = features_of(request)

        def is_akin(other: RequestFeatures) -> bool:
            has_content = bool(features.system or features.tools)
            return _client(features) == _client(other) or (
                has_content and _related(features, other)
            )

        turns, sides = list(filter(is_akin, self.turns)), list(filter(is_akin, self.sides))
        if _nearest(features, sides) > _nearest(features, turns):
            return True
        # A gateway may replace the system prompt, or take tools away, but a reviewer has others.
        return bool(turns) and not any(
            _related(features, turn) or (features.tools and features.tools <= turn.tools)
            for turn in turns
        )


def _client(features: RequestFeatures) -> set[str]:
    return {header for header in features.headers if header.startswith("user-agent")}
