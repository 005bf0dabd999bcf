from capdrill.drill import (
    Can,
    Ending,
    HeldCommand,
    NotApplicable,
    Proof,
    Question,
    Step,
    observes,
)


@observes("interrupt.after", needs=[Can.CANCEL, Can.TELL_ENDING, Can.RESUME], cost=3)
def test_after_cancel(rig):
    """A turn is cancelled in a reply, one in a command, and one at a question.

    A prompt follows each, and the worst counts. The session is broken if that prompt does not get
    its reply, or if the model is sent a call without a result. A moment at which a cancel does not
    stop the turn is left out.
    """
    session, _ = rig.conversation(allowing=True)
    moments = [in_a_reply]
    moments += [in_a_command] if rig.has_shell and rig.can(Can.PERMIT) else []
    moments += [at_a_question] if rig.has_shell and rig.can(Can.ANSWER) else []
    found, left_out = {"broken": [], "repeats": [], "works": []}, []
    for moment in moments:
        try:
            word, proof = moment(rig, session)
        except NotApplicable as why:
            left_out.append(str(why))
            continue
        found[word].append(proof)
        if word == "broken":
            break
    if not (worst := next((word for word in found if found[word]), None)):
        raise NotApplicable("a cancel does not end its turn")
    rig.record(worst, *found[worst], reason="; ".join(left_out))


def in_a_reply(rig, session):
    running = session.begin(Step(hold=True)).held()
    rig.pause(0.1)
    return go_on(rig, session, running, "in a reply", running.release)


def in_a_command(rig, session):
    with HeldCommand(rig) as command:
        running = command.start_in(session)
        return go_on(rig, session, running, "in a command", command.release)


def at_a_question(rig, session):
    session.agent.denying()
    question = Question.find(rig, session.agent)
    session = question.session_of(session.agent)
    running = question.left_open(session)
    return go_on(rig, session, running, "at a question", running.release)


def go_on(rig, session, running, where, release):
    rig.step(f"A cancel {where}")
    session.cancel()
    in_time = rig.wait(lambda: running.ended)
    release()
    cancelled = running.finish(rig.patience / 4)
    if not in_time:
        if cancelled.ending is Ending.SILENT:
            return "broken", cancelled.outcome(f"After a cancel {where}")
        raise NotApplicable(f"a cancel {where} does not end the turn")
    rig.pause()
    following = session.attempt()
    if not (following.worked or session.agent.stays_alive):
        rig.require_resume()
    return judge(cancelled, following, f"After a cancel {where}")


def judge(cancelled, following, context):
    if not following.worked:
        return "broken", following.outcome(f"{context}, in the next turn")
    if cancelled.calls and following.leaves_open(cancelled):
        says = "the model was sent the call without a result, which real providers refuse"
        return "broken", Proof(f"{context}, {says}", following.answer.event)
    word = cancelled.prompt
    # Some agents quote every prompt twice.
    usual = max((sent.request.count(word) for sent in cancelled.sent if sent.heard), default=1)
    for sent in following.sent:
        is_alone = sent.request.has(word) and not sent.request.has(following.prompt)
        if sent.heard and sent.request.tools and (is_alone or sent.request.count(word) > usual):
            return "repeats", sent.proof(f"{context}, its prompt was sent again", word)
    return "works", following.proof(context, following.prompt, "the next prompt")
