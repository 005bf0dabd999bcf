"""What a worker sends back for one task. Evidence travels with it, so workers can be anywhere."""

import json
import os
import platform
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.files.writing import json_text
from capdrill.core.history import Event
from capdrill.core.jsondata import Json
from capdrill.core.limits import MIB
from capdrill.core.observation import Observation
from capdrill.core.untrusted import one_line
from capdrill.drill.declaration import Drill
from capdrill.drill.diagnosis import without_what_varies
from capdrill.drill.findings import in_doubt
from capdrill.drill.rig import Rig
from capdrill.matrix.evidence import HISTORY, RESTORE_PACKET, Evidence, history_text
from capdrill.restore.ledger import Ledger
from capdrill.restore.packet import packet_of
from capdrill.runner.job import Options, Task
from capdrill.runner.scrubbing import Scrubber
from capdrill.sandbox.isolation import Isolation
from capdrill.targets.spec import Setup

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
    reason = tidy(Scrubber(task.target).text(reason))
    observations = tuple(Observation(row, None, reason) for row in task.rows)
    return Outcome(task, Evidence(task.drill, "", observations))


def outcome_of(task: Task, drill: Drill, rig: Rig, options: Options) -> Outcome:
    world, installed = rig.world, rig.subject.installed
    rig.give_up(Inconclusive("the drill recorded no value"))
    observations = [rig.observations[row] for row in task.rows]
    if unread := world.log.unexplained:
        observations = [in_doubt(seen, drill.rows[seen.row], unread) for seen in observations]
    # An agent that cannot write forgets, and that would look like its own doing.
    if world.sandbox.check_disk():
        observations = [Observation(row, None, DISK_FULL) for row in task.rows]
    places = [
        (world.sandbox.root, "/drill"),
        (installed.folder, "${install}"),
        *((source.parent, "${here}") for source in rig.setup.target.sources),
        *([] if drill.built_in else [(drill.file.parent, "${drills}")]),
    ]
    scrub = Scrubber(task.target, options.swap_with, places=places)
    observations = [
        scrub.value(
            replace(seen, reason=tidy(scrub.text(seen.reason))),
            has_users_commands=bool(task.commands),
        )
        for seen in observations
    ]
    own = () if drill.built_in else (drill.file,)
    repeat = (*run_arguments(rig.setup, options, own), *task.flags)
    given = {} if options.live else {key: it for key, it in vars(rig.setup.config).items() if it}
    if rig.overlay and not options.live:
        given["overlay"] = {key: it for key, it in vars(rig.overlay).items() if it}
    evidence = Evidence(drill.name, drill.story, tuple(observations), repeat, rig.handshake, given)
    world.note_break()
    events = _start_of_flood(rig.history(), observations) if world.journal.failed else rig.history()
    files = {HISTORY: history_text(event.cleaned(scrub.text) for event in events)}
    # It has no session if it cannot read the surface's protocol.
    if world.at_break and (ledger := Ledger(world.at_break[0])).sessions:
        packet = packet_of(ledger, world.at_break[1], None)
        files[RESTORE_PACKET] = json_text(scrub.data(packet.to_json()))
    facts = {"version": scrub.name(installed.version), "engine": scrub.name(installed.engine)}
    machine = this_machine(world.sandbox.isolation)
    day = {"as_of": installed.as_of} if installed.as_of else {}
    return Outcome(task, evidence.cleaned(scrub.text), files, facts | day | machine)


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


def run_arguments(setup: Setup, options: Options, drills: Iterable[Path]) -> tuple[str, ...]:
    """These arguments of `capdrill run` drill the setup again, from the current folder."""
    target, swap_with = setup.argument, options.swap_with
    if file := setup.target.path:
        target = target.replace(str(file), as_given(file), 1)
    if Path(swap_with).is_absolute():
        swap_with = as_given(Path(swap_with))
    own = (word for path in drills for word in ("--drills", as_given(path)))
    return target, *own, *replace(options, swap_with=swap_with).flags()


def as_given(file: Path) -> str:
    """A file's path from the current folder. Without `./`, some would read as a name or a flag."""
    path = os.path.relpath(file)
    is_plain = re.fullmatch(r"\.\./.*|\w.*\.(ya?ml|py|txt|md)", path)
    return path if is_plain else f"./{path}"


def tidy(reason: str) -> str:
    return one_line(without_what_varies(reason), REASON_LENGTH)
