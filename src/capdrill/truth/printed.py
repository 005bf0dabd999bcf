"""Versions and engines as command lines print them, like `codex-cli 0.177.3`."""

import re
from collections.abc import Sequence

from capdrill.truth.records import TargetResult
from capdrill.truth.versions import place, release_of

_VERSION = re.compile(r"(?<![A-Za-z0-9.])[vV]?([0-9]+(?:\.[0-9]+)+[0-9A-Za-z.+-]*)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_RANGE = re.compile(r"[\^~<>]|[0-9]\.[xX*]")
_NOISE = re.compile("warn|deprecat|error", re.IGNORECASE)


def versions_in(text: str) -> list[str]:
    """Those of the first line. If that has none, or is a warning, those of all the others."""
    lines = [line for line in _COLOUR.sub("", text).split("\n") if line.strip(" \t\r")]
    lines = [line for line in lines if not _NOISE.search(line)]
    found = [
        [] if _RANGE.search(line) else [each.rstrip(".+-") for each in _VERSION.findall(line)]
        for line in lines
    ]
    versions = found[0] if found and found[0] else [each for line in found for each in line]
    return list({place(each): each for each in versions if release_of(each)}.values())


def version_meant(text: str, results: Sequence[TargetResult]) -> str | None:
    """A string that a result has stands for itself."""
    if any(result.version == text for result in results):
        return text
    versions = versions_in(text)
    return versions[0] if len(versions) == 1 else None


def why_no_version(text: str) -> str:
    versions = versions_in(text)
    return (
        f"that names several versions: {', '.join(versions)}" if versions else "that is no version"
    )


def at_version(results: Sequence[TargetResult], version: str) -> list[TargetResult]:
    if exact := [result for result in results if result.version == version]:
        return exact
    wanted = place(version)
    return [each for each in results if release_of(version) and place(each.version) == wanted]


def with_engine(results: Sequence[TargetResult], text: str | None) -> list[TargetResult]:
    """`codex-cli 0.177.3` is `codex 0.177.3`: it has the engine's version, and its name."""
    if exact := [result for result in results if text in (None, result.engine)]:
        return exact
    versions, words = list(map(place, versions_in(text or ""))), _words(text or "")

    def fits(engine: str) -> bool:
        name, _, version = engine.rpartition(" ")
        return versions == [place(version)] and _words(name.rpartition("/")[2]) <= words

    return [result for result in results if result.engine and fits(result.engine)]


def not_the_adapters(
    text: str, version: str, adapter: Sequence[TargetResult], everything: Sequence[TargetResult]
) -> bool:
    """Whether an undrilled version seems to be that of the program inside an adapter."""
    engines = {result.engine for result in adapter if result.engine}
    if not engines or at_version(adapter, version) or "acp" in (words := _words(text)):
        return False
    inner = {engine.rpartition(" ")[2] for engine in engines}
    inner |= {r.version for r in everything if not r.engine and r.surface != adapter[0].surface}
    if words & _words(" ".join([adapter[0].id, *engines])) - _words(f"v {version}"):
        return any(release_of(each)[:1] == release_of(version)[:1] for each in inner)
    return any(place(each) == place(version) for each in inner)


def _words(text: str) -> set[str]:
    return set(re.findall("[a-z]+", text.lower()))
