"""The pytest plugin: its options, and the fixture `rig`.

pytest loads it wherever capdrill is installed, so it imports a `session` only for a drill.
"""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from capdrill.drill import Rig
    from capdrill.runner.session import DrillSession

_SESSION = pytest.StashKey["DrillSession"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("capdrill")
    group.addoption("--capdrill-target", action="append", help="A target. May be repeated.")
    group.addoption("--capdrill-claims", action="append", help="Claims to judge. May be repeated.")
    levels = ("namespace", "container", "process")
    group.addoption("--capdrill-isolation", choices=levels, help="As for `capdrill run`.")
    group.addoption("--capdrill-job", help="The whole job as JSON, as `capdrill run` passes it.")


def pytest_configure(config: pytest.Config) -> None:
    is_controller = config.getoption("dist", "no") != "no"
    if config.getoption("capdrill_job") and not is_controller:
        _session(config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if drill := getattr(metafunc.function, "capdrill_drill", None):
        _session(metafunc.config).parametrize(metafunc, drill)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    is_skipped_file = report.skipped and isinstance(collector, pytest.Module)
    if is_skipped_file and b"@observes(" in collector.path.read_bytes():
        report.outcome, report.longrepr = "failed", f"drills cannot be skipped: {report.longrepr}"
    return report


@pytest.fixture
def rig(request: pytest.FixtureRequest) -> Iterator["Rig"]:
    """All that a drill is given."""
    if not hasattr(request.function, "capdrill_drill"):
        pytest.fail("only a test that is marked with @observes gets the rig", pytrace=False)
    yield from _session(request.config).rig(request)


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter") -> None:
    """A drill passes whatever value it finds, so the values are shown."""
    reports = (report for reports in terminalreporter.stats.values() for report in reports)
    lines = {line for report in reports for line in getattr(report, "capdrill_values", ())}
    if lines:
        terminalreporter.section("capdrill")
        terminalreporter.line("\n".join(sorted(lines)))


def _session(config: pytest.Config) -> "DrillSession":
    if _SESSION not in config.stash:
        if config.getoption("capdrill_job"):
            from capdrill.runner.session import WorkerSession

            config.stash[_SESSION] = WorkerSession(config)
        else:
            from capdrill.runner.users_pytest import UsersSession

            config.stash[_SESSION] = UsersSession(config)
        config.pluginmanager.register(config.stash[_SESSION])
    return config.stash[_SESSION]
