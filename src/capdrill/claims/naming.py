"""Which agent and which row a name stands for, as people write them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, cached_property
from unicodedata import normalize

from capdrill.claims.everyday import TITLES, Column
from capdrill.claims.surface_names import surface_called
from capdrill.claims.words import NONE, ROW_NAMES, folded
from capdrill.core.errors import InputError
from capdrill.core.names import Selector
from capdrill.surfaces import surface_names
from capdrill.targets.catalog import built_in, built_in_names
from capdrill.truth.records import TargetResult, rows_in, surfaces_in
from capdrill.truth.rows import ROWS, Row
from capdrill.truth.vocabulary import GATEWAY_NAMES

# An agent's id -> what else it is called.
Aliases = Mapping[str, Sequence[str]]

# Around a title, these words change nothing: "Cancel a running turn", "Session fork".
_FILLER = re.compile(
    r"\b(an?|the|by id|mid|running|current|active|in|turns?|prompts?|sessions?|conversations?"
    r"|threads?|auto|automatic|beta|experimental|unstable|acp)\b"
)
_STANDING = re.compile(r"\s*\((beta|alpha|experimental|preview|default|recommended|stable)\)", re.I)
# "Cancle" is this like "Cancel", and "About" is less like "Abort".
_LIKENESS = 0.82
_VERSION = re.compile(r"\s+\(?v?(\d+\.\d[\w.-]*)\)?$")
_BRACKETS = re.compile(r"^(.*?)\s*\(([^()]*)\)")
_SUFFIXES = re.compile(r"([^/@+]*)(.*)", re.DOTALL)


@cache
def column_key(name: str) -> str:
    """Without letter case, punctuation, a plural's s, or the word "support"."""
    words = re.findall(r"[^\W_]+", normalize("NFKC", name).casefold())
    kept = [word for word in words if word not in ("support", "supports", "can")] or words
    return "".join(kept).removesuffix("s")


def cell_key(text: str) -> str:
    return " ".join(text.replace("\N{VARIATION SELECTOR-16}", "").casefold().split())


@cache
def agent_key(name: str) -> str:
    """The marks of a target stay, since "Codex CLI" is a name and codex/cli a surface."""
    return re.sub(r"[^\w/@+(]|_", "", normalize("NFKC", name).casefold())


_COLUMNS = {
    **{column_key(name): column for column, names in TITLES.items() for name in names},
    **{column_key(name): Column(row) for name, row in ROW_NAMES.items()},
}

_SPELLINGS = _COLUMNS | {
    spelt: column
    for key, column in _COLUMNS.items()
    for spelt in (f"session{key}", f"{key}session")
}


@cache
def _parts(title: str) -> tuple[Column | None, ...]:
    """The column of each name in a title. A name without one is None."""
    if title.strip("` ").lower() == "session/resume":  # ACP's method, and so the way of that name
        return (Column("resume", "resume"),)
    if whole := _COLUMNS.get(column_key(title)) or _COLUMNS.get(_bare_key(title)):
        return (whole,)
    # `session/load` is one name, so brackets come before slashes.
    for marks in (r"[():]|\s[-\N{EN DASH}—]\s", r"[/&,+]|\b(?:or|and)\b"):
        if len(names := re.split(marks, title)) > 1:
            return tuple(column for name in names if _bare_key(name) for column in _parts(name))
    return (None,)


def _bare_key(title: str) -> str:
    return column_key(_FILLER.sub(" ", re.sub(r"[-_]", " ", title.lower())))


@cache
def _alike(key: str, known: tuple[str, ...]) -> list[str]:
    """The known keys that this one may be a misspelling of."""
    as_long = [other for other in known if abs(len(other) - len(key)) < 2]
    swapped = [other for other in as_long if sorted(other) == sorted(key)]
    return swapped or get_close_matches(key, as_long, n=1, cutoff=_LIKENESS)


