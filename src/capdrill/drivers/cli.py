"""The headless command line: one process for each turn, and flags to say which conversation."""

import glob
import re
import signal
from collections.abc import Sequence
from pathlib import Path

from capdrill.core import jsonlines
from capdrill.core.errors import Inconclusive
from capdrill.core.history import Json, Kind, dig
from capdrill.core.rows import DEFAULT_MODE
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.drivers.session import Delivery, Driver, Image, RefusedSession, Session
from capdrill.drivers.stage import Stage
from capdrill.judges.usage import usage_complaint
from capdrill.system.confined import files_within
from capdrill.system.process import Process
from capdrill.targets.spec import Argv, Cli
from capdrill.targets.template import fill, names_in

OTHER_MODEL = "other"
# What a shell or a launcher exits with when its program could not start, or died of a signal.
_FATAL = (signal.SIGILL, signal.SIGABRT, signal.SIGBUS, signal.SIGKILL, signal.SIGSEGV)
CRASHES = (126, 127, *(128 + number for number in _FATAL))


class CliSession(Session):
    def __init__(self, driver: "CliDriver", cwd: Path, opening: Argv, session_id: str = "") -> None:
        super().__init__(None)
        self._driver, self._launch, self._cwd = driver, driver.launch, cwd
        # The flags of the first turn, and the id that they name. Later turns resume.
        self._opening: Argv | None = opening
        self._named = session_id
        self._model: Argv = ()
        self._cancelled = False
        self.modes = tuple(dict.fromkeys([DEFAULT_MODE, *self._launch.modes]))
        self.other_models = (OTHER_MODEL,) if self._launch.other_model else ()
        self.exposed = {"session_id": []}

    def send(self, text: str, image: Image | None = None) -> Delivery:
        stage, launch = self._driver.stage, self._launch
        if self._opening is None and not (self.id and launch.resume):
            raise Inconclusive("the CLI did not say its session's id, so no turn can follow")
        which, self._opening = launch.resume if self._opening is None else self._opening, None
        values = {"id": self.id or self._named, "prompt": text}
        options = [*stage.config.args, *self._model, *launch.modes.get(self.mode, ())]
        if self._driver.allowing and self.mode == DEFAULT_MODE:
            options += launch.allow
        if image:
            options += launch.image
            values["image"] = stage.sandbox.inside(image.path)
        words = self._driver.words
        command = stage.command(words, self._cwd, values, session=which, options=options)
        delivery, lines, before = Delivery(), list[str](), self._id_files()
        self._cancelled = False
        note = {"process": command.name, "session": values["id"], "prompt": text}

        def on_line(line: str) -> None:
            lines.append(line)
            self.heard.append(line + "\n")
            stage.journal.add(Kind.STDOUT, process=command.name, text=line[:4000])
            self._learn_id(line)

        def on_exit(process: Process) -> None:
            self._learn_id(process.stderr)
            self._learn_id_from_files(before)
            ending, error = self._ending(process, lines, values["id"])
            ended = note | {"session": self.id or values["id"], "ending": ending}
            delivery.end(ending, error, stage.journal.add(Kind.TURN_END, **ended).seq)

        stage.journal.add(Kind.TURN, **note)
        self._process = Process(stage.sandbox, stage.journal, command, on_line, on_exit)
        self._driver.processes.append(self._process)
        if not any("prompt" in names_in(word) for word in words):
            self._process.write(text.encode())
        self._process.close_input()
        return delivery

    def cancel(self) -> None:
        """Ctrl-C, which a terminal sends to the whole foreground group."""
        self._cancelled = True
        self._process.signal(signal.SIGINT, group=True)

    def set_mode(self, mode: str) -> None:
        self.mode = mode

    def set_model(self, model: str) -> None:
        self._model = self._launch.other_model

    def _ending(self, process: Process, lines: Sequence[str], named: str) -> tuple[Ending, str]:
        assert process.status is not None
        if self._cancelled:
            return Ending.CANCELLED, process.last_words()
        if process.status < 0 or process.status in CRASHES:
            return Ending.CRASHED, process.last_words()
        if complaint := usage_complaint("\n".join([process.stderr, *lines]), named):
            return Ending.NOT_UNDERSTOOD, one_line(complaint)
        last = next((line for line in reversed(lines) if line.strip()), "")
        if process.status or _reports_failure(jsonlines.parse(last)):
            said = f"; its output ends: {one_line(_message_in(last))}" if last else ""
            return Ending.ERROR, process.last_words() + said
        return Ending.COMPLETED, ""

    def _learn_id(self, output: str) -> None:
        source = self._launch.session_id
        if source and not source.files and (match := re.search(source.pattern, output)):
            self.id = match[1]
            self.exposed["session_id"] = [match[1]]

    def _id_files(self) -> dict[Path, int]:
        source, home = self._launch.session_id, self._driver.stage.home
        paths = files_within(home, source.files) if source and source.files else ()
        return {path: path.lstat().st_mtime_ns for path in paths}

    def _learn_id_from_files(self, before: dict[Path, int]) -> None:
        source = self._launch.session_id
        changed = dict(self._id_files().items() - before.items())
        for path in sorted(changed, key=changed.__getitem__):
            if source and (match := re.search(source.pattern, path.read_text(errors="replace"))):
                self.id = match[1]


