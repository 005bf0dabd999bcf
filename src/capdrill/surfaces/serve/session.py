"""One session of a server. A mode is either one of its agents, or a set of permission rules.

A prompt's response comes when its turn has ended. The event `session.idle` would not do: it comes
twice after a cancel or an error, and so can pass for the next turn's end.
"""

from typing import TYPE_CHECKING
from urllib.parse import quote

from capdrill.core.errors import NotUnderstood
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.turn import Ending
from capdrill.surfaces.kit.session import (
    Attachment,
    Delivery,
    Image,
    Session,
    SwitchRefused,
    quoted,
)
from capdrill.surfaces.serve import RULES
from capdrill.surfaces.serve.server import Response, Server

if TYPE_CHECKING:
    from capdrill.surfaces.serve.driver import ServeDriver


class ServeSession(Session):
    def __init__(self, driver: "ServeDriver", server: Server, name: str, opened: Json) -> None:
        super().__init__(name)
        self._driver, self._server = driver, server
        self._path = f"/session/{quote(name, safe='')}"
        self.exposed = {"session_id": [name]}
        self._chosen: dict[str, Json] = {}
        self._rules = {
            mode: [{"permission": tool, "pattern": "*", "action": it} for tool, it in rules.items()]
            for mode, rules in (driver.launch.rules or RULES).items()
        }
        default, *agents = driver.agents(server) or [self.mode]
        self.modes = (default, *self._rules, *agents)
        has = objects(opened.get("permission"))
        in_force = (mode for mode, rules in self._rules.items() if has[-len(rules) :] == rules)
        self.mode = next(in_force, default)
        self.other_models = driver.models(server)

    def send(self, text: str, image: Image | None = None) -> Delivery:
        parts: list[Json] = [{"type": "text", "text": text}]
        if image:
            url = f"data:image/png;base64,{image.base64}"
            parts.append({"type": "file", "mime": "image/png", "url": url})
        return self._prompt(parts)

    def send_file(self, text: str, file: Attachment) -> Delivery:
        part = {"type": "file", "mime": "text/plain", "filename": file.path.name}
        return self._prompt([{"type": "text", "text": text}, part | {"url": f"file://{file.path}"}])

    def _prompt(self, parts: list[Json]) -> Delivery:
        delivery, body = Delivery(), {"parts": parts, **self._chosen}
        self._server.begin(f"POST {self._path}/message", body, lambda it: self._end(delivery, it))
        return delivery

    def steer(self, text: str) -> Delivery:
        return Delivery().end(Ending.UNSUPPORTED, "the protocol has no call for steering")

    def cancel(self) -> None:
        def answered(response: Response) -> None:
            if response.status and not response.succeeded:
                self._driver.protocol_error("it did not take the abort", response.complaint)

        self._server.begin(f"POST {self._path}/abort", {}, answered)

    def set_mode(self, mode: str) -> None:
        if mode == self.mode:
            return
        if mode in self._rules:
            response = self._server.call(f"PATCH {self._path}", {"permission": self._rules[mode]})
            if not (response.succeeded and dig(response.body, "permission")):
                raise NotUnderstood(f"it did not take the rules: {response.complaint}")
        elif self.mode in self._rules:
            raise SwitchRefused("a session's rules cannot be taken back")
        else:
            self._chosen["agent"] = mode
        self.mode = mode

    def set_model(self, model: str) -> None:
        provider, _, name = model.partition("/")
        self._chosen["model"] = {"providerID": provider, "modelID": name}

    def notified(self, kind: str, about: Json) -> None:
        if kind == "message.part.updated":
            self._hear([dig(about, "part")])

    def _hear(self, parts: Json) -> None:
        texts = (part for part in objects(parts) if part.get("type") == "text")
        self.heard += [f"{part.get('text')}\n" for part in texts]

    def _end(self, delivery: Delivery, response: Response) -> None:
        info = dig(response.body, "info")
        self._hear(dig(response.body, "parts"))
        if not response.status:
            ending, said = Ending.CRASHED, response.complaint
        elif response.misunderstood or (response.succeeded and not isinstance(info, dict)):
            ending, said = Ending.NOT_UNDERSTOOD, response.complaint
        elif not response.succeeded:
            ending, said = Ending.ERROR, response.complaint
        elif error := info.get("error"):
            aborted = dig(error, "name") == "MessageAbortedError"
            ending, said = Ending.CANCELLED if aborted else Ending.ERROR, quoted(error)
        else:
            ending, said = Ending.COMPLETED, ""
        delivery.end(ending, said, response.event)
