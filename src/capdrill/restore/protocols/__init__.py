"""Says a vendor's own protocol again in the words of ACP v2, which the ledger reads."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json, dig
from capdrill.restore.bounds import identity, keep
from capdrill.restore.protocols.acp_words import Said
from capdrill.restore.protocols.app_server import AppServerTranslator
from capdrill.restore.protocols.stream_json import StreamJsonTranslator


class Translator:
    """Of one process. Its messages pass unchanged until one shows another protocol."""

    def __init__(self, start: Mapping[str, Json]) -> None:
        """`start` is the data of its START event, as far as that is known."""
        argv = start.get("argv")
        self._start = argv if isinstance(argv, list) else [], start.get("cwd"), start.get("process")
        self._protocol: AppServerTranslator | StreamJsonTranslator | None = None
        self._is_rpc = False

    def __call__(self, direction: Kind, message: Json) -> Iterator[Said]:
        if isinstance(message, dict) and not self._protocol:
            self._recognise(direction, message)
        if not (self._protocol and self._protocol.speaks(message)):
            yield direction, message
        elif direction is Kind.TO_AGENT:
            yield from self._protocol.from_client(message)
        else:
            yield from self._protocol.from_agent(message)

    def _recognise(self, direction: Kind, message: Mapping[str, Json]) -> None:
        method = str(message.get("method"))
        opening = ("control_request", "user") if direction is Kind.TO_AGENT else ("system",)
        self._is_rpc |= "method" in message
        if method.startswith(("thread/", "turn/")) or dig(message, "result", "userAgent"):
            self._protocol = AppServerTranslator()
        elif not self._is_rpc and message.get("type") in opening:
            self._protocol = StreamJsonTranslator(*self._start)


def in_acp_words(events: Iterable[Event]) -> Iterator[Event]:
    translators: dict[str, Translator] = {}
    for event in events:
        process = identity(event.data.get("process"))
        if event.kind is Kind.START:
            keep(translators, process, Translator(event.data))
        if event.kind not in (Kind.TO_AGENT, Kind.FROM_AGENT):
            yield event
            continue
        keep(translators, process, translate := translators.get(process) or Translator(event.data))
        for kind, message in translate(event.kind, event.data.get("message")):
            yield replace(event, kind=kind, data={**event.data, "message": message})
