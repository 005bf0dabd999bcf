"""A job is a run's options and its tasks. It travels to the workers as JSON."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from capdrill.core.jsondata import Json
from capdrill.core.suggestions import Suggestions
from capdrill.drill.suite import Suite, load_suite
from capdrill.drill.through import why_not_offered
from capdrill.install.spec import AS_RELEASED
from capdrill.sandbox.isolation import Isolation, Level, choose, namespace_problem
from capdrill.surfaces.kit import Can
from capdrill.targets.spec import TargetSetup

DEFAULT_TARGETS = ("claude-code", "codex")
DEFAULT_SWAP = "fake:honest"
DEFAULT_PATIENCE = 20.0


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """These options change how a drill goes. The others of a run only choose the drills."""

    isolation: str | None = None
    installed: bool = False
    swap_with: str = DEFAULT_SWAP
    upgrade_from: str | None = None
    patience: float = DEFAULT_PATIENCE
    image: str | None = None
    live: bool = False
    # The user's folders of drills.
    drills: tuple[str, ...] = ()
    # The day whose dependencies are installed: YYYY-MM-DD or AS_RELEASED. None: today's.
    as_of: str | None = None
    # Whether a target's drills share what Node compiles.
    sharing: bool = True

    @classmethod
    def from_json(cls, fields: Mapping[str, Json]) -> "RunOptions":
        return cls(**{**fields, "drills": tuple(fields["drills"])})

    @property
    def suite(self) -> Suite:
        return load_suite(*self.drills)

    def features_of(self, setup: TargetSetup) -> set[Can]:
        return setup.features(upgrades=self.upgrade_from is not None, live=self.live)

    def isolated(self) -> Isolation:
        # Live drills run on the host in any case, so they need no container.
        if self.live and not self.isolation and namespace_problem():
            return Isolation(Level.PROCESS)
        return choose(Level(self.isolation) if self.isolation else None, self.image)

    def flags(self) -> list[str]:
        """The options as `capdrill run` takes them, without --drills."""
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
    """A task is one drill, once, on one target. Its other fields do not tell it apart."""

    target: str
    drill: str
    rows: Sequence[str] = field(compare=False)
    repeat: int = 1
    commands: Suggestions = field(default_factory=dict, compare=False)
    # The options of `capdrill run` that gave rise to those.
    flags: Sequence[str] = field(default=(), compare=False)

    @property
    def folder(self) -> str:
        return self.drill + (f".{self.repeat}" if self.repeat > 1 else "")


@dataclass(frozen=True)
class Job:
    options: RunOptions
    tasks: Sequence[Task]
    # Where the workers on this machine keep their compile caches.
    scratch: str | None = None

    def text(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def parse(cls, text: str) -> "Job":
        fields = json.loads(text)
        tasks = [Task(**task) for task in fields["tasks"]]
        return cls(RunOptions.from_json(fields["options"]), tasks, fields["scratch"])

    def compile_cache(self, target: str) -> Path | None:
        """The folder for what Node compiles. It lasts for this run, and is this target's own."""
        if self.options.sharing and self.scratch:
            number = [task.target for task in self.tasks].index(target)
            folder = Path(self.scratch, f"{number}.compiled")
            with suppress(OSError):  # another machine does not have the run's folder
                folder.mkdir(exist_ok=True)
                return folder.resolve()
        return None


@dataclass
class JobReport:
    """A report says how a job went, beyond the outcomes of its tasks."""

    workers: int = 0
    # What each worker process has used.
    usage: list[dict[str, float]] = field(default_factory=list)
    interrupted: bool = False
    # What went wrong with a worker or with pytest itself.
    trouble: str = ""

    @property
    def why_missing(self) -> str:
        """The reason for a task that has no outcome."""
        if self.interrupted:
            return "the run was interrupted"
        return self.trouble or "its drill never reported"


def tasks_for(
    setup: TargetSetup, options: RunOptions, suite: Suite, rows: Sequence[str] = (), repeat: int = 1
) -> list[Task]:
    wanted = set(rows or suite.rows)
    wanted |= {suite.rows[row].traits.read_with for row in rows}
    features = options.features_of(setup)
    tasks = []
    for drill in suite.drills:
        asked = (row for row in drill.rows if row in wanted)
        if setup.through:
            lacks = setup.through.lacks
            asked = (row for row in asked if not why_not_offered(drill, row, features, lacks))
        if possible := [row for row in asked if not drill.obstacle(row, features, options.live)]:
            tasks += [Task(setup.argument, drill.name, possible, n + 1) for n in range(repeat)]
    return tasks


def run_arguments(
    setup: TargetSetup, options: RunOptions, drills: Iterable[Path]
) -> tuple[str, ...]:
    """These arguments of `capdrill run` drill the setup again, from the current folder."""
    target, swap_with = setup.direct.argument, options.swap_with
    if file := setup.target.path:
        target = target.replace(str(file), as_given(file), 1)
    if Path(swap_with).is_absolute():
        swap_with = as_given(Path(swap_with))
    own = (word for path in drills for word in ("--drills", as_given(path)))
    through: tuple[str, ...] = ()
    if gateway := setup.through:
        name = as_given(Path(gateway.name)) if gateway.is_users else gateway.name
        through = "--through", replace(gateway, name=name).argument
    return target, *through, *own, *replace(options, swap_with=swap_with).flags()


def as_given(file: Path) -> str:
    """A file's path from the current folder. Without `./`, some would read as a name or a flag."""
    path = os.path.relpath(file)
    is_plain = re.fullmatch(r"\.\./.*|\w.*\.(ya?ml|py|txt|md)", path)
    return path if is_plain else f"./{path}"
