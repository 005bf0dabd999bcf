"""Tool calls that the scripted model makes: finding a tool, and calling it.

The calls are made one after the other, whatever the agent does about each. `outcomes` judges them.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import TypeAlias

from capdrill.core.errors import Inconclusive
from capdrill.core.jsondata import Json, dig
from capdrill.core.model import Message, Tool
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Sent, Turn
from capdrill.core.untrusted import around
from capdrill.drill.agent import DrilledSession
from capdrill.model import tools
from capdrill.model.requests import features_of
from capdrill.model.script import Step
from capdrill.model.tools import Use
from capdrill.surfaces.kit.session import SwitchRefused

# Some agents suspect a loop in a longer turn, and ask a model about it.
MOST_IN_TURN = 26
Finder: TypeAlias = Callable[[Sequence[Tool]], Use | None]


def call_each(session: DrilledSession, steps: Sequence[Step]) -> list[tuple[Turn, Sent]]:
    """Each call, with its turn. A denial may end a turn; the rest then go in the next."""
    turns: list[Turn] = []
    left, barren_turns = list(steps), 0
    while left:
        turn = session.attempt(*left[:MOST_IN_TURN])
        barren_turns = 0 if turn.calls else barren_turns + 1
        if barren_turns == 2 or turn.ending is Ending.SILENT:
            raise Inconclusive(session.agent.diagnosis(turn))
        turns.append(turn)
        left = left[len(turn.calls) :]
    if turns and not turns[-1].questions and not turns[-1].result_of(turns[-1].calls[-1]):
        turns.append(session.attempt())
    calls = []
    for turn, following in zip_longest(turns, turns[1:]):
        # When a refusal ends the turn, the model gets the call's result only in the next.
        later = (Sent(s.event, s.request, s.token) for s in (following.sent if following else ()))
        whole = replace(turn, sent=(*turn.sent, *later))
        calls += [(whole, call) for call in turn.calls]
    return calls


def call_as_aid(session: DrilledSession, *uses: Use) -> list[tuple[Turn, Sent]]:
    """Calls that only prepare others, so the client allows them."""
    driver = session.agent.driver
    # On a command line, allowing would lift the rules of the whole turn.
    allowed, driver.allowing = driver.allowing, driver.allowing or driver.agent_stays_alive
    try:
        return call_each(session, [Step(use=use) for use in uses])
    finally:
        driver.allowing = allowed


def read_first(session: DrilledSession, files: Sequence[str]) -> None:
    """Some agents change only a file that the model has read, and a real model would read it."""
    calls = [sent for sent in session.agent.world.script.sent if sent.call]
    uses = (tools.read(calls[-1].request.tools, "read first", file) for file in files)
    call_as_aid(session, *filter(None, uses))


def said_in_result(turn: Turn, call: Sent, word: str) -> Proof | None:
    sent, result = turn.result_of(call) or _untagged_result(turn, call, word)
    if result and word in result.text:
        return Proof("ran", sent.event, around(result.text, word))
    return None


def _untagged_result(turn: Turn, call: Sent, word: str) -> tuple[Sent, Message | None]:
    """Some agents pass a result on as plain text. It then shows as one more of the canary."""
    following = next((sent for sent in turn.sent if sent.event > call.event and sent.heard), call)
    grew = following.request.count(word) > call.request.count(word)
    return following, following.request.saying(word) if grew else None


def learn_shell_tool(session: DrilledSession) -> None:
    """A mode may withhold the tool. Another one then shows what a call to it looks like."""
    session.calibrate()
    for mode in session.modes:
        if not session.agent.world.script.shell and mode != session.mode:
            with suppress(SwitchRefused):
                other = session.agent.new_session()
                other.set_mode(mode)
                other.ask()


def instructions_of(turn: Turn) -> frozenset[str]:
    """Where a mode can show in a request: its tools, and the lines of its system and last input."""
    features = features_of(turn.request)
    return features.tools | features.system | features.last_input


class Toolbox:
    """A toolbox has a session's tools, with those that it shows only after a search."""

    def __init__(self, session: DrilledSession) -> None:
        self._session = session
        self.turn = session.ask()
        request = self.turn.request
        self._offered = request.tools
        self.instructions = "\n".join(message.text for message in request.messages)

    def find(self, finder: Finder, query: str = "") -> Use | None:
        """`query` is what a model would search for, if the tool is not on offer."""
        if (use := finder(self._offered)) or not query:
            return use
        if not (search := tools.search(self._offered, query)):
            return None
        ((turn, call),) = call_as_aid(self._session, search)
        if not (answered := turn.result_of(call)):
            return None
        sent, result = answered
        if use := finder(sent.request.tools):
            self._offered = sent.request.tools
            return use
        use = finder(list(_described_in(result.text)))
        return use and (tools.through_proxy(self._offered, use) or use)


def _described_in(text: str) -> Iterator[Tool]:
    """Each JSON object in a search's result that has a name and a schema."""
    decoder = json.JSONDecoder()
    for brace in re.finditer(r"\{", text[:100_000]):
        with suppress(ValueError, RecursionError):
            found = decoder.raw_decode(text, brace.start())[0]
            name = found.get("name") or found.get("tool_name")
            schema: Json = next((it for it in found.values() if dig(it, "properties")), None)
            if isinstance(name, str) and schema:
                yield Tool(name, schema, str(found.get("description", "")))
