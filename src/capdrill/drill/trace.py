"""The trace: it gives a gateway its agent, and records what passes between the two."""

import contextlib
import itertools
import json
import re
import shlex
import socket
import threading
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from capdrill.core import jsonlines, limits
from capdrill.core.history import Kind
from capdrill.core.jsondata import Json
from capdrill.drill.environment import DrillEnvironment
from capdrill.sandbox import tap
from capdrill.sandbox.process import GATEWAY
from capdrill.surfaces.kit import LaunchContext
from capdrill.surfaces.kit.config import Config
from capdrill.targets.spec import InstalledTarget, TargetSetup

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
