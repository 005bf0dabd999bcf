"""Gets a run's targets ready on this machine, and knows what their drills depend on."""

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from capdrill.core.errors import Inconclusive, InputError
from capdrill.core.untrusted import printable
from capdrill.runner.admission import Admission
from capdrill.runner.installs import Installs
from capdrill.runner.job import Options, Task
from capdrill.runner.plan import Plan
from capdrill.runner.prepare import needs_install, subjects_of
from capdrill.runner.reuse import drill_digests, fingerprint, installs_digest, setup_digest
from capdrill.runner.scrubbing import Scrubber
from capdrill.targets.spec import InstalledTarget


class Readiness:
    def __init__(self, planned: Plan, options: Options, out: Path, scratch: Path) -> None:
        # Targets that cannot be drilled, and why.
        self.obstacles = dict(planned.obstacles)
        self.installing: set[str] = set()
        self.is_first_run = False
        self._setups, self._options, self._out = planned.setups, options, out
        self._admission = Admission(scratch)
        self._drills = drill_digests(options, out)
        # By target, once it is installed: its agents, and the digest of its setup.
        self._ready: dict[str, tuple[list[InstalledTarget], str | None]] = {}
        # The digest of each one's installs, which are read only once it is needed.
        self._contents: dict[str, str] = {}

    def install(self, targets: Iterable[str], installs: Installs) -> None:
        """Returns when the first is there. Workers install nothing, so each happens once."""
        for target in dict.fromkeys(targets):
            if needs_install(self._setups[target], self._options):
                self._admission.close(target)
                self.installing.add(target)
                self.is_first_run = True
                installs.start(target, self._settle)
            else:
                self._settle(target)
        if self.installing and not self._ready:
            import_module("capdrill.runner.pytest_session")  # slow, and there is time now
            installs.wait_for_one()

    def fingerprint(self, task: Task) -> str | None:
        subjects, setup = self._ready.get(task.target, ([], None))
        if not setup:
            return None
        if task.target not in self._contents:
            self._contents[task.target] = installs_digest(subjects)
        return fingerprint(task, setup + self._contents[task.target], self._drills[task.drill])

    def _settle(self, target: str, obstacle: str = "") -> None:
        """Workers may be waiting for this target, and this may be another thread."""
        options = self._options
        try:
            if not obstacle:
                subjects = subjects_of(self._setups[target], options)
                digest = setup_digest(subjects, options, options.isolated(), self._out)
                self._ready[target] = subjects, digest
        except (Inconclusive, InputError) as error:
            obstacle = str(error)
        finally:
            if obstacle:
                obstacle = Scrubber(target, options.swap_with).text(obstacle)
                self.obstacles[target] = obstacle
            self.installing.discard(target)
            self._admission.open(target, obstacle)
        if obstacle:
            print(printable(obstacle), file=sys.stderr)
