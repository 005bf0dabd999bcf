"""Which requests the input tokens are of that a client is told of in a turn.

- The figure that counts is the least deep one in the turn's end, or else in the last message
  that has any.
- A total may include side requests, such as one for a title.
- Where the turn's end has no figure and each request has its own, the client can add them up.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from capdrill.core.errors import Inconclusive
from capdrill.core.jsondata import Json, leaves
from capdrill.core.observation import Proof
from capdrill.core.turn import Sent, Turn

_INPUT = re.compile(
    r"(^|\.)(total_?)?(input|prompt)_?tokens?(_?count)?$|(usage|tokens)\.input$", re.IGNORECASE
)
# How full the context is, which is no account of what was spent.
_CONTEXT = re.compile(r"used|context", re.IGNORECASE)
MOST_SIDE_REQUESTS = 6


class Figure(NamedTuple):
    event: int
    path: str
    tokens: float

    @property
    def proof(self) -> Proof:
        return Proof(f"The client was told of {self.tokens:,.0f} in {self.path}", self.event)


def judge_usage(
    earlier: Turn, turn: Turn, requests: Sequence[Sent], messages: Iterable[tuple[int, Json]]
) -> tuple[str, Proof, str]:
    """The word, its proof and a remark. `requests` are all of the session's two turns."""
    assert earlier.answer
    assert turn.answer
    own = {sent.event: sent.tokens for sent in (*turn.calls, turn.answer)}
    sides = [sent.tokens for sent in requests if sent.event not in (*own, earlier.answer.event)]
    if len(sides) > MOST_SIDE_REQUESTS:
        raise Inconclusive("with so many side requests, almost any figure could be their sum")
    of_turn = {sum(own.values())}
    for tokens in sides:
        of_turn |= {total + tokens for total in of_turn}
    of_session = {total + earlier.answer.tokens for total in of_turn}

    numbers = [
        Figure(event, ".".join(path), value)
        for event, message in messages
        for path, value in leaves(message)
        if type(value) in (int, float)
    ]
    figures = [each for each in numbers if _INPUT.search(each.path)]
    if not figures:
        known = {*own.values(), *of_turn, *of_session}
        if odd := [it for it in numbers if it.tokens in known and not _CONTEXT.search(it.path)]:
            raise Inconclusive(f"it reports tokens in {odd[0].path}, which capdrill does not know")
        return "none", Proof("No message of the turn has a count of input tokens", turn.event), ""

    at_end = [each for each in figures if each.event == turn.event]
    final = at_end or [each for each in figures if each.event == figures[-1].event]
    depth = min(each.path.count(".") for each in final)
    final = [each for each in final if each.path.count(".") == depth]
    for word, totals in (("turn", of_turn), ("session", of_session)):
        if figure := next((each for each in final if each.tokens in totals), None):
            has_rivals = any(each.tokens not in totals for each in final)
            return word, figure.proof, f"that is {figure.path}" if has_rivals else ""
    figure, each_request = final[-1], {*own.values()} <= {each.tokens for each in figures}
    if each_request and not at_end:
        return "turn", figure.proof, "each request has a figure of its own, to be added up"
    word = "last_request" if figure.tokens == turn.answer.tokens else "wrong"
    return word, figure.proof, "on the way, each request has a figure of its own" * each_request
