"""A gateway in a sandbox, with its providers. All checks share it, one process at a time."""

import contextlib
import itertools
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from capdrill import truth
from capdrill.core.errors import Inconclusive, InputError
from capdrill.drill.picture import draw
from capdrill.gateway.bridge import bridged
from capdrill.gateway.calls import Child
from capdrill.gateway.client import Client
from capdrill.gateway.clis import Fakes, RealCli, scripted_reply
from capdrill.gateway.config import CONFIG_FILE, USUAL, WORKSPACE, GatewayConfig
from capdrill.gateway.launch import Launch, local_paths, provider_programs
from capdrill.gateway.providers import PROVIDERS, GatewayProvider
from capdrill.install.agents import run_isolated
from capdrill.model.server import ModelServer
from capdrill.sandbox.confined import write_within
from capdrill.sandbox.git_state import GIT_AS_DRILL
from capdrill.sandbox.isolation import Level, choose
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.process import Command
from capdrill.sandbox.sandbox import Sandbox
from capdrill.surfaces.cli import Cli
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.targets.spec import InstalledTarget

MODES = ("sync", "async")
DEFAULT_PATIENCE = 20.0
DEFAULT_WALKS = 8

# Kit clones its instructions over SSH. This "ssh" serves the workspace's repository instead.
KIT_REMOTE = f"git@localhost:{WORKSPACE}.git"
_SSH = "sh -c 'exec git upload-pack {}'"
_REPOSITORY = (
    "echo 'Be brief.' > instructions.md && git init -q -b main --template= && git add . && "
    f"{GIT_AS_DRILL} commit -qm Start"
)


@dataclass(frozen=True)
class Options:
    launch: Launch
    providers: tuple[GatewayProvider, ...] = PROVIDERS
    modes: tuple[str, ...] = MODES
    real: Mapping[GatewayProvider, InstalledTarget] = field(default_factory=dict)
    matrix: truth.Matrix | None = None
    postgres: str | None = None
    seed: int = 0
    walks: int = DEFAULT_WALKS
    patience: float = DEFAULT_PATIENCE


class Bench:
    """Raises InputError if the gateway does not start, or is no MCP server."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.config: GatewayConfig | None = None
        # Whether Kit has been given its instructions.
        self.has_kit = False
        self._folders = itertools.count(1)
        with contextlib.ExitStack() as stack:
            # The fakes' launchers hold their own path, so it must be the same inside.
            self._fakes_folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
            self.sandbox = stack.enter_context(self._sandbox())
            self._home = self.sandbox.root / "home"
            self._programs = self._home / ".local/bin"
            self._programs.mkdir(parents=True)
            self.fakes = Fakes(self._fakes_folder, self._programs)
            self._real = dict(self._real_clis(stack))
            self.workspace, self.gateway_cwd = self.directory(), self._gateway_cwd()
            run_isolated(self.sandbox, ["sh", "-c", _REPOSITORY], (), self.workspace, 60)
            url = options.postgres
            self._postgres = url and stack.enter_context(bridged(self.sandbox, url))
            try:
                self.restart(USUAL)
            except Inconclusive as error:
                raise InputError(f"the gateway did not start as an MCP server. {error}") from None
            self.server = self.client.server
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def use(self, config: GatewayConfig) -> None:
        if config != self.config or not self.client.usable:
            self.restart(config)

    def restart(self, config: GatewayConfig) -> None:
        """SIGKILL the gateway and its children, and start it again in the same home."""
        self.config = None
        self.sandbox.sweep()
        text = config.toml(self.workspace, self._postgres)
        write_within(self.sandbox.root, self._home / CONFIG_FILE, text)
        launch = self.options.launch
        path = [Path(self.sandbox.inside(self._programs)), *launch.path]
        env = self.sandbox.environment(self._home, path) | config.environment()
        env |= {"GIT_SSH_COMMAND": _SSH.format(self.workspace), "GIT_SSH_VARIANT": "simple"}
        env["NODE_COMPILE_CACHE"] = "/tmp/node-cache"  # for the many restarts
        command = Command("gateway", launch.argv, env, self.gateway_cwd)
        self.client = Client(self.sandbox, command, self.options.patience, config.over_http)
        self.config = config

    def directory(self) -> str:
        """A new, empty one, as the gateway sees it."""
        folder = self.sandbox.root / "work" / str(next(self._folders))
        folder.mkdir(parents=True)
        return self.sandbox.inside(folder)

    def picture(self, directory: str) -> str:
        file = self.sandbox.root / "work" / Path(directory).name / "picture.png"
        return self.sandbox.inside(draw(file))

    def children(self, provider: GatewayProvider, asks: tuple[str, ...] = ()) -> tuple[Child, ...]:
        """The provider's turns since the last time that this was called."""
        real = self._real.get(provider)
        return real.take(asks) if real else self.fakes.take(provider)

    def local_paths(self) -> list[tuple[str, str]]:
        real = [(str(each.installed.folder), "[install]") for each in self.options.real.values()]
        return [*local_paths(self.options.launch), *real, (str(self._fakes_folder), "[fakes]")]

    def _sandbox(self) -> Sandbox:
        """Only a namespace can hide the real CLIs from a gateway that looks for them itself."""
        installs = [subject.installed for subject in self.options.real.values()]
        mounts = {*self.options.launch.mounts, *(m for each in installs for m in each.mounts)}
        wanted = [each.folder.resolve() for each in installs if each.folder]
        hidden = [p for p in provider_programs(mounts) if not any(map(p.is_relative_to, wanted))]
        try:
            return Sandbox(choose(Level.NAMESPACE), mounts, [self._fakes_folder], hidden)
        except Inconclusive as error:
            raise InputError(str(error)) from None

    def _gateway_cwd(self) -> str:
        cwd = self.options.launch.cwd
        return str(cwd) if cwd else self.directory()

    def _real_clis(self, stack: contextlib.ExitStack) -> Iterator[tuple[GatewayProvider, RealCli]]:
        if not self.options.real:
            return
        journal = Journal()
        model = stack.enter_context(ModelServer(scripted_reply, journal, self.sandbox.listener))
        for provider, subject in self.options.real.items():
            cli = subject.setup.launch
            assert isinstance(cli, Cli)
            assert cli.session_id
            context = LaunchContext(
                self.sandbox,
                journal,
                subject.installed,
                subject.setup.config,
                home=self._home,
                workspace=self.sandbox.root / "work",
                places={"model_url": model.url},
                names=iter(()),
                patience=self.options.patience,
            )
            yield provider, RealCli(provider, context, cli.session_id, model, self._programs)
