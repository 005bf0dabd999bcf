"""run.json: what a run cost, and what a later run needs in order to take its drills over."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from capdrill import __version__
from capdrill.core.jsondata import Json
from capdrill.core.limits import MIB
from capdrill.matrix.evidence import Evidence
from capdrill.matrix.run_folder import RUN_FORMAT_VERSION
from capdrill.runner.fingerprint import digest
from capdrill.runner.outcome import Outcome
from capdrill.sandbox.machine import cpu_seconds, peak_memory
from capdrill.truth.records import TargetResult


@dataclass(frozen=True)
class Clock:
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    began: float = field(default_factory=time.monotonic)


def own_usage() -> dict[str, float]:
    """Of this process alone."""
    return {"cpu": cpu_seconds(), "memory": peak_memory()}


def evidence_digest(evidence: Evidence) -> str:
    """Shows that an evidence folder is still the one that run.json speaks of."""
    return digest(evidence.text())


def drill_entry(
    label: str, slug: str, target: TargetResult, outcome: Outcome, fingerprint: str | None
) -> dict[str, Json]:
    task = outcome.task
    entry = {
        "target": label,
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
        "evidence": f"evidence/{slug}/{task.folder}",
        "seal": evidence_digest(outcome.evidence),
        "facts": dict(outcome.facts),
    }


def run_record(
    clock: Clock,
    drills: Sequence[Mapping[str, Json]],
    usage: Sequence[Mapping[str, float]],
    workers: int,
    cores: int,
) -> dict[str, Json]:
    """`usage` is each worker's own. Without any, the controller ran the drills."""
    controller = own_usage()

    def total(records: Iterable[Mapping[str, Json]], key: str) -> float:
        return float(sum(record.get(key, 0) for record in records))

    parts = {
        "controller": controller["cpu"],
        "workers": total(usage, "cpu"),
        "keepers": total(drills, "keeper_cpu"),
        "tools": total(drills, "tool_cpu"),
    }
    own, agents = sum(parts.values()), total(drills, "agent_cpu")
    cpu = parts | {"capdrill": own, "agents": agents, "total": own + agents}
    return {
        "format_version": RUN_FORMAT_VERSION,
        "capdrill": __version__,
        "started": clock.started.isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - clock.began, 2),
        "cpu_seconds": {name: round(seconds, 2) for name, seconds in cpu.items()},
        "worker_peak_mib": round(max(each["memory"] for each in usage or [controller]) / MIB),
        "reused": sum(drill["reused"] for drill in drills),
        "drills": sorted(drills, key=lambda d: (d["target"], d["drill"], d["repeat"])),
        "workers": workers,
        "cores": cores,
    }
