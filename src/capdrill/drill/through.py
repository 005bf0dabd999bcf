"""A drill through a gateway: starting the gateway, tracing its agent, and what may be concluded.

The drills know nothing of gateways. Afterwards, `as_offered` takes out of their findings whatever
is the shim's doing or could not be asked for, so that neither counts as the gateway's loss.
"""

import contextlib
import itertools
import json
import re
import shlex
import socket
import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from capdrill.core import jsonlines, limits
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json, dig
from capdrill.core.observation import Observation
from capdrill.core.untrusted import one_line
from capdrill.drill.declaration import Drill
from capdrill.drill.environment import DrillEnvironment
from capdrill.sandbox import tap
from capdrill.sandbox.peer import METHOD_NOT_FOUND
from capdrill.sandbox.process import GATEWAY
from capdrill.surfaces.kit import Can, LaunchContext
from capdrill.surfaces.kit.config import Config
from capdrill.targets.lacks import LACKS, WAYS_TO_REOPEN, features_lacking, ways_lacking
from capdrill.targets.spec import Gateway, InstalledTarget, TargetSetup

SHIM_FAULT = -32099
OWN_ENGINE = (
    "the gateway reached the model without starting ${agent.command}, so it ran another engine "
    "than the direct run did"
)

# An executable of such a name would stand in the way of the gateway's own.
_INTERPRETER = re.compile(r"(node|python|bun|deno|ruby|java|npx|uvx?|env|(ba|da|z)?sh)[\d.]*")


class Trace:
    """It gives a gateway its agent, and writes what passes between them into the journal."""

    def __init__(self, world: DrillEnvironment, gateway: InstalledTarget) -> None:
        self._world, self._gateway = world, gateway
        self._folder = world.sandbox.root / "behind"
        self._listener, _ = world.listen("")
        self._port = self._listener.getsockname()[1]
        world.on_exit(self._close)
        threading.Thread(target=self._accept, daemon=True).start()

    def gateway_context(self, agent: LaunchContext, setup: TargetSetup) -> LaunchContext:
        """The gateway has the agent's home and environment, and its own configuration on top."""
        own, installed = self._gateway.setup, self._gateway.installed
        env = agent.environment()
        folders = agent.sandbox.inside(self._folder / "bin"), *map(str, installed.path)
        env["PATH"] = ":".join([*folders, env["PATH"]])
        literal = {name: text.replace("${", "$${") for name, text in env.items()}
        places = {
            "here": str(own.target.path.parent) if own.target.path else "",
            "agent.command": agent.sandbox.inside(self._executable(setup)),
            "agent.id": setup.target.id,
        }
        config = Config(env=literal, client=agent.config.client).overlaid(own.config)
        names = (name.replace("agent", GATEWAY) for name in agent.names)
        places = {**agent.places, **places}
        return replace(agent, installed=installed, config=config, places=places, names=names)

    def provide(self, agent: LaunchContext, setup: TargetSetup) -> None:
        """Writes ${agent.command}. Its path never changes, since gateways store it."""
        unnamed = replace(agent, names=itertools.repeat(""))
        words = setup.launch.command
        command = unnamed.command(words, agent.workspace, options=agent.config.args).argv
        program = command if _is_interpreted(setup) else command[: len(setup.target.launcher) + 1]
        env = agent.environment()
        settings = self._folder / "tap.json"
        told = {"port": self._port, "command": command, "program": program, "env": env}
        agent.write(settings, json.dumps(told))
        start = [agent.sandbox.python, "-IS", tap.__file__, agent.sandbox.inside(settings)]
        if not self._executable(setup).exists():
            agent.write(self._executable(setup), f'#!/bin/sh\nexec {shlex.join(start)} "$@"\n')

    def _executable(self, setup: TargetSetup) -> Path:
        """It has the name of the agent's own program, from which gateways guess the vendor."""
        program = Path(setup.section.launch.command[0]).name
        return self._folder / "bin" / (setup.target.id if _is_interpreted(setup) else program)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            for number in itertools.count(1):
                arguments = self._listener.accept()[0], f"behind-{number}"
                threading.Thread(target=self._record, args=arguments, daemon=True).start()

    def _record(self, connection: socket.socket, process: str) -> None:
        def add(way: str, **data: Json) -> None:
            self._world.journal.add(Kind.TRACE, process=process, way=way, **data)

        def add_lines(way: str, chunk: bytes) -> None:
            for line in filter(str.strip, lines[way].feed(chunk)):
                if isinstance(message := jsonlines.parse(line), dict | list):
                    add(way, message=message)
                else:
                    add(way, text=line[:4000])

        lines = defaultdict[str, jsonlines.Lines](jsonlines.Lines)
        try:
            with connection, connection.makefile("rb") as reports:
                while len(header := reports.read(tap.HEADER.size)) == tap.HEADER.size:
                    number, size = tap.HEADER.unpack(header)
                    way, data = tap.WAYS[number], reports.read(min(size, limits.LINE_BYTES))
                    if way == "start":
                        add(way, argv=jsonlines.parse(data))
                    else:
                        add_lines(way, data)
            for way in list(lines):
                add_lines(way, b"")
        except (OSError, IndexError, RecursionError, jsonlines.LineTooLong):
            # The tap goes on copying, so only the evidence is cut short.
            add("from_agent", text="(the rest of this process could not be traced)")
        add("end")

    def _close(self) -> None:
        with contextlib.suppress(OSError), self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)  # which wakes `accept`


