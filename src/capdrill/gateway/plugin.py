"""The pytest plugin: a test for each case. A violation fails it, and so does an unknown.

The report is built from the findings, never from whether a test passed.
"""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pytest

from capdrill.core.errors import Inconclusive, InputError
from capdrill.gateway.bench import Bench, Options
from capdrill.gateway.cases import Case, check_name
from capdrill.gateway.findings import CheckVerdict, Finding
from capdrill.gateway.launch import find_launch


@dataclass(frozen=True)
class Run:
    bench: Bench
    # Told the name of the check, and what one of its cases found.
    on_findings: Callable[[str, list[Finding]], None] = lambda *_: None


RUN = pytest.StashKey[Run]()


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, **node: Any) -> None:
        super().__init__(**node)
        self.case = case

    def runtest(self) -> None:
        run = _run(self.config)
        if not self.case.applies(run.bench.options):
            pytest.skip("it needs an option of `capdrill gateway`")
        findings = self.case.findings(run.bench)
        run.on_findings(check_name(self.path), findings)
        lines = [
            f"{each.verdict}: {each.provider}, {each.mode}: {each.reason}"
            for each in findings
            if each.verdict is not CheckVerdict.HOLDS
        ]
        if lines:
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("capdrill").addoption(
        "--gateway", metavar="COMMAND", help="The gateway for conformance/gateway/ to check."
    )


def pytest_pycollect_makeitem(
    collector: pytest.Collector, name: str, obj: object
) -> CaseItem | None:
    return CaseItem.from_parent(collector, name=name, case=obj) if isinstance(obj, Case) else None


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Cases that configure the gateway alike run together, which spares restarts."""
    cases = [item for item in items if isinstance(item, CaseItem)]
    others = [item for item in items if not isinstance(item, CaseItem)]
    items[:] = [*others, *sorted(cases, key=lambda item: item.case.place)]


def _run(config: pytest.Config) -> Run:
    """`capdrill gateway` brings its own bench. Under bare pytest the first case sets one up."""
    if RUN not in config.stash:
        if not (command := config.getoption("gateway", None)):
            pytest.skip("name a gateway with --gateway COMMAND")
        try:
            bench = Bench(Options(find_launch(shlex.split(command))))
        except (InputError, Inconclusive) as error:
            pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
        config.add_cleanup(bench.__exit__)
        config.stash[RUN] = Run(bench)
    return config.stash[RUN]
