"""One thread of an app server. Answers and notifications arrive on the reader's thread."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.sandbox.peer import Peer, Request
from capdrill.surfaces.app_server import MODES
from capdrill.surfaces.kit.session import Delivery, Image, Session, SwitchRefused, end_all, quoted

if TYPE_CHECKING:
    from capdrill.surfaces.app_server.driver import AppServerDriver

_ENDINGS = {"completed": Ending.COMPLETED, "interrupted": Ending.CANCELLED, "failed": Ending.ERROR}
# Codex gives -32600 to a refusal too, so there the words must tell.
_MALFORMED = (-32700, -32601, -32602)
_SAYS_MALFORMED = re.compile(r"Invalid request|unknown variant|missing field|experimentalApi")


class Thread(Session):
    def __init__(self, driver: "AppServerDriver", server: Peer, name: str, opened: Json) -> None:
        super().__init__(name)
        self._driver, self._server = driver, server
        self.exposed = {"session_id": [name]}
        self._chosen: dict[str, Json] = {}
        self._turn_id = ""
        self._unanswered: set[int] = set()
        # By turn: its inputs, and its end, which may overtake the answer that names the turn.
        self._inputs: dict[str, list[Delivery]] = defaultdict(list)
        self._ends: dict[str, tuple[Ending, str, int]] = {}
        self._modes = dict(driver.launch.modes or MODES)
        self._note_mode(dig(opened, "sandbox"), dig(opened, "approvalPolicy"))
        known = dict.fromkeys([*driver.launch.models, *driver.models(server)])
        self.model = str(dig(opened, "model") or "")
        self.other_models = [model for model in known if model != self.model]

    def send(self, text: str, image: Image | None = None) -> Delivery:
        items: list[Json] = [{"type": "text", "text": text}]
        if image:
            items.append({"type": "image", "url": f"data:image/png;base64,{image.base64}"})
        return self._deliver("turn/start", input=items, **self._chosen)

    def steer(self, text: str) -> Delivery:
        items = [{"type": "text", "text": text}]
        return self._deliver("turn/steer", input=items, expectedTurnId=self._running_turn())

    def cancel(self) -> None:
        def answered(call: Request) -> None:
            if not call.succeeded and (self._inputs[self._turn_id] or is_misunderstood(call)):
                self._driver.protocol_error("it did not take the interrupt", call.error)

        params = {"threadId": self.id, "turnId": self._running_turn()}
        self._server.begin("turn/interrupt", params, answered)

    def set_mode(self, mode: str) -> None:
        if mode not in self._modes and mode != self.mode:
            raise SwitchRefused(f"there is no mode {mode!r}")
        if mode != self.mode:
            self.mode, self._chosen = mode, self._chosen | self._modes[mode]

    def set_model(self, model: str) -> None:
        self._chosen["model"] = model

    def notified(self, method: str, params: Json, event: Event) -> None:
        turn = dig(params, "turn")
        if method == "item/agentMessage/delta":
            self.heard.append(str(dig(params, "delta")))
        elif method == "item/completed" and dig(params, "item", "type") == "agentMessage":
            self.heard.append(f"\n{dig(params, 'item', 'text')}\n")
        elif method == "turn/started":
            self._turn_id = str(dig(turn, "id"))
        elif method == "turn/completed":
            if (ending := _ENDINGS.get(str(dig(turn, "status")))) is None:
                what = "a turn ended in a way that capdrill does not know"
                self._driver.protocol_error(what, turn)
                return
            error = one_line(str(dig(turn, "error", "message") or ""), 300)
            end = self._ends[name := str(dig(turn, "id"))] = ending, error, event.seq
            end_all(self._inputs[name], *end)

    def _running_turn(self) -> str:
        """Its request can reach the model before the answer that names the turn is read."""

        def is_named() -> bool:
            return not self._unanswered or self._turn_id not in ("", *self._ends)

        self._driver.context.journal.wait(is_named, self._driver.context.patience)
        return self._turn_id

    def _deliver(self, method: str, **params: Json) -> Delivery:
        def answered(call: Request) -> None:
            assert call.answer
            name = dig(call.result, "turn", "id") or dig(call.result, "turnId")
            if not call.succeeded:
                ending = Ending.NOT_UNDERSTOOD if is_misunderstood(call) else Ending.ERROR
                delivery.end(ending, call.complaint, call.answer.seq)
            elif not isinstance(name, str):
                self._driver.protocol_error(f"the answer to {method} names no turn", call.result)
            elif name in self._ends:
                delivery.end(*self._ends[name])
            else:
                self._inputs[name].append(delivery)
                if not self._inputs[self._turn_id]:
                    self._turn_id = name
            self._unanswered.discard(id(delivery))

        self._unanswered.add(id(delivery := Delivery()))
        self._server.begin(method, {"threadId": self.id, **params}, answered)
        return delivery

    def _note_mode(self, sandbox: Json, approval: Json) -> None:
        """A pair that has no name gets one, so that it can be chosen again."""
        kind = dig(sandbox, "type")
        named = (
            name
            for name, mode in self._modes.items()
            if (dig(mode, "sandboxPolicy", "type"), mode.get("approvalPolicy")) == (kind, approval)
        )
        if not isinstance(kind, str):
            self.doubt_about_modes = f"it did not state a thread's sandbox: {quoted(sandbox)}"
        else:
            policy = approval if isinstance(approval, str) else "granular"
            self.mode = next(named, one_line(f"{kind} {policy}", 60))
            stated = {"sandboxPolicy": sandbox, "approvalPolicy": approval}
            self._modes.setdefault(self.mode, stated)
        self.modes = tuple(dict.fromkeys([self.mode, *self._modes]))


def is_misunderstood(call: Request) -> bool:
    said = str(dig(call.error, "message"))
    return dig(call.error, "code") in _MALFORMED or bool(_SAYS_MALFORMED.search(said))
