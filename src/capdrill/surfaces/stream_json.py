"""Claude's two-way JSON lines with control requests, as its Agent SDK speaks them.

A process holds one session, which flags choose. Each turn ends with a `result`. Input that is sent
during a turn either joins it or gets a turn of its own, and the result may say which.
"""

import itertools
import re
import threading
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.surfaces.kit import Can, Fields, LaunchContext, Surface, read_argv
from capdrill.surfaces.kit.channel import Channel, or_refused
from capdrill.surfaces.kit.config import Argv
from capdrill.surfaces.kit.keys import read_command
from capdrill.surfaces.kit.session import (
    Attachment,
    Delivery,
    Driver,
    Grant,
    Image,
    Session,
    SwitchRefused,
    quoted,
)
from capdrill.surfaces.kit.surface import FULL_PROTOCOL, NOT_IN_RECIPE

# These tell of progress, and never of a question or an ending.
_NOTICES = (
    *("user", "stream_event", "keep_alive", "control_cancel_request", "command_lifecycle"),
    *("tool_progress", "tool_use_summary", "rate_limit_event", "auth_status"),
    *("prompt_suggestion", "active_goal"),
)
_FLAGS = ("resume", "fork", "stream")
_NO_SUCH_REQUEST = re.compile(r"(unsupported|unknown) control request", re.IGNORECASE)


@dataclass(frozen=True)
class StreamJson(Surface):
    resume: Argv = ("--resume", "${id}")
    fork: Argv = ("--resume", "${id}", "--fork-session")
    # The protocol cannot list them.
    modes: tuple[str, ...] = ("default", "acceptEdits", "plan", "dontAsk")
    stream: Argv = field(default=("--include-partial-messages",), metadata=NOT_IN_RECIPE)

    KEYS = (*_FLAGS, "modes")

    @classmethod
    def read(cls, fields: Fields) -> Self:
        flags = {key: read_argv(fields[key]) for key in _FLAGS if key in fields}
        modes = fields["modes"].texts() if "modes" in fields else cls.modes
        return cls(read_command(fields), modes=modes, **flags)

    def features(self) -> set[Can]:
        return {*FULL_PROTOCOL, Can.USE_VENDOR_CLI, Can.ATTACH}

    def start(self, context: LaunchContext) -> Driver:
        return StreamJsonDriver(context, self)


class StreamJsonDriver(Driver):
    embeds_files = True

    def __init__(self, context: LaunchContext, launch: StreamJson) -> None:
        super().__init__(context)
        self.launch = launch

    def new_session(self, cwd: Path) -> Session:
        return StreamJsonSession(self, cwd, (), "")

    def reopen(self, session_id: str, way: str, cwd: Path) -> Session:
        return or_refused(lambda: StreamJsonSession(self, cwd, self.launch.resume, session_id))

    def fork(self, session_id: str, cwd: Path) -> Session:
        return or_refused(lambda: StreamJsonSession(self, cwd, self.launch.fork, session_id))

    def stray_output(self) -> list[tuple[int, str]]:
        return self.lines_outside_protocol()


