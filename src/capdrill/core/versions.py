"""Ranges of versions, as a person writes a waiver and as an installer reads a pin.

The two kinds of range differ: in a waiver `1.2` is that one version, and to npm all of 1.2.x.
"""

import re
from collections.abc import Iterable, Set

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from capdrill.truth.versions import order


def written_range(text: str) -> SpecifierSet:
    """Python's ranges, and npm's habits: a bare version, `1.2.x`, and spaces for commas."""
    clauses = re.split(r"\s*,\s*|\s+(?=[<>=!~])", re.sub(r"\.x\b", ".*", text))
    # An empty clause is left as a bare "==", and so refused: it would match every version.
    return SpecifierSet(",".join(re.sub(r"^=?(?=\d|$)", "==", clause) for clause in clauses))


def same_version(one: str, other: str) -> bool:
    """A spreadsheet, and Python's installers, take 1.2 for 1.2.0."""
    try:
        return one == other or Version(one) == Version(other)
    except InvalidVersion:
        return False


def is_tag(pin: str | None) -> bool:
    return bool(pin and re.fullmatch(r"[A-Za-z][A-Za-z_-]+", pin))


def pin_admits(pin: str, version: str) -> bool:
    """Whether an npm or Python range surely holds a version. A tag can name any release."""
    if not re.fullmatch(r"\d+(?:\.\d+)*", version):  # installers pass over pre-releases
        return False
    choices = (choice.split(",") for choice in pin.split("||"))
    return any(all(_admits(clause.strip(), version) for clause in each) for each in choices)


def picked(pin: str, versions: Iterable[str], latest: str, withdrawn: Set[str]) -> str:
    """What an installer takes for a range. Empty if no version is in it.

    npm prefers `latest` to a higher number, and takes a deprecated version only if it must.
    """
    admitted = {version for version in versions if pin_admits(pin, version)}
    offered = admitted - withdrawn or admitted
    return latest if latest in offered else max(sorted(offered), key=order, default="")


def _admits(clause: str, version: str) -> bool:
    """Where both registries have an operator, npm's reading is the narrower one."""
    import nodesemver  # slow to import

    try:
        if clause.startswith(("==", "!=", "~=")):
            return SpecifierSet(clause).contains(version)
        three_parts = ".".join([*version.split("."), "0", "0"][:3])
        return bool(clause and nodesemver.satisfies(three_parts, clause))
    except InvalidSpecifier:
        return False
