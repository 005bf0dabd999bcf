import uuid

from capdrill.drill import Can, Ending, Inconclusive, NotApplicable, observes, once_more


@observes(
    "resume.unknown_id",
    "resume.foreign_id",
    needs=Can.RESUME,
    row_needs={"resume.foreign_id": Can.TELL_ENDING},
    revision=2,
    cost=2,
    repeats_errors=True,
)
def test_wrong_id(rig):
    """A new process is asked to resume an id that the agent never gave out.

    An error counts only if the right id gets none, and the wrong one then gets it again.
    `silent_nothing` is a success with no request.
    """
    session, decoy = rig.past()
    wrong_ids = {"resume.unknown_id": str(uuid.uuid4()), "resume.foreign_id": "gw-123"}
    for row in filter(rig.wants, wrong_ids):
        with rig.observing(row):
            # Each has a process of its own, so that it gets the same answer when drilled alone.
            agent = rig.start()
            try:
                rig.record(*resume_wrongly(rig, agent, wrong_ids[row], session, decoy))
            finally:
                agent.stop()


def resume_wrongly(rig, agent, wrong_id, session, decoy):
    def attempt():
        # Some agents look for it on their vendor's servers first, and retry for long.
        turn = agent.reopen(wrong_id).begin().finish(3 * rig.patience)
        return judge(turn, decoy, agent.diagnosis(turn))

    word, proof = attempt()
    if word == "silent_fresh":
        return word, proof
    if not (right := agent.reopen(session.id).attempt()).worked:
        agent.stop()
        rig.require_resume()
        raise Inconclusive(f"the right id fared no better: {right.error}")
    return once_more(attempt, word, proof) if word == "error" else (word, proof)


@observes("session_id_flag", needs=Can.CHOOSE_ID, revision=1, cost=3)
def test_session_id_flag(rig):
    """The caller chooses a session's id, and later uses the same flag with the same id again."""
    agent, chosen = rig.start(), str(uuid.uuid4())
    first = agent.with_id(chosen).attempt()
    decoy = agent.new_session().ask()
    if not first.worked:
        raise NotApplicable(f"this version does not take an id from its caller: {first.error}")
    second = agent.with_id(chosen).attempt()

    if second.remembers(first):
        rig.record("resumes", second.proof("The second time", first.reply, "the first reply"))
    else:
        word, proof = judge(second, decoy, agent.diagnosis(second))
        if word == "silent_nothing":
            raise Inconclusive("the second time it succeeded, and took no turn")
        rig.record(word, proof)


def judge(turn, decoy, diagnosis):
    if turn.ending is Ending.UNSUPPORTED:
        raise NotApplicable("it has no way to resume a session")
    if turn.knows_of(decoy):
        raise Inconclusive("neither an error nor a fresh start: it resumed another conversation")
    if turn.worked:
        return "silent_fresh", turn.proof("With no error", decoy.prompt, "any earlier conversation")
    if turn.ending is Ending.ERROR:
        return "error", turn.outcome("With that id")
    if turn.ending is Ending.COMPLETED and not turn.reached_model:
        return "silent_nothing", turn.outcome("With that id, and with no request for the prompt")
    raise Inconclusive(diagnosis)
