from capdrill.rig import Ending, Inconclusive, Proof, Step, observes
from capdrill.rig.held_command import HeldCommand


@observes("interrupt")
def test_interrupt(rig):
    """A cancel arrives in the middle of a reply that goes on to call a command."""
    session = rig.start().allowing().new_session()
    session.calibrate()
    marker = rig.workspace / "too-late.txt"
    step = Step(run=f"touch {marker.name}" if rig.world.script.has_shell else "", hold=True)
    running = session.begin(step).held()
    rig.settle(0.1)

    session.session.cancel()
    in_time = rig.world.wait(lambda: running.ended)
    rig.step("The model finishes the held reply")
    running.release()
    if not in_time:
        running.finish(rig.world.patience / 4)
    rig.settle(0.5)

    turn = running.finish(patience=0)
    if turn.ending is Ending.ERROR and not in_time:
        raise Inconclusive(f"the turn failed for another reason: {turn.error}")
    acted = marker.exists() or bool(turn.questions)
    proofs = [turn.outcome("After the cancel"), rig.file_proof("The reply's command", marker)]
    if not in_time:
        proofs.insert(0, Proof("The turn went on for as long as the reply was held"))
    if turn.questions:
        proofs.append(Proof("The agent asked to run the reply's command", turn.questions[0]))
    rig.record(in_time and turn.ending is Ending.CANCELLED and not acted, *proofs)


@observes("interrupt.tool", breaks=True, cost=2)
def test_interrupt_tool(rig):
    """A cancel arrives while a command runs. Does the command get to finish?"""
    session = rig.start().allowing().new_session()
    with HeldCommand(rig) as command:
        running = command.start_in(session)

        session.session.cancel()
        # Long enough for the grace that agents leave between SIGTERM and SIGKILL.
        grace = rig.world.patience / 6
        promptly = rig.world.wait(lambda: not command.alive, grace)
        if not promptly and not running.ended:
            rig.world.wait(lambda: running.ended or not command.alive)
            rig.world.wait(lambda: not command.alive, grace)
        alive = command.alive
        rig.step("The command is let go")
        command.release()
        if alive:
            rig.world.wait(lambda: command.times("finished"), 1)

        survived = command.times("finished") > 0
        if not (survived or promptly or running.finish().ending is Ending.CANCELLED):
            raise Inconclusive("the command ended late, maybe by a timeout and not by the cancel")
        says = "The command finished after the cancel" if survived else "The command never finished"
        rig.record("survives" if survived else "stopped", command.proof(says))
