from dataclasses import replace

from capdrill.drill import (
    Can,
    Ending,
    Inconclusive,
    Proof,
    ReplyFeature,
    Shown,
    Step,
    judge_cached,
    observes,
)

# No sum or difference of some of these is like another.
CACHED = (
    Step(run="ls", input_tokens=30_011, cache_read=21_107, cache_write=1_303),
    Step(input_tokens=40_063, cache_read=33_409, cache_write=2_711),
)
CUT_OFF = r"(?i)length|max_?(output_?)?tokens"


@observes("usage.cached", "output_limit", needs=Can.TELL_ENDING, cost=2, target_keys=["stream"])
def test_cache_and_limit(rig):
    """The provider says that most of a turn's input was cached. Then it cuts a reply off.

    The cut is reported if a program can read that from a field or an error. Words in the agent's
    message do not count.
    """
    session = rig.start().streaming().allowing().new_session()
    first = session.ask()
    if rig.wants("usage.cached"):
        with rig.observing("usage.cached"):
            observe_cached(rig, session, first)
    if rig.wants("output_limit"):
        with rig.observing("output_limit"):
            observe_limit(rig, session)


def observe_cached(rig, session, first):
    steps = CACHED if rig.has_shell else CACHED[1:]
    if ReplyFeature.CACHE_WRITE not in first.request.features:
        steps = [replace(step, cache_write=0) for step in steps]
    shown = Shown(session.agent)
    turn = session.ask(*steps)
    # A figure may trail the end of the turn.
    rig.pause(rig.patience / 16 if session.agent.stays_alive else 0)
    sizes = ", ".join(f"{step.cached:,} of {step.input_tokens:,}" for step in steps)
    given = Proof(f"Of the input tokens, these were cached: {sizes}", turn.answer.event)
    word, proofs = judge_cached(steps, turn, rig.requests, shown.messages)
    rig.record(word, given, *proofs)


def observe_limit(rig, session):
    shown = Shown(session.agent)
    turn = session.attempt(Step(output_limit=True))
    cut = next((sent for sent in turn.sent if ReplyFeature.OUTPUT_LIMIT in sent.given), None)
    if not cut or turn.ending not in (Ending.COMPLETED, Ending.ERROR):
        raise Inconclusive(session.agent.diagnosis(turn))
    rig.pause()

    given = Proof("The reply stopped at the output limit", cut.event)
    if turn.worked and turn.answer.event > cut.event:
        how = "to go on" if turn.model_saw(cut.token) else "for the same reply again"
        rig.record("continued", given, Proof(f"The agent asked the model {how}", turn.answer.event))
    elif turn.ending is Ending.ERROR:
        rig.record("reported", given, turn.outcome("Then"))
    elif field := shown.field(CUT_OFF):
        rig.record("reported", given, field)
    else:
        says = "The turn's end has no error, and no field of any message tells of the limit"
        rig.record("hidden", given, Proof(says, turn.event, turn.stop_reason))
