"""What the client is told during a turn: its events, and its figures of usage.

Both are found by their words and numbers, in any protocol.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.core.jsondata import Json, dig, leaves
from capdrill.core.observation import Proof
from capdrill.core.turn import Sent, Turn
from capdrill.core.untrusted import around
from capdrill.drill.agent import DrilledAgent
from capdrill.drill.findings import NotApplicable
from capdrill.model.script import Step
from capdrill.sandbox.peer import METHOD_NOT_FOUND

_CHANGE = re.compile(r"diff|patch|file.?(change|edit)", re.IGNORECASE)
# A call that is only repeated is no account of what it changed.
_ARGUMENTS = re.compile(r"(raw|tool)?_?input|arg(ument)?s|parameters", re.IGNORECASE)
_INPUT = re.compile(
    r"(^|\.)(total_?)?(input|prompt)_?tokens?(_?count)?$|(usage|tokens)\.input$", re.IGNORECASE
)
# How full the context is, which is no account of what was spent.
_CONTEXT = re.compile(r"used|context", re.IGNORECASE)
_CACHED = re.compile(r"cache", re.IGNORECASE)
_VENDORS = "_meta"
MOST_SIDE_REQUESTS = 6


class Shown:
    """This is what the client is shown from now on.

    A question shows a call too, but only to be answered, so it does not count.
    """

    def __init__(self, agent: DrilledAgent) -> None:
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

    def field(self, pattern: str) -> Proof | None:
        """A field whose whole value matches, as a program would look for."""
        for event, message in self.messages:
            for path, value in leaves(message):
                if re.fullmatch(pattern, str(value)):
                    return Proof(f"The client was told {value} in {'.'.join(path)}", event)
        return None

    def refused_request(self, word: str) -> str:
        """The method of a request that has the word, if the client does not know that method."""
        unknown = {
            dig(event.data, "message", "id")
            for event in self._events[self._start :]
            if event.kind is Kind.TO_AGENT
            and dig(event.data, "message", "error", "code") == METHOD_NOT_FOUND
        }
        requests = (it for _, it in self.messages if dig(it, "method") and dig(it, "id") in unknown)
        return next((str(it["method"]) for it in requests if word in str(it)), "")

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


class Figure(NamedTuple):
    event: int
    path: str
    tokens: float

    @property
    def proof(self) -> Proof:
        return Proof(f"The client was told of {self.tokens:,.0f} in {self.path}", self.event)


def judge_usage(
    earlier: Turn, turn: Turn, requests: Sequence[Sent], messages: Sequence[tuple[int, Json]]
) -> tuple[str, Proof, str]:
    """Which requests the reported input tokens are of: a word, its proof and a remark.

    - The figures that count are those in the turn's end, or else in the last message that has any.
    - Of several, the protocol's own come before a vendor's, and then the most useful.
    - A total may include side requests, such as one for a title.
    - Where the turn's end has no figure and each request has its own, the client can add them up.

    `requests` are all those of the session's two turns.
    """
    assert earlier.answer
    assert turn.answer
    own = {sent.event: sent.tokens for sent in (*turn.calls, turn.answer)}
    sides = [sent.tokens for sent in requests if sent.event not in (*own, earlier.answer.event)]
    of_turn = {sum(own.values()) + extra for extra in _sums_of(sides)}
    of_session = {total + earlier.answer.tokens for total in of_turn}

    numbers = _numbers_in(messages)
    figures = [each for each in numbers if _INPUT.search(each.path)]
    if not figures:
        known = {*own.values(), *of_turn, *of_session}
        if odd := [it for it in numbers if it.tokens in known and not _CONTEXT.search(it.path)]:
            raise Inconclusive(f"it reports tokens in {odd[0].path}, which capdrill does not know")
        told = (leaf for _, body in messages for leaf in leaves(body))
        written = (".".join(path) for path, it in told if any(f"{n:,}" in str(it) for n in known))
        remark = next((f"a count is only in the text of {path}" for path in written), "")
        return "none", Proof("No message has a number of input tokens", turn.event), remark

    final = _final(figures, turn)
    for word, totals in (("turn", of_turn), ("session", of_session)):
        if figure := next((each for each in final if each.tokens in totals), None):
            is_plain = all(it.tokens in totals and _VENDORS not in it.path for it in final)
            return word, figure.proof, "" if is_plain else f"that is {figure.path}"
    of_last = next((each for each in final if each.tokens == turn.answer.tokens), None)
    proof, of_each = (of_last or final[-1]).proof, {*own.values()} <= {it.tokens for it in figures}
    if of_each and final[0].event != turn.event:
        return "turn", proof, "each request has a figure of its own, to be added up"
    remark = "on the way, each request has a figure of its own" if of_each else ""
    return "last_request" if of_last else "wrong", proof, remark


def judge_cached(
    steps: Sequence[Step],
    turn: Turn,
    requests: Sequence[Sent],
    messages: Sequence[tuple[int, Json]],
) -> tuple[str, list[Proof]]:
    """Where the cached tokens of these steps are, in the figures that `judge_usage` reads.

    A figure may be of all the steps or of the last, and may include any other request.
    """
    numbers = _numbers_in(messages)
    if not (figures := [each for each in numbers if _INPUT.search(each.path)]):
        raise NotApplicable("it reports no input tokens")
    others = _sums_of([sent.tokens for sent in requests if not sent.given])
    for figure, scope in product(_final(figures, turn), (steps, steps[-1:])):
        whole = sum(step.input_tokens for step in scope)
        read, written = sum(it.cache_read for it in scope), sum(it.cache_write for it in scope)
        cached = (it for it in reversed(numbers) if _CACHED.search(it.path))
        beside = {it.tokens: it for it in cached if it.event == figure.event}
        if figure.tokens - whole in others:
            return "included", [figure.proof]
        for left_out in ({read}, {read, written} - {0}):
            if figure.tokens - whole + sum(left_out) not in others:
                continue
            if sum(left_out) in beside:
                return "apart", [figure.proof, beside[sum(left_out)].proof]
            if absent := left_out - beside.keys():
                says = f"No figure beside it has the {sum(absent):,} tokens that were cached"
                return "missing", [figure.proof, Proof(says, figure.event)]
            return "apart", [figure.proof, *(beside[tokens].proof for tokens in sorted(left_out))]
    raise NotApplicable("its input figure is not the model's, with cached tokens or without")


def _numbers_in(messages: Sequence[tuple[int, Json]]) -> list[Figure]:
    told = ((event, ".".join(path), it) for event, body in messages for path, it in leaves(body))
    return [Figure(*each) for each in told if type(each[2]) in (int, float)]


def _final(figures: Sequence[Figure], turn: Turn) -> list[Figure]:
    at_end = [each for each in figures if each.event == turn.event]
    final = at_end or [each for each in figures if each.event == figures[-1].event]
    return [each for each in final if _VENDORS not in each.path] or final


def _sums_of(sides: Sequence[int]) -> set[int]:
    """The sum of each choice among them, the empty one too."""
    if len(sides) > MOST_SIDE_REQUESTS:
        raise Inconclusive("with so many side requests, almost any figure could be their sum")
    sums = {0}
    for tokens in sides:
        sums |= {total + tokens for total in sums}
    return sums
