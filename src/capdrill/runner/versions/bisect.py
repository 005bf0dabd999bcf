"""A bisection drills one row across the releases of a walk, to find where it changed."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from capdrill.core.errors import Exit, Inconclusive, InputError
from capdrill.core.untrusted import one_line, printable
from capdrill.install.registries import published
from capdrill.install.spec import Install
from capdrill.matrix.diff import NOT_APPLICABLE, NOT_OFFERED
from capdrill.matrix.walked import Walked
from capdrill.runner.versions.walk import ReleaseWalk
from capdrill.sandbox.cache import InstallFailed, NotPublished, require_cache
from capdrill.sandbox.machine import die_with_parent
from capdrill.targets.catalog import find_setup
from capdrill.targets.spec import TargetSetup
from capdrill.truth.records import Cell
from capdrill.truth.rows import Value, describe


@dataclass(frozen=True)
class VersionTrial:
    version: str
    engine: str | None
    # None if the version could not be installed, or its cell is unknown.
    value: Value | None
    reason: str = ""
    untried: tuple[str, ...] = ()

    def agrees_with(self, other: "VersionTrial") -> bool | None:
        """It is None if they differ only in a way that one of them gave no means to try."""
        if not (isinstance(self.value, list) and isinstance(other.value, list)):
            return self.value == other.value
        differences = set(self.value) ^ set(other.value)
        if differences and differences <= {*self.untried, *other.untried}:
            return None
        return not differences


@dataclass(frozen=True)
class Boundary:
    last_good: str
    first_bad: str
    # Versions between the two that could not be judged. The change may be in any of them.
    undecided: tuple[str, ...]


@dataclass(frozen=True)
class Bisection:
    walk: ReleaseWalk
    boundary: Boundary
    trials: dict[str, VersionTrial]


def bisect(
    setup: TargetSetup, row: str, good: str, bad: str, out: Path, flags: Sequence[str]
) -> Bisection:
    """Any value other than the good version's is bad. `flags` go to each `capdrill run`."""
    walk = ReleaseWalk(setup)
    walk.require_releases("--good and --bad")
    for end in (good, bad):
        find_setup(walk.at(end).argument)
    require_cache()
    try:
        walk, versions = walk.held(), _versions_between(walk.install, good, bad)
    except NotPublished as error:
        raise InputError(str(error)) from None
    except InstallFailed as error:
        raise Inconclusive(f"cannot list the versions of {setup.label}: {error}") from None
    trials: dict[str, VersionTrial] = {}

    def value_at(version: str) -> Value | None:
        # The agent stays as it is, so all share the direct half of the first.
        reuse = [f"--reuse={out / versions[0]}"] if trials and walk.walked is Walked.GATEWAY else []
        trial = _try(walk, version, row, out / version, [*flags, *reuse])
        if trials and trial.agrees_with(first := trials[versions[0]]) is None:
            ways = ", ".join(sorted({*trial.untried, *first.untried}))
            trial = replace(trial, value=None, reason=f"{ways} could not be tried in both")
        trials[version] = trial
        said = f"skipped: {trial.reason}" if trial.value is None else describe(trial.value)
        print(printable(f"{walk.owner.target.id} {version}: {said}"), file=sys.stderr)
        return trial.value

    for end in (versions[0], versions[-1]):
        if value_at(end) is None:
            raise Inconclusive(f"{row} is unknown in {end}, so there is nothing to compare")
    expected = trials[versions[0]].value
    if trials[versions[-1]].value == expected:
        raise InputError(f"{good} and {bad} do not differ: {row} is {describe(expected)} in both")

    def is_good(version: str) -> bool | None:
        value = value_at(version)
        return None if value is None else value == expected

    return Bisection(walk, search(versions, is_good), trials)


def _versions_between(install: Install, good: str, bad: str) -> list[str]:
    """The versions go from good to bad, maybe backwards in time. Only an end may be no release."""
    found = published(install)
    ends = [found.exact(version) for version in (good, bad)]
    first, last = map(found.versions.index, ends)
    if first == last:
        raise InputError(f"--good and --bad are both {ends[0]}")
    between = found.versions[min(first, last) + 1 : max(first, last)][:: 1 if first < last else -1]
    return [ends[0], *(each for each in between if each in found.releases), ends[1]]


def _try(
    walk: ReleaseWalk, version: str, row: str, out: Path, flags: Sequence[str]
) -> VersionTrial:
    """The run has a process of its own, because pytest can run only once in each."""
    tried = walk.at(version)
    through = [f"--through={tried.through.argument}"] if tried.through else []
    options = [*through, "--row", row, f"--out={out}", "--json", *flags]
    done = subprocess.run(
        [sys.executable, "-P", "-m", "capdrill", "run", tried.direct.argument, *options],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
        preexec_fn=die_with_parent,
    )
    if done.returncode not in (Exit.OK, Exit.UNKNOWN):
        said = one_line("".join(done.stderr.splitlines()[-1:]).removeprefix("capdrill: "), 400)
        if done.returncode == Exit.BAD_INPUT:
            raise InputError(said)
        return VersionTrial(version, None, None, said or "its run was killed")
    entries = json.loads(done.stdout)["targets"]
    (entry,) = (each for each in entries if ("through" in each) == bool(through))
    absent = NOT_OFFERED if row in entry.get("not_offered", ()) else NOT_APPLICABLE
    cell = entry["cells"].get(row, {"value": absent})
    value = None if Cell(cell["value"]).has_unknown else cell["value"]
    untried = tuple(cell.get("untried", ()))
    return VersionTrial(version, entry.get("engine"), value, cell.get("reason", ""), untried)


def search(versions: Sequence[str], is_good: Callable[[str], bool | None]) -> Boundary:
    """The first version is good and the last is bad. `is_good` gives None where it cannot tell."""
    good, bad, skipped = 0, len(versions) - 1, set[int]()
    while untried := [at for at in range(good + 1, bad) if at not in skipped]:
        at = untried[len(untried) // 2]
        match is_good(versions[at]):
            case None:
                skipped.add(at)
            case True:
                good = at
            case False:
                bad = at
    return Boundary(versions[good], versions[bad], tuple(versions[good + 1 : bad]))
