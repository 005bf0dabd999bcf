"""A complaint about a read-only disk counts against the setup only where it can be the cause."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.drill.controls import require_resume
from capdrill.drill.findings import NeverResumes
from capdrill.sandbox.journal import Journal


def forgetful_rig():
    rig = MagicMock(world=SimpleNamespace(journal=Journal(), model=SimpleNamespace(unserved=[])))
    rig.start().reopen().attempt().remembers.return_value = False
    return rig


def complain(rig):
    rig.world.journal.add(Kind.FROM_AGENT, message="touch: Read-only file system")


def test_a_command_that_a_mode_blocked_earlier_is_no_fault_of_the_storage():
    complain(rig := forgetful_rig())
    with pytest.raises(NeverResumes):
        require_resume(rig)


def test_a_complaint_during_the_control_leaves_it_unknown():
    rig = forgetful_rig()
    rig.pause.side_effect = lambda _: complain(rig)
    with pytest.raises(Inconclusive, match="where the sandbox is read-only"):
        require_resume(rig)
