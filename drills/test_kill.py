"""Through a gateway, each story is told twice: everything is killed, and then the agent alone."""

from capdrill.drill import Can, Ending, HeldCommand, Inconclusive, Proof, Question, Step, observes


@observes("restore.last_turn", needs=[Can.RESUME, Can.TELL_ENDING], revision=1, breaks=True, cost=3)
def test_last_turn_after_kill(rig):
    """SIGKILL comes the moment that a turn ends. Is its reply still there?

    Only this drill races the agent's write. The others wait until the turn is on disk.
    """
    client = rig.client()
    rig.record_worst(client, lambda: last_turn_after_kill(rig, client))


def last_turn_after_kill(rig, client):
    session, _ = client.conversation()
    session.agent.wait_until_stored()
    running = session.begin()
    rig.wait(lambda: running.ended)
    client.crash()
    turn = running.finish()
    if not turn.worked:
        raise Inconclusive(session.agent.diagnosis(turn))
    reopened, after = client.go_on(session)

    proof = after.proof("After SIGKILL", turn.reply, "the last reply")
    if after.remembers(turn):
        return "kept", proof, rig.require_own(reopened, turn.reply)
    client.require_resume()
    return "lost", proof


@observes("restore.effects", needs=[Can.RESUME, Can.PERMIT], revision=2, breaks=True, cost=3)
def test_effects_after_kill(rig):
    """The agent is killed inside a command that counts its starts on disk.

    The session is broken if it sends the call without a result, or takes no further turn.
    """
    client = rig.client()
    rig.record_worst(client, lambda: effects_after_kill(rig, client))


def effects_after_kill(rig, client):
    session, earlier = client.conversation(allowing=True)
    with HeldCommand(rig) as command:
        running = command.start_in(session)
        client.crash(running)
        command.release()
    cut_off = running.so_far()
    _, after = client.go_on(session)
    rig.pause()
    starts = command.times("started")
    on_disk = command.proof(f"The command started {'again' if starts > 1 else 'once'}")
    if starts < 2 and not after.remembers(earlier):
        client.require_resume()
    return judge_effects(earlier, cut_off, after, starts, on_disk)


def judge_effects(earlier, cut_off, after, starts, on_disk):
    if starts > 1:
        return "rerun", on_disk
    if broken := fault_after(earlier, cut_off, after):
        return "broken", broken
    return "not_rerun", on_disk, after.outcome("Next")


def fault_after(earlier, cut_off, after):
    """The proof that a call which was cut off has spoilt the session, if it has."""
    if not after.remembers(earlier):
        return after.proof("After the kill", earlier.reply, "its history")
    if after.leaves_open(cut_off):
        says = "The model was sent the call without a result, which real providers refuse"
        return Proof(says, after.answer.event, cut_off.calls[-1].call.id)


@observes("restore.approval", needs=[Can.RESUME, Can.ANSWER], breaks=True, cost=3)
def test_approval_after_kill(rig):
    """The agent is killed while it waits for the client's answer. Nobody ever allows the call."""
    client = rig.client()
    question = Question.find(rig, client.agent)
    rig.record_worst(client, lambda: approval_after_kill(rig, client, question))


def approval_after_kill(rig, client, question):
    agent = client.agent
    session = question.session_of(agent)
    earlier = session.ask()
    agent.wait_until_stored()
    running = question.left_open(session)
    cut_off = running.so_far()
    client.crash(running)
    _, after = client.go_on(session)
    rig.pause()

    asked = Proof("The question was open at the kill", cut_off.questions[0])
    if effect := question.effect():
        return "ran", asked, effect.about("After the resume")
    if not after.remembers(earlier):
        client.require_resume()
    untouched = rig.file_proof("The command has not run", question.file)
    broken = fault_after(earlier, cut_off, after)
    return "broken" if broken else "not_run", asked, broken or untouched


@observes("restore.input", needs=Can.RESUME, revision=1, breaks=True, cost=3)
def test_input_across_breaks(rig):
    """A prompt has reached the model when its reply is cut off: by the network, then by SIGKILL.

    The worse result counts, but input that is dropped after a reported failure is not lost.
    """
    client = rig.client()
    rig.record_worst(client, lambda: input_across_breaks(rig, client))


def input_across_breaks(rig, client):
    session, control = client.conversation()

    rig.step("The model's stream is cut in the middle of a reply")
    cut = session.attempt(Step(cut=True))
    if cut.ending is Ending.SILENT:
        raise Inconclusive("after its stream was cut, the turn never ended")
    after_cut = session.ask()
    session.agent.wait_until_stored()

    rig.step("The agent is killed in the middle of a reply")
    killed = session.begin(Step(hold=True)).held()
    rig.pause(1)
    client.crash(killed)
    was_told = client.agent_alone and killed.so_far().ending is Ending.ERROR
    _, after_kill = client.go_on(session)
    if not after_kill.remembers(control):
        client.require_resume()
    elif was_told and not after_kill.model_saw(killed.prompt):
        return "once", killed.so_far().outcome("The input was dropped, but the client was told")
    return judge_input(control, cut, after_cut, killed.prompt, after_kill)


def judge_input(control, cut, after_cut, killed_prompt, after_kill):
    breaks = {"SIGKILL": (after_kill, killed_prompt)}
    # A client that was told of a failure knows to send its input again.
    if cut.ending is Ending.COMPLETED or after_cut.model_saw(cut.prompt):
        breaks["the cut"] = (after_cut, cut.prompt)
    counts, proofs = [], []
    for name, (turn, prompt) in breaks.items():
        counts.append(times := turn.request.count(prompt) or turn.model_saw(prompt))
        what = f"the input {times} times" if times > 1 else "the input"
        proofs.append(turn.proof(f"After {name}", prompt, what))
    # Some agents quote every prompt twice.
    if max(counts) > max(after_cut.request.count(control.prompt), 1):
        return "doubled", *proofs
    return "once" if all(counts) else "lost", *proofs
