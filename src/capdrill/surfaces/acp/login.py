"""Which of an agent's ways to authenticate can be tried with nobody at hand."""

import re

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.untrusted import one_line
from capdrill.sandbox.peer import Request
from capdrill.surfaces.acp import NONE

AUTH_REQUIRED = -32000

_DEMAND = re.compile(r"auth|log ?in|sign ?in|api.?key|credential", re.IGNORECASE)
_BY_KEY = re.compile(r"api.?key|token|\benv|\bkey\b", re.IGNORECASE)
_BY_PERSON = re.compile(r"oauth|browser|device|log.?in|sign.?in|account|chatgpt", re.IGNORECASE)


class Login:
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