class CliDriver(Driver):
    ways = ("native",)
    stays_alive = False

    def __init__(self, stage: Stage, launch: Cli) -> None:
        super().__init__(stage)
        self.launch, self.words = launch, launch.command
        if launch.program:
            patterns = (fill(pattern, stage.values) for pattern in launch.program)
            found = [path for pattern in patterns for path in sorted(glob.glob(pattern))]  # noqa: PTH207
            if not found:
                raise Inconclusive("this install has no vendor's CLI where the target file looks")
            self.words = (found[0], *launch.command[1:])

    def new_session(self, cwd: Path) -> Session:
        return CliSession(self, cwd, ())

    def reopen(self, session_id: str, way: str, cwd: Path) -> Session:
        return self._opened_by(self.launch.resume, cwd, session_id)

    def fork(self, session_id: str, cwd: Path) -> Session:
        return self._opened_by(self.launch.fork, cwd, session_id)

    def latest(self, cwd: Path) -> Session:
        return self._opened_by(self.launch.latest, cwd)

    def with_id(self, session_id: str, cwd: Path) -> Session:
        return self._opened_by(self.launch.session_id_flag, cwd, session_id)

    def stray_output(self) -> list[tuple[int, str]] | None:
        """Where the CLI prints JSON, what is not JSON. Plain text has no protocol to break."""
        names = {process.name for process in self.processes}
        events = (e for e in self.stage.journal.events if e.kind is Kind.STDOUT)
        lines = [(e.seq, e.data["text"]) for e in events if e.data["process"] in names]
        if not any(text.startswith(("{", "[{")) or text == "[" for _, text in lines):
            return None
        # Lines are cut short in the journal, and a document may be indented over many.
        return [(seq, text) for seq, text in lines if not re.match(r'$|[{}\]]|\[($|[{"])|\s', text)]

    def _opened_by(self, flags: Argv, cwd: Path, session_id: str = "") -> Session:
        if not flags:
            return RefusedSession(Delivery().end(Ending.UNSUPPORTED, "the target file has no flag"))
        return CliSession(self, cwd, flags, session_id)


def _reports_failure(last: Json) -> bool:
    """Some CLIs exit with 0 and say in their last JSON line that the turn failed."""
    failed = ("error", "turn.failed")
    return (
        dig(last, "is_error") is True
        or dig(last, "type") in failed
        or dig(last, "status") in failed
    )


def _message_in(line: str) -> str:
    parsed = jsonlines.parse(line)
    places = (("error", "message"), ("error", "data", "message"), ("errors",), ("result",))
    return str(next((found for place in places if (found := dig(parsed, *place))), line))
