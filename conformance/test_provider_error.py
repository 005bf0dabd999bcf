from capdrill.drill import Can, Ending, Inconclusive, Step, observes


@observes("provider_error", needs=Can.TELL_ENDING, revision=1)
def test_provider_error(rig):
    """Every request of a turn gets HTTP 400, which is not worth a retry.

    An ordinary end of turn hides that, even if the error's text is shown as a reply.
    """
    session = rig.start().new_session()
    turn = session.attempt(Step(status=400))

    if turn.ending is Ending.SILENT or not turn.sent:
        raise Inconclusive(f"the turn neither failed nor ended: {session.agent.diagnosis(turn)}")
    hidden = turn.ending is Ending.COMPLETED
    rig.record("hidden" if hidden else "reported", turn.outcome("After HTTP 400"))
