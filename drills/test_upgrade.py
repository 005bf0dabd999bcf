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
    after = rig.start().reopen(session.id).attempt()
    if not after.remembers(turn):
        rig.require_resume()

    proof = after.proof("After the upgrade", turn.reply, "the older version's reply")
    rig.record("kept" if after.remembers(turn) else "lost", proof)
