"""Waivers: faults that are accepted for a reason, in a range of versions, and until a day.

The gateway suite shares them, with the names of its checks in place of rows.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date

from packaging.specifiers import InvalidSpecifier
from packaging.version import InvalidVersion, Version

from capdrill.core.errors import InputError
from capdrill.core.files.yamldoc import Doc
from capdrill.core.jsondata import Json
from capdrill.core.names import Selector
from capdrill.core.versions import written_range
from capdrill.matrix.selection import selects
from capdrill.truth.records import TargetResult

ANY_VERSION = "*"


@dataclass(frozen=True)
class Waiver:
    # Rows, or whatever else the reader was told the names of.
    names: tuple[str, ...]
    versions: str
    # The last day on which it holds.
    expires: date
    reason: str
    source: str
    targets: tuple[Selector, ...] = ()

    def is_for(self, target: TargetResult) -> bool:
        return any(selects(selector, target) for selector in self.targets)

    def has_expired(self, today: date) -> bool:
        return today > self.expires

    def spans(self, version: str) -> bool:
        if self.versions in (ANY_VERSION, version):
            return True
        try:
            return written_range(self.versions).contains(Version(version), prereleases=True)
        except (InvalidSpecifier, InvalidVersion):  # such a version matches only itself
            return False

    def why_unused(self, targets: Iterable[TargetResult]) -> str | None:
        """Why it excused nothing in these results. None if they lack a cell that it is for."""
        own = list(filter(self.is_for, targets))
        cells = [target.cells.get(row) for target in own for row in self.names]
        if not cells or not all(cell and not cell.has_unknown for cell in cells):
            return None
        if any(self.spans(target.version) for target in own):
            return "is no longer needed"
        return f"is for versions {self.versions}, not {own[0].version}"

    def to_json(self) -> dict[str, Json]:
        targets = [str(target) for target in self.targets]
        return vars(self) | {"expires": self.expires.isoformat(), "targets": targets}


def waiver_for(waivers: Iterable[Waiver], name: str, version: str, today: date) -> Waiver | None:
    """The first waiver that excuses this fault today."""
    for waiver in waivers:
        if name in waiver.names and waiver.spans(version) and not waiver.has_expired(today):
            return waiver
    return None


def read_waivers(
    doc: Doc, names: Collection[str], *, name_key: str = "row", surfaces: Collection[str] = ()
) -> tuple[Waiver, ...]:
    """A YAML list of waivers, each of which holds one or more of `names` under `name_key`.

    With `surfaces`, each also names its targets.
    """
    keys = [*(["target"] if surfaces else []), name_key, "versions", "expires", "reason"]
    waivers = []
    for item in doc.items():
        fields = item.fields(keys, required=keys)
        for key, value in fields.items():
            if not "".join(value.texts()).strip():
                value.fail(f"{key!r} is empty")
        targets = fields["target"].items() if surfaces else []
        waivers.append(
            Waiver(
                names=tuple(name.word(names, name_key) for name in fields[name_key].items()),
                versions=_versions(fields["versions"]),
                expires=_day(fields["expires"]),
                reason=fields["reason"].text().strip(),
                source=f"{item.path.name}:{item.line}",
                targets=tuple(read_selector(target, surfaces) for target in targets),
            )
        )
    return tuple(waivers)


def read_selector(doc: Doc, surfaces: Collection[str]) -> Selector:
    text = doc.text()
    try:
        return Selector.parse(text, surfaces)
    except InputError as error:
        doc.fail(str(error))


def _versions(doc: Doc) -> str:
    text = doc.text().strip()
    if text != ANY_VERSION and not re.fullmatch(r"\d[\w.+-]*", text):
        try:
            written_range(text)
        except InvalidSpecifier:
            doc.fail(f"{text!r} is not a range: write '1.2.3', '1.2.*', '>=1.2, <2' or '*'")
    return text


def _day(doc: Doc) -> date:
    """Only dates that start with the year: 01/02/2027 is two different days."""
    text = doc.text().strip()
    parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]\d.*)?", text)
    try:
        if parts:
            return date(*map(int, parts.groups()))
    except ValueError:
        pass
    doc.fail(f"expected a date like 2027-01-31, found {text!r}")
