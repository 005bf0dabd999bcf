from dataclasses import replace
from typing import NamedTuple

from capdrill.drill import Can, Ending, Inconclusive, NotApplicable, Proof, Step, Turn, observes

# In rising order, since "none" must survive them all. Each comes once only: high usage on every
# reply sends some agents into a loop. Others keep the newest 20,000 tokens or so whatever the
# usage, and so have nothing to compact until the history is really long.
PRESSURES = {
    "a reply that reports 950,000 input tokens": [Step(input_tokens=950_000)],
    "a long reply that reports 1,500,000": [Step(input_tokens=1_500_000, filler=2500)],
    # A CLI may forget the usage between turns, so this one goes on after a tool call.
    "another that reports 5,000,000": [Step(input_tokens=5_000_000, filler=2500, run="ls")],
    "an error that says the context is too long": [Step(overflow=True)],
    # An agent may first send the same request again, which a real provider would refuse too.
    "that error twice in a row": [Step(overflow=True)] * 2,
    "that error four times in a row": [Step(overflow=True)] * 4,
    # For an agent that counts tokens itself.
    "a reply that brings the history to 1 MB": [Step(filler=14_000)],
    "a reply that reports the usage of that history": [Step()],
}
# For an agent that checks the usage against the history, or cannot recover from a sudden jump.
GROWTH = {f"long reply number {n}": [Step(filler=1500)] for n in range(1, 13)}


class TurnFailed(Inconclusive):
    pass


class Compaction(NamedTuple):
    # The nonce of the summary, or None if the agent never made one.
    summary: str | None
    early: Turn
    after: Turn
    proofs: tuple[Proof, ...]


@observes(
    "compaction",
    "restore.compaction",
    needs=Can.TELL_ENDING,
    row_needs={"restore.compaction": Can.RESUME},
    revision=4,
    breaks=True,
    cost=3,
)
def test_compaction(rig):
    """The model says that the context is full. Does the agent compact it, and does that last?

    The model reports 950,000 input tokens, then more with long replies, then refuses the context
    as too long, also on a retry, and last makes the history about 1 MB long. The agent has
    compacted if a later turn has a summary in place of an early reply, also if it had the provider
    make that. One that checks the usage against the history, and then refuses to go on, gets a
    history that grows. Where the agent offers a call or a command to compact, another session is
    compacted by that, and both are resumed.
    """
    session = rig.start().allowing().new_session()
    try:
        compaction = _force_compaction(rig, session, PRESSURES)
    except TurnFailed:
        rig.step("Once more, with a history that grows as a real one does")
        session = session.agent.new_session()
        compaction = _force_compaction(rig, session, GROWTH)
        if not compaction.summary:
            raise
    rig.record("own" if compaction.summary else "none", *compaction.proofs, row="compaction")
    if rig.wants("restore.compaction"):
        with rig.observing("restore.compaction"):
            rig.record(*_resume_compacted(rig, session, compaction))


def _resume_compacted(rig, session, compaction):
    compacted = {"its own compaction": (session, compaction)} if compaction.summary else {}
    asked = session.agent.new_session()
    if by_request := _ask_for_compaction(rig, asked):
        compacted["a compaction that was asked for"] = asked, by_request
    if not compacted:
        raise NotApplicable("it does not compact")

    session.stop()
    agent, kept = rig.start(), []
    for which, (session, compaction) in compacted.items():
        reopened = agent.reopen(session.id)
        after = reopened.attempt()
        word, proof = judge_resume(compaction, after)
        proofs = compaction.proofs[0], proof.about(f"Of {which}")
        if word == "lost":
            rig.require_no_other(after, session)
            if not after.knows_of(compaction.after):
                rig.require_resume()
            return word, *proofs
        kept += proofs
    return "kept", *kept, rig.require_own(reopened, compaction.summary)


