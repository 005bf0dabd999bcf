"""What a run asks for, and the tasks that come of it. Both travel to workers as JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from capdrill.rig.subject import live_rows_for, rows_for
from capdrill.runner.suite import all_drills
from capdrill.system.isolation import Isolation, Level, choose
from capdrill.targets.spec import Setup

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

    def isolated(self) -> Isolation:
        return choose(Level(self.isolation) if self.isolation else None, self.image)

    def flags(self) -> list[str]:
        """As `capdrill run` takes them."""
        given = {
            "--isolation": self.isolation not in (None, "namespace") and self.isolation,
            "--image": self.image,
            "--swap-with": self.swap_with != DEFAULT_SWAP and self.swap_with,
            "--upgrade-from": self.upgrade_from,
        }
        pairs = [word for flag, value in given.items() if value for word in (flag, str(value))]
        switches = {"--installed": self.installed, "--live": self.live}
        return pairs + [flag for flag, on in switches.items() if on]


@dataclass(frozen=True)
class Task:
    """One drill, once, on one target."""

    target: str
    drill: str
    rows: Sequence[str]
    repeat: int = 1

    @property
    def key(self) -> tuple[str, str, int]:
        return self.target, self.drill, self.repeat

    @property
    def folder(self) -> str:
        return self.drill + (f".{self.repeat}" if self.repeat > 1 else "")


@dataclass(frozen=True)
class Job:
    options: Options
    tasks: Sequence[Task]
    claims: Sequence[str] = ()
    # Where workers on this machine tell each other which agents cannot take a turn at all.
    noticeboard: str | None = None

    def text(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def parse(cls, text: str) -> "Job":
        fields = json.loads(text)
        tasks = [Task(**task) for task in fields["tasks"]]
        return cls(Options(**fields["options"]), tasks, fields["claims"], fields["noticeboard"])


def tasks_for(
    setup: Setup, options: Options, rows: Sequence[str] = (), repeat: int = 1
) -> list[Task]:
    upgrades = options.upgrade_from is not None
    planned = live_rows_for(setup) if options.live else rows_for(setup, upgrades)
    if rows:
        # A claim about auto_run is a claim about the initial mode.
        wanted = {*rows, *(["initial_mode"] if "auto_run" in rows else [])}
        planned = [row for row in planned if row in wanted]
    return [
        Task(setup.argument, drill.name, its_rows, number)
        for drill in all_drills()
        if bool(drill.live_turns) == options.live
        if (its_rows := [row for row in drill.rows if row in planned])
        for number in range(1, repeat + 1)
    ]
