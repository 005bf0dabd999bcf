"""A real agent behind the tap. Both, and the check, run inside a drill's sandbox."""

import json
import shlex
import sys
from dataclasses import replace

import pytest
from restore.story import restore_packet

from capdrill.drill.environment import DrillEnvironment
from capdrill.drill.held_command import HeldCommand
from capdrill.drill.rig import Rig
from capdrill.install.agents import install_agent
from capdrill.model.script import Step
from capdrill.sandbox.isolation import INSIDE, Level, choose
from capdrill.targets.catalog import find_setup
from capdrill.targets.spec import InstalledTarget

pytestmark = pytest.mark.wide

CAPDRILL = (sys.executable, "-m", "capdrill")
LOG = f"{INSIDE}/home/agent.jsonl"


# Target -> a mode in which it writes, that mode in a packet, and whether a resume keeps it.
MODES = {
    "claude-code/acp": ("acceptEdits", "acceptEdits", True),
    "claude-code/acp2": ("acceptEdits", "acceptEdits", True),
    "claude-code/stream-json": ("acceptEdits", "acceptEdits", False),
    "codex/app-server": ("danger-full-access", "dangerFullAccess, never", True),
}


@pytest.fixture(
    params=[pytest.param(it, marks=[pytest.mark.thorough] if "acp2" in it else []) for it in MODES]
)
def target(request):
    return request.param


@pytest.fixture
def rig(target):
    setup, isolation = find_setup(target), choose(Level.NAMESPACE)
    surface = setup.target.surfaces[setup.surface]
    command = (*CAPDRILL, "record", "--to", LOG, "--", *surface.launch.command)
    tapped = replace(surface, launch=replace(surface.launch, command=command))
    setup = replace(setup, target=replace(setup.target, surfaces={setup.surface: tapped}))
    subject = InstalledTarget(setup, install_agent(setup.install, isolation))
    with DrillEnvironment(
        isolation, subject.installed.mounts, patience=60, watches_breaks=True
    ) as world:
        yield Rig(world, {}, (), subject, subject, None)


def check(rig):
    output = rig.world.shell(f"{shlex.join([*CAPDRILL, 'restore-check', LOG, '--json'])}; echo $?")
    text, _, status = output.strip().rpartition("\n")
    return json.loads(text), int(status)


def test_a_clean_turn_resumes_until_there_is_a_new_commit(rig, target):
    mode, stated, is_kept = MODES[target]
    session = rig.start().allowing().new_session()
    session.set_mode(mode)
    session.ask(Step(run="touch made.txt"))
    session.stop()
    packet, status = check(rig)
    assert (packet["inspect"], packet["answer"], status) == ([], "resume", 0)
    assert packet["workspace"]["then"]["dirty"] == ["made.txt"]
    assert {call["status"] for call in packet["calls"]["near_the_break"]} == {"completed"}
    assert packet["runtime"]["mode"] == stated

    reopened = rig.start().reopen(session.id)
    if not is_kept:
        reopened.ask()
    reopened.stop()
    reset = f"The mode was {stated}, and is default since the session was reopened. Set it again."
    assert check(rig)[0]["inspect"] == ([] if is_kept else [reset])

    rig.world.shell("git commit -q --allow-empty -m Later")
    packet, status = check(rig)
    assert (packet["workspace"]["state"], packet["answer"], status) == ("changed", "review", 1)


def test_a_write_that_a_kill_cuts_off_is_unknown_even_after_a_reopening(rig):
    session = rig.start().allowing().new_session()
    with HeldCommand(rig) as command:
        command.start_in(session)
        session.kill()
        assert (command.times("started"), command.times("finished")) == (1, 0)
    at_the_break = check(rig)
    rig.start().reopen(session.id).ask()
    for packet, status in (at_the_break, check(rig)):
        call, *_ = (it for it in packet["calls"]["near_the_break"] if it["status"] != "failed")
        assert (call["status"], call["effect"], status) == ("UNKNOWN", "write", 1)
    # The drill's own history, which the tap has no part in, tells the same.
    calls = restore_packet(*rig.world.at_break).to_json()["calls"]["near_the_break"]
    assert calls[-1]["status"] == "UNKNOWN"
