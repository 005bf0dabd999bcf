"""pi's JSON lines. A process holds one session; commands have responses, and a run has events."""

import glob
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.history import Event
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.sandbox.confined import files_within
from capdrill.surfaces.kit import Can, Fields, LaunchContext, RefusedSession, Surface, read_argv
from capdrill.surfaces.kit.channel import Channel, or_refused
from capdrill.surfaces.kit.config import Argv
from capdrill.surfaces.kit.keys import read_command
from capdrill.surfaces.kit.session import Delivery, Driver, Image, Session, SwitchRefused, end_all
from capdrill.surfaces.kit.surface import LONG_LIVED, NOT_IN_RECIPE

# These tell of progress, and never of a question or of a run's end.
_NOTICES = re.compile(
    r"(turn|message|tool_execution|(auto_)?compaction|auto_retry|summarization_retry)_\w+"
    r"|\w+_(update|changed)|entry_appended|extension_error"
)
_NEEDS_NO_ANSWER = ("notify", "setStatus", "setWidget", "setTitle", "set_editor_text")
_NOT_UNDERSTOOD = re.compile(r"unknown command|failed to parse|cannot read propert", re.IGNORECASE)
_ENDINGS = {
    **dict.fromkeys(("stop", "toolUse", "length"), Ending.COMPLETED),
    "aborted": Ending.CANCELLED,
    "error": Ending.ERROR,
}


@dataclass(frozen=True)
class Rpc(Surface):
    resume: Argv = ("--session", "${id}")
    system_prompt: Argv = field(
        default=("--append-system-prompt", "${system_prompt}"), metadata=NOT_IN_RECIPE
    )

    KEYS = ("resume", "system_prompt")

    @classmethod
    def read(cls, fields: Fields) -> Self:
        flags = {key: read_argv(fields[key]) for key in cls.KEYS if key in fields}
        return cls(read_command(fields), **flags)

    def features(self) -> set[Can]:
        return {*LONG_LIVED, Can.USE_VENDOR_CLI}

    def start(self, context: LaunchContext) -> Driver:
        return RpcDriver(context, self)


class RpcDriver(Driver):
    def __init__(self, context: LaunchContext, launch: Rpc) -> None:
        super().__init__(context)
        self.launch = launch

    def new_session(self, cwd: Path) -> Session:
        return RpcSession(self, cwd, (), "")

    def reopen(self, session_id: str, way: str, cwd: Path) -> Session:
        """From another folder an id makes it ask a question in plain text, so it gets the path."""
        context, named = self.context, session_id
        if cwd != context.workspace:
            files = files_within(context.home, f"**/*{glob.escape(session_id)}.jsonl")
            named = next(map(context.sandbox.inside, files), session_id)
        return or_refused(lambda: RpcSession(self, cwd, self.launch.resume, named))

    def fork(self, session_id: str, cwd: Path) -> Session:
        """`clone` moves its process to the copy, so it gets a process of its own."""
        session = self.reopen(session_id, "native", cwd)
        return session.cloned() if isinstance(session, RpcSession) else session

    def stray_output(self) -> list[tuple[int, str]]:
        return self.lines_outside_protocol()


