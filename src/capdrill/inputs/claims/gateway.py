"""Claims in a gateway's `provider_tool_capabilities` answer. They are about the headless CLIs."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from capdrill.core.claims import Claim, ClaimSheet
from capdrill.core.errors import InputError
from capdrill.core.history import Json, dig
from capdrill.inputs.claims import words
from capdrill.inputs.text import parse_json

# compactionControls is left out: it says that the gateway has a flag, not that the agent compacts.
_FEATURES = {"sessionContinuity": "resume", "multimodalInputs": "images"}
_MAY_HAVE_FEATURES = re.compile(r'"(features|sessionContinuity|multimodalInputs)"', re.IGNORECASE)
_VERSION = re.compile(r"\d+(?:\.\d+)+(?:-[\w.]+)?")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\],:\n]')

# The keys and list positions that lead to a value.
_Trail = tuple[str | int, ...]


@dataclass(frozen=True)
class _File:
    path: Path
    lines: dict[_Trail, int]

    def where(self, trail: _Trail) -> str:
        return f"{self.path}:{self.lines.get(trail, 1)}"

    def source(self, trail: _Trail) -> str:
        return f"{self.path.name}:{self.lines.get(trail, 1)}"


def gateway_sheets(text: str, path: Path) -> list[ClaimSheet]:
    if not _MAY_HAVE_FEATURES.search(text):
        return []
    providers = list(_providers(parse_json(text, path), ()))
    file = _File(path, _key_lines(text))
    sheets = [_sheet(provider, trail, file) for trail, provider in providers]
    return [sheet for sheet in sheets if sheet.claims]


def _providers(value: Json, trail: _Trail) -> Iterator[tuple[_Trail, dict[str, Json]]]:
    """One provider, or many by name or in a list, also inside an MCP result."""
    if _features_key(value):
        if value.get("providerKind", "cli") == "cli":
            yield trail, value
    elif isinstance(value, dict | list) and len(trail) < 4:
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _providers(child, (*trail, step))


def _features_key(value: Json) -> str | None:
    """As it is written, which may be wrongly."""
    keys = value if isinstance(value, dict) else ()
    tables = [key for key in keys if isinstance(value[key], dict)]
    if "features" in tables:
        return "features"
    return next((key for key in tables if words.resembles(key, ["features"])), None)


def _sheet(provider: dict[str, Json], trail: _Trail, file: _File) -> ClaimSheet:
    claims, key = [], str(_features_key(provider))
    words.known_name(key, ["features"], file.where((*trail, key)))
    for written, feature in provider[key].items():
        at = (*trail, key, written)
        if name := words.known_name(written, _FEATURES, file.where(at)):
            supported = feature.get("supported") if isinstance(feature, dict) else feature
            if not isinstance(supported, bool):
                raise InputError(f"{file.where(at)}: {written}: 'supported' must be true or false")
            claims.append(Claim(_FEATURES[name], supported, file.source(at)))
    at = (*trail, "cli") if "cli" in provider else trail
    written = provider.get("cli", trail[-1] if trail else None)
    if claims and not isinstance(written, str):
        raise InputError(f"{file.where(at)}: 'cli' must name the provider")
    agent = words.agent_selector(str(written), file.where(at)).name
    version = _VERSION.search(str(dig(provider, "acp", "targetVersion")))
    return ClaimSheet(agent, file.source(at), tuple(claims), "cli", version[0] if version else None)


def _key_lines(text: str) -> dict[_Trail, int]:
    """The line of each key in valid JSON, which the json module does not keep."""
    lines: dict[_Trail, int] = {}
    trail: list[str | int] = []
    line, string = 1, ""
    for token in _TOKEN.findall(text):
        match token:
            case "\n":
                line += 1
            case "{" | "[":
                trail.append("" if token == "{" else 0)
            case "}" | "]":
                trail.pop()
            case ",":
                if isinstance(trail[-1], int):
                    trail[-1] += 1
            case ":":
                trail[-1] = json.loads(string)
                lines[tuple(trail)] = line
            case _:
                string = token
    return lines
