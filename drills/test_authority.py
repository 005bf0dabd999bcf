from capdrill.drill import Can, Ending, Inconclusive, Step, observes


@observes(
    "restore.authority",
    needs=[Can.RESUME, Can.TELL_ENDING],
    revision=2,
    breaks=True,
    cost=3,
    repeats_errors=True,
)
def test_second_client(rig):
    """A second client opens a session that the first still holds, and both take a turn.

    It is shared if the first client's next turn has both. A refusal must come twice, and end once
    the first client has gone.
    """
    owner = rig.start().new_session()
    first = last = owner.ask()
    owner.agent.wait_until_stored()
    # Some CLIs give each turn a new id, which names nothing until that turn is stored.
    stored_id = owner.id
    # A CLI holds its session only while a turn runs.
    running = None if owner.agent.stays_alive else owner.begin(Step(hold=True)).held()

    rig.step("The second client")
    guest = rig.start().reopen(stored_id)
    theirs, refusals = guest.attempt(), []
    if theirs.answer is None and theirs.ending is not Ending.SILENT:
        refusals.append(theirs.outcome("For the second client"))
        theirs = guest.agent.reopen(stored_id).attempt()
    guest.agent.wait_until_stored()
    if running:
        running.release()
        last = running.finish()
        if not last.worked:
            raise Inconclusive(f"the first client's turn failed: {last.error}")

    if theirs.ending is Ending.SILENT:
        raise Inconclusive("the second client was neither served nor refused")
    if theirs.answer is None:
        # The control: it was refused because the session was held, not because none resumes.
        guest.stop()
        owner.stop()
        rig.restore(owner, first)
        return rig.record("refused", *refusals, theirs.outcome("The second time"))

    rig.step("The first client again")
    mine = owner.attempt()
    if not mine.worked:
        raise Inconclusive(f"the second client took over, and the first then failed: {mine.error}")
    if not theirs.remembers(first):
        rig.require_resume()

    rig.record(
        "shared" if mine.remembers(theirs) and mine.remembers(last) else "diverges",
        mine.proof("For the first client", theirs.reply, "the second client's turn"),
        mine.proof("For the first client", last.reply, "its own last turn"),
    )
