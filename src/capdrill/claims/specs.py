"""Claims in agentspecs harnesses: one to a file, or several in a list, a mapping or a stream.

A slip in a key that the schema of a spec has is an error. Any other key is read as a table's column
is, since other people's YAML has `capabilities` too.
"""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from capdrill.claims.cells import claim_value, is_blank, read_cell
from capdrill.claims.claim import MODES_ROW, NONE, Claim, ClaimSheet, Remedy, UnreadClaim
from capdrill.claims.names import Naming, column_key, folded, known_name, pin, resembles
from capdrill.core.files.yamldoc import Doc, parse_yaml_stream
from capdrill.core.untrusted import one_line
from capdrill.truth.records import ClaimValue
from capdrill.truth.rows import ROWS

# The section of a key that stands at the top of the file.
TOP = ""

_SPEC_KEYS = ("id", "enabled", "acp", "requires", "capabilities")
_ACP_KEYS = ("command", "args", "native_session", "load_session")
# The capabilities that the schema of a spec has, and the row of each.
_CAPABILITIES = {
    key: row
    for row in (
        *("resume", "fork_history", "interrupt", "steering", "images", "compaction"),
        *("vendor_id", "auto_run"),
    )
    for key in (row, *ROWS[row].traits.aliases)
}
# Claims in words of the schema's own: where each stands, its row, and the words that the row can
# judge. Other specs use these keys for other things, so no value is an error. `lend` passes servers
# in session/new, by a transport that it does not name. `own` speaks of the agent's configuration.
_OWN_WORDS: dict[tuple[str, str], tuple[str, dict[str, ClaimValue]]] = {
    ("acp", "mcp"): ("mcp", {"lend": True, "none": NONE}),
    (TOP, "instructions_file"): ("instructions", {f: f for f in ROWS["instructions"].words}),
}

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


class PlacedClaim(NamedTuple):
    """A claim, and the key of a spec that makes it. Some rows can be claimed under several keys."""

    section: str
    key: str
    claim: Claim


def spec_sheets(text: str, path: Path, naming: Naming | None = None) -> list[ClaimSheet]:
    is_json = path.suffix.lower() == ".json"
    if not _HAS_SPEC_KEY.search(text) or (is_json and '"capabilities"' not in text):
        return []
    # JSON is YAML, but for its tabs. Inside its strings those are escaped.
    roots = parse_yaml_stream(text.replace("\t", " ") if is_json else text, path)
    specs = (spec for root in roots for spec in _specs_in(root, None, nested=is_json))
    return [_sheet(spec, key, naming or Naming()) for spec, key in specs]


def _specs_in(doc: Doc, key: Doc | None, nested: bool) -> Iterator[tuple[Doc, Doc | None]]:
    """The specs in a document, each with the key that it stands under."""
    if _holds_a_table(doc):
        return
    if _claims_a_row(doc, key) if nested else is_spec(doc):
        yield doc, key
    elif doc.is_list:
        for item in doc.items():
            yield from _specs_in(item, None, nested or not _has_id(item))
    elif doc.is_mapping:
        for name, value in doc.pairs():
            yield from _specs_in(value, name, True)


def _holds_a_table(doc: Doc) -> bool:
    """Whether its `capabilities` are those of several agents, each with a record of its own."""
    table = doc.entries().get("capabilities") if doc.is_mapping and not _has_id(doc) else None
    records = table.entries() if table and table.is_mapping else {}
    return any(Naming().knows(name) and not _is_plain(it) for name, it in records.items())


def _has_id(doc: Doc) -> bool:
    return doc.is_mapping and "id" in map(folded, doc.entries())


def _claims_a_row(doc: Doc, under: Doc | None) -> bool:
    entries = doc.entries() if doc.is_mapping else {}
    tables = [value for key, value in entries.items() if resembles(key, ["capabilities"])]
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
    return len(doc.texts()) == 1 and is_blank(doc.texts()[0])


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
    said += [each for each in _in_own_words(root) if isinstance(each, UnreadClaim)]
    launch = [word for key in ("command", "args") if key in acp for word in acp[key][1].texts()]
    binaries = requires["binaries"][1].texts() if requires else ()
    pinned = _pin(
        selector.name, [word for text in launch for word in _WORD.findall(text)], binaries
    )
    version, version_range = pin(selector.version or pinned)
    return ClaimSheet(
        selector.name,
        _source(id_key),
        surface=selector.surface or "acp",
        version=version,
        enabled="enabled" not in spec or spec["enabled"][1].flag(),
        version_range=version_range,
        profile=selector.profile,
    ).saying(said)


def placed_claims(root: Doc) -> Iterator[PlacedClaim]:
    """The claims of a spec that `spec_sheets` accepts."""
    spec = _fields(root, _SPEC_KEYS)
    heading, table = spec["capabilities"]
    fields = _fields(table, _CAPABILITIES, unless=Naming().column)
    for name, pair in fields.items():
        yield from _claims("capabilities", name, *pair)
    # The spec's default: it asks about every command.
    if "auto_run" not in (_CAPABILITIES[name] for name in fields):
        yield PlacedClaim("capabilities", "auto_run", Claim("auto_run", [], _source(heading)))
    acp = _fields(spec["acp"][1], _ACP_KEYS) if "acp" in spec else {}
    if "native_session" in acp:
        yield from _claims("acp", "native_session", *acp["native_session"])
    yield from (each for each in _in_own_words(root) if isinstance(each, PlacedClaim))


def is_spec(root: Doc) -> bool:
    keys = [folded(key) for key in root.entries()] if root.is_mapping else []
    return {"id", "acp"} <= set(keys) or any(resembles(key, ["capabilities"]) for key in keys)


