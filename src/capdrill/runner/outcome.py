"""The outcome of a task: all that a worker sends back, so that workers can be anywhere.

This is the one place where secrets and local paths leave what a run has seen. The matrix, the
evidence, stores and reports are made from outcomes, so none of them has anything left to remove.
Only `matrix.proof` removes secrets again, since it also takes the evidence of older releases.
"""

import json
import platform
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from capdrill.core.errors import Inconclusive, InputError
from capdrill.core.files.writing import json_text
from capdrill.core.history import Event
from capdrill.core.jsondata import Json, leaves, with_texts
from capdrill.core.limits import MIB
from capdrill.core.observation import Observation
from capdrill.core.places import DATA, user_home
from capdrill.core.secrets import Secrets
from capdrill.core.untrusted import one_line, redact
from capdrill.drill.declaration import Drill
from capdrill.drill.diagnosis import without_what_varies
from capdrill.drill.findings import in_doubt
from capdrill.drill.rig import Rig
from capdrill.drill.through import as_offered
from capdrill.install.spec import Install
from capdrill.matrix.evidence import HISTORY, RESTORE_PACKET, Evidence, history_text
from capdrill.runner.job import RunOptions, Task, run_arguments
from capdrill.sandbox.cache import cache_dir
from capdrill.sandbox.isolation import Isolation
from capdrill.targets.catalog import find_setup
from capdrill.targets.local import folders_from_environment
from capdrill.targets.spec import InstalledTarget

FLOOD_BYTES = 4 * MIB
REASON_LENGTH = 700
DISK_FULL = "the disk was full"
# A mounted file of up to this size may be a .env or a key, and is read for secrets.
SMALL_FILE_BYTES = 64 * 1024
WOULD_LEAK = "its value would show a secret of the target file"


@dataclass(frozen=True)
class TaskOutcome:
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
    # Whether a turn with the agent worked.
    made_contact: bool = False

    @property
    def reason(self) -> str:
        return self.evidence.observations[0].reason

    @property
    def first_turn_failure(self) -> str:
        return "" if self.made_contact else self.reason

    @property
    def observed_on(self) -> str:
        return self.reused_from or datetime.now(UTC).date().isoformat()

    def text(self) -> str:
        return json.dumps(vars(self) | {"task": vars(self.task), "evidence": self.evidence.text()})

    @classmethod
    def parse(cls, text: str) -> "TaskOutcome":
        fields = json.loads(text)
        evidence = Evidence.from_json(json.loads(fields["evidence"]))
        return cls(**fields | {"task": Task(**fields["task"]), "evidence": evidence})


def this_machine(isolation: Isolation) -> dict[str, Json]:
    return {"platform": f"{sys.platform}-{platform.machine()}", "root": isolation.user[0] == 0}


def without_secrets(text: str, target: str, options: RunOptions) -> str:
    return Scrubber(target, options.swap_with).text(text)


def unknown_outcome(task: Task, reason: str, options: RunOptions) -> TaskOutcome:
    """The outcome of a task whose agent was never started, or that never reported."""
    reason = tidy(without_secrets(reason, task.target, options))
    observations = tuple(Observation(row, None, reason) for row in task.rows)
    return TaskOutcome(task, Evidence(task.drill, "", observations))


