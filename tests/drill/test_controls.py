"""A complaint about a read-only disk counts against the setup only where it can be the cause."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.drill.controls import Controls
from capdrill.drill.findings import NeverResumes
from capdrill.sandbox.journal import Journal


class Forgetful(Controls):
    """No session of its agent comes back."""

    def __init__(self):
        self.world = MagicMock(journal=Journal(), model=SimpleNamespace(unserved=[]))

    def start(self):
        agent = MagicMock()
        agent.reopen().attempt().remembers.return_value = False
        return agent


def complain(rig):
    rig.world.journal.add(Kind.FROM_AGENT, message="touch: Read-only file system")


def test_a_command_that_a_mode_blocked_earlier_is_no_fault_of_the_storage():
    complain(rig := Forgetful())
    with pytest.raises(NeverResumes):
        rig.require_resume()


def test_a_complaint_during_the_control_leaves_it_unknown():
    rig = Forgetful()
    rig.world.pause.side_effect = lambda _: complain(rig)
    with pytest.raises(Inconclusive, match="where the sandbox is read-only"):
        rig.require_resume()
