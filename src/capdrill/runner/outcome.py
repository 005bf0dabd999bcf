"""What a worker sends back for one task. Evidence travels with it, so workers can be anywhere."""

import json
import platform
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.files.writing import json_text
from capdrill.core.history import Event
from capdrill.core.jsondata import Json
from capdrill.core.limits import MIB
from capdrill.core.observation import Observation
from capdrill.core.places import DATA, user_home
from capdrill.core.untrusted import one_line, redact
from capdrill.drill.declaration import Drill
from capdrill.drill.diagnosis import without_what_varies
from capdrill.drill.findings import in_doubt
from capdrill.drill.rig import Rig
from capdrill.matrix.evidence import HISTORY, RESTORE_PACKET, Evidence, history_text
from capdrill.restore.ledger import Ledger
from capdrill.restore.packet import packet_of
from capdrill.runner.job import Options, Task
from capdrill.sandbox.cache import cache_dir
from capdrill.sandbox.isolation import Isolation

FLOOD_BYTES = 4 * MIB
REASON_LENGTH = 700
DISK_FULL = "the disk was full"


@dataclass(frozen=True)
class Outcome:
    task: Task
    evidence: Evidence
    # The other files of the evidence folder.
    files: Mapping[str, str] = field(default_factory=dict)
    # Fields of the target's entry that only the worker knows: version, engine, platform, and so on.
    facts: Mapping[str, Json] = field(default_factory=dict)
    # Timings, for run.json.
    figures: Mapping[str, Json] = field(default_factory=dict)
    # The day of the observation, if it was taken over from an earlier run.
    reused_from: str | None = None

    @property
    def observed_on(self) -> str:
        return self.reused_from or datetime.now(UTC).date().isoformat()

    def text(self) -> str:
        return json.dumps(vars(self) | {"task": vars(self.task), "evidence": self.evidence.text()})

    @classmethod
    def parse(cls, text: str) -> "Outcome":
        fields = json.loads(text)
        evidence = Evidence.from_json(json.loads(fields["evidence"]))
        return cls(**fields | {"task": Task(**fields["task"]), "evidence": evidence})


def this_machine(isolation: Isolation) -> dict[str, Json]:
    return {"platform": f"{sys.platform}-{platform.machine()}", "root": isolation.user[0] == 0}


def unknown_outcome(task: Task, reason: str) -> Outcome:
    reason = tidy(_scrubber()(reason))
    observations = tuple(Observation(row, None, reason) for row in task.rows)
    return Outcome(task, Evidence(task.drill, "", observations))


def outcome_of(task: Task, drill: Drill, rig: Rig, options: Options) -> Outcome:
    world, installed = rig.world, rig.subject.installed
    rig.give_up(Inconclusive("the drill recorded no value"))
    observations = [rig.observations[row] for row in task.rows]
    if unread := world.unexplained():
        observations = [in_doubt(seen, drill.rows[seen.row], unread) for seen in observations]
    # An agent that cannot write forgets, and that would look like its own doing.
    if world.sandbox.check_disk():
        observations = [Observation(row, None, DISK_FULL) for row in task.rows]
    here = rig.setup.target.path
    scrub = _scrubber(
        (world.sandbox.root, "/drill"),
        (installed.folder, "${install}"),
        *((source.parent, "${here}") for source in rig.setup.target.sources),
        *([] if drill.built_in else [(drill.file.parent, "${drills}")]),
    )
    observations = [replace(seen, reason=tidy(scrub(seen.reason))) for seen in observations]
    target = task.target.replace(str(here), as_given(here), 1) if here else task.target
    own = () if drill.built_in else ("--drills", as_given(drill.file))
    repeat = (target, *own, *options.flags(), *task.flags)
    given = {} if options.live else {key: it for key, it in vars(rig.setup.config).items() if it}
    if rig.overlay and not options.live:
        given["overlay"] = {key: it for key, it in vars(rig.overlay).items() if it}
    evidence = Evidence(drill.name, drill.story, tuple(observations), repeat, rig.handshake, given)
    world.note_break()
    events = _start_of_flood(rig.history(), observations) if world.journal.failed else rig.history()
    files = {HISTORY: history_text(events)}
    # It has no session if it cannot read the surface's protocol.
    if world.at_break and (ledger := Ledger(world.at_break[0])).sessions:
        files[RESTORE_PACKET] = json_text(packet_of(ledger, world.at_break[1], None).to_json())
    machine = this_machine(world.sandbox.isolation)
    day = {"as_of": installed.as_of} if installed.as_of else {}
    return Outcome(
        task,
        _scrubbed(evidence, scrub, task),
        {name: scrub(text) for name, text in files.items()},
        {"version": installed.version, "engine": installed.engine} | day | machine,
    )


def _scrubbed(evidence: Evidence, scrub: Callable[[str], str], task: Task) -> Evidence:
    """The user's commands stay keys of the grid as they were written."""
    clean = Evidence.from_json(json.loads(scrub(evidence.text())))
    observations = (
        replace(new, value=old.value, started=old.started) if task.commands else new
        for old, new in zip(evidence.observations, clean.observations, strict=True)
    )
    return replace(clean, observations=tuple(observations))


def _start_of_flood(
    events: Iterable[Event], observations: Sequence[Observation]
) -> Iterator[Event]:
    """And whatever a proof cites. Each copy of a whole flood would cost much memory."""
    cited, size = {proof.event for seen in observations for proof in seen.proofs}, 0
    for event in events:
        if size <= FLOOD_BYTES:
            size += len(json.dumps(event.data))
        if size <= FLOOD_BYTES or event.seq in cited:
            yield event


def as_given(file: Path) -> str:
    """A file's path from the current folder, if it is below that. Evidence has no other."""
    below = file.is_relative_to(Path.cwd())
    return str(file.relative_to(Path.cwd())) if below else f"PATH/TO/{file.name}"


def _scrubber(*places: tuple[Path | None, str]) -> Callable[[str], str]:
    usual = ((cache_dir(), "${cache}"), (DATA, "${capdrill}"), (Path(sys.prefix), "${python}"))
    labels = {
        form: label
        for path, label in ((user_home(), "~"), *usual, *places)
        if path and str(path) != "/usr"
        for form in (str(path), json.dumps(str(path))[1:-1])
    }
    return lambda text: redact(text, labels.items())


def tidy(reason: str) -> str:
    return one_line(without_what_varies(reason), REASON_LENGTH)
