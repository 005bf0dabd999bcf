"""Drills under the user's own pytest, where options name the targets and no matrix is written.

An overclaim fails its test. An unknown is an error, and so is a drill that did not run.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pytest

from capdrill.claims.claim import ClaimSheet
from capdrill.claims.files import read_claims
from capdrill.claims.names import Naming
from capdrill.core.untrusted import one_line, printable
from capdrill.drill.declaration import Drill
from capdrill.drill.suite import Suite
from capdrill.runner.job import DEFAULT_TARGETS, Job, RunOptions, Task, tasks_for
from capdrill.runner.outcome import TaskOutcome
from capdrill.runner.plan import naming_for
from capdrill.runner.results import assemble
from capdrill.runner.session import ATTEMPTS, DrillSession, as_usage_error, drill_in, task_in
from capdrill.targets.catalog import find_setup
from capdrill.truth.records import Verdict
from capdrill.truth.rows import describe

VALUES = pytest.StashKey[list[str]]()


class UsersSession(DrillSession):
    def __init__(self, config: pytest.Config) -> None:
        options = RunOptions(isolation=config.getoption("capdrill_isolation"))
        super().__init__(Job(options, tasks=()))
        self._sheets: list[ClaimSheet] = []
        targets = config.getoption("capdrill_target") or DEFAULT_TARGETS
        with as_usage_error():
            self._setups = list(map(find_setup, dict.fromkeys(targets)))
            options.isolated()  # one error, and not one for each drill

    def parametrize(self, metafunc: pytest.Metafunc, drill: Drill) -> None:
        """Without a task, pytest would skip it. It gets the reasons instead, and fails on those."""
        options, suite = self.job.options, Suite((drill,))
        tasks = [task for setup in self._setups for task in tasks_for(setup, options, suite)]
        obstacles = [
            f"{setup.label} cannot have the row {row}: {why}"
            for setup in self._setups
            for row in drill.rows
            if (why := drill.obstacle(row, options.features_of(setup), options.live))
        ]
        if tasks or drill.built_in:
            for obstacle in obstacles:
                warnings.warn(pytest.PytestWarning(printable(obstacle)), stacklevel=1)
        given: Sequence[Task | str] = tasks or ["\n".join(obstacles)]
        names = [task.target for task in tasks] or ["no target"]
        metafunc.parametrize("rig", given, ids=names, indirect=True)

    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        drills = {item: drill for item in items if (drill := drill_in(item))}
        # The built-in suite has drills for every surface, so some never apply.
        idle = [item for item, drill in drills.items() if drill.built_in and not task_in(item)]
        config.hook.pytest_deselected(items=idle)
        items[:] = [item for item in items if item not in idle]
        naming = naming_for(self._setups, Naming(rows=Suite(tuple(drills.values())).rows))
        with as_usage_error():
            self._sheets = read_claims(map(Path, config.getoption("capdrill_claims") or ()), naming)

    def conclude(
        self, item: pytest.Function, outcome: TaskOutcome, fault: BaseException | None
    ) -> None:
        if item.config.getoption("allure_report_dir", None):
            from capdrill.runner.allure_steps import tell_allure  # slow to import

            tell_allure(outcome.evidence, outcome.files)
        if fault:
            raise fault
        attempts = item.stash[ATTEMPTS]
        options = replace(self.job.options, isolation=attempts.rig.world.sandbox.isolation.level)
        suite = Suite((attempts.drill,))
        entry = assemble(attempts.rig.setup, [outcome], outcome.facts, options, self._sheets, suite)
        found = {row: describe(cell.value) for row, cell in entry.cells.items()}
        found |= {row: f"does not apply: {why}" for row, why in entry.not_applicable.items()}
        item.stash[VALUES] = [one_line(f"{entry.label} {row}: {it}") for row, it in found.items()]
        broken = [
            f"{row} is overclaimed: {claim.source} says {claim.value}. {claim.note}"
            for row, cell in entry.cells.items()
            for claim in cell.claims
            if claim.verdict is Verdict.OVERCLAIMED
        ]
        if broken:
            pytest.fail("\n".join(broken), pytrace=False)

    def annotate(self, report: pytest.TestReport, item: pytest.Item, outcome: TaskOutcome) -> None:
        vars(report)["capdrill_values"] = item.stash.get(VALUES, [])
