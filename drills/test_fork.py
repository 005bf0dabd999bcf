from capdrill.rig import Ending, Inconclusive, NotUnderstood, Proof, observes
from capdrill.rig.folders import copied_workspace, copy_of


@observes("fork_history", cost=5)
def test_fork(rig):
    """A session is cloned in three ways. Each clone must get the history, its parent nothing."""
    agent = rig.start()
    parent = agent.new_session()
    turn = parent.ask()
    agent.settle()

    rig.step("A new session, with the history as text")
    decoy = agent.new_session()
    replay = decoy.ask(text=f"So far: {turn.reply}. ")
    if replay.model_saw(turn.prompt):
        raise Inconclusive("even a new session is sent the earlier conversation")
    agent.settle()

    rig.step("The agent's own fork, prompted directly")
    clones, proofs = {}, []
    try:
        clones["fork"] = _fork(rig, parent, turn)
    except NotUnderstood as error:
        proofs.append(Proof("A fork could not be tried", excerpt=str(error)))
    views = [parent.ask()]
    agent.settle()
    decoy.ask()  # so that "the latest session" cannot pass for the parent
    agent.stop()

    rig.step("A copy of the agent's files in a new home")
    with copied_workspace(rig):
        session = rig.start(home=copy_of(rig.home, "home-clone")).reopen(parent.id)
        rebuild = session.attempt()
        session.stop()

    rig.step("Is the parent untouched?")
    stored = rig.start().reopen(parent.id).attempt()
    if stored.remembers(turn):
        views.append(stored)
    elif rebuild.remembers(turn):
        raise Inconclusive("the parent lost its history, and it is not clear to which clone")
    else:
        rig.require_storage()

    ways = []
    for way, clone in (clones | {"rebuild": rebuild, "replay": replay}).items():
        proofs.append(clone.proof(f"In the clone by {way}", turn.reply, "the parent's reply"))
        own = clone is replay or (clone.remembers(turn) and not clone.knows_of(replay))
        if own and clone.model_saw(turn.reply):
            view = next((view for view in views if view.knows_of(clone)), views[-1])
            proofs.append(view.proof("In the parent", clone.prompt, f"the turn of the {way}"))
            untouched = not view.knows_of(clone) and (clone is replay or view.remembers(turn))
            ways += [way] if untouched else []
    rig.record(ways, *proofs, untried=[] if clones and rig.can_fork else ["fork"])


def _fork(rig, parent, turn):
    fork = parent.agent.fork(parent.id).attempt()
    if fork.remembers(turn) or fork.ending is Ending.UNSUPPORTED:
        return fork
    rig.settle(2)  # in case the first try raced the parent's write to disk
    return parent.agent.fork(parent.id).attempt()
