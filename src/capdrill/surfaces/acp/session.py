"""One ACP session, and how its turns end. Updates and answers arrive on the reader's thread."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from capdrill.core.history import UUID, Event
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.sandbox.peer import METHOD_NOT_FOUND, Request
from capdrill.surfaces.acp.connection import AcpConnection
from capdrill.surfaces.acp.settings import NONE, Setting, option_offering, setting_in, uncategorised
from capdrill.surfaces.kit.session import Attachment, Delivery, Image, Session, SwitchRefused
from capdrill.surfaces.kit.surface import Surface
from capdrill.surfaces.kit.template import fill


@dataclass(frozen=True)
class Extension:
    """A vendor's own JSON-RPC method, with its parameters as a template."""

    method: str
    params: Json


@dataclass(frozen=True)
class SessionKeys(Surface):
    """The keys of a target file that say how to steer a session and choose its settings."""

    steer: Extension | None = None
    # Ids, where they cannot be told by themselves. "none" says that there is no such thing.
    mode_option: str = ""
    model_option: str = ""
    # The `_meta` of a prompt in which the client allows commands, for an agent that cannot ask.
    allow: Json = None


STEERING = Extension(
    "_session/steering", {"sessionId": "${id}", "prompt": [{"type": "text", "text": "${prompt}"}]}
)

_SESSION_KEY = re.compile(r"(session|thread|conversation|chat)[_./-]?(uu)?id$", re.IGNORECASE)
_RUN_KEY = re.compile(r"run_?id$", re.IGNORECASE)


