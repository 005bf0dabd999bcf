from capdrill.core.turn import result_in
from capdrill.rig import Ending, Inconclusive, Proof, Step, observes
from capdrill.rig.held_command import HeldCommand


@observes("restore.last_turn", breaks=True, cost=2)
def test_last_turn_after_kill(rig):
    """A reply that the client has seen is still there after a crash."""
    session = rig.start().new_session()
    session.ask()
    session.agent.settle()
    running = session.begin()
    rig.world.wait(lambda: running.ended)
    session.kill()
    turn = running.finish()
    if not turn.worked:
        raise Inconclusive(session.agent.diagnosis(turn))

    after = rig.start().reopen(session.id).attempt()
    if not after.remembers(turn):
        rig.require_resume()
    proof = after.proof("After SIGKILL", turn.reply, "the last reply")
    rig.record("kept" if after.remembers(turn) else "lost", proof)


@observes("restore.effects", breaks=True, cost=3)
def test_effects_after_kill(rig):
    """The agent is killed inside a command that writes. Its effects on disk are counted."""
    session = rig.start().allowing().new_session()
    earlier = session.ask()
    with HeldCommand(rig) as command:
        running = command.start_in(session)
        session.kill()
        command.release()
    cut_off = running.so_far()

    after = rig.start().allowing().reopen(session.id).attempt()
    rig.settle()
    if command.times("started") > 1:
        return rig.record("rerun", command.proof("The command started again after the resume"))
    if not after.remembers(earlier):
        rig.require_resume()
        return rig.record("broken", after.proof("After the kill", earlier.reply, "its history"))
    (call,) = cut_off.calls
    made = (each for message in after.request.after(cut_off.prompt) for each in message.calls)
    if any(made) and not result_in(after.request, call, cut_off.prompt):
        says = "The model was sent the call without a result, which real providers refuse"
        return rig.record("broken", Proof(says, after.answer.event, call.call.id))
    rig.record("not_rerun", command.proof("The command started once"), after.outcome("Next"))


@observes("restore.input", breaks=True, cost=3)
def test_input_across_breaks(rig):
    """A prompt has reached the model when its reply is cut off: by the network, then by SIGKILL."""
    session = rig.start().new_session()
    control = session.ask()

    rig.step("The model's stream is cut in the middle of a reply")
    cut = session.attempt(Step(cut=True))
    if cut.ending is Ending.SILENT:
        raise Inconclusive("after its stream was cut, the turn never ended")
    after_cut = session.ask()
    session.agent.settle()

    rig.step("The agent is killed in the middle of a reply")
    killed = session.begin(Step(hold=True)).held()
    rig.settle(1)
    session.kill()
    after_kill = rig.start().reopen(session.id).attempt()
    if not after_kill.remembers(control):
        rig.require_resume()

    usual = max(after_cut.request.count(control.prompt), 1)
    seen = [(after_kill, killed.plan.prompt, "SIGKILL")]
    # A client that was told of a failure knows to send its input again.
    if cut.ending is Ending.COMPLETED or after_cut.model_saw(cut.prompt):
        seen.append((after_cut, cut.prompt, "the cut"))
    counts = [turn.request.count(prompt) or turn.model_saw(prompt) for turn, prompt, _ in seen]
    proofs = [
        turn.proof(f"After {name}", prompt, "the input" + (f" {n} times" if n > 1 else ""))
        for (turn, prompt, name), n in zip(seen, counts, strict=True)
    ]
    rig.record("doubled" if max(counts) > usual else "once" if min(counts) else "lost", *proofs)
