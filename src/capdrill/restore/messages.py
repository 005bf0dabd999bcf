"""What can be read from one ACP message, without knowing those before it."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from pathlib import PurePath
from typing import TypeGuard
from urllib.parse import urlsplit

from capdrill.core.jsondata import Json, dig, objects
from capdrill.restore.bounds import short
from capdrill.restore.protocols.acp_words import SURFACE
from capdrill.restore.records import Connection

_LONGEST_PATH = 4096
# A request with one of these words in its method leaves nothing to check if it gets no answer.
_ONLY_ASKS = {"get", "list", "read", "search", "status", "info", "suggestions", "ping"}
_TASK_ENDINGS = {"completed": "completed", "failed": "failed", "stopped": "failed"}


def is_message(part: Json) -> TypeGuard[dict[str, Json]]:
    if not isinstance(part, dict) or not {"method", "id"} & part.keys():
        return False
    if part.get("method") == "session/update":
        return isinstance(dig(part, "params", "update", "sessionUpdate"), str)
    return isinstance(part.get("method"), str | None)


def names_a_session(part: Json) -> bool:
    """What tells a damaged or wrapped message from a line of a log in JSON."""
    return "session" in ascii(part)


def may_act(method: str) -> bool:
    """Whether a client's request is one outside ACP's own that may change something."""
    words = {word.lower() for word in re.findall("[A-Za-z][a-z]*", method)}
    return method.startswith(("_", "mcp/", "session/delete")) and not words & _ONLY_ASKS


def as_call(update: Mapping[str, Json]) -> Mapping[str, Json] | None:
    """An update as the report of a call. A terminal or a task may outlive its tool call."""
    match update.get("sessionUpdate"):
        case "tool_call" | "tool_call_update":
            return update
        case "terminal_update" | "terminal_output_chunk":
            name = f"terminal {short(update.get('terminalId'))}"
            call = {"toolCallId": name, "title": update.get("command"), "kind": "execute"}
            if isinstance(ended := update.get("exitStatus"), dict):
                return call | {"status": "completed" if ended.get("exitCode") == 0 else "failed"}
            return call | {"status": "in_progress"} if "exitStatus" in update else call
        case "async_task_spawned" | "async_task_state_update":
            name = f"task {short(update.get('asyncTaskId'))}"
            status = _TASK_ENDINGS.get(str(update.get("state")), "in_progress")
            return {"toolCallId": name, "title": update.get("description"), "status": status}
    return None


def note_agent(connection: Connection, result: Json) -> None:
    info = dig(result, "agentInfo") or dig(result, "info")
    connection.surface = "acp2" if dig(result, "protocolVersion") == 2 else "acp"
    connection.package = short(dig(info, "name"))
    if surface := short(dig(result, SURFACE)):
        # These protocols state a version, and no name.
        connection.surface, connection.package = surface, PurePath(connection.program or "").name
    connection.version = short(dig(info, "version"))
    if connection.package:
        connection.parties["provider"] = f"{connection.package} {connection.version or ''}".strip()


def prompt_text(prompt: Json) -> str | None:
    blocks = objects(prompt)[:10]
    return short(" ".join(short(block.get("text")) or f"[{block.get('type')}]" for block in blocks))


def folder_in(cwd: Json) -> str | None:
    return cwd[:_LONGEST_PATH] if isinstance(cwd, str) else None


def host_in(url: Json) -> str | None:
    try:
        return short(urlsplit(url).netloc.rpartition("@")[2]) if isinstance(url, str) else None
    except ValueError:
        return None


class Steered(Enum):
    TAKEN = auto()
    NEW_TURN = auto()
    REFUSED = auto()
    UNCERTAIN = auto()


def steered(result: Json) -> Steered:
    """What the answer to a steering request says became of the input."""
    match dig(result, "outcome"):
        case "injected":
            return Steered.TAKEN
        case "startedNewTurn":
            return Steered.NEW_TURN
        case "failed" | "promptRequired":
            return Steered.REFUSED
        # An extension without outcomes refuses with an error, and else names what it made.
        case None if result in (None, {}) or dig(result, "messageId") or dig(result, "runId"):
            return Steered.TAKEN
    return Steered.UNCERTAIN
