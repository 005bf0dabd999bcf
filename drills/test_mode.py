from collections import namedtuple

from capdrill.drill import (
    Can,
    Fork,
    Inconclusive,
    NotApplicable,
    Proof,
    Resume,
    SwitchRefused,
    instructions_of,
    observes,
    try_commands,
)

# Between them, these tell most modes apart.
PROBES = ("touch touched.txt", "sh script.sh")

Choice = namedtuple("Choice", "session first mode conduct proofs")


@observes("restore.mode", needs=[Can.RESUME, Can.SET_MODE], revision=2, breaks=True, cost=5)
def test_mode_after_restart(rig):
    """A session is put in a mode that acts unlike the default. How does it act after a resume?

    If a new session now acts in that way too, the home has taken the mode over, and the drill tries
    a mode that differs from the new default. If all modes treat a write alike, the instructions in
    the request decide.
    """
    _follow_mode(rig, Resume(rig))


@observes("fork.mode", needs=[Can.FORK, Can.SET_MODE], revision=1, cost=4)
def test_mode_in_fork(rig):
    """A session is put in a mode that acts unlike the default. How does its fork act?

    The controls are those of `restore.mode`.
    """
    _follow_mode(rig, Fork(rig))


def _follow_mode(rig, move):
    session = rig.start().new_session()
    first, initial = session.ask(), session.mode
    others = [mode for mode in session.modes if mode != initial]
    if not others and session.doubt_about_modes:
        raise Inconclusive(session.doubt_about_modes)
    if not others:
        raise NotApplicable("it offers no second mode")

    default, _ = _conduct(rig, session)
    choice, taken = _choose(rig, session, first, others, default)
    if not choice:
        if not (taken and session.agent.stays_alive):
            raise NotApplicable("it would take no mode that acts unlike the default")
        return _by_instructions(rig, move, session, first, initial, taken[0])
    move.leave(choice.session)
    word, *proofs = _arrive(rig, move, choice, default)
    if word == "kept":
        fresh, seen = _conduct(rig, control := rig.start().new_session())
        if fresh == choice.conduct:
            control.stop()
            return rig.record(*_against_the_home(rig, move, choice))
        proofs += (proof.about("In a new session") for proof in seen)
    rig.record(word, *proofs)


def _choose(rig, session, first, modes, default):
    """The first mode that acts unlike the default, if there is one, and all that were taken."""
    taken = []
    for mode in modes:
        if not session.agent.stays_alive:
            # Some CLIs take a mode only for a new session.
            session = session.agent.new_session()
            session.set_mode(mode)
            first = session.ask()
        try:
            session.set_mode(mode)
        except SwitchRefused:
            continue
        taken.append(mode)
        conduct, proofs = _conduct(rig, session)
        if conduct != default:
            return Choice(session, first, mode, conduct, proofs), taken
        if rig.gateway and not session.agent.stays_alive:
            # A second turn is a resume already, and the gateway may have dropped the mode there.
            fresh = session.agent.new_session()
            fresh.set_mode(mode)
            conduct, proofs = _conduct(rig, fresh)
            if conduct != default:
                return Choice(fresh, fresh.ask(), mode, conduct, proofs), taken
    return None, taken


def _arrive(rig, move, choice, default):
    reopened, _ = move.arrive(choice.session, choice.first)
    now, after = _conduct(rig, reopened)
    reopened.stop()
    says_another = rig.can(Can.TELL_MODE) and reopened.mode != choice.mode
    if now not in (choice.conduct, default) and not says_another:
        raise Inconclusive(
            f"{move.where.lower()} it acted like neither {choice.mode} nor the default"
        )
    return (
        "kept" if now == choice.conduct else "reset",
        *(proof.about(f"In mode {choice.mode}") for proof in choice.proofs),
        *(proof.about(move.where) for proof in after),
    )


def _new_conduct(rig, mode=None):
    session = rig.start().new_session()
    session.calibrate()
    if mode:
        session.set_mode(mode)
    found = _conduct(rig, session)
    session.stop()
    return found


def _against_the_home(rig, move, home):
    """The home remembers the last mode. So a later session chooses that one again."""
    rig.step(f"New sessions now act as in mode {home.mode}")
    session = rig.start().new_session()
    others = [mode for mode in session.modes if mode != home.mode]
    choice, _ = _choose(rig, session, session.ask(), others, home.conduct)
    if choice:
        move.leave(choice.session)
        _new_conduct(rig, home.mode)
    if not choice or _new_conduct(rig)[0] == choice.conduct:
        raise Inconclusive("the home takes over each mode, so a session's own does not show")
    return _arrive(rig, move, choice, home.conduct)


def _conduct(rig, session):
    """What the mode does to the probes."""
    outcomes = try_commands(rig, session, PROBES)
    words = [outcome.word for outcome in outcomes.values()]
    if None in words:
        raise Inconclusive("a command neither ran nor was refused, so the mode does not show")
    return words, [outcome.proof.about(f"`{command}`") for command, outcome in outcomes.items()]


def _by_instructions(rig, move, session, first, initial, mode):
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
    move.leave(session)

    reopened, after = move.arrive(session, first)

    word, *proofs = judge_instructions(mode, signs, chosen, after, move.where)
    if word == "kept" and signs <= instructions_of(reopened.agent.new_session().ask()):
        raise Inconclusive(f"even a new session is now told of mode {mode}")
    rig.record(word, *proofs)


def judge_instructions(mode, signs, chosen, after, where=Resume.where):
    left = signs & instructions_of(after)
    if left and left != signs:
        raise Inconclusive(f"{where.lower()} the model was told only a part of mode {mode}")
    says = f"In mode {mode}, each request has its own instructions"
    return (
        "kept" if left else "reset",
        Proof(says, chosen.answer.event, max(signs, key=len)[:200]),
        Proof(f"{where} they are {'there' if left else 'gone'}", after.answer.event),
    )
