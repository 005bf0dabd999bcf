"""The kinds of value that several surfaces' keys have in a target file."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NoReturn, TypeAlias

from capdrill.core.files.yamldoc import Doc
from capdrill.core.jsondata import Json
from capdrill.sandbox.confined import files_within
from capdrill.surfaces.kit.config import Argv, Place

Fields: TypeAlias = dict[str, Doc]


@dataclass(frozen=True)
class IdSource:
    """Where a CLI tells its session's id: in its output, or else in files under the home."""

    pattern: str
    files: str | None = None

    def id_in(self, text: str) -> str | None:
        found = re.search(self.pattern, text)
        return found[1] if found else None

    def stamps(self, home: Path) -> dict[Path, int]:
        paths = files_within(home, self.files) if self.files else ()
        return {path: path.lstat().st_mtime_ns for path in paths}

    def ids_in_files(
        self, home: Path, holding: str = "", since: dict[Path, int] | None = None
    ) -> Iterator[str]:
        """The newest first. `since` has the stamps from before a turn."""
        changed = dict(self.stamps(home).items() - (since or {}).items())
        for path in sorted(changed, key=changed.__getitem__, reverse=True):
            text = path.read_text("utf-8", errors="replace")
            if holding in text and (found := self.id_in(text)):
                yield found


def read_argv(doc: Doc) -> Argv:
    """A list, or a string that is split as a shell would."""
    try:
        return doc.texts() if doc.is_list else tuple(shlex.split(doc.text()))
    except ValueError as error:
        doc.fail(f"not a command line: {error}")


def read_command(fields: Fields) -> Argv:
    return read_argv(fields["command"]) or fields["command"].fail("the command is empty")


def read_pattern(doc: Doc, group_around: str = "") -> re.Pattern[str]:
    try:
        pattern = re.compile(doc.text())
    except (re.error, OverflowError, RecursionError) as error:
        doc.fail(f"not a regular expression: {error}")
    if group_around and pattern.groups != 1:
        doc.fail(f"the pattern needs exactly one group, around {group_around}")
    return pattern


def read_id_source(doc: Doc) -> IdSource:
    fields = doc.fields(("pattern", "files"), required=["pattern"])
    files = read_path("home", fields["files"]) if "files" in fields else None
    return IdSource(read_pattern(fields["pattern"], "the id").pattern, files)


def read_path(place: Place, doc: Doc) -> str:
    """In one spelling, so that a profile's entry for a file meets the target's."""
    text = doc.text().removeprefix("~/") if place == "home" else doc.text()
    path = PurePosixPath(text.removeprefix(f"${{{place}}}/"))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        refuse_path(place, doc, doc.text())
    return str(path)


def refuse_path(place: Place, doc: Doc, name: str) -> NoReturn:
    but = " that does not start with .git" if place == "workspace" else ""
    doc.fail(f"{name!r} is not inside the throwaway {place}; give a relative path{but}")


def read_objects(doc: Doc | None) -> dict[str, Json]:
    """Names, each with parameters that go to the agent as they are."""
    entries = doc.entries() if doc else {}
    for each in entries.values():
        if not each.is_mapping:
            each.fail("expected parameters, as keys and values")
    return {name: each.data() for name, each in entries.items()}
