"""A turn from its prompt to its end, when it becomes a frozen Turn and enters the logbook."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.history import NONCE
from capdrill.core.turn import Ending, Sent, Turn, result_in
from capdrill.drill.diagnosis import why_it_failed
from capdrill.drill.environment import MOMENT, DrillEnvironment
from capdrill.drill.logbook import FinishedTurn
from capdrill.model.script import Review, Step
from capdrill.surfaces.kit.session import Delivery, Driver, Session


def has_crashed(driver: Driver) -> bool:
    return driver.stays_alive and all(process.ended for process in driver.processes)


class RunningTurn:
    """The turn begins when this is made. `send` delivers the sentence that has its nonce."""

    def __init__(
        self,
        world: DrillEnvironment,
        driver: Driver,
        session: Session,
        steps: Sequence[Step],
        send: Callable[[str], Delivery],
    ) -> None:
        self._world, self._driver, self._session = world, driver, session
        self._plan = world.script.begin(*steps)
        self._heard_from, self._asked_from = len(session.heard), len(driver.questions)
        self.prompt = self._plan.prompt
        self.delivery = send(f"Please note {self.prompt}.")

    @property
    def ended(self) -> bool:
        return self.delivery.ending is not None or has_crashed(self._driver)

    def reaches_hold(self) -> bool:
        """Wait until the model is in the middle of its held reply, or the turn has ended."""
        self._world.wait(lambda: self.ended or (self._plan.held and self._plan.held.begun))
        return bool(self._plan.held) and not self.ended

    def held(self) -> "RunningTurn":
        if not self.reaches_hold():
            turn = self.finish(patience=0)
            cause = "no request looked like its own" if turn.worked else self._diagnosis(turn)
            raise Inconclusive(f"the turn could not be held: {cause}")
        return self

    @property
    def held_request(self) -> Sent:
        assert self._plan.held
        return self._world.script.sent[self._plan.held.number - 1]

    @property
    def is_streaming(self) -> bool:
        """Whether the agent still listens to a held reply."""
        return bool(self._plan.held and not self._plan.held.abandoned)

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
        meant_to_fail = any(step.fails for step in plan.steps)
        world.log.add_turn(FinishedTurn(self._driver, self._session, turn, meant_to_fail))
        if turn.ending is Ending.CRASHED:
            raise Inconclusive(self._diagnosis(turn))
        world.script.end(plan, turn)
        if turn.ending is Ending.NOT_UNDERSTOOD:
            raise NotUnderstood(self._diagnosis(turn))
        # A turn that ended at once was never waited for, and only waits see a fault.
        world.journal.check()
        if turn.worked and plan.withheld:
            raise Inconclusive(f"the turn ended before its step with {', '.join(plan.withheld)}")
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
        ending = delivery.ending or (Ending.CRASHED if has_crashed(self._driver) else Ending.SILENT)
        questions = tuple(self._driver.questions[self._asked_from :])
        how = delivery.error, delivery.event, delivery.stop_reason, delivery.exit_status
        return Turn(self.prompt, ending, sent, questions, *how)

    def _diagnosis(self, turn: Turn) -> str:
        return why_it_failed(turn, self._driver, self._world)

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
