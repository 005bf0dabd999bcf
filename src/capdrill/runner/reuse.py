"""--reuse: takes over a drill's outcome when nothing that it depends on has changed."""

import inspect
import json
import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.jsondata import Json
from capdrill.core.places import FAKES, PACKAGE
from capdrill.drill.suite import files_under
from capdrill.matrix.evidence import HISTORY, RESTORE_PACKET, evidence_folder, read_evidence
from capdrill.matrix.run_folder import RUN_FORMAT_VERSION
from capdrill.runner.fingerprint import (
    digest,
    of_capdrill,
    of_contents,
    of_install,
    of_mounts,
    of_tools,
)
from capdrill.runner.job import Options, Task
from capdrill.runner.outcome import Outcome, this_machine
from capdrill.runner.run_json import evidence_digest
from capdrill.sandbox.cache import cache_dir
from capdrill.sandbox.isolation import Isolation
from capdrill.targets.spec import InstalledTarget, Setup
from capdrill.truth.records import Cell

# Beyond this many files, a folder of drills is not read, and its drills are run again.
MOST_DRILL_FILES = 2000


@dataclass(frozen=True)
class Earlier:
    """The drills of an earlier run that may be taken over, by fingerprint."""

    folder: Path = Path()
    drills: Mapping[str, Mapping[str, Json]] = field(default_factory=dict)

    def outcome(self, task: Task, fingerprint: str | None) -> Outcome | None:
        """None whenever there is a doubt: the drill is then simply run."""
        try:
            drill = self.drills[fingerprint or ""]
            folder = evidence_folder(self.folder, drill["evidence"])
            if (
                folder is None
                or evidence_digest(evidence := read_evidence(folder)) != drill["seal"]
            ):
                return None
            seen = tuple(filter(None, map(evidence.about, task.rows)))
            names = [HISTORY, *([RESTORE_PACKET] if (folder / RESTORE_PACKET).exists() else [])]
            outcome = Outcome(
                task,
                replace(evidence, observations=seen),
                {name: (folder / name).read_text("utf-8") for name in names},
                drill["facts"],
                reused_from=drill["observed_on"],
            )
        except (KeyError, OSError, ValueError, InputError):
            return None
        unknown = any(each.applies and Cell(each.value).has_unknown for each in seen)
        return None if unknown or len(seen) < len(task.rows) else outcome


def read_earlier(folder: Path | None, out: Path) -> Earlier:
    if folder is None:
        return Earlier()
    folder = folder.parent if folder.name in ("matrix.json", "run.json") else folder
    path = folder / "run.json"
    if not path.exists() and folder.resolve() == out.resolve():
        return Earlier()  # the first of a series of runs into one folder
    try:
        record = json.loads(path.read_bytes())
        if record["format_version"] > RUN_FORMAT_VERSION:
            raise InputError(f"{path}: its format is newer than this capdrill reads")
        drills = {each["fingerprint"]: each for each in record["drills"] if "fingerprint" in each}
    except OSError as error:
        raise InputError(f"--reuse needs the folder of a run: {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not readable as the record of a run: {error!r}") from None
    return Earlier(folder, drills)


def setup_digest(
    subjects: Sequence[InstalledTarget], options: Options, isolation: Isolation, out: Path
) -> str | None:
    """All that a target's drills depend on, but for `installs_digest`.

    None if its files cannot be vouched for.
    """
    files = [_files_digest(subject, out) for subject in subjects]
    if None in files:
        return None
    setups = [
        (each.setup.label, each.setup.full_recipe, each.installed.version) for each in subjects
    ]
    machine = this_machine(isolation), platform.release(), isolation.image and isolation.image.id
    return digest(files, setups, replace(options, drills=()), machine, of_capdrill(), of_tools())


def installs_digest(subjects: Sequence[InstalledTarget]) -> str:
    """What is in the cache, by content. A new install takes seconds to read."""
    installs = (each.installed for each in subjects)
    return digest([of_install(it.folder) for it in installs if it.folder and it.from_registry])


def drill_digests(options: Options, out: Path) -> dict[str, str | None]:
    """A built-in drill is its file. The user's may read all in their folders and imports."""
    suite, results = options.suite, out.resolve()
    found = (
        file.resolve()
        for folder in (Path(each).resolve() for each in options.drills)
        for file in files_under(folder)
        if folder.is_relative_to(results) or not file.is_relative_to(results)
    )
    files = list(islice(found, MOST_DRILL_FILES))
    own = of_contents(Path(), [*files, *suite.imported]) if len(files) < MOST_DRILL_FILES else None
    return {
        drill.name: digest(drill.file.read_bytes()) if drill.built_in else own
        for drill in suite.drills
    }


def fingerprint(task: Task, setup: str | None, drill: str | None) -> str | None:
    return setup and drill and digest(setup, task.drill, drill, task.repeat, task.commands)


def _files_digest(subject: InstalledTarget, out: Path) -> str | None:
    setup, installed = subject.setup, subject.installed
    # A runtime in the cache never changes.
    mounts = setup.mounts if setup.target.kind == "fake" else installed.mounts
    ours = (cache_dir(), PACKAGE, FAKES)
    theirs = (m for m in mounts if not any(map(m.is_relative_to, ours)))
    local = of_mounts(theirs, [out], self_contained=installed.from_registry)
    sources = [source.read_bytes() for source in setup.target.sources]
    return local and digest(local, sources, _surface(setup))


def _surface(setup: Setup) -> str:
    """The files of a surface that another package adds."""
    package = type(setup.launch).__module__.partition(".")[0]
    module = sys.modules[package]
    places = getattr(module, "__path__", None) or [inspect.getfile(module)]
    tops = [] if package == "capdrill" else map(Path, places)
    return digest([of_contents(top, files_under(top)) for top in tops])
