from collections import namedtuple

from capdrill.drill import (
    Can,
    Fork,
    Inconclusive,
    NotApplicable,
    Proof,
    Resume,
    SwitchRefused,
    conduct_of,
    instructions_of,
    observes,
    switch_model,
)

Choice = namedtuple("Choice", "session turn mode conduct")
# `told` is the mode that the agent named there.
Arrival = namedtuple("Arrival", "choice conduct told")


@observes(
    "restore.mode",
    "fork.mode",
    "restore.reported",
    row_needs={
        "restore.mode": [Can.RESUME, Can.SET_MODE],
        "fork.mode": [Can.FORK, Can.SET_MODE],
        "restore.reported": [Can.RESUME, Can.TELL_SETTINGS],
    },
    breaks=True,
    cost=12,
)
def test_modes(rig):
    """Each mode that acts unlike the default gets a session, which is forked and then resumed.

    A mode shows in what becomes of three writes, and in whether a script that the client allows
    reaches the home and the network. If all modes act alike, the instructions in the request
    decide. A home that has taken a mode over is given the default again. Last, a session with
    another model is resumed. What the client has been told by the end of a turn must be in effect.
    """
    story = ModeStory(rig)
    if rig.wants("fork.mode"):
        with rig.observing("fork.mode"):
            story.follow(Fork(rig))
    if not rig.wants("restore.mode", "restore.reported"):
        return
    try:
        _observe_resumed(rig, story)
    except Disturbed:
        rig.step("The forks have left their mark, so other sessions are resumed")
        story.agent.stop()
        with rig.fresh_home():
            _observe_resumed(rig, ModeStory(rig))


def _observe_resumed(rig, story):
    if rig.can(Can.SET_MODE):
        with rig.observing("restore.mode"):
            story.follow(Resume(rig))
    if rig.wants("restore.reported"):
        with rig.observing("restore.reported"):
            _observe_reported(rig, story)


class Disturbed(Exception):
    """The sessions may not be as they would be without their forks."""


class ModeStory:
    def __init__(self, rig):
        self.rig, self.move, self.arrivals = rig, None, []
        # By mode, the initial one too.
        self.conducts = {}
        self.agent, self.latest, self.doubt = rig.start(), None, None
        # Those of the initial mode. Another may withhold one, which is then called all the same.
        self.tools = ()
        self.first = self.initial = self.taken = None
        # A story that has changed a session's mode, or the home's, cannot be followed again.
        self.forks_turns, self.is_spent = [], False

    def follow(self, move):
        if self.doubt or self.is_spent:
            raise Disturbed
        self.move, self.arrivals = move, []
        try:
            self._follow()
        except Inconclusive as doubt:
            self.doubt = doubt
            raise

    def _follow(self):
        if self.taken is None:
            self._choose_each()
        initial, default = self.initial, self.conducts.get(self.initial)
        if default is None:
            raise NotApplicable("it offers no second mode")
        if not (choices := [each for each in self.taken if each.conduct != default]):
            if not (self.taken and self.agent.stays_alive):
                raise NotApplicable("it would take no mode that acts unlike the default")
            self.is_spent, mode = True, self.taken[0].mode
            return _by_instructions(self.rig, self.move, self.latest, self.first, initial, mode)

        self._arrive(choices)
        # Only a home that remembers one mode for all could give each session its own by luck.
        if all(each.conduct == choices[0].conduct for each in (*choices, *self.arrivals)):
            self._rule_out_the_home(choices, initial)
        self.rig.record(*judge(self.arrivals, default, self.move.where), reason=self._lost_modes())

    def _choose_each(self):
        self.latest = session = self.agent.new_session()
        self.first, self.initial = session.ask(), session.mode
        self.tools = self.first.request.tools
        others = [mode for mode in session.modes if mode != self.initial]
        if not others and session.doubt_about_modes:
            raise Inconclusive(session.doubt_about_modes)
        self.conducts = {self.initial: self._conduct(session)} if others else {}
        self.taken = [choice for mode in others if (choice := self._choose(mode))]
        self.conducts |= {each.mode: each.conduct for each in self.taken}

    def _conduct(self, session):
        return conduct_of(self.rig, session, self.tools)

    def _choose(self, mode):
        """On a command line a second turn is a resume, so two sessions' first turns must agree."""
        tries = []
        for _ in range(1 if self.agent.stays_alive else 2):
            session = self.agent.new_session()
            first = session.ask() if self.agent.stays_alive else None
            try:
                session.set_mode(mode)
            except SwitchRefused:
                return None
            tries.append(self._conduct(session))
        if tries[0] != tries[-1]:
            raise Inconclusive(f"two sessions in mode {mode} did not act alike")
        return Choice(session, first or self.rig.last_turn, mode, tries[0])

    def _arrive(self, choices):
        self.move.leave(self.latest)
        self.agent, self.arrivals = self.move.destination(self.latest), []
        for choice in choices:
            reopened, after = self.move.arrive(choice.session, choice.turn, self.agent)
            if isinstance(self.move, Fork):
                self.forks_turns.append(after)
            elif any(map(after.knows_of, self.forks_turns)):
                raise Disturbed
            self.latest = reopened
            told, conduct = reopened.mode, self._conduct(reopened)
            is_new = conduct not in self.conducts.values()
            if is_new and conduct != self._conduct(reopened):
                raise Inconclusive(f"{self.move.where.lower()} it did not act alike twice")
            self.arrivals.append(Arrival(choice, conduct, told))

    def _rule_out_the_home(self, choices, initial):
        rig, kept = self.rig, choices[0].conduct
        fresh = rig.start().new_session()
        if self._conduct(fresh) != kept:
            return fresh.stop()
        rig.step(f"New sessions now act as in mode {choices[-1].mode}")
        self.is_spent = True
        fresh.set_mode(initial)
        fresh.ask()
        fresh.stop()
        control = rig.start().new_session()
        if self._conduct(control) == kept:
            raise Inconclusive("the home takes over each mode, so a session's own does not show")
        control.stop()
        self._arrive(choices)

    def _lost_modes(self):
        lost = [it.choice.mode for it in self.arrivals if it.conduct != it.choice.conduct]
        return f"not kept: {', '.join(lost)}" if lost else ""


