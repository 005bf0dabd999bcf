"""Reuse: what run.json keeps of each drill, and how a later run takes the drill over.

An outcome is taken over only if it is known, its fingerprint is the same, and its evidence whole.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.jsondata import Json
from capdrill.matrix.evidence import (
    HISTORY,
    RESTORE_PACKET,
    Evidence,
    evidence_folder,
    read_evidence,
)
from capdrill.matrix.run_folder import RUN_FORMAT_VERSION
from capdrill.runner.fingerprint import (
    digest,
)
from capdrill.runner.job import Task
from capdrill.runner.outcome import TaskOutcome
from capdrill.targets.spec import TargetSetup
from capdrill.truth.records import Cell, TargetResult


@dataclass(frozen=True)
class Earlier:
    """The drills of an earlier run that may be taken over, by fingerprint."""

    folder: Path = Path()
    drills: Mapping[str, Mapping[str, Json]] = field(default_factory=dict)

    def outcome(self, task: Task, fingerprint: str | None) -> TaskOutcome | None:
        """There is no outcome whenever there is a doubt: the drill is then simply run."""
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
            outcome = TaskOutcome(
                task,
                replace(evidence, observations=seen),
                {name: (folder / name).read_text("utf-8") for name in names},
                facts=drill["facts"],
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


def evidence_digest(evidence: Evidence) -> str:
    """The seal shows that an evidence folder is still the one that run.json speaks of."""
    return digest(evidence.text())


def drill_entry(
    setup: TargetSetup, target: TargetResult, outcome: TaskOutcome, fingerprint: str | None
) -> dict[str, Json]:
    """A drill's entry in run.json. Only one with a fingerprint can be taken over."""
    task = outcome.task
    entry = {
        "target": setup.label,
        "drill": task.drill,
        "repeat": task.repeat,
        "rows": list(task.rows),
        "reused": outcome.reused_from is not None,
        "observed_on": outcome.observed_on,
        **outcome.figures,
    }
    # Repeats that disagree make a cell unknown, though each of them has a value.
    doubted = any(target.cells[row].has_unknown for row in task.rows if row in target.cells)
    if doubted or not fingerprint or not outcome.facts:
        return entry
    return entry | {
        "fingerprint": fingerprint,
        "evidence": f"evidence/{setup.slug(target.version)}/{task.folder}",
        "seal": evidence_digest(outcome.evidence),
        "facts": dict(outcome.facts),
    }
