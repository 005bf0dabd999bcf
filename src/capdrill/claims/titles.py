"""The titles in a table that name no capability: of its agents, their setup, and remarks."""

import re
from collections.abc import Sequence

from capdrill.claims.naming import column_key
from capdrill.claims.surface_names import is_surface
from capdrill.truth.vocabulary import SURFACES


def _keys(*titles: str) -> tuple[str, ...]:
    return tuple(map(column_key, titles))


# In order of preference, for a table that has several.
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
    """Which of them is over the agents, by its name alone."""
    keys = [column_key(title) for title in titles]
    longer = (at for at, key in enumerate(keys) if _LONGER.fullmatch(key))
    return next((keys.index(key) for key in _AGENT if key in keys), next(longer, None))


def is_agents(title: str) -> bool:
    """Unlike "Provider" or "Name", it can be over nothing else."""
    return bool(re.search("agent|harnes", column_key(title)))


def is_chapter(heading: str) -> bool:
    return column_key(heading) in _CHAPTERS


def is_features(title: str) -> bool:
    return any(column_key(part) in _FEATURES for part in re.split(r"[/\\]", title))


def is_key(title: str) -> bool:
    """Whether it is over the names of a table's lines, which are agents or features."""
    return is_features(title) or agent_title([title]) is not None


def is_models(title: str) -> bool:
    """Models share their names with agents."""
    return column_key(title) in _keys("model", "model name", "llm")


def part_of_setup(title: str, text: str = "", surfaces: Sequence[str] = SURFACES) -> str | None:
    """Some titles give the setup only over some values."""
    if column_key(title) == "protocol" and is_surface(text, surfaces):
        return "surface"
    if column_key(title) in _keys("tested with", "pin") and re.match(r"v?\d+\.\d", text):
        return "version"
    return _SETUP.get(column_key(title))


def is_remark(title: str) -> bool:
    return column_key(title) in _REMARKS


def is_status(title: str) -> bool:
    return column_key(title) in _STATUS