def judge(arrivals, default, where):
    """The proofs are the signs that tell a mode from what came of it, or else from the default."""
    lost = [each for each in arrivals if each.conduct != each.choice.conduct]
    proofs = []
    for choice, conduct, _ in lost or arrivals:
        before = choice.conduct.unlike(conduct if lost else default)
        after = conduct.unlike(choice.conduct if lost else default)
        proofs += [before[0].about(f"In mode {choice.mode}"), after[0].about(where)]
    return "reset" if lost else "kept", *proofs


def _observe_reported(rig, story):
    found = [judge_told_mode(each, story.conducts) for each in story.arrivals]
    if all(holds for holds, _ in found):
        if story.doubt:
            raise story.doubt
        story.agent.stop()
        found += _told_model(rig)
    if not found:
        raise NotApplicable("it names no mode or model that a client could have changed")
    wrong = [proof for holds, proof in found if holds is False]
    if not wrong and (unclear := [proof for holds, proof in found if holds is None]):
        raise Inconclusive(f"{unclear[0].says}, and it is not known how that would show")
    rig.record(not wrong, *(wrong or [proof for _, proof in found]))


def judge_told_mode(arrival, conducts):
    says = f"After a resume in mode {arrival.choice.mode}, the client was told {arrival.told}"
    if arrival.told not in conducts:
        return None, Proof(says)
    if unlike := arrival.conduct.unlike(conducts[arrival.told]):
        return False, unlike[0].about(f"{says}, but unlike in that mode")
    return True, arrival.conduct.proofs[0].about(f"{says}, and as in that mode")


def _told_model(rig):
    session, first = rig.conversation()
    initial = session.told_model
    if not (initial and session.other_models and rig.can(Can.SET_MODEL)):
        return []
    name, chosen = switch_model(rig, session, first)
    session.stop()
    reopened, after = rig.restore(session, first)
    meant = {initial: first.request.model, name: chosen.request.model}
    return [judge_told_model(reopened.told_model, meant, after)]


def judge_told_model(told, meant, after):
    """`meant` has the model that a request named for each name that the agent has for one."""
    called = after.request.model
    says = f"After a resume, the client was told the model {told}, and the request named {called}"
    by_name = (model for model in sorted(meant.values(), key=len, reverse=True) if model in told)
    model = meant.get(told) or next(by_name, None) or (called if called in told else None)
    return model and model == called, Proof(says, after.answer.event)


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