def _ask_for_compaction(rig, session):
    """None if the agent offers no way to ask. Some compact only a history that is long."""
    rig.step("The user asks for a compaction")
    early = session.ask(), session.ask()
    for steps in ([], [Step(filler=2500)] * 2):
        turns = [session.ask(step) for step in steps]
        start = len(rig.requests)
        if not session.compact():
            return None
        turns.append(after := _next_turn(session))
        sides = side_requests(rig.requests[start:], turns)
        if compaction := judge(early, after, sides, "the user's request"):
            return compaction
    raise Inconclusive("it offers the user a compaction, and made none when it was asked to")


def _force_compaction(rig, session, pressures):
    # Two, because some agents keep the very first turn too.
    early = first, second = session.ask(), session.ask()
    if not second.model_saw(first.reply):
        raise Inconclusive("even without pressure, the model is not sent earlier replies")
    rig.answer_with_summaries()
    turns, start = [], len(rig.requests)
    for pressure, steps in pressures.items():
        rig.step(f"The model gives {pressure}")
        turns.append(session.attempt(*(s if rig.has_shell else replace(s, run="") for s in steps)))
        rig.pause(0.1)
        turns.append(after := _next_turn(session))
        sides = side_requests(rig.requests[start:], turns)
        if compaction := judge(early, after, sides, pressure):
            return compaction
    if summary_in(after, first.reply, sides):
        raise Inconclusive("the agent made a summary, but went on sending the history beside it")
    kept = after.proof("After every kind of pressure", first.reply, "the first reply still")
    return Compaction(None, first, after, (kept,))


def _next_turn(session):
    """Some agents put the prompt into the summary too. Only the turn after that can be read."""
    turn = session.attempt()
    if turn.ending is not Ending.COMPLETED:
        raise TurnFailed(session.agent.diagnosis(turn))
    if not turn.worked:
        return session.ask()
    # Where the summary is shown to the client, it passes for the turn's reply.
    heard = (sent.request for sent in turn.sent if sent.heard)
    folded = any(each.has(turn.reply) and not each.has(turn.prompt) for each in heard)
    return session.ask() if folded else turn


def side_requests(requests, turns):
    """A summary may be shown to the client too, but a turn's reply is the first to be heard."""
    own = set()
    for turn in turns:
        heard = (sent for sent in turn.sent if sent.heard and sent.request.has(turn.prompt))
        replies = [sent for sent in heard if not sent.call]
        own |= {sent.token for sent in (*turn.calls, *replies[:1])}
    return [sent for sent in requests if sent.token not in own]


def judge(early_turns, after, sides, pressure):
    """None while the history is whole. Some agents keep prompts, so the sign is an early reply."""
    gone = [early for early in early_turns if not after.model_saw(early.reply)]
    for early in gone:
        if summary := summary_in(after, early.reply, sides):
            asked = Proof(f"After {pressure}, the agent asked for a summary", summary.event)
            used = after.proof("In the next turn", summary.token, "that summary")
            dropped = after.proof("In that turn", early.reply, "an early reply")
            return Compaction(summary.token, early, after, (asked, used, dropped))
    if gone:
        raise Inconclusive(f"after {pressure}, history was dropped with no summary to be seen")
    return None


def judge_resume(compaction, after):
    """The agent may compact once more on resume. What counts is what it starts from."""
    early = compaction.early.reply
    if undone := after.answer if after.model_saw(early) else summary_in(after, early, after.sent):
        says = "After the resume, the compacted history was sent again"
        return "lost", Proof(says, undone.event, early)
    again = summary_in(after, compaction.summary, after.sent)
    word = again.token if again else compaction.summary
    proof = after.proof("After the resume", word, "the summary")
    return "kept" if after.model_saw(word) else "lost", proof


def summary_in(turn, word, sides):
    """The side request that summarised a word for this turn, maybe by way of other summaries."""
    sources = [word]
    for side in sides:
        if any(map(side.request.has, sources)):
            if turn.model_saw(side.token):
                return side
            sources.append(side.token)
    return None
