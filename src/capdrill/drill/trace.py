"""The trace: it gives a gateway its agent, and records what passes between the two.

A gateway that gives ${agent.command} arguments writes the whole command line itself, as each one
that drives a CLI does. Nothing is added to it. A start that is without the flags by which the
target file configures the agent is marked, since that run is not like the direct one.
"""

import contextlib
import itertools
import json
import shlex
import socket
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from capdrill.core import jsonlines, limits
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json, dig
from capdrill.core.untrusted import one_line
from capdrill.drill.environment import DrillEnvironment
from capdrill.drill.program import program_in, program_name
from capdrill.sandbox import tap
from capdrill.sandbox.process import GATEWAY
from capdrill.surfaces.cli import Cli
from capdrill.surfaces.kit import LaunchContext
from capdrill.surfaces.kit.config import Config
from capdrill.surfaces.kit.template import SLOTS, names_in
from capdrill.targets.spec import InstalledTarget, TargetSetup


class Trace:
    """It gives a gateway its agent, and writes what passes between them into the journal."""

    def __init__(self, world: DrillEnvironment, gateway: InstalledTarget) -> None:
        self._world, self._gateway = world, gateway
        self._folder = world.sandbox.root / "behind"
        self._configuring: Sequence[str] = ()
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
        servers = {name: agent.program(words) for name, words in agent.config.mcp_servers.items()}
        config = Config(env=literal, client=agent.config.client, mcp_servers=servers)
        names = (name.replace("agent", GATEWAY) for name in agent.names)
        return replace(
            agent,
            installed=installed,
            config=config.overlaid(own.config),
            places={**agent.places, **places},
            names=names,
            drives_a_cli=isinstance(setup.launch, Cli),
        )

    def provide(self, agent: LaunchContext, setup: TargetSetup) -> None:
        """Writes ${agent.command}. Its path never changes, since gateways store it."""
        unnamed = replace(agent, names=itertools.repeat(""))

        def argv(words: Sequence[str], **slots: Sequence[str]) -> Sequence[str]:
            return unnamed.command(words, agent.workspace, None, **slots).argv

        words = [it for it in setup.launch.command_in(agent) if "prompt" not in names_in(it)]
        command = argv(words, session=(), options=agent.config.args)
        program = argv(program_in(words, setup.target))
        varying = [word for word in words if set(names_in(word)).difference(SLOTS)]
        self._configuring = argv([*varying, *agent.config.args])
        env = agent.environment()
        settings = self._folder / "tap.json"
        told = {"port": self._port, "command": command, "program": program, "env": env}
        agent.write(settings, json.dumps(told))
        start = [agent.sandbox.python, "-IS", tap.__file__, agent.sandbox.inside(settings)]
        if not self._executable(setup).exists():
            agent.write(self._executable(setup), f'#!/bin/sh\nexec {shlex.join(start)} "$@"\n')

    def _executable(self, setup: TargetSetup) -> Path:
        return self._folder / "bin" / program_name(setup.launch, setup.target)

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
                        add(way, **self._start(jsonlines.parse(data)))
                    else:
                        add_lines(way, data)
            for way in list(lines):
                add_lines(way, b"")
        except (OSError, IndexError, TypeError, RecursionError, jsonlines.LineTooLong):
            # The tap goes on copying, so only the evidence is cut short.
            add("from_agent", text="(the rest of this process could not be traced)")
        add("end")

    def _start(self, told: Json) -> dict[str, Json]:
        started = {key: dig(told, key) for key in ("argv", "cwd", "pid")}
        without = [word for word in self._configuring if word not in started["argv"]]
        return started | ({"without": without} if without else {})

    def _close(self) -> None:
        with contextlib.suppress(OSError), self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)  # which wakes `accept`


def flags_left_out(events: Sequence[Event]) -> str:
    """Why the agent was not configured as in the direct run, if no start of it was.

    One start is enough, since a gateway also starts its agent to ask for --version or --help.
    """
    traced = (event.data for event in events if event.kind is Kind.TRACE)
    without = [data.get("without", []) for data in traced if data["way"] == "start"]
    if not (without and all(without)):
        return ""
    return (
        f"the target file configures the agent with {one_line(shlex.join(min(without, key=len)))} "
        "on its command line, which the gateway did not pass. Have the gateway pass that, or "
        "configure the agent with `env:` or `files:`"
    )
