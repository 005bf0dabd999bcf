"""One command of the user's, from the installs to its exit status."""

import itertools
import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from capdrill.core.errors import Inconclusive, InputError
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json
from capdrill.core.threads import map_at_once
from capdrill.core.untrusted import one_line, printable
from capdrill.execute import kept, launchers, tools
from capdrill.execute.rehearsal import rehearsal_of
from capdrill.execute.streams import is_interactive, run_attached
from capdrill.install.agents import run_isolated
from capdrill.model.answers import AnswerQueues
from capdrill.model.requests import Rehearsal
from capdrill.model.server import ModelServer
from capdrill.runner.hosts import sandboxes_folder
from capdrill.runner.interrupts import orderly_interrupts
from capdrill.runner.job import DEFAULT_PATIENCE, RunOptions
from capdrill.runner.plan import checked_setup
from capdrill.runner.subjects import locate
from capdrill.sandbox.cache import require_cache
from capdrill.sandbox.git_state import GIT_AS_DRILL
from capdrill.sandbox.isolation import Isolation
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.mounts import is_private
from capdrill.sandbox.process import Command
from capdrill.sandbox.sandbox import Sandbox
from capdrill.surfaces.kit import LaunchContext
from capdrill.targets.spec import InstalledTarget

# These only say how output should look.
PASSED_ON = ("CI", "NO_COLOR", "FORCE_COLOR", "COLORTERM")
MOST_NAMED = 6

# Agents expect a repository. The user's own may have a login in its settings.
_NEW_REPOSITORY = (
    "[ -e .git ] || { git init -q -b main --template= && "
    f"{GIT_AS_DRILL} commit -q --allow-empty -m Start; }}"
)


@dataclass(frozen=True, kw_only=True)
class ExecRequest:
    agents: Sequence[str]
    command: Sequence[str]
    project: Path
    options: RunOptions
    keep: Sequence[Path]
    mounts: Sequence[Path]
    env: Mapping[str, str]


def execute(request: ExecRequest) -> int:
    project, options = request.project, request.options
    if is_private(project):
        raise InputError(f"exec copies the current folder, so start it in a project, not {project}")
    keep = [kept.within(project, path) for path in request.keep]
    if missing := next((path for path in request.mounts if not path.exists()), None):
        raise InputError(f"--mount: there is no {missing}")
    setups = {it.argument: it for it in (checked_setup(name, options) for name in request.agents)}
    require_cache()
    isolation = options.isolated()
    try:
        with orderly_interrupts(), sandboxes_folder():
            agents = [locate(it, isolation, options.installed) for it in setups.values()]
            return _in_sandbox(request, agents, isolation, keep)
    except Inconclusive as error:
        raise InputError(str(error)) from None


def _in_sandbox(
    request: ExecRequest, agents: Sequence[InstalledTarget], isolation: Isolation, keep: list[Path]
) -> int:
    rehearsals = list(map_at_once(lambda agent: rehearsal_of(agent, isolation), agents, 2))
    turns = [turn for each in rehearsals for turn in each.turns]
    queues = AnswerQueues(Rehearsal(turns, [side for each in rehearsals for side in each.sides]))

    readable = {*request.mounts, *(path for agent in agents for path in agent.installed.mounts)}
    if not isolation.image:
        readable |= tools.needed_by(request.command, request.project)
    with (
        Sandbox(isolation, readable, project=request.project) as sandbox,
        ModelServer(queues, _Notices(), sandbox.listener) as model,
    ):
        status = run_attached(sandbox, _prepared(request, agents, sandbox, model.url))
        for path in keep:
            if not kept.bring_back(sandbox, request.project, path):
                _tell(f"there was no file to keep at {path}")
        if status and (
            hidden := [str(it) for it in sandbox.project_copy.hidden if it.name != ".git"]
        ):
            more = f" and {len(hidden) - MOST_NAMED} more" if hidden[MOST_NAMED:] else ""
            names = ", ".join(sorted(hidden, key=len)[:MOST_NAMED])
            _tell(f"the copy lacked {names}{more}, which may hold secrets. --mount PATH shows one")
    if left := queues.waiting():
        _tell(f"no request took {len(left)} of the answers, such as {json.dumps(left[0].written)}")
    return status


def _prepared(
    request: ExecRequest, agents: Sequence[InstalledTarget], sandbox: Sandbox, model_url: str
) -> Command:
    home, scripts = sandbox.root / "home", sandbox.root / "bin"
    cwd = sandbox.inside(sandbox.workspace)
    run_isolated(sandbox, ["sh", "-c", _NEW_REPOSITORY], (), cwd, DEFAULT_PATIENCE)
    contexts = [_context(agent, sandbox, model_url) for agent in agents]
    pairs = [(agent.setup, context) for agent, context in zip(agents, contexts, strict=True)]
    launchers.provide(pairs, scripts)

    image = sandbox.isolation.image
    for name, store in () if image else tools.stores().items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).symlink_to(store)
    path = image.path if image else map(Path, os.get_exec_path())
    started = {setup.target.id: launchers.command_line(setup, it) for setup, it in pairs}
    passed = (*PASSED_ON, "TERM") if is_interactive() else PASSED_ON
    env = {
        **sandbox.environment(home, [Path(sandbox.inside(scripts)), *path]),
        **launchers.shared_variables(contexts),
        **{name: os.environ[name] for name in passed if name in os.environ},
        "CAPDRILL_MODEL_URL": model_url,
        "CAPDRILL_AGENTS": json.dumps(started),
        **request.env,
    }
    return Command("command", request.command, env, cwd)


def _context(agent: InstalledTarget, sandbox: Sandbox, model_url: str) -> LaunchContext:
    file = agent.setup.target.path
    return LaunchContext(
        sandbox,
        Journal(sandbox.is_busy),
        agent.installed,
        agent.setup.config,
        sandbox.root / "home",
        sandbox.workspace,
        {"model_url": model_url, "here": str(file.parent) if file else ""},
        itertools.repeat("agent"),
        DEFAULT_PATIENCE,
    )


class _Notices(Journal):
    """No evidence is kept, so a suite can be of any length, and one fault does not end it."""

    def add(self, kind: Kind, **data: Json) -> Event:
        return Event(0, 0, kind, {})

    def fail(self, reason: str) -> None:
        _tell(reason)


def _tell(text: str) -> None:
    print(printable(f"capdrill: {one_line(text, 400)}"), file=sys.stderr)