class RpcSession(Session):
    def __init__(self, driver: RpcDriver, cwd: Path, opening: Argv, named: str) -> None:
        super().__init__(None)
        self._driver, self._numbers = driver, itertools.count(1)
        self._waiting: dict[str, Callable[[dict[str, Json], Event], object]] = {}
        # Inputs without a response yet, and those that the agent has taken.
        self._sent: list[Delivery] = []
        self._taken: list[Delivery] = []
        self._last_reply: Json = None
        self._settles, self._runs = False, 0
        opening += driver.launch.system_prompt if driver.system_text else ()
        self._channel = Channel(
            driver, driver.launch.command, cwd, opening, named, self._receive, self._exited
        )
        current = self._read_state().get("model")
        models = objects(dig(self._call("get_available_models"), "data", "models"))
        self.model = self.told_model = _name(current)
        self.efforts = ("low", "medium", "high") if dig(current, "reasoning") else ()
        self.other_models = [name for name in map(_name, models) if name != self.model]

    def send(self, text: str, image: Image | None = None) -> Delivery:
        # During a run, it refuses a prompt that does not say when it is to be taken.
        fields: dict[str, Json] = {"message": text, "streamingBehavior": "followUp"}
        if image:
            fields["images"] = [{"type": "image", "data": image.base64, "mimeType": "image/png"}]
        return self._deliver("prompt", **fields)

    def steer(self, text: str) -> Delivery:
        return self._deliver("steer", message=text)

    def cancel(self) -> None:
        def answered(response: dict[str, Json], _: Event) -> None:
            if response.get("success") is not True:
                self._driver.protocol_error("it did not take the abort", response)

        self._begin("abort", answered)

    def set_model(self, model: str) -> None:
        provider, _, name = model.partition("/")
        self._switch(model, "set_model", provider=provider, modelId=name)

    def set_effort(self, level: str) -> None:
        self._switch(level, "set_thinking_level", level=level)

    def _switch(self, choice: str, command: str, **fields: Json) -> None:
        if (response := self._call(command, **fields)).get("success") is not True:
            raise SwitchRefused(f"the agent would not switch to {choice!r}: {_complaint(response)}")

    def compact(self) -> Delivery:
        def answered(response: dict[str, Json], event: Event) -> None:
            ending = Ending.COMPLETED if response.get("success") is True else Ending.ERROR
            delivery.end(ending, _complaint(response), event.seq)

        self._sent.append(delivery := Delivery())
        self._begin("compact", answered)
        return delivery

    def cloned(self) -> Session:
        response = self._call("clone")
        if response.get("success") is not True or dig(response, "data", "cancelled"):
            return RefusedSession(Delivery().end(Ending.ERROR, _complaint(response)))
        self._read_state()
        return self

    def _read_state(self) -> dict[str, Json]:
        response = self._call("get_state")
        if not isinstance(name := dig(response, "data", "sessionId"), str):
            raise Inconclusive(f"it did not say its session's id: {_complaint(response)}")
        self.id, self.exposed = name, {"session_id": [name]}
        return dict(response["data"])

    def _begin(
        self, command: str, then: Callable[[dict[str, Json], Event], object], **fields: Json
    ) -> None:
        self._waiting[name := f"request-{next(self._numbers)}"] = then
        self._channel.send(id=name, type=command, **fields)

    def _call(self, command: str, **fields: Json) -> dict[str, Json]:
        responses: list[dict[str, Json]] = []
        self._begin(command, lambda response, _: responses.append(response), **fields)
        self._channel.wait(command, lambda: responses)
        if _NOT_UNDERSTOOD.search(said := _complaint(responses[0])):
            raise NotUnderstood(said)
        return responses[0]

    def _deliver(self, command: str, **fields: Json) -> Delivery:
        def answered(response: dict[str, Json], event: Event) -> None:
            if response.get("success") is True:
                self._taken.append(delivery)
            elif _NOT_UNDERSTOOD.search(said := _complaint(response)):
                delivery.end(Ending.NOT_UNDERSTOOD, said, event.seq)
            else:
                delivery.end(Ending.ERROR, said, event.seq)

        self._sent.append(delivery := Delivery())
        self._begin(command, answered, **fields)
        if self._channel.process.ended:
            self._exited()
        return delivery

    def _receive(self, message: dict[str, Json], event: Event) -> None:
        match message["type"]:
            case "response" if then := self._waiting.pop(str(message.get("id")), None):
                then(message, event)
            case "response" if message.get("success") is not True:
                self._driver.protocol_error("it did not understand a command", message)
            case "extension_ui_request":
                self._answer(message, event)
            case "message_end" if dig(message, "message", "role") == "assistant":
                self._last_reply = message["message"]
                blocks = objects(self._last_reply.get("content"))
                self.heard += [str(block.get("text", "")) for block in blocks]
            case "agent_start" | "auto_retry_start":
                self._runs += 1
            case "agent_settled":
                self._settles = True
                self._end_run(event, aborted=message.get("aborted") is True)
            case "agent_end" | "compaction_end" | "auto_compaction_end" | "auto_retry_end":
                if not (self._settles or message.get("willRetry")):
                    self._end_if_idle()
            case kind if kind != "response" and not _NOTICES.fullmatch(kind):
                self._driver.note_unread(kind, message)

    def _end_if_idle(self) -> None:
        """Versions before `agent_settled` must be asked whether more follows."""
        runs = self._runs

        def answered(state: dict[str, Json], event: Event) -> None:
            busy = dig(state, "data", "isStreaming") or dig(state, "data", "isCompacting")
            if not (busy or self._settles or self._runs > runs):
                self._end_run(event, aborted=False)

        self._begin("get_state", answered)

    def _end_run(self, event: Event, aborted: bool) -> None:
        reply, self._last_reply = self._last_reply, None
        reason = str(dig(reply, "stopReason") or "stop")
        error = one_line(str(dig(reply, "errorMessage") or ""), 300)
        if aborted or reason in _ENDINGS:
            ending = Ending.CANCELLED if aborted else _ENDINGS[reason]
            end_all(self._taken, ending, error, event.seq)
        else:
            self._driver.protocol_error("a run ended in a way that capdrill does not know", reason)

    def _answer(self, request: dict[str, Json], event: Event) -> None:
        """It has no permissions of its own. An extension that guards a tool asks like this."""
        allowing, reply = self._driver.allowing, {"type": "extension_ui_response"}
        method, options = request.get("method"), request.get("options")
        if method == "confirm":
            self._driver.questions.append(event.seq)
            self._channel.send(**reply, id=request.get("id"), confirmed=allowing)
        elif method == "select" and (yes := _consent_among(options)):
            self._driver.questions.append(event.seq)
            choice = {"value": yes} if allowing else {"cancelled": True}
            self._channel.send(**reply, id=request.get("id"), **choice)
        elif method not in _NEEDS_NO_ANSWER:
            self._driver.protocol_error("it asked what capdrill cannot answer", request)

    def _exited(self) -> None:
        end_all(self._sent, Ending.CRASHED, self._channel.last_words())


def _consent_among(options: Json) -> str | None:
    words = (each for each in options if isinstance(each, str)) if isinstance(options, list) else ()
    return next((each for each in words if re.fullmatch(r"(?i)(yes|allow)( once)?", each)), None)


def _name(model: Json) -> str:
    return f"{dig(model, 'provider')}/{dig(model, 'id')}"


def _complaint(response: dict[str, Json]) -> str:
    return one_line(f"{response.get('command')}: {response.get('error') or 'no error'}", 300)


SURFACE = Rpc