@dataclass(frozen=True)
class Naming:
    """The user's own names, which come before the built-in ones."""

    # By agent_key, column_key and cell_key. None is for a name that is no agent, or has no row.
    agents: Mapping[str, Selector | None] = field(default_factory=dict)
    columns: Mapping[str, Column | None] = field(default_factory=dict)
    cells: Mapping[str, str] = field(default_factory=dict)
    aliases: Aliases = field(default_factory=dict)
    # What there is to name. A matrix, or the user's drills, may bring more than capdrill has.
    rows: Mapping[str, Row] = field(default_factory=lambda: ROWS, compare=False)
    surfaces: Sequence[str] = field(default_factory=surface_names, compare=False)

    @classmethod
    def of(cls, results: Sequence[TargetResult]) -> "Naming":
        surfaces = tuple(dict.fromkeys([*surface_names(), *surfaces_in(results)]))
        return cls(rows=rows_in(results), surfaces=surfaces)

    def with_aliases(self, aliases: Iterable[tuple[str, Sequence[str]]]) -> "Naming":
        known = {agent: list(names) for agent, names in self.aliases.items()}
        for agent, names in aliases:
            known.setdefault(agent, []).extend(names)
        return replace(self, aliases=known)

    def column(self, written: str) -> Column | None:
        """Also for "Fork (beta)" or "Cancel / interrupt": all parts speak of one row."""
        if (key := column_key(written)) in self.columns:
            return self.columns[key]
        if own := self._further_columns.get(key):
            return own
        found = set(_parts(written))
        # "Resume (session/load)" narrows the row to a way. Two ways may promise either, or both.
        found -= {Column(each.row) for each in found if each and each.way}
        return found.pop() if len(found) == 1 else None

    def mistaken_for(self, written: str) -> list[Column]:
        """For a title without a row: those that it holds or resembles. No claim is read by them."""
        if column_key(written) in self.columns:
            return []
        known = _SPELLINGS | self._further_columns
        keys = column_key(written), _bare_key(written)
        near = (known[other] for key in keys for other in _alike(key, tuple(known)))
        return list(dict.fromkeys([*filter(None, _parts(written)), *near]))

    def agents_called(self, written: str) -> list[Selector]:
        """Empty for a stranger, and several for a name that agents share."""
        if found := self._called(written) or self._called(written := _STANDING.sub("", written)):
            return found
        text = _VERSION.sub(r"@\1", _BRACKETS.sub(self._with_surface, written.strip()))
        name, suffixes = _SUFFIXES.findall(text)[0]
        if not (suffixes and not name.endswith(" ") and (found := self._called(name))):
            return []
        given = {
            part: value
            for part, value in vars(Selector.parse(found[0].name + suffixes, self.surfaces)).items()
            if value
        }
        return [replace(agent, **given | {"name": agent.name}) for agent in found]

    def knows(self, written: str) -> bool:
        with suppress(InputError):
            return bool(self.agents_called(written))
        return True  # the name is known, and what follows it is wrong

    def agent_of_a_program(self, written: str, where: str) -> Selector:
        """In a spec or a gateway's JSON, where `gemini` is what gateways mean by it."""
        try:
            found = [] if written.strip().lower() in GATEWAY_NAMES else self.agents_called(written)
            return found[0] if len(found) == 1 else Selector.parse(_as_id(written), self.surfaces)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    @cached_property
    def words(self) -> set[str]:
        """All that some row can hold."""
        return {folded(word) for row in self.rows.values() for word in row.words} | {NONE}

    @cached_property
    def _further_columns(self) -> dict[str, Column]:
        return {column_key(name): Column(name) for name in self.rows if name not in ROWS}

    def _with_surface(self, brackets: re.Match[str]) -> str:
        name, inside = brackets.groups()
        with suppress(InputError):
            if found := self._called(name):
                return f"{name}/{surface_called(inside, found[0].name, self.surfaces)}"
        return brackets[0]

    def _called(self, name: str) -> list[Selector]:
        if (key := agent_key(name)) in self.agents:
            return [agent] if (agent := self.agents[key]) else []
        if name.lower() in self.aliases:
            return [Selector(name.lower())]
        return [Selector(agent) for agent in sorted(self._agents_by_key.get(key, ())) if key]

    @cached_property
    def _agents_by_key(self) -> dict[str, set[str]]:
        """An id comes before the user's aliases, and those before the built-in ones."""
        ids = {agent: [agent] for agent in (*self.aliases, *built_in_names())}
        shipped = {agent: built_in(agent).aliases for agent in built_in_names()}
        found: dict[str, set[str]] = {}
        for aliases in (shipped, self.aliases, ids):
            of_this_rank = defaultdict(set)
            for agent, names in aliases.items():
                for name in names:
                    of_this_rank[agent_key(name)].add(agent)
            found |= of_this_rank
        return found


def stranger(written: str, surfaces: Sequence[str]) -> Selector:
    """An agent that capdrill has not heard of, under the id that its name suggests."""
    with suppress(InputError):
        return Selector.parse(_as_id(written), surfaces)
    return Selector(_as_id(written).lower())


def _as_id(written: str) -> str:
    return "-".join(normalize("NFKC", written).strip().removesuffix(".").split())


def usual_surface(agent: str) -> str:
    """ACP, unless it is a built-in agent that has none."""
    surfaces = built_in(agent).surfaces if agent in built_in_names() else {}
    return next(iter(surfaces), "acp")
