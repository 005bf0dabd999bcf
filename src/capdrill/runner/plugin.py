"""The pytest plugin. It gives each drill its rig, in isolation, under any pytest.

pytest loads it wherever capdrill is installed, so it imports the rest only once it meets a drill.
An overclaim fails its test. An unknown is an error, and so is a drill that did not run.
"""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from capdrill.drill import Rig
    from capdrill.runner.pytest_session import DrillSession

_SESSION = pytest.StashKey["DrillSession"]()
_OPTIONS = {
    "target": "A target to drill. May be repeated.",
    "claims": "A file or folder of claims to judge. May be repeated.",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("capdrill")
    for name, help in _OPTIONS.items():
        group.addoption(f"--capdrill-{name}", action="append", help=f"Or --{name}. {help}")
    levels = ("namespace", "container", "process")
    group.addoption("--capdrill-isolation", choices=levels, help="As for `capdrill run`.")
    group.addoption("--capdrill-job", help="The whole job as JSON, as `capdrill run` passes it.")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    """The short names are taken only where they are used, and the project has none of its own."""
    yield
    unknown = {word.partition("=")[0] for word in parser.parse_known_and_unknown_args(args)[1]}
    for name in (name for name in _OPTIONS if f"--{name}" in unknown):
        parser.getgroup("capdrill").addoption(f"--{name}", action="append", dest=f"capdrill_{name}")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("capdrill_job"):
        _session(config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if hasattr(metafunc.function, "capdrill_drill"):
        _session(metafunc.config).parametrize(metafunc)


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
        from capdrill.runner.pytest_session import DrillSession

        config.stash[_SESSION] = DrillSession(config)
        config.pluginmanager.register(config.stash[_SESSION])
    return config.stash[_SESSION]
