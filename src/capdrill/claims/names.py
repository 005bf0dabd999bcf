"""Which agent, surface, row or other column a name stands for, as people write them.

A name is matched exactly, after folding. Likeness never places a claim: it only makes a title
doubtful, or a key a misspelling. A row's own titles are in its declaration, in `truth.rows`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, cached_property
from unicodedata import normalize

from capdrill.claims.claim import NONE, Column
from capdrill.claims.wording import likeliest_first, words_of
from capdrill.core.errors import InputError, suggestion
from capdrill.core.names import Selector
from capdrill.surfaces import surface_names
from capdrill.targets.shipped import aliases_of, built_in_names, surfaces_of
from capdrill.truth.records import TargetResult, rows_in, surfaces_in
from capdrill.truth.rows import ROWS, Row
from capdrill.truth.vocabulary import GATEWAY_NAMES

# An agent's id -> what else it is called.
Aliases = Mapping[str, Sequence[str]]

# Around a title, these words change nothing: "Cancel a running turn", "Session fork".
_FILLER = re.compile(
    r"\b(an?|the|by id|mid|running|current|active|in|turns?|prompts?|sessions?|conversations?"
    r"|threads?|auto|automatic|beta|experimental|unstable|acp|hitl)\b"
)
_STANDING = re.compile(r"\s*\((beta|alpha|experimental|preview|default|recommended|stable)\)", re.I)
# "Cancle" is this like "Cancel", and "About" is less like "Abort".
_LIKENESS = 0.82
_VERSION = re.compile(r"\s+\(?v?(\d+\.\d[\w.-]*)\)?$")
_ONE_VERSION = re.compile(r"=*\s*v?(?!.*(?:\.[xX](?:\.|$)|\+$))(\d[\w.+-]*)", re.IGNORECASE)
_BRACKETS = re.compile(r"^(.*?)\s*\(([^()]*)\)")
_SUFFIXES = re.compile(r"([^/@+]*)(.*)", re.DOTALL)

_SURFACES = {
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


def folded(word: str) -> str:
    """A name without its letter case, and with one kind of separator."""
    return re.sub(r"[\s._-]+", "_", as_typed(word).lower())


def as_typed(word: str) -> str:
    """A text without full-width letters, odd spaces or a closing full stop."""
    return normalize("NFKC", word).strip().removesuffix(".")


@cache
def column_key(name: str) -> str:
    """A title without letter case, punctuation, a plural's s, or the word "support"."""
    words = words_of(name)
    kept = [word for word in words if word not in ("support", "supports", "can", "has")] or words
    return "".join(kept).removesuffix("s")


