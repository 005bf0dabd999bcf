"""The connection to an ACP agent: the handshake, requests, and a login that needs nobody."""

import re
from collections.abc import Callable

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.untrusted import one_line
from capdrill.sandbox.peer import Peer, Request
from capdrill.sandbox.process import Command
from capdrill.surfaces.acp.settings import NONE
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.session import Refusal

AUTH_REQUIRED = -32000

_DEMAND = re.compile(r"auth|log ?in|sign ?in|api.?key|credential", re.IGNORECASE)
_BY_KEY = re.compile(r"api.?key|token|\benv|\bkey\b", re.IGNORECASE)
_BY_PERSON = re.compile(r"oauth|browser|device|log.?in|sign.?in|account|chatgpt", re.IGNORECASE)


class AcpConnection:
    def __init__(
        self,
        context: LaunchContext,
        command: Command,
        version: int,
        receive: Callable[[dict[str, Json], Event], None],
    ) -> None:
        self.context, self.version = context, version
        self._login = Login({}, "")
        self._login_method = "authenticate" if version == 1 else "auth/login"
        # The agent's requests for permission that the client has left open.
        self.unanswered: list[dict[str, Json]] = []
        self.peer = Peer(context.sandbox, context.journal, command, receive)

    def greet(self, greeting: Json, login: str) -> dict[str, Json]:
        """Returns the handshake, after logging in by the method that the target file names."""
        handshake = self.require(self.request("initialize", greeting))
        spoken = dig(handshake, "protocolVersion")
        if spoken is not None and str(spoken) != str(self.version):
            raise Inconclusive(f"asked for ACP version {self.version}, the agent chose {spoken}")
        self._login = Login(handshake, login)
        if self._login.named:
            call = self.request(self._login_method, {"methodId": self._login.named})
            if not call.succeeded:
                raise Inconclusive(call.complaint + self._login.on_offer())
        return handshake

    def begin(self, method: str, params: Json, on_answer: Callable[[Request], object]) -> None:
        """If the agent demands a login, it gets each that needs nobody, and is asked again."""

        def answered(call: Request) -> None:
            if not (is_demanded(call) and self._login.left):
                on_answer(call)
                return
            name = self._login.left.pop(0)

            def logged_in(login: Request) -> None:
                self._login.tried(name, login)
                self.begin(method, params, on_answer)

            self.peer.begin(self._login_method, {"methodId": name}, logged_in)

        self.peer.begin(method, params, answered)

    def request(
        self, method: str, params: Json, then: Callable[[Json], object] = lambda _: None
    ) -> Request:
        """`then` gets a result before the next message is read, so no update can overtake it."""
        answered: list[Request] = []

        def take(call: Request) -> None:
            if call.succeeded:
                then(call.result)
            answered.append(call)

        self.begin(method, params, take)
        self.peer.wait(method, lambda: answered, self.context.patience)
        return answered[0] if answered else Request(method)

    def cancel(self, session_id: str | None) -> None:
        """A client that cancels must also answer that session's open questions."""
        self.peer.notify("session/cancel", {"sessionId": session_id})
        for asked in [it for it in self.unanswered if dig(it, "params", "sessionId") == session_id]:
            self.unanswered.remove(asked)
            self.peer.respond(asked, {"outcome": {"outcome": "cancelled"}})

    def require(self, call: Request) -> dict[str, Json]:
        if call.answer is None:
            raise Inconclusive(f"{call.complaint}; {self.peer.last_words()}")
        if call.error is not None:
            raise (Inconclusive if is_demanded(call) else Refusal)(self.complaint(call))
        if not isinstance(call.result, dict):
            raise Inconclusive(f"{call.method} returned no object")
        return call.result

    def complaint(self, call: Request) -> str:
        return call.complaint + (self._login.on_offer() if is_demanded(call) else "")


class Login:
    """The agent's ways to authenticate that can be tried with nobody at hand."""

    def __init__(self, handshake: Json, named: str) -> None:
        methods = objects(dig(handshake, "authMethods"))
        self._offered = {str(each.get("id") or each.get("methodId")): each for each in methods}
        self._outcomes: dict[str, str] = {}
        unaided = [name for name, method in self._offered.items() if _needs_nobody(method)]
        unaided.sort(key=lambda name: not _BY_KEY.search(_title(self._offered[name])))
        self.left = [] if named else unaided
        self.named = "" if named == NONE else named

    def tried(self, method: str, call: Request) -> None:
        self._outcomes[method] = "accepted" if call.succeeded else call.complaint

    def on_offer(self) -> str:
        """For the end of a complaint."""
        names = (f"{name} ({self._outcomes.get(name, 'not tried')})" for name in self._offered)
        listed = one_line(", ".join(names), 400)
        return listed and f"; it offers to authenticate by {listed}, which `authenticate:` can name"


def is_demanded(call: Request) -> bool:
    """Some agents use that code for any error, so on most methods the message must agree."""
    says_so = call.method == "session/new" or _DEMAND.search(call.complaint)
    return dig(call.error, "code") == AUTH_REQUIRED and bool(says_so)


def _title(method: dict[str, Json]) -> str:
    return " ".join(str(method.get(key, "")) for key in ("id", "methodId", "name", "type"))


def _needs_nobody(method: dict[str, Json]) -> bool:
    if method.get("type") not in (None, "agent", "env_var") or dig(
        method, "_meta", "terminal-auth"
    ):
        return False
    return bool(_BY_KEY.search(_title(method)) or not _BY_PERSON.search(_title(method)))
