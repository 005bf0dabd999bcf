from capdrill.drill import (
    Can,
    Ending,
    Inconclusive,
    NotApplicable,
    Proof,
    Step,
    observes,
    once_more,
)


@observes(
    "resume.latest",
    "resume.latest_no_match",
    needs=Can.RESUME_LATEST,
    revision=2,
    cost=5,
    repeats_errors=True,
)
def test_latest(rig):
    """Conversations are held in two directories, the newest in the other one.

    Which is "the latest", from the first directory and from a third that has none?
    """
    agent = rig.start()
    other, empty = rig.repository("other"), rig.repository("empty")
    older = agent.new_session().ask()
    # Some agents order their sessions by whole seconds.
    rig.pause(1)
    here = agent.new_session().ask()
    rig.pause(1)
    there = agent.new_session(other).ask()

    with rig.observing("resume.latest"):
        turn = agent.latest(rig.workspace).ask()
        rig.record(*judge_latest(turn, older, here, there))

    def from_empty():
        turn = agent.latest(empty).attempt()
        return judge_no_match(turn, (there, here, older), agent.diagnosis(turn))

    with rig.observing("resume.latest_no_match"):
        word, proof = from_empty()
        if word != "error":
            return rig.record(word, proof)
        agent.latest(rig.workspace).ask()  # the control: the same flag works where there is one
        rig.record(*once_more(from_empty, word, proof))


def judge_latest(turn, older, here, there):
    if turn.remembers(here):
        return "cwd", turn.proof("Latest", here.reply, "this directory's last reply")
    if turn.remembers(there):
        return "global", turn.proof("Latest", there.reply, "another directory's reply")
    found = "an older conversation" if turn.knows_of(older) else "no conversation"
    raise Inconclusive(f"asked for the latest, the model was sent {found}")


def judge_no_match(turn, elsewhere, diagnosis):
    context = "In a directory with no conversation"
    if foreign := next(filter(turn.knows_of, elsewhere), None):
        return "other_directory", turn.proof(context, foreign.prompt, "another's prompt")
    if turn.worked:
        return "silent_fresh", turn.proof(context, elsewhere[0].prompt, "any history")
    if turn.ending is Ending.ERROR:
        return "error", turn.outcome(context)
    raise Inconclusive(diagnosis)


@observes("resume.cwd", needs=Can.RESUME_ELSEWHERE, revision=1, cost=2)
def test_resume_cwd(rig):
    """A session is resumed from another directory, and reads a file that both directories have."""
    session, first = rig.past()
    folders = {"session": rig.workspace, "caller": rig.repository("other")}
    canaries = {whose: rig.nonce() for whose in folders}
    for whose, folder in folders.items():
        rig.write(folder / "where.txt", canaries[whose])
    elsewhere = rig.start().allowing().reopen(session.id, cwd=folders["caller"])
    turn = elsewhere.attempt(Step(run="cat where.txt"))

    if found := judge_cwd(turn, first, canaries):
        return rig.record(*found)
    elsewhere.stop()
    rig.restore(session, first)
    raise NotApplicable("a session comes back only in its own directory")


def judge_cwd(turn, first, canaries):
    """None if the session did not come back. The request tells, even if the CLI then hangs."""
    sent, result = (turn.calls and turn.result_of(turn.calls[0])) or (None, None)
    for whose, canary in canaries.items():
        if result and canary in result.text and sent.request.has(first.reply):
            says = f"The command read the file in the {whose}'s directory"
            return whose, Proof(says, sent.event, canary)
    if turn.ending is Ending.SILENT:
        raise Inconclusive("resumed from another directory, it hung")
    if not turn.remembers(first):
        return None
    raise Inconclusive(f"the command did not run: {result.text if result else 'no result'}")
