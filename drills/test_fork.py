from capdrill.drill import Can, Ending, Inconclusive, NotUnderstood, Proof, observes


@observes("fork_history", needs=[Can.RESUME, Can.TELL_ENDING], revision=1, cost=5)
def test_fork(rig):
    """A session is cloned in three ways. Each clone must get the history, its parent nothing.

    A fork is the agent's own, prompted directly. A rebuild copies the home to another path, while
    the parent's stays in place. A replay sends the history as text.
    """
    agent = rig.start()
    parent = agent.new_session()
    turn = parent.ask()
    agent.wait_until_stored()

    rig.step("A new session, with the history as text")
    decoy = agent.new_session()
    replay = decoy.ask(text=f"So far: {turn.reply}. ")
    if replay.model_saw(turn.prompt):
        raise Inconclusive("even a new session is sent the earlier conversation")
    agent.wait_until_stored()

    rig.step("The agent's own fork, prompted directly")
    clones, remarks = {}, []
    try:
        clones["fork"] = _fork(rig, parent, turn)
    except NotUnderstood as error:
        remarks.append(Proof("A fork could not be tried", excerpt=str(error)))
    untried = [] if clones and rig.can(Can.FORK) else ["fork"]
    parents_turns = [parent.ask()]
    agent.wait_until_stored()
    decoy.ask()  # so that "the latest session" cannot pass for the parent
    agent.stop()

    rig.step("A copy of the agent's files in a new home")
    with rig.copied_workspace():
        session = rig.start(home=rig.copy_of_home()).reopen(parent.id)
        clones["rebuild"] = session.attempt()
        session.stop()

    rig.step("Is the parent untouched?")
    stored = rig.start().reopen(parent.id).attempt()
    if stored.remembers(turn):
        parents_turns.append(stored)
    elif clones["rebuild"].remembers(turn):
        raise Inconclusive("the parent lost its history, and it is not clear to which clone")
    else:
        rig.require_storage()

    ways, proofs = judge(turn, clones | {"replay": replay}, parents_turns)
    rig.record(ways, *remarks, *proofs, untried=untried)


def _fork(rig, parent, turn):
    fork = parent.agent.fork(parent.id).attempt()
    if fork.remembers(turn) or fork.ending is Ending.UNSUPPORTED:
        return fork
    rig.pause(2)  # in case the first try raced the parent's write to disk
    return parent.agent.fork(parent.id).attempt()


def judge(turn, clones, parents_turns):
    """`turn` is the parent's history, and `parents_turns` are those that it took afterwards."""
    ways, proofs = [], []
    for way, clone in clones.items():
        context = f"In the clone by {way}"
        proofs.append(clone.proof(context, turn.reply, "the parent's reply"))
        if not _has_history(clone, turn, clones["replay"]):
            continue
        if way != "replay" and not clone.remembers_saying(turn):
            if not parents_turns[0].remembers_saying(turn):
                raise Inconclusive("it sends all history as text, so a clone looks like a replay")
            proofs[-1] = clone.proof(
                context, turn.reply, "the parent's reply only as part of a prompt"
            )
            continue
        parent = next((each for each in parents_turns if each.knows_of(clone)), parents_turns[-1])
        proofs.append(parent.proof("In the parent", clone.prompt, f"the turn of the {way}"))
        if not parent.knows_of(clone) and (way == "replay" or parent.remembers(turn)):
            ways.append(way)
    return ways, proofs


def _has_history(clone, turn, replay):
    """The replay is the decoy too: another clone that knows of it has the wrong conversation."""
    if clone is replay:
        return clone.model_saw(turn.reply)
    return clone.remembers(turn) and not clone.knows_of(replay)