def cell_key(text: str) -> str:
    """A cell's text without letter case, and with one kind of separator between words."""
    plain = text.replace("\N{VARIATION SELECTOR-16}", "").casefold()
    return " ".join(re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", plain).split())


@cache
def agent_key(name: str) -> str:
    """An agent's name, folded. A target's marks stay: "Codex CLI" is no codex/cli."""
    return re.sub(r"[^\w/@+(]|_", "", normalize("NFKC", name).casefold())


def resembles(written: str, known: Collection[str], cutoff: float = 0.8) -> bool:
    return bool(get_close_matches(folded(written), known, n=1, cutoff=cutoff))


def known_name(written: str, known: Collection[str], where: str, cutoff: float = 0.8) -> str | None:
    """One of the known names, or None for another owner's. A near miss is a misspelling."""
    names = {folded(name): name for name in known}
    if folded(written) in names:
        return names[folded(written)]
    if resembles(written, names, cutoff):
        raise InputError(f"{where}: unknown name {written!r}. {suggestion(written, known)}")
    return None


def pin(written: str | None) -> tuple[str | None, str | None]:
    """The one version that a text names, or else its range or tag."""
    if exact := _ONE_VERSION.fullmatch(written or ""):
        return exact[1], None
    if least := re.fullmatch(r"v?([\d.]+)\s*(?:\+|or (?:later|newer))|≥\s*v?(.+)", written or ""):
        return None, f">={least[1] or least[2]}"
    return None, written


def _titles_of(rows: Collection[Row]) -> Iterator[tuple[str, Column]]:
    """What each title of these rows stands for. The rows' own names are last."""
    for row in rows:
        for way, written in ((None, row.traits.titles), *row.traits.way_titles.items()):
            yield from ((title, Column(row.name, way)) for title in written)
    for row in rows:
        yield from ((name, Column(row.name)) for name in (row.name, *row.traits.aliases))


def _columns_of(rows: Collection[Row]) -> dict[str, Column]:
    """By column_key. A row's name comes before another's title."""
    return {column_key(title): column for title, column in _titles_of(rows)}


_COLUMNS = _columns_of(ROWS.values())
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
    return column_key(_FILLER.sub(" ", " ".join(words_of(title))))


@cache
def _alike(key: str, known: tuple[str, ...]) -> list[str]:
    """The known keys that this one may be a misspelling of."""
    as_long = [other for other in known if abs(len(other) - len(key)) < 2]
    swapped = [other for other in as_long if sorted(other) == sorted(key)]
    return swapped or get_close_matches(key, as_long, n=1, cutoff=_LIKENESS)


@dataclass(frozen=True)
class Naming:
    """Looks up agents and columns. The user's own names come before the built-in ones."""

    # By agent_key, column_key and cell_key. None is for a name that is no agent, or has no row.
    agents: Mapping[str, Selector | None] = field(default_factory=dict)
    columns: Mapping[str, Column | None] = field(default_factory=dict)
    cells: Mapping[str, str] = field(default_factory=dict)
    # By column_key: those that hold under one title.
    cells_under: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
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

    def cell(self, title: str, written: str) -> str:
        """What a policy says that a cell means, or else the cell as it is."""
        own, key = self.cells_under.get(column_key(title), {}), cell_key(written)
        return own.get(key, self.cells.get(key, written))

    def column(self, written: str) -> Column | None:
        """What a title is about. It may have parts, as "Cancel / interrupt", if they agree."""
        if (key := column_key(written)) in self.columns:
            return self.columns[key]
        if own := self._further_columns.get(key):
            return own
        found = set(_parts(written))
        # "Resume (session/load)" narrows the row to a way. Two ways may promise either, or both.
        found -= {Column(each.row) for each in found if each and each.way}
        return found.pop() if len(found) == 1 else None

    def mistaken_for(self, written: str) -> list[Column]:
        """For a title without a row: those that it holds or resembles, the likeliest first.

        No claim is read by them.
        """
        if column_key(written) in self.columns:
            return []
        if written not in self._mistaken:
            known = _SPELLINGS | self._further_columns
            keys = column_key(written), _bare_key(written)
            near = (known[other] for key in keys for other in _alike(key, tuple(known)))
            alike = [*filter(None, _parts(written)), *near]
            titles = (it for it in _titles_of(self.rows.values()) if not is_chapter(it[0]))
            self._mistaken[written] = likeliest_first(written, alike, titles, self.rows)
        return self._mistaken[written]

    def agents_called(self, written: str) -> list[Selector]:
        """The agents of a name: none for a stranger, and several where they share it."""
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

    def is_named(self, written: str) -> bool:
        """Whether it is the name of an agent or of a row."""
        return self.knows(written) or self.column(written) is not None

    def places(self, written: str) -> bool:
        """Whether it is such a name, or a policy says that it is none."""
        is_mapped = agent_key(written) in self.agents or column_key(written) in self.columns
        return is_mapped or self.is_named(written)

    def agent_of_a_program(self, written: str, where: str) -> Selector:
        """The agent that a spec or a gateway names. There `gemini` is what gateways mean by it."""
        try:
            found = [] if written.strip().lower() in GATEWAY_NAMES else self.agents_called(written)
            return found[0] if len(found) == 1 else Selector.parse(_as_id(written), self.surfaces)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    @cached_property
    def words(self) -> set[str]:
        """All the words that some row can hold."""
        return {folded(word) for row in self.rows.values() for word in row.words} | {NONE}

    @cached_property
    def _mistaken(self) -> dict[str, list[Column]]:
        """Each cell of a column asks about the same title."""
        return {}

    @cached_property
    def _further_columns(self) -> dict[str, Column]:
        """Those of the user's own rows, which take no title away from a shipped row."""
        further = [row for name, row in self.rows.items() if name not in ROWS]
        names = {column_key(row.name): Column(row.name) for row in further}
        titles = {key: it for key, it in _columns_of(further).items() if key not in _COLUMNS}
        return titles | names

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
        shipped = {agent: aliases_of(agent) for agent in built_in_names()}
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
    """The surface that a name alone means: ACP, unless it is a built-in agent that has none."""
    return next(iter(surfaces_of(agent)), "acp")


def surface_called(written: str, agent: str, surfaces: Sequence[str]) -> str:
    if found := _surfaces_by_key(surfaces).get(_surface_key(written)):
        return found
    if _surface_key(written) not in _SDK:
        raise InputError(f"unknown surface {written.lower()!r}. {suggestion(written, surfaces)}")
    own = surfaces_of(agent) or _OF_AN_SDK
    if found := next((surface for surface in _OF_AN_SDK if surface in own), None):
        return found
    raise InputError(f"{written!r} does not say how {agent} is driven. {suggestion('', own)}")


def _surfaces_by_key(surfaces: Sequence[str]) -> dict[str, str]:
    everyday = {
        _surface_key(name): surface for surface, names in _SURFACES.items() for name in names
    }
    return everyday | {_surface_key(surface): surface for surface in surfaces}


def _surface_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _keys(*titles: str) -> tuple[str, ...]:
    return tuple(map(column_key, titles))


# The titles that name no row: those over agents, features, their setup, remarks and ticks.
# The first are in order of preference, for a table that has several.
_AGENT = _keys("harness", "agent", "target", "provider", "id", "cli", "tool", "name", "backend")
_LONGER = re.compile(r"(coding|ai|cli)?(harness?e?|agent|provider|tool)(name|id|cli)?")
_FEATURES = _keys("feature", "capability", "capabilities", "row", "function")
_SETUP = {
    **dict.fromkeys(_keys("version", "agent version", "cli version", "pinned version"), "version"),
    **dict.fromkeys(_keys("tested version", "version tested"), "version"),
    **dict.fromkeys(_keys("min version", "minimum version", "since version"), "least version"),
    **{column_key(title): title for title in ("surface", "profile")},
}
_REMARKS = _keys(
    *("", "note", "comment", "remark", "licence", "license", "terms", "description", "details"),
    *("link", "url", "docs", "documentation", "website", "homepage", "repo", "repository"),
    *("vendor", "install", "command", "package", "category", "meaning", "type", "example"),
    *("default", "required", "priority", "purpose", "summary", "what it does", "how", "why"),
)
# Over ticks whose agent, or whose feature, is named elsewhere.
_STATUS = _keys("status", "support", "supported", "available", "value")
# As a heading, these open a part of a manual, and name no row.
_CHAPTERS = _keys("usage", "instructions", "resources", "events")


def agent_title(titles: Sequence[str]) -> int | None:
    """The place of the title that is over the agents, by its name alone."""
    keys = [column_key(title) for title in titles]
    longer = (at for at, key in enumerate(keys) if _LONGER.fullmatch(key))
    return next((keys.index(key) for key in _AGENT if key in keys), next(longer, None))


def is_agents(title: str) -> bool:
    """Whether a title speaks of agents, unlike "Provider" or "Name", which could be anything."""
    return bool(re.search("agent|harnes", column_key(title)))


def is_chapter(heading: str) -> bool:
    return column_key(heading) in _CHAPTERS


def is_features(title: str) -> bool:
    return any(column_key(part) in _FEATURES for part in re.split(r"[/\\]", title))


def is_key(title: str) -> bool:
    """Whether it is over the names of a table's lines, which are agents or features."""
    return is_features(title) or agent_title([title]) is not None


def is_models(title: str) -> bool:
    """Whether a title is over models, which share their names with agents."""
    return column_key(title) in _keys("model", "model name", "llm")


def part_of_setup(title: str, text: str, surfaces: Sequence[str]) -> str | None:
    """The part of a setup that a column gives. Some titles give one only over some values."""
    if column_key(title) == "protocol":
        return "surface" if _surface_key(text) in (*_surfaces_by_key(surfaces), *_SDK) else None
    if column_key(title) in _keys("tested with", "pin") and re.match(r"v?\d+\.\d", text):
        return "version"
    return _SETUP.get(column_key(title))


def is_remark(title: str) -> bool:
    return column_key(title) in _REMARKS


def is_status(title: str) -> bool:
    return column_key(title) in _STATUS