class AcpSession(Session):
    def __init__(
        self,
        connection: AcpConnection,
        keys: SessionKeys,
        session_id: str,
        opened: Json,
        is_allowing: Callable[[], bool],
    ) -> None:
        super().__init__(session_id)
        self._connection, self._keys, self._run = connection, keys, ""
        self._is_allowing = is_allowing
        self._mode: Setting | None = None
        self._model: Setting | None = None
        self._effort: Setting | None = None
        self._planning: Setting | None = None
        self._chosen = False
        self._note_options(opened)
        self._opened_in = self.mode
        self.exposed = {"session_id": [session_id], "meta": [], "stop_result": []}
        self._expose("meta", dig(opened, "_meta"), any_uuid=True)

    @property
    def announced(self) -> bool:
        """By itself, it has named another mode than the answer that opened it did."""
        return not self._chosen and self.mode != self._opened_in

    def send(self, text: str, image: Image | None = None) -> Delivery:
        blocks: list[Json] = [{"type": "text", "text": text}]
        if image:
            uri = f"file://{self._connection.context.sandbox.inside(image.path)}"
            block = {"type": "image", "mimeType": "image/png", "data": image.base64}
            blocks.append(block | ({"uri": uri} if image.with_uri else {}))
        return self._prompt(blocks)

    def send_file(self, text: str, file: Attachment) -> Delivery:
        resource = {"uri": f"file://{file.path}", "mimeType": "text/plain", "text": file.text}
        return self._prompt(
            [{"type": "text", "text": text}, {"type": "resource", "resource": resource}]
        )

    def steer(self, text: str) -> Delivery:
        extension, delivery = self._keys.steer or STEERING, Delivery()
        params = fill(extension.params, {"id": str(self.id), "prompt": text, "run": self._run})
        self._connection.peer.begin(extension.method, params, lambda call: end_by(delivery, call))
        return delivery

    def cancel(self) -> None:
        self._connection.cancel(self.id)

    def set_mode(self, mode: str) -> None:
        before = self.mode

        def switched(answer: Json) -> None:
            # The agent may already have announced another mode than the one that it was asked for.
            self.mode = mode if self.mode == before else self.mode
            self._note_options(answer)

        if mode != before:
            self._chosen = True
            self._choose(self._mode, mode, switched)

    def set_model(self, model: str) -> None:
        self._choose(self._model, model, self._note_options)

    def set_effort(self, level: str) -> None:
        self._choose(self._effort, level, self._note_options)

    def start_planning(self) -> bool:
        if self._planning:
            self._choose(self._planning, "plan", self._note_options)
        return bool(self._planning)

    def updated(self, update: dict[str, Json], event: Event) -> None:
        if update.get("sessionUpdate") in ("agent_message_chunk", "agent_message"):
            content = update.get("content")
            for block in objects(content if isinstance(content, list) else [content]):
                self.heard.append(str(block.get("text", "")))
        elif isinstance(mode := update.get("currentModeId"), str):
            self._announce(mode)
        elif "configOptions" in update:
            self._note_options(update)
        for meta in (update.get("_meta"), dig(event.data["message"], "params", "_meta")):
            if "stopReason" not in update:
                self._expose("meta", meta)
            self._run = next((v for k, v in _leaves(meta) if _RUN_KEY.search(k)), self._run)

    def _prompt(self, blocks: list[Json]) -> Delivery:
        meta = {"_meta": self._keys.allow} if self._keys.allow and self._is_allowing() else {}
        self._deliver(delivery := Delivery(), {"sessionId": self.id, "prompt": blocks, **meta})
        return delivery

    def _announce(self, mode: str) -> None:
        self.mode = mode
        self.modes = tuple(dict.fromkeys([*(self.modes if self._mode else ()), mode]))

    def _note_options(self, body: Json) -> None:
        """Where the mode is only a config option, this is how the agent says which it is in."""
        keys = self._keys
        mode = setting_in(body, "mode", keys.mode_option)
        if mode and not (self._mode and self._mode.offered_by_name):
            self._mode, self.mode, self.modes = mode, mode.current, mode.choices
        model = setting_in(body, "model", keys.model_option)
        if model and not (self._model and self._model.offered_by_name):
            self.told_model = model.current
        if model and not self._model:
            self._model, self.model = model, model.current
            self.other_models = [each for each in model.choices if each != model.current]
        if effort := setting_in(body, "thought_level"):
            self._effort, self.efforts = effort, effort.choices
        planning = option_offering(body, "plan", but=mode.option_id if mode else None)
        self._planning = planning or self._planning
        others = set(uncategorised(body)) - {
            each and each.option_id for each in (mode, self._model)
        }
        if self._mode and not (self._mode.is_a_guess and others):
            self.doubt_about_modes = ""
        elif keys.mode_option not in ("", NONE):
            self.doubt_about_modes = f"it offers no option {keys.mode_option!r}"
        elif others and not keys.mode_option:
            self.doubt_about_modes = (
                f"its options {one_line(', '.join(sorted(others)))} have no category, and were "
                "left as they are. If one is its mode, name it with `mode_option:`"
            )

    def _deliver(self, delivery: Delivery, params: Json) -> None:
        self._connection.begin(
            "session/prompt", params, lambda call: self._answered(call, delivery)
        )

    def _answered(self, call: Request, delivery: Delivery) -> None:
        self._expose("stop_result", call.result, any_uuid=True)
        end_by(delivery, call, dig(call.result, "stopReason"), self._connection.complaint(call))

    def _expose(self, place: str, value: Json, any_uuid: bool = False) -> None:
        for key, text in _leaves(value):
            # The ids of messages are UUIDs too, and there is one in every update.
            unnamed = any_uuid and UUID.fullmatch(text) and not re.search("(?i)message", key)
            if text not in self.exposed[place] and (_SESSION_KEY.search(key) or unnamed):
                self.exposed[place].append(text)

    def _choose(self, setting: Setting | None, choice: str, then: Callable[[Json], None]) -> None:
        complaint = "it offers no such choice"
        for method, params in setting.requests(choice, self._connection.version) if setting else ():
            call = self._connection.request(method, {"sessionId": self.id, **params}, then)
            if call.succeeded:
                return
            complaint = call.complaint
        raise SwitchRefused(f"the agent would not switch to {choice!r}: {complaint}")


def end_by(delivery: Delivery, call: Request, stop_reason: Json = None, why: str = "") -> Delivery:
    if call.answer is None:
        return delivery.end(Ending.SILENT, call.complaint)
    if call.error is not None:
        missing = dig(call.error, "code") == METHOD_NOT_FOUND
        ending = Ending.UNSUPPORTED if missing else Ending.ERROR
        return delivery.end(ending, why or call.complaint, call.answer.seq)
    return stop(delivery, stop_reason, call.answer.seq)


def stop(delivery: Delivery, reason: Json, event: int, error: str = "") -> Delivery:
    if not isinstance(reason, str) or reason == "end_turn":
        return delivery.end(Ending.COMPLETED, "", event, "end_turn" if reason else "")
    ending = Ending.CANCELLED if reason == "cancelled" else Ending.ERROR
    return delivery.end(ending, error or f"stopReason: {reason}", event, reason)


def _leaves(value: Json, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, name)
    elif isinstance(value, str) and value:
        yield key, value
