"""The lists that a store keeps of one agent and surface, directly or through one gateway.

They say what the registry had, and what `track` was asked for. Each is lines of words, such that
two stores merge by keeping the lines of both. A list that is not there is empty.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from urllib.parse import unquote

from capdrill.core.errors import InputError
from capdrill.core.files.text import read_text
from capdrill.core.files.writing import write_atomically
from capdrill.matrix.walked import Walked
from capdrill.truth.records import TargetResult
from capdrill.truth.store import RUNS_FOLDER, file_name
from capdrill.truth.versions import order

RELEASES, CHECKED, TRACKED_ROWS = "releases.txt", "checked.txt", "rows.txt"
LISTING, NEW_RELEASES = "registry.txt", "new.txt"
THROUGH_FOLDER = "through"

_CONFLICT = ("<<<<<<<", "=======", ">>>>>>>")


@dataclass(frozen=True)
class RegistryListing:
    """What a registry says of a package besides its versions."""

    # In UTC. Empty if the registry was never asked.
    time: str = field(default="", compare=False)
    # With its registry, as in `npm:name`.
    package: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)
    # The versions that are deprecated or yanked.
    withdrawn: frozenset[str] = frozenset()

    def lines(self) -> Iterator[str]:
        yield f"{self.time} package {self.package}"
        yield from (f"{self.time} tag {tag} {self.tags[tag]}" for tag in sorted(self.tags))
        yield from (f"{self.time} withdrawn {version}" for version in sorted(self.withdrawn))


class StoreLists:
    def __init__(
        self, store: Path, agent: str, surface: str, gateway: str = "", walked: str = Walked.AGENT
    ) -> None:
        self._folder = store / RUNS_FOLDER / file_name(agent) / file_name(surface)
        if gateway:
            self._folder /= Path(THROUGH_FOLDER, file_name(gateway), walked)

    @classmethod
    def of(cls, store: Path, run: TargetResult, walked: Walked) -> "StoreLists":
        return cls(store, run.id, run.surface, run.through.name if run.through else "", walked)

    def releases(self) -> dict[str, str]:
        """What the registry had when `track` last looked, oldest first, with the known days."""
        return _in_order((words[0], "".join(words[1:2])) for words in self._read(RELEASES))

    def add_releases(self, days: Mapping[str, str]) -> None:
        """A release that has left the registry still came out, so none is removed."""
        before = self.releases()
        if (after := _in_order([*before.items(), *days.items()])) != before:
            self._write(RELEASES, (f"{version} {day}".rstrip() for version, day in after.items()))

    def checked(self) -> str:
        """The day on which `track` last looked at the registry, if it has."""
        days = [words[0] for words in self._read(CHECKED)]
        try:
            return max((date.fromisoformat(day).isoformat() for day in days), default="")
        except ValueError:
            file = self._folder / CHECKED
            raise InputError(f"{file}: it must hold a day, such as 2026-12-25") from None

    def set_checked(self, day: str) -> None:
        if day > self.checked():
            self._write(CHECKED, [day])

    def listing(self) -> RegistryListing:
        """A tag may move back or go, so only the lines of the latest time count."""
        lines = self._read(LISTING)
        time = max((words[0] for words in lines), default="")
        package, tags, withdrawn = "", {}, set()
        for words in lines:
            match words:
                case [earlier, *_] if earlier != time:
                    pass
                case [_, "package", name]:
                    package = name
                case [_, "tag", tag, version]:
                    tags[tag] = version
                case [_, "withdrawn", version]:
                    withdrawn.add(version)
                case _:
                    file, line = self._folder / LISTING, " ".join(words)
                    raise InputError(f"{file}: `{line}` is no package, tag or withdrawn version")
        return RegistryListing(time, package, tags, frozenset(withdrawn))

    def set_listing(self, listing: RegistryListing) -> None:
        """A listing that says nothing new is written once a day."""
        before = self.listing()
        is_news = listing != before or listing.time[:10] != before.time[:10]
        if is_news and listing.time >= before.time:
            self._write(LISTING, listing.lines())

    def new_releases(self) -> set[str]:
        """The releases that came out while the store was tracked, and that `track` answers for."""
        return {words[0] for words in self._read(NEW_RELEASES)}

    def set_new_releases(self, versions: set[str]) -> None:
        if versions != self.new_releases():
            self._write(NEW_RELEASES, sorted(versions, key=order))

    def rows(self) -> list[str]:
        """The rows that `track` was asked for, whether or not it has got to them."""
        return sorted({words[0] for words in self._read(TRACKED_ROWS)})

    def add_rows(self, rows: Iterable[str]) -> None:
        before = self.rows()
        if (after := sorted({*before, *rows})) != before:
            self._write(TRACKED_ROWS, after)

    def add(self, other: "StoreLists") -> None:
        """Take in another store's lists. What is new there is not for this store to answer for."""
        self.add_releases(other.releases())
        self.set_checked(other.checked())
        self.set_listing(other.listing())
        self.add_rows(other.rows())

    def _read(self, name: str) -> list[list[str]]:
        file = self._folder / name
        lines = read_text(file).splitlines() if file.exists() else []
        for number, line in enumerate(lines, 1):
            if line.startswith(_CONFLICT):
                advice = "Keep the lines of both sides."
                raise InputError(f"{file}:{number}: a merge was left unresolved. {advice}")
        return [words for line in lines if (words := line.partition("#")[0].split())]

    def _write(self, name: str, lines: Iterable[str]) -> None:
        write_atomically(self._folder / name, "".join(f"{line}\n" for line in lines))


def tracked_in(store: Path) -> list[tuple[str, str]]:
    """Each agent and surface whose releases are listed, whether or not one was drilled."""
    files = sorted((store / RUNS_FOLDER).glob(f"*/*/{RELEASES}"))
    return [(unquote(file.parts[-3]), unquote(file.parts[-2])) for file in files]


def _in_order(days: Iterable[tuple[str, str]]) -> dict[str, str]:
    return dict(sorted(days, key=lambda pair: (order(pair[0]), pair)))
