"""Drills what a store lacks, a few versions at a time, until it lacks nothing."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.untrusted import printable
from capdrill.install import inventory, pruning
from capdrill.install.spec import AS_RELEASED
from capdrill.matrix.file import as_input_error
from capdrill.matrix.store import open_store
from capdrill.runner.hosts import Hosts
from capdrill.runner.job import Job, Options, Task
from capdrill.runner.prepare import locate
from capdrill.runner.scrubbing import Scrubber
from capdrill.runner.track.batch import Batch
from capdrill.runner.track.choice import Release
from capdrill.runner.track.followed import Followed
from capdrill.runner.track.plan import Request
from capdrill.targets.catalog import find_setup

# A batch has this many versions at most, since all of them must be in the cache at once.
MOST_VERSIONS = 4
# Above this size of the cache, `track` removes what it has installed itself.
USUAL_CACHE_BYTES = 10 * 10**9


@dataclass(frozen=True)
class _Lack:
    followed: Followed
    release: Release
    tasks: Sequence[Task]

    @property
    def as_of(self) -> str | None:
        own_day = self.followed.days.get(self.release.version)
        return AS_RELEASED if self.release.as_of == own_day else self.release.as_of or None

    def skip(self, why: str, drills: Sequence[str]) -> None:
        self.followed.skipped |= {(self.release, drill): why for drill in drills}


class Tracker:
    def __init__(self, request: Request, hosts: Hosts, workers: int) -> None:
        self._request, self._hosts = request, hosts
        self._options = replace(request.options, isolation=hosts.isolation)
        self._workers = workers
        self._own_installs: set[Path] = set()
        self.removed: list[inventory.Entry] = []

    def bring_up_to_date(self, followed: Sequence[Followed]) -> None:
        while lacks := list(self._lacks(followed)):
            # One job installs all its versions in one way.
            options = replace(self._options, as_of=lacks[0].as_of)
            lacks = [lack for lack in lacks if lack.as_of == options.as_of]
            held: list[Path] = []
            try:
                if self._request.remote:
                    batch = lacks[: max(MOST_VERSIONS, len(self._request.remote))]
                else:
                    batch = list(self._installed(lacks[:MOST_VERSIONS], options, held))
                self._drill(batch, options)
            finally:
                for folder in held:
                    pruning.release(folder)
        if not self._request.remote:
            self._prune()

    def _prune(self, keep: Sequence[Path] = ()) -> bool:
        """Makes room in the cache, and returns whether it is now under its size."""
        size, only = self._request.cache_bytes, None
        if size is None:
            size, only = USUAL_CACHE_BYTES, self._own_installs
        pruned = pruning.prune(size, keep, only)
        self.removed += pruned.removed
        return pruned.size <= size

    def _lacks(self, targets: Sequence[Followed]) -> Iterator[_Lack]:
        store, asked = open_store(self._request.store), self._request
        for followed in targets:
            with as_input_error():
                runs = store.runs(followed.setup.target.id.lower())
            whole = followed.timeline(runs, self._hosts.machine)
            lacking = followed.lacking(whole, self._options, every=asked.every, retry=asked.retry)
            yield from (_Lack(followed, release, tasks) for release, tasks in lacking.items())

    def _installed(
        self, lacks: Sequence[_Lack], options: Options, held: list[Path]
    ) -> Iterator[_Lack]:
        """As many as the cache has room for, and one in any case."""
        isolation = options.isolated()
        locate(find_setup(options.swap_with), isolation)
        for lack in lacks:
            cached = {entry.path for entry in inventory.built(inventory.Kind.AGENT)}
            try:
                found = locate(lack.followed.at(lack.release), isolation, as_of=options.as_of)
            except Inconclusive as error:
                why = Scrubber(lack.followed.setup.argument).text(str(error))
                print(printable(why), file=sys.stderr)
                lack.skip(why, [task.drill for task in lack.followed.tasks])
                continue
            held += filter(None, [found.installed.folder])
            self._own_installs |= {*held} - cached
            yield lack
            if not self._prune(held):
                return

    def _drill(self, lacks: Sequence[_Lack], options: Options) -> None:
        if not (tasks := [task for lack in lacks for task in lack.tasks]):
            return
        request = self._request
        failures = Batch(request.store, Job(options, tasks), self._workers, request.remote).run()
        for lack in lacks:
            followed = lack.followed
            for task in lack.tasks:
                if why := failures.get((task.target, task.drill)):
                    label = followed.at(lack.release).label
                    print(printable(f"{label} {task.drill}: {why}"), file=sys.stderr)
                    lack.skip(why, [task.drill])
                    followed.failures[task.drill] += 1
                else:
                    followed.drilled[lack.release, task.drill] += 1
                    del followed.failures[task.drill]
