from capdrill.drill import Can, NotApplicable, Proof, observes

# The words that mean the same everywhere. A choice such as "default" is no level.
LEVELS = ("low", "high", "medium", "minimal", "xhigh", "max")


@observes(
    "effort",
    "restore.effort",
    needs=Can.SET_EFFORT,
    row_needs={"restore.effort": Can.RESUME},
    cost=3,
    target_keys=["effort"],
)
def test_effort(rig):
    """Two sessions choose two levels of effort. Do their requests differ so, and does that last?

    An agent may turn a level into a budget of tokens. The first session is the one that is
    resumed, so a home that has taken over the later choice cannot pass for a session that kept it.
    """
    session, first = rig.conversation()
    levels = [level for level in LEVELS if level in session.efforts]
    if len(levels) < 2:
        raise NotApplicable(f"it offers no levels of effort for its model {first.request.model}")
    # The level that a new session has comes last.
    one, other = sorted(levels, key=lambda level: level == first.request.effort)[:2]
    chosen = choose(session, one)
    later = choose(session.agent.new_session(), other)

    efforts = [turn.request.effort for turn in (first, chosen, later)]
    proofs = [proof(f"The client chose {it}", turn) for it, turn in ((one, chosen), (other, later))]
    if efforts[1] == efforts[2]:
        reason = "" if any(efforts) else f"it sends its model {first.request.model} no effort"
        rig.record("ignored", *proofs, row="effort", reason=reason)
        raise NotApplicable("the chosen effort has no effect")
    rig.record("honoured", *proofs, row="effort")
    if not rig.wants("restore.effort"):
        return
    if efforts[1] == efforts[0]:
        # That was a new session's own budget, which even a reset would bring back.
        chosen = choose(session, other)
        choose(session.agent.new_session(), one)

    session.stop()
    _, after = rig.restore(session, chosen)
    word = "kept" if after.request.effort == chosen.request.effort else "reset"
    before = proof("Before the resume", chosen)
    rig.record(word, before, proof("After the resume", after), row="restore.effort")


def choose(session, level):
    session.set_effort(level)
    return session.ask()


def proof(context, turn):
    return Proof(
        f"{context}: the request's effort was {turn.request.effort or 'none'}", turn.answer.event
    )
