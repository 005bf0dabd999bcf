"""Before the user's tests start, each agent takes a few turns apart from them.

Only a turn's client can tell which request was the turn's own, and under `exec` that client is the
user's. So the scripted model learns here what an agent's side requests look like.
"""

import contextlib
import json
import sys

from capdrill import __version__
from capdrill.core.errors import Inconclusive, InputError
from capdrill.core.files.writing import write_atomically
from capdrill.core.untrusted import one_line, printable
from capdrill.drill.environment import DrillEnvironment
from capdrill.drill.rig import Rig
from capdrill.model.requests import Rehearsal, RequestFeatures
from capdrill.runner.fingerprint import digest
from capdrill.sandbox.cache import cache_dir
from capdrill.sandbox.isolation import Isolation
from capdrill.targets.spec import InstalledTarget

PATIENCE = 10


def rehearsal_of(agent: InstalledTarget, isolation: Isolation) -> Rehearsal:
    """That of an agent from a registry is kept in the cache."""
    identity = digest(__version__, agent.setup.recipe, agent.installed.folder)
    note = cache_dir() / "rehearsals" / identity
    with contextlib.suppress(OSError, ValueError, TypeError):
        kinds = json.loads(note.read_bytes())
        return Rehearsal(*([RequestFeatures(*map(frozenset, it)) for it in each] for each in kinds))
    try:
        rehearsal = _rehearse(agent, isolation)
    except Inconclusive as why:
        said = f"{agent.setup.label} did not get through a plain turn: {one_line(str(why), 300)}"
        print(printable(f"capdrill: {said}. Its side requests may take answers."), file=sys.stderr)
        return Rehearsal()
    if agent.installed.from_registry:
        with contextlib.suppress(InputError):
            write_atomically(note, json.dumps(rehearsal, default=sorted))
    return rehearsal


def _rehearse(agent: InstalledTarget, isolation: Isolation) -> Rehearsal:
    mounts = agent.installed.mounts
    with DrillEnvironment(isolation, mounts, PATIENCE, watches_breaks=False) as world:
        session, _ = Rig(world, {}, (), agent, turns_stand_alone=True).conversation()
        # Some agents suggest a prompt, or take notes, only from the second turn on.
        session.ask()
        world.pause(0.5)
        return world.script.rehearsal()
