import uuid

from capdrill.drill import (
    Can,
    Ending,
    Inconclusive,
    NotApplicable,
    Proof,
    observes,
    once_more,
    remove_record,
)

NO_ERRORS = ("refusal", "max_tokens", "max_turn_requests")


@observes(
    "resume.unknown_id",
    "resume.foreign_id",
    needs=Can.RESUME,
    row_needs={"resume.foreign_id": Can.TELL_ENDING},
    revision=3,
    cost=2,
    repeats_errors=True,
)
def test_wrong_id(rig):
    """A new process is asked to resume an id that the agent never gave out.

    An error counts only if the right id gets none, and the wrong one then gets it again.
    `silent_nothing` is an answer that is no error, with no request.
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
        rig.require_no_other(turn)
        return judge(turn, decoy, agent.diagnosis(turn))

    word, proof = attempt()
    if word == "silent_fresh":
        return word, proof
    if not (right := agent.reopen(session.id).attempt()).worked:
        agent.stop()
        rig.require_resume()
        raise Inconclusive(f"the right id fared no better: {right.error}")
    return once_more(attempt, word, proof) if word == "error" else (word, proof)


@observes(
    "resume.empty",
    "resume.lost_store",
    needs=[Can.RESUME, Can.TELL_ENDING],
    cost=3,
    repeats_errors=True,
)
def test_thin_records(rig):
    """One session has a turn, and one has none. Both are resumed, and the first once more.

    By then each file that holds its turn has been removed, but for a gateway's own. An error counts
    only if it comes twice, in a process in which another session works.
    """
    session, turn = rig.conversation()
    empty = session.agent.new_session()
    session.stop()
    reopened, _ = rig.restore(session, turn)
    with rig.observing("resume.empty"):
        if not empty.has_id:
            raise NotApplicable("a session has no id before its first turn")
        rig.record(*resume_empty(rig, reopened.agent, empty.id))
    reopened.stop()
    if not rig.wants("resume.lost_store"):
        return

    removed = remove_record(rig, session, turn)
    agent = rig.start()

    def attempt():
        back = agent.reopen(session.id).begin().finish(3 * rig.patience)
        if back.knows_of(turn) and not back.remembers_saying(turn):
            raise NotApplicable("the history is then pasted into a prompt")
        if back.knows_of(turn):
            raise Inconclusive("it came back from a record that could not be found as plain text")
        rig.require_no_other(back)
        return judge(back, turn, agent.diagnosis(back))

    found = attempt()
    if found[0] != "silent_fresh":
        found = once_more(attempt, *found)
        agent.new_session().ask()
    rig.record(found[0], removed, *found[1:], row="resume.lost_store")


def resume_empty(rig, agent, session_id):
    def attempt():
        turn = agent.reopen(session_id).attempt()
        rig.require_no_other(turn)
        if turn.ending is Ending.SILENT:
            raise Inconclusive(agent.diagnosis(turn))
        return "works" if turn.worked else "error", turn.outcome("After the resume")

    word, proof = attempt()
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
        rig.require_no_other(second)
        word, proof = judge(second, decoy, agent.diagnosis(second))
        if word == "silent_nothing":
            raise Inconclusive("the second time it succeeded, and took no turn")
        rig.record(word, proof)


def judge(turn, decoy, diagnosis):
    if turn.ending is Ending.UNSUPPORTED:
        raise NotApplicable("it has no way to resume a session")
    if turn.worked:
        return "silent_fresh", turn.proof("With no error", decoy.prompt, "any earlier conversation")
    # A stop reason such as "refusal" comes in an answer that succeeded.
    if turn.ending is Ending.ERROR and turn.stop_reason in NO_ERRORS and not turn.reached_model:
        says = "With that id, the prompt got an answer that is no error, and no request was made"
        return "silent_nothing", Proof(says, turn.event, turn.error)
    if turn.ending is Ending.ERROR:
        return "error", turn.outcome("With that id")
    if turn.ending is Ending.COMPLETED and not turn.reached_model:
        return "silent_nothing", turn.outcome("With that id")
    raise Inconclusive(diagnosis)
