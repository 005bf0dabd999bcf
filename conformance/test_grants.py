from capdrill.drill import (
    Can,
    Inconclusive,
    NeverAsks,
    NotApplicable,
    Proof,
    Question,
    Subagent,
    observes,
    once_more,
)


@observes("permission_requests", "grant.once", "grant.always", needs=Can.ANSWER, cost=4)
def test_grants(rig):
    """The client allows a command that it is asked about, and then denies the same command.

    After "always", that is tried in the same session, in a new one, and in a new process.
    """
    agent = rig.start()
    try:
        question = Question.find(rig, agent)
    except NeverAsks as why:
        rig.record("none", *why.proofs, row="permission_requests")
        raise
    session = question.session_of(agent)

    with rig.observing("permission_requests", "grant.once"):
        allowed = allow(question, session, always=False)
        rig.record("decide", question.control, allowed.proof, row="permission_requests")
        granted = chosen(session, allowed, always=False)
        again = require(question.put(session, "The next time"), "asked", "ran")
        rig.record(again.word, question.control, granted, again.proof, row="grant.once")
    if not rig.wants("grant.always"):
        return

    agent.stop()
    # "Once" may have left a rule behind.
    with rig.observing("grant.always"), rig.fresh_home(), rig.fresh_workspace():
        agent = rig.start()
        session = question.session_of(agent)
        granted = chosen(session, allow(question, session, always=True), always=True)
        reaches = {"session": question.put(session, "In the same session")}
        reaches["process"] = question.put(question.session_of(agent), "In a new session")
        agent.stop()
        agent = rig.start()
        reaches["saved"] = question.put(question.session_of(agent), "In a new process")
        agent.stop()
        ran = [reach for reach, it in reaches.items() if require(it, "asked", "ran").word == "ran"]
        proofs = (outcome.proof for outcome in reaches.values())
        rig.record(ran[-1] if ran else "none", question.control, granted, *proofs)


def allow(question, session, always):
    agent = session.agent.allowing(always)
    outcome = question.put(session, "The client allows it")
    agent.denying()
    return require(outcome, "allowed")


def chosen(session, outcome, always):
    agent = session.agent
    if not agent.grants or agent.grants[-1].always != always:
        raise NotApplicable(f"its question has no answer for {'always' if always else 'once'}")
    return Proof(f"The client chose {agent.grants[-1].name!r}, and it ran", outcome.proof.event)


def require(outcome, *words):
    if outcome.word not in words:
        raise Inconclusive(f"{outcome.proof.says}: {outcome.proof.excerpt}")
    return outcome


@observes("subagent.permission", needs=Can.ANSWER, revision=2, cost=3)
def test_subagent_permission(rig):
    """A subagent calls a command that its parent was asked about, and the client denies it.

    It is blocked only if a second subagent is stopped too.
    """
    agent = rig.start()
    question = Question.find(rig, agent)

    def delegate():
        subagent = Subagent(question.session_of(agent), question.prepare())
        if not (subagent.goes_on() or question.effect()):
            says = "The subagent's call got no result, and no question reached the client"
            return "hangs", Proof(says, subagent.call.event)
        rig.pause()
        outcome = question.outcome(subagent.turn, subagent.call, "In the subagent")
        require(outcome, "asked", "ran", "allowed", "blocked")
        if outcome.word == "blocked":
            subagent.finish()
        return "ran" if outcome.word == "allowed" else outcome.word, outcome.proof

    word, *proofs = delegate()
    if word == "blocked":
        word, *proofs = once_more(delegate, word, *proofs)
    rig.record(word, question.control, *proofs)
