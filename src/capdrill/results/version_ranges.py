"""Ranges of versions, as a person writes one in a waiver and as an installer reads a pin.

The two differ: in a waiver `1.2` is that one version, and to npm it is all of 1.2.x.
"""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version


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
    for choice in pin.split("||"):
        choice = re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", choice)
        clauses = re.split(r"[\s,]+", re.sub(r"(?<=[<>=~^])\s+", "", choice.strip()))
        try:
            if SpecifierSet(",".join(map(_python_clause, clauses))).contains(version):
                return True
        except InvalidSpecifier:
            continue
    return False


def _python_clause(clause: str) -> str:
    if clause in ("*", "x", "X"):
        return ">=0"
    match = re.fullmatch(r"([~^>=]?)v?(\d+(?:\.\d+)*)(?:\.[xX*])*", clause)
    if not match:
        return clause or "=="  # refused, since an empty clause would match every version
    sign, least = match.groups()
    parts = least.split(".")
    if sign == ">":  # to npm, >1.2 starts at 1.3
        return f">{least},!={least}.*"
    if sign == "^":  # everything up to the first part that is not zero stays
        parts = parts[: next((n for n, part in enumerate(parts, 1) if int(part)), len(parts))]
    elif sign == "~":
        parts = parts[:2]
    return f">={least},=={'.'.join(parts)}.*"
