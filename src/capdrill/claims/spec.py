"""Claims in agentspecs harnesses: one to a file, or several in a list, a mapping or a stream."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from capdrill.claims import words
from capdrill.claims.cells import read_cell
from capdrill.claims.naming import Naming, column_key
from capdrill.claims.records import Claim, ClaimSheet, PlacedClaim, Remedy, Unread
from capdrill.claims.spec_extras import extra_claims, is_names
from capdrill.core.files.yamldoc import Doc, parse_yaml_stream
from capdrill.truth.rows import ROWS

_SPEC_KEYS = ("id", "enabled", "acp", "requires", "capabilities")
_ACP_KEYS = ("command", "args", "native_session", "load_session")
# The capabilities that the schema of a spec has. In these, a slip is an error.
_CAPABILITIES = (
    *("resume", "fork_history", "interrupt", "steering", "images", "compaction"),
    *("vendor_id", "native_session", "auto_run", "runs_unasked"),
)

# Spares a folder's other YAML from being parsed, and so from having to be valid.
_HAS_SPEC_KEY = re.compile(r"""(?:^|[{,-])[ \t]*["']?(?:id|capabilities)["']? *:""", re.I | re.M)

# A range may have spaces in it: `>=1 <2`, `1.x || 2.x`, `1.0.0 - 2.0.0`, `name @ url`.
_WORD = re.compile(r"(?:\S|(?<=[<>=^~|,@])\s|(?<= -) |\s+(?=[<>=!~^]+\s*v?\d|\|\||- \d|@ ))+")
_PIN = re.compile(
    r"(?:--[\w-]+=)?(?P<package>(?!-)[^\s<>=!]*[^\s<>=!~/:])\s*"
    r"(?:@\s*|(?=(?:===?|[<>]=?|[!~]=)\s*v?\d))(?P<wanted>.+)"
)
_HOST = re.compile(r"[a-z][\w-]*(?:\.[a-z][\w-]*)+", re.I)
_RUNNERS = ("npx", "uvx", "node", "python")


def spec_sheets(text: str, path: Path, naming: Naming | None = None) -> list[ClaimSheet]:
    is_json = path.suffix.lower() == ".json"
    if not _HAS_SPEC_KEY.search(text) or (is_json and '"capabilities"' not in text):
        return []
    # JSON is YAML, but for its tabs. Inside its strings those are escaped.
    roots = parse_yaml_stream(text.replace("\t", " ") if is_json else text, path)
    specs = (spec for root in roots for spec in _specs_in(root, None, nested=is_json))
    return [_sheet(spec, key, naming or Naming()) for spec, key in specs]


def _specs_in(doc: Doc, key: Doc | None, nested: bool) -> Iterator[tuple[Doc, Doc | None]]:
    """Each with the key that it stands under. Other people's YAML has `capabilities` too."""
    if _claims_a_row(doc, key) if nested else is_spec(doc):
        yield doc, key
    elif doc.is_list:
        for item in doc.items():
            yield from _specs_in(item, None, nested or not _has_id(item))
    elif doc.is_mapping:
        for name, value in doc.pairs():
            yield from _specs_in(value, name, True)


def _has_id(doc: Doc) -> bool:
    return doc.is_mapping and "id" in map(words.folded, doc.entries())


def _claims_a_row(doc: Doc, under: Doc | None) -> bool:
    entries = doc.entries() if doc.is_mapping else {}
    tables = [value for key, value in entries.items() if words.resembles(key, ["capabilities"])]
    rows = {row for table in tables for row in _rows_in(table)}
    # The card of any server, which has no name, may have `streaming` and `resources`.
    return bool(rows) if entries.get("id", under) else not rows.isdisjoint(_CAPABILITIES)


def _rows_in(doc: Doc) -> list[str]:
    """The rows that its keys name, at any depth, or the items of a list."""
    entries = doc.entries() if doc.is_mapping else {}
    listed = [item.text() for item in doc.items() if doc.is_list and _is_plain(item)]
    own = [column.row for name in (*entries, *listed) if (column := Naming().column(name))]
    return own + [row for value in entries.values() if value.is_mapping for row in _rows_in(value)]


def _is_plain(doc: Doc) -> bool:
    return not (doc.is_mapping or doc.is_list)


def _is_blank(doc: Doc) -> bool:
    return len(doc.texts()) == 1 and words.is_blank(doc.texts()[0])


def _sheet(root: Doc, under: Doc | None, naming: Naming) -> ClaimSheet:
    spec = _fields(root, _SPEC_KEYS)
    if under and "id" not in spec:
        spec["id"] = under, under
    for name in ("id", "capabilities"):
        if name not in spec:
            root.fail(f"{name!r} is missing")
    acp = _fields(spec["acp"][1], _ACP_KEYS) if "acp" in spec else {}
    requires = _fields(spec["requires"][1], ["binaries"]) if "requires" in spec else {}
    id_key, id_value = spec["id"]
    selector = naming.agent_of_a_program(id_value.text(), _where(id_key))
    said = [*(placed.claim for placed in placed_claims(root)), *_other_keys(spec, naming)]
    said += [each for each in extra_claims(root) if isinstance(each, Unread)]
    launch = [word for key in ("command", "args") if key in acp for word in acp[key][1].texts()]
    binaries = requires["binaries"][1].texts() if requires else ()
    pinned = _pin(
        selector.name, [word for text in launch for word in _WORD.findall(text)], binaries
    )
    version, version_range = words.pin(selector.version or pinned)
    return ClaimSheet(
        selector.name,
        _source(id_key),
        tuple(each for each in said if isinstance(each, Claim)),
        selector.surface or "acp",
        version,
        enabled="enabled" not in spec or spec["enabled"][1].flag(),
        version_range=version_range,
        profile=selector.profile,
        unread=tuple(each for each in said if isinstance(each, Unread)),
    )


def placed_claims(root: Doc) -> Iterator[PlacedClaim]:
    """The claims of a spec that `spec_sheets` accepts."""
    spec = _fields(root, _SPEC_KEYS)
    heading, table = spec["capabilities"]
    fields = _fields(table, _CAPABILITIES, unless=Naming().column)
    for name, pair in fields.items():
        yield from _claims("capabilities", name, *pair)
    # The spec's default: it asks about every command.
    if "auto_run" not in (words.ROW_NAMES[name] for name in fields):
        yield PlacedClaim("capabilities", "auto_run", Claim("auto_run", [], _source(heading)))
    acp = _fields(spec["acp"][1], _ACP_KEYS) if "acp" in spec else {}
    if "native_session" in acp:
        yield from _claims("acp", "native_session", *acp["native_session"])
    yield from (each for each in extra_claims(root) if isinstance(each, PlacedClaim))


def is_spec(root: Doc) -> bool:
    keys = [words.folded(key) for key in root.entries()] if root.is_mapping else []
    return {"id", "acp"} <= set(keys) or any(words.resembles(key, ["capabilities"]) for key in keys)


def _fields(
    doc: Doc, known: Collection[str], unless: Callable[[str], object] = lambda _: None
) -> dict[str, tuple[Doc, Doc]]:
    """The keys that capdrill reads, with their values. The others are the spec's own business."""
    fields: dict[str, tuple[Doc, Doc]] = {}
    for key, value in doc.pairs():
        if words.folded(key.text()) not in known and unless(key.text()):
            continue  # an everyday name, and no misspelling
        name = words.known_name(key.text(), known, _where(key))
        if name in fields:
            key.fail(f"{name!r} is given twice")
        if name and not value.is_empty:
            fields[name] = key, value
    return fields


def _other_keys(spec: dict[str, tuple[Doc, Doc]], naming: Naming) -> Iterator[Claim | Unread]:
    """The capabilities that are read like a table's cells."""
    for key, value in spec["capabilities"][1].pairs():
        name = words.folded(key.text())
        if name in _CAPABILITIES or (name == "modes" and is_names(value)):
            continue
        rows = _rows_in(value) if value.is_mapping else []
        if rows and column_key(key.text()) not in naming.columns:
            why = f"{key.text()!r} has keys inside it that may be rows. Move them up beside it"
            remedy = Remedy("columns", key.text(), words.NONE)
            yield Unread(key.text(), "a mapping", _source(key), tuple(rows), why, remedy)
        else:
            text = ", ".join(value.texts()) if all(map(_is_plain, value.items())) else "a mapping"
            is_empty_list = value.is_list and not value.items() and naming.column(key.text())
            yield from read_cell(key.text(), "no" if is_empty_list else text, naming, _source(key))


def _claims(section: str, name: str, key: Doc, value: Doc) -> Iterator[PlacedClaim]:
    row = words.ROW_NAMES[name]
    if row == "auto_run" and any(item.is_mapping for item in value.items()):
        lists = (claim for item in value.items() for claim in _command_lists(item))
        yield from (PlacedClaim(section, name, claim) for claim in lists)
        return
    if not _is_blank(value):
        claimed = words.claim_value(ROWS[row], value.texts(), _where(key))
        yield PlacedClaim(section, name, Claim(row, claimed, _source(key)))


def _command_lists(doc: Doc) -> Iterator[Claim]:
    """The long form of auto_run: `allow`, `never` or both, for one mode or for several."""
    fields = doc.fields(("mode", "allow", "never"))
    if not fields.keys() - {"mode"}:
        doc.fail("auto_run needs `allow:` or `never:`, with a list of patterns")
    modes = [mode.strip() for mode in fields["mode"].texts()] if "mode" in fields else []
    for kind in ("allow", "never"):
        if listed := fields.get(kind):
            claimed = words.claim_value(ROWS["auto_run"], listed.texts(), _where(listed))
            if (
                _is_blank(listed)
                or not isinstance(claimed, list)
                or (kind == "never" and not claimed)
            ):
                listed.fail(f"`{kind}:` takes a list of patterns")
            for mode in modes or [""]:
                yield Claim("auto_run", claimed, _source(listed), mode, kind == "never")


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
