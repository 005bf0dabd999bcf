"""The CLIs behind the gateway, fake or real, and what each of their turns was given."""

import contextlib
import json
import shlex
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from capdrill.core.history import NONCE, UUID, nonce
from capdrill.core.jsondata import Json
from capdrill.core.model import ModelRequest, Reply
from capdrill.core.untrusted import around, one_line
from capdrill.fakes.providers import STATE, FakeProviders
from capdrill.gateway.calls import Child, asks_in
from capdrill.gateway.providers import GatewayProvider
from capdrill.model.provider import ModelExchange
from capdrill.model.server import ModelServer
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.keys import IdSource

SPY = Path(__file__).with_name("inside") / "spy.py"

_HEADLESS = {"-p", "--print", "exec"}


def scripted_reply(_: ModelExchange) -> Reply:
    return Reply(f"Noted: {nonce('reply')}")


class Fakes:
    """All seven, installed in `folder` and linked into `programs`."""

    def __init__(self, folder: Path, programs: Path) -> None:
        self.installed = FakeProviders.install(folder)
        self._log = _Log(folder / STATE / "calls")
        self._unclaimed: dict[str, list[Path]] = defaultdict(list)
        self._lock = threading.Lock()
        for executable in self.installed.executables:
            (programs / executable.name).symlink_to(executable)

    def take(self, provider: GatewayProvider) -> tuple[Child, ...]:
        """Its turns since the last time."""
        with self._lock:
            for path in self._log.new():
                record = json.loads(path.read_bytes())
                if record["kind"] == "turn":
                    self._unclaimed[record["provider"]].append(path)
            paths = self._unclaimed.pop(provider.program, [])
        return tuple(_fake_child(json.loads(path.read_bytes())) for path in paths)


class RealCli:
    """One real CLI, behind a script that takes its fake's place in `programs`."""

    def __init__(
        self,
        provider: GatewayProvider,
        context: LaunchContext,
        ids: IdSource,
        model: ModelServer,
        programs: Path,
    ) -> None:
        self._home, self._ids, self._model = context.home, ids, model
        folder = context.sandbox.root / "calls" / provider.name
        folder.mkdir(parents=True)
        self._log, self._requests_seen = _Log(folder), 0
        context.write_files()
        # The gateway may clean its children's environment, so the way to the model is set here.
        wanted = {*context.config.env, "PATH"}
        env = [f"{name}={value}" for name, value in context.environment().items() if name in wanted]
        program = context.installed.path[0] / provider.program
        spy = [sys.executable, "-I", "-S", str(SPY), context.sandbox.inside(folder), str(program)]
        _write_script(programs / provider.program, f'exec env {shlex.join([*env, *spy])} "$@"')

    def take(self, asks: tuple[str, ...]) -> tuple[Child, ...]:
        """Its turns since the last time. `asks` tells its model requests from other CLIs'."""
        exchanges = self._model.exchanges[self._requests_seen :]
        self._requests_seen += len(exchanges)
        own = [each.request for each in exchanges if any(map(each.request.has, asks))]
        # A side request, as for a title, has less of the conversation and fewer tools.
        request = max(own, key=lambda each: (len(_asks_of(each)), len(each.tools)), default=None)
        records = (json.loads(path.read_bytes()) for path in self._log.new())
        return tuple(self._child(each, request, asks) for each in records if _is_turn(each["argv"]))

    def _child(self, record: Json, request: ModelRequest | None, asks: tuple[str, ...]) -> Child:
        argv, stdout = tuple(record["argv"]), record.get("stdout", "")
        if request is None or record.get("exit_status"):
            said = one_line((record.get("stderr", "").strip() or stdout)[-300:], 300)
            return Child(argv, record["cwd"], error=said or "it sent the model nothing")
        return Child(
            argv,
            record["cwd"],
            asks=tuple(ask for ask in _asks_of(request) if ask in asks),
            history=tuple(ask for ask in _asks_of(request) if ask not in asks),
            conversation=self._told_id(stdout) or self._stored_id(asks),
            images=len(request.images),
            reply=next((word for word in NONCE.findall(stdout)[::-1] if word not in asks), None),
            model_request=tuple(
                f"{message.role}: {around(message.text, word[0], width=12)}"
                for message in request.messages
                if (word := NONCE.search(message.text))
            ),
        )

    def _told_id(self, stdout: str) -> str | None:
        if self._ids.files:
            return next(self._ids.ids_in_files(self._home), None)
        return self._ids.id_in(stdout)

    def _stored_id(self, asks: tuple[str, ...]) -> str | None:
        """A gateway may ask for plain text, which has no id. It is in the transcript's path."""
        for file in self._home.rglob("*.json*"):
            if (found := UUID.search(str(file.relative_to(self._home)))) and file.is_file():
                with contextlib.suppress(OSError):
                    if set(asks) & set(asks_in(file.read_text(errors="replace"))):
                        return found[0]
        return None


class _Log:
    """A folder with a JSON file for each call. A run makes too many to read them all each time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen: set[str] = set()

    def new(self) -> Iterator[Path]:
        names = {path.name for path in self._folder.glob("*.json")} - self._seen
        self._seen |= names
        return (self._folder / name for name in sorted(names))


def _fake_child(record: Json) -> Child:
    return Child(
        argv=tuple(record["argv"]),
        cwd=record["cwd"],
        # A gateway may hand over the parts of a prompt by other flags.
        asks=asks_in(" ".join([*record["argv"], record.get("prompt", "")])),
        history=asks_in(" ".join(record.get("history", ()))),
        conversation=record.get("conversation"),
        images=len(record.get("images", ())),
        reply=record.get("reply"),
        error=record.get("error"),
    )


def _asks_of(request: ModelRequest) -> tuple[str, ...]:
    return asks_in(" ".join(message.text for message in request.messages))


def _is_turn(argv: list[str]) -> bool:
    words = {word.partition("=")[0] for word in argv}
    return bool(words & _HEADLESS) and "--help" not in words


def _write_script(path: Path, body: str) -> None:
    path.unlink()
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
