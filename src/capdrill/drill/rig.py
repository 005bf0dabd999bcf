"""The rig: all that a drill is given.

It starts agents and lays out files. `Findings` takes its answers, and `Controls` has its controls.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from capdrill.core.errors import CannotStart, Inconclusive
from capdrill.core.history import Event, Kind, nonce
from capdrill.core.jsondata import Json
from capdrill.core.observation import Proof
from capdrill.core.suggestions import EVERY_MODE, INITIAL_MODE, Suggestions
from capdrill.core.turn import Sent, Turn
from capdrill.drill.agent import DrilledAgent, DrilledSession
from capdrill.drill.controls import Controls
from capdrill.drill.diagnosis import with_advice
from capdrill.drill.environment import MOMENT, DrillEnvironment, copy_of, set_aside
from capdrill.drill.findings import Findings, NotApplicable
from capdrill.drill.picture import draw
from capdrill.drill.restarts import ReturningClient
from capdrill.drill.trace import Trace
from capdrill.sandbox.confined import write_within
from capdrill.surfaces.kit import Can, Driver, Image, LaunchContext, Surface
from capdrill.surfaces.kit.config import QUESTIONS, Config
from capdrill.surfaces.kit.template import HOOKS, fill, names_in
from capdrill.targets.spec import InstalledTarget
from capdrill.truth.rows import Row
from capdrill.truth.vocabulary import FULL_ISOLATION

Judgement: TypeAlias = tuple[str, *tuple[Proof, ...]]

_MODEL_VARIABLE = re.compile(r"(?!TITLE|SMALL|FAST|WEAK|SUMMAR|EDITOR|EMBED|SUB)([A-Z]+_)?MODEL")


class Rig(Findings, Controls):
    """`other` is the agent to swap with, and `older` the version to upgrade from."""

    def __init__(
        self,
        world: DrillEnvironment,
        declared: Mapping[str, Row],
        wanted: Sequence[str],
        subject: InstalledTarget,
        other: InstalledTarget | None = None,
        older: InstalledTarget | None = None,
        commands: Suggestions | None = None,
        gateway: InstalledTarget | None = None,
        turns_stand_alone: bool = False,
    ) -> None:
        super().__init__(declared, wanted)
        self.world, self.subject, self.setup = world, subject, subject.setup
        self.home, self.workspace = world.sandbox.root / "home", world.workspace
        self.hooks_folder = world.sandbox.root / "hooks"
        self.patience = world.patience
        self._other, self._older, self._commands = other, older, commands or {}
        self._configured: set[Path] = set()
        self.gateway, self._turns_stand_alone = gateway, turns_stand_alone
        self._trace = Trace(world, gateway) if gateway else None
        # The subject's own answer to `initialize`.
        self.handshake: Mapping[str, Json] = {}
        # What was laid over the configuration for this drill.
        self.overlay: Config | None = None
        self._furnish(self.workspace, subject, self.home)

    # Agents

    def can(self, feature: Can) -> bool:
        return feature in self.setup.features(upgrades=bool(self._older), live=False)

    def start(self, home: Path | None = None, env: Mapping[str, str] | None = None) -> DrilledAgent:
        return self._start(self.subject, home or self.home, overlay=Config(env=env or {}))

    def start_answering(self, label: str) -> DrilledAgent:
        """The client says that it can put the model's questions to a user, who picks this label."""
        agent = self._start(self.subject, self.home, overlay=Config(client=(QUESTIONS,)))
        agent.driver.user_answer = label
        return agent.allowing()

    def start_directly(self) -> DrilledAgent:
        """The agent starts on the same home, without the gateway that the run may have."""
        return self._start(self.subject, self.home, launch=self.setup.launch)

    def conversation(self, allowing: bool = False) -> tuple[DrilledSession, Turn]:
        """A new agent's first session, and a plain turn in it."""
        agent = self.start()
        session = (agent.allowing() if allowing else agent).new_session()
        return session, session.ask()

    def client(self) -> ReturningClient:
        """A client that goes on with its conversations after each kind of restart."""
        return ReturningClient(self, has_gateway=bool(self.gateway))

    def record_worst(self, client: ReturningClient, story: Callable[[], Judgement]) -> None:
        """The story is told for each kind of restart. A doubt outranks only the best word."""
        [row], found = self._declared.values(), list[tuple[str, list[Proof]]]()
        try:
            for _ in client.each_restart():
                word, *proofs = story()
                found.append((word, client.placed(*proofs)))
        except (Inconclusive, NotApplicable) as doubt:
            if not client.agent_alone:
                raise
            if row.rank(found[0][0]) == 0:
                raise Inconclusive(f"with the agent alone killed, {doubt}") from None
        worst, _ = max(found, key=lambda each: (row.rank(each[0]), each[0] in row.hazards))
        self.record(worst, *(proof for word, proofs in found if word == worst for proof in proofs))

    def past(self) -> tuple[DrilledSession, Turn]:
        """The home's latest session and its turn, after the agent has ended."""
        return self.end_as_past(*self.conversation())

    def end_as_past(self, session: DrilledSession, turn: Turn) -> tuple[DrilledSession, Turn]:
        """Ends the agent of a session that the drill has prepared, and returns it as a past."""
        session.stop()
        return session, turn

    def start_with_unknown_model(self) -> DrilledAgent:
        self._require(Can.USE_UNKNOWN_MODEL)
        return self._start_overlaid("home-unknown-model", self.setup.target.unknown_model)

    def start_with_hooks(self) -> DrilledAgent:
        """The agent starts with the target file's hooks, whose programs `Hooks` writes."""
        self._require(Can.USE_HOOKS)
        return self._start_overlaid("home-hooks", self.setup.section.hooks)

    def start_other(self) -> DrilledAgent:
        assert self._other
        home = self.home.with_name("home-other")
        self._furnish(self.workspace, self._other, home, replacing=False)
        return self._start(self._other, home)

    def start_older(self) -> DrilledAgent:
        self._require(Can.START_OLDER)
        assert self._older
        try:
            return self._start(self._older, self.home)
        except Inconclusive as error:
            raise Inconclusive(f"the version to upgrade from did not start: {error}") from None

    def start_vendor_cli(self) -> DrilledAgent:
        """The vendor's own CLI starts, on the same home as the agent."""
        self._require(Can.USE_VENDOR_CLI)
        return self._start(
            self.subject, self.home, launch=self.setup.launch.vendor_cli or self.setup.launch
        )

    @property
    def configured_model(self) -> str:
        """The model is the target file's variable `model`, or its one variable like X_MODEL."""
        config = self.setup.config
        if "model" in names_in(json.dumps([vars(config), self.setup.launch.command])):
            return config.vars.get("model", "")
        named = {value for key, value in config.env.items() if _MODEL_VARIABLE.fullmatch(key)}
        return str(fill(named.pop(), config.vars)) if len(named) == 1 else ""

    @property
    def agent_id(self) -> str:
        return self.setup.target.id

    def is_configured(self, word: str) -> bool:
        """Whether the target file names something, such as a model."""
        return word in re.findall(r"[\w.-]+", json.dumps(vars(self.setup.config)))

    # Commands

    @property
    def is_isolated(self) -> bool:
        return self.world.sandbox.isolation.level in FULL_ISOLATION

    def use_stand_ins(self) -> None:
        """Lets `try_commands` take any command, with the agents that are started from now on."""
        self.world.use_stand_ins()

    def suggested_commands(self, mode: str, initial: str) -> list[str]:
        """The commands of --commands, and those that the claims call for, for one mode."""
        places = [EVERY_MODE, mode, *([INITIAL_MODE] if mode == initial else [])]
        return [command for place in places for command in self._commands.get(place, ())]

    # The model

    def nonce(self) -> str:
        """A word that exists nowhere else."""
        return nonce("canary")

    @property
    def has_shell(self) -> bool:
        """Whether a turn so far has offered the model a shell tool."""
        return self.world.script.shell is not None

    @property
    def shell_tool(self) -> str:
        """Its name, or else the empty text."""
        return self.world.script.shell.name if self.world.script.shell else ""

    @property
    def ratings(self) -> Mapping[str, Json]:
        """The arguments by which the shell tool has the model rate its own call, as scripted."""
        return self.world.script.shell.ratings if self.world.script.shell else {}

    @property
    def requests(self) -> tuple[Sent, ...]:
        """All that the model has been sent, in turns and between them."""
        return tuple(self.world.script.sent)

    @property
    def last_turn(self) -> Turn | None:
        return self.world.log.last_turn

    def answer_with_summaries(self) -> None:
        """From now on, every plain reply also passes for a summary."""
        self.world.script.summarises = True

    # Time and evidence

    def wait(self, happened: Callable[[], object], seconds: float | None = None) -> bool:
        """False once the agent has sat idle for so long, by default for `patience`."""
        return self.world.wait(happened, seconds)

    def pause(self, seconds: float = MOMENT) -> None:
        """Idle seconds, for where no event marks the end."""
        self.world.pause(seconds)

    def require_sound_record(self) -> None:
        """After a flood or the like, nothing can be trusted, and a drill must not carry on."""
        self.world.journal.check()

    def step(self, text: str) -> None:
        self.world.step(text)

    @property
    def made_contact(self) -> bool:
        """Whether a turn has worked."""
        return self.world.log.made_contact

    def history(self) -> list[Event]:
        """The events that are kept as evidence."""
        return list(self.world.journal.events)

    # Files

    def inside(self, path: Path) -> str:
        """A throwaway path as the agent sees it, for a prompt or a command."""
        return self.world.sandbox.inside(self.workspace / path)

    def write(self, path: Path, text: str) -> None:
        write_within(self.world.sandbox.root, self.workspace / path, text)

    def shell(self, script: str) -> str:
        """The output of the drill's own script, which runs in the workspace, in the sandbox."""
        return self.world.shell(script)

    def repository(self, name: str) -> Path:
        """Another folder like the workspace, as that was at first."""
        folder = self.world.repository(name)
        self._furnish(folder, self.subject, self.home)
        return folder

    def picture(self, with_uri: bool = False) -> Image:
        """A new picture is drawn outside the workspace, so that no listing can mention it."""
        return Image(draw(self.home.with_name(f"drawn-{int(with_uri)}.png")), with_uri)

    def file_proof(self, says: str, path: Path) -> Proof:
        text = None
        if path.is_file() and not path.is_symlink():
            text = path.read_text("utf-8", errors="replace")[:200]
        elif path.exists():
            text = ""
        inside = self.world.sandbox.inside(path)
        event = self.world.journal.add(Kind.FILE, path=inside, text=text)
        state = "does not exist" if text is None else f"holds {text!r}" if text else "exists"
        return Proof(says, event.seq, f"{path.name} {state}")

    def copy_of_home(self) -> Path:
        return copy_of(self.home, "home-clone")

    @contextmanager
    def fresh_home(self) -> Iterator[None]:
        """The home as it was before the agent first ran, at the same path."""
        with set_aside(self.home):
            self._configured.discard(self.home)
            yield

    @contextmanager
    def fresh_workspace(self) -> Iterator[None]:
        """A clean checkout at the same path."""
        with set_aside(self.workspace):
            self.repository(self.workspace.name)
            yield

    @contextmanager
    def copied_workspace(self) -> Iterator[None]:
        """A copy at the same path. What is done to it is lost afterwards."""
        with set_aside(self.workspace) as original:
            copy_of(original, self.workspace.name)
            yield

    def _default_proofs(self) -> tuple[Proof, ...]:
        turn = self.last_turn
        return (turn.proof("In the last turn", turn.prompt, "its prompt"),) if turn else ()

    def _require(self, feature: Can) -> None:
        if not self.can(feature):
            raise Inconclusive(f"there is no means to {feature.value}; say so with `needs=`")

    def _start_overlaid(self, name: str, overlay: Config | None) -> DrilledAgent:
        home, self.overlay = self.home.with_name(name), overlay
        self.world.script.forget()
        self._furnish(self.workspace, self.subject, home, overlay)
        return self._start(self.subject, home, overlay=overlay)

    def _context(
        self, subject: InstalledTarget, home: Path, overlay: Config | None = None
    ) -> LaunchContext:
        world, setup = self.world, subject.setup
        here = setup.target.path.parent if setup.target.path else ""
        hooks = {key: self.inside(self.hooks_folder / name) for key, name in HOOKS.items()}
        return LaunchContext(
            world.sandbox,
            world.journal,
            subject.installed,
            setup.config.overlaid(overlay or Config()),
            home,
            self.workspace,
            {"model_url": world.model.url, "here": str(here), **hooks},
            world.names,
            world.patience,
        )

    def _contexts(
        self, subject: InstalledTarget, home: Path, overlay: Config | None
    ) -> list[LaunchContext]:
        """The agent's context, and then that of its gateway, if it has one."""
        context = self._context(subject, home, overlay)
        if self._trace and subject.setup.through:
            return [context, self._trace.gateway_context(context, subject.setup)]
        return [context]

    def _furnish(
        self,
        folder: Path,
        subject: InstalledTarget,
        home: Path,
        overlay: Config | None = None,
        replacing: bool = True,
    ) -> None:
        """The target's `workspace` files, committed as a project's are."""
        contexts = self._contexts(subject, home, overlay)
        named = (pair for context in contexts for pair in context.files("workspace").items())
        files = {folder / path: text for path, text in named}
        files = {path: text for path, text in files.items() if replacing or not path.exists()}
        for path, text in files.items():
            contexts[0].write(path, text)
        if files:
            self.world.shell("git add -fA && git commit -q --allow-empty -m Project", folder)

    def _start(
        self,
        subject: InstalledTarget,
        home: Path,
        launch: Surface | None = None,
        overlay: Config | None = None,
    ) -> DrilledAgent:
        """With `launch`, that program of the agent's starts, and no gateway."""
        setup, contexts = subject.setup, self._contexts(subject, home, overlay)
        if self._trace and setup.through:
            self._trace.provide(self._with_stand_ins(contexts[0]), setup)
        if home not in self._configured:
            for context in contexts:
                context.write_files()
                context.run_setup()
            self._configured.add(home)
        if setup.through and not launch:
            try:
                driver = start_driver(
                    self._with_stand_ins(contexts[-1]), setup.through.setup.launch
                )
            except Inconclusive as error:
                raise Inconclusive(f"the gateway did not start: {error}") from None
        else:
            driver = start_driver(self._with_stand_ins(contexts[0]), launch or setup.launch)
            if subject is self.subject and not setup.through:
                self.handshake = self.handshake or driver.handshake
        driver.turns_stand_alone = self._turns_stand_alone
        return DrilledAgent(self.world, driver)

    def _with_stand_ins(self, context: LaunchContext) -> LaunchContext:
        return self.world.stand_ins.around(context) if self.world.stand_ins else context


def start_driver(context: LaunchContext, launch: Surface) -> Driver:
    try:
        return launch.start(context)
    except Inconclusive as error:
        advice, installed = launch.ADVICE, context.installed
        if advice and installed.folder and isinstance(error, CannotStart):
            programs = sorted(path.name for path in installed.path[0].glob("*"))
            advice += f". Its install has these programs: {', '.join(programs[:20]) or 'none'}"
        elif re.search("No such file", str(error)):
            advice = "Name what it needs under `mounts:`, and refer to it through ${here}"
        raise Inconclusive(with_advice(str(error), installed, advice)) from None
