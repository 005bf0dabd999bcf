"""The few ACP messages that a translation is made of."""

import json
from collections.abc import Iterator
from enum import StrEnum
from typing import TypeAlias

from capdrill.core.history import Kind
from capdrill.core.jsondata import Json

Said: TypeAlias = tuple[Kind, Json]

# Not ACP's. It takes back a session that stood in until the agent had named the real one.
WITHDRAW = "capdrill/withdraw"
# In the answer to `initialize`: which protocol was really spoken.
SURFACE = "capdrill/surface"


class Trouble(StrEnum):
    """Not ACP's: the kinds of harm that an agent can report of a conversation."""

    # Nothing makes up for it.
    UNSAVED = "capdrill/unsaved"
    # It holds until the session is reopened.
    GONE = "capdrill/gone"
    # It holds until a turn completes.
    DISTURBED = "capdrill/disturbed"


def request(number: Json, method: str, **params: Json) -> Said:
    return Kind.TO_AGENT, {"id": number, "method": method, "params": params}


def notice(method: str, session: Json) -> Said:
    return Kind.TO_AGENT, {"method": method, "params": {"sessionId": session}}


def trouble(kind: Trouble, session: Json, what: str | None) -> Said:
    """With no `what`, the trouble is over."""
    return Kind.TO_AGENT, {"method": kind, "params": {"sessionId": session, "what": what}}


def extension(number: Json, method: str, subject: Json) -> Said:
    """A request that ACP has no word for, and that so may act until it is answered."""
    return request(number, f"_{method}", title=subject)


def answer(number: Json, **result: Json) -> Said:
    return Kind.FROM_AGENT, {"id": number, "result": result}


def refusal(number: Json, message: Json) -> Said:
    return Kind.FROM_AGENT, {"id": number, "error": {"message": message}}


def update(session: Json, name: str, **fields: Json) -> Said:
    params = {"sessionId": session, "update": {"sessionUpdate": name, **fields}}
    return Kind.FROM_AGENT, {"method": "session/update", "params": params}


def settings(**stated: Json) -> dict[str, Json]:
    options = [{"id": name, "currentValue": value} for name, value in stated.items()]
    return {"configOptions": options}


def whole(value: Json) -> str:
    """A setting of any shape as text, so that all of it is compared."""
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def greeting(surface: str, version: Json) -> Iterator[Said]:
    yield request(SURFACE, "initialize")
    yield answer(SURFACE, agentInfo={"version": version}, **{SURFACE: surface})


def choice(session: Json, name: str, value: Json) -> Iterator[Said]:
    """The client has chosen the value of a setting, and the agent has agreed."""
    yield request(name, "session/set_config_option", sessionId=session, configId=name, value=value)
    yield answer(name)
