"""A real ACP agent with no drill and no control: the benchmark's yardstick."""

import itertools
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from capdrill.core.model import Reply
from capdrill.model.server import ModelServer
from capdrill.runner.subjects import subject_for
from capdrill.sandbox.isolation import Level, choose
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.peer import Peer
from capdrill.sandbox.sandbox import Sandbox
from capdrill.surfaces.kit.context import LaunchContext

PATIENCE = 60


class Agent:
    def __init__(self, stage, words):
        command = stage.command(words, stage.workspace)
        self.peer, self.cwd = (
            Peer(stage.sandbox, stage.journal, command, lambda *_: None),
            command.cwd,
        )
        self.ask("initialize", protocolVersion=1, clientCapabilities={})

    def ask(self, method, **params):
        call = self.peer.request(method, params, PATIENCE)
        assert call.succeeded, call.complaint
        return call.result

    def take_a_turn(self, text, session=None):
        if session:
            self.ask("session/load", sessionId=session, cwd=self.cwd, mcpServers=[])
        else:
            session = self.ask("session/new", cwd=self.cwd, mcpServers=[])["sessionId"]
        self.ask("session/prompt", sessionId=session, prompt=[{"type": "text", "text": text}])
        return session


@contextmanager
def sandboxed(target, compiled=None):
    """A function that starts the agent, and the list of what the model is sent."""
    isolation = choose(Level.NAMESPACE)
    subject = subject_for(target, isolation)
    with (
        Sandbox(isolation, subject.installed.mounts, compiled=compiled) as sandbox,
        ModelServer(lambda _: Reply("Done."), listener=sandbox.listener) as model,
    ):
        work = sandbox.root / "work"
        work.mkdir()
        stage = LaunchContext(
            sandbox=sandbox,
            journal=Journal(),
            installed=subject.installed,
            config=subject.setup.config,
            home=sandbox.root / "home",
            workspace=work,
            places={"model_url": model.url},
            names=map(str, itertools.count()),
            patience=PATIENCE,
        )
        stage.write_files()
        yield lambda: Agent(stage, subject.setup.launch.command), model.exchanges


def bare_swap_back(target):
    """Seconds for start, turn, exit, start, load, turn."""
    with sandboxed(target) as (start, exchanges):
        began = time.monotonic()
        agent = start()
        session = agent.take_a_turn("Remember the walrus")
        agent.peer.process.stop(PATIENCE)
        earlier = len(exchanges)
        start().take_a_turn("Go on", session)
        seconds = time.monotonic() - began
        assert any("walrus" in repr(each.request) for each in exchanges[earlier:])
        return seconds


def bare_starts(target, processes, sessions, workers):
    """Seconds for so many starts, with one turn in each session and a warm compile cache."""

    def live(number):
        with sandboxed(target, Path(compiled)) as (start, _):
            agent = start()
            for _ in range(number, sessions, processes):
                agent.take_a_turn("Hello")
            agent.peer.process.stop(PATIENCE)

    with tempfile.TemporaryDirectory() as compiled, ThreadPoolExecutor(workers) as pool:
        live(0)
        began = time.monotonic()
        list(pool.map(live, range(processes)))
        return time.monotonic() - began
