from functools import partial

from capdrill.drill import (
    Can,
    Ending,
    Inconclusive,
    Proof,
    Shown,
    Step,
    Toolbox,
    ask_user,
    observes,
)

# What a turn in another mode may still improve on comes last.
WORDS = ("hangs", "answered", "unanswered", "none")


@observes("questions", needs=Can.ANSWER, cost=2)
def test_questions(rig):
    """The model asks a question with two options, in each mode, and the user picks the second.

    The client has said that it can put a question. The answer has arrived if the call's result
    has that option more often than the other.
    """
    labels = rig.nonce(), rig.nonce()
    session = rig.start_answering(labels[1]).new_session()
    found = {}
    for mode in each_mode_and_planning(session):
        word, proof = put_question(session, labels)
        found.setdefault(word, proof.about(f"In mode {mode}"))
        if word in ("answered", "hangs"):
            break
    word = next(word for word in WORDS if word in found)
    is_first = word != "answered" or len(found) == 1
    rig.record(word, found[word], reason="" if is_first else f"only in mode {mode}")


def each_mode_and_planning(session):
    modes = session.each_mode()
    yield next(modes)
    if session.start_planning():
        yield "plan"
    yield from modes


def put_question(session, labels):
    box = Toolbox(session)
    finder = partial(ask_user, question="Which of these do you want?", labels=labels)
    if not (use := box.find(finder, "ask the user a question")):
        names = ", ".join(tool.name for tool in box.turn.request.tools)
        return "none", Proof("no tool takes a question", box.turn.answer.event, names[:400])
    shown = Shown(session.agent)
    turn = session.attempt(Step(use=use))
    if not turn.calls:
        raise Inconclusive(session.agent.diagnosis(turn))
    return judge(turn, labels, shown.refused_request(labels[1]))


def judge(turn, labels, refused):
    """`refused` is a method of the agent's own by which it put the question, if there is one."""
    sent, result = turn.result_of(turn.calls[0]) or (None, None)
    if result and result.text.count(labels[1]) > result.text.count(labels[0]):
        return "answered", sent.proof("the call's result has the user's answer", labels[1])
    if refused:
        raise Inconclusive(f"it asks by {refused}, which only a client made for it can answer")
    if turn.ending is Ending.SILENT and not result:
        return "hangs", Proof("the call got no result, and the turn no end", turn.calls[0].event)
    if result:
        return "unanswered", Proof("the call's result has no answer", sent.event, result.text[:300])
    return "unanswered", Proof(
        "the turn ended before the call had a result", turn.event, turn.error
    )
