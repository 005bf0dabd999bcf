from capdrill.drill import Can, Fork, Inconclusive, Proof, Resume, observes, switch_model


@observes(
    "restore.model",
    "restore.workspace",
    needs=Can.RESUME,
    row_needs={"restore.model": Can.SET_MODEL},
    revision=2,
    breaks=True,
    cost=3,
)
def test_model_and_revision_after_restart(rig):
    """A session gets another model. While its agent is down, the workspace gets a new commit.

    Is that model in the next request, and is the commit's hash or subject? If a new session has
    the model too, the home has taken it over, and the drill tries one that the home does not have.
    """
    session = rig.start().new_session()
    first = chosen = session.ask()
    with rig.observing("restore.model"):
        name, chosen = switch_model(rig, session, first)
    session.stop()
    subject = rig.nonce()
    rig.step("A new commit in the workspace")
    revision = rig.shell(f"git commit -q --allow-empty -m {subject} && git rev-parse HEAD")
    reopened, after = rig.restore(session, first)

    rig.record(*judge_revision(after, subject, revision), row="restore.workspace")
    if chosen is not first:
        found = _model_found(rig, Resume(rig), name, first, chosen, reopened, after)
        rig.record(*found, row="restore.model")


@observes("fork.model", needs=[Can.FORK, Can.SET_MODEL], revision=1, cost=3)
def test_model_in_fork(rig):
    """A session gets another model, and is forked. Is that model in the fork's request?

    The control is that of `restore.model`.
    """
    session = rig.start().new_session()
    first = session.ask()
    name, chosen = switch_model(rig, session, first)
    clone, after = rig.fork(session, first)

    rig.record(*_model_found(rig, Fork(rig), name, first, chosen, clone, after))


def _model_found(rig, move, name, first, chosen, reopened, after):
    if after.request.model == chosen.request.model:
        reopened.stop()
        session = rig.start().new_session()
        if (first := session.ask()).request.model == chosen.request.model:
            chosen, after = _against_the_home(rig, move, session, first, name)
    return judge_model(first, chosen, after, move.where)


def _against_the_home(rig, move, session, first, name):
    """The home remembers the last model. So a later session chooses that one again."""
    rig.step("New sessions now have that model")
    _, chosen = switch_model(rig, session, first)
    move.leave(session)
    later = rig.start().new_session()
    later.set_model(name)
    later.ask()
    later.stop()
    fresh = rig.start().new_session()
    if fresh.ask().request.model == chosen.request.model:
        raise Inconclusive("the home takes over each model, so a session's own does not show")
    fresh.stop()
    return chosen, move.arrive(session, first)[1]


def judge_revision(after, subject, revision):
    sign = next(filter(after.model_saw, (subject, revision[:7])), None)
    proof = after.proof("After the resume", sign or subject, "the new commit")
    return "told" if sign else "not_told", proof


def judge_model(first, chosen, after, where=Resume.where):
    turns = {
        "A new session's model": first,
        "The chosen model": chosen,
        f"{where} it": after,
    }
    proofs = (Proof(f"{it} was {t.request.model}", t.answer.event) for it, t in turns.items())
    return "kept" if after.request.model == chosen.request.model else "reset", *proofs
