"""A session as a drill uses it: prompts with nonces go in, and frozen Turns come out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.history import NONCE
from capdrill.core.turn import Ending, Sent, Turn, result_in
from capdrill.model.script import Plan, Review, Step
from capdrill.surfaces.kit.session import (
    Attachment,
    Delivery,
    Image,
    RefusedSession,
    Session,
    SwitchRefused,
)

if TYPE_CHECKING:
    from capdrill.drill.agent import Agent

# How long an idle agent gets to act on a message, where no event shows that it has.
MOMENT = 0.3


class Conversation:
    def __init__(self, agent: "Agent", session: Session) -> None:
        self.agent, self.session = agent, session
        agent.world.sessions += not self.refused

    @property
    def id(self) -> str:
        if self.session.id is None:
            raise Inconclusive("the agent did not say its session's id; check `session_id:`")
        return self.session.id

    @property
    def has_id(self) -> bool:
        return self.session.id is not None

    @property
    def exposed_ids(self) -> Mapping[str, Sequence[str]]:
        """The ids that the agent showed the client, by the place where it showed them."""
        return self.session.exposed

    @property
    def mode(self) -> str:
        return self.session.mode

    @property
    def modes(self) -> Sequence[str]:
        return self.session.modes

    @property
    def doubt_about_modes(self) -> str:
        return self.session.doubt_about_modes

    @property
    def other_models(self) -> Sequence[str]:
        return self.session.other_models

    @property
    def model(self) -> str:
        """The one that the agent said the session begins with, if it did."""
        return self.session.model

    def name_of(self, model: str) -> str:
        return self.session.name_of(model)

    @property
    def refused(self) -> bool:
        return isinstance(self.session, RefusedSession)

    @property
    def unsupported(self) -> bool:
        session = self.session
        return isinstance(session, RefusedSession) and session.refusal.ending is Ending.UNSUPPORTED

    def ask(self, *steps: Step, text: str = "", image: Image | None = None) -> Turn:
        """A turn that has to work. If it does not, the drill cannot tell."""
        world, unread = self.agent.world, self.agent.driver.unread
        idle_before, unread_before = world.journal.idle, len(unread) if world.made_contact else 0
        turn = self.attempt(*steps, text=text, image=image)
        # A CLI's turn includes its start and its exit, which say nothing about its reactions.
        if not steps and self.agent.driver.stays_alive:
            world.lag = max(world.lag, world.journal.idle - idle_before)
        if not turn.worked:
            raise Inconclusive(self.agent.diagnosis(turn))
        if not (steps or image):
            world.harmless.update(kind for kind, _ in unread[unread_before:])
        return turn

    def attempt(self, *steps: Step, text: str = "", image: Image | None = None) -> Turn:
        """A turn that the agent may refuse."""
        return self.begin(*steps, text=text, image=image).finish()

    def begin(self, *steps: Step, text: str = "", image: Image | None = None) -> "RunningTurn":
        if steps and not self.refused:
            self.calibrate()
        running = RunningTurn(self, self.agent.world.script.begin(*steps))
        self.agent.world.note_workspace()
        running.delivery = self.session.send(f"{text}Please note {running.prompt}.", image)
        return running

    def attach(self, path: Path, text: str) -> Turn:
        """A turn with a text file attached, which the agent may refuse."""
        world = self.agent.world
        file = Attachment(PurePosixPath(world.sandbox.inside(path)), text)
        running = RunningTurn(self, world.script.begin())
        running.delivery = self.session.send_file(f"Please note {running.prompt}.", file)
        return running.finish()

    def steer(self, *steps: Step) -> "RunningTurn":
        running = RunningTurn(self, self.agent.world.script.begin(*steps))
        running.delivery = self.session.steer(f"Please note {running.prompt}.")
        return running

    def calibrate(self) -> None:
        """A plain turn is the control, and teaches the script what a turn's request looks like."""
        if not self.agent.world.script.knows_turns:
            self.ask()

    def cancel(self) -> None:
        self.session.cancel()

    def set_mode(self, mode: str) -> None:
        self.session.set_mode(mode)

    def each_mode(self) -> Iterator[str]:
        """Switches to each mode that it accepts, from the present one on."""
        self.calibrate()
        for mode in dict.fromkeys([self.mode, *self.modes]):
            try:
                self.set_mode(mode)
            except SwitchRefused:
                continue
            yield mode

    def set_model(self, model: str) -> None:
        self.session.set_model(model)

    def stop(self) -> None:
        self.agent.stop()

    def kill(self) -> None:
        self.agent.kill()


