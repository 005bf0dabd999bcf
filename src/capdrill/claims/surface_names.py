"""Which surface a name stands for, as people write it in tables."""

import re
from collections.abc import Sequence

from capdrill.core.errors import InputError, suggestion
from capdrill.targets.catalog import built_in, built_in_names

_EVERYDAY = {
    "acp": ("acp v1", "agent client protocol"),
    "acp2": ("acp v2",),
    "cli": ("headless", "headless cli", "one-shot", "one-shot cli", "exec"),
    "tui": ("terminal", "pty"),
    "stream-json": ("claude sdk", "claude agent sdk", "claude code sdk"),
    "app-server": ("codex app-server",),
    "serve": ("http", "server", "http server", "http + sse", "opencode serve", "opencode sdk"),
    "rpc": ("rpc mode", "pi rpc"),
}
_SDK = ("sdk", "agentsdk")
# The protocols that their vendor's one SDK speaks. Other SDKs wrap a command, or are the agent.
_OF_AN_SDK = ("stream-json", "serve")


def is_surface(written: str, surfaces: Sequence[str]) -> bool:
    return _key(written) in (*_names(surfaces), *_SDK)


def surface_called(written: str, agent: str, surfaces: Sequence[str]) -> str:
    if found := _names(surfaces).get(_key(written)):
        return found
    if _key(written) not in _SDK:
        raise InputError(f"unknown surface {written.lower()!r}. {suggestion(written, surfaces)}")
    own = built_in(agent).surfaces if agent in built_in_names() else _OF_AN_SDK
    if found := next((surface for surface in _OF_AN_SDK if surface in own), None):
        return found
    raise InputError(f"{written!r} does not say how {agent} is driven. {suggestion('', own)}")


def _names(surfaces: Sequence[str]) -> dict[str, str]:
    everyday = {_key(name): surface for surface, names in _EVERYDAY.items() for name in names}
    return everyday | {_key(surface): surface for surface in surfaces}


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
