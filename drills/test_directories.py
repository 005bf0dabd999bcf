from capdrill.core.history import nonce
from capdrill.rig import Ending, Inconclusive, NotApplicable, Proof, Step, observes


@observes("resume.latest", "resume.latest_no_match", cost=5)
def test_latest(rig):
    """Conversations are held in two directories. Which is "the latest", from where?"""
    agent = rig.start()
    other, empty = rig.world.repository("other"), rig.world.repository("empty")
    older = agent.new_session().ask()
    # Some agents order their sessions by whole seconds.
    rig.settle(1)
    here = agent.new_session().ask()
    rig.settle(1)
    there = agent.new_session(other).ask()

    with rig.observing("resume.latest"):
        turn = agent.latest(rig.workspace).ask()
        if turn.remembers(here):
            rig.record("cwd", turn.proof("Latest", here.reply, "this directory's last reply"))
        elif turn.remembers(there):
            rig.record("global", turn.proof("Latest", there.reply, "another directory's reply"))
        else:
            found = "an older conversation" if turn.knows_of(older) else "no conversation"
            raise Inconclusive(f"asked for the latest, the model was sent {found}")

    with rig.observing("resume.latest_no_match"):
        turn, context = agent.latest(empty).attempt(), "In a directory with no conversation"
        foreign = next((each for each in (there, here, older) if turn.knows_of(each)), None)
        if foreign:
            rig.record("other_directory", turn.proof(context, foreign.prompt, "another's prompt"))
        elif turn.worked:
            rig.record("silent_fresh", turn.proof(context, there.prompt, "any history"))
        elif turn.ending is Ending.ERROR:
            rig.record("error", turn.outcome(context))
        else:
            raise Inconclusive(agent.diagnosis(turn))


@observes("resume.cwd", cost=2)
def test_resume_cwd(rig):
    """A session is resumed from another directory, and reads a file that both directories have."""
    agent = rig.start().allowing()
    folders = {"session": rig.workspace, "caller": rig.world.repository("other")}
    canaries = {whose: nonce("canary") for whose in folders}
    for whose, folder in folders.items():
        rig.write(folder / "where.txt", canaries[whose])
    session = agent.new_session()
    first = session.ask()

    turn = agent.reopen(session.id, cwd=folders["caller"]).attempt(Step(run="cat where.txt"))
    # The request tells, even if the CLI then prints nothing and hangs.
    sent, result = (turn.calls and turn.result_of(turn.calls[0])) or (None, None)
    for whose, canary in canaries.items():
        if result and canary in result.text and sent.request.has(first.reply):
            says = f"The command read the file in the {whose}'s directory"
            return rig.record(whose, Proof(says, sent.event, canary))
    if turn.ending is Ending.SILENT:
        raise Inconclusive("resumed from another directory, it hung")
    if not turn.remembers(first):
        rig.restore(session, first)
        raise NotApplicable("a session comes back only in its own directory")
    raise Inconclusive(f"the command did not run: {result.text if result else 'no result'}")
