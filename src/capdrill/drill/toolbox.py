"""The tools that a session has, with those that it shows only after a search."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

from capdrill.core.jsondata import Json, dig
from capdrill.core.model import Tool
from capdrill.drill.calling import call_as_aid
from capdrill.drill.conversation import Conversation
from capdrill.model import tools
from capdrill.model.tools import Use

Finder: TypeAlias = Callable[[Sequence[Tool]], Use | None]


class Toolbox:
    def __init__(self, session: Conversation) -> None:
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
