import subprocess
import sys

import pytest
import real_runs
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def capdrill():
    """Run the command line as a user does."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "capdrill", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture(scope="session")
def main_run(capdrill, testrun_uid):
    return real_runs.once(capdrill, "main", real_runs.MAIN, testrun_uid)


@pytest.fixture(scope="session")
def wide_run(capdrill, testrun_uid):
    return real_runs.once(capdrill, "wide", real_runs.WIDE, testrun_uid)
