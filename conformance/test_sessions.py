from capdrill.drill import Can, Ending, Inconclusive, Proof, Step, observes


@observes("sessions.parallel", needs=Can.SHARE_PROCESS, cost=2)
def test_parallel_sessions(rig):
    """While one session's reply is held, the client opens a second in that process and prompts it.

    The control is a held turn with no second session, which must end well.
    """
    one, _ = rig.conversation()
    agent = one.agent
    alone = one.begin(Step(hold=True)).held()
    alone.release()
    if not (control := alone.finish()).worked:
        raise Inconclusive(agent.diagnosis(control))

    held = one.begin(Step(hold=True)).held()
    try:
        two = agent.new_session()
    except Inconclusive as error:
        rig.step(f"No second session opened: {error}")
        two = running = None
    else:
        running = two.begin()
        rig.wait(lambda: running.ended, rig.patience / 2)
    meanwhile = running and running.ended and not held.ended and running.finish().worked
    held.release()
    first = held.finish()
    second = running and running.finish()
    if first.worked and not (second and second.worked) and not is_lost(second):
        rig.step("It refused the second session during the turn. Does it take it now?")
        second = (two or agent.new_session()).ask()

    proofs = [control.outcome("Alone"), first.outcome("In the first session")]
    proofs += [second.outcome("In the second session")] if second else []
    if not (first.worked and second.worked):
        turn = second if first.worked else first
        rig.record("broken", *proofs, Proof("A reply did not reach its session", turn.event))
    elif leak := leaked(rig, second, (control.prompt, first.prompt)):
        rig.record("broken", *proofs, second.proof("There", leak, "the other's prompt"))
    elif meanwhile:
        rig.record("independent", *proofs, Proof("The second ended while the first was held"))
    else:
        rig.record("serial", *proofs, Proof("The second got its reply only after the first"))


def leaked(rig, turn, words):
    """A word that the turn got through the process. A memory in the home is no such leak."""
    if not (seen := [word for word in words if turn.model_saw(word)]):
        return None
    rig.step("Control: is a session in a new process told of other sessions too?")
    apart = rig.start().new_session().ask()
    return None if any(map(apart.model_saw, (*words, turn.prompt))) else seen[0]


def is_lost(turn):
    """It was taken on, unlike one that was refused."""
    return turn and (turn.reached_model or turn.ending is not Ending.ERROR)


@observes("sessions.list", needs=Can.LIST, cost=2, target_keys=["list"])
def test_list_of_sessions(rig):
    """A session in the workspace and one in another directory each take a turn.

    A new process in the workspace is then asked for its sessions, with no filter.
    """
    agent, ids = rig.start(), {}
    for where, cwd in {"the workspace": None, "another directory": rig.repository("other")}.items():
        session = agent.new_session(cwd)
        session.ask()
        agent.wait_until_stored()
        ids[where] = session.id
    agent.stop()
    listing = rig.start().sessions()

    listed = [where for where, name in ids.items() if name in listing.ids]
    if not listed and len(listing.ids) >= len(ids):
        raise Inconclusive("it lists something, but not under the ids that its sessions had")
    if not (listed or listing.error):
        rig.require_storage()
    proofs = [
        Proof(
            f"The session of {it} was {'' if it in listed else 'not '}listed",
            listing.event,
            listing.error,
        )
        for it in ids
    ]
    rig.record(("none", "partial", "all")[len(listed)], *proofs)
