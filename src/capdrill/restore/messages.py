"""What can be read from one ACP message, without knowing those before it."""

from pathlib import PurePath
from typing import TypeGuard
from urllib.parse import urlsplit

from capdrill.core.jsondata import Json, dig, objects
from capdrill.restore.bounds import short
from capdrill.restore.protocols.acp_words import SURFACE
from capdrill.restore.records import Connection

_LONGEST_PATH = 4096


def is_message(part: Json) -> TypeGuard[dict[str, Json]]:
    if not isinstance(part, dict) or not {"method", "id"} & part.keys():
        return False
    if part.get("method") == "session/update":
        return isinstance(dig(part, "params", "update", "sessionUpdate"), str)
    return isinstance(part.get("method"), str | None)


def names_a_session(part: Json) -> bool:
    """What tells a damaged or wrapped message from a line of a log in JSON."""
    return "session" in ascii(part)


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