def outcome_of(task: Task, drill: Drill, rig: Rig, options: RunOptions) -> TaskOutcome:
    world, installed = rig.world, rig.subject.installed
    observations = _observations(task, drill, rig)
    places = [
        (world.sandbox.root, "/drill"),
        (installed.folder, "${install}"),
        *((source.parent, "${here}") for source in rig.setup.target.sources),
        *_places_of(rig.gateway),
        *folders_from_environment(rig.setup),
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
    if world.at_break and (packet := _restore_packet(*world.at_break)):
        files[RESTORE_PACKET] = json_text(scrub.data(packet))
    facts = {"version": scrub.name(installed.version), "engine": scrub.name(installed.engine)}
    machine = this_machine(world.sandbox.isolation)
    day = {"as_of": installed.as_of} if installed.as_of else {}
    return TaskOutcome(
        task,
        evidence.cleaned(scrub.text),
        files=files,
        facts=facts | day | machine,
        made_contact=rig.made_contact,
    )


def _places_of(gateway: InstalledTarget | None) -> list[tuple[Path | None, str]]:
    if not gateway:
        return []
    folders = [gateway.installed.folder, *(file.parent for file in gateway.setup.target.sources)]
    named = folders_from_environment(gateway.setup)
    return [*named, *((folder, "${gateway}") for folder in folders)]


def _observations(task: Task, drill: Drill, rig: Rig) -> list[Observation]:
    """Each row gets what the drill recorded, unless something casts doubt on the whole drill."""
    rig.give_up(Inconclusive("the drill recorded no value"))
    # An agent that cannot write forgets, and that would look like its own doing.
    if rig.world.sandbox.check_disk():
        return [Observation(row, None, DISK_FULL) for row in task.rows]
    observations = [rig.observations[row] for row in task.rows]
    if gateway := rig.setup.through:
        observations = as_offered(observations, drill, gateway, rig.history(), rig.made_contact)
    if unread := rig.world.log.unexplained:
        return [in_doubt(seen, drill.rows[seen.row], unread) for seen in observations]
    return observations


def _restore_packet(events: Sequence[Event], workspace: dict[str, Json]) -> Json:
    """There is none if the ledger cannot read the surface's protocol, and so finds no session."""
    # Slow to import, and only a drill with a break needs them.
    from capdrill.restore.ledger import Ledger
    from capdrill.restore.packet import packet_of

    ledger = Ledger(events)
    return packet_of(ledger, workspace, None).to_json() if ledger.sessions else None


def _start_of_flood(
    events: Iterable[Event], observations: Sequence[Observation]
) -> Iterator[Event]:
    """A flood's start is kept, with what a proof cites. All of it would cost much memory."""
    cited, size = {proof.event for seen in observations for proof in seen.proofs}, 0
    for event in events:
        if size <= FLOOD_BYTES:
            size += len(json.dumps(event.data))
        if size <= FLOOD_BYTES or event.seq in cited:
            yield event


def tidy(reason: str) -> str:
    return one_line(without_what_varies(reason), REASON_LENGTH)


class Scrubber:
    """`targets` are named as `capdrill run` takes them, and `places` are paths with labels."""

    def __init__(self, *targets: str, places: Iterable[tuple[Path | None, str]] = ()) -> None:
        self._secrets = _secrets_of(targets)
        usual = (cache_dir(), "${cache}"), (DATA, "${capdrill}"), (Path(sys.prefix), "${python}")
        every = (user_home(), "~"), *usual, *places
        self._labels = {str(path): label for path, label in every if path and str(path) != "/usr"}
        # A history says most things many times.
        self.text = cache(self._text)

    def data(self, value: Json) -> Json:
        return with_texts(value, self.text)

    def name(self, name: str | None) -> str | None:
        """A version or an engine is changed only if it surely has a secret."""
        return self.text(name) if name and self._secrets.are_in(name) else name

    def value(self, seen: Observation, *, has_users_commands: bool) -> Observation:
        """A value with a secret cut out would be another value, so it becomes unknown."""
        names = [str(leaf) for _, leaf in leaves(seen.value)]
        for mode, outcomes in seen.value.items() if isinstance(seen.value, dict) else ():
            names += [mode, *outcomes] if has_users_commands else [mode]
        if any(map(self._secrets.are_in, names)):
            return Observation(seen.row, None, WOULD_LEAK)
        if has_users_commands:  # they stay keys of the grid as they were written
            return seen
        value, started = with_texts([seen.value, seen.started], self._without_paths)
        return replace(seen, value=value, started=started)

    def _text(self, text: str) -> str:
        return self._secrets.remove(text, self._labels.items())

    def _without_paths(self, text: str) -> str:
        return redact(text, self._labels.items())


@cache
def _secrets_of(targets: tuple[str, ...]) -> Secrets:
    """Only a user's own file can have any. All of it counts, whatever the surface or profile."""
    found = []
    for target in targets:
        with suppress(InputError):  # a file that cannot be read gives nothing to an agent
            setup = find_setup(target)
            own = [setup] if setup.target.path else []
            if setup.through and setup.through.is_users:
                own.append(setup.through.setup)
                found.append(_as_data(setup.through.agents))
            for each in own:
                found += [_as_data(each.target), *map(_small_file, each.mounts)]
    return Secrets(found)


def _small_file(path: Path) -> dict[str, str]:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= SMALL_FILE_BYTES:
            return {path.name: path.read_text("utf-8", "replace")}
    return {}


def _as_data(value: object) -> Json:
    if isinstance(value, Install):  # the rest is names of packages, and their checksums
        return [archive.source for archive in value.archives]
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value) if each.compare}
    if isinstance(value, Mapping):
        return {str(key): _as_data(inner) for key, inner in value.items()}
    return list(map(_as_data, value)) if isinstance(value, list | tuple) else value
