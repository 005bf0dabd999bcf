from capdrill.rig import Ending, Inconclusive, Step, observes


@observes("provider_error")
def test_provider_error(rig):
    """The provider fails every request of a turn, with a status that is not worth a retry."""
    session = rig.start().new_session()
    turn = session.attempt(Step(status=400))
    if turn.ending is Ending.SILENT or not turn.sent:
        raise Inconclusive(f"the turn neither failed nor ended: {session.agent.diagnosis(turn)}")
    hidden = turn.ending is Ending.COMPLETED
    rig.record("hidden" if hidden else "reported", turn.outcome("After HTTP 400"))
