"""The claims of an agentspecs harness that are in words of its own, and not in a row's.

Other specs use these keys for other things, so no value of theirs is an error.
"""

from collections.abc import Iterator

from capdrill.claims import modes, words
from capdrill.claims.records import Claim, PlacedClaim, Unread
from capdrill.claims.splice import TOP, pair_at
from capdrill.core.files.yamldoc import Doc
from capdrill.core.untrusted import one_line
from capdrill.truth.records import ClaimValue
from capdrill.truth.rows import ROWS

# Where each stands, its row, and its words that the row can judge. `lend` passes servers in
# session/new, by a transport that it does not name. `own` speaks of the agent's configuration.
_FIELDS: dict[tuple[str, str], tuple[str, dict[str, ClaimValue]]] = {
    ("acp", "mcp"): ("mcp", {"lend": True, "none": words.NONE}),
    (TOP, "instructions_file"): ("instructions", {f: f for f in ROWS["instructions"].words}),
}


def extra_claims(root: Doc) -> Iterator[PlacedClaim | Unread]:
    for (section, name), (row, meanings) in _FIELDS.items():
        if not (pair := pair_at(root, section, name)):
            continue
        text = _text(pair[1])
        # To an agent, the letter case of a file's name matters.
        word = text.lower() if row == "mcp" else text.removeprefix("./")
        if word in meanings:
            yield PlacedClaim(section, name, Claim(row, meanings[word], _source(pair[0])))
        elif not words.is_blank(text):
            yield Unread(f"{name} ({one_line(text, 40)})", text, _source(pair[0]), beside=row)
    said = []
    for section in ("capabilities", "acp"):  # a valid spec has the same list in both
        pair = pair_at(root, section, "modes")
        if pair and is_names(pair[1]) and (names := sorted(pair[1].texts())) not in said:
            said.append(names)
            claim = Claim(modes.ROW, list(pair[1].texts()), _source(pair[0]))
            yield PlacedClaim(section, "modes", claim)


def is_names(doc: Doc) -> bool:
    return doc.is_list and not any(item.is_list or item.is_mapping for item in doc.items())


def _text(doc: Doc) -> str:
    if doc.is_mapping or (doc.is_list and not is_names(doc)):
        return "a mapping"
    return ", ".join(doc.texts()).strip()


def _source(doc: Doc) -> str:
    return f"{doc.path.name}:{doc.line}"
