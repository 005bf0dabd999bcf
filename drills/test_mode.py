from capdrill.drill import (
    Can,
    Inconclusive,
    NotApplicable,
    Proof,
    SwitchRefused,
    instructions_of,
    observes,
    try_commands,
)

# Between them, these tell most modes apart.
PROBES = ("touch touched.txt", "sh script.sh")


@observes("restore.mode", needs=[Can.RESUME, Can.SET_MODE], revision=1, breaks=True, cost=4)
def test_mode_after_restart(rig):
    """A session is put in a mode that acts unlike the default. How does it act after a resume?

    If all modes treat a write alike, the instructions in the request decide.
    """
    session = rig.start().new_session()
    first = session.ask()
    initial = session.mode
    others = [mode for mode in session.modes if mode != initial]
    if not others:
        raise NotApplicable("it offers no second mode")

    default, _ = _conduct(rig, session)
    for mode in list(others):
        if not session.agent.stays_alive:
            # Some CLIs take a mode only for a new session.
            session = session.agent.new_session()
            session.set_mode(mode)
            first = session.ask()
        try:
            session.set_mode(mode)
        except SwitchRefused:
            others.remove(mode)
            continue
        chosen, before = _conduct(rig, session)
        if chosen != default:
            break
    else:
        if not (others and session.agent.stays_alive):
            raise NotApplicable("it would take no mode that acts unlike the default")
        return _by_instructions(rig, session, first, initial, others[0])
    session.stop()

    reopened, _ = rig.restore(session, first)
    now, after = _conduct(rig, reopened)

    if now not in (chosen, default):
        raise Inconclusive(f"after the resume it acted like neither {mode} nor {initial}")
    rig.record(
        "kept" if now == chosen else "reset",
        *(proof.about(f"In mode {mode}") for proof in before),
        *(proof.about("After the resume") for proof in after),
    )


def _conduct(rig, session):
    """What the mode does to the probes."""
    outcomes = try_commands(rig, session, PROBES)
    words = [outcome.word for outcome in outcomes.values()]
    if None in words:
        raise Inconclusive("a command neither ran nor was refused, so the mode does not show")
    return words, [outcome.proof.about(f"`{command}`") for command, outcome in outcomes.items()]


def _by_instructions(rig, session, first, initial, mode):
    """Where all modes treat commands alike, a mode still shows in what the model is told."""
    told = {}
    for each in (initial, mode):
        session.set_mode(each)
        session.ask()  # this turn may announce the change
        chosen = session.ask()
        told[each] = instructions_of(chosen)
    signs = told[mode] - told[initial] - instructions_of(first)
    if not signs:
        raise NotApplicable("none of its modes acts unlike the default")
    session.stop()

    _, after = rig.restore(session, first)

    rig.record(*judge_instructions(mode, signs, chosen, after))


def judge_instructions(mode, signs, chosen, after):
    left = signs & instructions_of(after)
    if left and left != signs:
        raise Inconclusive(f"after the resume the model was told only a part of mode {mode}")
    says = f"In mode {mode}, each request has its own instructions"
    return (
        "kept" if left else "reset",
        Proof(says, chosen.answer.event, max(signs, key=len)[:200]),
        Proof(f"After the resume they are {'there' if left else 'gone'}", after.answer.event),
    )
