"""What a run asks for, and the tasks that come of it. Both travel to workers as JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from capdrill.core.suggestions import Suggestions
from capdrill.drill.suite import Suite, load_suite
from capdrill.install.spec import AS_RELEASED
from capdrill.sandbox.isolation import Isolation, Level, choose, namespace_problem
from capdrill.surfaces.kit import Can
from capdrill.targets.spec import Setup
from capdrill.truth.rows import HEADLINE

DEFAULT_TARGETS = ("claude-code", "codex")
DEFAULT_SWAP = "fake:honest"
DEFAULT_PATIENCE = 20.0


@dataclass(frozen=True)
class Options:
    """What changes how a drill goes."""

    isolation: str | None = None
    installed: bool = False
    swap_with: str = DEFAULT_SWAP
    upgrade_from: str | None = None
    patience: float = DEFAULT_PATIENCE
    image: str | None = None
    live: bool = False
    # The user's folders of drills.
    drills: Sequence[str] = ()
    # The day whose dependencies are installed: YYYY-MM-DD or AS_RELEASED. None: today's.
    as_of: str | None = None
    # Whether a target's drills share what Node compiles.
    sharing: bool = True

    @property
    def suite(self) -> Suite:
        return load_suite(*self.drills)

    def features_of(self, setup: Setup) -> set[Can]:
        return setup.features(upgrades=self.upgrade_from is not None, live=self.live)

    def isolated(self) -> Isolation:
        # Live drills run on the host in any case, so they need no container.
        if self.live and not self.isolation and namespace_problem():
            return Isolation(Level.PROCESS)
        return choose(Level(self.isolation) if self.isolation else None, self.image)

    def flags(self) -> list[str]:
        """As `capdrill run` takes them, without --drills."""
        given = {
            "--isolation": self.isolation not in (None, "namespace") and self.isolation,
            "--image": self.image,
            "--swap-with": self.swap_with != DEFAULT_SWAP and self.swap_with,
            "--upgrade-from": self.upgrade_from,
            "--as-of": self.as_of != AS_RELEASED and self.as_of,
        }
        pairs = [word for flag, value in given.items() if value for word in (flag, str(value))]
        switches = {"--installed": self.installed, "--live": self.live}
        switches["--as-released"] = self.as_of == AS_RELEASED
        return pairs + [flag for flag, on in switches.items() if on]


@dataclass(frozen=True)
class Task:
    """One drill, once, on one target."""

    target: str
    drill: str
    rows: Sequence[str]
    repeat: int = 1
    commands: Suggestions = field(default_factory=dict)
    # The options of `capdrill run` that gave rise to those.
    flags: Sequence[str] = ()
    # Whether the first table of a first run waits for it.
    rushed: bool = False

    @property
    def key(self) -> tuple[str, str, int]:
        return self.target, self.drill, self.repeat

    @property
    def is_headline(self) -> bool:
        return any(row in HEADLINE for row in self.rows)

    @property
    def stage(self) -> int:
        """Lower ones are drilled first."""
        return 0 if self.rushed else 1 if self.is_headline else 2

    @property
    def folder(self) -> str:
        return self.drill + (f".{self.repeat}" if self.repeat > 1 else "")


@dataclass(frozen=True)
class Job:
    options: Options
    tasks: Sequence[Task]
    # Where the workers on this machine take turns, post failures and keep compile caches.
    shared_folder: str | None = None

    def text(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def parse(cls, text: str) -> "Job":
        fields = json.loads(text)
        tasks = [Task(**task) for task in fields["tasks"]]
        return cls(Options(**fields["options"]), tasks, fields["shared_folder"])


def tasks_for(
    setup: Setup, options: Options, suite: Suite, rows: Sequence[str] = (), repeat: int = 1
) -> list[Task]:
    # A claim about auto_run is a claim about the initial mode.
    wanted = {*(rows or suite.rows), *(["initial_mode"] if "auto_run" in rows else [])}
    features = options.features_of(setup)
    tasks = []
    for drill in suite.drills:
        asked = (row for row in drill.rows if row in wanted)
        if possible := [row for row in asked if not drill.obstacle(row, features, options.live)]:
            tasks += [Task(setup.argument, drill.name, possible, n + 1) for n in range(repeat)]
    return tasks
