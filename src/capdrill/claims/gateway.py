"""Claims in a gateway's `provider_tool_capabilities` answer. They are about the headless CLIs."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from capdrill.claims.cells import read_cell
from capdrill.claims.claim import Claim, ClaimSheet, UnreadClaim
from capdrill.claims.names import Naming, known_name, resembles
from capdrill.core.errors import InputError
from capdrill.core.files.located import Trail, json_lines
from capdrill.core.files.text import parse_json
from capdrill.core.jsondata import Json, dig

# The features that have a row. compactionControls has none: it says that the gateway has a flag,
# not that the agent compacts.
FEATURES = {"sessionContinuity": "resume", "multimodalInputs": "images"}
# Whether a request can pass servers is said here. The feature mcpServerConfiguration is also true
# of a provider whose servers are configured outside the gateway.
CONTROLS = {"mcpServers": "mcp"}
_MAY_HAVE_FEATURES = re.compile(r'"(features|sessionContinuity|multimodalInputs)"', re.IGNORECASE)
_VERSION = re.compile(r"\d+(?:\.\d+)+(?:-[\w.]+)?")


@dataclass(frozen=True)
class _File:
    path: Path
    lines: dict[Trail, int]

    def where(self, trail: Trail) -> str:
        return f"{self.path}:{self.lines.get(trail, 1)}"

    def source(self, trail: Trail) -> str:
        return f"{self.path.name}:{self.lines.get(trail, 1)}"


def gateway_sheets(text: str, path: Path, naming: Naming | None = None) -> list[ClaimSheet]:
    if not _MAY_HAVE_FEATURES.search(text):
        return []
    providers = list(_providers(parse_json(text, path), ()))
    file = _File(path, json_lines(text))
    sheets = [_sheet(provider, trail, file, naming or Naming()) for trail, provider in providers]
    return [sheet for sheet in sheets if sheet.claims or sheet.unread]


def _providers(value: Json, trail: Trail) -> Iterator[tuple[Trail, dict[str, Json]]]:
    """One provider, or many by name or in a list, also inside an MCP result."""
    if _features_key(value):
        yield trail, value
    elif isinstance(value, dict | list) and len(trail) < 4:
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _providers(child, (*trail, step))


def _features_key(value: Json) -> str | None:
    """The key of a provider's features as it is written, which may be wrongly."""
    keys = value if isinstance(value, dict) else ()
    tables = [key for key in keys if isinstance(value[key], dict) or _is_names(value[key])]
    if "features" in tables:
        return "features"
    return next((key for key in tables if resembles(key, ["features"])), None)


def _is_names(value: Json) -> bool:
    """Whether features are given as a list of those that are supported."""
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _sheet(provider: dict[str, Json], trail: Trail, file: _File, naming: Naming) -> ClaimSheet:
    key, kind = str(_features_key(provider)), str(provider.get("providerKind") or "cli").lower()
    known_name(key, ["features"], file.where((*trail, key)))
    said: list[Claim | UnreadClaim] = []
    listed = isinstance(provider[key], list)
    for written, feature in (
        dict.fromkeys(provider[key], True) if listed else provider[key]
    ).items():
        at = (*trail, key) if listed else (*trail, key, written)
        name = known_name(written, FEATURES, file.where(at))
        if name and not isinstance(_supported(feature), bool):
            raise InputError(f"{file.where(at)}: {written}: 'supported' must be true or false")
        said += _read(written, feature, kind, at, file, naming)
    for name in CONTROLS:
        if (control := dig(provider, "controls", name)) is not None:
            said += _read(name, control, kind, (*trail, "controls", name), file, naming)
    at = (*trail, "cli") if "cli" in provider else trail
    written = provider.get("cli", trail[-1] if trail else None)
    if not isinstance(written, str):
        claims = tuple(each for each in said if isinstance(each, Claim))
        if any(claim.row in FEATURES.values() for claim in claims):
            raise InputError(f"{file.where(at)}: 'cli' must name the provider")
        return ClaimSheet("", file.source(at), claims)
    agent = naming.agent_of_a_program(written, file.where(at)).name
    found = _VERSION.search(str(dig(provider, "acp", "targetVersion")))
    version = found[0] if found else None
    return ClaimSheet(agent, file.source(at), surface="cli", version=version).saying(said)


def _supported(feature: Json) -> Json:
    return feature.get("supported") if isinstance(feature, dict) else feature


def _read(
    name: str, feature: Json, kind: str, at: Trail, file: _File, naming: Naming
) -> list[Claim | UnreadClaim]:
    supported = _supported(feature)
    if kind != "cli":  # an API, which no drill is about
        return [UnreadClaim(f"{name} ({kind})", json.dumps(supported), file.source(at))]
    stated = feature if supported is None else supported
    text = stated if isinstance(stated, str) else json.dumps(stated)
    return read_cell(name, text, naming, file.source(at))
