import sys
from pathlib import Path

import pytest
from samples import saved, target

from capdrill.gateway.providers import PROVIDERS


@pytest.fixture(scope="session")
def matrix(tmp_path_factory):
    """A made-up matrix of the seven, in which only Codex takes images."""
    targets = [
        target(
            provider.target,
            surface="cli",
            cells={
                "resume": ["native"],
                "images": provider.name == "codex",
                "session_id_flag": "error",
            },
        )
        for provider in PROVIDERS
    ]
    return saved(tmp_path_factory.mktemp("matrix"), *targets)


@pytest.fixture(scope="session")
def reference(matrix):
    """The command that starts the reference gateway, with these defects."""

    def command(*defects):
        script = Path(__file__).with_name("reference_gateway.py")
        return [sys.executable, str(script), str(matrix), *(f"--defect={name}" for name in defects)]

    return command