def _is_interpreted(setup: TargetSetup) -> bool:
    return bool(_INTERPRETER.fullmatch(Path(setup.section.launch.command[0]).name))


def why_not_offered(
    drill: Drill, row: str, features: Collection[Can], lacks: Collection[str]
) -> str:
    if row in lacks and row not in WAYS_TO_REOPEN:
        return f"it lacks {row}"
    return drill.obstacle(row, features, live=False)


def as_offered(
    observations: Sequence[Observation],
    drill: Drill,
    gateway: Gateway,
    events: Sequence[Event],
    made_contact: bool,
) -> list[Observation]:
    """The observations of a drill through a gateway, as far as they are about the gateway."""
    if doubt := _doubt(events, made_contact):
        return [Observation(seen.row, None, doubt) for seen in observations]
    lacks = {*gateway.lacks, *_lacks_shown(events)}
    features = set(Can) - features_lacking(lacks)
    if not gateway.setup.launch.HAS_HANDSHAKE:
        # Outside ACP there is one way to reopen a session, and `native` is its word.
        ways_lacked = (lacks - {"vendor_id"}) | WAYS_TO_REOPEN
        features.discard(Can.USE_VENDOR_CLI)
    else:
        ways_lacked = lacks

    def offered(seen: Observation) -> Observation:
        if why := why_not_offered(drill, seen.row, features, lacks):
            return Observation(seen.row, None, why, applies=False, not_offered=True)
        if not (isinstance(seen.value, list) and (ways := ways_lacking(ways_lacked, seen.row))):
            return seen
        value = [way for way in seen.value if way not in ways]
        return replace(seen, value=value, untried=tuple(sorted({*seen.untried, *ways})))

    return list(map(offered, observations))


def _doubt(events: Sequence[Event], made_contact: bool) -> str:
    for event in events:
        error = dig(event.data, "message", "error")
        if event.kind is Kind.FROM_AGENT and dig(error, "code") == SHIM_FAULT:
            return f"the shim failed: {one_line(str(error.get('message')), 300)}"
    return OWN_ENGINE if made_contact and not is_traced(events) else ""


def is_traced(events: Sequence[Event]) -> bool:
    return any(event.kind is Kind.TRACE for event in events)


def _lacks_shown(events: Sequence[Event]) -> set[str]:
    """What the shim refused with -32601 and never passed on, and ids that are not the agent's."""
    traced = [event.data for event in events if event.kind is Kind.TRACE]
    passed_on = {str(dig(data, "message", "method")) for data in traced}
    asked: dict[tuple[str, str], str] = {}
    refused, answered, ids = set[str](), set[str](), set[str]()
    for event in events:
        message = dig(event.data, "message")
        call = str(event.data.get("process")), str(dig(message, "id"))
        if event.kind is Kind.TO_AGENT and (method := dig(message, "method")):
            asked[call] = method
        elif event.kind is Kind.FROM_AGENT and call in asked and not dig(message, "method"):
            is_lacking = dig(message, "error", "code") == METHOD_NOT_FOUND
            (refused if is_lacking and asked[call] not in passed_on else answered).add(asked[call])
            if isinstance(name := dig(message, "result", "sessionId"), str):
                ids.add(name)
    lacks = {
        word
        for word, lack in LACKS.items()
        if refused.intersection(lack.methods) and not answered.intersection(lack.methods)
    }
    # The agent to swap with has ids too, so one that the traced agent has said is enough.
    said = (json.dumps(data) for data in traced if data["way"] == "from_agent")
    has_own_ids = ids and traced and not any(name in text for text in said for name in ids)
    return lacks | {"vendor_id"} if has_own_ids else lacks
