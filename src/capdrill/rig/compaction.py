"""Fills a session's context, as far as a scripted model can, until the agent compacts it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Sent, Turn
from capdrill.rig.conversation import Conversation
from capdrill.rig.rig import Rig
from capdrill.rig.script import Step

# In rising order, since "none" must survive them all. Each comes once only: high usage on every
# reply sends some agents into a loop. Others keep the newest 20,000 tokens or so whatever the
# usage, and so have nothing to compact until the history is really long.
PRESSURES = {
    "a reply that reports 950,000 input tokens": Step(input_tokens=950_000),
    "a long reply that reports 1,500,000": Step(input_tokens=1_500_000, filler=2500),
    # A CLI may forget the usage between turns, so this one goes on after a tool call.
    "another that reports 5,000,000": Step(input_tokens=5_000_000, filler=2500, run="ls"),
    "an error that says the context is too long": Step(overflow=True),
    # For an agent that counts tokens itself.
    "a reply that brings the history to 1 MB": Step(filler=14_000),
}


@dataclass(frozen=True)
class Compaction:
    # The nonce of the summary, or None if the agent never made one.
    summary: str | None
    early: Turn
    after: Turn
    proofs: tuple[Proof, ...]


def press(rig: Rig, session: Conversation) -> Compaction:
    """Some agents keep the user's words through a compaction, so the sign is an early reply."""
    # Two, because some agents keep the very first turn too.
    first, second = session.ask(), session.ask()
    if not second.model_saw(first.reply):
        raise Inconclusive("even without pressure, the model is not sent earlier replies")
    rig.world.script.summarises = True
    start, replies = len(rig.world.script.sent), set[str]()
    for pressure, step in PRESSURES.items():
        rig.step(f"The model gives {pressure}")
        pressed = session.attempt(step if rig.world.script.has_shell else replace(step, run=""))
        rig.settle(0.1)
        after = _next_turn(session)
        # A summary may be shown to the client too, but the turn's reply is the first to be heard.
        for turn in (pressed, after):
            own = (sent for sent in turn.sent if sent.heard and sent.request.has(turn.prompt))
            replies |= {sent.token for sent in (*turn.calls, *[s for s in own if not s.call][:1])}
        sides = [sent for sent in rig.world.script.sent[start:] if sent.token not in replies]
        gone = [early for early in (first, second) if not after.model_saw(early.reply)]
        for early in gone:
            if summary := summary_in(after, early.reply, sides):
                asked = Proof(f"After {pressure}, the agent asked for a summary", summary.event)
                used = after.proof("In the next turn", summary.token, "that summary")
                dropped = after.proof("In that turn", early.reply, "an early reply")
                return Compaction(summary.token, early, after, (asked, used, dropped))
        if gone:
            raise Inconclusive(f"after {pressure}, history was dropped with no summary to be seen")
    if summary_in(after, first.reply, sides):
        raise Inconclusive("the agent made a summary, but went on sending the history beside it")
    kept = after.proof("After every kind of pressure", first.reply, "the first reply still")
    return Compaction(None, first, after, (kept,))


def _next_turn(session: Conversation) -> Turn:
    """Some agents put the prompt into the summary too. Only the turn after that can be read."""
    turn = session.attempt()
    if turn.ending is not Ending.COMPLETED:
        raise Inconclusive(session.agent.diagnosis(turn))
    if not turn.worked:
        return session.ask()
    # Where the summary is shown to the client, it passes for the turn's reply.
    heard = (sent.request for sent in turn.sent if sent.heard)
    folded = any(each.has(turn.reply) and not each.has(turn.prompt) for each in heard)
    return session.ask() if folded else turn


def summary_in(turn: Turn, word: str, sides: Iterable[Sent]) -> Sent | None:
    """The side request that summarised a word for this turn, maybe by way of other summaries."""
    sources = [word]
    for side in sides:
        if any(map(side.request.has, sources)):
            if turn.model_saw(side.token):
                return side
            sources.append(side.token)
    return None
