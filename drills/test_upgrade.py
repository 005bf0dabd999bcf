from capdrill.drill import Can, observes


@observes(
    "restore.upgrade",
    needs=[Can.RESUME, Can.TELL_ENDING, Can.START_OLDER],
    revision=1,
    breaks=True,
    cost=2,
)
def test_upgrade(rig):
    """A session is written by the older version, and resumed by this one."""
    session = rig.start_older().new_session()
    turn = session.ask()
    session.stop()
    reopened = rig.start().reopen(session.id)
    after = reopened.attempt()

    proof = after.proof("After the upgrade", turn.reply, "the older version's reply")
    if after.remembers(turn):
        return rig.record("kept", proof, rig.require_own(reopened, turn.reply))
    reopened.stop()
    rig.require_resume()
    rig.record("lost", proof)
