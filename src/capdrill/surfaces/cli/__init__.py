"""The headless command line: one process for each turn, and flags to say which conversation.

A turn's end is read from the process's exit and its output. A command line whose sessions outlive
its processes, as a gateway's do, may have commands that open one, set its mode and cancel its turn.
"""

import glob
import json
import math
import re
import signal
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.core.jsondata import Json
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.sandbox.process import Process
from capdrill.surfaces.cli import output
from capdrill.surfaces.kit import Can, Fields, Surface, read_argv
from capdrill.surfaces.kit.config import Argv
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.keys import IdSource, read_command, read_id_source
from capdrill.surfaces.kit.session import (
    Attachment,
    Delivery,
    Driver,
    Image,
    Listing,
    McpServer,
    RefusedSession,
    Session,
    SwitchRefused,
)
from capdrill.surfaces.kit.surface import NOT_IN_RECIPE, given
from capdrill.surfaces.kit.template import fill, names_in
from capdrill.surfaces.kit.usage_error import usage_complaint
from capdrill.truth.vocabulary import DEFAULT_MODE

_FLAGS = ("resume", "latest", "fork", "session_id_flag", "image", "other_model", "allow")
_FOR_ONE_DRILL = ("attach", "stream", "effort", "system_prompt")
_COMMANDS = ("new_session", "set_mode", "cancel", "list")
OTHER_MODEL = "other"
# Linux allows no more in one word of a command line.
LONGEST_ARGUMENT = 2**17


@dataclass(frozen=True)
class Cli(Surface):
    """`command` has slots for ${session}, ${options} and ${prompt}."""

    # Patterns for the executable, where it is not on the install's PATH. The first match wins.
    program: tuple[str, ...] = ()
    session_id: IdSource | None = None
    resume: Argv = ()
    latest: Argv = ()
    fork: Argv = ()
    session_id_flag: Argv = ()
    image: Argv = ()
    # Data that is sent as JSON in place of a prompt with a picture.
    image_prompt: Json = None
    other_model: Argv = ()
    # Nobody can be asked, so this is how a caller allows the shell tool.
    allow: Argv = ()
    modes: Mapping[str, Argv] = field(default_factory=dict)
    # Whole commands. `set_mode` takes the flags of `modes`, which a turn then does not.
    new_session: Argv = ()
    set_mode: Argv = ()
    cancel: Argv = ()
    attach: Argv = field(default=(), metadata=NOT_IN_RECIPE)
    # Flags that ask for every event.
    stream: Argv = field(default=(), metadata=NOT_IN_RECIPE)
    effort: Argv = field(default=(), metadata=NOT_IN_RECIPE)
    system_prompt: Argv = field(default=(), metadata=NOT_IN_RECIPE)
    # A whole command, which prints the ids of all sessions.
    list: Argv = field(default=(), metadata=NOT_IN_RECIPE)
    # By transport.
    mcp: Mapping[str, Argv] = field(default_factory=dict, metadata=NOT_IN_RECIPE)

    KEYS = (
        *("program", "session_id", "image_prompt", "modes", "mcp"),
        *(*_FLAGS, *_FOR_ONE_DRILL, *_COMMANDS),
    )

    @classmethod
    def read(cls, fields: Fields) -> Self:
        modes = fields["modes"].entries() if "modes" in fields else {}
        mcp = fields["mcp"].fields(("stdio", "http")) if "mcp" in fields else {}
        if "new_session" in fields and "resume" not in fields:
            fields["new_session"].fail("add `resume:`, the flags by which a turn names its session")
        lines = (key for key in (*_FLAGS, *_FOR_ONE_DRILL, *_COMMANDS) if key in fields)
        return cls(
            command=read_command(fields),
            program=fields["program"].texts() if "program" in fields else (),
            session_id=read_id_source(fields["session_id"]) if "session_id" in fields else None,
            image_prompt=fields["image_prompt"].data() if "image_prompt" in fields else None,
            modes={mode: read_argv(flags) for mode, flags in modes.items()},
            mcp={transport: read_argv(flags) for transport, flags in mcp.items()},
            **{key: read_argv(fields[key]) for key in lines},
        )

    def features(self) -> set[Can]:
        by_flags = {
            Can.SEND_IMAGE: self.image or self.image_prompt,
            Can.SET_MODE: self.modes,
            Can.SET_MODEL: self.other_model,
            Can.SET_EFFORT: self.effort,
            Can.APPEND_SYSTEM: self.system_prompt,
            Can.RESUME_LATEST: self.latest,
            Can.CHOOSE_ID: self.session_id_flag,
            Can.FORK: self.fork,
            Can.ATTACH: self.attach,
            Can.LIST: self.list,
            Can.PASS_MCP: self.mcp,
        }
        return given(by_flags) | {
            *(Can.CANCEL, Can.PERMIT, Can.TELL_ENDING, Can.TELL_EXIT_STATUS),
            *(Can.RESUME, Can.RESUME_ELSEWHERE, Can.USE_VENDOR_CLI),
        }

    def start(self, context: LaunchContext) -> Driver:
        from capdrill.surfaces.cli import CliDriver

        return CliDriver(context, self)

    def command_in(self, context: LaunchContext) -> Argv:
        if not self.program:
            return self.command
        patterns = (fill(pattern, context.values) for pattern in self.program)
        found = [path for pattern in patterns for path in sorted(glob.glob(pattern))]  # noqa: PTH207
        if not found:
            raise Inconclusive("this install has no vendor's CLI where the target file looks")
        return found[0], *self.command[1:]

    def behind(self, launcher: Argv) -> Self:
        own = {key: words for key in _COMMANDS if (words := getattr(self, key))}
        handed: dict[str, Json] = {key: (*launcher, *words) for key, words in own.items()}
        return replace(super().behind(launcher), program=(), **handed)

    def for_live(self) -> Self:
        """The user's home holds their own sessions too, so no id is taken from its files."""
        return replace(self, session_id=None) if self.session_id and self.session_id.files else self

    def live_features(self) -> set[Can]:
        comes_back = self.resume if self.for_live().session_id else self.latest
        by_flags = {Can.RESUME: comes_back, Can.RESUME_LATEST: self.latest, Can.PERMIT: self.allow}
        return given(by_flags) | {Can.CANCEL}


