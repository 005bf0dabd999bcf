"""--reuse: takes over a drill's outcome when nothing that it depends on has changed."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.history import Json
from capdrill.results.evidence import HISTORY, RESTORE_PACKET, evidence_folder, read_evidence
from capdrill.results.matrix import Cell
from capdrill.results.run_folder import RUN_FORMAT_VERSION
from capdrill.rig.drill import METHOD
from capdrill.rig.subject import Subject
from capdrill.runner.job import Options, Task
from capdrill.runner.outcome import Outcome, this_machine
from capdrill.runner.record import seal
from capdrill.runner.suite import all_drills
from capdrill.system.cache import is_in_cache
from capdrill.system.fingerprint import digest, of_code, of_install, of_mounts
from capdrill.system.isolation import Isolation

# The other packages that can change what a drill observes.
UNDER_THE_METHOD = ("inputs", "targets", "system", "runner", "fake")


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
            if folder is None or seal(evidence := read_evidence(folder)) != drill["seal"]:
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
    subjects: Sequence[Subject], options: Options, isolation: Isolation, out: Path
) -> str | None:
    """All that a target's drills depend on. None if its files cannot be vouched for."""
    files = [_files_digest(subject, out) for subject in subjects]
    if None in files:
        return None
    setups = [(each.setup.label, each.setup.recipe, each.installed.version) for each in subjects]
    machine = this_machine(isolation), platform.release(), isolation.image and isolation.image.id
    return digest(files, setups, options, machine, code_digest())


def fingerprint(task: Task, setup: str | None) -> str | None:
    drill = next(drill for drill in all_drills() if drill.name == task.drill)
    return setup and digest(setup, drill.name, drill.digest, task.repeat)


def code_digest() -> str:
    return of_code(*METHOD, *UNDER_THE_METHOD)


def _files_digest(subject: Subject, out: Path) -> str | None:
    if subject.setup.target.kind == "fake":
        return code_digest()
    installed, path = subject.installed, subject.setup.target.path
    # What is in the cache is read by content. A runtime there never changes.
    packaged = installed.folder if installed.folder and is_in_cache(installed.folder) else None
    local = of_mounts((mount for mount in installed.mounts if not is_in_cache(mount)), [out])
    return local and digest(local, packaged and of_install(packaged), path and path.read_bytes())
