"""The few ACP messages that a translation is made of."""

from collections.abc import Iterator
from typing import TypeAlias

from capdrill.core.history import Kind
from capdrill.core.jsondata import Json

Said: TypeAlias = tuple[Kind, Json]

# Not ACP's. It takes back a session that stood in until the agent had named the real one.
WITHDRAW = "capdrill/withdraw"
# In the answer to `initialize`: which protocol was really spoken.
SURFACE = "capdrill/surface"


def request(number: Json, method: str, **params: Json) -> Said:
    return Kind.TO_AGENT, {"id": number, "method": method, "params": params}


def notice(method: str, session: Json) -> Said:
    return Kind.TO_AGENT, {"method": method, "params": {"sessionId": session}}


def answer(number: Json, **result: Json) -> Said:
    return Kind.FROM_AGENT, {"id": number, "result": result}


def refusal(number: Json, message: Json) -> Said:
    return Kind.FROM_AGENT, {"id": number, "error": {"message": message}}


def update(session: Json, name: str, **fields: Json) -> Said:
    params = {"sessionId": session, "update": {"sessionUpdate": name, **fields}}
    return Kind.FROM_AGENT, {"method": "session/update", "params": params}


def settings(model: Json, mode: Json) -> dict[str, Json]:
    return {"models": {"currentModelId": model}, "modes": {"currentModeId": mode}}


def greeting(surface: str, version: Json) -> Iterator[Said]:
    yield request(SURFACE, "initialize")
    yield answer(SURFACE, agentInfo={"version": version}, **{SURFACE: surface})


def choice(session: Json, name: str, value: Json) -> Iterator[Said]:
    """The client has chosen a mode or a model, and the agent has agreed."""
    yield request(name, f"session/set_{name}", sessionId=session, **{f"{name}Id": value})
    yield answer(name)