class RunningTurn:
    def __init__(self, conversation: Conversation, plan: Plan) -> None:
        self.prompt, self._plan, self.delivery = plan.prompt, plan, Delivery()
        self._session, self._agent = conversation.session, conversation.agent
        self._world, self._driver = self._agent.world, self._agent.driver
        self._heard_from, self._asked_from = len(self._session.heard), len(self._driver.questions)
        self._meant_to_fail = any(step.fails for step in plan.steps)

    @property
    def ended(self) -> bool:
        return self.delivery.ending is not None or self._agent.crashed

    def reaches_hold(self) -> bool:
        """Wait until the model is in the middle of its held reply, or the turn has ended."""
        self._world.wait(lambda: self.ended or (self._plan.held and self._plan.held.begun))
        return bool(self._plan.held) and not self.ended

    def held(self) -> "RunningTurn":
        if not self.reaches_hold():
            turn = self.finish(patience=0)
            cause = "no request looked like its own" if turn.worked else self._agent.diagnosis(turn)
            raise Inconclusive(f"the turn could not be held: {cause}")
        return self

    @property
    def held_request(self) -> Sent:
        assert self._plan.held
        return self._world.script.sent[self._plan.held.number - 1]

    def release(self) -> None:
        self._world.script.release(self._plan)

    def finish(self, patience: float | None = None) -> Turn:
        """Wait for the end. A crash is never an answer, and nor is a rejected command line."""
        world, plan = self._world, self._plan
        while not self.ended and self._moves(patience):
            while plan.reviews:
                self._test_review(plan.reviews[0])
        if self.delivery.ending is Ending.COMPLETED:
            # The reply's last words may trail the end of the turn.
            world.wait(self._heard, MOMENT if self._driver.stays_alive else 0)
        turn = self.so_far()
        if turn.ending is Ending.ERROR and not self._meant_to_fail:
            world.errors.add((turn.event, turn.error))
        if turn.ending is Ending.CRASHED:
            raise Inconclusive(self._agent.diagnosis(turn))
        world.script.end(plan, turn)
        if turn.ending is Ending.NOT_UNDERSTOOD:
            raise NotUnderstood(self._agent.diagnosis(turn))
        if turn.answer:
            self._agent.last_reply = turn.reply
            world.made_contact = True
        world.last_turn = turn
        world.note_workspace()
        return turn

    def so_far(self) -> Turn:
        heard, delivery = self._heard(), self.delivery
        abandoned = {e.event for e in self._world.model.exchanges if e.abandoned}
        sent = tuple(
            replace(
                sent,
                heard=sent.token in heard,
                awaited=sent.event in self._plan.awaited,
                abandoned=sent.event in abandoned,
            )
            for sent in self._world.script.sent[self._plan.start :]
        )
        ending = delivery.ending or (Ending.CRASHED if self._agent.crashed else Ending.SILENT)
        questions = tuple(self._driver.questions[self._asked_from :])
        how = delivery.error, delivery.event, delivery.stop_reason, delivery.exit_status
        return Turn(self.prompt, ending, sent, questions, *how)

    def _moves(self, patience: float | None) -> bool:
        """Silence is counted from the last request, since a turn can have many."""
        sent = self._world.script.sent
        before = len(sent)
        return self._world.wait(
            lambda: self.ended or self._plan.reviews or len(sent) > before, patience
        )

    def _heard(self) -> set[str]:
        words = NONCE.findall("".join(self._session.heard[self._heard_from :]))
        return {word for word in words if word.startswith("reply")}

    def _test_review(self, review: Review) -> None:
        """A reviewer is a side request that the call waits for. A title for the call is not."""
        side, call, script = review.side, review.call, self._world.script

        def went_on() -> bool:
            later = script.sent[side.number :]
            return (
                self.ended
                or side.event < call.event
                or any(event > call.event for event in self._driver.questions)
                or any(result_in(sent.request, call, self.prompt) for sent in later)
            )

        script.end_review(self._plan, review, awaited=not self._world.wait(went_on, MOMENT / 2))
