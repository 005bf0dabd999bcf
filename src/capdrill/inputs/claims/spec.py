"""Claims in an agentspecs harness file."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from capdrill.core.claims import Claim, ClaimSheet
from capdrill.core.rows import ROWS
from capdrill.inputs.claims import words
from capdrill.inputs.yamldoc import Doc, parse_yaml

_SPEC_KEYS = ("id", "enabled", "acp", "requires", "capabilities")
_ACP_KEYS = ("command", "args", "native_session", "load_session")

# Spares a folder's other YAML from being parsed, and so from having to be valid.
_HAS_SPEC_KEY = re.compile(r"""(?:^|[{,]) *["']?(?:id|capabilities)["']? *:""", re.I | re.M)

# A range may have spaces in it: `>=1 <2`, `1.x || 2.x`, `1.0.0 - 2.0.0`, `name @ url`.
_WORD = re.compile(r"(?:\S|(?<=[<>=^~|,@])\s|(?<= -) |\s+(?=[<>=!~^]+\s*v?\d|\|\||- \d|@ ))+")
_PIN = re.compile(
    r"(?:--[\w-]+=)?(?P<package>(?!-)[^\s<>=!]*[^\s<>=!~/:])\s*"
    r"(?:@\s*|(?=(?:===?|[<>]=?|[!~]=)\s*v?\d))(?P<wanted>.+)"
)
_ONE_VERSION = re.compile(r"=*\s*v?(?!.*\.[xX](?:\.|$))(\d[\w.+-]*)")
_HOST = re.compile(r"[a-z][\w-]*(?:\.[a-z][\w-]*)+", re.I)
_RUNNERS = ("npx", "uvx", "node", "python")


class PlacedClaim(NamedTuple):
    """A claim, and the key that makes it. Some rows can be claimed under several keys."""

    section: str
    key: str
    claim: Claim


def spec_sheets(text: str, path: Path) -> list[ClaimSheet]:
    if not _HAS_SPEC_KEY.search(text):
        return []
    root = parse_yaml(text, path)
    if not _is_spec(root):
        return []
    spec = _fields(root, _SPEC_KEYS)
    for name in ("id", "capabilities"):
        if name not in spec:
            root.fail(f"{name!r} is missing")
    acp = _fields(spec["acp"][1], _ACP_KEYS) if "acp" in spec else {}
    requires = _fields(spec["requires"][1], ["binaries"]) if "requires" in spec else {}
    id_key, id_value = spec["id"]
    agent = words.agent_selector(id_value.text(), _where(id_key)).name

    _warn_of_other_keys(spec["capabilities"][1])
    claims = tuple(placed.claim for placed in placed_claims(root))
    launch = [word for key in ("command", "args") if key in acp for word in acp[key][1].texts()]
    binaries = requires["binaries"][1].texts() if requires else ()
    pin = _pin(agent, [word for text in launch for word in _WORD.findall(text)], binaries)
    exact = _ONE_VERSION.fullmatch(pin or "")
    sheet = ClaimSheet(
        agent,
        _source(id_key),
        claims,
        version=exact[1] if exact else None,
        version_range=None if exact else pin,
        enabled="enabled" not in spec or spec["enabled"][1].flag(),
    )
    return [sheet]


def placed_claims(root: Doc) -> Iterator[PlacedClaim]:
    """The claims of a spec that `spec_sheets` accepts."""
    spec = _fields(root, _SPEC_KEYS)
    heading, table = spec["capabilities"]
    fields = _fields(table, words.ROW_NAMES)
    for name, pair in fields.items():
        yield from _claims("capabilities", name, *pair)
    # The spec's default: it asks about every command.
    if "auto_run" not in (words.ROW_NAMES[name] for name in fields):
        yield PlacedClaim("capabilities", "auto_run", Claim("auto_run", [], _source(heading)))
    acp = _fields(spec["acp"][1], _ACP_KEYS) if "acp" in spec else {}
    if "native_session" in acp:
        yield from _claims("acp", "native_session", *acp["native_session"])


def _is_spec(root: Doc) -> bool:
    keys = [words.folded(key) for key in root.entries()] if root.is_mapping else []
    return {"id", "acp"} <= set(keys) or any(words.resembles(key, ["capabilities"]) for key in keys)


def _fields(doc: Doc, known: Collection[str]) -> dict[str, tuple[Doc, Doc]]:
    """The keys that capdrill reads, with their values. The others are the spec's own business."""
    fields: dict[str, tuple[Doc, Doc]] = {}
    for key, value in doc.pairs():
        name = words.known_name(key.text(), known, _where(key))
        if name in fields:
            key.fail(f"{name!r} is given twice")
        if name and not value.is_empty:
            fields[name] = key, value
    return fields


def _warn_of_other_keys(table: Doc) -> None:
    known = [*words.ROW_NAMES, "modes"]
    for key, _ in table.pairs():
        if not words.known_name(key.text(), known, _where(key)):
            words.warn_unjudged(key.text(), _where(key))


def _claims(section: str, name: str, key: Doc, value: Doc) -> Iterator[PlacedClaim]:
    row = words.ROW_NAMES[name]
    claimed = words.claim_value(ROWS[row], value.texts(), _where(key))
    if claimed is not None:
        yield PlacedClaim(section, name, Claim(row, claimed, _source(key)))


def _pin(agent: str, launch: list[str], binaries: tuple[str, ...]) -> str | None:
    """The agent's version, range or tag. Pins of runtimes and of other tools do not count."""
    command = Path(launch[0]).name if launch else agent
    pins = [
        pin
        for before, word in zip(["", *launch], launch, strict=False)
        if "--with" not in (before, word.partition("=")[0])
        and (pin := _PIN.fullmatch(word.strip("'\" ")))
        and not _HOST.fullmatch(pin["wanted"])  # user@host
    ]
    # An adapter may carry only the first word of the name, like claude-agent-acp.
    names = (agent, agent.partition("-")[0])
    pins.sort(key=lambda pin: [name not in pin["package"].lower() for name in names])
    for binary in binaries:
        pin = _PIN.fullmatch(binary.strip())
        if pin and pin["package"] in (agent, command):
            pins.append(pin)
    return next((pin["wanted"] for pin in pins if pin["package"] not in _RUNNERS), None)


def _where(doc: Doc) -> str:
    return f"{doc.path}:{doc.line}"


def _source(doc: Doc) -> str:
    return f"{doc.path.name}:{doc.line}"
