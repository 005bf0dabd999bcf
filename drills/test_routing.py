import random
from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby

from capdrill.drill import Can, Ending, Inconclusive, Proof, Turn, miscounted, observes, strayed

# A cell depends on its setup alone, so every run takes the same walks.
SEED = 1


@observes("sessions.routing", needs=Can.RESUME, cost=4)
def test_routing(rig):
    """Two conversations in one directory take turns as A, B, A, B, and the last prompt is repeated.

    A seeded walk over both follows a restart. Through a gateway, another follows a SIGKILL of the
    agent alone. The row does not apply if all goes well until no session comes back.
    """
    client, seeded = rig.client(), random.Random(SEED)
    walk = Walk(rig, client)
    try:
        walk.take("ABAB")
        walk.repeat()
        proofs = [walk.summary()]
        for _ in client.each_restart():
            client.agent.wait_until_stored()
            if client.agent_alone:
                client.crash()
            else:
                client.stop()
            walk.has_restarted = True
            # It begins with the older one, which "the latest" would miss.
            walk.take([*walk.older_first(), seeded.choice("AB")])
            proofs += client.placed(walk.summary())
    except Misrouted as fault:
        proofs = client.placed(*fault.args) if walk.has_restarted else fault.args
        return rig.record(False, *proofs)
    rig.record(True, *proofs)


class Misrouted(Exception):
    """A prompt broke a rule of routing. The arguments are the proofs."""


@dataclass(frozen=True)
class Visit:
    conversation: str
    turn: Turn


class Walk:
    def __init__(self, rig, client):
        self.rig, self.client = rig, client
        self.sessions, self.visits = {}, []
        self.has_restarted, self.summarised = False, 0

    def take(self, names):
        for name in names:
            self.rig.step(f"A prompt for conversation {name}")
            if name in self.sessions:
                self.sessions[name], turn = self.client.go_on(self.sessions[name])
            else:
                self.sessions[name], turn = self.client.conversation()
            self.check(Visit(name, turn))

    def repeat(self):
        last = self.visits[-1]
        self.rig.step("The same prompt once more")
        self.check(Visit(last.conversation, self.sessions[last.conversation].repeat(last.turn)))

    def older_first(self):
        return sorted("AB", key=lambda name: name == self.visits[-1].conversation)

    def check(self, visit):
        session, turn = self.sessions[visit.conversation], visit.turn
        is_repeat = any(each.turn.prompt == turn.prompt for each in self.visits)
        if found := crossing(visit, self.visits):
            proof, doubtful = found
            control = [self.rig.require_own(session, doubtful)] if doubtful else []
            raise Misrouted(proof, *control)
        if proof := doubling(visit, self.visits):
            raise Misrouted(proof)
        proof = fresh_start(visit, self.visits)
        # On a screen, a turn that seems to have ended may not have begun.
        if not turn.answer and self.rig.can(Can.TELL_ENDING):
            proof = vanishing(visit, self.visits)
        if not is_repeat and (proof or not turn.worked):
            self.client.require_resume()
        if proof:
            raise Misrouted(proof)
        if not turn.worked:
            raise Inconclusive(session.agent.diagnosis(turn))
        self.visits.append(visit)

    def summary(self):
        """The proof for the prompts since the last summary."""
        recent, self.summarised = self.visits[self.summarised :], len(self.visits)
        last = recent[-1]
        names = ", ".join(each.conversation for each in recent)
        says = f"The prompts for {names} each reached their own conversation, once"
        if not any(last.turn.remembers_saying(each.turn) for each in self.visits):
            says += ", whose earlier replies came only as text"
        return last.turn.answer.proof(says, last.turn.prompt)


def opener(visit, earlier):
    return next(it.turn for it in [*earlier, visit] if it.conversation == visit.conversation)


def crossing(visit, earlier):
    """The proof that the other conversation came with the prompt, and a word that needs a control.

    What came only as text may be a memory that all sessions share.
    """
    turn = visit.turn
    if not turn.answer:
        # The reply may have gone astray with the prompt.
        turn = replace(turn, sent=tuple(replace(sent, heard=True) for sent in turn.sent))
    for other in earlier:
        if other.conversation != visit.conversation and turn.knows_of(other.turn):
            fault = strayed(opener(visit, earlier).prompt, opener(other, earlier).prompt)
            word = other.turn.prompt if turn.model_saw(other.turn.prompt) else other.turn.reply
            proof = turn.answer.proof(f"For {visit.conversation}, {fault}", word)
            return proof, "" if turn.remembers_saying(other.turn) else word
    return None


def fresh_start(visit, earlier):
    """Any one of its turns will do, since a history may be cut short."""
    turn, own = visit.turn, [it.turn for it in earlier if it.conversation == visit.conversation]
    if not (own and turn.worked):
        return None
    words = {word for each in own for word in (each.prompt, each.reply)} - {turn.prompt}
    reached = own[0].prompt if any(map(turn.model_saw, words)) else None
    if fault := strayed(own[0].prompt, reached):
        return turn.answer.proof(f"For {visit.conversation}, {fault}", turn.prompt)
    return None


def doubling(visit, earlier):
    """A second arrival may show only in the history of a later turn."""
    sent = Counter(each.turn.prompt for each in [*earlier, visit])
    for prompt, times in arrivals(visit.turn.request, list(sent)).items():
        if fault := miscounted(times - sent[prompt] + 1, succeeded=False):
            return visit.turn.answer.proof(f"For {visit.conversation}, {fault}", prompt)
    return None


def vanishing(visit, earlier):
    turn, prompts = visit.turn, [each.turn.prompt for each in earlier]
    # A late side request of the turn before has a repeated prompt too, but only once.
    seen = (arrivals(sent.request, [*prompts, turn.prompt])[turn.prompt] for sent in turn.sent)
    has_arrived = max(seen, default=0) > prompts.count(turn.prompt)
    if fault := miscounted(int(has_arrived), turn.ending is Ending.COMPLETED):
        again = " a second time" if turn.prompt in prompts else ""
        return Proof(f"For {visit.conversation}{again}, {fault}", turn.event, turn.prompt)
    return None


def arrivals(request, prompts):
    """How often each prompt was put to the model in a request's conversation.

    All that lies between two replies is one arrival, of the newest prompt in it. So it counts for
    nothing if an agent quotes a prompt twice, or a gateway pastes earlier ones into it.
    """
    said = (message for message in request.messages if message.role != "system")
    counts = Counter()
    for is_reply, run in groupby(said, lambda it: it.role == "assistant" and "reply-" in it.text):
        text = "" if is_reply else " ".join(message.text for message in run)
        counts.update([prompt for prompt in prompts if prompt in text][-1:])
    return counts
