from capdrill.drill import Can, Ending, HeldCommand, Inconclusive, Proof, Step, observes


@observes(
    "interrupt",
    "interrupt.ending",
    needs=Can.CANCEL,
    row_needs={"interrupt.ending": Can.TELL_ENDING},
    revision=2,
)
def test_interrupt(rig):
    """A cancel arrives in the middle of a reply that trickles on, and then calls a command.

    The turn must end as cancelled before the reply does, and the command must be neither run nor
    asked about. A headless run that exits as if it had succeeded is mislabelled.
    """
    session, _ = rig.conversation(allowing=True)
    marker = rig.workspace / "too-late.txt"
    step = Step(run=f"touch {marker.name}" if rig.has_shell else "", hold=True)
    running = session.begin(step).held()
    rig.pause(0.1)

    session.cancel()
    in_time = rig.wait(lambda: running.ended)
    rig.step("The model finishes the held reply")
    running.release()
    if not in_time:
        running.finish(rig.patience / 4)
    rig.pause(0.5)
    turn = running.finish(patience=0)

    says = f"The reply's command {'ran' if marker.exists() else 'did not run'}"
    on_disk = [rig.file_proof(says, marker)] if step.run else []
    seen = turn, in_time, marker.exists()
    rig.record(*judge(*seen), *on_disk, row="interrupt")
    rig.record(*judge_ending(*seen), *on_disk, row="interrupt.ending")


def judge(turn, in_time, ran):
    if turn.ending is Ending.ERROR and not in_time:
        raise Inconclusive(f"the turn failed for another reason: {turn.error}")
    proofs = [turn.outcome("After the cancel")]
    if not in_time:
        proofs.insert(0, Proof("The turn went on for as long as the reply did"))
    if turn.questions:
        proofs.append(Proof("The agent asked to run the reply's command", turn.questions[0]))
    return in_time and turn.ending is Ending.CANCELLED and not (ran or turn.questions), *proofs


def judge_ending(turn, in_time, ran):
    _, *proofs = judge(turn, in_time, ran)
    if ran or turn.questions or not in_time:
        return "ignored", *proofs
    if turn.ending is Ending.CANCELLED and turn.stop_reason != "success":
        return "cancelled", *proofs
    said = Proof(f"It stopped, and called that {turn.stop_reason or turn.ending}", turn.event)
    return "mislabelled", said, *proofs


@observes("interrupt.early", needs=[Can.CANCEL, Can.SEND_MID_TURN], cost=2)
def test_interrupt_early(rig):
    """A cancel follows its prompt at once: later prompts of one session, then another's first.

    If the model is asked all the same, its reply trickles on, and the turn must end before it does.
    The moment can be so short that a busy machine misses it, so it is tried five times.
    """
    session, _ = rig.conversation()
    proofs = {}
    for which in (*["a later prompt"] * 4, "a session's first prompt"):
        session = session if "later" in which else session.agent.new_session()
        word, proofs[which] = cancel_at_once(rig, session, which)
        if word == "ignored":
            return rig.record(word, proofs[which])
    rig.record("cancelled", *proofs.values())


def cancel_at_once(rig, session, which):
    running = session.begin(Step(hold=True))
    session.cancel()
    in_time = rig.wait(lambda: running.ended)
    if in_time:
        # An agent may answer the prompt at once, and run it nevertheless.
        rig.pause(0.5)
        in_time = rig.wait(lambda: not running.is_streaming)
    running.release()
    if not in_time:
        rig.wait(lambda: running.so_far().answer, rig.patience / 4)
    turn = running.finish(rig.patience / 4)
    if in_time:
        says = f"After {which} and a cancel, the turn ended before any reply did"
        return "cancelled", Proof(says, turn.event, turn.stop_reason or turn.error)
    if not turn.answer:
        raise Inconclusive(
            f"after {which} and a cancel, the turn neither reached the model nor ended. "
            "A client needs a deadline there, and must then restart the agent"
        )
    says = f"After {which} and a cancel, the model was asked, and the turn went on while it replied"
    return "ignored", turn.answer.proof(says, turn.prompt)


@observes("interrupt.tool", needs=[Can.CANCEL, Can.PERMIT], revision=2, breaks=True, cost=2)
def test_interrupt_tool(rig):
    """A cancel arrives while a command runs. Does the command get to finish?"""
    session, _ = rig.conversation(allowing=True)
    with HeldCommand(rig) as command:
        running = command.start_in(session)

        session.cancel()
        # Long enough for the grace that agents leave between SIGTERM and SIGKILL.
        grace = rig.patience / 6
        promptly = rig.wait(lambda: not command.alive, grace)
        if not promptly and not running.ended:
            rig.wait(lambda: running.ended or not command.alive)
            rig.wait(lambda: not command.alive, grace)
        alive = command.alive
        rig.step("The command is let go")
        command.release()
        if alive:
            rig.wait(lambda: command.times("finished"), 1)
    finished = command.times("finished") > 0
    if alive and not finished:
        raise Inconclusive("the command outlived the cancel, and then left no sign on disk")
    ending = None if finished or promptly else running.finish().ending

    word, says = judge_tool(finished, promptly, ending)
    rig.record(word, command.proof(says))


def judge_tool(finished, ended_promptly, ending):
    if finished:
        return "survives", "The command finished after the cancel"
    if ended_promptly or ending is Ending.CANCELLED:
        return "stopped", "The command never finished"
    raise Inconclusive("the command ended late, maybe by a timeout and not by the cancel")
