"""Ending one process of a sandbox by its id, as a restart of the agent alone does."""

import pytest
from drilling import descendants, is_alive, started, wait_for

from capdrill.sandbox.isolation import Level, choose
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.process import Command, Process
from capdrill.sandbox.sandbox import Sandbox

pytestmark = pytest.mark.sandbox


def test_only_the_named_process_of_the_sandbox_ends_with_its_descendants():
    """Without isolation an id means the same outside, where it must end nothing."""
    with Sandbox(choose(Level.PROCESS)) as sandbox, started(["sleep", 600]) as outsider:
        env, journal = sandbox.environment(sandbox.root), Journal(sandbox.is_busy)
        command = Command("agent", ["sh", "-c", "sleep 600 & wait"], env, str(sandbox.root))
        doomed, spared = (Process(sandbox, journal, command, print) for _ in range(2))
        [child] = wait_for(lambda: descendants(doomed.pid))

        sandbox.kill([doomed.pid, outsider.pid])

        wait_for(lambda: doomed.ended and not is_alive(child))
        assert is_alive(spared.pid)
        assert is_alive(outsider.pid)