class StreamJsonSession(Session):
    def __init__(self, driver: StreamJsonDriver, cwd: Path, opening: Argv, named: str) -> None:
        super().__init__(None)
        self._driver, self.modes = driver, driver.launch.modes
        self._numbers, self._answers = itertools.count(1), dict[str, Json]()
        # Inputs by their uuid: those of the turn that is going on, and those sent since it began.
        self._running: dict[str, Delivery] = {}
        self._later: dict[str, Delivery] = {}
        self._lock = threading.RLock()
        self._interrupt, self._mode_is_known, self._has_begun = "", False, False
        opening += driver.launch.stream if driver.streaming else ()
        self._channel = Channel(
            driver, driver.launch.command, cwd, opening, named, self._receive, self._exited
        )
        appended = {"appendSystemPrompt": driver.system_text} if driver.system_text else {}
        greeting = self._control("initialize", **appended)
        if greeting.get("subtype") != "success":
            raise NotUnderstood(f"initialize: {quoted(greeting)}")
        models = objects(dig(greeting, "response", "models"))
        self.other_models = [m["value"] for m in models if isinstance(m.get("value"), str)]
        levels = dig(next(iter(models), None), "supportedEffortLevels")
        self.efforts = tuple(map(str, levels)) if isinstance(levels, list) else ()
        self._note_mode(dig(greeting, "response", "current_permission_mode"))
        if servers := driver.mcp_servers:
            given = {
                it.name: {"type": "http", "url": it.url} if it.url else it.program for it in servers
            }
            answer = self._control("mcp_set_servers", servers=given)
            # The agent may take servers by another call, so this is no refusal of them.
            if answer.get("subtype") != "success":
                raise NotUnderstood(f"mcp_set_servers: {quoted(answer)}")

    def send(self, text: str, image: Image | None = None) -> Delivery:
        blocks: list[Json] = [{"type": "text", "text": text}]
        if image:
            source = {"type": "base64", "media_type": "image/png", "data": image.base64}
            blocks.append({"type": "image", "source": source})
        return self._prompt(blocks)

    def send_file(self, text: str, file: Attachment) -> Delivery:
        source = {"type": "text", "media_type": "text/plain", "data": file.text}
        document = {"type": "document", "title": file.path.name, "source": source}
        return self._prompt([document, {"type": "text", "text": text}])

    def _prompt(self, blocks: list[Json]) -> Delivery:
        with self._lock:
            delivery = self._later[name := str(uuid.uuid4())] = Delivery()
            self._begin_turn()
        message = {"role": "user", "content": blocks}
        self._channel.send(type="user", uuid=name, message=message, parent_tool_use_id=None)
        if self._channel.process.ended:
            self._exited()
        return delivery

    def steer(self, text: str) -> Delivery:
        return Delivery().end(Ending.UNSUPPORTED, "the protocol has no call for steering")

    def cancel(self) -> None:
        self._interrupt = f"interrupt-{next(self._numbers)}"
        self._request(self._interrupt, "interrupt")

    def set_mode(self, mode: str) -> None:
        if not (self._mode_is_known and mode == self.mode):
            answer = self._switch("set_permission_mode", mode=mode)
            self._note_mode(dig(answer, "response", "mode") or mode)

    def set_model(self, model: str) -> None:
        self._switch("set_model", model=model)

    def set_effort(self, level: str) -> None:
        self._switch("apply_flag_settings", settings={"effortLevel": level})

    def _switch(self, subtype: str, **choice: Json) -> Json:
        answer = self._control(subtype, **choice)
        if answer.get("subtype") == "success":
            return answer
        said = one_line(f"{subtype}: {answer.get('error')}", 300)
        if answer.get("subtype") != "error" or _NO_SUCH_REQUEST.search(said):
            raise NotUnderstood(said)
        raise SwitchRefused(f"the agent would not switch to {next(iter(choice.values()))}: {said}")

    def _control(self, subtype: str, **fields: Json) -> Json:
        self._request(name := f"request-{next(self._numbers)}", subtype, **fields)
        self._channel.wait(subtype, lambda: name in self._answers)
        return self._answers.pop(name)

    def _request(self, name: str, subtype: str, **fields: Json) -> None:
        request = {"subtype": subtype, **fields}
        self._channel.send(type="control_request", request_id=name, request=request)

    def _receive(self, message: dict[str, Json], event: Event) -> None:
        match message["type"]:
            case "control_response":
                name, answer = str(dig(message, "response", "request_id")), message.get("response")
                self._answers[name] = answer
                if name.startswith("interrupt") and dig(answer, "subtype") != "success":
                    self._driver.protocol_error("it did not take the interrupt", message)
            case "control_request":
                self._answer(message, event)
            case "system":
                self._note_mode(message.get("permissionMode"))
                if message.get("subtype") == "init":
                    self.told_model = str(message.get("model") or "")
                    self._note_id(message)
                    self._begin_turn()
            case "assistant" if not message.get("parent_tool_use_id"):
                self._has_begun = True
                self._begin_turn()
                blocks = objects(dig(message, "message", "content"))
                self.heard += [str(block.get("text", "")) for block in blocks]
            case "result":
                self._end_turn(message, event)
            case kind if kind not in ("assistant", *_NOTICES):
                self._driver.note_unread(kind, message)

    def _answer(self, message: dict[str, Json], event: Event) -> None:
        if dig(message, "request", "subtype") != "can_use_tool":
            self._driver.protocol_error("it asked what capdrill cannot answer", message)
            return
        self._driver.questions.append(event.seq)
        if not self._driver.answering:
            return
        decision: dict[str, Json] = {"behavior": "deny", "message": "The user denied this."}
        if self._driver.allowing:
            given, label = dig(message, "request", "input"), self._driver.user_answer
            if label and (asked := objects(dig(given, "questions"))):
                given = given | {"answers": {str(each.get("question")): label for each in asked}}
            decision = {"behavior": "allow", "updatedInput": given}
            # "Always" is to hand back the rules that the agent suggests.
            rules = self._driver.always and dig(message, "request", "permission_suggestions")
            decision |= {"updatedPermissions": rules} if rules else {}
            self._driver.grants.append(
                Grant("its suggested rules" if rules else "allow", bool(rules))
            )
        answer = {"subtype": "success", "request_id": message.get("request_id")}
        self._channel.send(type="control_response", response=answer | {"response": decision})

    def _begin_turn(self) -> None:
        with self._lock:
            if not self._running:
                self._running, self._later = self._later, {}

    def _take_answered(self, named: Json) -> list[Delivery]:
        """The inputs that a result names, or else those of the running turn."""
        with self._lock:
            self._begin_turn()
            inputs = self._running | self._later
            ended = [name for name in inputs if isinstance(named, list) and name in named]
            ended = ended or [*self._running]
            self._running, self._later = {}, {n: it for n, it in inputs.items() if n not in ended}
            return [inputs[name] for name in ended]

    def _end_turn(self, result: dict[str, Json], event: Event) -> None:
        try:
            ending, error = ending_of(result, interrupted=bool(self._interrupt))
        except Inconclusive as unknown:
            self._driver.protocol_error(str(unknown), result)
            return
        self._interrupt = ""
        if ending is Ending.COMPLETED:
            self._note_id(result)
        for delivery in self._take_answered(result.get("user_message_uuids")):
            delivery.end(ending, error, event.seq)

    def _exited(self) -> None:
        refused = self._channel.refused and not self._has_begun and self._channel.named
        for delivery in (*self._running.values(), *self._later.values()):
            delivery.end(Ending.ERROR if refused else Ending.CRASHED, self._channel.last_words())

    def _note_id(self, message: dict[str, Json]) -> None:
        if isinstance(name := message.get("session_id"), str) and name:
            self.id, self.exposed = name, {"session_id": [name]}

    def _note_mode(self, mode: Json) -> None:
        if isinstance(mode, str):
            self.mode, self._mode_is_known = mode, True
            self.modes = tuple(dict.fromkeys([*self.modes, mode]))


def ending_of(result: dict[str, Json], interrupted: bool) -> tuple[Ending, str]:
    """A provider's failure is a "success" with `is_error`, and a cancel is an error."""
    subtype, reason = str(result.get("subtype")), result.get("terminal_reason")
    said = one_line(f"{subtype}: {result.get('errors') or result.get('result') or reason}", 300)
    unlabelled = reason is None and subtype == "error_during_execution"
    if str(reason).startswith("aborted") or (interrupted and unlabelled):
        return Ending.CANCELLED, said
    if subtype.startswith("error") or result.get("is_error") is True:
        # After a cancel, a new word may be the protocol's own for that.
        if not interrupted or reason in ("api_error", "model_error"):
            return Ending.ERROR, said
    elif subtype == "success" and reason in (None, "completed"):
        return Ending.COMPLETED, ""
    raise Inconclusive("a turn ended in a way that capdrill does not know")


SURFACE = StreamJson