class CliSession(Session):
    def __init__(self, driver: "CliDriver", cwd: Path, opening: Argv, session_id: str = "") -> None:
        super().__init__(None)
        self._driver, self._launch, self._cwd = driver, driver.launch, cwd
        # The flags of the first turn, and the id that they name. Later turns resume.
        self._opening: Argv | None = opening
        self._named = session_id
        if self._launch.new_session and opening == self._launch.resume:
            self.id = session_id  # its turns need not say it again
        self._model: Argv = ()
        self._effort, self._cancelled = "", False
        self.efforts = ("low", "medium", "high") if self._launch.effort else ()
        self.modes = tuple(dict.fromkeys([DEFAULT_MODE, *self._launch.modes]))
        self.other_models = (OTHER_MODEL,) if self._launch.other_model else ()
        self.exposed = {"session_id": []}

    def send(self, text: str, image: Image | None = None) -> Delivery:
        if not image:
            return self._run(text, (), {})
        context, template = self._driver.context, self._launch.image_prompt
        values = {"image": context.sandbox.inside(image.path), "image.base64": image.base64}
        if template:
            filled = fill(template, {**context.values, **values, "prompt": text})
            values["prompt"] = json.dumps(filled)
        return self._run(text, self._launch.image, values)

    def send_file(self, text: str, file: Attachment) -> Delivery:
        return self._run(text, self._launch.attach, {"attachment.path": str(file.path)})

    def _run(self, text: str, flags: Argv, values: dict[str, str]) -> Delivery:
        context, launch = self._driver.context, self._launch
        which, system_text = self._next_opening(), self._driver.system_text
        values = {"id": self.id or self._named, "prompt": text} | values
        values |= {"effort": self._effort, "system_prompt": system_text}
        mode = () if launch.set_mode else launch.modes.get(self.mode, ())
        options = [*context.config.args, *self._model, *mode]
        if self._driver.allowing and self.mode == DEFAULT_MODE:
            options += launch.allow
        options += (*flags, *(launch.stream if self._driver.streaming else ()))
        options += launch.effort if self._effort else ()
        options += launch.system_prompt if system_text else ()
        for server in self._driver.mcp_servers:
            options += _flags_for(server, launch.mcp.get(server.transport, ()))
        words = self._driver.words
        command = context.command(words, self._cwd, values, session=which, options=options)
        delivery, lines, ids = Delivery(), list[str](), launch.session_id
        before = ids.stamps(context.home) if ids else {}
        self._cancelled = False
        note = {"process": command.name, "session": values["id"], "prompt": text}

        def on_line(line: str) -> None:
            lines.append(line)
            self.heard.append(line + "\n")
            event = context.journal.add(Kind.STDOUT, process=command.name, text=line[:4000])
            self._driver.printed.append((event.seq, line))
            self._learn_id(line)

        def on_exit(process: Process) -> None:
            self._learn_id(process.stderr)
            if ids:
                self.id = next(ids.ids_in_files(context.home, since=before), self.id)
            ending, error = self._ending(process, lines, values["id"])
            ended = note | {"session": self.id or values["id"], "ending": ending}
            event, delivery.exit_status = (
                context.journal.add(Kind.TURN_END, **ended),
                process.status,
            )
            succeeded = not (process.status or output.failure_in(lines))
            if self._cancelled and launch.cancel:
                # No signal came, so it may well exit with 0 and tell the rest in its output.
                succeeded &= not output.says_cancelled(lines)
            delivery.end(ending, error, event.seq, "success" if succeeded else "")

        context.journal.add(Kind.TURN, **note)
        self._process = Process(context.sandbox, context.journal, command, on_line, on_exit)
        self._driver.processes.append(self._process)
        if self._driver.prompts_on_stdin:
            self._process.write(values["prompt"].encode())
        self._process.close_input()
        return delivery

    def _next_opening(self) -> Argv:
        opening, self._opening = self._opening, None
        if opening is not None:
            return opening
        if self.id and self._launch.resume:
            return self._launch.resume
        if self._driver.turns_stand_alone:
            return ()
        if self._launch.resume:
            raise Inconclusive("the CLI did not say its session's id, so no turn can follow")
        raise Inconclusive("this row needs a second turn, and the target file has no `resume:`")

    def open(self) -> None:
        """The session has the id that it was opened with, unless the CLI tells another."""
        home, ids = self._driver.context.home, self._launch.session_id
        before = ids.stamps(home) if ids else {}
        printed, _ = self._driver.call("new_session", self._cwd, self._named)
        self._learn_id(printed)
        if ids:
            self.id = next(ids.ids_in_files(home, since=before), self.id)

    def cancel(self) -> None:
        """Without a command for it, this is Ctrl-C, which goes to the whole foreground group."""
        self._cancelled = True
        if self._launch.cancel:
            self._driver.call("cancel", self._cwd, self._known_id())
        else:
            self._process.signal(signal.SIGINT, group=True)

    def set_mode(self, mode: str) -> None:
        if self._launch.set_mode and mode != self.mode:
            if mode not in self._launch.modes:
                raise SwitchRefused(f"`modes:` does not say how to ask for {mode!r}")
            flags = self._launch.modes[mode]
            self._driver.call("set_mode", self._cwd, self._known_id(), flags, SwitchRefused)
        self.mode = mode

    def set_model(self, model: str) -> None:
        self._model = self._launch.other_model

    def set_effort(self, level: str) -> None:
        self._effort = level

    def name_of(self, model: str) -> str:
        """As in `--model NAME` and `-c model=NAME`."""
        return str(fill(self._launch.other_model[-1], self._driver.context.values)).split("=")[-1]

    def _known_id(self) -> str:
        if not (name := self.id or self._named):
            raise Inconclusive("the CLI has not yet said its session's id; add `new_session:`")
        return name

    def _ending(self, process: Process, lines: Sequence[str], named: str) -> tuple[Ending, str]:
        assert process.status is not None
        if self._cancelled:
            return Ending.CANCELLED, process.last_words()
        if process.crashed:
            return Ending.CRASHED, process.last_words()
        if complaint := usage_complaint("\n".join([process.stderr, *lines]), named):
            return Ending.NOT_UNDERSTOOD, one_line(complaint)
        last = next((line for line in reversed(lines) if line.strip()), "")
        if (failure := output.failure_in(lines)) or process.status:
            message = one_line(output.message_in(failure or last))
            said = f"; its output ends: {message}" if last else ""
            return Ending.ERROR, process.last_words() + said
        return Ending.COMPLETED, ""

    def _learn_id(self, text: str) -> None:
        source = self._launch.session_id
        if source and not source.files and (found := source.id_in(text)):
            self.id, self.exposed["session_id"] = found, [found]