def _fields(
    doc: Doc, known: Collection[str], unless: Callable[[str], object] = lambda _: None
) -> dict[str, tuple[Doc, Doc]]:
    """The keys that capdrill reads, with their values. The others are the spec's own business."""
    fields: dict[str, tuple[Doc, Doc]] = {}
    for key, value in doc.pairs():
        if folded(key.text()) not in known and unless(key.text()):
            continue  # an everyday name, and no misspelling
        name = known_name(key.text(), known, _where(key))
        if name in fields:
            key.fail(f"{name!r} is given twice")
        if name and not value.is_empty:
            fields[name] = key, value
    return fields


def _other_keys(spec: dict[str, tuple[Doc, Doc]], naming: Naming) -> Iterator[Claim | UnreadClaim]:
    """The capabilities that are read like a table's cells."""
    for key, value in spec["capabilities"][1].pairs():
        name = folded(key.text())
        if name in _CAPABILITIES or (name == "modes" and _is_names(value)):
            continue
        rows = _rows_in(value) if value.is_mapping else []
        if rows and column_key(key.text()) not in naming.columns:
            why = f"{key.text()!r} has keys inside it that may be rows. Move them up beside it"
            remedy = Remedy("columns", key.text(), NONE)
            yield UnreadClaim(key.text(), "a mapping", _source(key), tuple(rows), why, remedy)
        else:
            is_empty_list = value.is_list and not value.items() and naming.column(key.text())
            text = "no" if is_empty_list else _text(value)
            yield from read_cell(key.text(), text, naming, _source(key))


def _claims(section: str, name: str, key: Doc, value: Doc) -> Iterator[PlacedClaim]:
    row = _CAPABILITIES[name]
    if row == "auto_run" and any(item.is_mapping for item in value.items()):
        lists = (claim for item in value.items() for claim in _command_lists(item))
        yield from (PlacedClaim(section, name, claim) for claim in lists)
        return
    if not _is_blank(value):
        claimed = claim_value(ROWS[row], value.texts(), _where(key))
        yield PlacedClaim(section, name, Claim(row, claimed, _source(key)))


def _command_lists(doc: Doc) -> Iterator[Claim]:
    """The long form of auto_run: `allow`, `never` or both, for one mode or for several."""
    fields = doc.fields(("mode", "allow", "never"))
    if not fields.keys() - {"mode"}:
        doc.fail("auto_run needs `allow:` or `never:`, with a list of patterns")
    modes = [mode.strip() for mode in fields["mode"].texts()] if "mode" in fields else []
    for kind in ("allow", "never"):
        if listed := fields.get(kind):
            claimed = claim_value(ROWS["auto_run"], listed.texts(), _where(listed))
            if (
                _is_blank(listed)
                or not isinstance(claimed, list)
                or (kind == "never" and not claimed)
            ):
                listed.fail(f"`{kind}:` takes a list of patterns")
            for mode in modes or [""]:
                yield Claim("auto_run", claimed, _source(listed), mode, kind == "never")


def _in_own_words(root: Doc) -> Iterator[PlacedClaim | UnreadClaim]:
    for (section, name), (row, meanings) in _OWN_WORDS.items():
        if not (pair := pair_at(root, section, name)):
            continue
        text = _text(pair[1]).strip()
        # To an agent, the letter case of a file's name matters.
        word = text.lower() if row == "mcp" else text.removeprefix("./")
        if word in meanings:
            yield PlacedClaim(section, name, Claim(row, meanings[word], _source(pair[0])))
        elif not is_blank(text):
            yield UnreadClaim(f"{name} ({one_line(text, 40)})", text, _source(pair[0]), beside=row)
    said = []
    for section in ("capabilities", "acp"):  # a valid spec has the same list in both
        pair = pair_at(root, section, "modes")
        if pair and _is_names(pair[1]) and (names := sorted(pair[1].texts())) not in said:
            said.append(names)
            claim = Claim(MODES_ROW, list(pair[1].texts()), _source(pair[0]))
            yield PlacedClaim(section, "modes", claim)


def pair_at(root: Doc, section: str, key: str) -> tuple[Doc, Doc] | None:
    """A key of a section and its value, in whatever case and with whatever separator."""
    parent = (root, root) if section == TOP else pair_at(root, TOP, section)
    pairs = parent[1].pairs() if parent else []
    return next((pair for pair in pairs if folded(pair[0].text()) == key), None)


def _is_names(doc: Doc) -> bool:
    return doc.is_list and all(map(_is_plain, doc.items()))


def _text(doc: Doc) -> str:
    """A value as a table's cell would have it."""
    return ", ".join(doc.texts()) if all(map(_is_plain, doc.items())) else "a mapping"


def _pin(agent: str, launch: list[str], binaries: tuple[str, ...]) -> str | None:
    """The agent's version, range or tag. Pins of runtimes and of other tools do not count."""
    command = Path(launch[0]).name if launch else agent
    pins = [
        found
        for before, word in zip(["", *launch], launch, strict=False)
        if "--with" not in (before, word.partition("=")[0])
        and (found := _PIN.fullmatch(word.strip("'\" ")))
        and not _HOST.fullmatch(found["wanted"])  # user@host
    ]
    # An adapter may carry only the first word of the name, like claude-agent-acp.
    names = (agent, agent.partition("-")[0])
    pins.sort(key=lambda found: [name not in found["package"].lower() for name in names])
    for binary in binaries:
        found = _PIN.fullmatch(binary.strip())
        if found and found["package"] in (agent, command):
            pins.append(found)
    return next((found["wanted"] for found in pins if found["package"] not in _RUNNERS), None)


def _where(doc: Doc) -> str:
    return f"{doc.path}:{doc.line}"


def _source(doc: Doc) -> str:
    return f"{doc.path.name}:{doc.line}"
