import subprocess

import command_line
import pytest
import real_runs
from filelock import FileLock
from hypothesis import settings
from unit_guard import pytest_runtest_protocol

__all__ = ["pytest_runtest_protocol"]

TYPESCRIPT = "7.1.2"
STRICT = [
    *("--strict", "--noUncheckedIndexedAccess", "--exactOptionalPropertyTypes"),
    *("--noUnusedLocals", "--noUnusedParameters", "--noPropertyAccessFromIndexSignature"),
    *("--erasableSyntaxOnly", "--target", "es2020", "--module", "nodenext"),
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("thorough"):
            item.add_marker(pytest.mark.wide)
        # The first test to need a run of real agents waits for all of it.
        if item.get_closest_marker("real") or item.get_closest_marker("wide"):
            item.add_marker(pytest.mark.timeout(7200))


@pytest.fixture(scope="session")
def capdrill():
    return command_line.capdrill


@pytest.fixture(scope="session")
def main_run(capdrill, testrun_uid):
    return real_runs.once(capdrill, "main", real_runs.MAIN, testrun_uid)


@pytest.fixture(scope="session")
def wide_run(capdrill, testrun_uid):
    return real_runs.once(capdrill, "wide", real_runs.WIDE, testrun_uid)


@pytest.fixture(scope="session")
def tsc(pytestconfig):
    prefix = pytestconfig.cache.mkdir(f"typescript-{TYPESCRIPT}")
    with FileLock(prefix / "lock"):
        if not (prefix / "installed").exists():
            install = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run([*install, "--prefix", prefix, f"typescript@{TYPESCRIPT}"], check=True)
            (prefix / "installed").touch()
    return prefix / "node_modules/.bin/tsc"


@pytest.fixture(scope="session")
def run_typescript(tsc):
    """Compile a file with the real tsc, run it with node, and return what it printed."""

    def run(source):
        (source.parent / "package.json").write_text('{"type": "module"}')
        subprocess.run([tsc, *STRICT, source.name], cwd=source.parent, check=True)
        return subprocess.check_output(["node", source.with_suffix(".js")], encoding="utf-8")

    return run