class CliDriver(Driver):
    stays_alive = False

    def __init__(self, context: LaunchContext, launch: Cli) -> None:
        super().__init__(context)
        self.launch, self.words = launch, launch.command_in(context)
        # Each line whole, with its event. The journal cuts them short.
        self.printed: list[tuple[int, str]] = []
        self.mcp_transports = tuple(launch.mcp)
        self.prompts_on_stdin = not any("prompt" in names_in(word) for word in self.words)
        self.longest_prompt = math.inf if self.prompts_on_stdin else LONGEST_ARGUMENT

    def new_session(self, cwd: Path) -> Session:
        if not self.launch.new_session:
            return CliSession(self, cwd, ())
        session = CliSession(self, cwd, self.launch.resume, str(uuid.uuid4()))
        session.open()
        return session

    def reopen(self, session_id: str, way: str, cwd: Path) -> Session:
        return self._opened_by(self.launch.resume, cwd, session_id)

    def fork(self, session_id: str, cwd: Path) -> Session:
        return self._opened_by(self.launch.fork, cwd, session_id)

    def latest(self, cwd: Path) -> Session:
        return self._opened_by(self.launch.latest, cwd)

    def with_id(self, session_id: str, cwd: Path) -> Session:
        return self._opened_by(self.launch.session_id_flag, cwd, session_id)

    def sessions(self) -> Listing:
        printed, event = self.call("list", self.context.workspace)
        return Listing(re.findall(r"[\w-]+", printed), event)

    def call(
        self,
        key: str,
        cwd: Path,
        session_id: str = "",
        options: Argv = (),
        refusal: type[Inconclusive] = Inconclusive,
    ) -> tuple[str, int]:
        """Runs the whole command under a key of the file. It gives the output, and its event."""
        context, lines = self.context, list[str]()
        words = getattr(self.launch, key)
        if words[0] == self.launch.command[0]:
            words = (self.words[0], *words[1:])
        command = context.command(words, cwd, {"id": session_id}, options=options)
        process = Process(context.sandbox, context.journal, command, lines.append)
        self.processes.append(process)
        process.close_input()
        context.journal.wait(lambda: process.ended, context.patience)
        printed = "\n".join(lines)
        event = context.journal.add(Kind.STDOUT, process=command.name, text=printed[:4000])
        if process.status != 0:
            is_refusal = process.ended and not process.crashed
            is_refusal &= not usage_complaint(f"{process.stderr}\n{printed}", session_id)
            said = f"; it printed: {one_line(output.message_in(lines[-1]))}" if lines else ""
            failure = refusal if is_refusal else Inconclusive
            raise failure(f"`{key}:` failed: {process.last_words()}{said}")
        return printed, event.seq

    def messages(self) -> list[tuple[int, Json]]:
        return output.messages_in(list(self.printed))

    def stray_output(self) -> list[tuple[int, str]] | None:
        return output.stray_lines(self.printed)

    def _opened_by(self, flags: Argv, cwd: Path, session_id: str = "") -> Session:
        if not flags:
            return RefusedSession(Delivery().end(Ending.UNSUPPORTED, "the target file has no flag"))
        return CliSession(self, cwd, flags, session_id)


def _flags_for(server: McpServer, flags: Argv) -> list[str]:
    """Each server has its own values. Its arguments are a list in JSON, and so in TOML too."""
    command, *args = server.argv or [""]
    given = {"name": server.name, "url": server.url, "command": command, "args": json.dumps(args)}
    return [re.sub(r"(?<!\$)\$\{mcp\.(\w+)\}", lambda it: given[it[1]], word) for word in flags]


SURFACE = Cli
